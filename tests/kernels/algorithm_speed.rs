//! The algorithms' machine code and predicted times on an H100, beside those of CUB's own kernels.

use std::fs;
use std::sync::Arc;

use fastrand::Rng;
use fixture_kernels::algorithms::*;
use gpu::{Shape, launch};
use gpu_algorithm_kernels::kernels::{self, Pass, sort_link_count, sort_tiling};
use gpu_algorithms::*;
use predict::{Kernel, Limit, Prediction, machine};
use ptx_vm::{Checks, Launch, Memory, MemoryKind, Program, Sample};

use crate::fixture::{Gpu, in_subprocess, ptx};

const LEN: usize = 1 << 26;
const MULTIPROCESSORS: u64 = 132;
/// The blocks of each launch that run.
const SAMPLE: u64 = 24;

fn keys() -> Vec<u32> {
    let mut keys = vec![0; LEN];
    Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut keys));
    keys
}

fn predict(profile: &[u8]) -> Vec<Kernel> {
    let (profile, gpu) =
        (predict::Profile::parse(profile).unwrap(), predict::Gpu::named("h100").unwrap());
    Prediction::new(&profile, gpu, &chores::setup::cuda_bin().unwrap()).unwrap().kernels
}

/// Runs our algorithms as a user would. A sample leaves a sort's later passes with no real keys, so
/// this launches a first pass by itself, and a sort is four of those.
fn run_ours(case: usize) {
    let gpu = Gpu::with("algorithms");
    let (stream, words, mut out) = (&gpu.stream, gpu.put(&keys()), gpu.room(3 * LEN / 2));
    let (mut one, mut counts) = (gpu.room(1), gpu.put(&[(LEN / 256) as u32; 256]));
    if case == 0 {
        let tiles = LEN.div_ceil(sort_tiling::<u32, ()>().tile_len());
        let (mut links, pass) =
            (gpu.put(&vec![0; sort_link_count(tiles)]), Pass { byte: 0, descending: 0, pause: 0 });
        let (shape, none) = (Shape::new(tiles, kernels::THREADS), gpu.room(0));
        // SAFETY: the tiles that run stay far inside their runs, though these counts are only about right.
        unsafe {
            launch!(
                stream,
                shape,
                kernels::sort_pass::<u32>(&words, &none, &mut out, &counts, &mut links, pass)
            )
        }
        .unwrap();
        // As many bytes as a sum of two arrays moves.
        map(stream, &gpu.room(3 * LEN / 2), &mut out, u32::swap_bytes).unwrap();
        return stream.synchronize().unwrap();
    }
    let (mut out, floats) = (out.slice_mut(..LEN).unwrap(), words.cast::<f32>().unwrap());
    reduce(stream, &words, &mut one, 0, u32::wrapping_add).unwrap();
    inclusive_scan(stream, &words, &mut out, 0, u32::wrapping_add).unwrap();
    select(stream, &words, &mut out, &mut one, below(1 << 31)).unwrap();
    histogram(stream, &words, &mut counts, modulo(256)).unwrap();
    let (other, sums) = (gpu.room(LEN), &mut gpu.room(LEN));
    zip(stream, floats, &other, &mut *sums, add).unwrap();
    gpu.device.load(include_str!("../../kernels-gpu/kernels.ptx")).unwrap();
    // SAFETY: the arrays are equally long, and each thread adds four elements.
    unsafe {
        launch!(stream, Shape::tiled(LEN / 4, 256), kernels_gpu::tuned_add(floats, &other, sums))
    }
    .unwrap();
    sort(stream, &mut gpu.put(&keys())).unwrap();
    stream.synchronize().unwrap();
}

