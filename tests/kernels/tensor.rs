//! Fragments, asynchronous copies and the grid barrier, through their Rust wrappers.

use fixture_kernels::tensor::*;
use gpu::{Shape, launch};

use crate::fixture::{Gpu, in_subprocess, run};

/// On a GPU before sm_80 there is nothing to test, and this says so.
pub fn with_tensor_cores(module: &str) -> Option<Gpu> {
    let capability = gpu::Device::open(0).unwrap().properties().compute_capability;
    if capability.0 < 8 {
        let note = "NOT RUN: a test that needs sm_80\n";
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
        return None;
    }
    Some(Gpu::with(module))
}

#[test]
fn each_kind_of_fragment_multiplies() {
    let Some(gpu) = with_tensor_cores("tensor") else { return };
    let mut random = fastrand::Rng::with_seed(1);
    macro_rules! check {
        ($($kernel:ident $m:literal $k:literal $values:expr;)*) => {$(
            let mut matrix = |len| (0..len).map(|_| random.i16($values).into()).collect::<Vec<f32>>();
            let (a, b, c) = (matrix($m * $k), matrix($k * 8), matrix($m * 8));
            let mut sums = gpu.put(&c);
            run!(gpu, Shape::new(1, 32), $kernel(&gpu.put(&a), &gpu.put(&b), &mut sums));
            let dot = |at: usize| (0..$k).map(|i| a[at / 8 * $k + i] * b[i * 8 + at % 8]).sum::<f32>();
            let expected: Vec<f32> = (0..$m * 8).map(|at| c[at] + dot(at)).collect();
            assert_eq!(gpu.get(&sums), expected, stringify!($kernel));
        )*};
    }
    check! {
        product_f16 16 16 -100..100;
        product_bf16 16 16 -100..100;
        product_tf32 16 8 -1000..1000;
        product_i8 16 32 -128..128;
        product_u8 16 32 0..256;
        product_f64 8 4 -1000..1000;
    }
}

/// The simulator is tried as each of three devices. A GPU is only itself.
#[test]
fn sums_are_cut_as_the_devices_architecture_cuts_them() {
    for arch in ["sm_80", "sm_90", "sm_120"] {
        in_subprocess(&[("CUDA_SIM_ARCH", arch)], 0, |_| {
            let Some(gpu) = with_tensor_cores("tensor") else { return };
            // Row `r` adds `r % 5` quarters of an ulp to 1. Only sm_90 and later keep quarters, and
            // none rounds the total up.
            let keeps_quarters = gpu.device.properties().compute_capability.0 >= 9;
            let sum = |row| if keeps_quarters && row % 5 == 4 { 1.0 + f32::EPSILON } else { 1.0 };
            let expected = Vec::from_iter((0..128).map(|at| sum(at / 8)));
            macro_rules! check {
                ($($kernel:ident $k:literal;)*) => {$(
                    let a = |at| if at % $k < at / $k % 5 { 1.0 / 8192.0 } else { 0.0_f32 };
                    let a = gpu.put(&Vec::from_iter((0..16 * $k).map(a)));
                    let (b, mut sums) = (gpu.put(&[1.0 / 4096.0; $k * 8]), gpu.put(&[1.0; 128]));
                    run!(gpu, Shape::new(1, 32), $kernel(&a, &b, &mut sums));
                    assert_eq!(gpu.get(&sums), expected, stringify!($kernel));
                )*};
            }
            check! { product_f16 16; product_bf16 16; product_tf32 8; }
        });
    }
}

#[test]
fn an_async_copy_with_no_source_writes_zeros() {
    let Some(gpu) = with_tensor_cores("tensor") else { return };
    macro_rules! check {
        ($($type:ty)*) => {$(
            let (input, mut out) = (gpu.put(&Vec::from_iter(1..=20 as $type)), gpu.put(&[7; 32]));
            run!(gpu, Shape::new(1, 32), reverse_async::<$type>(&input, &mut out));
            assert_eq!(gpu.get(&out), Vec::from_iter([0; 12].into_iter().chain((1..=20).rev())));
        )*};
    }
    check!(u32 u64);
}

#[test]
fn a_grid_barrier_orders_all_blocks() {
    let Some(gpu) = with_tensor_cores("tensor") else { return };
    let mut expected = Vec::from_iter(0..7 * 64);
    let mut values = gpu.put(&expected);
    run!(gpu, Shape::new(7, 64).cooperative(), rotate_blocks(&mut values, 3));
    expected.rotate_left(3 * 64);
    assert_eq!(gpu.get(&values), expected);
}

#[test]
fn a_grid_barrier_panics_in_an_ordinary_launch() {
    in_subprocess(&[], 0, |_| {
        let Some(gpu) = with_tensor_cores("tensor") else { return };
        let mut values = gpu.put(&[0; 64]);
        // SAFETY: each thread has an element.
        unsafe { launch!(gpu.stream, Shape::new(2, 32), rotate_blocks(&mut values, 1)) }.unwrap();
        assert!(gpu.stream.synchronize().is_err());
    });
}

#[test]
fn a_safe_kernel_multiplies_on_tensor_cores_at_any_size() {
    let Some(gpu) = with_tensor_cores("tensor") else { return };
    let mut random = fastrand::Rng::with_seed(22);
    for [m, k, n] in [[1, 1, 1], [16, 16, 16], [37, 50, 41], [65, 3, 9], [5, 0, 7]] {
        let mut matrix = |len| Vec::from_iter((0..len).map(|_| gpu::f16::from(random.i8(-9..9))));
        let (left, right) = (matrix(m * k), matrix(n * k));
        let (a, b, mut c) = (gpu.put(&left), gpu.put(&right), gpu.put(&vec![0.5; m * n]));
        let (a, b) = (a.view([m, k]).unwrap(), b.view([n, k]).unwrap().t());
        launch!(gpu.stream, safe_product(a, b, (&mut c, n))).unwrap();
        let term =
            |at: usize, i: usize| left[at / n * k + i].to_f32() * right[at % n * k + i].to_f32();
        let expected = (0..m * n).map(|at| (0..k).map(|i| term(at, i)).sum::<f32>() + 0.5);
        assert_eq!(gpu.get(&c), Vec::from_iter(expected), "{m}, {k}, {n}");
    }
}
