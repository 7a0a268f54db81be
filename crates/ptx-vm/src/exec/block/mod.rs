//! One block's state, and the loop that applies ops to its active lanes. Each child module runs one
//! family of ops.

mod access;
mod barrier;
mod builtins;
mod calls;
mod checked;
mod copies;
mod counting;
mod drift;
mod matrices;
mod nan;
mod narrow;
mod printf;
mod region;
mod runs;
mod schedule;
mod undefined;
mod warp;

use std::collections::HashMap;

pub(super) use counting::Tally;
pub(super) use region::Mapped;

use super::linear::Linear;
use super::simt::{NOBODY, Registers, Simt};
use super::{Failure, Fault, Grid, Result, Worker, fault, moves, racy};
use crate::check::BlockChecks;
use crate::code::address::Area;
use crate::code::{Kind, Op, Slot, Special};
use crate::column::Columns;
use crate::lanes::{Active, Mask, Run, WARP};
use crate::{Checks, Finding, FindingKind};
use calls::Frame;
use copies::Copies;
use drift::Drift;
use nan::Marks;
use region::SharedMemory;
use schedule::{Polling, State};
use undefined::Undefined;
use warp::Meetings;

/// How far a kernel's clock moves in a step.
pub(super) const TICKS_IN_A_STEP: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Finished,
    /// Its threads keep polling memory, so another block may have to run first.
    Waiting,
}

/// Whether the active lanes go on to another op.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Continue,
    /// They have been parked, or have exited.
    Stop,
}

/// A block. It is used again for one block of the grid after another.
pub(super) struct Block<'a> {
    grid: &'a Grid<'a>,
    /// Blocks that take turns on one host thread hand this on.
    pub worker: Worker,
    /// Its place in the order of starting.
    serial: u64,
    index: [u32; 3],
    simt: Simt,
    all: Active,
    /// The op at which the next block starts.
    entry: u32,
    /// The threads that have not exited.
    live: Mask,
    /// The first thread to exit, and where.
    first_exit: Option<(usize, u32)>,
    is_running: bool,

    /// Every call's state, in use or not. The first is the kernel's.
    frames: Vec<Frame<'a>>,
    /// The frames in use, oldest first.
    calls: Vec<usize>,
    /// For each function, the frames that are not in use.
    spare_frames: Vec<Vec<usize>>,
    frame_bytes: usize,
    /// The active lanes' frame.
    frame: usize,
    /// The op after the one that is running.
    pc: u32,
    /// The first op at which other threads of this frame are ready.
    meeting_point: u32,

    polling: Polling,
    drift: Drift,
    barriers: Vec<barrier::Pending>,
    meetings: Meetings,
    shared: SharedMemory,
    checks: Option<BlockChecks>,
    /// Under all checks, the host address of each lane's last [narrow] atomic load.
    narrow_loads: Vec<usize>,
    copies: Copies<'a>,
    /// Columns for values that are between registers. They are made when first needed.
    staging: Option<Columns>,
    undefined: Undefined,
    nans: Marks,
    /// What a thread has said of the panic that it is about to end in.
    message: Option<String>,
    /// For each lane that is on its way to a panic, the index and the length that it compared.
    compared: HashMap<usize, [u64; 2]>,
    /// Whether each op is shown to [`Block::watch`] before it runs.
    is_watched: bool,
    /// Kept to save allocating it for each access.
    runs: Vec<Run>,
    /// Where in host memory each op's access last began, by the low bits of its index.
    last_access: [usize; 64],
}

