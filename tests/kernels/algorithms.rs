//! The device-wide algorithms, against Rust's own.

use std::collections::HashMap;
use std::{fs, iter};

use fastrand::Rng;
use fixture_kernels::algorithms::*;
use gpu::{Plain, launch};
use gpu_algorithm_kernels::philox;
use gpu_algorithms::*;

use crate::fixture::{Gpu, assert_refused, in_subprocess, on_simulator};

/// Lengths round a warp and round each size of tile, and some random ones.
fn lengths(random: &mut Rng) -> Vec<usize> {
    let edges =
        [32, 2048, 4096, 5632, 6144].into_iter().flat_map(|edge| [edge - 1, edge, edge + 1]);
    let others = [0, 1, random.usize(..500), random.usize(..20_000), random.usize(70_000..90_000)];
    edges.chain(others).collect()
}

pub fn many<T>(len: usize, value: impl FnMut() -> T) -> Vec<T> {
    iter::repeat_with(value).take(len).collect()
}

pub fn affine(random: &mut Rng) -> Affine {
    Affine { times: random.u32(..) | 1, plus: random.u32(..), tag: random.u32(..) }
}

pub fn bits<T: Plain>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// Both scans, of a slice that starts `skip` elements into its buffer.
fn check_scans<T: Plain>(
    gpu: &Gpu,
    values: &[T],
    skip: usize,
    identity: T,
    op: impl Fn(T, T) -> T + Copy,
) {
    let (buffer, len) = (gpu.put(&[&vec![identity; skip], values].concat()), values.len());
    let (input, mut output) = (buffer.slice(skip..).unwrap(), gpu.room::<T>(len));
    let mut sums = vec![identity];
    values.iter().for_each(|&value| sums.push(op(sums[sums.len() - 1], value)));
    inclusive_scan(&gpu.stream, input, &mut output, identity, op).unwrap();
    assert!(bits(&gpu.get(&output)) == bits(&sums[1..]), "inclusive, of {len}");
    exclusive_scan(&gpu.stream, input, &mut output, identity, op).unwrap();
    assert!(bits(&gpu.get(&output)) == bits(&sums[..len]), "exclusive, of {len}");
}

pub fn total<T: Plain>(gpu: &Gpu, values: &[T], identity: T, op: impl Fn(T, T) -> T + Copy) -> T {
    let mut total = gpu.room(1);
    reduce(&gpu.stream, &gpu.put(values), &mut total, identity, op).unwrap();
    gpu.get(&total)[0]
}

/// The sum that a reduction promises.
pub fn pairwise(values: &[f32]) -> f32 {
    match values {
        [] => 0.0,
        [value] => 0.0 + value,
        _ => {
            let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
            pairwise(left) + pairwise(right)
        }
    }
}

/// The algorithms on `u32`, and a scan and a reduction of floats whose sums are exact.
fn check_words(gpu: &Gpu, random: &mut Rng, len: usize) {
    let (stream, mut words) = (&gpu.stream, many(len, || random.u32(..) >> random.u32(..20)));
    let (mut input, mut output) = (gpu.put(&words), gpu.put(&vec![9_u32; len]));

    let (limit, mut count) = (random.u32(..1 << 26), gpu.room(1));
    select(stream, &input, &mut output, &mut count, below(limit)).unwrap();
    let mut kept: Vec<u32> = words.iter().copied().filter(|&word| word < limit).collect();
    assert_eq!(gpu.get(&count), [kept.len() as u32]);
    kept.resize(len, 9);
    assert!(gpu.get(&output) == kept, "select, of {len}");

    zip(stream, &input, &gpu.put(&kept), &mut output, u32::wrapping_sub).unwrap();
    let differences = iter::zip(&words, kept).map(|(a, b)| a.wrapping_sub(b));
    assert!(gpu.get(&output).into_iter().eq(differences));
    let mut halves = gpu.room(len);
    map(stream, &input, &mut halves, scaled(0.5)).unwrap();
    assert!(gpu.get(&halves).into_iter().eq(words.iter().map(|&word| f64::from(word) / 2.0)));

    // In shared memory and not, and each with a bin that is past the last.
    for bins in [random.usize(..300), 5000] {
        let (mut counts, mut expected) = (gpu.room(bins), vec![0; bins + 1]);
        histogram(stream, &input, &mut counts, modulo(bins as u32 + 1)).unwrap();
        words.iter().for_each(|&word| expected[word as usize % (bins + 1)] += 1);
        assert!(gpu.get(&counts) == expected[..bins], "{bins} bins, of {len}");
    }

    let floats = many(len, || f32::from(random.i8(-3..=3)));
    assert_eq!(total(gpu, &floats, 0.0, add), floats.iter().sum::<f32>());
    check_scans(gpu, &floats, len % 2, 0.0, add);

    sort(stream, &mut input).unwrap();
    words.sort_unstable();
    assert!(gpu.get(&input) == words, "sort, of {len}");
}

