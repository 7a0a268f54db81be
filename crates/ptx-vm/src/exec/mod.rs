//! The executor. It runs a whole block at a time: each op is applied to all threads that stand at
//! it, on values that are kept as one number, as a linear function, or as a column.

mod access;
mod barrier;
mod block;
mod builtins;
mod calls;
mod checked;
mod grid;
pub(crate) mod lanes;
mod linear;
mod moves;
mod printf;
mod region;
pub(crate) mod runs;
mod schedule;
mod unit;
mod warp;

pub(crate) use grid::launch;

use crate::check::GridChecks;
use crate::program::Entry;
use crate::{FindingKind, Launch, Memory, Party};

/// What all of a launch's blocks share.
struct Job<'a> {
    entry: &'a Entry,
    launch: &'a Launch,
    memory: &'a Memory,
    shape: lanes::Shape,
    order: grid::Order,
}

impl Job<'_> {
    /// Names a thread of the block that started as number `serial`.
    fn party(&self, serial: u64, lane: usize, site: u32) -> Party {
        let thread = self.shape.thread(lane).map(|index| index as u32);
        Party { block: self.order.block(serial), thread, site: self.entry.code.sites.get(site) }
    }
}

/// What the blocks on one host thread share.
#[derive(Default)]
struct Worker {
    mapped: region::Mapped,
    checks: Option<GridChecks>,
    /// What was printed, and by which block.
    printed: Vec<(u64, Vec<u8>)>,
    printed_bytes: usize,
    /// The steps since a block last finished.
    steps: u64,
    /// What kernels' clocks showed then.
    clock: u64,
}

/// A finding in the op that is running, in one of its lanes.
struct Fault {
    lane: usize,
    kind: FindingKind,
}

type Result<T = ()> = std::result::Result<T, Box<Fault>>;

#[cold]
fn fault<T>(lane: usize, kind: FindingKind) -> Result<T> {
    Err(Box::new(Fault { lane, kind }))
}