impl<'a> Block<'a> {
    pub(super) fn new(grid: &'a Grid<'a>) -> Block<'a> {
        let kernel = &*grid.kernel.function;
        let simt = Simt::new(Registers::new(kernel, &grid.shape), grid.shape);
        let shared = SharedMemory::new(grid);
        let checked = grid.memory.checks() == Checks::All;
        Block {
            grid,
            worker: Worker::default(),
            serial: 0,
            index: [0; 3],
            all: simt.active,
            entry: 0,
            live: simt.active.mask,
            simt,
            first_exit: None,
            is_running: false,
            frames: vec![Frame::new(0, kernel, None, grid)],
            calls: vec![0],
            spare_frames: Vec::new(),
            frame_bytes: 0,
            frame: 0,
            pc: 0,
            meeting_point: 0,
            polling: Polling::default(),
            drift: Drift::default(),
            barriers: Vec::new(),
            meetings: Meetings::default(),
            checks: checked.then(|| BlockChecks::new(shared.size(), grid.kernel.acquires)),
            shared,
            narrow_loads: Vec::new(),
            copies: Copies::default(),
            staging: None,
            undefined: Undefined::default(),
            nans: Marks::default(),
            message: None,
            compared: HashMap::new(),
            is_watched: grid.launch.profile.is_some() || grid.launch.traps_nan,
            runs: Vec::new(),
            last_access: [0; _],
        }
    }

    /// Makes it the block that starts as number `serial`. Its last one must have finished.
    pub(super) fn start(&mut self, serial: u64) {
        self.enter_frame(0);
        (self.serial, self.index) = (serial, self.grid.sequence.block(serial));
        self.simt.registers.reset(self.frames[0].function);
        (self.simt.active, self.simt.waiting, self.live) = (self.all, NOBODY, self.all.mask);
        self.pc = std::mem::replace(&mut self.entry, self.frames[0].function.entry);
        (self.meeting_point, self.is_running) = (u32::MAX, true);
        (self.first_exit, self.polling) = Default::default();
        self.barriers.clear();
        self.copies.reset();
        self.frames[0].grown = 0;
        let zeros = self.shared.reset();
        if let Some(checks) = &mut self.checks {
            checks.reset(serial as u32, zeros);
            self.narrow_loads.clear();
            (self.undefined, self.drift) = Default::default();
        }
    }

    pub(super) fn run(&mut self) -> std::result::Result<Progress, Box<Failure>> {
        let progress = self.advance().map_err(|fault| self.failure(*fault))?;
        if progress == Progress::Finished {
            self.worker.clock += std::mem::take(&mut self.worker.steps) * TICKS_IN_A_STEP;
        }
        Ok(progress)
    }

    fn advance(&mut self) -> Result<Progress> {
        loop {
            if std::mem::take(&mut self.is_running) {
                self.execute()?;
            }
            if let Some(progress) = self.schedule()? {
                return Ok(progress);
            }
        }
    }

    /// Runs the active lanes until they part, wait, exit or catch up with others.
    fn execute(&mut self) -> Result {
        let ops = self.frames[self.frame].function.ops.as_slice();
        let warps = self.simt.active.warps().len();
        while self.pc < self.meeting_point {
            let op = &ops[self.pc as usize];
            self.pc += 1;
            self.worker.steps += warps as u64;
            if self.is_watched {
                self.watch(op)?;
            }
            let mut flow = Flow::Continue;
            match &op.kind {
                Kind::Alu(alu) => self.worker.steps += self.simt.compute(alu, op) as u64,
                Kind::Special(special) => self.special(*special, op.results[0]),
                Kind::Argument(field) => {
                    let bytes = &self.grid.launch.params[field.offset..][..field.size];
                    self.simt.set_uniform(op.results[0], moves::word(bytes));
                }
                &Kind::FrameAddress { params, offset } => {
                    let area = Area::Frame { depth: self.frames[self.frame].depth, params };
                    self.simt.set_uniform(op.results[0], area.address().wrapping_add(offset));
                }
                Kind::Load(transfer) => self.load(op, transfer)?,
                Kind::Store(transfer) => self.store(op, transfer)?,
                Kind::Atomic(transfer, update) => self.atomic(op, transfer, update)?,
                Kind::Fence => self.checks.iter_mut().for_each(|checks| checks.order.fence()),
                Kind::Pause => {
                    self.worker.clock += self.simt.read(op.inputs[0], self.simt.active.first);
                    self.polling.has_polled = true;
                }
                Kind::Jump(target) => flow = self.jump(*target)?,
                Kind::Branch(targets) => {
                    flow = match self.simt.uniform(op.inputs[0]) {
                        Some(taken) => self.jump(targets[usize::from(taken != 0)])?,
                        None => self.branch(op, *targets)?,
                    }
                }
                Kind::Switch(targets) => flow = self.switch(op, targets)?,
                Kind::Call(call) => flow = self.call(op, call)?,
                Kind::Return => flow = self.leave(),
                Kind::Exit => flow = self.exit(op),
                Kind::Barrier(barrier) => flow = self.barrier(op, *barrier)?,
                Kind::Warp(collective) => flow = self.collective(op, *collective)?,
                Kind::Collect => self.collect(op),
                Kind::Nothing | Kind::Maths => {}
                _ => flow = self.execute_rare(op)?,
            }
            if flow == Flow::Stop {
                return Ok(());
            }
        }
        self.park(self.simt.active.mask, self.pc, State::Ready);
        Ok(())
    }

    /// The ops that would only bloat the main loop.
    #[inline(never)]
    fn execute_rare(&mut self, op: &'a Op) -> Result<Flow> {
        match &op.kind {
            Kind::Drift => return Ok(self.hold()),
            Kind::Converge => return self.converge(op),
            Kind::Compared => self.record_comparison(op),
            Kind::Say(piece) => self.say(op, piece),
            Kind::Trap => {
                let panic = self.message.take().map(|message| FindingKind::Panic { message });
                return fault(self.simt.active.first, panic.unwrap_or(FindingKind::Trap));
            }
            &Kind::Stage { first, count } => self.stage(op, first, count),
            &Kind::Unstage(first) => self.unstage(op, first),
            &Kind::Mma(mma) => self.multiply(mma)?,
            Kind::MatrixMove(matrices) => self.move_matrices(op, matrices)?,
            Kind::AsyncCopy(transfers) => self.start_copies(op, transfers)?,
            Kind::Commit => self.copies.commit(&self.simt.active),
            &Kind::Await(left) => self.await_copies(Some(left))?,
            Kind::Grow => self.grow_frame(op)?,
            _ => unreachable!("the main loop runs the others"),
        }
        Ok(Flow::Continue)
    }

    #[cold]
    fn watch(&mut self, op: &Op) -> Result {
        let (is_profiled, is_followed) =
            (self.grid.launch.profile.is_some(), !self.undefined.is_empty());
        self.is_watched = is_profiled || is_followed || self.grid.launch.traps_nan;
        if is_profiled {
            self.count(op, &mut self.worker.tally.borrow_mut());
        }
        if is_followed {
            self.follow_undefined(op)?;
        }
        if self.grid.launch.traps_nan {
            self.follow_nans(op)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn special(&mut self, special: Special, result: Slot) {
        let (launch, size) = (self.grid.launch, self.grid.shape.size);
        let value: u64 = match special {
            Special::Thread(axis) => {
                let steps = std::array::from_fn(|own| i64::from(own == axis && size[axis] > 1));
                return self.simt.set(result, Linear { base: 0, steps });
            }
            Special::Lane => {
                let steps = [1, size[0], size[0] * size[1]].map(|step| step as i64);
                return self.simt.set(result, Linear { base: 0, steps });
            }
            Special::ActiveMask => {
                let mask = self.simt.active.mask;
                return self.simt.set_each(result, |lane| mask.warp(lane / WARP).into());
            }
            Special::BlockSize(axis) => launch.block[axis].into(),
            Special::Block(axis) => self.index[axis].into(),
            Special::GridSize(axis) => launch.grid[axis].into(),
            Special::Clock => self.worker.clock + self.worker.steps * TICKS_IN_A_STEP,
            Special::Workspace => self.grid.workspace,
            Special::Seed => launch.seed,
            Special::DynamicShared => launch.dynamic_shared.into(),
            Special::TotalShared => (self.grid.kernel.shared_size + launch.dynamic_shared).into(),
        };
        self.simt.set_uniform(result, value);
    }

    fn failure(&self, Fault { lane, kind }: Fault) -> Box<Failure> {
        let sites = &self.grid.kernel.code.sites;
        let op = &self.frames[self.frame].function.ops[self.pc as usize - 1];
        let chain: Vec<u32> = self.call_stack(self.frame, op).collect();
        // A fault inside a library is blamed on the line that called it.
        let blamed = chain.iter().position(|&site| sites.is_users(site)).unwrap_or(0);
        let finding = Finding {
            kind,
            kernel: ptx::kernel_name(&self.frames[0].function.name).into(),
            party: self.grid.party(self.serial, lane, chain[blamed]),
            callers: sites.callers(&chain[blamed..]),
            grid: self.grid.launch.grid,
            block: self.grid.launch.block,
        };
        Box::new((self.serial, finding))
    }

    /// The site of an op in this frame, and then that of each call on the way to it.
    fn call_stack(&self, frame: usize, op: &Op) -> impl Iterator<Item = u32> {
        let first = self.frames[frame].caller;
        let calls = std::iter::successors(first, |call| self.frames[call.frame].caller);
        [op.site].into_iter().chain(calls.map(|call| call.op.site))
    }

    /// The site to blame an op's own on, when it runs in this frame.
    fn blame(&self, frame: usize, site: u32) -> u32 {
        let users = self.frames[frame].users_call;
        users.filter(|_| !self.grid.kernel.code.sites.is_users(site)).unwrap_or(site)
    }
}
