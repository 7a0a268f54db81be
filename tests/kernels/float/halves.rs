//! `f16` and `bf16` are correctly rounded, on the device and the host, and use the GPU's instructions.

use std::array;

use cuda_maths::{Bf16x2, F16x2};
use cuda_std::{bf16, f16};
use fixture_kernels::halves::*;
use gpu::Shape;
use gpu::kernel::Untyped;
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half};

use crate::fixture::{Gpu, ptx_of, row, rows};

/// The kernels as built by default, and for sm_80, where `bf16` has instructions.
fn builds() -> [Gpu; 2] {
    [Gpu::with("halves"), Gpu::loading(device_tests::HALVES_FOR_SM_80)]
}

/// Makes all NaNs alike.
fn canonical<T: Float>(bits: u16) -> u16 {
    if T::from_bits(bits.into()).is_nan() { 0x7FFF } else { bits }
}

/// What the arithmetic kernels should write, by software.
fn expected<T: Float>(inputs: [u16; 3]) -> [u16; 6] {
    let [a, b, c] = inputs.map(|bits| T::from_bits(bits.into()));
    let [sum, difference, product] = [a + b, a - b, a * b].map(|result| result.value);
    let results = [sum, difference, product, (product + c).value, a.mul_add(b, c).value, -a];
    results.map(|result| canonical::<T>(result.to_bits() as u16))
}

/// Every triple of some edges. Then any bits, sizes near 1, and products that tie, with a tiny addend.
fn inputs<T: Float>(one: u16) -> Vec<[u16; 3]> {
    let edges = [T::ZERO, T::SMALLEST, T::smallest_normalized(), T::largest(), T::INFINITY, T::NAN];
    let edges = edges.map(|edge| edge.to_bits() as u16).into_iter().chain([one]);
    let edges: Vec<u16> = edges.flat_map(|bits| [bits, bits ^ 0x8000]).collect();
    let edge = |i: usize, place: u32| edges[i / edges.len().pow(place) % edges.len()];
    let mut inputs: Vec<_> =
        (0..edges.len().pow(3)).map(|i| [0, 1, 2].map(|at| edge(i, at))).collect();
    let (mut rng, one_and_a_half) = (fastrand::Rng::with_seed(5), one + (1 << (T::PRECISION - 2)));
    inputs.resize_with(16384, || match rng.u8(..3) {
        0 => [(); 3].map(|()| rng.u16(..)),
        1 => [(); 3].map(|()| (one ^ rng.u16(..) & 0x8000) + rng.u16(..2048) - 1024),
        _ => [one_and_a_half, one + rng.u16(..64), rng.u16(..) & 0x8003],
    });
    inputs
}

macro_rules! check_arithmetic {
    ($half:ident, $pair:ident, $software:ident, $kernel:ident, $paired:ident) => {
        let inputs = inputs::<$software>($half::ONE.to_bits());
        let check = |place: &str, rows: Vec<[$half; 6]>| {
            assert_eq!(rows.len(), inputs.len());
            for (&input, row) in inputs.iter().zip(rows) {
                let got = row.map(|half| canonical::<$software>(half.to_bits()));
                assert_eq!(got, expected::<$software>(input), "{place}: {input:04x?}");
            }
        };
        let halves: Vec<_> = inputs.iter().map(|row| row.map($half::from_bits)).collect();
        let pack = |two: &[[$half; 3]]| array::from_fn(|i| $pair::new(two[0][i], two[1][i]));
        let pairs: Vec<[$pair; 3]> = halves.chunks(2).map(pack).collect();
        let unpack = |rows: Vec<[$pair; 6]>| {
            rows.iter().flat_map(|row| [0, 1].map(|i| row.map(|pair| pair.to_array()[i]))).collect()
        };

        let on_host =
            |&[a, b, c]: &[$pair; 3]| [a + b, a - b, a * b, a * b + c, a.mul_add(b, c), -a];
        check("host", unpack(pairs.iter().map(on_host).collect()));
        for gpu in builds() {
            check("alone", rows!(gpu, Shape::new(64, 256), $kernel(&gpu.put(&halves))));
            let arrays: Vec<_> = pairs.iter().map(|row| row.map($pair::to_array)).collect();
            let mut arrays = gpu.put(&arrays);
            let rows = rows!(gpu, Shape::new(32, 256), $paired(Untyped::from(&mut arrays)));
            check("in pairs", unpack(rows));
        }
    };
}

