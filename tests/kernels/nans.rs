//! `CUDA_SIM_TRAP=nan` stops at the first NaN or infinity that arithmetic makes, and at no other.

use fastrand::Rng;
use fixture_kernels::nans::{FUNCTIONS, apply};
use gpu::{Shape, launch};
use ptx_vm::{Checks, Launch, Memory, MemoryKind, Program};

use crate::fixture::{Gpu, in_subprocess, ptx};

const TRAP: [(&str, &str); 2] = [("CUDA_SIM_TRAP", "nan"), ("GPU_BACKEND", "sim")];
const INF: f32 = f32::INFINITY;

/// Thread 37 gets `inputs`, and the others get harmless ones. The atomic adds to `f32::MAX`.
fn printed(variables: &[(&str, &str)], cases: &[(u32, [f32; 2], &str)], case: usize) -> String {
    in_subprocess(variables, case, |case| {
        let (gpu, mut inputs) = (Gpu::with("nans"), [[0.5, 2.0]; 64]);
        inputs[37] = cases[case].1;
        let (inputs, mut out) = (gpu.put(&inputs), gpu.put(&[f32::MAX; 64]));
        // SAFETY: each thread has an element.
        unsafe { launch!(gpu.stream, Shape::new(2, 32), apply(cases[case].0, &inputs, &mut out)) }
            .unwrap();
        println!("failed: {}", gpu.stream.synchronize().is_err());
    })
}

const MADE: &[(u32, [f32; 2], &str)] = &[
    (0, [0.0, 0.0], "div.f32(0.0, 0.0) = NaN"),
    (0, [-1.5, 0.0], "div.f32(-1.5, 0.0) = -inf"),
    (1, [-INF, -INF], "sub.f32(-inf, -inf) = NaN"),
    (2, [0.0, INF], "mul.f32(0.0, inf) = NaN"),
    (2, [1e30, 1e30], "mul.f32(1e30, 1e30) = inf"),
    (3, [-1.0, 0.0], "sqrt.f32(-1.0) = NaN"),
    (4, [0.0, 0.0], "ln(0.0) = -inf"),
    (4, [-1.0, 0.0], "ln(-1.0) = NaN"),
    (5, [100.0, 0.0], "exp(100.0) = inf"),
    (6, [-2.0, 0.5], "powf(-2.0, 0.5) = NaN"),
    (7, [2.0, 0.0], "asin(2.0) = NaN"),
    (8, [1e9, 0.0], "mul.f64(1000000000.0, 1e300) = inf"),
    (9, [-1.8446744e19, 3.689349e19], "= -inf"),
    (10, [65520.0, 0.0], "cvt.f16.f32(65520.0) = inf"),
    (11, [60000.0, 60000.0], "add.f16(60000.0, 60000.0) = inf"),
    (12, [3.4e38, 0.0], "to_bf16(3.4e38) = inf"),
    (13, [300.0, 400.0], "fma.f16x2(300.0, 400.0, -0.0) = inf"),
    (14, [1e38, 0.0], "atom.add.f32(3.4028235e38, 1e38) = inf"),
    (15, [10.0, 50.0], "powi(10.0, 50) = inf"),
    (16, [0.0, 0.0], "rsqrt.f32(0.0) = inf"),
    (17, [50.0, 0.0], "tgamma(50.0) = inf"),
    (18, [-100.0, 0.0], "exp(100.0) = inf"),
    (19, [1.0, 0.0], "div.f32(1.0, 0.0) = inf"),
    (20, [1.0, 0.0], "fmod(1.0, 0.0) = NaN"),
    (21, [-1.0, 0.0], "ln(-1.0) = NaN"),
];

#[test]
fn it_names_the_line_the_thread_and_the_operands() {
    for (case, (way, _, operation)) in MADE.iter().enumerate() {
        let mut lines = include_str!("gpu/src/nans.rs").lines();
        let line = 1 + lines.position(|it| it.trim().starts_with(&format!("{way} =>"))).unwrap();
        let printed = printed(&TRAP, MADE, case);
        let place = format!("gpu/src/nans.rs:{line}\n");
        for part in
            [&place, "block (1,0,0), thread (5,0,0)\n", &format!("{operation}\n"), "failed: true"]
        {
            assert!(printed.contains(part), "no {part:?} in:\n{printed}");
        }
    }
}

