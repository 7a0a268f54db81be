//! Integer arithmetic. The references work on unbounded numbers, and the harness truncates.

use super::harness::Cases;
use super::values::Ty::I32;
use super::values::{Int, S32, U32, ints};

type Reference = fn(Int, [i128; 4]) -> Option<i128>;

impl Cases {
    /// Adds a case whose `arity` operands and result all have the type `int`.
    fn plain(&mut self, name: &str, int: Int, arity: usize, reference: Reference) {
        let ty = int.register();
        let reference = move |row: [u64; 4]| reference(int, row.map(|bits| int.value(bits)));
        self.add(format!("{name}.{int}"), ty, &vec![ty; arity], reference);
    }
}

/// The upper half of the double-width product.
fn high(int: Int, a: i128, b: i128) -> i128 {
    if int.signed { (a * b) >> int.bits } else { ((a as u128 * b as u128) >> int.bits) as i128 }
}

pub fn arithmetic(cases: &mut Cases) {
    cases.plain("add.sat", S32, 2, |int, [a, b, ..]| Some(int.saturate(a + b)));
    cases.plain("sub.sat", S32, 2, |int, [a, b, ..]| Some(int.saturate(a - b)));
    for int in ints(&[16, 32, 64]) {
        cases.plain("add", int, 2, |_, [a, b, ..]| Some(a + b));
        cases.plain("sub", int, 2, |_, [a, b, ..]| Some(a - b));
        cases.plain("div", int, 2, |int, [a, b, ..]| a.checked_div(b).filter(|&q| q <= int.max()));
        cases.plain("rem", int, 2, |_, [a, b, ..]| a.checked_rem(b));
        cases.plain("min", int, 2, |_, [a, b, ..]| Some(a.min(b)));
        cases.plain("max", int, 2, |_, [a, b, ..]| Some(a.max(b)));
        cases.plain("sad", int, 3, |_, [a, b, c, _]| Some((a - b).abs() + c));
        if int.signed {
            cases.plain("abs", int, 1, |_, [a, ..]| Some(a.abs()));
            cases.plain("neg", int, 1, |_, [a, ..]| Some(-a));
        }
    }
}

pub fn products(cases: &mut Cases) {
    cases.plain("mad.hi.sat", S32, 3, |int, [a, b, c, _]| Some(int.saturate(high(int, a, b) + c)));
    for int in ints(&[16, 32, 64]) {
        cases.plain("mul.lo", int, 2, |_, [a, b, ..]| Some(a.wrapping_mul(b)));
        cases.plain("mul.hi", int, 2, |int, [a, b, ..]| Some(high(int, a, b)));
        cases.plain("mad.lo", int, 3, |_, [a, b, c, _]| Some(a.wrapping_mul(b).wrapping_add(c)));
        cases.plain("mad.hi", int, 3, |int, [a, b, c, _]| Some(high(int, a, b) + c));
    }
    for int in ints(&[16, 32]) {
        let (narrow, wide) = (int.register(), Int { bits: int.bits * 2, ..int }.register());
        let product = move |[a, b, c, _]: [u64; 4]| int.value(a) * int.value(b) + i128::from(c);
        cases.add(format!("mul.wide.{int}"), wide, &[narrow; 2], product);
        cases.add(format!("mad.wide.{int}"), wide, &[narrow, narrow, wide], product);
    }
    for int in ints(&[32]) {
        let short = Int { bits: 24, ..int };
        for (half, shift) in [("lo", 0), ("hi", 16)] {
            let product = move |[a, b, c, _]: [u64; 4]| {
                ((short.value(a) * short.value(b)) >> shift) + i128::from(c)
            };
            cases.add(format!("mul24.{half}.{int}"), I32, &[I32; 2], product);
            cases.add(format!("mad24.{half}.{int}"), I32, &[I32; 3], product);
        }
        for other in [U32, S32] {
            for (name, bits, first_byte) in [("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 2)]
            {
                let (left, right) = (Int { bits, ..int }, Int { bits: 8, ..other });
                cases.add(format!("{name}.{int}.{other}"), I32, &[I32; 3], move |[a, b, c, _]| {
                    let term =
                        |i| left.value(a >> (i * bits)) * right.value(b >> ((first_byte + i) * 8));
                    (0..32 / bits).map(term).sum::<i128>() + i128::from(c)
                });
            }
        }
    }
}

/// Each chain sets the flag from `%a` and `%b`, passes it through an instruction on `%c` and `%e`,
/// and gives either that instruction's result or the flag that it leaves.
pub fn carries(cases: &mut Cases) {
    type Step = fn(Int, [i128; 4], i128) -> i128;
    let steps: [(&str, &str, &str, Step); 5] = [
        ("add", "addc.cc", "%c, %e", |_, [.., c, e], carry| c + e + carry),
        ("sub", "subc.cc", "%c, %e", |_, [.., c, e], borrow| c - e - borrow),
        ("add", "madc.lo.cc", "%c, %e, %a", |int, [a, _, c, e], carry| {
            unsigned(int, c.wrapping_mul(e)) + a + carry
        }),
        ("add", "madc.hi.cc", "%c, %e, %a", |int, [a, _, c, e], carry| {
            unsigned(int, high(int, int.value(c as u64), int.value(e as u64))) + a + carry
        }),
        ("add", "mad.lo.cc", "%c, %e, %a", |int, [a, _, c, e], _| {
            unsigned(int, c.wrapping_mul(e)) + a
        }),
    ];
    for int in ints(&[32, 64]) {
        let ty = int.register();
        // nvcc's 128-bit division relies on this: the flag says that there was no borrow.
        let mixed = format!("sub.cc.{int} %t, %a, %b; addc.{int} %d, 0, 0;");
        cases.add(mixed, ty, &[ty; 4], |[a, b, ..]| u64::from(a >= b));
        for (first, second, operands, step) in steps {
            let exact = move |row: [u64; 4]| {
                let row = row.map(i128::from);
                let (carry, borrow) = ((row[0] + row[1]) >> int.bits, row[0] < row[1]);
                step(int, row, if first == "add" { carry } else { borrow.into() })
            };
            let chain = format!("{first}.cc.{int} %t, %a, %b; {second}.{int} %d, {operands};");
            let flag = format!("{chain} {first}c.{int} %d, 0, 0;");
            cases.add(chain, ty, &[ty; 4], exact);
            cases.add(flag, ty, &[ty; 4], move |row| exact(row) >> int.bits);
        }
    }
}

fn unsigned(int: Int, value: i128) -> i128 {
    Int { signed: false, ..int }.value(value as u64)
}
