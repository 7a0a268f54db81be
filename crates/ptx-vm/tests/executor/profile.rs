//! The profile's counts, against values worked out from their definitions.

use std::sync::Arc;

use ptx_vm::{Checks, Profile, Sample};
use serde_json::Value;

use crate::{Trial, programs};

fn kernel(profile: &Profile) -> Value {
    serde_json::from_str::<Value>(&profile.to_json()).unwrap()["kernels"][0].take()
}

/// The named counts of a launch with few checks.
pub fn counts<const N: usize>(trial: Trial, keys: [&str; N]) -> [u64; N] {
    let profile = Arc::new(Profile::default());
    Trial { profile: Some(profile.clone()), checks: Checks::Bounds, ..trial }.result(vec![0; 4096]);
    keys.map(|key| kernel(&profile)[key].as_u64().unwrap())
}

/// A load and a store of this many bytes at `%d0`.
fn accesses(space: &str, size: u32) -> String {
    let (ty, value) = match size {
        1 => ("u8", "%r1"),
        4 => ("u32", "%r1"),
        8 => ("u64", "%d1"),
        16 => ("v2.u64", "{%d1, %d2}"),
        _ => ("v4.u64", "{%d1, %d2, %d3, %d4}"),
    };
    format!("ld{space}.{ty} {value}, [%d0]; st{space}.{ty} [%d0], {value};")
}

#[test]
fn global_sectors() {
    // A thread's bytes, the bytes to the next thread's, the first one's offset, and the sectors.
    for (size, stride, offset, sectors) in [
        (4, 4, 0, 4),
        (4, 4, 4, 5),
        (4, 4, 32, 4),
        (4, 8, 0, 8),
        (4, 12, 0, 12),
        (4, 32, 0, 32),
        (4, 128, 0, 32),
        (4, 0, 0, 1),
        (1, 1, 0, 1),
        (1, 1, 1, 2),
        (8, 8, 0, 8),
        (8, 8, 8, 9),
        (16, 16, 0, 16),
        (16, 16, 16, 17),
        (16, 0, 0, 1),
        (32, 32, 0, 32),
    ] {
        for space in [".global", ""] {
            let body = format!(
                "mad.wide.u32 %d0, %t, {stride}, %data; add.u64 %d0, %d0, {offset}; {}",
                accesses(space, size)
            );
            let keys = ["global_load_requests", "global_store_requests", "shared_requests"];
            assert_eq!(counts(Trial::new(&body, 3, 64), keys), [6, 6, 0], "{body}");
            let keys = ["global_load_sectors", "global_store_sectors"];
            assert_eq!(counts(Trial::new(&body, 3, 64), keys), [6 * sectors; 2], "{body}");
        }
    }
}

#[test]
fn shared_wavefronts() {
    for (size, stride, wavefronts) in [
        (4, 4, 1),
        (4, 0, 1),
        (4, 8, 2),
        (4, 12, 1),
        (4, 64, 16),
        (4, 128, 32),
        (4, 132, 1),
        (1, 1, 1),
        (8, 8, 2),
        (8, 0, 1),
        (8, 16, 4),
        (8, 24, 2),
        (16, 16, 4),
        (16, 0, 1),
        (16, 32, 8),
        (16, 128, 32),
        (16, 144, 4),
    ] {
        for (space, start) in [(".shared", "mov.u64"), ("", "cvta.shared.u64")] {
            let body = format!(
                ".shared .align 16 .b8 tile[8192]; {start} %d0, tile; mad.wide.u32 %d0, %t, {stride}, %d0; {}",
                accesses(space, size)
            );
            let keys = ["shared_requests", "shared_wavefronts", "global_load_requests"];
            assert_eq!(counts(Trial::new(&body, 1, 32), keys), [2, 2 * wavefronts, 0], "{body}");
        }
    }
}