fn ours(case: usize) -> Vec<Kernel> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (multiprocessors, sample) = (MULTIPROCESSORS.to_string(), SAMPLE.to_string());
    let variables = [
        ("GPU_BACKEND", "sim"),
        ("CUDA_SIM_CHECKS", "bounds"),
        ("CUDA_SIM_ARCH", "sm_90"),
        ("CUDA_SIM_MULTIPROCESSORS", &multiprocessors),
        ("CUDA_SIM_SAMPLE", &sample),
        ("CUDA_SIM_PROFILE", file.path().to_str().unwrap()),
    ];
    in_subprocess(&variables, case, run_ours);
    predict(&fs::read(file.path()).unwrap())
}

/// CUB's launches are made by the CUDA runtime, which the simulator cannot serve. So this makes them,
/// with the shapes and arguments that the CUB of CUDA 13.0 chooses for sm_90.
fn cubs() -> Vec<Kernel> {
    let file = tempfile::NamedTempFile::new().unwrap();
    machine::run_tool(&chores::setup::cuda_bin().unwrap(), "nvcc", |nvcc| {
        nvcc.current_dir(env!("CARGO_MANIFEST_DIR"));
        nvcc.args(["-O3", "-std=c++17", "-ptx", "-arch=sm_90", "kernels/cub.cu", "-o"])
            .arg(file.path())
    })
    .unwrap();
    let (text, memory) = (fs::read_to_string(file).unwrap(), Memory::new(Checks::Bounds));
    let program = Program::load(&ptx::parse(&text).unwrap(), &memory, u64::MAX).unwrap();
    let put = |words: &[u32]| {
        let allocation = memory.allocate(MemoryKind::Device, 4 * words.len() as u64).unwrap();
        allocation.write(0, bytemuck::cast_slice(words));
        allocation.address()
    };
    let (n, zeros) = (LEN as u64, |len: usize| put(&vec![0; len]));
    let (keys, out, one) = (put(&keys()), zeros(LEN), zeros(2));
    let profile = Arc::new(ptx_vm::Profile::default());
    // Each argument is given as 64-bit words, and cut or padded to its size.
    let run = |name: &str, blocks: u64, threads: u32, arguments: &[&[u64]]| {
        let mut names = text.split(".entry ").skip(1).map(|it| it.split_once('(').unwrap().0);
        let kernel = program.kernel(names.find(|it| it.contains(name)).unwrap()).unwrap();
        let mut params = vec![0; kernel.params_size()];
        for (param, words) in kernel.params().iter().zip(arguments) {
            let bytes: &[u8] = bytemuck::cast_slice(words);
            let size = param.size.min(bytes.len());
            params[param.offset..][..size].copy_from_slice(&bytes[..size]);
        }
        let mut launch = Launch::new([blocks as u32, 1, 1], [threads, 1, 1], params);
        // The launches that set a scan's links up are not counted, and neither is our zeroing.
        if !name.contains("Init") {
            (launch.profile, launch.sample) = (Some(profile.clone()), Sample::Blocks(SAMPLE));
        }
        assert_eq!(kernel.launch(&memory, &launch).finding, None, "{name}");
    };

    let (blocks, totals) = (MULTIPROCESSORS * 8 * 5, zeros(1 << 13));
    run("DeviceReduceKernel", blocks, 256, &[&[keys], &[totals], &[n], &[0, 0, n << 32, blocks]]);
    run("DeviceReduceSingleTileKernel", 1, 256, &[&[totals], &[one], &[blocks]]);

    let (tiles, links) = (n.div_ceil(128 * 24), zeros(1 << 16));
    run("DeviceScanInitKernel", tiles.div_ceil(128), 128, &[&[links], &[tiles]]);
    run("DeviceScanKernel", tiles, 128, &[&[keys], &[out], &[links], &[0], &[], &[], &[n]]);

    let (tiles, whole) = (n.div_ceil(384 * 17), &[0x101, n, 0, one, one]);
    run("DeviceCompactInitKernel", tiles.div_ceil(128), 128, &[&[links], &[tiles], &[one]]);
    let arguments: [&[u64]; _] =
        [&[keys], &[], &[out], &[one], &[links], &[1 << 31], &[], &[n], &[tiles], whole];
    run("DeviceSelectSweepKernel", tiles, 384, &arguments);

    let (tiles, counts) = (n.div_ceil(384 * 20), zeros(4 * 256));
    run(
        "DeviceRadixSortHistogramKernel",
        MULTIPROCESSORS * 12,
        128,
        &[&[counts], &[keys], &[n], &[0], &[32]],
    );
    run("DeviceRadixSortExclusiveSumKernel", 4, 256, &[&[counts]]);
    let starts = put(&Vec::from_iter((0..LEN as u32).step_by(LEN / 256)));
    let (links, counter) = (zeros(tiles as usize * 256), zeros(1));
    let arguments: [&[u64]; _] =
        [&[links], &[counter], &[], &[starts], &[out], &[keys], &[], &[], &[n], &[0], &[8]];
    run("DeviceRadixSortOnesweepKernel", tiles, 384, &arguments);
    predict(profile.to_json().as_bytes())
}

