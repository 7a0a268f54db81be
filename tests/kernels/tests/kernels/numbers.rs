//! `core`'s methods and casts give the host's results, at every width.

use fixture_kernels::numbers::*;

use crate::device::Gpu;

/// Runs `kernel` on every pair of `values`.
fn assert_agrees<T: Copy + std::fmt::Debug, R: PartialEq + std::fmt::Debug, const N: usize>(
    gpu: &Gpu,
    kernel: &'static str,
    values: [T; 32],
    on_host: fn(T, T) -> [R; N],
) {
    let pairs: Vec<[T; 2]> = values.iter().flat_map(|&a| values.map(|b| [a, b])).collect();
    let rows: Vec<[R; N]> = gpu.kernel(kernel).shape(8, 128).slice(&pairs).rows();
    for (row, [a, b]) in rows.into_iter().zip(pairs) {
        assert_eq!(row, on_host(a, b), "{kernel}({a:?}, {b:?})");
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn integers_of_every_width() {
    let (gpu, mut random) = (Gpu::new(), fastrand::Rng::with_seed(5));
    macro_rules! check {
        ($($type:ident $methods:ident),*) => {$(
            let edges = [0, 1, 2, 3, 10, !0, !1, $type::MIN, $type::MIN + 1, $type::MAX, $type::MAX / 2 + 1];
            let mut any = || random.$type(..) >> random.u32(..$type::BITS);
            let values = std::array::from_fn(|i| edges.get(i).copied().unwrap_or_else(&mut any));
            assert_agrees(&gpu, concat!(stringify!($type), "_kernel"), values, $methods);
        )*};
    }
    check!(u8 u8_methods, u16 u16_methods, u32 u32_methods, u64 u64_methods, u128 u128_methods);
    check!(i8 i8_methods, i16 i16_methods, i32 i32_methods, i64 i64_methods, i128 i128_methods);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn floats_and_their_saturating_casts() {
    let sizes = [
        0.0,
        1e-310,
        1e-40,
        0.1,
        0.9,
        1.5,
        128.5,
        256.0,
        4e4,
        7e4,
        3e9,
        5e9,
        1e19,
        3e38,
        f64::INFINITY,
        f64::NAN,
    ];
    let values: [f64; 32] = std::array::from_fn(|i| if i < 16 { sizes[i] } else { -sizes[i - 16] });
    let gpu = Gpu::new();
    assert_agrees(&gpu, "f64_kernel", values, f64_methods);
    assert_agrees(&gpu, "f32_kernel", values.map(|value| value as f32), f32_methods);
}
