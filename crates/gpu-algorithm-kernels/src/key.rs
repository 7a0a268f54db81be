//! What the radix sort orders by.

use gpu_kernel::Plain;

/// A number that can be sorted a byte at a time. Floats are ordered as by `total_cmp`.
///
/// To sort a type of your own, give `sort_by_key` a function from it to one of these.
pub trait Key: Plain + sealed::Sealed {
    /// An unsigned number of `size_of::<Self>()` bytes that is ordered as the key is.
    fn ordered(self) -> u64;
}

/// The sort stays inside its arrays only if a key's digits are the same each time that it asks.
mod sealed {
    pub trait Sealed: Sized {
        /// The first key and the last.
        const ENDS: [Self; 2];
    }
}

macro_rules! keys {
    ($($unsigned:ty, $signed:ty $(, $float:ty)?;)*) => {$(
        impl sealed::Sealed for $unsigned {
            const ENDS: [Self; 2] = [Self::MIN, Self::MAX];
        }

        impl sealed::Sealed for $signed {
            const ENDS: [Self; 2] = [Self::MIN, Self::MAX];
        }

        $(impl sealed::Sealed for $float {
            const ENDS: [Self; 2] = [Self::from_bits(!0), Self::from_bits(!0 >> 1)];
        })?

        impl Key for $unsigned {
            #[inline]
            fn ordered(self) -> u64 {
                self as u64
            }
        }

        impl Key for $signed {
            #[inline]
            fn ordered(self) -> u64 {
                (self ^ Self::MIN).cast_unsigned().ordered()
            }
        }

        $(impl Key for $float {
            #[inline]
            fn ordered(self) -> u64 {
                // A negative float grows as its other bits shrink.
                let bits = self.to_bits().cast_signed();
                (bits ^ (bits >> (<$signed>::BITS - 1) & <$signed>::MAX)).ordered()
            }
        })?
    )*};
}

keys! {
    u8, i8;
    u16, i16;
    u32, i32, f32;
    u64, i64, f64;
    usize, isize;
}
