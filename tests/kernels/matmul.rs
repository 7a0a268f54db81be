//! The library's matrix products, against plain Rust.

use std::array::from_fn;
use std::fmt::Debug;

use fastrand::Rng;
use fixture_kernels::{matmul::blend, matmul_halves::add_bias};
use gpu::{DeviceBuffer, Plain, Stream, View, ViewMut, bf16, f16};
use gpu_algorithms::{Tf32, map, matmul, matmul_with};
use predict::machine::Instruction;

use crate::fixture::{Gpu, assert_refused, in_subprocess, ptx};

type Draw<T> = fn(&mut Rng) -> T;

/// A batch of matrices, as a random part of a larger array whose axes are in a random order.
struct Array<T> {
    values: Vec<T>,
    buffer: DeviceBuffer<T>,
    shape: [usize; 3],
    /// For each axis: its place among the array's, the array's length, the first index, and the step.
    axes: [(usize, usize, usize, isize); 3],
}

impl<T: Plain> Array<T> {
    fn new(gpu: &Gpu, random: &mut Rng, shape: [usize; 3], value: Draw<T>) -> Self {
        let orders = [[0, 1, 2], [0, 2, 1], [0, 1, 2], [0, 2, 1], [1, 0, 2], [2, 1, 0]];
        // Most have rows that start on 16 bytes, which tensor cores' factors load in another way.
        let (order, is_odd) = (random.choice(orders).unwrap(), random.u8(..3) == 0);
        let axes = from_fn(|axis| {
            let step: isize = if is_odd { random.choice([1, 1, 2, -1]).unwrap() } else { 1 };
            let first = if is_odd { random.usize(..3) } else { 0 };
            let end = first + shape[axis] * step.unsigned_abs();
            let len = if is_odd || axis == 0 { end } else { end.next_multiple_of(8) };
            (order[axis], len, first, step)
        });
        let values =
            Vec::from_iter((0..axes.iter().map(|it| it.1).product()).map(|_| value(random)));
        Self { buffer: gpu.put(&values), values, shape, axes }
    }

    fn whole(&self) -> [usize; 3] {
        from_fn(|place| self.axes.iter().find(|it| it.0 == place).unwrap().1)
    }

    /// Where an element is among `values`. An axis of length 1 is broadcast.
    fn at(&self, index: [usize; 3]) -> usize {
        let mut places = [0; 3];
        for ((place, _, first, step), (i, len)) in
            self.axes.into_iter().zip(index.into_iter().zip(self.shape))
        {
            places[place] =
                first + if step < 0 { len - 1 - i % len } else { i % len * step as usize };
        }
        places.into_iter().zip(self.whole()).fold(0, |at, (i, len)| at * len + i)
    }

    fn view(&self) -> View<'_, T, 3> {
        part(self.buffer.view(self.whole()).unwrap(), self.shape, self.axes)
    }

    fn view_mut(&mut self) -> ViewMut<'_, T, 3> {
        let whole = self.whole();
        part(self.buffer.view_mut(whole).unwrap(), self.shape, self.axes)
    }
}

fn part<T, Access>(
    whole: View<'_, T, 3, Access>,
    shape: [usize; 3],
    axes: [(usize, usize, usize, isize); 3],
) -> View<'_, T, 3, Access> {
    let ranges =
        from_fn(|axis| axes[axis].2..axes[axis].2 + shape[axis] * axes[axis].3.unsigned_abs());
    let part = whole.permuted_axes(axes.map(|it| it.0)).unwrap().slice(ranges).unwrap();
    (0..3).fold(part, |part, axis| part.step_by(axis, axes[axis].3).unwrap())
}

/// Empty ones, those at the edges of tiles, of slabs and of the path for few rows, and random ones.
fn sizes(random: &mut Rng) -> Vec<[usize; 4]> {
    let mut all = vec![[0, 3, 3, 3], [2, 0, 3, 9], [1, 9, 3, 0], [2, 9, 0, 10], [1, 1, 0, 5]];
    all.extend([[1, 1, 1, 1], [2, 1, 300, 17], [2, 33, 65, 1], [1, 8, 256, 15], [1, 20, 97, 3]]);
    all.extend([
        [1, 128, 32, 128],
        [1, 129, 7, 65],
        [1, 63, 33, 129],
        [2, 9, 136, 16],
        [3, 2, 2, 2],
    ]);
    all.extend([[2, 2, 4100, 3], [1, 17, 6200, 1], [1, 1, 70_001, 1]]);
    all.extend((0..12).map(|_| [1..3, 9..70, 1..110, 9..50].map(|range| random.usize(range))));
    all
}

