//! Finds two operations that touch the same bytes with nothing to order them.
//!
//! Order comes from the clocks that operations got when they were issued, so the answer does not
//! depend on the schedule: whichever of the two runs second finds the first.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use ptx_vm::{Access, Extent, Kernel, Touch};

use crate::call_site::CallSite;
use crate::schedule::StreamName;

const ACCESSES: [Access; 3] = [Access::Write, Access::Read, Access::Atomic];

/// How many of a queue's uses of one allocation are kept while the host waits for none of them.
const HISTORY: usize = 1024;

/// A write of a whole allocation, which is how its beginning and its end count in a race.
pub(crate) fn whole(extent: Extent) -> [Touch; 1] {
    [Touch { range: 0..extent.size, access: Access::Write, site: 0 }]
}

/// An operation, as a finding names it.
#[derive(Clone)]
pub(crate) struct User {
    pub site: CallSite,
    pub kernel: Option<Arc<Kernel>>,
    /// `None` for a call that acts at once.
    pub stream: Option<StreamName>,
    /// Its place in the order of issue.
    pub issued: u64,
}

impl User {
    pub fn seems_blocking(&self) -> bool {
        let call = self.site.call;
        (call.starts_with("cuMemcpy") || call.starts_with("cuMemset")) && !call.ends_with("Async")
    }
}

/// One side of a race.
pub(crate) struct Party {
    pub user: User,
    pub access: Access,
    /// The place in the kernel.
    pub code: u32,
}

/// Two uses of the same bytes with no order between them.
pub(crate) struct Race {
    pub extent: Extent,
    pub bytes: Range<u64>,
    pub parties: [Party; 2],
}

/// What one operation did to one allocation.
pub(crate) struct Use {
    user: User,
    /// For each of [`ACCESSES`], sorted and disjoint.
    touches: [Vec<Touch>; 3],
    /// From the first byte that it touched to the last.
    span: Range<u64>,
}

impl Use {
    pub fn new(user: User, touches: impl IntoIterator<Item = Touch>) -> Self {
        let mut sorted = [const { Vec::new() }; 3];
        let (mut start, mut end) = (u64::MAX, 0);
        for touch in touches {
            (start, end) = (start.min(touch.range.start), end.max(touch.range.end));
            sorted[ACCESSES.iter().position(|&access| access == touch.access).unwrap_or(0)]
                .push(touch);
        }
        Self { user, touches: sorted, span: start.min(end)..end }
    }

    fn changes(&self) -> bool {
        let [writes, _, atomics] = &self.touches;
        !writes.is_empty() || !atomics.is_empty()
    }

    /// The first bytes that both use, unless both only read them or both update them atomically.
    fn conflict<'a>(&'a self, other: &'a Self) -> Option<(Range<u64>, [Party; 2])> {
        if self.span.end <= other.span.start || other.span.end <= self.span.start {
            return None;
        }
        let pairs = (0..3).flat_map(|ours| (0..3).map(move |theirs| (ours, theirs)));
        let (ours, theirs) = pairs
            .filter(|&(ours, theirs)| ours != theirs || ACCESSES[ours] == Access::Write)
            .find_map(|(ours, theirs)| overlap(&self.touches[ours], &other.touches[theirs]))?;
        let bytes = ours.range.start.max(theirs.range.start)..ours.range.end.min(theirs.range.end);
        let party = |by: &Self, touch: &Touch| Party {
            user: by.user.clone(),
            access: touch.access,
            code: touch.site,
        };
        Some((bytes, [party(self, ours), party(other, theirs)]))
    }
}

fn overlap<'a>(mut left: &'a [Touch], mut right: &'a [Touch]) -> Option<(&'a Touch, &'a Touch)> {
    loop {
        let (a, b) = (left.first()?, right.first()?);
        if a.range.end <= b.range.start {
            left = &left[1..];
        } else if b.range.end <= a.range.start {
            right = &right[1..];
        } else {
            return Some((a, b));
        }
    }
}

