//! The executor. It runs a whole block at a time, applying each op to all threads that stand at it.
//!
//! # Model
//!
//! As on sm_70 and later, threads are independent: a warp is together only where the PTX makes it
//! so. The executor still keeps threads together wherever it can, because that is its speed. Each
//! op takes effect at once and memory is never reordered, so a missing barrier or fence shows only
//! in the [checks](crate::check), or where they let warps drift apart.
//!
//! # Terms
//!
//! - An *op* is a decoded instruction, or part of one. A *site* is the instruction that it is from.
//! - A *lane* is a thread, by its index in its block. A *mask* is a set of lanes.
//! - The *active* lanes are those that run now. The others wait in *groups*, one for each op.
//! - A *frame* is one call's registers and local memory, for all lanes that made the call together.
//! - The *SIMT state* is the active lanes and their frame's registers. A register's value is *uniform*
//!   (one number), *linear* (in the thread's index) or a *column* (a number for each lane).
//! - A *region* is one allocation, shared array or frame. A *run* is some neighbouring lanes whose
//!   addresses are evenly spaced, and which share one bounds check.
//! - A *worker* is a host thread that runs a launch's blocks. A block's *serial* is
//!   its place in the *sequence* in which they start.
//! - A *step* is the measure of work that ends an endless kernel.

mod adder;
mod block;
mod grid;
mod linear;
mod moves;
mod products;
mod racy;
mod simt;

use std::cell::RefCell;

pub(crate) use grid::launch;

use crate::check::GridChecks;
use crate::code::Kernel;
use crate::lanes::Shape;
use crate::{Finding, FindingKind, Launch, Memory, Party};

/// What all of a launch's blocks share.
struct Grid<'a> {
    kernel: &'a Kernel,
    launch: &'a Launch,
    memory: &'a Memory,
    shape: Shape,
    /// The launch's arguments, aligned as a kernel expects.
    arguments: Vec<u64>,
    sequence: grid::Sequence,
    /// As [`Special::Workspace`](crate::code::Special::Workspace).
    workspace: u64,
}

impl Grid<'_> {
    /// Names a thread of the block that started as number `serial`.
    fn party(&self, serial: u64, lane: usize, site: u32) -> Party {
        let thread = self.shape.thread(lane).map(|index| index as u32);
        Party { block: self.sequence.block(serial), thread, site: self.kernel.code.sites.get(site) }
    }
}

/// What the blocks on one host thread share.
#[derive(Default)]
struct Worker {
    mapped: block::Mapped,
    checks: Option<GridChecks>,
    /// What was printed, and by which block.
    printed: Vec<(u64, Vec<u8>)>,
    printed_bytes: usize,
    tally: RefCell<block::Tally>,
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

/// A finding, and the serial of the block that made it.
type Failure = (u64, Finding);

type Result<T = ()> = std::result::Result<T, Box<Fault>>;

#[cold]
fn fault<T>(lane: usize, kind: FindingKind) -> Result<T> {
    Err(Box::new(Fault { lane, kind }))
}
