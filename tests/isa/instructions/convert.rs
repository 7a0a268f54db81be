//! `cvt`, between every pair of types.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, Round};

use super::harness::{Cases, Row};
use super::values::Ty::{F16, F32, F64, I32, I64};
use super::values::{FLOATS, ROUNDINGS, ints};

const WIDTHS: &[u32] = &[8, 16, 32, 64];

pub fn from_integers(cases: &mut Cases) {
    for from in ints(WIDTHS) {
        let source = [from.register()];
        for to in ints(WIDTHS) {
            let wrap = move |[a, ..]: Row| to.value(from.value(a) as u64);
            cases.add(format!("cvt.{to}.{from}"), to.register(), &source, wrap);
            if to.bits == 32 && from.bits < 32 {
                // Registers may be wider than the types: the source is cut, the result extended.
                cases.add(format!("cvt.{to}.{from}"), I64, &[I32], wrap);
            }
            if to.min() > from.min() || to.max() < from.max() {
                let clamp = move |[a, ..]: Row| to.saturate(from.value(a));
                cases.add(format!("cvt.sat.{to}.{from}"), to.register(), &source, clamp);
            }
        }
        for (to, name) in FLOATS {
            for (rounding, round) in ROUNDINGS {
                cases.add(format!("cvt{rounding}.{name}.{from}"), to, &source, move |[a, ..]| {
                    let value = from.value(a);
                    (match to {
                        F16 => Half::from_i128_r(value, round).value.to_bits(),
                        F32 => Single::from_i128_r(value, round).value.to_bits(),
                        _ => Double::from_i128_r(value, round).value.to_bits(),
                    }) as u64
                });
            }
        }
    }
}

fn to_whole(value: f64, round: Round) -> f64 {
    match round {
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
        _ => value.round_ties_even(),
    }
}

pub fn from_floats(cases: &mut Cases) {
    for (from, from_name) in FLOATS {
        let read = move |ftz: &str, a| from.value(from.flush(from == F32 && !ftz.is_empty(), a));
        for (rounding, round) in ROUNDINGS {
            for ftz in ["", ".ftz"].into_iter().filter(|ftz| ftz.is_empty() || from == F32) {
                let code = format!("cvt{rounding}i{ftz}.{from_name}.{from_name}");
                cases.add(code, from, &[from], move |[a, ..]| {
                    from.nearest(to_whole(read(ftz, a), round))
                });
                for to in ints(WIDTHS) {
                    let code = format!("cvt{rounding}i{ftz}.{to}.{from_name}");
                    cases.add(code, to.register(), &[from], move |[a, ..]| match read(ftz, a) {
                        value if !value.is_nan() => to.saturate(to_whole(value, round) as i128),
                        _ if from == F64 || to.bits == 64 => to.value(1 << (to.bits - 1)),
                        _ => 0,
                    });
                }
            }
        }
        for (to, to_name) in FLOATS {
            let exact = [("", Round::NearestTiesToEven)];
            let roundings: &[_] = if to.bits() < from.bits() { &ROUNDINGS } else { &exact };
            for &(rounding, round) in roundings {
                for (ftz, sat) in [("", ""), (".ftz", ""), ("", ".sat")] {
                    if !ftz.is_empty() && from != F32 && to != F32 {
                        continue;
                    }
                    let code = format!("cvt{rounding}{ftz}{sat}.{to_name}.{from_name}");
                    cases.add(code, to, &[from], move |[a, ..]| {
                        let (value, flush) = (read(ftz, a), to == F32 && !ftz.is_empty());
                        let bits = to.round(value, round);
                        // The ISA does not say whether flushing comes before rounding, or after.
                        let unspecified = flush
                            && value.abs() < f32::MIN_POSITIVE.into()
                            && to.flush(true, bits) << 33 != 0;
                        (!unspecified).then(|| to.saturate(!sat.is_empty(), to.flush(flush, bits)))
                    });
                }
            }
        }
    }
}