#[test]
fn each_algorithm_matches_rusts_own() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(1));
    lengths(&mut random).into_iter().for_each(|len| check_words(&gpu, &mut random, len));
}

#[test]
fn an_operator_is_given_only_neighbours() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(3));
    for len in lengths(&mut random).into_iter().filter(|&len| len > 0) {
        let runs: Vec<_> = (5..).take(len).map(|start| [start, start + 1]).collect();
        assert_eq!(total(&gpu, &runs, [1, 0], join), [5, 5 + len as u32]);
        check_scans(&gpu, &runs, len % 2, [1, 0], join);
    }
}

#[test]
fn elements_of_other_sizes_keep_their_order() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(2));
    for len in lengths(&mut random) {
        let maps = many(len, || affine(&mut random));
        assert_eq!(total(&gpu, &maps, SAME, then), maps.iter().copied().fold(SAME, then));
        check_scans(&gpu, &maps, 0, SAME, then);
        check_scans(&gpu, &many(len, || random.u8(..)), len % 3, 0, u8::wrapping_add);
        let longs = many(len, || random.u64(..));
        let sum = longs.iter().copied().fold(0, u64::wrapping_add);
        assert_eq!(total(&gpu, &longs, 0, u64::wrapping_add), sum);
    }
}

#[test]
fn sorts_are_stable_and_order_every_float() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(3));
    let odd =
        [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN, 1e-40, -1e-40, 1.0];
    for len in [0, 1, 33, 1536, 1537, 2816, 4607, 4609, random.usize(17_000..20_000)] {
        let mut float =
            || if random.bool() { odd[random.usize(..odd.len())] } else { random.f32() - 0.5 };
        let keys = many(len, &mut float);
        let mut order = Vec::from_iter(0..len as u32);
        let (mut on_device, mut values) = (gpu.put(&keys), gpu.put(&order));
        sort_pairs(&gpu.stream, &mut on_device, &mut values).unwrap();
        order.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
        let sorted: Vec<f32> = order.iter().map(|&i| keys[i as usize]).collect();
        assert!(gpu.get(&values) == order, "the order, of {len}");
        assert!(bits(&gpu.get(&on_device)) == bits(&sorted), "floats, of {len}");

        let mut doubles = many(len, || f64::from_bits(random.u64(..)));
        let mut on_device = gpu.put(&doubles);
        sort(&gpu.stream, &mut on_device).unwrap();
        doubles.sort_by(f64::total_cmp);
        assert!(bits(&gpu.get(&on_device)) == bits(&doubles), "doubles, of {len}");

        let mut maps = many(len, || affine(&mut random));
        let mut on_device = gpu.put(&maps);
        sort_by_key(&gpu.stream, &mut on_device, tag).unwrap();
        maps.sort_by_key(|&it| tag(it));
        assert!(gpu.get(&on_device) == maps, "by key, of {len}");
    }
}

#[test]
fn a_graph_replays_them_on_new_data() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(4));
    let (mut keys, mut order) = (gpu.room::<f32>(9000), gpu.put(&vec![0_u32; 9000]));
    let (mut sums, mut sum) = (gpu.room(9000), gpu.room(1));
    let graph = gpu.device.capture(|stream| {
        sort_pairs(stream, &mut keys, &mut order)?;
        inclusive_scan(stream, &keys, &mut sums, 0.0, add)?;
        reduce(stream, &keys, &mut sum, 0.0, add)
    });
    let graph = graph.unwrap();
    for _ in 0..2 {
        let mut values = many(9000, || f32::from(random.u8(..)));
        gpu.stream.upload(&values, &mut keys).unwrap();
        gpu.stream.replay(&graph).unwrap();
        values.sort_by(f32::total_cmp);
        assert!(gpu.get(&keys) == values);
        assert_eq!([gpu.get(&sums)[8999], gpu.get(&sum)[0]], [values.iter().sum::<f32>(); 2]);
    }
}

