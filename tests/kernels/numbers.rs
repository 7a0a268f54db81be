//! `core`'s methods and casts give the host's results, at every width.

use fixture_kernels::numbers::*;
use gpu::Shape;

use crate::fixture::{Gpu, rows};

/// Runs a kernel on every pair of 32 values.
macro_rules! assert_agrees {
    ($gpu:ident, $kernel:ident, $values:expr, $on_host:ident) => {
        let pairs: Vec<_> = $values.iter().flat_map(|&a| $values.map(|b| [a, b])).collect();
        let expected: Vec<_> = pairs.iter().map(|&[a, b]| $on_host(a, b)).collect();
        let rows = rows!($gpu, Shape::new(8, 128), $kernel(&$gpu.put(&pairs)));
        for ((row, expected), pair) in rows.into_iter().zip(expected).zip(pairs) {
            // In one array, the row gets its type.
            let [row, expected] = [row, expected];
            assert_eq!(row, expected, "{}({pair:?})", stringify!($kernel));
        }
    };
}

#[test]
fn integers_of_every_width() {
    let (gpu, mut random) = (Gpu::with("numbers"), fastrand::Rng::with_seed(5));
    macro_rules! check {
        ($($type:ident $kernel:ident $methods:ident),*) => {$(
            let edges = [0, 1, 2, 3, 10, !0, !1, $type::MIN, $type::MIN + 1, $type::MAX, $type::MAX / 2 + 1];
            let mut any = || random.$type(..) >> random.u32(..$type::BITS);
            let values: [$type; 32] = std::array::from_fn(|i| edges.get(i).copied().unwrap_or_else(&mut any));
            assert_agrees!(gpu, $kernel, values, $methods);
        )*};
    }
    check!(u8 u8_kernel u8_methods, i8 i8_kernel i8_methods);
    check!(u16 u16_kernel u16_methods, i16 i16_kernel i16_methods);
    check!(u32 u32_kernel u32_methods, i32 i32_kernel i32_methods);
    check!(u64 u64_kernel u64_methods, i64 i64_kernel i64_methods);
    check!(u128 u128_kernel u128_methods, i128 i128_kernel i128_methods);
}

/// One of the results is `a * b - a`, which must not be fused.
#[test]
fn floats_and_their_saturating_casts() {
    let finite = [0.0, 1e-310, 1e-40, 0.1, 0.9, 1.5, 128.5, 256.0, 4e4, 7e4, 3e9, 5e9, 1e19, 3e38];
    let sizes = [&finite[..], &[f64::INFINITY, f64::NAN]].concat();
    let values: [f64; 32] = std::array::from_fn(|i| if i < 16 { sizes[i] } else { -sizes[i - 16] });
    let gpu = Gpu::with("numbers");
    assert_agrees!(gpu, f64_kernel, values, f64_methods);
    assert_agrees!(gpu, f32_kernel, values.map(|value| value as f32), f32_methods);
}
