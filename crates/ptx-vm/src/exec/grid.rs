//! Hands a launch's blocks to host threads.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use super::block::{Block, Progress, TICKS_IN_A_STEP};
use super::{Failure, Grid, Worker, moves};
use crate::check::GridChecks;
use crate::code::Kernel;
use crate::code::address::MAX_SHARED;
use crate::lanes::{MAX_LANES, Shape};
use crate::profile::Sampler;
use crate::random::mix;
use crate::{Checks, Launch, Memory, MemoryKind, Outcome, Sample};

/// How many blocks can wait for each other in an ordinary launch. A GPU, too,
/// holds only so many at once.
const RESIDENT: usize = 128;
/// A seed reorders blocks within groups of this many, much as a GPU starts them roughly in order.
const WINDOW: u64 = 32;
/// A launch that ends within this time is not worth starting threads for.
const HEAD_START: Duration = Duration::from_micros(200);

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// The order in which blocks start.
pub(super) struct Sequence {
    grid: [u32; 3],
    count: u64,
    seed: u64,
    /// The first block known to have a finding. Those after it need not finish.
    failed: AtomicU64,
}

impl Sequence {
    /// The index of the block that starts as number `serial`.
    pub(super) fn block(&self, serial: u64) -> [u32; 3] {
        let mut index = serial;
        if self.seed != 0 {
            let start = serial / WINDOW * WINDOW;
            let (size, random) = (WINDOW.min(self.count - start), mix(self.seed ^ mix(start)));
            let rotated = (serial - start + (random >> 1)) % size;
            index = start + if random & 1 == 0 { rotated } else { size - 1 - rotated };
        }
        let [width, height, _] = self.grid.map(u64::from);
        if index < width {
            return [index as u32, 0, 0];
        }
        [index % width, index / width % height, index / width / height].map(|index| index as u32)
    }

    pub(super) fn is_cancelled(&self, serial: u64) -> bool {
        self.failed.load(Relaxed) < serial
    }
}

pub(crate) fn launch(kernel: &Kernel, memory: &Memory, launch: &Launch) -> Outcome {
    let shape = Shape::new(launch.block);
    assert!(
        (1..=MAX_LANES).contains(&shape.lanes) && u64::from(launch.dynamic_shared) <= MAX_SHARED
    );
    let count = launch.grid.iter().fold(1_u64, |all, &length| all.saturating_mul(length.into()));
    // Blocks that can all be resident may wait for each other in any order.
    let needs_all = launch.cooperative || (kernel.acquires && count <= RESIDENT as u64);
    let profile = launch.profile.as_deref();
    let sample = if profile.is_none() || needs_all { Sample::All } else { launch.sample };
    let earlier =
        profile.map_or(0, |profile| profile.launches(ptx::kernel_name(&kernel.function.name)));
    let mut sampler = Sampler::new(sample, launch.grid, kernel.acquires, earlier);
    sampler.preamble = u64::from(kernel.function.entry) * shape.lanes as u64;
    let seed = if sampler.is_partial() { 0 } else { launch.seed };
    let sequence = Sequence { grid: launch.grid, count, seed, failed: AtomicU64::new(u64::MAX) };
    // Cooperative groups expect its size in its first word, and count in the second.
    let workspace = launch.cooperative.then(|| memory.allocate(MemoryKind::Variable, 8)).flatten();
    let workspace = workspace.map_or(0, |workspace| {
        workspace.write(0, &8_u64.to_le_bytes());
        workspace.address()
    });
    let arguments = launch.params.chunks(8).map(moves::word).collect();
    let grid = Grid { kernel, launch, memory, shape, arguments, sequence, workspace };

    // One thread makes findings, counts, and results that depend on the order of blocks, repeatable.
    let checks = (memory.checks() == Checks::All).then(GridChecks::default);
    let is_sequential = checks.is_some() || kernel.sees_order || profile.is_some();
    let run = if is_sequential { in_sequence } else { in_parallel };
    let mut worker = Worker { checks, ..Worker::default() };
    worker.tally.get_mut().sampler = sampler;
    let failure = run(&grid, &mut worker).err();
    if let Some(profile) = profile.filter(|_| failure.is_none()) {
        let tally = worker.tally.get_mut();
        let counted = tally.take(&kernel.code.sites);
        let source = (kernel.function.name.as_str(), &kernel.code.text);
        profile.add(source, (launch.block, launch.dynamic_shared), &tally.sampler, counted);
    }
    let mut footprints = worker.checks.map(GridChecks::footprints).unwrap_or_default();
    let mut printed = worker.printed;
    if workspace != 0 && memory.free(workspace).is_ok() {
        footprints.retain(|footprint| footprint.extent.address != workspace);
    }
    if !kernel.sees_order {
        printed.retain(|(serial, _)| failure.as_ref().is_none_or(|failure| *serial <= failure.0));
        printed.sort_by_key(|(serial, _)| *serial);
    }
    Outcome {
        printed: printed.into_iter().flat_map(|(_, text)| text).collect(),
        finding: failure.map(|failure| failure.1),
        footprints,
    }
}