#[test]
fn wrong_lengths_and_unlisted_instances_are_errors() {
    let gpu = Gpu::with("algorithms");
    let (stream, input) = (&gpu.stream, gpu.put(&[1.0_f32; 5]));
    let (mut short, mut words) = (gpu.put(&[2.0_f32; 4]), gpu.put(&[3_u32, 2, 1]));
    assert_refused(reduce(stream, &input, &mut short, 0.0, add), "has 4 elements, and needs 1");
    assert_refused(inclusive_scan(stream, &input, &mut short, 0.0, add), "and needs 5");
    assert_refused(sort_pairs(stream, &mut short, &mut words), "has 3 elements, and needs 4");
    assert_refused(sort(stream, &mut gpu.put(&[1_i16])), "list the algorithm that you called");
    assert_eq!((gpu.get(&short), gpu.get(&words)), (vec![2.0; 4], vec![3, 2, 1]));
}

#[test]
fn they_take_what_nothing_has_written_as_zeros() {
    let gpu = Gpu::with("algorithms");
    let (stream, new) = (&gpu.stream, || gpu.room::<f32>(100));
    let (mut total, mut sums) = (gpu.room(1), new());
    reduce(stream, &new(), &mut total, 0.0, add).unwrap();
    inclusive_scan(stream, &new(), &mut sums, 0.0, add).unwrap();
    assert_eq!((gpu.get(&total), gpu.get(&sums)), (vec![0.0], vec![0.0; 100]));

    let [words, mut kept, mut keys, mut count] = [100, 100, 100, 1].map(|len| gpu.room(len));
    select(stream, &words, &mut kept, &mut count, below(0)).unwrap();
    sort(stream, &mut keys).unwrap();
    assert_eq!([kept, keys].map(|it| gpu.get(&it)), [[0_u32; 100]; 2]);
}

/// The simulator makes only its quick checks, on a quarter as many: still over a hundred tiles.
#[test]
fn they_match_on_millions_of_elements() {
    let len = Rng::with_seed(5).usize(4_000_000..1 << 22) / if on_simulator() { 4 } else { 1 };
    in_subprocess(&[("CUDA_SIM_CHECKS", "bounds")], len, |len| {
        check_words(&Gpu::with("algorithms"), &mut Rng::with_seed(6), len);
    });
}

#[test]
fn float_sums_repeat_bit_for_bit_on_any_device_and_in_any_order_of_blocks() {
    let devices = [("0", "sm_75", "1"), ("1", "sm_86", "3"), ("2", "sm_90", "132")];
    let runs = devices.map(|(seed, arch, multiprocessors)| {
        let variables = [
            ("CUDA_SIM_SEED", seed),
            ("CUDA_SIM_ARCH", arch),
            ("CUDA_SIM_MULTIPROCESSORS", multiprocessors),
        ];
        let printed = in_subprocess(&variables, 300_000, |len| {
            let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(7));
            let values = many(len, || random.f32());
            let mut sums = gpu.room(len);
            inclusive_scan(&gpu.stream, &gpu.put(&values), &mut sums, 0.0, add).unwrap();
            let hash = |hash: u32, sum: &f32| hash.wrapping_mul(31).wrapping_add(sum.to_bits());
            assert_eq!(total(&gpu, &values, 0.0, add), pairwise(&values));
            println!("sums: {}", gpu.get(&sums).iter().fold(0, hash));
            check_words(&gpu, &mut random, 20_000);
        });
        printed.lines().find(|line| line.contains("sums: ")).unwrap().to_owned()
    });
    assert!(runs.iter().all(|run| *run == runs[0]), "{runs:?}");
}

