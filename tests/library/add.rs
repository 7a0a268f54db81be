//! Every add kernel and every mode gives the CPU's bits.

use fastrand::Rng;
use gpu::Device;
use gpu_report::Recorder;
use host::kernels::{self, Tuning, Variant};
use host::workloads::add::{Addend, Job, Kernel, Mode};
use host::workloads::same;

use crate::support::{Test, assert_refused, assert_sum, awkward_values, device};

const MODES: [Mode; 5] =
    [Mode::Auto, Mode::Blocking, Mode::Pinned, Mode::Managed, Mode::Overlapped];

fn add<T: Addend>(device: &Device, a: &[T], b: &[T], how: (Mode, Kernel, Option<usize>)) -> Vec<T> {
    let (mut left, mut right, mut sum) = (a, b, Vec::new());
    let mut job = Job::new(&mut left, &mut right, &mut sum, a.len());
    (job.mode, job.kernel, job.chunk) = how;
    job.run(device, &mut Recorder::start()).unwrap_or_else(|error| panic!("{how:?}: {error:#}"));
    sum
}

#[test]
fn awkward_lengths_and_values_with_either_kernel() {
    let (device, mut rng) = (device(), Rng::with_seed(1));
    for len in [0, 1, 255, 257, 1_000_003] {
        let (a, b) = (awkward_values(&mut rng, len), awkward_values(&mut rng, len));
        for kernel in [Kernel::Tuned, Kernel::Vector] {
            let sum = add(&device, &a, &b, (Mode::Auto, kernel, None));
            assert_sum(&a, &b, &sum, &format!("{kernel:?}, {len}"));
        }
    }
}

#[test]
fn zeros_keep_their_sign_and_subnormals_are_not_flushed() {
    let tiny = f32::from_bits(1);
    let (a, b) = ([-0.0, -0.0, tiny, f32::MAX, f32::INFINITY], [-0.0, 0.0, tiny, f32::MAX, 1.0]);
    for kernel in [Kernel::Tuned, Kernel::Vector, Kernel::Image { width: 5 }] {
        let sum = add(&device(), &a, &b, (Mode::Auto, kernel, None));
        let bits: Vec<u32> = sum.into_iter().map(f32::to_bits).collect();
        assert_eq!(bits, [0x8000_0000, 0, 2, 0x7f80_0000, 0x7f80_0000], "{kernel:?}");
    }
}

#[test]
fn an_image_taller_than_any_grid() {
    let (device, mut rng, len) = (device(), Rng::with_seed(2), 1_048_577);
    let (a, b) = (awkward_values(&mut rng, len), awkward_values(&mut rng, len));
    for kernel in [Kernel::Tuned, Kernel::Image { width: 1 }] {
        assert_sum(&a, &b, &add(&device, &a, &b, (Mode::Blocking, kernel, None)), "tall");
    }
}

#[test]
fn all_modes_give_identical_bits() {
    let (device, mut rng) = (device(), Rng::with_seed(3));
    for _ in 0..40 {
        let (offset, len) = (rng.usize(..9), rng.usize(..3000) >> rng.u32(..10));
        let (a, b) = (awkward_values(&mut rng, offset + len), awkward_values(&mut rng, len));
        let (a, chunk) = (&a[offset..], Some(rng.usize(1 + len / 40..len + 9)));
        let image = Kernel::Image { width: rng.usize(1..70) };
        let kernel = [Kernel::Tuned, Kernel::Tuned, Kernel::Vector, image][rng.usize(..4)];
        for mode in MODES {
            let case = format!("{mode:?}, {kernel:?}, {len} from {offset} by {chunk:?}");
            assert_sum(a, &b, &add(&device, a, &b, (mode, kernel, chunk)), &case);
        }
    }
}

