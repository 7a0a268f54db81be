//! The speed targets, as ratios within one run.

use gpu::Backend;

use crate::ceilings::{DEVICE_COPY, PINNED_IN, PINNED_OUT};
use crate::measurement::{FAST, Kind, MEDIAN, Measurement, Pick, SLOW, Verdict};
use crate::{KIB, MIB, Results};

/// The case of the best add kernel.
pub const TUNED_ADD: &str = "tuned_add";
/// The case of an add from pinned memory, in overlapping chunks.
pub const OVERLAPPED: &str = "overlapped";
/// The case of the host's time for a `launch!`, on arrays of 1 KiB.
pub const TYPED_LAUNCH: &str = "typed launch";
/// The baseline of [`TYPED_LAUNCH`].
pub const RAW_LAUNCH: &str = "raw cuLaunchKernel";

/// The cases that the targets compare.
pub(crate) const CASES: [&str; 7] =
    [DEVICE_COPY, PINNED_IN, PINNED_OUT, TUNED_ADD, OVERLAPPED, TYPED_LAUNCH, RAW_LAUNCH];

/// The array size that the targets are stated for.
pub(crate) const SIZE: usize = 256 * MIB;

/// Our speed over something else's, and the least that it should be.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// What is compared.
    pub name: &'static str,
    /// Of the medians. `None` without the peer that it needs.
    pub ratio: Option<f64>,
    /// The least and the greatest ratio that the spreads allow.
    pub range: Option<[f64; 2]>,
    /// The least ratio that meets the target.
    pub goal: f64,
    /// Given only on a GPU, with arrays of 256 MiB.
    pub verdict: Option<Verdict>,
}

impl Results {
    /// The targets at 256 MiB an array, or at the largest size of a run that stops short of that.
    pub fn targets(&self) -> Vec<Target> {
        let size = self.target_size();
        let best_peer = |kind: Kind, pick: Pick| {
            let peers = self.peers.iter().filter(|it| it.kind == kind && it.array_bytes == size);
            peers.map(pick).reduce(f64::min)
        };
        let (tuned, overlapped) = (self.find(TUNED_ADD, size), self.find(OVERLAPPED, size));
        let (typed, raw) = (self.find(TYPED_LAUNCH, KIB), self.find(RAW_LAUNCH, KIB));
        let judged = self.backend == Backend::Cuda && size == SIZE;
        let target =
            |name, goal, ours: Option<&Measurement>, theirs: &dyn Fn(Pick) -> Option<f64>| {
                let ratio = |our: Pick, their: Pick| Some(theirs(their)? / our(ours?));
                let range = ratio(SLOW, FAST).zip(ratio(FAST, SLOW)).map(<[f64; 2]>::from);
                let verdict = range.filter(|_| judged).map(|range| Verdict::of(range, goal));
                Target { name, ratio: ratio(MEDIAN, MEDIAN), range, goal, verdict }
            };
        vec![
            target("tuned add over the best peer", 1.0, tuned, &|it| best_peer(Kind::Kernel, it)),
            target("tuned add over the device copy", 0.95, tuned, &|it| self.ceiling(tuned?, it)),
            target("overlapped add over the link", 0.9, overlapped, &|it| {
                self.ceiling(overlapped?, it)
            }),
            target("overlapped add over the textbook program", 3.0, overlapped, &|it| {
                best_peer(Kind::EndToEnd, it)
            }),
            target("typed launch over a raw one", 1.0 / 1.05, typed, &|it| raw.map(it)),
        ]
    }

    pub(crate) fn target_size(&self) -> usize {
        self.measurements.iter().map(|it| it.array_bytes).max().unwrap_or(0).min(SIZE)
    }
}
