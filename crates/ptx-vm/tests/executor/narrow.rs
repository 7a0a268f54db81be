//! Atomics on 8-bit and 16-bit values, which are made on the word that holds them.

use ptx_vm::{Checks, FindingKind, Launch, Memory, MemoryKind, Outcome, Program};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Home {
    Buffer(MemoryKind),
    Shared,
    Static,
}

const DEVICE: Home = Home::Buffer(MemoryKind::Device);
const HOMES: [Home; 4] = [DEVICE, Home::Buffer(MemoryKind::Managed), Home::Shared, Home::Static];

/// The length of the memory, which ends inside its second word.
const LEN: usize = 7;

/// Runs two warps. Thread 0 zeroes the `written` bytes, and later threads 0 and 32 run `first` and
/// `second` with no order between them. `%base` is the memory's address. It gives the written bytes.
fn run(home: Home, checks: Checks, written: &[usize], parts: [&str; 2]) -> (Outcome, Vec<u8>) {
    let base = match home {
        Home::Buffer(_) => "ld.param.u64 %base, [buffer];",
        Home::Shared => "cvta.shared.u64 %base, tile;",
        Home::Static => "cvta.global.u64 %base, table;",
    };
    let (mut zero, mut report, [first, second]) = (String::new(), String::new(), parts);
    for (slot, at) in written.iter().enumerate() {
        zero += &format!("st.u8 [%base+{at}], 0;");
        report += &format!("ld.u8 %r0, [%base+{at}]; st.u8 [%out+{slot}], %r0;");
    }
    let text = format!(
        ".version 7.0\n.target sm_75\n.address_size 64
        .global .align 4 .b8 table[{LEN}]; .shared .align 4 .b8 tile[{LEN}];
        .entry k(.param .u64 buffer, .param .u64 out) {{
            .reg .pred %p, %rest; .reg .b32 %r<4>; .reg .b64 %base, %out;
            {base} ld.param.u64 %out, [out]; mov.u32 %r0, %tid.x;
            setp.ne.u32 %rest, %r0, 0; setp.eq.u32 %p, %r0, 32;
            @%rest bra START; {zero}
            START: bar.sync 0; @%p bra SECOND; @%rest bra END; {{ {first} }} bra END;
            SECOND: {{ {second} }}
            END: bar.sync 0; @%rest ret; {report}
        }}"
    );
    let memory = Memory::new(checks);
    let program = Program::load(&ptx::parse(&text).unwrap(), &memory, 64).unwrap();
    let kind = if let Home::Buffer(kind) = home { kind } else { MemoryKind::Device };
    let [buffer, out] = [(); 2].map(|()| memory.allocate(kind, LEN as u64).unwrap());
    let params = [buffer.address(), out.address()].map(u64::to_le_bytes).concat();
    let outcome = program.kernels()[0].launch(&memory, &Launch::new([1; 3], [64, 1, 1], params));
    let mut bytes = vec![0; written.len()];
    out.read(0, &mut bytes);
    (outcome, bytes)
}

const ALL: [usize; LEN] = [0, 1, 2, 3, 4, 5, 6];

fn result(home: Home, checks: Checks, written: &[usize], parts: [&str; 2]) -> Vec<u8> {
    let (outcome, bytes) = run(home, checks, written, parts);
    assert_eq!(outcome.finding, None, "{home:?} {parts:?}");
    bytes
}

fn finding(home: Home, written: &[usize], parts: [&str; 2]) -> FindingKind {
    let finding = run(home, Checks::All, written, parts).0.finding;
    finding.unwrap_or_else(|| panic!("no finding in {home:?} {parts:?}")).kind
}

/// Adds to the value of `bits` bits at `at`, with a first guess that its neighbours are 0.
fn add(at: usize, bits: usize, amount: u32) -> String {
    let (word, shift) = (at / 4 * 4, at % 4 * 8);
    format!(
        "ld.volatile.u{bits} %r0, [%base+{at}]; shl.b32 %r1, %r0, {shift};
        RETRY: mov.b32 %r0, %r1; shr.u32 %r2, %r0, {shift}; add.u32 %r2, %r2, {amount};
        bfi.b32 %r2, %r2, %r0, {shift}, {bits}; atom.cas.b32 %r1, [%base+{word}], %r0, %r2;
        setp.ne.u32 %p, %r1, %r0; @%p bra RETRY;"
    )
}

/// Applies `and`, `or` or `xor` to the byte at `at`.
fn bitwise(at: usize, name: &str, value: u8) -> String {
    let mut operand = [if name == "and" { 0xFF } else { 0 }; 4];
    operand[at % 4] = value;
    let (word, operand) = (at / 4 * 4, u32::from_le_bytes(operand));
    format!("ld.volatile.u8 %r0, [%base+{at}]; atom.{name}.b32 %r0, [%base+{word}], {operand};")
}

/// Each form of atomic on a byte that is 0, with what it leaves there. Three change nothing.
fn atomics(at: usize) -> [(String, u8); 7] {
    [
        (add(at, 8, 0x105), 5),
        (bitwise(at, "or", 6), 6),
        (bitwise(at, "xor", 7), 7),
        (bitwise(at, "and", 1), 0),
        (add(at, 8, 0), 0),
        (bitwise(at, "or", 0), 0),
        (bitwise(at, "and", 0xFF), 0),
    ]
}

