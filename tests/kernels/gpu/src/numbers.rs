//! `core`'s methods and casts, for every type of number. The host calls these too.

use cuda_std::{kernel, thread};
use paste::paste;

use crate::put;

macro_rules! integers {
    ($($type:ident)*) => {$(paste! {
        pub fn [<$type _methods>](a: $type, b: $type) -> [$type; 32] {
            let (shift, or_7) = (b as u32, |value: Option<$type>| value.unwrap_or(7));
            [
                or_7(a.checked_add(b)), or_7(a.checked_sub(b)), or_7(a.checked_mul(b)),
                or_7(a.checked_div(b)), or_7(a.checked_rem(b)), or_7(a.checked_rem_euclid(b)),
                or_7(a.checked_shl(shift)), or_7(a.checked_pow(shift % 5)),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.wrapping_mul(b),
                a.wrapping_shl(shift), a.wrapping_shr(shift), a.rotate_left(shift), a.rotate_right(3),
                a.swap_bytes(), a.reverse_bits(), a.count_ones() as _, a.leading_zeros() as _,
                a.trailing_zeros() as _, a.checked_ilog10().unwrap_or(99) as _, a.max(0).isqrt(),
                a.abs_diff(b) as _, a.midpoint(b), a.min(b), a.cmp(&b) as _, a / 10, a % 7,
                a as f32 as _, a as f64 as _, (a as i8 as $type) >> 2,
            ]
        }

        #[kernel]
        pub unsafe fn [<$type _kernel>](inputs: &[[$type; 2]], out: *mut $type) {
            let [a, b] = inputs[thread::index() as usize];
            put(out, [<$type _methods>](a, b));
        }
    })*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 u128 i128);

macro_rules! floats {
    ($($type:ident)*) => {$(paste! {
        pub fn [<$type _methods>](a: $type, b: $type) -> [u64; 22] {
            // Rust leaves a NaN's bits open, and which zero `min` picks.
            let bits = |x: $type| if x.is_nan() { 1 } else { x.to_bits().into() };
            [
                a as u8 as _, a as i8 as _, a as u16 as _, a as i16 as _, a as u32 as _, a as i32 as _,
                a as u64, a as i64 as _, bits(a as f32 as _), bits(a + b), bits(a * b), bits(a / b),
                bits(a * b - a), bits(a.min(b) + 0.0), bits(a.max(b) + 0.0), bits(a.clamp(-1.0, 2.0)),
                bits(a.recip()), bits(a.midpoint(b)), bits(a.next_up()), a.classify() as _,
                a.total_cmp(&b) as _, a.partial_cmp(&b).map_or(5, |order| order as _),
            ]
        }

        #[kernel]
        pub unsafe fn [<$type _kernel>](inputs: &[[$type; 2]], out: *mut u64) {
            let [a, b] = inputs[thread::index() as usize];
            put(out, [<$type _methods>](a, b));
        }
    })*};
}

floats!(f32 f64);
