//! Floating-point arithmetic. Rounded results come from a software implementation of IEEE 754.

use std::f64::consts::PI;

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::harness::{Cases, Expect, Row};
use super::values::Ty::{self, F16, F16x2, F32, F64, Pred};
use super::values::{FLOATS, ROUNDINGS};

/// A result's bits, and whether it had to be rounded.
fn operate<F: Float>(name: &str, row: Row, round: Round) -> (u64, bool) {
    let [a, b, c, _] = row.map(|bits| F::from_bits(bits.into()));
    let StatusAnd { status, value } = match name {
        "add" => a.add_r(b, round),
        "sub" => a.sub_r(b, round),
        "mul" => a.mul_r(b, round),
        "div" => a.div_r(b, round),
        "rcp" => F::from_u128(1).value.div_r(a, round),
        _ => a.mul_add_r(b, c, round),
    };
    (value.to_bits() as u64, status.contains(Status::INEXACT))
}

/// The nearest root, moved one place if its exact square shows it to be on the wrong side.
fn square_root(ty: Ty, a: u64, round: Round) -> u64 {
    let exact = |bits: u64| -> Quad {
        Double::from_bits(ty.value(bits).to_bits().into()).convert(&mut false).value
    };
    let root = ty.nearest(ty.value(a).sqrt());
    let square = (exact(root) * exact(root)).value;
    match round {
        Round::TowardPositive if square < exact(a) => root + 1,
        Round::TowardZero | Round::TowardNegative if square > exact(a) => root - 1,
        _ => root,
    }
}

fn rounded_result(name: &str, ty: Ty, row: Row, round: Round, suffix: &str) -> Option<u64> {
    let (ftz, sat) = (suffix.contains("ftz"), suffix.contains("sat"));
    let row = row.map(|bits| ty.flush(ftz, bits));
    let (bits, inexact) = match (name, ty) {
        ("sqrt", _) => (square_root(ty, row[0], round), false),
        (_, F16) => operate::<Half>(name, row, round),
        (_, F32) => operate::<Single>(name, row, round),
        _ => operate::<Double>(name, row, round),
    };
    // The ISA does not say whether a result is flushed before it is rounded, or after.
    let unspecified = ftz && inexact && bits & !ty.sign() == ty.min_normal();
    (!unspecified).then(|| ty.saturate(sat, ty.flush(ftz, bits)))
}

pub fn rounded(cases: &mut Cases) {
    let names = [
        ("add", 2),
        ("sub", 2),
        ("mul", 2),
        ("fma", 3),
        ("mad", 3),
        ("div", 2),
        ("rcp", 1),
        ("sqrt", 1),
    ];
    for (name, arity) in names {
        let basic = matches!(name, "add" | "sub" | "mul");
        let default = basic.then_some(("", Round::NearestTiesToEven));
        for (rounding, round) in ROUNDINGS.into_iter().chain(default) {
            let nearest = round == Round::NearestTiesToEven;
            for suffix in ["", ".ftz", ".sat", ".ftz.sat"] {
                if suffix.contains("sat") && (!basic && arity < 3 || !nearest && suffix != ".sat") {
                    continue;
                }
                let has_half = nearest && (basic || name == "fma");
                for (ty, ty_name) in FLOATS {
                    if ty == F32 || (ty == F64 && suffix.is_empty()) || (ty == F16 && has_half) {
                        let code = format!("{name}{rounding}{suffix}.{ty_name}");
                        let reference = move |row| rounded_result(name, ty, row, round, suffix);
                        cases.add(code, ty, &vec![ty; arity], reference);
                    }
                }
                if has_half && !rounding.is_empty() {
                    let code = format!("{name}{rounding}{suffix}.f16x2");
                    cases.add(code, F16x2, &vec![F16x2; arity], move |row| {
                        let half = |shift: u32| row.map(|bits| (bits >> shift) & 0xffff);
                        let result = |shift| rounded_result(name, F16, half(shift), round, suffix);
                        Some(result(0)? | result(16)? << 16)
                    });
                }
            }
        }
    }
}

