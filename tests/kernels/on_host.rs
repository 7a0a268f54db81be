//! The kernels' libraries, called on the host. These tests need no kernel compiler.

use cuda_std::FloatExt;
use gpu_algorithm_kernels::{Philox, philox};
use gpu_kernel::tensor::Tf32;

use crate::reference;

/// These are Random123's known answers for Philox4x32-10.
#[test]
fn philox_gives_its_published_vectors() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    let digits_of_pi = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
    let words = philox(digits_of_pi, [0xa409_3822, 0x299f_31d0]);
    assert_eq!(words, [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]);
    assert_eq!(Philox::new(0, 0).f32(), 0x66_27e8 as f32 / 16_777_216.0);
    assert_eq!(Philox::new(0, 0).f64(), (0x6627_e8d5_e169_c58d_u64 >> 11) as f64 / 2_f64.powi(53));
}

#[test]
fn the_host_has_inv_norm_cdf_too() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let small = random.f64() * 2_f64.powi(-random.i32(0..1000));
        for p in [random.f64(), small, 0.5 + small / 2.0] {
            let (got, expected) = (p.inv_norm_cdf(), reference::inv_norm_cdf(p));
            assert!((got - expected).abs() <= 1e-14 * expected.abs(), "{p:e}: {got}, {expected}");
        }
    }
    let ends = [0.0_f32, 0.5, 1.0].map(FloatExt::inv_norm_cdf);
    assert_eq!(ends, [-f32::INFINITY, 0.0, f32::INFINITY]);
    assert!([-0.1, 1.1, f64::NAN].iter().all(|p| p.inv_norm_cdf().is_nan()));
}

#[test]
fn the_hosts_sinpi_and_cospi_have_the_zeros_of_ieee_754() {
    for x in [0.0_f64, 1.0, 2.0, 3.0, 1e300] {
        assert_eq!([x, -x].map(|x| x.sinpi().to_bits()), [0.0, -0.0].map(f64::to_bits), "{x}");
    }
    for x in [0.5_f32, 1.5, 2.5, 3.5] {
        assert_eq!([x, -x].map(|x| x.cospi().to_bits()), [0, 0], "{x}");
    }
}

#[test]
fn tf32_rounds_ties_away_from_zero() {
    let rounded = |bits: u32| f32::from(Tf32::from(f32::from_bits(bits))).to_bits();
    assert_eq!(rounded(0x3f80_0fff), 0x3f80_0000);
    assert_eq!(rounded(0xbf80_1000), 0xbf80_2000);
    assert_eq!(rounded(0x7f80_0000), 0x7f80_0000);
    assert_eq!(rounded(0x7f80_0001), 0x7fc0_0000);
}

#[test]
fn tf32_prints_and_compares_as_its_value() {
    assert_eq!(format!("{:?}", Tf32::from(2049.0)), "2050.0");
    assert_eq!(Tf32::from(-0.0), Tf32::from(0.0));
    assert_ne!(Tf32::from(f32::NAN), Tf32::from(f32::NAN));
}
