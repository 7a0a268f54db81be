//! Panics, and the notes that give their messages.

use ptx_vm::{Checks, FindingKind, Memory, Program};

use crate::Trial;

#[test]
fn each_form_of_a_bounds_check_gives_its_index() {
    let joined = |test: &str, first: &str, second: &str, join: &str, not: &str| {
        format!(
            "setp.{test}.u64 %p0, %d0, {first}; setp.{test}.u64 %p1, %d0, {second};
            {join}.pred %p2, %p0, %p1; @{not}%p2 bra FAIL;"
        )
    };
    // The index is in `%d0` and `%t`, and 7 is in `%d1`. Each case has the length that the note names.
    for (check, length, index) in [
        ("setp.ge.u64 %p0, %d0, %d1; @%p0 bra FAIL;", 7, "7"),
        ("add.u64 %d2, %d0, 20; setp.le.u64 %p0, %d1, %d2; @%p0 bra FAIL;", 7, "20"),
        ("setp.lt.u64 %p0, %d0, %d1; @%p0 bra FINE; bra.uni FAIL;", 7, "7"),
        ("mul.lo.u32 %r0, %t, 3; setp.gt.u32 %p0, %r0, 15; @%p0 bra FAIL;", 16, "18"),
        ("setp.lt.u64 %p0, %d1, 10; @%p0 bra FAIL;", 7, "9"),
        ("setp.ne.u64 %p0, %d0, %d1; @!%p0 bra FAIL;", 7, "7"),
        (&joined("ge", "%d1", "40", "or", ""), 7, "7"),
        (&joined("ge", "40", "%d1", "or", ""), 7, "7"),
        (&joined("lt", "%d1", "40", "and", "!"), 7, "7"),
        (&joined("lt", "40", "%d1", "and", "!"), 7, "7"),
        (&joined("ge", "%d1", "9", "and", ""), 7, "7 or more"),
        ("setp.ge.u64 %p0, %d0, %d1; @%p0 bra FAIL;", 8, "8 or more"),
        ("setp.ge.s64 %p0, %d0, %d1; @%p0 bra FAIL;", 7, "7 or more"),
        ("setp.ge.u64 %p0, %d0, %d1; add.u64 %d0, %d0, 1; @%p0 bra FAIL;", 7, "7 or more"),
        (
            "DOWN: sub.u64 %d1, %d1, 1; setp.eq.u64 %p0, %d1, 0; @%p0 bra FAIL; bra DOWN;",
            7,
            "7 or more",
        ),
    ] {
        let body = format!(
            "cvt.u64.u32 %d0, %t; ld.global.u64 %d1, [%data]; {check} FINE: exit;
            FAIL: // sim: panic \"{{index Display}}\", {length};
            trap;"
        );
        let finding = Trial::new(&body, 1, 32).run(&mut [7, 0]).finding.unwrap();
        assert_eq!(finding.kind, FindingKind::Panic { message: index.into() }, "{check}");
    }
}

#[test]
fn a_trap_with_no_note_has_no_message_and_a_bad_string_is_no_fault() {
    assert_eq!(Trial::new("trap;", 1, 1).finding(), Some(FindingKind::Trap));
    let finding = Trial::new("// sim: panic \"{}{str Display}}\", 8, -1;\ntrap;", 1, 1).finding();
    assert_eq!(finding, Some(FindingKind::Panic { message: "{<str>}".into() }));
}

#[test]
fn a_string_is_shown_past_a_nul() {
    let trial = Trial::new("// sim: panic \"{str Debug}\", %data, 3;\ntrap;", 1, 1);
    let finding = trial.run(&mut [u32::from_le_bytes(*b"a\0bc")]).finding.unwrap();
    assert_eq!(finding.kind, FindingKind::Panic { message: format!("{:?}", "a\0b") });
}

#[test]
fn a_malformed_note_is_refused_with_its_line() {
    for (note, complaint) in [
        ("panic;", "must start with a string"),
        ("panic \"open;", "expected"),
        ("panic \"{u32 Display\", %r;", "placeholder that is not valid"),
        ("panic \"{u0 Display}\", %r;", "placeholder that is not valid"),
        ("panic \"{u8 Display 0 99999999 0}\", %r;", "placeholder that is not valid"),
        ("panic \"{range Display}\", %r;", "needs more operands"),
        ("panic \"\", %r;", "more operands than"),
        ("panic \"{u32 Display}\", %missing;", "is not declared"),
        ("panic \"{u32 Display}\", \"text\";", "an operand is no"),
        ("maths.f32 \"exp\", %r, %r;", "each with a type"),
        ("mov.u32 %r, 1;", "no such note"),
        ("in 7", "expected a string"),
    ] {
        let text = format!(
            ".version 8.8\n.target sm_75\n.address_size 64\n.entry k() {{ .reg .b32 %r;
            .loc 1 1 1 // sim: {note}\n trap; }}"
        );
        let load = |module| Program::load(&module, &Memory::new(Checks::All), 64);
        let ptx::Error { line, message, .. } = ptx::parse(&text).and_then(load).expect_err(note);
        assert!(line == 5 && message.contains(complaint), "{note}: {message}");
    }
}