/// The predicted seconds of the kernels that have this in their names, and those of their DRAM traffic.
fn time(kernels: &[Kernel], name: &str) -> [f64; 2] {
    let named = || kernels.iter().filter(|it| it.name.contains(name));
    assert!(named().count() > 0, "no {name}");
    [named().map(|it| it.seconds).sum(), named().map(|it| it.demand[Limit::Dram]).sum()]
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn they_are_predicted_to_keep_up_with_cub() {
    let (alone, ours, cubs) = (ours(0), ours(1), cubs());
    let sort = |count: [f64; 2], pass: [f64; 2]| [0, 1].map(|i| count[i] + 4.0 * pass[i]);
    let cub_pass = time(&cubs, "Onesweep");
    let cub_count = [0, 1].map(|i| time(&cubs, "RadixSort")[i] - cub_pass[i]);
    let rows = [
        ("reduce", time(&ours, "reduce_tiles"), time(&cubs, "DeviceReduce"), 1.1),
        ("scan", time(&ours, "scan_tiles"), time(&cubs, "DeviceScan"), 1.1),
        ("select", time(&ours, "select_tiles"), time(&cubs, "DeviceSelect"), 1.1),
        (
            "sort",
            sort(time(&ours, "count_digits"), time(&alone, "sort_pass")),
            sort(cub_count, cub_pass),
            1.1,
        ),
        ("map", time(&alone, "map_elements"), time(&ours, "tuned_add"), 1.05),
        ("zip", time(&ours, "map_elements"), time(&ours, "tuned_add"), 1.05),
    ];
    for (name, [ours, _], [theirs, _], _) in rows {
        println!(
            "{name:6} {:6.1} µs, beside {:6.1}: {:.3}",
            1e6 * ours,
            1e6 * theirs,
            ours / theirs
        );
    }
    for (name, [ours, our_traffic], [theirs, their_traffic], limit) in rows {
        assert!(
            (0.9..1.1).contains(&(our_traffic / their_traffic)),
            "{name} has other work than its peer"
        );
        assert!(ours <= limit * theirs, "{name}");
    }

    let limits = [
        ("reduce_tiles", 40),
        ("scan_tiles", 64),
        ("select_tiles", 64),
        ("count_digits", 80),
        ("sort_pass", 80),
    ];
    let names = limits
        .map(|(name, _)| ours.iter().find(|it| it.name.starts_with(name)).unwrap().name.as_str());
    let code =
        machine::assemble(&chores::setup::cuda_bin().unwrap(), ptx("algorithms"), "sm_90", &names)
            .unwrap();
    for (name, (_, most)) in names.into_iter().zip(limits) {
        let code = &code[name];
        println!("{name}: {} registers", code.registers);
        assert!(code.registers <= most && code.stack_bytes == 0, "{name}");
        assert!(
            !code.instructions.iter().any(|it| it.opcode.contains(".SYS") || it.name() == "MEMBAR"),
            "{name}"
        );
    }
    assert!(!ptx("algorithms").contains(".sys"));
}