/// By kernel: the bytes of global memory that it moves for each byte of input, and its instructions for
/// each element.
fn profile(len: usize) -> HashMap<String, [f64; 2]> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("profile.json");
    let path = file.to_str().unwrap();
    let memory = (64 * len).to_string();
    let variables = [
        ("GPU_BACKEND", "sim"),
        ("CUDA_SIM_CHECKS", "bounds"),
        ("CUDA_SIM_PROFILE", path),
        ("CUDA_SIM_MEMORY", &memory),
    ];
    in_subprocess(&variables, len, |len| {
        let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(8));
        let (stream, mut words) = (&gpu.stream, gpu.put(&many(len, || random.u32(..))));
        let (values, mut sums) = (gpu.put(&many(len, || random.f32())), gpu.room(len));
        let (mut kept, mut count, mut sum) = (gpu.room(len), gpu.room(1), gpu.room(1));
        reduce(stream, &values, &mut sum, 0.0, add).unwrap();
        reduce_axis(stream, values.view([len]).unwrap(), 0, &mut sum, 0.0, add).unwrap();
        inclusive_scan(stream, &values, &mut sums, 0.0, add).unwrap();
        map(stream, &words, &mut kept, u32::swap_bytes).unwrap();
        select(stream, &words, &mut kept, &mut count, below(1 << 31)).unwrap();
        histogram(stream, &words, &mut gpu.room(100), modulo(100)).unwrap();
        top_k(stream, &values, &mut gpu.room(len / 2), &mut gpu.room(len / 2)).unwrap();
        sort(stream, &mut words).unwrap();
        let (keys, runs) = (gpu.put(&vec![0_u8; len]), gpu.put(&vec![[1, 0]; len]));
        let (run_keys, totals) = (&mut gpu.room(len), &mut gpu.room(len));
        reduce_by_key(stream, &keys, &runs, run_keys, totals, &mut count, [1, 0], join).unwrap();
        stream.synchronize().unwrap();
    });
    let profile: serde_json::Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let mut costs = HashMap::<String, [f64; 2]>::new();
    for kernel in profile["kernels"].as_array().unwrap() {
        let each = |count: &str| kernel[count].as_f64().unwrap() / len as f64;
        let name = kernel["name"].as_str().unwrap().rsplit_once('_').unwrap().0;
        let cost = costs.entry(name.to_owned()).or_default();
        cost[0] += 8.0 * (each("global_load_sectors") + each("global_store_sectors"));
        cost[1] += each("thread_instructions");
    }
    costs
}

/// Each run has 64 bytes of device memory for an element, of which the test's own arrays take 37.
#[test]
fn they_move_little_more_than_they_must_and_grow_linearly() {
    let (small, large) = (profile(1 << 16), profile(10 << 16));
    println!("2¹⁶: {small:.3?}\nten times that: {large:.3?}");
    for costs in [&small, &large] {
        assert!((1.0..=1.05).contains(&costs["reduce_tiles"][0]), "{costs:?}");
        assert!((2.0..=2.1).contains(&costs["scan_tiles"][0]), "{costs:?}");
        assert!((1.45..=1.7).contains(&costs["select_tiles"][0]), "{costs:?}");
    }
    for (name, [moved, instructions]) in &large {
        let [small_moved, small_instructions] = small[name];
        let is_linear = *moved <= 1.1 * small_moved && *instructions <= 1.05 * small_instructions;
        assert!(is_linear, "{name}: {small:?} {large:?}");
    }
}

#[test]
fn a_kernel_draws_the_same_numbers() {
    let gpu = Gpu::with("algorithms");
    let mut out = gpu.room(100 * 7);
    launch!(gpu.stream, draw(5 << 32 | 9, (&mut out, 7))).unwrap();
    let word = |at: u32| philox([at % 7 / 4, 0, at / 7, 0], [9, 5])[(at % 7 % 4) as usize];
    assert!(gpu.get(&out).into_iter().eq((0..700).map(word)));
}

#[test]
fn elements_too_large_for_a_tile_are_selected() {
    let (gpu, random) = (Gpu::with("algorithms"), &mut Rng::with_seed(31));
    for len in [0, 1, 33, 256, 700] {
        let rows = many(len, || [(); 64].map(|()| random.u32(..)));
        let flags = many(len, || random.u8(..3));
        let (mut output, mut count) = (gpu.put(&rows), gpu.room(1));
        select_flagged(&gpu.stream, &gpu.put(&rows), &gpu.put(&flags), &mut output, &mut count)
            .unwrap();
        let mut kept = Vec::from_iter((0..len).filter(|&i| flags[i] != 0).map(|i| rows[i]));
        assert_eq!(gpu.get(&count), [kept.len() as u32]);
        kept.extend(&rows[kept.len()..]);
        assert!(gpu.get(&output) == kept, "{len}");
    }
}
