//! Shuffles from lanes that take no part.

use ptx_vm::{Checks, FindingKind};

use crate::Trial;

const STORE: &str = "mad.wide.u32 %d0, %t, 4, %data; st.global.u32 [%d0], %r0;";

fn is_found(body: &str, threads: u32) -> bool {
    Trial::new(body, 2, threads).finds(|kind| matches!(kind, FindingKind::AbsentLane { .. }))
}

#[test]
fn an_absent_lane_gives_zero_which_may_not_be_stored() {
    // Lanes 0 to 7 take part. The others have left, are not in the mask, or do not exist.
    let leave = "setp.ge.u32 %p0, %t, 8; @%p0 exit;";
    for (start, mask, threads) in [(leave, -1, 32), (leave, 255, 32), ("", -1, 8)] {
        for (shuffle, first) in
            [("down.b32 %r0, 9, 7", 9), ("bfly.b32 %r0, 9, 8", 0), ("idx.b32 %r0, 9, 31", 0)]
        {
            let body = format!("{start} shfl.sync.{shuffle}, 31, {mask}; {STORE}");
            let trial = Trial { checks: Checks::Bounds, ..Trial::new(&body, 1, threads) };
            assert_eq!(trial.result(vec![5; 8]), [first, 0, 0, 0, 0, 0, 0, 0], "{body}");
            assert!(is_found(&body, threads), "{body}");
        }
    }
    let up =
        format!("setp.lt.u32 %p0, %t, 8; @%p0 exit; shfl.sync.up.b32 %r0, 9, 1, 0, -1; {STORE}");
    assert!(is_found(&up, 32));
}

#[test]
fn only_a_use_of_the_value_is_a_finding() {
    // Lanes 4 to 7 get an undefined `%r0`, and `%p1` is true in the others.
    let start = "shfl.sync.down.b32 %r0|%p2, 1, 4, 31, -1; setp.lt.u32 %p1, %t, 4;";
    let test = "setp.eq.u32 %p0, %r0, 1;";
    for (then, expected) in [
        (String::new(), false),
        (format!("add.u32 %r0, %r0, 1; @!%p1 exit; {STORE}"), false),
        (format!("selp.b32 %r0, %r0, 0, %p1; {STORE}"), false),
        (format!("selp.b32 %r0, 0, %r0, %p1; {STORE}"), true),
        (format!("@!%p1 mov.b32 %r0, 0; {STORE}"), false),
        (format!("selp.b32 %r0, 1, 0, %p2; {STORE}"), false),
        (format!("{test} @%p0 exit;"), true),
        (format!("{test} and.pred %p0, %p0, %p1; @%p0 exit;"), false),
        (format!("{test} or.pred %p0, %p0, !%p1; @%p0 exit;"), false),
        (format!("{test} or.pred %p0, %p0, %p1; @%p0 exit;"), true),
        (format!("{test} vote.sync.ballot.b32 %r0, %p0, -1; @!%p1 exit; {STORE}"), true),
        (format!("shfl.sync.idx.b32 %r0, %r0, 3, 31, -1; {STORE}"), false),
        (format!("shfl.sync.idx.b32 %r0, %r0, 4, 31, -1; @!%p1 exit; {STORE}"), true),
        ("mad.wide.u32 %d0, %r0, 4, %data; ld.global.u32 %r1, [%d0];".into(), true),
        ("red.global.add.u32 [%data], %r0;".into(), true),
    ] {
        assert_eq!(is_found(&format!("{start} {then}"), 8), expected, "{then}");
    }
}
