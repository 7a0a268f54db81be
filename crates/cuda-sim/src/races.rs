//! Finds two operations that touch the same bytes with nothing to order them.
//!
//! Order comes from the clocks that operations got when they were issued, so the answer does not
//! depend on the schedule: whichever of the two runs second finds the first.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use ptx_vm::{Access, Extent, Kernel, Touch};

use crate::args::Status;
use crate::clock::Clock;
use crate::finding::Finding;
use crate::schedule::StreamName;
use crate::site::Site;

const ACCESSES: [Access; 3] = [Access::Write, Access::Read, Access::Atomic];

/// How many of a lane's uses of one allocation are kept while the host waits for none of them.
const HISTORY: usize = 1024;

/// An operation, as a finding names it.
#[derive(Clone)]
pub(crate) struct User {
    pub site: Site,
    pub kernel: Option<Kernel>,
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

/// What one operation did to one allocation.
pub(crate) struct Use {
    user: User,
    /// For each of [`ACCESSES`], sorted and disjoint.
    touches: [Vec<Touch>; 3],
}

impl Use {
    pub fn new(user: User, touches: impl IntoIterator<Item = Touch>) -> Self {
        let mut sorted = [const { Vec::new() }; 3];
        for touch in touches {
            sorted[ACCESSES.iter().position(|&access| access == touch.access).unwrap_or(0)]
                .push(touch);
        }
        Self { user, touches: sorted }
    }

    /// The first bytes that both use, unless both only read them or both update them atomically.
    fn conflict<'a>(&'a self, other: &'a Self) -> Option<(Range<u64>, [Party; 2])> {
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

/// A lane's uses of an allocation, oldest first, each with its number in the lane.
type History = VecDeque<(u64, Use)>;

/// The uses that something could still race with, by allocation and then by lane.
#[derive(Default)]
pub(crate) struct Races(BTreeMap<u64, BTreeMap<usize, History>>);

impl Races {
    /// Raises a finding if `new`, which comes after `clock`, conflicts with a use outside it.
    pub fn check(&self, extent: Extent, new: &Use, clock: &Clock) -> Status {
        let lanes = self.0.get(&extent.address).into_iter().flatten();
        let mut unordered = lanes.flat_map(|(&lane, history)| {
            history.iter().rev().take_while(move |(number, _)| *number > clock.get(lane))
        });
        let conflict = unordered.find_map(|(_, old)| {
            if old.user.issued < new.user.issued { old.conflict(new) } else { new.conflict(old) }
        });
        conflict.map_or(Ok(()), |(bytes, parties)| {
            Err(Finding::StreamRace { extent, bytes, parties }.raise(&new.user.site))
        })
    }

    /// Remembers a lane's use number `number`, and forgets those up to `settled`.
    pub fn record(&mut self, address: u64, lane: usize, number: u64, new: Use, settled: u64) {
        /// How far back to look for a repeat, which keeps a loop's history short.
        const RECENT: usize = 16;
        let history = self.0.entry(address).or_default().entry(lane).or_default();
        while history.pop_front_if(|(number, _)| *number <= settled).is_some() {}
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
