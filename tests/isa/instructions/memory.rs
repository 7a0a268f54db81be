//! Loads, stores and atomic operations, each thread on a cell of its own.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Half;

use super::harness::{Cases, Row};
use super::values::Ty::{self, F16, F16x2, F32, F64, I16, I32, I64};
use super::values::{ints, mask};

/// Each state space's modifier, and the register that holds an address in it.
const SPACES: [(&str, &str); 4] =
    [(".global", "%global"), (".shared", "%shared"), ("", "%generic"), (".local", "%local")];

pub fn narrow(cases: &mut Cases) {
    for (space, cell) in SPACES {
        let fill = format!("st{space}.b64 [{cell}], %a;");
        for int in ints(&[8, 16, 32]) {
            let (offset, shift) = (int.bits / 8, int.bits);
            for register in [int.register(), I64] {
                let load = format!("{fill} ld{space}.{int} %d, [{cell}+{offset}];");
                cases.add(load, register, &[I64], move |[a, ..]| int.value(a >> shift));
            }
            let store = format!(
                "{fill} st{space}.{int} [{cell}+{offset}], %b; ld{space}.b64 %d, [{cell}];"
            );
            let field = mask(int.bits) << shift;
            cases.add(store, I64, &[I64, I32], move |[a, b, ..]| a & !field | (b << shift) & field);
        }
        let load = format!("{fill} ld{space}.v4.s8 {{%h, %i, %d, %t}}, [{cell}+4];");
        cases.add(load, I16, &[I64], |[a, ..]| i128::from((a >> 48) as i8));
        let store = format!(
            "mov.b16 %h, %a; st{space}.v2.b16 [{cell}], {{%h, %b}}; ld{space}.b32 %d, [{cell}];"
        );
        cases.add(store, I32, &[I16; 2], |[a, b, ..]| b << 16 | a);
    }
}

/// An operation's name and type, and what it leaves of the old value `a`.
type Operation = (String, Ty, Box<dyn Fn(Row) -> u64>);

fn operations(space: &str) -> Vec<Operation> {
    fn operation(name: impl Into<String>, ty: Ty, new: impl Fn(Row) -> u64 + 'static) -> Operation {
        (name.into(), ty, Box::new(new))
    }
    let add_halves = |a: u64, b: u64| {
        let [a, b] = [a, b].map(|bits| Half::from_bits((bits & 0xffff).into()));
        (a + b).value.to_bits() as u64
    };
    // Single-precision addition flushes subnormals in global memory, and not in shared memory.
    let ftz = space == ".global";
    let mut all = vec![
        operation("add.u32", I32, |[a, b, ..]| a + b),
        operation("add.s32", I32, |[a, b, ..]| a + b),
        operation("add.u64", I64, |[a, b, ..]| a.wrapping_add(b)),
        operation("inc.u32", I32, |[a, b, ..]| if a >= b { 0 } else { a + 1 }),
        operation("dec.u32", I32, |[a, b, ..]| if a == 0 || a > b { b } else { a - 1 }),
        operation("add.noftz.f16", F16, move |[a, b, ..]| add_halves(a, b)),
        operation("add.noftz.f16x2", F16x2, move |[a, b, ..]| {
            add_halves(a, b) | add_halves(a >> 16, b >> 16) << 16
        }),
        operation("add.f32", F32, move |row| {
            let [a, b, ..] = row.map(|bits| f32::from_bits(F32.flush(ftz, bits) as u32));
            F32.flush(ftz, (a + b).to_bits().into())
        }),
        operation("add.f64", F64, |[a, b, ..]| (F64.value(a) + F64.value(b)).to_bits()),
        operation("cas.b16", I16, |[a, b, c, _]| if a == b { c } else { a }),
    ];
    for ty in [I32, I64] {
        let bits = ty.bits();
        all.extend([
            operation(format!("and.b{bits}"), ty, |[a, b, ..]| a & b),
            operation(format!("or.b{bits}"), ty, |[a, b, ..]| a | b),
            operation(format!("xor.b{bits}"), ty, |[a, b, ..]| a ^ b),
            operation(format!("exch.b{bits}"), ty, |[_, b, ..]| b),
            operation(format!("cas.b{bits}"), ty, |[a, b, c, _]| if a == b { c } else { a }),
        ]);
    }
    for int in ints(&[32, 64]) {
        let (ty, less) = (int.register(), move |a, b| int.value(a) < int.value(b));
        let (min, max) = (format!("min.{int}"), format!("max.{int}"));
        all.push(operation(min, ty, move |[a, b, ..]| if less(a, b) { a } else { b }));
        all.push(operation(max, ty, move |[a, b, ..]| if less(a, b) { b } else { a }));
    }
    all
}

pub fn atomics(cases: &mut Cases) {
    for (space, cell) in &SPACES[..3] {
        for reduction in [false, true] {
            for (name, ty, new) in operations(space) {
                let (swaps, bits) = (name.starts_with("cas"), ty.bits());
                let (operands, values) =
                    if swaps { (vec![ty; 3], "%b, %c") } else { (vec![ty; 2], "%b") };
                let before = format!("mov.b{bits} %t, %a; st{space}.b{bits} [{cell}], %t;");
                let after = format!("ld{space}.b{bits} %d, [{cell}];");
                let atom = format!("{before} atom{space}.{name} %d, [{cell}], {values};");
                if !reduction {
                    cases.add(format!("{atom} {after}"), ty, &operands, new);
                    cases.add(atom, ty, &operands, |[a, ..]| a);
                } else if !swaps && !name.starts_with("exch") {
                    let code =
                        format!("{before} red.relaxed.gpu{space}.{name} [{cell}], %b; {after}");
                    cases.add(code, ty, &operands, new);
                }
            }
        }
    }
}
