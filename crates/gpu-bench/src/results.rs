//! All the measurements of a run, and the ceiling of each.

use gpu::Backend;

use crate::ceilings::{DEVICE_COPY, PINNED_IN, PINNED_OUT};
use crate::measurement::{Kind, MEDIAN, Measurement, Pick};

/// All that the benchmark measured.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Results {
    /// The back end. The simulator's times say nothing about a GPU.
    pub backend: Backend,
    /// Our own cases.
    pub measurements: Vec<Measurement>,
    /// Other programs' cases, from the same machine.
    pub peers: Vec<Measurement>,
    /// What did not fit the time or the memory, in words.
    pub left_out: Vec<String>,
}

impl Results {
    /// No measurements yet.
    pub fn new(backend: Backend) -> Self {
        Self { backend, measurements: Vec::new(), peers: Vec::new(), left_out: Vec::new() }
    }

    pub(crate) fn find(&self, name: &str, array_bytes: usize) -> Option<&Measurement> {
        self.measurements.iter().find(|it| it.name == name && it.array_bytes == array_bytes)
    }

    /// The speed of a kernel or a mode, as a share of its ceiling at the same size.
    pub fn share_of_ceiling(&self, case: &Measurement) -> Option<f64> {
        Some(self.ceiling(case, MEDIAN)? / MEDIAN(case))
    }

    /// The seconds that a kernel or a mode would take at its ceiling.
    pub(crate) fn ceiling(&self, case: &Measurement, pick: Pick) -> Option<f64> {
        let seconds = |name| self.find(name, case.array_bytes).map(pick);
        let least = match case.kind {
            Kind::Kernel => {
                seconds(DEVICE_COPY)? * case.bytes_moved as f64 / (2 * case.array_bytes) as f64
            }
            // Two arrays go in while one comes out, and the link carries both ways at once.
            Kind::EndToEnd => (2.0 * seconds(PINNED_IN)?).max(seconds(PINNED_OUT)?),
            _ => return None,
        };
        Some(least)
    }
}
