//! The soft floats against the host's own.

use super::Rounding::{Down, Nearest, Up, Zero};
use super::*;
use crate::random::mix;

#[test]
fn nearest_matches_the_host_and_the_directed_modes_bracket_it() {
    type Soft = fn([f64; 3], Rounding) -> u64;
    type Native = fn([f64; 3]) -> f64;
    let cases: [(Soft, Native); 4] = [
        (|[a, b, c], mode| Format::F64.fma(a, b, c, mode), |[a, b, c]| a.mul_add(b, c)),
        (|[a, b, _], mode| Format::F64.mul(a, b, mode), |[a, b, _]| a * b),
        (|[a, b, _], mode| Format::F64.div(a, b, mode), |[a, b, _]| a / b),
        (|[a, ..], mode| Format::F64.sqrt(a.abs(), mode), |[a, ..]| a.abs().sqrt()),
    ];
    for seed in 0..30_000 {
        let mut inputs = [0, 1, 2].map(|i| f64::from_bits(mix(seed * 3 + i) >> (seed % 3 * 6)));
        if seed % 4 == 0 {
            inputs[2] = -(inputs[0] * inputs[1]);
        }
        for (soft, host) in cases.into_iter().filter(|(_, host)| !host(inputs).is_nan()) {
            assert_eq!(soft(inputs, Nearest), host(inputs).to_bits(), "{inputs:?}");
            let [down, up, zero] = [Down, Up, Zero].map(|m| f64::from_bits(soft(inputs, m)));
            assert!(down == host(inputs) || up == host(inputs), "{inputs:?}");
            assert!(up == down || up == down.next_up(), "{inputs:?}");
            assert_eq!(zero, if down.abs() < up.abs() { down } else { up }, "{inputs:?}");
        }
    }
}

#[test]
fn every_half_survives_a_round_trip() {
    for format in [Format::F16, Format::BF16] {
        for bits in (0..1 << 16).filter(|&bits| !format.value(bits).is_nan()) {
            assert_eq!(format.round(format.value(bits), Up), bits);
        }
    }
    assert_eq!(Format::F16.round(65520.0, Nearest), 0x7C00);
    assert_eq!(Format::F16.round(65520.0, Zero), 0x7BFF);
    assert_eq!(Format::F16.round(1e-30, Up), 1);
}
