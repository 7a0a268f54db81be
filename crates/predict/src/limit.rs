//! The resources that can bind a kernel, and the time that its use of them gives.

use std::ops::{Index, IndexMut};

/// A resource that a kernel can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// The bandwidth of the GPU's memory.
    Dram,
    /// The bandwidth of the cache that all multiprocessors share.
    L2,
    /// A multiprocessor's loads and stores, which go through its L1 cache and shared memory.
    L1,
    /// The four instructions that a multiprocessor can start in a clock.
    Issue,
    /// The pipe for `f32`, 16-bit floats and integer products.
    Fp32,
    /// The pipe for other integer arithmetic, and for comparisons.
    Integer,
    /// The pipe for `f64`.
    Fp64,
    /// The pipe for roots, exponentials and conversions.
    Special,
    /// The tensor cores.
    Tensor,
    /// Waiting for results, with too few warps to fill the time.
    Latency,
    /// What any launch takes.
    Launch,
}

use Limit::*;

/// Resources that work as one unit, so that only the busiest of them counts.
const UNITS: [&[Limit]; 4] =
    [&[Dram, L2], &[L1], &[Issue, Fp32, Integer, Fp64, Special, Tensor], &[Latency]];

impl Limit {
    /// Each of them.
    pub const ALL: [Limit; 11] =
        [Dram, L2, L1, Issue, Fp32, Integer, Fp64, Special, Tensor, Latency, Launch];

    /// Its name in JSON, and its name in a sentence.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Dram => ("dram", "DRAM"),
            L2 => ("l2", "L2"),
            L1 => ("l1", "L1 and shared memory"),
            Issue => ("issue", "instruction issue"),
            Fp32 => ("fp32", "the FP32 pipe"),
            Integer => ("integer", "the integer pipe"),
            Fp64 => ("fp64", "the FP64 pipe"),
            Special => ("special", "the special-function pipe"),
            Tensor => ("tensor", "the tensor cores"),
            Latency => ("latency", "latency"),
            Launch => ("launch", "launch overhead"),
        }
    }
}

/// For each limit, the seconds that some work would take if nothing else held it up.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand([f64; Limit::ALL.len()]);

impl Demand {
    pub(crate) fn add(&mut self, other: &Demand) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, more)| *sum += more);
    }

    pub(crate) fn scale(&mut self, limits: &[Limit], by: f64) {
        limits.iter().for_each(|&limit| self[limit] *= by);
    }

    /// Of these limits, the one with the most demand.
    pub(crate) fn tightest(&self, limits: &[Limit]) -> Limit {
        limits
            .iter()
            .copied()
            .reduce(|a, b| if self[b] > self[a] { b } else { a })
            .unwrap_or(Launch)
    }

    /// Units overlap, but not perfectly, so their times add as the sides of a right triangle do.
    fn overlapped(&self) -> f64 {
        UNITS.iter().map(|unit| self[self.tightest(unit)].powi(2)).sum::<f64>().sqrt()
    }

    /// The time for all of it.
    pub(crate) fn seconds(&self) -> f64 {
        self[Launch] + self.overlapped()
    }

    /// The seconds that are due to a part of it. Those of all parts add up to the whole, less launches.
    pub(crate) fn seconds_of(&self, part: &Demand) -> f64 {
        let weighted = UNITS.iter().map(|unit| self.tightest(unit)).map(|it| self[it] * part[it]);
        weighted.sum::<f64>() / self.overlapped().max(f64::MIN_POSITIVE)
    }
}

impl Index<Limit> for Demand {
    type Output = f64;

    fn index(&self, limit: Limit) -> &f64 {
        &self.0[limit as usize]
    }
}

impl IndexMut<Limit> for Demand {
    fn index_mut(&mut self, limit: Limit) -> &mut f64 {
        &mut self.0[limit as usize]
    }
}