pub fn exact(cases: &mut Cases) {
    cases.add("neg.f16x2", F16x2, &[F16x2], |[a, ..]| a ^ 0x8000_8000);
    cases.add("abs.f16x2", F16x2, &[F16x2], |[a, ..]| a & 0x7fff_7fff);
    for (ty, name) in [(F16, "f16"), (F16, "ftz.f16"), (F32, "f32"), (F32, "ftz.f32"), (F64, "f64")]
    {
        let flush = move |bits| ty.flush(name.starts_with("ftz"), bits);
        cases.add(format!("neg.{name}"), ty, &[ty], move |[a, ..]| flush(a) ^ ty.sign());
        cases.add(format!("abs.{name}"), ty, &[ty], move |[a, ..]| flush(a) & !ty.sign());
        for (extreme, wanted) in [("min", -1), ("max", 1)].into_iter().filter(|_| ty != F16) {
            cases.add(format!("{extreme}.{name}"), ty, &[ty; 2], move |[a, b, ..]| {
                // A NaN loses, and -0 is less than +0.
                let (x, y) = (ty.value(flush(a)), ty.value(flush(b)));
                let first_wins = y.is_nan() || (!x.is_nan() && x.total_cmp(&y) as i8 == wanted);
                flush(if first_wins { a } else { b })
            });
        }
    }
    for (ty, name) in [(F32, "f32"), (F64, "f64")] {
        let sign = ty.sign();
        cases.add(format!("copysign.{name}"), ty, &[ty; 2], move |[a, b, ..]| a & sign | b & !sign);
        for class in ["finite", "infinite", "number", "notanumber", "normal", "subnormal"] {
            cases.add(format!("testp.{class}.{name}"), Pred, &[ty], move |[a, ..]| {
                let (value, subnormal) = (ty.value(a), ty.flush(true, a) != a);
                match class {
                    "finite" => value.is_finite(),
                    "infinite" => value.is_infinite(),
                    "number" => !value.is_nan(),
                    "notanumber" => value.is_nan(),
                    // The ISA counts zero as normal.
                    "normal" => value.is_finite() && !subnormal,
                    _ => subnormal,
                }
            });
        }
    }
}

/// The bounds are a little wider than the ISA's, and hold on the domains that it gives them for.
pub fn approximate(cases: &mut Cases) {
    fn relative(value: f64, power: i32) -> Expect {
        let tiny = value != 0.0 && value.abs() < 2_f64.powi(-125);
        let error = value.abs() * 2_f64.powi(power);
        if tiny { Expect::Any } else { Expect::Near { value, error } }
    }
    fn wave(angle: f64, value: f64) -> Expect {
        let bounded = angle.abs() <= PI || !angle.is_finite();
        if bounded { Expect::Near { value, error: 2_f64.powi(-20) } } else { Expect::Any }
    }
    type Function = fn(f64, f64) -> Expect;
    let functions: [(&str, usize, Function); 9] = [
        ("rcp.approx", 1, |a, _| relative(a.recip(), -22)),
        ("sqrt.approx", 1, |a, _| relative(a.sqrt(), -22)),
        ("rsqrt.approx", 1, |a, _| relative(a.sqrt().recip(), -22)),
        ("ex2.approx", 1, |a, _| relative(a.exp2(), -21)),
        ("lg2.approx", 1, |a, _| Expect::Near {
            value: a.log2(),
            error: a.log2().abs().max(1.0) * 2_f64.powi(-21),
        }),
        ("sin.approx", 1, |a, _| wave(a, a.sin())),
        ("cos.approx", 1, |a, _| wave(a, a.cos())),
        ("div.full", 2, |a, b| relative(a / b, -21)),
        ("div.approx", 2, |a, b| {
            let in_range = (2_f64.powi(-126)..=2_f64.powi(126)).contains(&b.abs());
            if in_range { relative(a / b, -21) } else { Expect::Any }
        }),
    ];
    cases.add("tanh.approx.f32", F32, &[F32], |[a, ..]| relative(F32.value(a).tanh(), -10));
    cases
        .add("rsqrt.approx.f64", F64, &[F64], |[a, ..]| relative(F64.value(a).sqrt().recip(), -20));
    cases.add("rsqrt.approx.ftz.f64", F64, &[F64], |[a, ..]| coarse(a, |a| a.sqrt().recip()));
    cases.add("rcp.approx.ftz.f64", F64, &[F64], |[a, ..]| coarse(a, f64::recip));
    /// These two read only the upper word, so a NaN that differs from infinity below it is not one.
    fn coarse(a: u64, function: fn(f64) -> f64) -> Expect {
        let a = F64.value(F64.flush(true, a));
        if a.is_nan() { Expect::Any } else { relative(function(a), -18) }
    }
    for (name, arity, function) in functions {
        for ftz in ["", ".ftz"] {
            cases.add(format!("{name}{ftz}.f32"), F32, &vec![F32; arity], move |row| {
                let [a, b, ..] = row.map(|bits| F32.value(F32.flush(!ftz.is_empty(), bits)));
                function(a, b)
            });
        }
    }
}
