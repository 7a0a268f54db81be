//! Which threads must be at the same barrier or warp instruction.

use ptx_vm::{Finding, FindingKind};

use crate::Trial;

const DECLARATIONS: &str = r#".file 1 "kernel.rs"
    .func wait() { .loc 1 3 1
        bar.sync 0; ret; }
    .func vote() { .reg .pred %q; .loc 1 4 1
        vote.sync.any.pred %q, %q, -1; ret; }"#;

/// A block of 64 threads, of which those below `split` run `low` and the others `high`. Both are
/// from one source line.
fn parted(split: u32, low: &str, high: &str, target: u32) -> Option<Finding> {
    let body = format!(
        "setp.lt.u32 %p0, %t, {split}; @!%p0 bra HIGH;
        .loc 1 7 1
        {low} bra DONE;
        HIGH: {high}
        DONE: ret;"
    );
    let trial = Trial::new(&body, 1, 64);
    Trial { declarations: DECLARATIONS, target, arch: target, ..trial }.run(&mut [0]).finding
}

fn diverges(split: u32, low: &str, high: &str, target: u32) -> bool {
    let finding = parted(split, low, high, target);
    let is_divergent = |it: &Finding| matches!(it.kind, FindingKind::DivergentBarrier { .. });
    finding.inspect(|it| assert!(is_divergent(it), "{it}")).is_some()
}

#[test]
fn two_copies_of_one_line_are_two_barriers() {
    let message = parted(1, "bar.sync 0;", "bar.sync 0;", 75).unwrap().to_string();
    assert_eq!(message.matches("--> kernel.rs:7").count(), 2, "{message}");
    assert!(message.contains("two instructions, at lines 15 and 14 of the PTX"), "{message}");
}

#[test]
fn an_aligned_barrier_binds_its_warp_and_without_a_count_its_block() {
    let (counted, vote) = ("bar.sync 1, 64;", "bar.red.or.pred %p1, 0, %p0;");
    // Whether it is a finding when a warp is split, and when whole warps part.
    for (low, high, expected) in [
        ("bar.sync 0;", "bar.sync 0;", [true, true]),
        ("barrier.cta.sync.aligned 0;", "bar.cta.sync 0;", [true, true]),
        (vote, vote, [true, true]),
        ("call wait;", "call wait;", [true, true]),
        (counted, counted, [true, false]),
        ("bar.arrive 1, 64;", counted, [true, false]),
        ("bar.arrive 0, 64;", "bar.sync 0;", [true, false]),
        ("barrier.sync 0;", "bar.sync 0;", [true, false]),
        ("bar.sync 0;", "barrier.sync 0;", [true, false]),
        ("barrier.sync 0;", "barrier.sync 0;", [false, false]),
        ("barrier.arrive 1, 64;", "barrier.sync 1, 64;", [false, false]),
    ] {
        assert_eq!([5, 32].map(|split| diverges(split, low, high, 80)), expected, "{low} {high}");
        for split in [0, 64].into_iter().filter(|_| !low.contains("arrive")) {
            assert!(!diverges(split, low, high, 80), "{low} {high}");
        }
    }
}

#[test]
fn threads_may_come_to_one_instruction_at_different_times() {
    // The low threads are behind a jump back, so the others get to each instruction first.
    for instruction in ["bar.sync 0;", "call wait;", "bar.sync 1, 64;", "call vote;"] {
        let high = format!("AGAIN: {instruction} bra DONE; LATE: bra AGAIN;");
        assert_eq!(parted(5, "bra LATE;", &high, 61), None, "{instruction}");
    }
}

#[test]
fn before_sm_70_a_warp_meets_only_at_one_instruction() {
    assert!(diverges(5, "barrier.sync 0;", "barrier.sync 0;", 61));
    for both in ["shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", "bar.warp.sync -1;", "call vote;"] {
        let finding = parted(5, both, both, 61).unwrap();
        assert!(finding.to_string().contains("lane 0 of its mask is at another"), "{finding}");
        assert_eq!([parted(32, both, both, 61), parted(5, both, both, 70)], [None, None]);
    }
}