/// A queue's uses of an allocation.
#[derive(Default)]
struct History {
    /// Oldest first, each with its number in the queue.
    uses: VecDeque<(u64, Use)>,
    /// From the first byte that any touched to the last.
    span: Range<u64>,
    /// Whether any did more than read.
    changes: bool,
}

/// The histories of one allocation, by queue.
#[derive(Default)]
struct Histories {
    of_queue: BTreeMap<usize, History>,
    /// The start and the queue of each, filed by [`History::kind`]. With many streams on one
    /// allocation, a use then meets only those that are near it.
    index: BTreeMap<(bool, u64), BTreeSet<(u64, usize)>>,
}

impl History {
    /// Whether it changes bytes, and a bound on the length of its span.
    fn kind(&self) -> (bool, u64) {
        (self.changes, (self.span.end - self.span.start).next_power_of_two())
    }
}

impl Histories {
    /// The queues whose uses could conflict with `new`, in order.
    fn near(&self, new: &Use) -> Vec<usize> {
        let kinds = self.index.iter().filter(|((changes, _), _)| *changes || new.changes());
        let near = kinds.flat_map(|((_, length), starts)| {
            starts.range((new.span.start.saturating_sub(*length), 0)..(new.span.end, 0))
        });
        let mut queues: Vec<_> = near.map(|&(_, queue)| queue).collect();
        queues.sort_unstable();
        queues
    }

    /// A queue's uses, with its history made to cover `new` as well.
    fn widen(&mut self, queue: usize, new: &Use) -> &mut VecDeque<(u64, Use)> {
        let blank = || History { span: new.span.clone(), ..History::default() };
        let history = self.of_queue.entry(queue).or_insert_with(blank);
        if let Some(starts) = self.index.get_mut(&history.kind()) {
            starts.remove(&(history.span.start, queue));
        }
        history.span = history.span.start.min(new.span.start)..history.span.end.max(new.span.end);
        history.changes |= new.changes();
        self.index.entry(history.kind()).or_default().insert((history.span.start, queue));
        &mut history.uses
    }
}

/// The uses that something could still race with, by allocation.
#[derive(Default)]
pub(crate) struct Races(BTreeMap<u64, Histories>);

impl Races {
    /// A conflict between `new` and a use that it does not follow. `follows` says how many of a
    /// queue's jobs it does.
    pub fn check(&self, extent: Extent, new: &Use, follows: impl Fn(usize) -> u64) -> Option<Race> {
        let histories = self.0.get(&extent.address)?;
        let mut unordered = histories.near(new).into_iter().flat_map(|queue| {
            let (history, ordered) = (&histories.of_queue[&queue].uses, follows(queue));
            history.iter().rev().take_while(move |(number, _)| *number > ordered)
        });
        let (bytes, parties) = unordered.find_map(|(_, old)| {
            if old.user.issued < new.user.issued { old.conflict(new) } else { new.conflict(old) }
        })?;
        Some(Race { extent, bytes, parties })
    }

    /// Remembers a queue's use number `number`, and now and then forgets those up to `settled`.
    pub fn record(
        &mut self,
        address: u64,
        queue: usize,
        number: u64,
        new: Use,
        settled: impl FnOnce() -> u64,
    ) {
        /// How far back to look for a repeat, which keeps a loop's history short.
        const RECENT: usize = 16;
        let history = self.0.entry(address).or_default().widen(queue, &new);
        if history.len() % RECENT == RECENT - 1 {
            let settled = settled();
            while history.pop_front_if(|(number, _)| *number <= settled).is_some() {}
        }
        // Whatever races with the earlier of two like uses races with the later too.
        let repeat =
            history.iter().rev().take(RECENT).position(|(_, old)| old.touches == new.touches);
        if let Some(back) = repeat {
            history.remove(history.len() - 1 - back);
        }
        if history.len() == HISTORY {
            history.pop_front();
        }
        history.push_back((number, new));
    }

    pub fn forget(&mut self, address: u64) {
        self.0.remove(&address);
    }
}