#[test]
fn arithmetic_is_correctly_rounded() {
    check_arithmetic!(f16, F16x2, Half, f16_arithmetic, f16x2_arithmetic);
    check_arithmetic!(bf16, Bf16x2, BFloat, bf16_arithmetic, bf16x2_arithmetic);
}

#[test]
fn arithmetic_stays_in_16_bits() {
    for half in ["f16", "f16x2", "bf16", "bf16x2"] {
        let name = format!("{half}_arithmetic");
        let entry =
            device_tests::HALVES_FOR_SM_80.split_once(&format!(".entry {name}(")).unwrap().1;
        let by_default = half.starts_with('f').then(|| ptx_of(&name));
        for ptx in by_default.into_iter().chain([entry.split_once("\n}\n").unwrap().0]) {
            assert!(ptx.contains(&format!("fma.rn.{half} ")) && !ptx.contains("f32"), "{ptx}");
        }
    }
}

#[test]
fn halves_convert_in_hardware_as_they_do_on_the_host() {
    assert!(ptx_of("widen_halves").contains("cvt.f32.f16"));
    assert!(ptx_of("narrow_to_halves").contains("cvt.rn.f16.f32"));
    assert!(device_tests::HALVES_FOR_SM_80.contains("cvt.rn.bf16.f32"));

    let halves: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let gpu = Gpu::with("halves");
    let rows: Vec<[u64; 2]> = rows!(gpu, Shape::new(256, 256), widen_halves(&gpu.put(&halves)));
    for (half, [single, double]) in halves.iter().zip(rows) {
        let row = [f32::from_bits(single as u32).into(), f64::from_bits(double)];
        let is_same =
            |got: f64| got.to_bits() == half.to_f64().to_bits() || got.is_nan() && half.is_nan();
        assert!(row.into_iter().all(is_same), "{half} became {row:?}");
    }

    // Every value of each type, moved by nothing, by just under, exactly or just over half a step.
    let nudge = |bits: u32, i: u16, half_step: u32| {
        let nudges = [0, half_step - 1, half_step, half_step + 1, half_step];
        f32::from_bits(bits + nudges[usize::from(i) % 5])
    };
    let near_f16 = |i| nudge(f16::from_bits(i).to_f32().to_bits(), i, 0x1000);
    let near_both = |i| [near_f16(i), nudge(u32::from(i) << 16, i, 0x8000)];
    let values: Vec<f32> = (0..=u16::MAX).flat_map(near_both).collect();
    let both = |[a, b]: [u16; 2]| (canonical::<Half>(a), canonical::<BFloat>(b));
    for gpu in builds() {
        let rows: Vec<[u16; 2]> =
            rows!(gpu, Shape::new(512, 256), narrow_to_halves(&gpu.put(&values)));
        for (&value, row) in values.iter().zip(rows) {
            let on_host = [f16::from_f32(value).to_bits(), bf16::from_f32(value).to_bits()];
            assert_eq!(both(row), both(on_host), "{value:e}");
        }
    }
}

#[test]
fn flushing_is_for_f32_alone() {
    let [x, y] = [4e-5, 5e-5].map(f16::from_f32);
    for gpu in builds() {
        let [halves @ .., tiny_is_kept]: [u16; 6] = row!(gpu, flush_floats(x, y, 1e-40_f32));
        assert_eq!((halves, tiny_is_kept), (small_halves(x, y), 0));
    }
}
