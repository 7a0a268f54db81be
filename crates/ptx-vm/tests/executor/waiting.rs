//! Threads and blocks that wait for each other.

use ptx_vm::{Checks, FindingKind};

use crate::Trial;

#[test]
fn blocks_can_wait_for_later_blocks() {
    let body = "mad.wide.u32 %d0, %block, 4, %data; st.global.u32 [%d0+4], %block;
        membar.gl; bar.sync 0; setp.eq.u32 %p1, %t, 0; @%p1 red.global.add.u32 [%data], 1;
        WAIT: ld.volatile.global.u32 %r0, [%data]; setp.lt.u32 %p0, %r0, 16; @%p0 bra WAIT;
        xor.b32 %r0, %block, 15; mad.wide.u32 %d1, %r0, 4, %data; ld.global.u32 %r0, [%d1+4];
        st.global.u32 [%d0+68], %r0;";
    for (seed, checks) in [(0, Checks::Bounds), (0, Checks::All), (5, Checks::All)] {
        let data = Trial { seed, checks, ..Trial::new(body, 16, 64) }.result(vec![0; 33]);
        assert_eq!(data[17..], (0..16).rev().collect::<Vec<_>>());
    }
}

#[test]
fn numbered_barriers_join_a_producer_and_a_consumer() {
    // The third warp takes no part.
    let body = |signal: &str| {
        format!(
            ".shared .align 4 .b32 slots[32]; mov.u64 %d0, slots; and.b32 %r0, %t, 31;
            mad.wide.u32 %d0, %r0, 4, %d0; mad.wide.u32 %d1, %r0, 4, %data; mov.b32 %r1, 0; mov.b32 %r3, 0;
            setp.ge.u32 %p0, %t, 64; @%p0 exit; setp.lt.u32 %p0, %t, 32; @%p0 bra CONSUME;
            PRODUCE: add.u32 %r2, %r1, %r0; {signal} bar.sync 2, 64;
            add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra PRODUCE; exit;
            CONSUME: bar.sync 1, 64; ld.shared.u32 %r2, [%d0]; bar.arrive 2, 64; add.u32 %r3, %r3, %r2;
            add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 4; @%p0 bra CONSUME; st.global.u32 [%d1], %r3;"
        )
    };
    let (store, arrive) = ("st.shared.u32 [%d0], %r2;", "bar.arrive 1, 64;");
    let sums = Trial::new(&body(&format!("{store} {arrive}")), 1, 96).result(vec![0; 32]);
    assert_eq!(sums, (0..32).map(|lane| 4 * lane + 6).collect::<Vec<_>>());
    let too_early = Trial::new(&body(&format!("{arrive} {store}")), 1, 96).finding().unwrap();
    assert!(matches!(too_early, FindingKind::Race { .. } | FindingKind::Uninitialised { .. }));
}

#[test]
fn the_two_sides_of_a_branch_meet_in_a_shuffle() {
    let body = "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra EVEN;
        add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1; bra DONE;
        EVEN: shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;
        DONE: mad.wide.u32 %d0, %t, 4, %data; st.global.u32 [%d0], %r2;";
    assert_eq!(Trial::new(body, 1, 4).result(vec![0; 4]), [101, 0, 103, 2]);
}

#[test]
fn two_barriers_on_the_two_sides_of_a_branch_are_found_only_under_all_checks() {
    let body = "setp.lt.u32 %p0, %t, 10; @%p0 bra LOW;\nbar.sync 0; exit;\nLOW: bar.sync 0;";
    let kind = Trial::new(body, 1, 64).finding().unwrap();
    assert!(matches!(kind, FindingKind::DivergentBarrier { arrived: 10, exited: false, .. }));
    assert_eq!(Trial { checks: Checks::Bounds, ..Trial::new(body, 1, 64) }.finding(), None);
}

#[test]
fn synchronisation_that_the_isa_forbids_is_named() {
    for body in [
        "bar.warp.sync 1;",
        "add.u32 %r0, %t, 16; bar.sync %r0;",
        "mov.b32 %r0, 33; bar.sync 0, %r0;",
    ] {
        assert!(Trial::new(body, 1, 2).finds(|kind| matches!(kind, FindingKind::BadSync { .. })));
    }
}

#[test]
fn a_seed_reorders_blocks_and_atomics_repeatably() {
    let body = "atom.global.add.u32 %r0, [%data], 1; mad.wide.u32 %d0, %r0, 4, %data;
        mad.lo.u32 %r1, %block, 8, %t; st.global.u32 [%d0+4], %r1;";
    let order = |seed| {
        let trial = Trial { seed, checks: Checks::Bounds, ..Trial::new(body, 45, 8) };
        trial.result(vec![0; 361]).split_off(1)
    };
    let (mut other, ascending) = (order(3), (0..360).collect::<Vec<_>>());
    assert_eq!((order(0), order(3)), (ascending.clone(), other.clone()));
    assert_ne!(other, ascending);
    other.sort_unstable();
    assert_eq!(other, ascending);
}

#[test]
fn only_a_cooperative_launch_has_a_grid_barrier_for_all_its_blocks() {
    let body = "mov.u32 %r0, %envreg2; mov.u32 %r1, %envreg1; mov.b64 %d0, {%r0, %r1};
        mad.wide.u32 %d1, %block, 4, %data; st.global.u32 [%d1], %block; red.release.gpu.add.u32 [%d0+4], 1;
        WAIT: ld.acquire.gpu.u32 %r0, [%d0+4]; setp.lt.u32 %p0, %r0, 200; @%p0 bra WAIT;
        ld.global.u32 %r0, [%data+796]; st.global.u32 [%d1+800], %r0;";
    let data = Trial { cooperative: true, ..Trial::new(body, 200, 1) }.result(vec![0; 400]);
    assert_eq!(data[200..], [199; 200]);
    let finding = Trial::new(body, 200, 1).run(&mut [0; 400]).finding.unwrap();
    assert!(finding.to_string().contains("null pointer"), "{finding}");
}
