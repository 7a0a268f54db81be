//! Prices an Asian call option, which pays on a share's average price, from random paths.

use core::f32::consts::TAU;

use gpu_kernel::{Out, Plain, kernel};

/// The option, and how its share moves.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Contract {
    /// The share's price today.
    pub spot: f32,
    /// The average price above which the option pays.
    pub strike: f32,
    /// The mean of a step's log return.
    pub drift: f32,
    /// The standard deviation of a step's log return.
    pub spread: f32,
    /// The steps in a path: an even number.
    pub steps: u32,
}

/// Follows one path in each thread, and stores what the option pays on it.
#[kernel]
pub fn monte_carlo(contract: Contract, payoffs: Out<f32>) {
    let Some((path, payoff)) = payoffs.mine() else { return };
    let mut random = Random::new(path as u32);
    let (mut price, mut total) = (contract.spot, 0.0);
    for _ in 0..contract.steps / 2 {
        // The Box-Muller transform makes two normal numbers from two uniform ones.
        let radius = (-2.0 * random.uniform().ln()).sqrt();
        let (sin, cos) = (TAU * random.uniform()).sin_cos();
        for normal in [radius * sin, radius * cos] {
            price *= (contract.drift + contract.spread * normal).exp();
            total += price;
        }
    }
    *payoff = (total / contract.steps as f32 - contract.strike).max(0.0);
}

/// A permuted congruential generator. The host uses it too, to follow the same paths.
#[derive(Debug)]
pub struct Random {
    state: u32,
    increment: u32,
}

impl Random {
    /// The sequence of this number.
    pub fn new(sequence: u32) -> Self {
        Self { state: sequence.wrapping_mul(0x9e37_79b9), increment: sequence << 1 | 1 }
    }

    /// A number above 0, and at most 1.
    pub fn uniform(&mut self) -> f32 {
        self.state = self.state.wrapping_mul(747_796_405).wrapping_add(self.increment);
        let mixed = (self.state >> ((self.state >> 28) + 4) ^ self.state).wrapping_mul(277_803_737);
        (((mixed >> 22 ^ mixed) >> 8) + 1) as f32 * (1.0 / 16_777_216.0)
    }
}
