//! The race checker against one that compares every pair of accesses.

use std::collections::BTreeSet;

use fastrand::Rng;
use ptx_vm::{Access, FindingKind};

use crate::Trial;

const THREADS: u32 = 40;

/// One thread's access.
struct Event {
    block: u32,
    thread: u32,
    /// How many barriers of the block, and of any kind, came before it.
    barriers: (u32, u32),
    access: Access,
    bytes: std::ops::Range<u32>,
}

fn races(a: &Event, b: &Event, is_shared: bool) -> bool {
    let ordered = a.thread == b.thread
        || a.barriers.0 != b.barriers.0
        || (a.barriers.1 != b.barriers.1 && a.thread / 32 == b.thread / 32);
    let unordered = if a.block == b.block { !ordered } else { !is_shared };
    let conflict = a.access != b.access || a.access == Access::Write;
    unordered && conflict && a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end
}

/// A few accesses and barriers. No two stores write the same byte value.
fn scenario(rng: &mut Rng, space: &str, blocks: u32) -> (String, Vec<Event>) {
    let (mut body, mut events, mut barriers, mut stores) = (String::new(), Vec::new(), (0, 0), 0);
    for step in 0..rng.u32(2..6) {
        match rng.u32(..5) {
            0 | 1 => (body, barriers) = (body + "bar.sync 0;\n", (barriers.0 + 1, barriers.1 + 1)),
            2 => (body, barriers.1) = (body + "bar.warp.sync -1;\n", barriers.1 + 1),
            _ => {}
        }
        let access = [Access::Read, Access::Read, Access::Write, Access::Atomic][rng.usize(..4)];
        let access = if access == Access::Write && stores == 3 { Access::Read } else { access };
        let size = if access == Access::Atomic { 4 } else { 1 << rng.u32(..3) };
        let stride = [0, 1, 1, 1, 2][rng.usize(..5)];
        let (start, apart) = (rng.u32(..3) * rng.u32(..20), rng.u32(..4).min(1) * 512);
        let first = rng.u32(..2) * rng.u32(..THREADS);
        let end = if rng.bool() { THREADS } else { rng.u32(first + 1..=THREADS.min(first + 3)) };
        let (bits, value) = (8 * size, 1 + stores * 2 * THREADS);
        let instruction = match access {
            Access::Read => format!("ld.{space}.u{bits} %r2, [%d1];"),
            Access::Write => format!("st.{space}.u{bits} [%d1], %r1;"),
            Access::Atomic => format!("red.{space}.add.u32 [%d1], 0;"),
        };
        stores += u32::from(access == Access::Write);
        body += &format!(
            "sub.u32 %r0, %t, {first}; setp.ge.u32 %p0, %r0, {}; @%p0 bra SKIP{step};
            mad.lo.u32 %r0, %t, {stride}, {start}; mad.wide.u32 %d1, %r0, {size}, %d0;
            mad.wide.u32 %d1, %block, {apart}, %d1;
            mad.lo.u32 %r1, %block, {THREADS}, %t; add.u32 %r1, %r1, {value}; mul.lo.u32 %r1, %r1, 0x01010101;
            {instruction} SKIP{step}:\n",
            end - first
        );
        for (block, thread) in
            (0..blocks).flat_map(|block| (first..end).map(move |thread| (block, thread)))
        {
            let at = (thread * stride + start) * size + block * apart;
            events.push(Event { block, thread, barriers, access, bytes: at..at + size });
        }
    }
    (body, events)
}

#[test]
fn a_race_is_reported_exactly_when_there_is_one() {
    let mut counts = [0; 2];
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let (is_shared, blocks) = (rng.bool(), rng.u32(1..3));
        let (steps, events) =
            scenario(&mut rng, if is_shared { "shared" } else { "global" }, blocks);
        let start = if is_shared {
            ".shared .align 16 .b8 tile[1280]; mov.u64 %d0, tile; mad.wide.u32 %d1, %t, 32, %d0;
            st.shared.v2.u64 [%d1], {0, 0}; st.shared.v2.u64 [%d1+16], {0, 0}; bar.sync 0;"
        } else {
            "mov.u64 %d0, %data;"
        };
        let width = if rng.bool() { THREADS } else { 8 };
        let body =
            format!("mov.u32 %r0, %tid.y; mad.lo.u32 %t, %r0, {width}, %t; {start}\n{steps}");
        let outcome =
            Trial { seed, block: [width, THREADS / width, 1], ..Trial::new(&body, blocks, 1) }
                .run(&mut [0; 320]);

        let races_earlier = |i: usize| events[..i].iter().any(|b| races(&events[i], b, is_shared));
        let expected = (0..events.len()).any(races_earlier);
        let found = outcome.finding.map(|finding| matches!(finding.kind, FindingKind::Race { .. }));
        assert_eq!(found, expected.then_some(true), "seed {seed}, {blocks} blocks:\n{body}");
        counts[usize::from(expected)] += 1;

        if !expected && !is_shared {
            let touches = &outcome.footprints[0].touches;
            for all in [true, false] {
                let counts = |access| all || access == Access::Write;
                let touched = touches.iter().filter(|touch| counts(touch.access));
                let touched = BTreeSet::from_iter(touched.flat_map(|touch| touch.range.clone()));
                let used = events.iter().filter(|event| counts(event.access));
                let used = used.flat_map(|event| event.bytes.clone()).map(u64::from);
                assert_eq!(touched, used.collect(), "seed {seed}");
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 500), "{counts:?} without and with a race");
}