#[test]
fn the_rest_of_the_word_may_be_outside_unwritten_or_another_threads() {
    for home in HOMES {
        for checks in [Checks::Bounds, Checks::All] {
            for (at, beside) in [(1, 0), (1, 2), (3, 2), (4, 5), (6, 4)] {
                let store = format!("st.u8 [%base+{beside}], 9;");
                for (atomic, value) in atomics(at) {
                    for parts in [[&*atomic, &store], [&store, &atomic]] {
                        assert_eq!(result(home, checks, &[at, beside], parts), [value, 9]);
                    }
                }
            }
            let parts = [&*add(4, 16, 0x180), &add(4, 16, 0x180)];
            assert_eq!(result(home, checks, &[4, 5], parts), [0, 3]);
        }
    }
}

#[test]
fn a_race_on_the_byte_itself_is_found() {
    for home in HOMES {
        for (atomic, _) in atomics(6) {
            let kind = finding(home, &ALL, ["st.u8 [%base+6], 9;", &atomic]);
            assert!(matches!(kind, FindingKind::Race { .. }), "{kind:?}");
        }
        for parts in [
            [&*bitwise(5, "or", 1), "st.u8 [%base+5], 9;"],
            [&bitwise(5, "or", 0), "st.u8 [%base+5], 9;"],
            ["st.u8 [%base+5], 9;", "red.or.b32 [%base+4], 0x100;"],
            // Atomics on whole words.
            ["st.u32 [%base], 9;", "red.or.b32 [%base], 0x100;"],
            ["st.u8 [%base+2], 9;", "red.or.b32 [%base], 0;"],
            ["st.u8 [%base+2], 9;", "red.add.u32 [%base], 1;"],
            ["st.u8 [%base+1], 9;", "red.xor.b32 [%base], 0x10001;"],
        ] {
            let kind = finding(home, &ALL, parts);
            assert!(matches!(kind, FindingKind::Race { .. }), "{kind:?}");
        }
    }
}

#[test]
fn an_atomic_that_could_change_a_byte_outside_is_found() {
    for home in HOMES {
        for atomic in [
            "red.or.b32 [%base+4], 0x1000000;",
            "red.and.b32 [%base+4], 0xFFFF;",
            "atom.cas.b32 %r0, [%base+4], 0, 0x1010000;",
            "atom.exch.b32 %r0, [%base+4], 1;",
            "red.add.u32 [%base+4], 0;",
            "red.or.b32 [%base+8], 1;",
            "red.or.b32 [%base+8], 0;",
            "atom.cas.b32 %r0, [%base+-4], 1, 1;",
        ] {
            for checks in [Checks::Bounds, Checks::All] {
                let kind = run(home, checks, &ALL, [atomic, ""]).0.finding.unwrap().kind;
                assert!(matches!(kind, FindingKind::IllegalAddress { size: 4, .. }), "{kind:?}");
            }
        }
        let kind = finding(home, &ALL, ["red.or.b32 [%base+1], 1;", ""]);
        assert!(matches!(kind, FindingKind::Misaligned { size: 4, .. }), "{kind:?}");
    }
}

#[test]
fn the_byte_itself_must_be_written_and_its_neighbours_stay_unwritten() {
    for home in [DEVICE, Home::Shared] {
        for (atomic, _) in atomics(1) {
            let kind = finding(home, &[0, 2, 3], [&atomic, ""]);
            assert!(matches!(kind, FindingKind::Uninitialised { .. }), "{kind:?}");
            let then_read = format!("{atomic} ld.u8 %r0, [%base+2]; st.u8 [%out], %r0;");
            let kind = finding(home, &[1], [&then_read, ""]);
            assert!(matches!(kind, FindingKind::Uninitialised { size: 1, .. }), "{kind:?}");
        }
        let kind = finding(home, &[], ["atom.cas.b32 %r0, [%base], 0, 1;", ""]);
        assert!(matches!(kind, FindingKind::Uninitialised { size: 4, .. }), "{kind:?}");
    }
}

#[test]
fn a_flag_of_one_byte_publishes_data() {
    let wait = "WAIT: ld.acquire.gpu.u8 %r0, [%base+6]; setp.eq.u32 %p, %r0, 0; @%p bra WAIT;
        ld.u8 %r0, [%base]; st.u8 [%base+1], %r0;";
    let publish = |fence: &str| format!("st.u8 [%base], 9; {fence} {}", bitwise(6, "or", 1));
    for home in HOMES {
        assert_eq!(result(home, Checks::All, &[1, 6], [&publish("membar.gl;"), wait]), [9, 1]);
        let kind = finding(home, &[1, 6], [&publish(""), wait]);
        assert!(matches!(kind, FindingKind::Race { .. }), "{kind:?}");
    }
}

/// The simulated driver finds races between streams from these.
#[test]
fn the_footprint_has_only_the_byte() {
    for (atomic, _) in atomics(2) {
        let (outcome, _) = run(Home::Buffer(MemoryKind::Managed), Checks::All, &[], [&atomic, ""]);
        let touched = outcome.footprints[0].touches.iter().flat_map(|touch| touch.range.clone());
        assert_eq!(Vec::from_iter(touched), [2], "{atomic}");
    }
}