/// Runs `product` on random arrays of each size, directly or twice in a graph, and compares all of the
/// output's array with what `expected` makes of each element's terms, bias and old value.
fn check<T: Plain, U: Plain + PartialEq + Debug>(
    (gpu, seed): (&Gpu, u64),
    (factor, old): (Draw<T>, Draw<U>),
    product: impl Fn(&Stream, [View<'_, T, 3>; 3], ViewMut<'_, U, 3>) -> gpu::Result<()>,
    expected: impl Fn(&mut dyn Iterator<Item = (T, T)>, T, U) -> U,
) {
    let random = &mut Rng::with_seed(seed);
    for size @ [batch, m, k, n] in sizes(random) {
        let shapes = [[batch, m, k], [random.choice([1, batch]).unwrap(), k, n]];
        let bias = [batch, m, n].map(|len| random.choice([1, len]).unwrap());
        let [a, b, bias] =
            [shapes[0], shapes[1], bias].map(|it| Array::new(gpu, random, it, factor));
        let mut c = Array::new(gpu, random, [batch, m, n], old);
        let inputs = [a.view(), b.view().broadcast([batch, k, n]).unwrap(), bias.view()];
        let runs = random.usize(1..=2);
        if runs == 1 {
            product(&gpu.stream, inputs, c.view_mut()).unwrap();
        } else {
            let graph = gpu.device.capture(|stream| product(stream, inputs, c.view_mut())).unwrap();
            (0..runs).for_each(|_| gpu.stream.replay(&graph).unwrap());
        }
        let mut wanted = c.values.clone();
        for at in (0..runs).flat_map(|_| 0..batch * m * n) {
            let index @ [z, y, x] = [at / n / m, at / n % m, at % n];
            let mut terms = (0..k).map(|i| (a.values[a.at([z, y, i])], b.values[b.at([z, i, x])]));
            let element = &mut wanted[c.at(index)];
            *element = expected(&mut terms, bias.values[bias.at(index)], *element);
        }
        let wrong =
            gpu.get(&c.buffer).into_iter().zip(wanted).enumerate().find(|(_, (a, b))| a != b);
        assert_eq!(wrong, None, "{size:?}, with {:?}", [a.axes, b.axes, c.axes]);
    }
}

/// Sums of these are exact in any order.
fn small(random: &mut Rng) -> f32 {
    random.i8(-9..10).into()
}

#[test]
fn f32_matches_plain_rust_with_an_epilogue() {
    check(
        (&Gpu::with("matmul"), 1),
        (small, small),
        |stream, [a, b, bias], c| matmul_with(stream, a, b, bias, c, blend(0.5)),
        |terms, bias, old| blend(0.5)(terms.map(|(a, b)| a * b).sum(), bias, old),
    );
}

#[test]
fn f64_matches_plain_rust() {
    let large = |random: &mut Rng| f64::from(random.i32(-1 << 20..1 << 20));
    check(
        (&Gpu::with("matmul"), 2),
        (large, large),
        |stream, [a, b, _], c| matmul(stream, a, b, c),
        |terms, _, _| terms.map(|(a, b)| a * b).sum(),
    );
}

#[test]
fn halves_match_plain_rust_and_are_added_in_f32() {
    let Some(gpu) = super::tensor::with_tensor_cores("matmul_halves") else { return };
    check(
        (&gpu, 3),
        (|random| f16::from(random.i8(..)), small),
        |stream, [a, b, _], c| matmul(stream, a, b, c),
        |terms, _, _| terms.map(|(a, b)| a.to_f32() * b.to_f32()).sum(),
    );
    let value = |random: &mut Rng| bf16::from(random.i8(..));
    check(
        (&gpu, 4),
        (value, value),
        |stream, [a, b, bias], c| matmul_with(stream, a, b, bias, c, add_bias),
        |terms, bias, old| add_bias(terms.map(|(a, b)| a.to_f32() * b.to_f32()).sum(), bias, old),
    );
}

#[test]
fn tf32_matches_plain_rust() {
    let Some(gpu) = super::tensor::with_tensor_cores("matmul_halves") else { return };
    check(
        (&gpu, 6),
        (|random| Tf32::from(f32::from(random.i8(..))), small),
        |stream, [a, b, _], c| matmul(stream, a, b, c),
        |terms, _, _| terms.map(|(a, b)| f32::from(a) * f32::from(b)).sum(),
    );
}

/// In a tile and in the path for few rows alike, whether a factor was rounded or is any bits.
#[test]
fn tf32_has_eleven_bits() -> gpu::Result<()> {
    let Some(gpu) = super::tensor::with_tensor_cores("matmul_halves") else { return Ok(()) };
    let (stream, mut rounded) = (&gpu.stream, gpu.room::<Tf32>(1));
    map(stream, &gpu.put(&[2051.5_f32]), &mut rounded, Tf32::from)?;
    let cut = gpu.put::<Tf32>(&[bytemuck::cast(2051.5_f32)]);
    for m in [1, 20] {
        let (a, b) = (rounded.view([1])?.broadcast([m, 1])?, cut.view([1])?.broadcast([1, m])?);
        let mut c = gpu.room::<f32>(m * m);
        matmul(stream, a, b, c.view_mut([m, m])?)?;
        assert_eq!(gpu.get(&c), vec![2052.0 * 2050.0; m * m]);
    }
    Ok(())
}

/// So no bit is lost as `tf32` would lose it, and no result depends on the device or on a layout.
#[test]
fn f32_terms_are_added_in_the_documented_order() {
    let (gpu, random) = (Gpu::with("matmul"), &mut Rng::with_seed(5));
    for ([m, k, n], parts) in [([20, 70, 9], 1), ([1, 300, 20], 32), ([20, 300, 2], 32)].repeat(3) {
        let [a, b] = [[1, m, k], [1, k, n]].map(|shape| Array::new(&gpu, random, shape, Rng::f32));
        let (zero, mut c) = (gpu.put(&[0.0]), gpu.room(m * n));
        let [left, right] = [&a, &b].map(|it| it.view().index_axis(0, 0).unwrap());
        let (bias, product) = (zero.view([1]).unwrap(), c.view_mut([m, n]).unwrap());
        matmul_with(&gpu.stream, left, right, bias, product, blend(1.0)).unwrap();
        let element = |at: usize| {
            let add = |sum, i| {
                a.values[a.at([0, at / n, i])].mul_add(b.values[b.at([0, i, at % n])], sum)
            };
            (0..parts).map(|part| (part..k).step_by(parts).fold(0.0, add)).sum::<f32>()
        };
        assert!(gpu.get(&c).into_iter().eq((0..m * n).map(element)), "{m} {k} {n}");
    }
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> gpu::Result<()> {
    let gpu = Gpu::with("matmul");
    let (stream, x, mut c) = (&gpu.stream, gpu.put(&[1.0_f32; 12]), gpu.put(&[7.0_f32; 9]));
    let (wide, tall) = (x.view([3, 4])?, x.view([4, 3])?);
    let result = matmul(stream, wide, wide, c.view_mut([3, 3])?);
    assert_refused(result, "[m, k] × [k, n] = [m, n], and was given [3, 4] × [3, 4] = [3, 3]");
    assert_refused(matmul(stream, tall, wide, c.view_mut([3, 3])?), "[4, 3] × [3, 4] = [3, 3]");
    let (two, one) = (wide.broadcast([2, 3, 4])?, tall.broadcast([1, 4, 3])?);
    assert_refused(matmul(stream, two, one, c.view_mut([1, 3, 3])?), "[batch, m, k]");
    let result = matmul_with(stream, wide, tall, wide, c.view_mut([3, 3])?, blend(1.0));
    assert_refused(result, "a bias of shape [3, 4] does not fit a product of shape [3, 3]");
    // This instance was not listed.
    assert_refused(matmul(stream, wide, tall, c.view_mut([3, 3])?), "instances!");
    assert_eq!(gpu.get(&c), [7.0; 9]);
    Ok(())
}

/// The profile of one product of `f32` on a simulated A6000, from about `sample` blocks or else all.
/// The bits of `transposed` are for `a` and for `b`.
fn profile([m, k, n]: [usize; 3], transposed: usize, sample: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let variables = [
        ("GPU_BACKEND", "sim"),
        ("CUDA_SIM_CHECKS", "bounds"),
        ("CUDA_SIM_ARCH", "sm_86"),
        ("CUDA_SIM_SAMPLE", sample),
        ("CUDA_SIM_PROFILE", file.path().to_str().unwrap()),
    ];
    in_subprocess(&variables, transposed << 60 | m << 40 | k << 20 | n, |case| {
        let [transposed, m, k, n] = [60, 40, 20, 0].map(|shift| case >> shift & 0xf_ffff);
        let gpu = Gpu::with("matmul");
        let (a, b, bias, mut c) = (gpu.room(m * k), gpu.room(k * n), gpu.room(n), gpu.room(m * n));
        let [a, b] = [(&a, [m, k], 1), (&b, [k, n], 2)].map(|(it, [y, x], bit)| {
            if transposed & bit == 0 {
                it.view([y, x]).unwrap()
            } else {
                it.view([x, y]).unwrap().t()
            }
        });
        let (bias, c) = (bias.view([n]).unwrap(), c.view_mut([m, n]).unwrap());
        matmul_with(&gpu.stream, a, b, bias, c, blend(1.0)).unwrap();
        gpu.stream.synchronize().unwrap();
    });
    std::fs::read(file.path()).unwrap()
}

/// One of a profile's counts, for all its kernels.
fn count(profile: &[u8], name: &str) -> f64 {
    let profile: serde_json::Value = serde_json::from_slice(profile).unwrap();
    profile["kernels"].as_array().unwrap().iter().map(|it| it[name].as_f64().unwrap()).sum()
}

#[test]
fn work_and_traffic_grow_linearly() {
    for (small, large) in [([128, 64, 128], [256, 192, 256]), ([1, 2048, 32], [1, 8192, 96])] {
        let [small, large] = [small, large].map(|size| profile(size, 0, ""));
        for name in ["warp_instructions", "global_load_sectors", "global_store_sectors"] {
            assert!(count(&large, name) <= 12.0 * 1.25 * count(&small, name), "{name}");
        }
    }
}

#[test]
fn a_vector_reads_whole_sectors_of_either_layout_in_few_instructions() {
    for (size, transposed) in
        [([1, 768, 512], 0), ([1, 768, 512], 2), ([512, 768, 1], 0), ([512, 768, 1], 1)]
    {
        let (profile, elements) = (profile(size, transposed, ""), 768.0 * 512.0);
        // A sector has 8 elements, and the vector is read again beside the matrix.
        assert!(count(&profile, "global_load_sectors") <= 2.01 * elements / 8.0, "{size:?}");
        assert!(count(&profile, "thread_instructions") <= 16.0 * elements, "{size:?}");
        assert_eq!(count(&profile, "shared_wavefronts"), count(&profile, "shared_requests"));
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn the_f32_product_is_mostly_ffma_and_is_predicted_at_18_tflops_on_an_a6000() {
    let (gpu, side) = (predict::Gpu::named("a6000").unwrap(), 4096);
    // As they lie, the factors run the compact form. Transposed, they run the general one.
    let profiles = [0, 3].map(|transposed| profile([side; 3], transposed, "6"));
    let bin = chores::setup::cuda_bin().unwrap();
    for (profile, form) in profiles.iter().zip(["$compact", ""]) {
        assert_eq!(count(profile, "shared_wavefronts"), count(profile, "shared_requests"));
        let profile = predict::Profile::parse(profile).unwrap();
        let kernel = predict::Prediction::new(&profile, gpu, &bin).unwrap().kernels.remove(0);
        let tflops = 2e-12 * (side as f64).powi(3) / kernel.seconds;

        let name = kernel.name.trim_end_matches("$compact").to_owned() + form;
        let code = predict::machine::assemble(&bin, ptx("matmul"), "sm_86", &[&name]).unwrap();
        let (code, stack) = (&code[&name].instructions, code[&name].stack_bytes);
        let loops = code.iter().enumerate().filter_map(|(at, it)| code.get(it.target?..=at));
        let ffma = |body: &&[Instruction]| body.iter().filter(|it| it.opcode == "FFMA").count();
        let main = loops.max_by_key(ffma).unwrap();
        let share = ffma(&main) as f64 / main.len() as f64;
        println!(
            "{name}: {share:.3} of the main loop is FFMA, and {tflops:.1} TFLOP/s are predicted"
        );
        assert!(share >= 0.85 && tflops >= 18.0 && stack == 0);
    }
}
