//! The approximate instructions on `f32`.
//!
//! Under seed 0 they round correctly, or nearly. Under any other, each result is as far from the
//! true one as the PTX ISA allows, on a side that the seed and the operands pick.

use ptx::Type::{F32, U64};

use super::float::{Float, canonical};
use super::{Decoder, Result};
use crate::code::{Alu, Kind, Special};
use crate::random::mix;

/// How wrong a result may be.
#[derive(Clone, Copy)]
enum Bound {
    /// This many floats from the correctly rounded one.
    Floats(u32),
    /// Log₂ of the error.
    Absolute(f64),
    /// Log₂ of the error's share of the result.
    Relative(f64),
}

use Bound::{Absolute, Floats, Relative};

/// The true result of two operands, and the bound for the first.
type Approximation = (fn(f64, f64) -> f64, fn(f64) -> Bound);

fn approximation(opcode: &str, is_full: bool) -> Approximation {
    // Past 100π there is no bound at all.
    let wave = |a: f64| Absolute(if a.abs() <= std::f64::consts::TAU { -20.5 } else { -14.7 });
    match opcode {
        "div" if is_full => (|a, b| a / b, |_| Floats(2)),
        // It multiplies by a reciprocal, which is zero for the largest divisors.
        "div" => (
            |a, b| if b.abs() > 2_f64.powi(126) { a * 0_f64.copysign(b) } else { a / b },
            |_| Floats(2),
        ),
        "rcp" => (|a, _| a.recip(), |_| Floats(1)),
        "sqrt" => (|a, _| a.sqrt(), |_| Relative(-23.0)),
        "rsqrt" => (|a, _| a.sqrt().recip(), |_| Relative(-22.9)),
        "sin" => (|a, _| a.sin(), wave),
        "cos" => (|a, _| a.cos(), wave),
        "lg2" => (
            |a, _| a.log2(),
            |a| if 0.5 < a && a < 2.0 { Absolute(-22.0) } else { Relative(-22.0) },
        ),
        "ex2" => (|a, _| a.exp2(), |_| Floats(2)),
        _ => (|a, _| a.tanh(), |_| Relative(-11.0)),
    }
}

/// The float that is furthest above or below `exact`, within the bound.
fn worst(exact: f64, bound: Bound, upwards: bool) -> f32 {
    let step = |value: f32, up: bool| if up { value.next_up() } else { value.next_down() };
    let error = match bound {
        Floats(count) => return (0..count).fold(exact as f32, |value, _| step(value, upwards)),
        Absolute(power) => power.exp2(),
        Relative(power) => power.exp2() * exact.abs(),
    };
    let edge = (if upwards { exact + error } else { exact - error }) as f32;
    if (f64::from(edge) - exact).abs() > error { step(edge, !upwards) } else { edge }
}

impl Decoder<'_> {
    pub(super) fn approximate(&mut self, opcode: &str, float: Float, is_full: bool) -> Result {
        let (function, bound) = approximation(opcode, is_full);
        let (result, mut inputs) =
            self.signature(F32, &[F32; 2][..1 + usize::from(opcode == "div")])?;
        inputs.insert(0, self.produce(Kind::Special(Special::Seed), U64));
        let alu = Alu::scalar(move |[seed, a, b, _]| {
            let (x, y) = (float.read(a), float.read(b));
            let exact = function(x, y);
            let mut value = exact as f32;
            // The ISA gives the results of zeros, infinities and subnormals exactly.
            if seed != 0 && (x as f32).is_normal() && value.is_normal() {
                let wrong = worst(exact, bound(x), mix(seed ^ mix(a | b << 32)) & 1 == 1);
                value = if wrong.is_normal() { wrong } else { value };
            }
            float.finish(canonical(value).into())
        });
        self.alu(alu, result, &inputs);
        Ok(())
    }
}
