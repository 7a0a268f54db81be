//! What the model asks of each resource, against values worked out from the kernels.

use predict::{Gpu, Limit};
use ptx_vm::Sample;

use crate::harness::Argument::{Bytes, Int};
use crate::{CASES, harness, row, sampled};

const A100_BYTES_A_SECOND: f64 = 1555e9;

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected, "{found}, and not {expected}");
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn machine_instructions_run_as_often_as_their_loops_say() {
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in ["t4", "a100", "a6000", "h100"].map(|name| Gpu::named(name).unwrap()) {
        for _ in 0..3 {
            let (outer, inner) = (random.u32(1..40), random.u32(..70));
            let arguments = [Bytes(1 << 20), Bytes(1 << 20), Int(outer), Int(inner)];
            let kernel =
                sampled(&CASES, gpu.name, "loops", row(gpu.multiprocessors, 128), &arguments);
            // One warp takes each exponential, and all four make a division's reciprocal. Each is two clocks.
            let clocks = kernel.demand[Limit::Special] * 1e6 * f64::from(gpu.megahertz);
            assert_near(clocks, 2.0 * f64::from(outer * inner + 4), 0.02);
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn dram_moves_what_the_caches_cannot_hold() {
    let dram_bytes = |name, shape, size, n| {
        let kernel = sampled(&CASES, "a100", name, shape, &[Bytes(1 << 28), Bytes(size), Int(n)]);
        kernel.demand[Limit::Dram] * A100_BYTES_A_SECOND
    };
    let whole = f64::from(1 << 28);
    assert_near(dram_bytes("copy", row(1 << 18, 256), 1 << 28, 0), 2.0 * whole, 1e-6);
    assert_eq!(dram_bytes("copy", row(1 << 10, 256), 1 << 28, 0), 0.0);
    // A sample sees that neighbouring blocks share their edges, and that all share a small table.
    assert_near(
        dram_bytes("stencil", [[256, 2048, 1], [32, 4, 1]], 1 << 28, 8192),
        2.0 * whole,
        0.05,
    );
    assert_near(dram_bytes("look_up", row(1 << 18, 256), 4_000_012, 1_000_003), whole + 4e6, 0.01);
    // From a table far larger than L2, each thread takes a sector of its own.
    assert_near(dram_bytes("look_up", row(1 << 18, 256), 1 << 28, 60_000_011), 9.0 * whole, 0.1);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_sample_predicts_what_all_blocks_do() {
    let (shape, arguments) =
        ([[32, 125, 1], [32, 8, 1]], [Bytes(1 << 22), Bytes(1 << 22), Int(1000)]);
    let [all, some] = [Sample::All, Sample::Blocks(32)].map(|sample| {
        let profile = harness::profile(&CASES, "stencil", shape, &arguments, sample);
        harness::predict(&profile, Gpu::named("a4000").unwrap()).kernels.remove(0)
    });
    assert!(some.is_sampled && !all.is_sampled);
    assert_near(some.seconds, all.seconds, 0.05);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn atomics_that_the_assembler_combines_take_one_turn_for_a_warp() {
    let kernel =
        sampled(&CASES, "a100", "total", row(1 << 16, 256), &[Bytes(4), Bytes(1 << 26), Int(0)]);
    assert_near(kernel.demand[Limit::L2], f64::from(1 << 19) / 1.41e9, 0.05);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn a_launch_takes_as_long_as_its_longest_block_wherever_that_is() {
    // The first grid is counted whole. The second is only run whole.
    for (blocks, long) in [(1024, 0), (1024, 500), (1024, 1023), (100_000, 77_777)] {
        let arguments = [Bytes(1 << 27), Bytes(1 << 27), Int(long)];
        let profile =
            harness::profile(&CASES, "one_long_block", row(blocks, 256), &arguments, Sample::Auto);
        let kernel = harness::predict(&profile, Gpu::named("a100").unwrap()).kernels.remove(0);
        // Each of its products waits four clocks for the one before.
        let least = 200_000.0 * 4.0 / 1.41e9;
        assert!(kernel.seconds > least, "{} for block {long}", kernel.seconds);
        assert!(
            blocks > 1024 || kernel.seconds < 2.0 * least,
            "{} for block {long}",
            kernel.seconds
        );
        assert_eq!(crate::problems(&kernel)[0], "unequal blocks");
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn local_memory_costs_more_where_a_warps_indices_differ() {
    let [apart, together] = [1, 32].map(|n| {
        sampled(&CASES, "a100", "own_counts", row(4096, 256), &[Bytes(1 << 22), Bytes(4), Int(n)])
    });
    assert!(together.demand[Limit::Dram] > 0.0 && apart.seconds > 3.0 * together.seconds);
}
