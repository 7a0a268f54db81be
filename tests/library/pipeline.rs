//! The pipeline's three modes against the CPU.

use std::fmt::Debug;

use fastrand::Rng;
use gpu::Device;
use gpu_report::Recorder;
use host::workloads::pipeline::{self, Mode, Options, Pixel};

use crate::support::{awkward_values, device};

const MODES: [Mode; 3] = [Mode::Naive, Mode::Resident, Mode::Fused];

fn count<T: Pixel>(device: &Device, mut image: &[T], mode: Mode, above: T, repeat: usize) -> u32 {
    let (mut options, len) = (Options::default(), image.len());
    (options.mode, options.threshold, options.repeat) = (mode, above, repeat);
    let count = pipeline::run(device, &mut Recorder::start(), &mut image, len, options);
    count.unwrap_or_else(|error| panic!("{error:#}"))
}

#[test]
fn known_images_give_known_counts() {
    let cases: [(&[f32], u32); 6] = [
        (&[], 0),
        (&[5.0; 300], 0),
        (&[10.0, 20.0, 30.0, 40.0, 50.0], 2),
        (&[-8.0, -1.0, 0.0], 2),
        (&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, 1.0], 2),
        (&[f32::MIN, -1e38, 1e38, f32::MAX], 2),
    ];
    for (image, expected) in cases {
        for mode in MODES {
            assert_eq!(count(&device(), image, mode, 0.5, 1), expected, "{mode:?} on {image:?}");
        }
    }
}

/// Checks each mode's count against that of plain division.
fn check_modes<T: Pixel + Debug>(device: &Device, image: &[T], threshold: T, repeat: usize) {
    let numbers = || image.iter().copied().filter(|&x| !x.into().is_nan());
    let min = numbers().reduce(|a, b| if b < a { b } else { a }).unwrap_or(threshold);
    let max = numbers().fold(min, |a, b| if b > a { b } else { a });
    let expected = numbers().filter(|&x| (x - min) / (max - min) > threshold).count() as u32;
    for mode in MODES {
        let found = count(device, image, mode, threshold, repeat);
        assert_eq!(found, expected, "{mode:?}, {} pixels, above {threshold:?}", image.len());
    }
}

#[test]
fn all_modes_count_as_the_cpu_does_in_both_types() {
    let (device, mut rng) = (device(), Rng::with_seed(5));
    for len in [1, 255, 256, 257, 1000, 70_001, 600_000] {
        let image: Vec<f32> = awkward_values(&mut rng, len).iter().map(|x| x % 1000.0).collect();
        check_modes(&device, &image, rng.f32(), 1);
    }
    for len in [1, 2, 513, 70_001] {
        let image: Vec<f64> = (0..len).map(|_| 1e9 + rng.f64()).collect();
        check_modes(&device, &image, rng.f64(), 2);
    }
    assert_eq!(count(&device, &[f64::MIN, -1e307, 1e307, f64::MAX], Mode::Fused, 0.5, 1), 2);
}

#[test]
fn ramps_count_as_division_does_at_every_tenth() {
    let device = device();
    for (min, max) in [(0, 255), (3, 253), (0, 65535), (1000, 61_000)] {
        // Rounding can only matter beside a tenth, so a long ramp is cut to the levels there.
        let beside_a_tenth = |x: &i32| (10 * (x - min) + 2000) % (max - min) <= 4000;
        let ramp: Vec<f32> = (min..=max).filter(beside_a_tenth).map(|x| x as f32).collect();
        for tenths in 0..=10_u8 {
            check_modes(&device, &ramp, f32::from(tenths) / 10.0, 1);
        }
    }
}

#[test]
fn repeating_allocates_nothing_more() {
    let image: Vec<f32> = (0..1000).map(|x| x as f32).collect();
    for mode in MODES {
        let [once, often] = [1, 9].map(|repeat| {
            let device = device();
            assert_eq!(count(&device, &image, mode, 0.5, repeat), 500);
            device.traffic()
        });
        assert_eq!(often.allocations, once.allocations);
        assert_eq!(often.launches, 9 * once.launches);
        assert_eq!(often.bytes_to_device, 9 * once.bytes_to_device);
    }
}
