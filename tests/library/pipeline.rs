//! The pipeline's three modes against the CPU.

use fastrand::Rng;
use gpu::device::Traffic;
use gpu_report::Recorder;
use host::workloads::pipeline::{self, Mode, Options, Pixel};

use crate::support::{awkward_values, device};

const MODES: [Mode; 3] = [Mode::Naive, Mode::Resident, Mode::Fused];

fn count<T: Pixel>(mut image: &[T], mode: Mode, threshold: T, repeat: usize) -> (u32, Traffic) {
    let (device, mut options, len) = (device(), Options::default(), image.len());
    (options.mode, options.threshold, options.repeat) = (mode, threshold, repeat);
    let count = pipeline::run(&device, &mut Recorder::start(), &mut image, len, options);
    (count.unwrap_or_else(|error| panic!("{error:#}")), device.traffic())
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
            assert_eq!(count(image, mode, 0.5, 1).0, expected, "{mode:?} on {image:?}");
        }
    }
}

#[test]
fn all_modes_count_as_the_cpu_does() {
    let mut rng = Rng::with_seed(5);
    for len in [1, 255, 256, 257, 1000, 70_001, 600_000] {
        let image: Vec<f32> = awkward_values(&mut rng, len).iter().map(|x| x % 1000.0).collect();
        let [min, max] =
            [f32::min, f32::max].map(|pick| image.iter().copied().fold(f32::NAN, pick));
        let threshold = rng.f32();
        let expected = image.iter().filter(|&&x| (x - min) / (max - min) > threshold).count();
        for mode in MODES {
            assert_eq!(count(&image, mode, threshold, 1).0 as usize, expected, "{mode:?}, {len}");
        }
    }
}

#[test]
fn f64_pixels_count_as_the_cpu_does() {
    let mut rng = Rng::with_seed(6);
    for len in [1, 2, 513, 70_001] {
        let image: Vec<f64> = (0..len).map(|_| 1e9 + rng.f64()).collect();
        let [min, max] =
            [f64::min, f64::max].map(|pick| image.iter().copied().fold(f64::NAN, pick));
        let threshold = rng.f64();
        let expected = image.iter().filter(|&&x| (x - min) / (max - min) > threshold).count();
        for mode in MODES {
            assert_eq!(count(&image, mode, threshold, 2).0 as usize, expected, "{mode:?}, {len}");
        }
    }
    assert_eq!(count(&[f64::MIN, -1e307, 1e307, f64::MAX], Mode::Fused, 0.5, 1).0, 2);
}

#[test]
fn repeating_allocates_nothing_more() {
    let image: Vec<f32> = (0..1000).map(|x| x as f32).collect();
    for mode in MODES {
        let ((first, once), (last, often)) =
            (count(&image, mode, 0.5, 1), count(&image, mode, 0.5, 9));
        assert_eq!((first, last), (500, 500));
        assert_eq!(often.allocations, once.allocations);
        assert_eq!(often.launches, 9 * once.launches);
        assert_eq!(often.bytes_to_device, 9 * once.bytes_to_device);
    }
}

#[test]
fn ramps_count_as_division_does_at_every_tenth() {
    for (min, max) in [(0, 255), (3, 253), (0, 65535), (1000, 61_000)] {
        let ramp: Vec<f32> = (min..=max).map(|x| x as f32).collect();
        let (min, max) = (min as f32, max as f32);
        for threshold in (0..=10_u8).map(|tenths| f32::from(tenths) / 10.0) {
            let expected = ramp.iter().filter(|&&x| (x - min) / (max - min) > threshold).count();
            for mode in MODES {
                let found = count(&ramp, mode, threshold, 1).0 as usize;
                assert_eq!(found, expected, "{mode:?}, {min} to {max}, above {threshold}");
            }
        }
    }
}
