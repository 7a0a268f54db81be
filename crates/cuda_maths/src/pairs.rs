//! Two 16-bit floats in one register.

use core::fmt;
use core::ops::{Add, AddAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use cuda_std::{bf16, f16};

macro_rules! pair {
    ($(#[$about:meta])* $pair:ident of $half:ident, where $native:meta) => {
        $(#[$about])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $pair(u32);

        impl $pair {
            /// `low` comes first in memory.
            #[inline]
            pub const fn new(low: $half, high: $half) -> Self {
                Self(low.to_bits() as u32 | (high.to_bits() as u32) << 16)
            }

            /// Two copies of `value`.
            #[inline]
            pub const fn splat(value: $half) -> Self {
                Self::new(value, value)
            }

            /// The low half, then the high one.
            #[inline]
            pub const fn to_array(self) -> [$half; 2] {
                [$half::from_bits(self.0 as u16), $half::from_bits((self.0 >> 16) as u16)]
            }

            /// `self * a + b` in each half, rounded once.
            #[inline]
            #[must_use]
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                #[cfg($native)]
                return Self(crate::instruction!(
                    concat!("fma.rn.", stringify!($half), "x2"),
                    reg32: self.0, a.0, b.0
                ));
                #[cfg(not($native))]
                {
                    let [x, a, b] = [self, a, b].map(Self::to_array);
                    [0, 1].map(|i| crate::MulAdd::mul_add(x[i], a[i], b[i])).into()
                }
            }
        }

        // As `mul_add` with a constant, an operator is one instruction that nothing fuses further.
        pair!(@operator $pair, $native, Add add AddAssign add_assign,
            |x, y| x.mul_add($pair::splat($half::ONE), y));
        pair!(@operator $pair, $native, Sub sub SubAssign sub_assign,
            |x, y| y.mul_add(-$pair::splat($half::ONE), x));
        pair!(@operator $pair, $native, Mul mul MulAssign mul_assign,
            |x, y| x.mul_add(y, $pair::splat($half::NEG_ZERO)));

        impl Neg for $pair {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                Self(self.0 ^ 0x8000_8000)
            }
        }

        impl From<[$half; 2]> for $pair {
            #[inline]
            fn from([low, high]: [$half; 2]) -> Self {
                Self::new(low, high)
            }
        }

        impl PartialEq for $pair {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl fmt::Debug for $pair {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }

        // SAFETY: it is a `u32`, and any bits are a pair.
        unsafe impl bytemuck::Zeroable for $pair {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $pair {}
    };
    (@operator $pair:ident, $native:meta, $trait:ident $method:ident $assigning:ident $assign:ident,
        |$x:ident, $y:ident| $fused:expr) => {
        impl $trait for $pair {
            type Output = Self;

            #[inline]
            fn $method(self, $y: Self) -> Self {
                let $x = self;
                if cfg!($native) {
                    $fused
                } else {
                    [0, 1].map(|i| $x.to_array()[i].$method($y.to_array()[i])).into()
                }
            }
        }

        impl $assigning for $pair {
            #[inline]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

pair! {
    /// Two `f16`s, which one instruction adds, subtracts or multiplies together.
    ///
    /// ```
    /// use cuda_maths::F16x2;
    /// use cuda_std::f16;
    ///
    /// let pair = F16x2::from([1.5, -2.0].map(f16::from_f32));
    /// assert_eq!((pair * pair + pair).to_array().map(f16::to_f32), [3.75, 2.0]);
    /// ```
    F16x2 of f16, where target_os = "cuda"
}

pair! {
    /// Two `bf16`s. Built for sm_80 or later, one instruction adds, subtracts or multiplies both.
    Bf16x2 of bf16, where target_feature = "compute_80"
}
