//! Code that LLVM has been seen or reported to compile wrongly, in every form of each kind.

use std::sync::LazyLock;

use compiler_fuzz::Type::{Float, Signed, Unsigned};
use compiler_fuzz::{Function, Suite, Type};

use crate::{assert_agrees, suite, wrong_without};

const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];

/// A function of `a` and `b`, which records each of `results`.
fn computes(name: &str, [a, b]: [Type; 2], results: &[&str]) -> Function {
    let body = results.iter().enumerate().map(|(slot, it)| format!("put(memory, {slot}, {it});\n"));
    Function::new(name, [a, b, a, b], body.collect())
}

fn does(name: &str, body: &str) -> Function {
    Function::new(name, [Unsigned(32); 4], body.to_owned())
}

fn shifts() -> impl Iterator<Item = Function> {
    let guarded = WIDTHS.into_iter().flat_map(|bits| {
        [32, 64, 128].map(|amount| {
            let results = [
                format!("if b < {bits} {{ a >> b }} else {{ 0 }}"),
                format!("if d >= {bits} {{ 0 }} else {{ c << d }}"),
            ];
            let name = format!("guarded_u{bits}_by_u{amount}");
            computes(&name, [Unsigned(bits), Unsigned(amount)], &[&results[0], &results[1]])
        })
    });
    let widened = [8, 16, 32, 64].map(|bits| {
        let result = format!("i{}::from((a % 2).min(0) << {})", 2 * bits, bits - 1);
        computes(&format!("widened_i{bits}"), [Signed(bits); 2], &[&result])
    });
    guarded.chain(widened)
}

/// An array of 32 words and one of 132 bytes, from each kind of memory to each that can be written.
fn copies() -> impl Iterator<Item = Function> {
    let written = [
        ("shared", "(&raw mut SHARED)"),
        ("dynamic", "dynamic()"),
        ("static", "(&raw mut GLOBAL)"),
        ("local", "local.as_mut_ptr()"),
        ("global", "memory"),
    ];
    let read = [
        ("constant", "(&raw const CONSTANT)"),
        ("table", "(&raw const TABLE)"),
        ("slice", "input.as_ptr()"),
    ];
    written.into_iter().chain(read).flat_map(move |(from_name, from)| {
        written.map(|(to_name, to)| {
            let fill = "for i in 0..64 { *from.cast::<u32>().add(i) = a + i as u32 }";
            let fill = if written.contains(&(from_name, from)) { fill } else { "" };
            let gap = if from_name == to_name { 256 } else { 0 };
            let body = format!(
                "let mut local = MaybeUninit::<Buffer>::uninit();
                let (from, to) = ({from}.cast::<u8>(), {to}.cast::<u8>().add({gap}));
                {fill}
                barrier();
                *to.cast::<[u32; 32]>() = *from.cast();
                barrier();
                put(memory, 0, *to.cast::<u32>().add(b as usize % 32));
                ptr::copy(from.add(1), to, 132 + c as usize % 8);
                barrier();
                put(memory, 1, *to.add(d as usize % 132));"
            );
            does(&format!("{from_name}_to_{to_name}"), &body)
        })
    })
}

/// Our own inputs for the bugs in LLVM's issue tracker, which `docs/fuzzer.md` lists.
fn reported() -> Vec<Function> {
    let (single, double) = ([Float(32), Unsigned(32)], [Float(64), Unsigned(64)]);
    vec![
        computes("sign_bits_f32", single, &["-a", "c.abs()", "f32::from_bits(b ^ 1 << 31)", "a.copysign(c)"]),
        computes("sign_bits_f64", double, &["-a", "c.abs()", "f64::from_bits(b & !(1 << 63))", "a.copysign(c)"]),
        computes("float_to_bit", single, &[
            "if a > -1.0 && a < 2.0 { a.to_int_unchecked::<u8>() != 0 } else { false }",
            "if c > -2.0 && c < 1.0 { c.to_int_unchecked::<i8>() & 1 == 1 } else { true }",
        ]),
        computes("nan_to_integer", double, &["a as i64", "a as u32", "c as f32 as u64", "c as i128"]),
        computes("selected_minimum", single, &["tame_f32(if a < c { a } else { c })", "tame_f32(if a > 1.0 { 1.0 } else { a })"]),
        computes("signed_field", [Signed(32), Signed(64)], &["(a & 0x0fff_0000) >> 20", "(c & -65536) >> 20", "(b >> 40) & 0xfff_ffff"]),
        computes("long_rotation", [Unsigned(64), Unsigned(32)], &["a.rotate_left(b)", "c.rotate_right(d)", "a.rotate_left(33)"]),
        computes("widened_bytes", [Unsigned(32); 2], &[
            "swapped((a.to_le_bytes().map(|x| x as i8), 0)).1.map(|x| f32::from(x))",
            "view::<[i8; 4]>(input, 9)[b as usize % 9].map(i32::from)",
            "u128::from(view::<u8>(input, 9)[d as usize % 9])",
        ]),
        does("overlapping_volatile_array", "let at = memory.cast::<[u8; 256]>(); at.byte_add(8).write_volatile(at.read_volatile());"),
        does("overlapping_array", "let at = memory.cast::<[u64; 32]>(); *at.byte_add(8 * (a as usize % 4)) = *at.byte_add(16);"),
        does(
            "narrow_atomics",
            "use core::sync::atomic::{AtomicI8, AtomicI16, AtomicU8, Ordering::Relaxed};
            put(memory, 0, AtomicI8::from_ptr(memory.add(1).cast()).fetch_max(a as i8, Relaxed));
            put(memory, 1, AtomicI16::from_ptr(memory.add(6).cast()).fetch_min(b as i16, Relaxed));
            put(memory, 2, AtomicU8::from_ptr(memory.add(11)).fetch_sub(c as u8, Relaxed));
            let swap = AtomicI8::from_ptr(memory.add(14).cast()).compare_exchange(-1, d as i8, Relaxed, Relaxed);
            put(memory, 3, swap.is_ok());",
        ),
        does(
            "wide_static",
            "static WIDE: [(u128, i8); 2] = [(1 << 100 | 7, -1), (u128::MAX - 1, 2)];
            put(memory, 0, WIDE[a as usize % 2].0);",
        ),
    ]
}

