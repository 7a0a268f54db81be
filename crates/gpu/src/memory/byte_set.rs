//! Sets of bytes, held as runs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::driver::lock;

/// A set of one allocation's bytes.
pub(crate) struct ByteSet {
    /// Each run's end, by its start.
    runs: Mutex<BTreeMap<usize, usize>>,
    /// Spares most launches the lock.
    has_any: AtomicBool,
}

impl ByteSet {
    /// The runs do not overlap.
    pub fn of(runs: impl IntoIterator<Item = Range<usize>>) -> Self {
        let runs = runs.into_iter().filter(|run| !run.is_empty()).map(|run| (run.start, run.end));
        let runs: BTreeMap<_, _> = runs.collect();
        Self { has_any: AtomicBool::new(!runs.is_empty()), runs: Mutex::new(runs) }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_any.load(Ordering::Acquire)
    }

    #[inline]
    pub fn remove(&self, bytes: &Range<usize>) {
        if self.is_empty() {
            return;
        }
        let mut runs = lock(&self.runs);
        for run in meeting(&runs, bytes) {
            runs.remove(&run.start);
            let left = [(run.start, bytes.start), (bytes.end, run.end)];
            runs.extend(left.into_iter().filter(|(start, end)| start < end));
        }
        self.has_any.store(!runs.is_empty(), Ordering::Release);
    }

    /// The parts of `bytes` that are in the set.
    #[inline]
    pub fn among(&self, bytes: &Range<usize>) -> Vec<Range<usize>> {
        if self.is_empty() {
            return Vec::new();
        }
        let runs = meeting(&lock(&self.runs), bytes).into_iter();
        runs.map(|run| run.start.max(bytes.start)..run.end.min(bytes.end)).collect()
    }
}

/// The runs that have any of `bytes`.
fn meeting(runs: &BTreeMap<usize, usize>, bytes: &Range<usize>) -> Vec<Range<usize>> {
    let earlier = runs.range(..bytes.end).rev().map(|(&start, &end)| start..end);
    earlier.take_while(|run| run.end > bytes.start && !bytes.is_empty()).collect()
}