#[test]
fn the_tuned_add_takes_any_alignment_and_stays_in_its_range() -> Test {
    let (device, mut rng) = (device(), Rng::with_seed(4));
    let stream = device.stream()?;
    let (a, b) = (awkward_values(&mut rng, 5000), awkward_values(&mut rng, 5000));
    let (dev_a, dev_b) = (stream.to_device(&a)?, stream.to_device(&b)?);
    let mut dev_c = device.alloc(5000)?;
    for variant in [Variant::X1, Variant::X2, Variant::PlainLoads] {
        for offsets in (0..64).chain([0; 32]) {
            let len = rng.usize(..4990) >> rng.u32(..10);
            let [i, j, k] = [0, 2, 4].map(|shift| offsets >> shift & 3);
            let tuning = Tuning { variant, block: [1, 32, 100, 256, 1024][rng.usize(..5)] };
            stream.fill(&mut dev_c, 7.0)?;
            let (from_a, from_b) = (dev_a.slice(i..i + len)?, dev_b.slice(j..j + len)?);
            tuning.add(&stream, from_a, from_b, dev_c.slice_mut(k..k + len)?)?;

            let c = stream.to_vec(&dev_c)?;
            let case = format!("{tuning:?}, {len} from {i}, {j} and {k}");
            assert_sum(&a[i..i + len], &b[j..j + len], &c[k..k + len], &case);
            assert!(c[..k].iter().chain(&c[k + len..]).all(|&x| x == 7.0), "{case}");
        }
    }
    Ok(())
}

#[test]
fn wide_types_give_the_cpus_bits_in_every_mode() {
    fn check<T: Addend + std::ops::Add<Output = T>>(seed: u64, value: fn(&mut Rng) -> T) {
        let (device, mut rng) = (device(), Rng::with_seed(seed));
        for kernel in [Kernel::Tuned, Kernel::Vector, Kernel::Image { width: 7 }] {
            for mode in MODES {
                let len = rng.usize(..5000) >> rng.u32(..4);
                let [a, b]: [Vec<T>; 2] =
                    [(); 2].map(|()| (0..len).map(|_| value(&mut rng)).collect());
                let how = (mode, kernel, Some(rng.usize(1 + len / 9..len + 9)));
                let sum = add(&device, &a, &b, how);
                let right = sum.len() == len && (0..len).all(|i| same(a[i] + b[i], sum[i]));
                assert!(right, "{len} of {} by {how:?}", T::PRECISION);
            }
        }
    }
    check(
        5,
        |rng| if rng.bool() { rng.f64() } else { f64::from_bits(rng.u64(..) >> rng.u32(..16)) },
    );
    check(6, |rng| rng.i64(..) / 2);
    check(7, |rng| rng.u64(..) / 2);
}

#[test]
fn the_tuned_add_of_f64_takes_any_alignment_and_stays_in_its_range() -> Test {
    let stream = device().stream()?;
    let ramp: Vec<f64> = (0..1100).map(|i| f64::from(i) / 10.0).collect();
    let on_device = stream.to_device(&ramp)?;
    for offsets in 0..8 {
        let ([i, j, k], len) = ([0, 1, 2].map(|bit| offsets >> bit & 1), 1025);
        let (mut c, mut expected) = (stream.to_device(&[7.0; 1100])?, [7.0; 1100]);
        let (a, b) = (on_device.slice(i..i + len)?, on_device.slice(j..j + len)?);
        f64::launch(Kernel::Tuned, &stream, (a, b, c.slice_mut(k..k + len)?))?;
        (0..len).for_each(|at| expected[k + at] = ramp[i + at] + ramp[j + at]);
        assert_eq!(stream.to_vec(&c)?, expected, "from {i}, {j} and {k}");
    }
    Ok(())
}

#[test]
fn the_ring_is_allocated_once() {
    let allocations = |len| {
        let (device, ones) = (device(), vec![1.0; len]);
        add(&device, &ones, &ones, (Mode::Overlapped, Kernel::Tuned, Some(100)));
        (device.traffic().launches, device.traffic().allocations)
    };
    assert_eq!([allocations(300), allocations(5000)], [(3, 18), (50, 18)]);
}

#[test]
fn unequal_lengths_are_refused() -> Test {
    let device = device();
    let (stream, a, mut c) = (device.stream()?, device.alloc(4)?, device.alloc(3)?);
    assert_refused(kernels::vector_add(&stream, &a, &a, &mut c), &["[4, 4, 3]"]);
    assert_refused(kernels::tuned_add(&stream, &a, &a, &mut c), &["[4, 4, 3]"]);
    assert_refused(kernels::add_one(&stream, &a, &mut c), &["[4, 3]"]);
    let a = a.slice(..3)?;
    assert_refused(kernels::add_images(&stream, a, a, &mut c, 2), &["whole rows of 2"]);
    assert_refused(kernels::add_images(&stream, a, a, &mut c, 0), &["whole rows of 0"]);
    assert_eq!(device.traffic().launches, 0);
    Ok(())
}