#[test]
fn instructions_count_for_each_warp_and_each_active_thread() {
    // Three instructions precede each body. A block has a whole warp and one of 8 threads.
    for (body, warps, threads) in [
        ("", 0, 0),
        ("add.u32 %r0, %t, 1; prefetch.global.L2 [%data]; bra NEXT; NEXT: ret;", 8, 160),
        ("setp.lt.u32 %p0, %t, 4; @%p0 add.u32 %r0, %t, 1;", 4, 80),
        (
            "setp.ge.u32 %p0, %t, 4; @%p0 bra END; add.u32 %r0, %t, 1; add.u32 %r1, %t, 2; END: ret;",
            8,
            128,
        ),
        (
            "mov.b32 %r0, 5; LOOP: add.u32 %r1, %t, 1; sub.u32 %r0, %r0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra LOOP;",
            42,
            840,
        ),
    ] {
        let found =
            counts(Trial::new(body, 1000, 40), ["warp_instructions", "thread_instructions"]);
        assert_eq!(found, [1000 * (6 + warps), 1000 * (120 + threads)], "{body}");
    }
}

#[test]
fn threads_run_as_many_instructions_as_a_counter_in_the_program_says() {
    for seed in 0..100 {
        let plain = programs::random_program(seed, [40, 1, 1]);
        // Each statement is preceded by one that counts it, after any labels.
        let counting = |text: &str| -> String {
            let count = |statement: &str| {
                let (start, rest) = statement.split_at(statement.rfind(':').map_or(0, |at| at + 1));
                let is_instruction = rest.ends_with(';') && !rest.trim().starts_with('.');
                let counter = if is_instruction { " red.global.add.u32 [total], 1;" } else { "" };
                format!("{start}{counter}{rest}")
            };
            text.split_inclusive(';').map(count).collect()
        };
        let declarations = format!(".global .u32 total; {}", counting(programs::HELPER));
        let body = format!(
            "mov.b64 %d7, %data; {} bar.sync 0; ld.global.u32 %r0, [total]; st.global.u32 [%d7+4000], %r0;",
            counting(&plain)
        );
        let expected = Trial { declarations: &declarations, ..Trial::new(&body, 1, 40) }
            .result(vec![0; 1001])[1000];
        let trial = Trial { declarations: programs::HELPER, ..Trial::new(&plain, 1, 40) };
        let [found] = counts(trial, ["thread_instructions"]);
        assert_eq!(found, u64::from(expected) + 3 * 40, "{plain}");
    }
}

#[test]
fn warps_that_drift_apart_count_as_those_that_stay_together() {
    for seed in 0..200 {
        let body = programs::random_program(seed, [128, 1, 1]);
        let [together, apart] = [Checks::Bounds, Checks::All].map(|checks| {
            let profile = Arc::new(Profile::default());
            let trial = Trial { declarations: programs::HELPER, ..Trial::new(&body, 1, 128) };
            Trial { checks, seed: seed % 3, profile: Some(profile.clone()), ..trial }
                .result(vec![0; 12 * 128]);
            kernel(&profile)["lines"].take()
        });
        assert_eq!(together, apart, "{body}");
    }
}

