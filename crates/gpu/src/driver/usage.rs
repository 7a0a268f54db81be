//! Who is using which bytes of one allocation.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::driver::queue::{Mark, QueueId};

/// Past this many reads or writes by one stream, they are merged, which can only add waits.
const MAX_ENTRIES: usize = 64;

/// A read or a write of some bytes of an allocation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Access {
    pub bytes: Range<usize>,
    pub writes: bool,
}

impl Access {
    /// What a free does to an allocation.
    pub const EVERYTHING: Self = Self { bytes: 0..usize::MAX, writes: true };

    #[inline]
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.bytes.start.max(other.bytes.start) < self.bytes.end.min(other.bytes.end)
    }

    /// Whether it conflicts with any of `others`.
    #[inline]
    pub fn meets(&self, others: &[Self]) -> bool {
        others.iter().any(|other| self.conflicts_with(other))
    }
}

/// The queued work and the host's accesses that touch an allocation.
#[derive(Debug, Default)]
pub(crate) struct Usage {
    /// The queued reads, and then the queued writes.
    queued: [Ranges; 2],
    /// Work that some thread is giving to the driver at this moment.
    pub issuing: Vec<Access>,
    pub guards: Vec<Access>,
}

impl Usage {
    /// The queued work that conflicts with `access`.
    #[inline]
    pub fn conflicts(&self, access: &Access) -> impl Iterator<Item = Mark> {
        let kinds = self.queued[usize::from(!access.writes)..].iter();
        kinds.flat_map(|ranges| ranges.meeting(&access.bytes)).map(|(_, mark)| mark)
    }

    /// Notes queued work, which the caller has ordered after all that it conflicts with.
    #[inline]
    pub fn add(&mut self, access: &Access, mark: Mark) {
        if access.writes {
            // Whatever must wait for the work that this one covers must wait for this one too.
            let own = Key::new(&access.bytes, mark.queue);
            let covers = |key: &Key| own.start <= key.start && key.end <= own.end;
            self.queued[0].remove(&access.bytes, |key, _| covers(key));
            self.queued[1].remove(&access.bytes, |key, _| covers(key) && *key != own);
        }
        self.note(access, mark);
    }

    /// Notes queued work, and forgets no other.
    #[inline]
    pub fn note(&mut self, access: &Access, mark: Mark) {
        self.queued[usize::from(access.writes)].insert(&access.bytes, mark);
    }

    /// Forgets finished work: all that conflicts with `access`, and now and then the rest.
    #[inline]
    pub fn tidy(&mut self, access: &Access, is_done: impl Fn(Mark) -> bool) {
        for (writes, ranges) in [false, true].into_iter().zip(&mut self.queued) {
            if ranges.counts.len() >= 2 * ranges.kept.max(MAX_ENTRIES / 2) {
                ranges.compact(&is_done);
            } else if ranges.counts.len() > 1 && (writes || access.writes) {
                ranges.remove(&access.bytes, |_, mark| is_done(mark));
            }
        }
    }
}

/// Ranges of about the same length are neighbours, in order of their starts. So a search looks at
/// few besides those that it finds, however many streams use the allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The logarithm of the length, rounded down.
    scale: u32,
    start: usize,
    end: usize,
    queue: QueueId,
}

impl Key {
    #[inline]
    fn new(bytes: &Range<usize>, queue: QueueId) -> Self {
        Self { scale: bytes.len().max(1).ilog2(), start: bytes.start, end: bytes.end, queue }
    }
}

/// Ranges of bytes, each with a stream's latest operation on it.
#[derive(Debug, Default)]
struct Ranges {
    counts: BTreeMap<Key, u64>,
    /// A bit for each scale that `counts` may have.
    scales: u64,
    /// How many were left by the last compaction.
    kept: usize,
}

impl Ranges {
    #[inline]
    fn insert(&mut self, bytes: &Range<usize>, mark: Mark) {
        if !bytes.is_empty() {
            let key = Key::new(bytes, mark.queue);
            self.scales |= 1 << key.scale;
            self.counts.insert(key, mark.count);
        }
    }

    /// The keys to search for the ranges that meet `bytes`.
    #[inline]
    fn near(&self, bytes: &Range<usize>) -> impl Iterator<Item = Range<Key>> + use<> {
        let Range { start, end } = *bytes;
        let mut scales = if start < end { self.scales } else { 0 };
        std::iter::from_fn(move || {
            let scale = (scales != 0).then(|| scales.trailing_zeros())?;
            scales &= scales - 1;
            let at = |start| Key { scale, start, end: 0, queue: QueueId(0) };
            Some(at(start.saturating_sub(2 << scale))..at(end))
        })
    }

    #[inline]
    fn meeting(&self, bytes: &Range<usize>) -> impl Iterator<Item = (&Key, Mark)> {
        let near = self.near(bytes).flat_map(|keys| self.counts.range(keys));
        near.filter(|(key, _)| key.end > bytes.start)
            .map(|(key, &count)| (key, Mark { queue: key.queue, count }))
    }

    /// Removes the ranges near `bytes` that pass `test`.
    #[inline]
    fn remove(&mut self, bytes: &Range<usize>, test: impl Fn(&Key, Mark) -> bool) {
        for keys in self.near(bytes) {
            let test =
                |key: &Key, &mut count: &mut u64| test(key, Mark { queue: key.queue, count });
            self.counts.extract_if(keys, test).for_each(drop);
        }
    }

    #[cold]
    fn compact(&mut self, is_done: impl Fn(Mark) -> bool) {
        let old = std::mem::take(self).counts.into_iter();
        let mut left: Vec<_> = old
            .map(|(key, count)| (key.start..key.end, Mark { queue: key.queue, count }))
            .filter(|(_, mark)| !is_done(*mark))
            .collect();
        left.sort_by_key(|(_, mark)| (mark.queue, mark.count));
        for same in left.chunk_by(|(_, a), (_, b)| a.queue == b.queue) {
            if same.len() < MAX_ENTRIES {
                same.iter().for_each(|(bytes, mark)| self.insert(bytes, *mark));
            } else {
                let hull = |a: Range<usize>, (b, _): &(Range<usize>, _)| {
                    a.start.min(b.start)..a.end.max(b.end)
                };
                let (last, mark) = same[same.len() - 1].clone();
                self.insert(&same.iter().fold(last, hull), mark);
            }
        }
        self.kept = self.counts.len();
    }
}