#[test]
fn a_function_of_a_constant_counts_although_the_compiler_has_worked_it_out() {
    let printed = printed(&TRAP, &[(22, [0.0; 2], "")], 0);
    assert!(printed.contains("ln(0.0) = -inf\n"), "{printed}");
}

#[test]
fn it_is_off_unless_asked_for() {
    assert!(printed(&[], MADE, 0).contains("failed: false"));
}

#[test]
fn values_that_are_passed_on_or_thrown_away_do_not_count() {
    let cases = [
        (0, [f32::NAN, 0.0], "a NaN from the input"),
        (1, [-INF, 1.0], "an infinity from the input"),
        (5, [-INF, 0.0], "a masked score"),
        (5, [f32::NAN, 0.0], "a NaN through a function"),
        (10, [INF, 0.0], "an infinity through a conversion"),
        (12, [INF, 0.0], "the same, in software"),
        (15, [1e20, -3.0], "an inner step"),
        (30, [0.0, 0.0], "a quotient that is not chosen"),
        (31, [-1.0, 0.0], "a guarded root"),
        (32, [1.0, 0.0], "a guarded comparison"),
        (33, [1.0, 0.0], "constants"),
    ];
    for (case, (.., what)) in cases.iter().enumerate() {
        let printed = printed(&TRAP, &cases, case);
        assert!(printed.contains("failed: false"), "{what}: {printed}");
    }
}

/// Finite numbers of every size that the type has, moderate ones, and whole ones.
fn samples(rng: &mut Rng, is_double: bool) -> Vec<[f64; 2]> {
    let mut number = || {
        let any = if is_double {
            f64::from_bits(rng.u64(..))
        } else {
            f32::from_bits(rng.u32(..)).into()
        };
        let moderate = f64::from(rng.i16(..)) / f64::from(1 << rng.u32(..16));
        [if any.is_finite() { any } else { 0.0 }, moderate, moderate.round()][rng.usize(..3)]
    };
    (0..1024).map(|_| [number(), number()]).collect()
}

/// It drives the executor itself, where a finding spoils no later launch.
#[test]
fn a_maths_function_trips_it_exactly_when_its_result_is_not_finite() {
    let (memory, mut rng) = (Memory::new(Checks::Bounds), Rng::with_seed(1));
    let program = Program::load(&ptx::parse(ptx("nans")).unwrap(), &memory, 1 << 20).unwrap();
    let kernel = program.kernels().iter().find(|it| it.name() == "function").unwrap().clone();
    let [input, out] =
        [16, 8].map(|size| memory.allocate(MemoryKind::Device, size * 1024).unwrap());
    let mut reported = 0;
    for (which, is_double) in (0..FUNCTIONS.len()).flat_map(|it| [(it, false), (it, true)]) {
        let run = |inputs: &[[f64; 2]], traps_nan| {
            input.write(0, bytemuck::cast_slice(inputs));
            let words =
                [which as u64 | u64::from(is_double) << 32, input.address(), 1024, out.address()];
            let mut launch = Launch::new(
                [1; 3],
                [inputs.len() as u32, 1, 1],
                bytemuck::cast_slice(&words).into(),
            );
            (launch.traps_nan, launch.stack_size) = (traps_nan, 1 << 14);
            kernel.launch(&memory, &launch).finding
        };
        let (inputs, mut results) = (samples(&mut rng, is_double), [0_f64; 1024]);
        assert_eq!(run(&inputs, false), None);
        out.read(0, bytemuck::cast_slice_mut(&mut results));
        let (fine, bad): (Vec<_>, Vec<_>) =
            inputs.into_iter().zip(results).partition(|it| it.1.is_finite());
        assert_eq!(run(&Vec::from_iter(fine.iter().map(|it| it.0)), true), None);
        for (input, result) in bad.into_iter().take(20) {
            let show =
                |x: f64| if is_double { format!("{x:?}") } else { format!("{:?}", x as f32) };
            let printed = run(&[input], true).expect(FUNCTIONS[which]).to_string();
            let (start, end) =
                (format!("  {}({}", FUNCTIONS[which], show(input[0])), format!(") = {result}\n"));
            assert!(
                [&*start, &end, "--> tests/kernels"].iter().all(|it| printed.contains(it)),
                "{printed}"
            );
            reported += 1;
        }
    }
    assert!(reported > 500, "{reported}");
}
