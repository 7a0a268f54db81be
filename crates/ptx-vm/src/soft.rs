//! Floating point in any format and rounding mode, which the host's instructions do not offer.
//!
//! Inputs come as `f64`, which holds every narrower format exactly. Results are bit patterns.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    /// To nearest, with ties away from zero.
    Away,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub(crate) fn to_integer(self, value: f64) -> f64 {
        match self {
            Rounding::Nearest => value.round_ties_even(),
            Rounding::Away => value.round(),
            Rounding::Zero => value.trunc(),
            Rounding::Down => value.floor(),
            Rounding::Up => value.ceil(),
        }
    }
}

/// A binary format, by the bits in its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent: u32,
    fraction: u32,
}

/// `±digits × 2^scale`. The lowest digit may stand for further ones that were dropped.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    digits: u128,
    scale: i32,
}

impl Exact {
    /// Of a finite value.
    fn of(value: f64) -> Exact {
        let (field, fraction) = (value.to_bits() >> 52 & 0x7FF, value.to_bits() & ((1 << 52) - 1));
        let digits = (fraction | u64::from(field != 0) << 52).into();
        Exact { negative: value.is_sign_negative(), digits, scale: field.max(1) as i32 - 1075 }
    }

    fn times(self, other: Exact) -> Exact {
        let (negative, scale) = (self.negative != other.negative, self.scale + other.scale);
        Exact { negative, digits: self.digits * other.digits, scale }
    }

    /// The same value, not zero, with its top digit at bit `top`.
    fn aligned(self, top: u32) -> Exact {
        let shift = top - self.digits.ilog2();
        Exact { digits: self.digits << shift, scale: self.scale - shift as i32, ..self }
    }

    /// Neither is zero.
    fn plus(self, other: Exact) -> Exact {
        let (a, b) = (self.aligned(125), other.aligned(125));
        let (large, small) =
            if (a.scale, a.digits) > (b.scale, b.digits) { (a, b) } else { (b, a) };
        let shift = (large.scale - small.scale).min(127) as u32;
        let part = small.digits >> shift | u128::from(small.digits.trailing_zeros() < shift);
        let same_sign = large.negative == small.negative;
        Exact { digits: if same_sign { large.digits + part } else { large.digits - part }, ..large }
    }
}

impl Format {
    pub(crate) const F16: Format = Format { exponent: 5, fraction: 10 };
    pub(crate) const E5M2: Format = Format { exponent: 5, fraction: 2 };
    /// It holds every `e4m3`, divided by 256, in the same low bits.
    pub(crate) const E5M3: Format = Format { exponent: 5, fraction: 3 };
    pub(crate) const BF16: Format = Format { exponent: 8, fraction: 7 };
    pub(crate) const TF32: Format = Format { exponent: 8, fraction: 10 };
    pub(crate) const F32: Format = Format { exponent: 8, fraction: 23 };
    pub(crate) const F64: Format = Format { exponent: 11, fraction: 52 };

