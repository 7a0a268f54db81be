//! Comparisons and selections.

use std::cmp::Ordering;

use super::harness::{Cases, Row};
use super::values::Ty::{self, F16, F16x2, F32, F64, I16, I32, I64, Pred};
use super::values::{S32, ints};

const ORDERED: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const UNSIGNED: [&str; 4] = ["lo", "ls", "hi", "hs"];
const UNORDERED: [&str; 8] = ["equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"];

/// Whether a comparison holds of two values in this order. `None` means that one is NaN.
fn holds(comparison: &str, order: Option<Ordering>) -> bool {
    let Some(order) = order else { return comparison == "nan" || comparison.ends_with('u') };
    match &comparison[..2] {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" | "lo" => order.is_lt(),
        "le" | "ls" => order.is_le(),
        "gt" | "hi" => order.is_gt(),
        "ge" | "hs" => order.is_ge(),
        _ => comparison == "num",
    }
}

fn float_order(ty: Ty, ftz: bool, a: u64, b: u64) -> Option<Ordering> {
    ty.value(ty.flush(ftz, a)).partial_cmp(&ty.value(ty.flush(ftz, b)))
}

pub fn comparisons(cases: &mut Cases) {
    for int in ints(&[16, 32, 64]) {
        let ty = int.register();
        for comparison in ORDERED.into_iter().chain(UNSIGNED.into_iter().filter(|_| !int.signed)) {
            let test =
                move |[a, b, ..]: Row| holds(comparison, Some(int.value(a).cmp(&int.value(b))));
            cases.add(format!("setp.{comparison}.{int}"), Pred, &[ty; 2], test);
        }
    }
    for (ty, name) in [(F16, "f16"), (F32, "f32"), (F32, "ftz.f32"), (F64, "f64")] {
        for comparison in ORDERED.into_iter().chain(UNORDERED) {
            let ftz = name.starts_with("ftz");
            let test = move |[a, b, ..]: Row| holds(comparison, float_order(ty, ftz, a, b));
            cases.add(format!("setp.{comparison}.{name}"), Pred, &[ty; 2], test);
        }
    }
    type Combine = fn(bool, bool) -> bool;
    let combinations: [(&str, Combine); 3] =
        [("and", |x, y| x & y), ("or", |x, y| x | y), ("xor", |x, y| x ^ y)];
    for (name, combine) in combinations {
        let less = |a, b| S32.value(a) < S32.value(b);
        let operands = [I32, I32, Pred];
        let code = format!("setp.lt.{name}.s32 %d|%p, %a, %b, %c;");
        cases.add(code, Pred, &operands, move |[a, b, c, _]| combine(less(a, b), c == 1));
        let code = format!("setp.lt.{name}.s32 %p|%d, %a, %b, !%c;");
        cases.add(code, Pred, &operands, move |[a, b, c, _]| combine(!less(a, b), c == 0));
        cases.add(format!("set.lt.{name}.u32.s32"), I32, &operands, move |[a, b, c, _]| {
            -i128::from(combine(less(a, b), c == 1))
        });
    }
    let at_least = |a: u64, b: u64| holds("geu", float_order(F16, false, a, b));
    cases.add("setp.ne.b64 %p|%d, %a, %b;", Pred, &[I64; 2], |[a, b, ..]| a == b);
    cases.add("set.gt.f32.u64", F32, &[I64; 2], |[a, b, ..]| F32.nearest(f64::from(a > b)));
    cases.add("set.le.s32.f64", I32, &[F64; 2], |[a, b, ..]| {
        -i128::from(F64.value(a) <= F64.value(b))
    });
    cases.add("set.geu.f16.f16", F16, &[F16; 2], move |[a, b, ..]| {
        F16.nearest(at_least(a, b).into())
    });
    cases.add("setp.geu.f16x2 %p|%d, %a, %b;", Pred, &[F16x2; 2], move |[a, b, ..]| {
        at_least(a >> 16, b >> 16)
    });
    for (name, truth) in [("f16x2", 0x3c00), ("u32", 0xffff)] {
        cases.add(format!("set.geu.{name}.f16x2"), I32, &[F16x2; 2], move |[a, b, ..]| {
            truth * (u64::from(at_least(a, b)) | u64::from(at_least(a >> 16, b >> 16)) << 16)
        });
    }
}

pub fn selections(cases: &mut Cases) {
    for (ty, name) in [(I16, "b16"), (I32, "s32"), (I64, "u64"), (F32, "f32"), (F64, "f64")] {
        let code = format!("selp.{name}");
        cases.add(code, ty, &[ty, ty, Pred], |[a, b, c, _]| if c == 1 { a } else { b });
        cases.add(format!("slct.{name}.s32"), ty, &[ty, ty, I32], |[a, b, c, _]| {
            if S32.value(c) >= 0 { a } else { b }
        });
        for ftz in ["", ".ftz"] {
            cases.add(format!("slct{ftz}.{name}.f32"), ty, &[ty, ty, F32], move |[a, b, c, _]| {
                if holds("ge", float_order(F32, !ftz.is_empty(), c, 0)) { a } else { b }
            });
        }
    }
}