fn others() -> Vec<Function> {
    let volatile = [8, 16, 32, 64].map(|bits| {
        let read = format!("ptr::read_volatile(&view::<u{bits}>(input, 9)[a as usize % 9])");
        computes(&format!("volatile_u{bits}"), [Unsigned(32); 2], &[&read])
    });
    let rest = [
        computes("volatile_static", [Unsigned(32); 2], &["ptr::read_volatile(&TABLE.0[a as usize % 9])"]),
        does(
            "unaligned_pointer",
            "static NAMES: [Packed<&u32>; 2] = [Packed(1, &70), Packed(2, &80)];
            put(memory, 0, *{ NAMES[a as usize % 2].1 });",
        ),
        does(
            "strided_sum",
            "let [len, start, step] = black_box([a, b, c].map(|it| it as usize % 129));
            let words = view::<u32>(input, len);
            put(memory, 0, (start..words.len()).step_by(step.max(1)).map(|i| words[i]).sum::<u32>());",
        ),
        does(
            "two_lengths",
            "let (x, y) = (view::<u32>(input, a as usize % 129), view::<u32>(input, 128 - b as usize % 4));
            for i in (c as usize % 4..x.len()).step_by(2) { *memory.cast::<u32>().add(i) = x[i] * y[i] }",
        ),
        does("aligned_array", "*memory.cast::<[Quad; 16]>() = *input.as_ptr().cast();"),
    ];
    volatile.into_iter().chain(rest).collect()
}

static KNOWN: LazyLock<(Suite, String)> = LazyLock::new(|| {
    let suite =
        suite("known", shifts().chain(copies()).chain(reported()).chain(others()).collect());
    let ptx = suite.compile(|builder| builder).unwrap();
    (suite, ptx)
});

fn result(name: &str, a: u128, b: u128) -> u128 {
    KNOWN.0.run(&KNOWN.1, name, [a, b, 0, 0]).unwrap().result(0).unwrap()
}

fn ptx_of(kernel: &str) -> &'static str {
    KNOWN.1.split_once(&format!(".entry {kernel}(")).unwrap().1.split_once("\n}\n").unwrap().0
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn known_inputs_agree_with_the_host() {
    assert_agrees(&KNOWN.0, &KNOWN.1);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_guarded_shift_keeps_its_guard() {
    assert_eq!(result("guarded_u64_by_u64", 800, 1 << 32), 0);
    assert_eq!(result("guarded_u64_by_u64", 800, 3), 100);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_shift_into_the_sign_stays_negative() {
    assert_eq!(result("widened_i32", -7_i32 as u128, 0) as i64, -2_147_483_648);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn an_array_leaves_shared_memory() {
    assert_eq!(result("dynamic_to_global", 100, 31), 131);
    let wrong = wrong_without(&KNOWN.0, "copies");
    assert!(wrong.iter().any(|it| it.function.name == "dynamic_to_global"));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_volatile_load_stays_out_of_the_read_only_cache() {
    for kernel in ["volatile_u8", "volatile_u16", "volatile_u32", "volatile_u64", "volatile_static"]
    {
        let ptx = ptx_of(kernel);
        assert!(ptx.contains("ld.volatile.global") && !ptx.contains(".nc."), "{ptx}");
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_static_gets_the_version_that_it_needs() {
    assert!(KNOWN.1.contains("\n.version 7.1\n"));
    assert_eq!(result("unaligned_pointer", 1, 0), 80);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_sign_change_does_not_depend_on_the_gpus_nans() {
    for ptx in ["sign_bits_f32", "sign_bits_f64"].map(ptx_of) {
        assert!(!ptx.contains("neg.f") && !ptx.contains("abs.f"), "{ptx}");
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn an_aligned_array_moves_sixteen_bytes_at_a_time() {
    let accesses: Vec<&str> = ptx_of("aligned_array")
        .lines()
        .filter(|line| line.contains("\tld.global") || line.contains("\tst."))
        .collect();
    assert_eq!(accesses.len(), 32, "{accesses:#?}");
    assert!(accesses.iter().all(|line| line.contains(".v2.b64") || line.contains(".v4.b32")));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_strided_loop_has_no_check_and_no_division() {
    let ptx = ptx_of("strided_sum");
    assert!(!ptx.contains("trap") && !ptx.contains("div."), "{ptx}");
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_loop_whose_checks_will_pass_runs_unrolled_without_them() {
    let ptx = ptx_of("two_lengths");
    let is_unrolled = |block: &str| block.matches("st.global").count() >= 4;
    assert!(ptx.split("bra").any(is_unrolled) && ptx.contains("trap"), "{ptx}");
}