fn is_race(body: &str, blocks: u32, threads: u32) -> bool {
    let trial = |seed| Trial { seed, ..Trial::new(body, blocks, threads) };
    let found =
        [0, 1, 2, 3].map(|seed| trial(seed).finds(|it| matches!(it, FindingKind::Race { .. })));
    assert_eq!(found, [found[0]; 4], "{body}");
    found[0]
}

#[test]
fn a_flag_publishes_only_what_came_before_a_fence() {
    let hand_over = |publish: &str| {
        format!(
            "setp.eq.u32 %p0, %block, 0; @%p0 bra WAIT; {publish} exit;
            WAIT: ld.volatile.global.u32 %r0, [%data]; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;
            ld.global.u32 %r0, [%data+128];"
        )
    };
    let (data, flag) = ("st.global.u32 [%data+128], 5;", "st.volatile.global.u32 [%data], 1;");
    assert!(!is_race(&hand_over(&format!("{data} membar.gl; {flag}")), 2, 1));
    assert!(!is_race(&hand_over(&format!("{data} st.release.gpu.global.u32 [%data], 1;")), 2, 1));
    assert!(is_race(&hand_over(&format!("{data} {flag}")), 2, 1));
    assert!(is_race(&hand_over(&format!("membar.gl; {data} {flag}")), 2, 1));
}