/// Runs blocks one after another, except that one which waits makes way for the next.
fn in_sequence(grid: &Grid, worker: &mut Worker) -> Result<(), Box<Failure>> {
    let (mut waiting, mut idle) = (VecDeque::new(), Vec::new());
    loop {
        let fits = waiting.len() < RESIDENT || grid.launch.cooperative;
        let room = waiting.is_empty() || (grid.kernel.sees_order && fits);
        let steps = worker.clock / TICKS_IN_A_STEP;
        if room && let Some(serial) = worker.tally.get_mut().sampler.next(steps) {
            let mut block = idle.pop().unwrap_or_else(|| Box::new(Block::new(grid)));
            block.start(serial);
            waiting.push_back(block);
        }
        let Some(mut block) = waiting.pop_front() else { return Ok(()) };
        std::mem::swap(&mut block.worker, worker);
        let progress = block.run();
        std::mem::swap(&mut block.worker, worker);
        match progress? {
            Progress::Finished => idle.push(block),
            Progress::Waiting => waiting.push_back(block),
        }
    }
}

/// Each host thread has a worker of its own, and `worker` only gets what those printed.
fn in_parallel(grid: &Grid, worker: &mut Worker) -> Result<(), Box<Failure>> {
    let (count, next) = (grid.sequence.count, AtomicU64::new(0));
    let threads = if grid.launch.workers == 0 { *CORES } else { grid.launch.workers };
    // `before_batch` is told how many blocks are left, and says how many to take.
    let work = |before_batch: &mut dyn FnMut(u64) -> u64| {
        let mut block = Block::new(grid);
        let failure = loop {
            let batch = before_batch(count.saturating_sub(next.load(Relaxed)));
            let start = next.fetch_add(batch, Relaxed);
            if start >= count || grid.sequence.is_cancelled(start) {
                break None;
            }
            let mut serials = start..count.min(start + batch);
            if let Err(failure) = serials.try_for_each(|serial| run_whole(&mut block, serial)) {
                grid.sequence.failed.fetch_min(failure.0, Relaxed);
                break Some(failure);
            }
        };
        (block.worker.printed, failure)
    };
    let batch = |left: u64| (left / (4 * threads as u64)).clamp(1, 1024);

    thread::scope(|scope| {
        let (started, mut helpers) = (Instant::now(), None);
        let mut failure;
        (worker.printed, failure) = work(&mut |left| {
            if helpers.is_none() && started.elapsed() < HEAD_START {
                return 1;
            }
            helpers.get_or_insert_with(|| {
                // If the system has no more threads to give, this one does their share.
                let spawn =
                    |_| thread::Builder::new().spawn_scoped(scope, || work(&mut { batch })).ok();
                (1..left.min(threads as u64)).filter_map(spawn).collect::<Vec<_>>()
            });
            batch(left)
        });
        for helper in helpers.into_iter().flatten() {
            let (text, found) =
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            worker.printed.extend(text);
            failure = failure.into_iter().chain(found).min_by_key(|failure| failure.0);
        }
        failure.map_or(Ok(()), Err)
    })
}

fn run_whole(block: &mut Block, serial: u64) -> Result<(), Box<Failure>> {
    block.start(serial);
    while block.run()? == Progress::Waiting {}
    Ok(())
}
