//! The project's speed targets, as ratios within one run.

use std::fmt;

use super::ceilings::CPU_ADD;
use super::kernels::TUNED_ADD;
use super::launch::{RAW, TYPED};
use super::modes::OVERLAPPED;
use super::{KIB, Kind, MIB, Measurement, Results};
use crate::gpu::{Backend, Bytes};

/// The array size that the targets are stated for.
const SIZE: usize = 256 * MIB;

/// Our speed over something else's, and the least that it should be.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// What is compared.
    pub name: &'static str,
    /// `None` without the peer that it needs.
    pub ratio: Option<f64>,
    /// The least ratio that meets the target.
    pub goal: f64,
    /// Judged only on a GPU, with arrays of 256 MiB.
    pub met: Option<bool>,
}

impl Results {
    /// The targets at 256 MiB an array, or at the largest size of a run that stops short of that.
    pub fn targets(&self) -> Vec<Target> {
        let size = self.target_size();
        let best_peer = |kind| {
            let peers = self.peers.iter().filter(|it| it.kind == kind && it.array_bytes == size);
            peers.min_by_key(|it| it.median)
        };
        let (tuned, overlapped) = (self.find(TUNED_ADD, size), self.find(OVERLAPPED, size));
        let share = |case: Option<&Measurement>| self.share_of_ceiling(case?);
        let textbook = best_peer(Kind::EndToEnd);
        let judged = self.backend == Backend::Cuda && size == SIZE;
        let (typed, raw) = (self.find(TYPED, KIB), self.find(RAW, KIB));
        [
            ("tuned add over the best peer", speed(tuned, best_peer(Kind::Kernel)), 1.0),
            ("tuned add over the device copy", share(tuned), 0.95),
            ("overlapped add over the link", share(overlapped), 0.9),
            ("overlapped add over the textbook program", speed(overlapped, textbook), 3.0),
            ("typed launch over a raw one", speed(typed, raw), 1.0 / 1.05),
        ]
        .map(|(name, ratio, goal)| {
            let met = ratio.filter(|_| judged).map(|ratio| ratio >= goal);
            Target { name, ratio, goal, met }
        })
        .into()
    }

    fn target_size(&self) -> usize {
        self.measurements.iter().map(|it| it.array_bytes).max().unwrap_or(0).min(SIZE)
    }

    pub(super) fn write_targets(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.target_size();
        let title = format!("Speed ratios at {} an array", Bytes(size as u64));
        write!(f, "{title:44} ratio  target")?;
        for Target { name, ratio, goal, met } in self.targets() {
            let verdict = match (ratio, met) {
                (None, _) => "needs --peers",
                (_, Some(true)) => "met",
                (_, Some(false)) => "MISSED",
                _ if self.backend == Backend::Sim => "not judged: this is the simulator",
                _ => "not judged: the target is for 256 MiB",
            };
            let ratio = ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.3}"));
            write!(f, "\n  {name:41} {ratio:>6} {goal:>7.3}  {verdict}")?;
        }
        match speed(self.find(CPU_ADD, size), self.find(TUNED_ADD, size)) {
            Some(ratio) if self.backend == Backend::Sim => {
                write!(f, "\n\nThe simulated tuned add takes {ratio:.2}× the time of one CPU core.")
            }
            _ => Ok(()),
        }
    }
}

fn speed(ours: Option<&Measurement>, theirs: Option<&Measurement>) -> Option<f64> {
    Some(theirs?.median.div_duration_f64(ours?.median))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::super::ceilings::{DEVICE_COPY, PINNED_IN, PINNED_OUT};
    use super::*;

    fn case(name: &str, kind: Kind, array_bytes: usize, micros: u64) -> Measurement {
        let (name, median) = (name.to_owned(), Duration::from_micros(micros));
        let bytes_moved = 3 * array_bytes;
        Measurement { name, kind, array_bytes, bytes_moved, median, min: median, max: median }
    }

    /// Made-up times, each just on one side of its target.
    fn verdicts(slower: u64, with_peers: bool) -> Vec<Option<bool>> {
        let measurements = vec![
            case(DEVICE_COPY, Kind::Copy, SIZE, 634),
            case(PINNED_IN, Kind::Copy, SIZE, 4501),
            case(PINNED_OUT, Kind::Copy, SIZE, 4000),
            case(TUNED_ADD, Kind::Kernel, SIZE, 1000 + slower),
            case(TUNED_ADD, Kind::Kernel, 4 * SIZE, 1),
            case(OVERLAPPED, Kind::EndToEnd, SIZE, 10_000 + slower),
            case(RAW, Kind::Launch, KIB, 1000),
            case(TYPED, Kind::Launch, KIB, 1049 + slower),
        ];
        let mut peers = vec![
            case("slower", Kind::Kernel, SIZE, 2000),
            case("best", Kind::Kernel, SIZE, 1001),
            case("at another size", Kind::Kernel, KIB, 1),
            case("not an add", Kind::Copy, SIZE, 1),
            case("textbook", Kind::EndToEnd, SIZE, 30_001),
        ];
        peers.retain(|_| with_peers);
        let results = Results { backend: Backend::Cuda, measurements, peers };
        results.targets().iter().map(|target| target.met).collect()
    }

    #[test]
    fn a_gpu_is_judged_at_the_stated_size_and_limits() {
        assert_eq!(verdicts(0, true), [Some(true); 5]);
        assert_eq!(verdicts(3, true), [Some(false); 5]);
    }

    #[test]
    fn a_target_is_not_judged_without_its_peer() {
        assert_eq!(verdicts(0, false), [None, Some(true), Some(true), None, Some(true)]);
    }
}