#[test]
fn order_passes_along_a_chain_of_flags() {
    // Each block waits for the one before it, and the last reads what the first wrote.
    let body = "mad.wide.u32 %d0, %block, 4, %data;
        setp.eq.u32 %p0, %block, 0; @%p0 st.global.u32 [%data+512], 5; @%p0 bra PASS;
        WAIT: ld.volatile.global.u32 %r0, [%d0+-4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;
        ld.global.u32 %r0, [%data+512];
        PASS: bar.sync 0; membar.gl; st.volatile.global.u32 [%d0], 1;";
    assert!(!is_race(body, 50, 3));
}

#[test]
fn the_last_block_may_reset_its_counter_but_a_count_needs_a_barrier() {
    let count = "atom.global.add.u32 %r0, [%data], 1;";
    let reset = format!("{count} setp.eq.u32 %p0, %r0, 63; @%p0 st.global.u32 [%data], 0;");
    let read = format!("{count} setp.eq.u32 %p0, %r0, 0; @%p0 ld.global.u32 %r1, [%data];");
    assert!(!is_race(&reset, 8, 8));
    assert!(is_race(&read, 1, 8));
}

#[test]
fn equal_stores_do_not_race_but_reading_them_needs_a_store_or_a_barrier() {
    let (store, load) = ("st.global.u32 [%data], 1;", "ld.global.u32 %r0, [%data];");
    let halves = "setp.lt.u32 %p0, %t, 32;";
    assert!(!is_race(&format!("{halves} @%p0 {store} @!%p0 {store} {load}"), 1, 64));
    assert!(is_race(&format!("{halves} @%p0 {store} @!%p0 {load}"), 1, 64));
    assert!(is_race("st.global.u32 [%data], %t;", 1, 2));
}

#[test]
fn a_tile_that_is_read_by_rows_and_columns_needs_a_barrier_before_it_is_written_again() {
    let body = |barrier: &str, index: &str| {
        format!(
            ".shared .align 4 .b32 tile[256]; mov.u64 %d0, tile; mov.u32 %r0, %tid.y;
            mad.lo.u32 %r1, %r0, 16, %t; mad.wide.u32 %d1, %r1, 4, %d0; st.shared.u32 [%d1], 1; bar.sync 0;
            {index} mad.wide.u32 %d2, %r2, 4, %d0; ld.shared.u32 %r3, [%d2]; add.u32 %r3, %r3, 1;
            {barrier} st.shared.u32 [%d1], %r3;"
        )
    };
    let races =
        |body: &str| Trial { block: [16, 16, 1], ..Trial::new(body, 1, 1) }.finding().is_some();
    for index in
        ["mul.lo.u32 %r2, %r0, 16;", "add.u32 %r2, %t, 16;", "mad.lo.u32 %r2, %t, 16, %r0;"]
    {
        assert!(races(&body("", index)) && !races(&body("bar.sync 0;", index)), "{index}");
    }
    assert!(!races(&body("", "mov.b32 %r2, %r1;")));
}

#[test]
fn volatile_data_needs_a_barrier_and_a_volatile_flag_does_not() {
    let shared = ".shared .align 4 .b32 slots[64]; mov.u64 %d0, slots;";
    for (space, start) in [
        (".shared", shared),
        (".global", "add.u64 %d0, %data, 512;"),
        ("", "add.u64 %d0, %data, 512;"),
    ] {
        let body = |between: &str, then: &str| {
            format!(
                "{start} mad.wide.u32 %d1, %t, 4, %d0; st{space}.u32 [%d1], 0; bar.sync 0;
                xor.b32 %r0, %t, 1; mad.wide.u32 %d2, %r0, 4, %d0; st.volatile{space}.u32 [%d1], 1; {between}
                AGAIN: ld.volatile{space}.u32 %r1, [%d2]; {then}
                mad.wide.u32 %d3, %t, 4, %data; add.u32 %r1, %r1, 1; st.global.u32 [%d3], %r1;"
            )
        };
        assert!(is_race(&body("", ""), 1, 64), "{space}");
        assert!(!is_race(&body("bar.warp.sync -1;", ""), 1, 64), "{space}");
        assert!(!is_race(&body("", "setp.eq.u32 %p0, %r1, 0; @%p0 bra AGAIN;"), 1, 64), "{space}");
    }
}

#[test]
fn a_wide_load_races_only_on_the_bytes_that_are_used() {
    for (load, used) in [
        ("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%d0]; mad.lo.u32 %r0, %r0, %r1, %r2;", 0..12),
        ("ld.global.v2.u64 {%d1, %d2}, [%d0]; mov.b64 {_, %r0}, %d2;", 12..16),
        ("ld.global.u64 %d1, [%d0]; cvt.u32.u64 %r0, %d1;", 0..4),
        ("ld.global.u64 %d1, [%d0+8]; shr.u64 %d2, %d1, 16; cvt.u32.u64 %r0, %d2;", 10..14),
        ("ld.global.u32 %r1, [%d0]; prmt.b32 %r0, %r1, 0, 0x7721;", 1..3),
        ("ld.global.u32 %r1, [%d0]; bfe.u32 %r0, %r1, 20, 8;", 2..4),
        ("ld.global.u32 %r1, [%d0]; and.b32 %r0, %r1, 0xff00;", 1..2),
        ("ld.global.u32 %r0, [%d0]; and.b32 %r0, %r0, %t;", 0..4),
    ] {
        for byte in 0..16 {
            // Each thread writes one byte of its neighbour's struct.
            let body = format!(
                "mad.wide.u32 %d0, %t, 16, %data; {load} xor.b32 %r4, %t, 1;
                mad.wide.u32 %d3, %r4, 16, %data; st.global.u8 [%d3+{byte}], 7;
                mad.wide.u32 %d3, %t, 4, %data; st.global.u32 [%d3+768], %r0;"
            );
            assert_eq!(is_race(&body, 1, 40), used.contains(&byte), "byte {byte} of {load}");
        }
    }
}

#[test]
fn a_shuffle_passes_on_what_a_lane_acquired_and_orders_nothing_itself() {
    let body = |tell: &str| {
        format!(
            "setp.eq.u32 %p0, %t, 32; @%p0 st.global.u32 [%data+128], 5; @%p0 st.release.gpu.u32 [%data], 1;
            setp.ge.u32 %p0, %t, 32; @%p0 exit; setp.ne.u32 %p0, %t, 0; @%p0 bra READ;
            WAIT: ld.acquire.gpu.u32 %r0, [%data]; setp.eq.u32 %p0, %r0, 0; @%p0 bra WAIT;
            READ: {tell} ld.global.u32 %r0, [%data+128];"
        )
    };
    let shuffle = "shfl.sync.idx.b32 %r0, %r0, 0, 31, -1;";
    assert!(is_race(&body(""), 1, 33) && !is_race(&body(shuffle), 1, 33));
    let plain =
        format!("setp.eq.u32 %p0, %t, 0; @%p0 st.u32 [%data], 1; {shuffle} ld.u32 %r0, [%data];");
    assert!(is_race(&plain, 1, 32));
}
