//! Every add kernel and every mode gives the CPU's bits.

use std::fmt::Debug;
use std::ops::Add;

use fastrand::Rng;
use gpu::{Device, Slice, SliceMut, Stream};
use gpu_report::Recorder;
use host::kernels::{self, Tuning, Variant};
use host::workloads::add::{Addend, Job, Kernel, Mode};

use crate::support::{Test, assert_refused, assert_sum, awkward_value, awkward_values, device};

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
fn awkward_lengths_and_values_with_each_kernel() {
    let (device, mut rng) = (device(), Rng::with_seed(1));
    // As an image of one column, the last length is taller than any grid.
    for len in [0, 1, 255, 257, 1_048_579] {
        let (a, b) = (awkward_values(&mut rng, len), awkward_values(&mut rng, len));
        for kernel in [Kernel::Tuned, Kernel::Vector, Kernel::Image { width: 1 }] {
            let sum = add(&device, &a, &b, (Mode::Auto, kernel, None));
            assert_sum(&a, &b, &sum, &format!("{kernel:?}, {len}"));
        }
    }
}

#[test]
fn every_type_gives_the_cpus_bits_in_every_mode() {
    fn check<T: Addend + Add<Output = T> + Debug>(cases: usize, value: fn(&mut Rng) -> T) {
        let (device, mut rng) = (device(), Rng::with_seed(3));
        for case in 0..cases {
            let (offset, len) = (rng.usize(..9), rng.usize(..5000) >> rng.u32(..=case as u32 / 4));
            let [a, b] =
                [offset + len, len].map(|len| Vec::from_iter((0..len).map(|_| value(&mut rng))));
            let (a, chunk) = (&a[offset..], Some(rng.usize(1 + len / 40..len + 9)));
            let image = Kernel::Image { width: rng.usize(1..70) };
            let kernel = [Kernel::Tuned, Kernel::Vector, image, Kernel::Tuned][case % 4];
            for how in MODES.map(|mode| (mode, kernel, chunk)) {
                let case = format!("{len} of {} from {offset} by {how:?}", T::PRECISION);
                assert_sum(a, &b, &add(&device, a, &b, how), &case);
            }
        }
    }
    check(40, awkward_value);
    check(8, |rng| f64::from_bits(rng.u64(..) >> rng.u32(..16)));
    check(8, Rng::f64);
    check(8, |rng| rng.i64(..) / 2);
    check(8, |rng| rng.u64(..) / 2);
}

/// Checks that `add` sums `len` of the `values` from `i` and `j` to `k`, and writes nothing else.
fn check_range<T: Addend + Add<Output = T> + From<u8> + Debug>(
    stream: &Stream,
    values: &[T],
    ([i, j, k], len): ([usize; 3], usize),
    add: impl FnOnce(Slice<'_, T>, Slice<'_, T>, SliceMut<'_, T>) -> Test,
) -> Test {
    let (a, b) = values.split_at(values.len() / 2);
    let (dev_a, dev_b) = (stream.to_device(a)?, stream.to_device(b)?);
    let mut dev_c = stream.to_device(&vec![T::from(7); a.len()])?;
    add(dev_a.slice(i..i + len)?, dev_b.slice(j..j + len)?, dev_c.slice_mut(k..k + len)?)?;
    let (c, case) = (stream.to_vec(&dev_c)?, format!("{len} from {i}, {j} and {k}"));
    assert_sum(&a[i..i + len], &b[j..j + len], &c[k..k + len], &case);
    assert!(c[..k].iter().chain(&c[k + len..]).all(|&x| x == T::from(7)), "{case}");
    Ok(())
}

#[test]
fn the_tuned_add_takes_any_alignment_and_stays_in_its_range() -> Test {
    let (stream, mut rng) = (device().stream()?, Rng::with_seed(4));
    let values = awkward_values(&mut rng, 10_000);
    for variant in [Variant::X1, Variant::X2, Variant::PlainLoads] {
        for offsets in (0..64).chain([0; 32]) {
            let len = rng.usize(..4990) >> rng.u32(..10);
            let range = ([0, 2, 4].map(|shift| offsets >> shift & 3), len);
            let tuning = Tuning { variant, block: [1, 32, 100, 256, 1024][rng.usize(..5)] };
            println!("{tuning:?}");
            check_range(&stream, &values, range, |a, b, c| tuning.add(&stream, a, b, c))?;
        }
    }
    let ramp: Vec<f64> = (0..2200).map(|i| f64::from(i) / 10.0).collect();
    for offsets in 0..8 {
        let range = ([0, 1, 2].map(|bit| offsets >> bit & 1), 1025);
        check_range(&stream, &ramp, range, |a, b, c| {
            f64::launch(Kernel::Tuned, &stream, (a, b, c))
        })?;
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
