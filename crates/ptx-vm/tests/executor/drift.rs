//! A barrier that is missing between atomics changes the result, and a right program keeps its own.

use ptx_vm::{Checks, FindingKind};

use crate::Trial;

/// `%d0` is a block's zeroed cells, `%d1` the thread's own among them, and `%r1` its result. `%p0` is
/// true in the first thread, `%p1` in the last, and `%r7` is their number.
fn run(steps: &str, is_shared: bool, trial: Trial) -> Vec<u32> {
    let cells = match is_shared {
        true => ".shared .align 4 .b32 cells[1024]; cvta.shared.u64 %d0, cells;",
        false => "mad.wide.u32 %d0, %block, 4096, %data; add.u64 %d0, %d0, 8192;",
    };
    let body = &format!(
        "{cells} mad.wide.u32 %d1, %t, 4, %d0; st.u32 [%d1], 0; mov.b32 %r1, 0; mov.u32 %r7, %ntid.x;
        setp.eq.u32 %p0, %t, 0; add.u32 %r0, %t, 1; setp.eq.u32 %p1, %r0, %r7; bar.sync 0;
        {steps}
        mad.lo.u32 %r0, %block, %r7, %t; mad.wide.u32 %d2, %r0, 4, %data; st.global.u32 [%d2], %r1;"
    );
    let declarations = ".func count(.reg .b64 %cell) { red.add.u32 [%cell], 1; }";
    let mut data = Trial { body, declarations, ..trial }.result(vec![0; 4096]);
    data.truncate(2048);
    data
}

const ADD: &str = "red.add.u32 [%d0], 1;";
const LOAD: &str = "ld.relaxed.gpu.u32 %r1, [%d0];";
const STORE_OWN: &str = "st.relaxed.gpu.u32 [%d1], 7;";

/// Programs that need a barrier at their `SYNC`.
fn programs() -> Vec<String> {
    let load_from = |index: &str| {
        format!("{index} mad.wide.u32 %d2, %r0, 4, %d0; ld.relaxed.gpu.u32 %r1, [%d2];")
    };
    let next = "add.u32 %r0, %t, 1; selp.b32 %r0, %t, %r0, %p1;";
    let before = "sub.u32 %r0, %t, 1; selp.b32 %r0, %t, %r0, %p0;";
    let mut all = vec![
        format!("{ADD} SYNC {LOAD}"),
        format!("call count, (%d0); SYNC {LOAD}"),
        format!("atom.max.u32 %r2, [%d0], %t; SYNC {LOAD}"),
        format!("{ADD} SYNC atom.or.b32 %r1, [%d0], 0;"),
        format!("{STORE_OWN} SYNC {}", load_from(next)),
        format!("{STORE_OWN} SYNC {}", load_from(before)),
        // Rounds of counting and reading, with nothing between one's read and the next one's count.
        format!(
            "mov.b32 %r2, 0; ROUND: {ADD} bar.sync 0; ld.relaxed.gpu.u32 %r3, [%d0]; add.u32 %r1, %r1, %r3;
            SYNC add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 3; @%p2 bra ROUND;"
        ),
        // One thread goes through all cells, which must not be taken for waiting.
        format!(
            "setp.ge.u32 %p2, %t, 32; @%p2 {STORE_OWN} SYNC @!%p0 bra DONE; mov.b32 %r2, 0;
            CELL: mad.wide.u32 %d2, %r2, 4, %d0; ld.relaxed.gpu.u32 %r3, [%d2]; add.u32 %r1, %r1, %r3;
            add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, %r7; @%p2 bra CELL; DONE:"
        ),
    ];
    for one in ["@%p0", "@%p1"] {
        let set = format!("{one} st.relaxed.gpu.u32 [%d0], 5;");
        all.extend([
            format!("{ADD} SYNC {one} {LOAD}"),
            format!("{set} SYNC {LOAD}"),
            format!("{set} SYNC {ADD} bar.sync 0; {LOAD}"),
            format!("{LOAD} SYNC {set}"),
        ]);
    }
    all
}

#[test]
fn a_missing_barrier_shows_under_the_default_seed() {
    // Two warps have only two orders, so it can take two blocks to try the one that shows it.
    for (blocks, threads) in [(2, 64), (2, 96), (1, 128), (1, 200), (1, 256), (1, 1024)] {
        for (steps, is_shared) in programs().iter().flat_map(|it| [(it, true), (it, false)]) {
            let [right, wrong] = ["bar.sync 0;", ""].map(|sync| {
                run(&steps.replace("SYNC", sync), is_shared, Trial::new("", blocks, threads))
            });
            assert!(right != wrong, "{blocks} blocks of {threads} hide it in:\n{steps}");
        }
    }
}

#[test]
fn with_the_barrier_no_order_of_warps_changes_the_result() {
    for steps in programs().iter().map(|steps| steps.replace("SYNC", "bar.sync 0;")) {
        for seed in 0..12 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (threads, is_shared) = (rng.u32(33..=1024), rng.bool());
            let [together, apart] = [Checks::Bounds, Checks::All].map(|checks| {
                run(&steps, is_shared, Trial { checks, seed, ..Trial::new("", 2, threads) })
            });
            assert!(together == apart, "seed {seed}:\n{steps}");
        }
    }
}

#[test]
fn a_seed_picks_the_order_of_warps_repeatably() {
    let tickets = |seed| {
        let trial = Trial { seed, ..Trial::new("", 1, 256) };
        run("atom.add.u32 %r1, [%d0], 1;", true, trial).into_iter().map(|ticket| ticket / 32)
    };
    assert!(tickets(1).eq(tickets(1)) && tickets(1).ne(tickets(2)));
}

#[test]
fn warps_can_wait_for_each_other_in_any_order() {
    for (ticket, seed) in
        ["%r2", "%r3"].into_iter().flat_map(|ticket| [0, 1, 2].map(|it| (ticket, it)))
    {
        // The warps go one by one, upwards or downwards, and each adds to a plain total.
        let steps = format!(
            "shr.u32 %r2, %t, 5; sub.u32 %r3, 7, %r2; and.b32 %r4, %t, 31; setp.eq.u32 %p3, %r4, 0;
            WAIT: ld.acquire.gpu.u32 %r0, [%d0]; setp.ne.u32 %p2, %r0, {ticket}; @%p2 bra WAIT;
            bar.warp.sync -1; @%p3 ld.u32 %r1, [%d0+4]; add.u32 %r1, %r1, 3; @%p3 st.u32 [%d0+4], %r1;
            @%p3 red.release.gpu.add.u32 [%d0], 1; bar.sync 0; ld.u32 %r1, [%d0+4];"
        );
        let totals = run(&steps, true, Trial { seed, ..Trial::new("", 2, 256) });
        assert_eq!(totals[..512], [24; 512]);
    }
}

#[test]
fn warps_that_are_apart_may_still_store_one_value_and_read_it_back() {
    let body = |value: &str| {
        format!(
            "red.global.add.u32 [%data], 1; shr.u32 %r0, %t, 7; st.global.u32 [%data+4], {value};
            ld.global.u32 %r1, [%data+4]; red.global.add.u32 [%data+8], %r1;"
        )
    };
    for seed in 0..8 {
        let data = Trial { seed, ..Trial::new(&body("3"), 1, 256) }.result(vec![0; 3]);
        assert_eq!(data, [256, 3, 768]);
        let finding = Trial { seed, ..Trial::new(&body("%r0"), 1, 256) }.finding();
        assert!(matches!(finding, Some(FindingKind::Race { .. })));
    }
}