    pub(crate) fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction)
    }

    pub(crate) fn infinity(self) -> u64 {
        ((1 << self.exponent) - 1) << self.fraction
    }

    /// The NaN that a GPU makes.
    pub(crate) fn nan(self) -> u64 {
        self.sign() - 1
    }

    /// The scale of the smallest subnormal.
    fn least_scale(self) -> i32 {
        2 - (1 << (self.exponent - 1)) - self.fraction as i32
    }

    /// Turns a subnormal into a zero of the same sign.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    /// Whether a result is too small to be normal, once rounded with no limit on its exponent. It
    /// may still round up to the least normal number. `round` gives it in any narrow format.
    pub(crate) fn is_tiny(self, bits: u64, round: impl FnOnce(Format) -> u64) -> bool {
        let wider = Format { exponent: self.exponent + 1, ..self };
        let least_normal = ((1 << (self.exponent - 1)) + 1) << self.fraction;
        match (bits & !self.sign()).cmp(&(1 << self.fraction)) {
            std::cmp::Ordering::Equal => round(wider) & !wider.sign() < least_normal,
            order => order.is_lt(),
        }
    }

    /// The value of the low bits.
    pub(crate) fn value(self, bits: u64) -> f64 {
        match self {
            Format::F64 => f64::from_bits(bits),
            Format::F16 => {
                let (field, fraction) = (bits >> 10 & 31, bits & 1023);
                let magnitude = match field {
                    0 => fraction as f64 / f64::from(1 << 24),
                    31 => f64::from_bits(0x7FF << 52 | fraction << 42),
                    _ => f64::from_bits((field + 1008) << 52 | fraction << 42),
                };
                if bits & self.sign() == 0 { magnitude } else { -magnitude }
            }
            _ => f32::from_bits((bits << (23 - self.fraction)) as u32).into(),
        }
    }

    pub(crate) fn round(self, value: f64, mode: Rounding) -> u64 {
        if self == Format::F64 {
            value.to_bits()
        } else if value.is_nan() {
            self.nan()
        } else if self == Format::F32 && mode == Rounding::Nearest {
            (value as f32).to_bits().into()
        } else if value.is_infinite() {
            self.infinity() | if value < 0.0 { self.sign() } else { 0 }
        } else {
            self.pack(Exact::of(value), mode)
        }
    }

    pub(crate) fn integer(self, value: i128, mode: Rounding) -> u64 {
        self.pack(Exact { negative: value < 0, digits: value.unsigned_abs(), scale: 0 }, mode)
    }

    pub(crate) fn mul(self, a: f64, b: f64, mode: Rounding) -> u64 {
        if self == Format::F64 && a.is_finite() && b.is_finite() {
            return self.pack(Exact::of(a).times(Exact::of(b)), mode);
        }
        // The product of two narrower values is exact.
        self.round(a * b, mode)
    }

    pub(crate) fn fma(self, a: f64, b: f64, c: f64, mode: Rounding) -> u64 {
        if !a.is_finite() || !b.is_finite() {
            return self.round(a * b + c, mode);
        } else if !c.is_finite() {
            return self.round(c, mode);
        }
        let (product, addend) = (Exact::of(a).times(Exact::of(b)), Exact::of(c));
        let mut sum = match (product.digits, addend.digits) {
            (0, _) => addend,
            (_, 0) => product,
            _ => product.plus(addend),
        };
        if sum.digits == 0 && product.negative != addend.negative {
            sum.negative = mode == Rounding::Down;
        }
        self.pack(sum, mode)
    }

    pub(crate) fn div(self, a: f64, b: f64, mode: Rounding) -> u64 {
        if !a.is_finite() || !b.is_finite() || a == 0.0 || b == 0.0 {
            return self.round(a / b, mode);
        }
        let (a, b) = (Exact::of(a).aligned(125), Exact::of(b));
        let digits = (a.digits / b.digits) | u128::from(a.digits % b.digits != 0);
        let negative = a.negative != b.negative;
        self.pack(Exact { negative, digits, scale: a.scale - b.scale }, mode)
    }

    pub(crate) fn sqrt(self, a: f64, mode: Rounding) -> u64 {
        if !a.is_finite() || a <= 0.0 {
            return self.round(a.sqrt(), mode);
        }
        let a = Exact::of(a).aligned(124);
        let a = a.aligned(124 + (a.scale & 1) as u32);
        let root = a.digits.isqrt();
        let digits = root | u128::from(root * root != a.digits);
        self.pack(Exact { negative: false, digits, scale: a.scale / 2 }, mode)
    }

    fn pack(self, Exact { negative, digits, scale }: Exact, mode: Rounding) -> u64 {
        let sign = if negative { self.sign() } else { 0 };
        let Some(top) = digits.checked_ilog2() else { return sign };
        // The scale of the result's last digit.
        let last = (scale + top as i32 - self.fraction as i32).max(self.least_scale());
        let (kept, half, rest) = match u32::try_from(last - scale - 1) {
            Err(_) => (digits << (scale - last), false, false),
            Ok(below) => {
                let with_half = digits.unbounded_shr(below);
                (with_half >> 1, with_half & 1 == 1, digits.trailing_zeros() < below)
            }
        };
        let outwards = mode == if negative { Rounding::Down } else { Rounding::Up };
        let up = match mode {
            Rounding::Nearest => half && (rest || kept & 1 == 1),
            Rounding::Away => half,
            _ => outwards && (half || rest),
        };
        // The leading digit carries into the exponent field, as does rounding up.
        let bits = (((last - self.least_scale()) as u128) << self.fraction) + kept + u128::from(up);
        let overflows = outwards || matches!(mode, Rounding::Nearest | Rounding::Away);
        sign | bits.min((self.infinity() - u64::from(!overflows)).into()) as u64
    }
}

#[cfg(test)]
mod tests;
