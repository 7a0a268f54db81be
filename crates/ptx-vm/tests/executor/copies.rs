//! Asynchronous copies.

use ptx_vm::{Access, Checks, FindingKind};

use crate::Trial;

/// Each of 64 threads has 16 bytes at `%d0`, a slot of sevens at `%d1`, and another's slot at `%d2`.
fn body(statements: &str) -> String {
    format!(
        ".shared .align 16 .b8 slots[1024]; mov.u64 %d3, slots; mad.wide.u32 %d0, %t, 16, %data;
        mad.wide.u32 %d1, %t, 16, %d3; xor.b32 %r4, %t, 32; mad.wide.u32 %d2, %r4, 16, %d3;
        st.shared.v4.u32 [%d1], {{7, 7, 7, 7}}; bar.sync 0; {statements}"
    )
}

const COPY: &str = "cp.async.cg.shared.global [%d1], [%d0], 16;";
const SHOW: &str =
    "ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [%d1]; st.global.v4.u32 [%d0], {%r0, %r1, %r2, %r3};";

/// What the first thread's slot has after copying from words of all ones.
fn slot(statements: &str, checks: Checks) -> Vec<u32> {
    Trial { checks, ..Trial::new(&body(&format!("{statements} {SHOW}")), 1, 64) }
        .result(vec![!0; 256])[..4]
        .into()
}

#[test]
fn a_copy_lands_only_when_its_group_is_waited_for() {
    let word = |at: u32| format!("cp.async.ca.shared.global [%d1+{at}], [%d0], 4;");
    let three = [0, 4, 8].map(word).join("cp.async.commit_group;");
    for (wait, landed) in [
        ("", 0),
        ("cp.async.wait_group 2;", 0),
        ("cp.async.wait_group 1;", 1),
        ("cp.async.wait_group 0;", 2),
        ("cp.async.wait_all;", 3),
    ] {
        let expected: Vec<u32> = (0..4).map(|index| if index < landed { !0 } else { 7 }).collect();
        assert_eq!(slot(&format!("{three} {wait}"), Checks::Bounds), expected, "{wait}");
    }
}

#[test]
fn what_is_not_read_is_zero() {
    for (operands, expected) in [
        ("[%d0], 8", [!0, !0, 7, 7]),
        ("[%d0], 16, 16", [!0; 4]),
        ("[%d0], 16, 6", [!0, 0xFFFF, 0, 0]),
        ("[%d0+4096], 16, 0", [0; 4]),
        ("[%d0+4096], 4, %p0", [0, 7, 7, 7]),
        ("[%d0], 4, !%p0", [!0, 7, 7, 7]),
    ] {
        let copy = format!(
            "mov.pred %p0, 1; cp.async.ca.shared.global [%d1], {operands}; cp.async.wait_all;"
        );
        assert_eq!(slot(&copy, Checks::All), expected, "{operands}");
    }
}

#[test]
fn a_copy_needs_a_barrier_before_it_and_a_wait_and_a_barrier_after_it() {
    let (own, other, wait) =
        ("ld.shared.u32 %r0, [%d1+12];", "ld.shared.u32 %r0, [%d2];", "cp.async.wait_all;");
    for (statements, expected) in [
        (format!("{COPY} {wait} {own}"), "nothing"),
        (format!("{other} bar.sync 0; {COPY} {wait} bar.sync 0; {other}"), "nothing"),
        (format!("{COPY} {own}"), "early read"),
        (format!("{COPY} cp.async.wait_group 0; {own}"), "early read"),
        (format!("{COPY} bar.sync 0; {other}"), "early read"),
        (format!("{COPY} st.shared.u8 [%d1+5], 0;"), "early write"),
        (format!("{COPY} {wait} {other}"), "race"),
        (format!("{COPY} bar.sync 0; {wait} {other}"), "race"),
        (format!("{other} {COPY} bar.sync 0; {wait}"), "race"),
        ("cp.async.cg.shared.global [%d1+16], [%d0], 16;".into(), "address"),
        ("cp.async.cg.shared.global [%d1], [%d0+16], 16;".into(), "address"),
        ("cp.async.cg.shared.global [%d1], [%d0+4], 16, 4;".into(), "address"),
    ] {
        let finding = Trial::new(&body(&statements), 2, 64).run(&mut [1; 256]).finding;
        let found = match finding.map(|found| found.kind) {
            None => "nothing",
            Some(FindingKind::CopyInFlight { access: Access::Read, .. }) => "early read",
            Some(FindingKind::CopyInFlight { .. }) => "early write",
            Some(FindingKind::Race { .. }) => "race",
            Some(FindingKind::IllegalAddress { .. } | FindingKind::Misaligned { .. }) => "address",
            Some(other) => panic!("{other:?} in {statements}"),
        };
        assert_eq!(found, expected, "{statements}");
    }
}