#[test]
fn launches_add_up_by_line_and_any_path_stays_text() {
    let (declarations, profile) = (r#".file 1 "a\\b\"c\n.rs""#, Arc::new(Profile::default()));
    let body = ".loc 1 7 0\nsetp.ge.u32 %p0, %t, 2; @%p0 exit;
        .loc 1 9 0\nmad.wide.u32 %d0, %t, 64, %data; st.global.u32 [%d0], 1;";
    let trial = Trial { declarations, profile: Some(profile.clone()), ..Trial::new(body, 1, 32) };
    (0..2).for_each(|_| drop(trial.result(vec![0; 32])));
    let kernel = kernel(&profile);
    let line = &kernel["lines"][2];
    assert_eq!((kernel["name"].as_str(), line["file"].as_str()), (Some("k"), Some("a\\b\"c\n.rs")));
    assert_eq!([&kernel["launches"], &line["line"], &line["thread_instructions"]], [2, 9, 8]);
    let all: Value = serde_json::from_str(&profile.to_json()).unwrap();
    assert!(all["modules"][0].as_str().unwrap().contains(declarations));
}

/// Each block marks its own word. Gives how many did, and the profile.
fn marking(grid: [u32; 3], first: &str, sample: Sample) -> (usize, Arc<Profile>) {
    let body = format!(
        "{first} mov.u32 %r0, %ctaid.z; mov.u32 %r1, %nctaid.y; mov.u32 %r2, %ctaid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
        mov.u32 %r1, %nctaid.x; mad.lo.u32 %r0, %r0, %r1, %block; mad.wide.u32 %d0, %r0, 4, %data; st.global.u32 [%d0], 1;"
    );
    let (profile, blocks) = (Arc::new(Profile::default()), grid.iter().product::<u32>());
    let trial = Trial { grid, sample, checks: Checks::Bounds, ..Trial::new(&body, 1, 1) };
    let marks = Trial { profile: Some(profile.clone()), ..trial }.result(vec![0; blocks as usize]);
    (marks.iter().filter(|&&mark| mark == 1).count(), profile)
}

#[test]
fn a_sample_runs_about_as_many_blocks_as_asked_and_counts_for_all() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let grid = [(); 3].map(|()| if random.bool() { 1 } else { random.u32(1..30) });
        let (blocks, size) = (grid.iter().product::<u32>() as usize, random.usize(1..60));
        let (ran, profile) = marking(grid, "", Sample::Blocks(size as u64));
        let about = if size < blocks { size / 4..=size + 3 } else { blocks..=blocks };
        assert!(about.contains(&ran), "{ran} blocks of {grid:?} for {size}");
        assert_eq!(profile.is_void(), ran < blocks);
        assert_eq!(kernel(&profile)["global_store_requests"], blocks);
    }
}

#[test]
fn the_default_sample_leaves_blocks_out_only_if_they_would_take_long() {
    let slow =
        "mov.u32 %r3, 0; LOOP: add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 10000; @%p0 bra LOOP;";
    let middling = slow.replace("10000", "100");
    for (first, is_void, counted) in
        [("", false, 100_000), (&middling, false, 16), (slow, true, 16)]
    {
        let (ran, profile) = marking([100_000, 1, 1], first, Sample::Auto);
        assert_eq!((profile.is_void(), ran < 40, ran < 100_000), (is_void, is_void, is_void));
        let kernel = kernel(&profile);
        assert_eq!(
            [&kernel["shapes"][0]["counted_blocks"], &kernel["global_store_requests"]],
            [counted, 100_000]
        );
    }
}

#[test]
fn blocks_that_wait_for_the_one_before_can_be_sampled() {
    let wait = "mad.wide.u32 %d1, %block, 4, %data; setp.eq.u32 %p0, %block, 0; @%p0 bra GO;
        WAIT: ld.volatile.global.u32 %r3, [%d1+-4]; setp.eq.u32 %p0, %r3, 0; @%p0 bra WAIT; GO:";
    assert_eq!(marking([1000, 1, 1], wait, Sample::Blocks(10)).0, 10);
    // So few could all be resident, and might wait for later ones too.
    assert_eq!(marking([100, 1, 1], wait, Sample::Blocks(10)).0, 100);
}

#[test]
fn a_run_of_shrinking_launches_makes_few_shapes() {
    let profile = Arc::new(Profile::default());
    for blocks in 1..=500 {
        let trial = Trial { profile: Some(profile.clone()), ..Trial::new("", blocks, 1) };
        Trial { checks: Checks::Bounds, sample: Sample::Blocks(2), ..trial }.result(vec![0]);
    }
    let kernel = kernel(&profile);
    assert_eq!([&kernel["launches"], &kernel["warp_instructions"]], [500, 3 * 500 * 501 / 2]);
    assert!(kernel["shapes"].as_array().unwrap().len() < 60);
}
