//! The model, on nvcc's PTX, against times that other people measured. `docs/prediction.md` names them.

use std::sync::LazyLock;

use predict::{Kernel, Limit};

use crate::harness::Argument::{self, Bytes, Int};
use crate::{harness, problems};

static PTX: LazyLock<String> = LazyLock::new(|| harness::compile("measured.cu", &[]));

fn predict(gpu: &str, name: &str, shape: [[u32; 3]; 2], arguments: &[Argument]) -> Kernel {
    let kernel = crate::sampled(&PTX, gpu, name, shape, arguments);
    println!("{name}: predicted {:.4} ms on the {gpu}", 1e3 * kernel.seconds);
    kernel
}

/// The kernels are in order of their measured seconds, the slowest first.
fn assert_like(kernels: &[Kernel], measured: &[f64]) {
    assert!(kernels.is_sorted_by(|a, b| a.seconds > b.seconds));
    for (kernel, measured) in kernels.iter().zip(measured) {
        let ratio = kernel.seconds / measured;
        assert!((1.0 / 1.5..1.5).contains(&ratio), "{} is predicted at {ratio} times", kernel.name);
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn two_transposes_on_an_a4500() {
    let arguments = [Bytes(4 << 26), Bytes(4 << 26), Int(8192)];
    let kernels = ["tiled", "padded"]
        .map(|name| predict("a4500", name, [[256, 256, 1], [32, 8, 1]], &arguments));
    assert_like(&kernels, &[1420.8e-6, 997.6e-6]);
    assert_eq!([problems(&kernels[0]), problems(&kernels[1])], [vec!["bank conflicts"], vec![]]);
    assert_eq!(kernels[1].limit(), Limit::Dram);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn five_matrix_products_on_an_a6000() {
    let arguments = [Bytes(4 << 24), Bytes(4 << 24), Bytes(4 << 24), Int(4096)];
    let kernels = [
        ("down_columns", 128, 1024),
        ("along_rows", 128, 1024),
        ("shared_tiles", 128, 1024),
        ("eight_outputs", 64, 512),
        ("patches", 32, 256),
    ]
    .map(|(name, side, threads)| {
        predict("a6000", name, [[side, side, 1], [threads, 1, 1]], &arguments)
    });
    assert_like(
        &kernels,
        &[309e9, 1987e9, 2980e9, 8475e9, 15_972e9].map(|flops| 2.0 * 4096_f64.powi(3) / flops),
    );
    let first = [0, 1, 2].map(|at| problems(&kernels[at])[0]);
    assert_eq!(first, ["scattered loads", "repeated loads", "repeated loads"]);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_sum_on_an_h100() {
    let sum = predict("h100", "sum", [[1 << 15, 1, 1], [512, 1, 1]], &[Bytes(1 << 30), Bytes(4)]);
    assert_eq!((sum.limit(), problems(&sum)), (Limit::Dram, vec![]));
    assert!(sum.unchecked.contains("atomics") && sum.unchecked.contains("this GPU's architecture"));
    assert_like(&[sum], &[f64::from(1 << 30) / 3241e9]);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn sectors_alone_do_not_decide() {
    let arguments = [Bytes(24 << 20), Bytes(24 << 20)];
    let [triples, singly] = [("add_triples", 4096), ("add_singly", 3 * 4096)]
        .map(|(name, blocks)| predict("a4500", name, [[blocks, 1, 1], [256, 1, 1]], &arguments));
    assert!((0.9..1.15).contains(&(triples.seconds / singly.seconds)));
    assert_eq!(problems(&triples), [""; 0]);

    let arguments = [Bytes(1 << 20), Bytes(1 << 20), Int(1024)];
    let [double, single] = ["sobel_f64", "sobel_f32"]
        .map(|name| predict("a4500", name, [[64, 64, 1], [16, 16, 1]], &arguments));
    assert!(double.seconds > 5.0 * single.seconds);
    assert_eq!((double.limit(), problems(&double)), (Limit::Fp64, vec!["f64 arithmetic"]));
}
