//! One block's state, and the loop that applies ops to its active lanes.

use super::barrier::Barriers;
use super::calls::Frame;
use super::copies::Copies;
use super::drift::Drift;
use super::lanes::{Active, Mask, WARP};
use super::linear::Linear;
use super::region::SharedMemory;
use super::runs::Run;
use super::schedule::State;
use super::undefined::Undefined;
use super::unit::{NOBODY, Registers, Unit};
use super::warp::Meetings;
use super::{Fault, Job, Result, Worker, fault};
use crate::check::BlockChecks;
use crate::code::address::Area;
use crate::code::{Kind, Op, Slot, Special};
use crate::column::Columns;
use crate::{Checks, Finding, FindingKind};

/// How far a kernel's clock moves in a step.
const TICKS_IN_A_STEP: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Finished,
    /// Its threads keep polling memory, so another block may have to run first.
    Waiting,
}

/// Whether the active lanes go on to another op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Continue,
    /// They have been parked, or have exited.
    Stop,
}

/// A block. It is used again for one block of the grid after another.
pub(super) struct Block<'a> {
    pub job: &'a Job<'a>,
    /// Its place in the order of starting.
    pub serial: u64,
    index: [u32; 3],
    pub unit: Unit,
    all: Active,
    /// The op at which the next block starts.
    entry: u32,
    /// The threads that have not exited.
    pub live: Mask,
    /// The first thread to exit, and where.
    pub first_exit: Option<(usize, u32)>,
    pub is_running: bool,

    /// Every call's state, in use or not. The first is the kernel's.
    pub frames: Vec<Frame<'a>>,
    /// The frames in use, oldest first.
    pub calls: Vec<usize>,
    /// For each function, the frames that are not in use.
    pub spare_frames: Vec<Vec<usize>>,
    pub frame_bytes: usize,
    /// The active lanes' frame.
    pub frame: usize,
    /// The op after the one that is running.
    pub pc: u32,
    /// The first op at which other threads of this frame are ready.
    pub meeting_point: u32,

    /// Whether a thread has read memory as one that waits does, since the last jump back.
    pub has_polled: bool,
    /// Where the first active lane last made such a read, and where it had at the jump back before.
    pub polled: [u64; 2],
    pub polls: u32,
    pub rounds: u32,
    pub drift: Drift,
    pub barriers: Barriers,
    pub meetings: Meetings,
    pub shared: SharedMemory,
    pub checks: Option<BlockChecks>,
    /// Under all checks, the host address of each lane's last [narrow](super::narrow) atomic load.
    pub narrow_loads: Vec<usize>,
    pub copies: Copies<'a>,
    /// Columns for values that are between registers. They are made when first needed.
    pub staging: Option<Columns>,
    pub undefined: Undefined,
    /// Whether each op is shown to [`Block::watch`] before it runs.
    pub is_watched: bool,
    /// Kept to save allocating it for each access.
    pub runs: Vec<Run>,
    /// Where in host memory each op's access last began, by the low bits of its index.
    pub last_access: [usize; 64],
}

impl<'a> Block<'a> {
    pub(super) fn new(job: &'a Job<'a>) -> Block<'a> {
        let (index, kernel) = (job.entry.index, job.entry.function());
        let unit = Unit::new(Registers::new(kernel, &job.shape), job.shape);
        let shared = SharedMemory::new(job);
        let checked = job.memory.checks() == Checks::All;
        Block {
            job,
            serial: 0,
            index: [0; 3],
            all: unit.active,
            entry: 0,
            live: unit.active.mask,
            unit,
            first_exit: None,
            is_running: false,
            frames: vec![Frame::new(index, kernel, None, job)],
            calls: vec![0],
            spare_frames: Vec::new(),
            frame_bytes: 0,
            frame: 0,
            pc: 0,
            meeting_point: 0,
            has_polled: false,
            polled: [0; 2],
            polls: 0,
            rounds: 0,
            drift: Drift::default(),
            barriers: Barriers::default(),
            meetings: Meetings::default(),
            checks: checked.then(|| BlockChecks::new(shared.size(), job.entry.acquires)),
            shared,
            narrow_loads: Vec::new(),
            copies: Copies::default(),
            staging: None,
            undefined: Undefined::default(),
            is_watched: job.launch.profile.is_some(),
            runs: Vec::new(),
            last_access: [0; _],
        }
    }

    /// Makes it the block that starts as number `serial`. Its last one must have finished.
    pub(super) fn start(&mut self, serial: u64) {
        self.enter_frame(0);
        (self.serial, self.index) = (serial, self.job.sequence.block(serial));
        self.unit.registers.reset(self.frames[0].function);
        (self.unit.active, self.unit.waiting, self.live) = (self.all, NOBODY, self.all.mask);
        self.pc = std::mem::replace(&mut self.entry, self.frames[0].function.entry);
        (self.meeting_point, self.is_running) = (u32::MAX, true);
        (self.first_exit, self.has_polled, self.polls, self.rounds) = (None, false, 0, 0);
        self.polled = [0; 2];
        self.barriers.reset();
        self.copies.reset();
        self.frames[0].grown = 0;
        let zeros = self.shared.reset();
        if let Some(checks) = &mut self.checks {
            checks.reset(serial as u32, zeros);
            self.narrow_loads.clear();
            (self.undefined, self.drift) = Default::default();
        }
    }

    pub(super) fn run(
        &mut self,
        worker: &mut Worker,
    ) -> std::result::Result<Progress, Box<Finding>> {
        let progress = self.advance(worker).map_err(|fault| self.finding(*fault))?;
        if progress == Progress::Finished {
            worker.clock += std::mem::take(&mut worker.steps) * TICKS_IN_A_STEP;
        }
        Ok(progress)
    }

    fn advance(&mut self, worker: &mut Worker) -> Result<Progress> {
        loop {
            if std::mem::take(&mut self.is_running) {
                self.execute(worker)?;
            }
            if let Some(progress) = self.schedule()? {
                return Ok(progress);
            }
        }
    }

    /// Runs the active lanes until they part, wait, exit or catch up with others.
    fn execute(&mut self, worker: &mut Worker) -> Result {
        let ops = self.frames[self.frame].function.ops.as_slice();
        let warps = self.unit.active.warps().len();
        while self.pc < self.meeting_point {
            let op = &ops[self.pc as usize];
            self.pc += 1;
            worker.steps += warps as u64;
            if self.is_watched {
                self.watch(op, worker)?;
            }
            let mut flow = Flow::Continue;
            match &op.kind {
                Kind::Alu(alu) => worker.steps += self.unit.compute(alu, op) as u64,
                Kind::Special(special) => self.special(*special, op.results[0], worker),
                Kind::Argument(field) => {
                    let bytes =
                        &self.job.launch.params[field.offset as usize..][..field.size as usize];
                    self.unit.set_uniform(op.results[0], super::moves::word(bytes));
                }
                &Kind::FrameAddress { params, offset } => {
                    let area = Area::Frame { depth: self.frames[self.frame].depth, params };
                    self.unit.set_uniform(op.results[0], area.address().wrapping_add(offset));
                }
                Kind::Load(transfer) => self.load(op, transfer, worker)?,
                Kind::Store(transfer) => self.store(op, transfer, worker)?,
                Kind::Atomic(transfer, update) => self.atomic(op, transfer, update, worker)?,
                Kind::Fence => self.checks.iter_mut().for_each(|checks| checks.order.fence()),
                Kind::Pause => {
                    worker.clock += self.unit.read(op.inputs[0], self.unit.active.first);
                    self.has_polled = true;
                }
                Kind::Jump(target) => flow = self.jump(*target, worker)?,
                Kind::Branch(targets) => {
                    flow = match self.unit.uniform(op.inputs[0]) {
                        Some(taken) => self.jump(targets[usize::from(taken != 0)], worker)?,
                        None => self.branch(op, *targets, worker)?,
                    }
                }
                Kind::Switch(targets) => flow = self.switch(op, targets, worker)?,
                Kind::Call(call) => flow = self.call(op, call, worker)?,
                Kind::Return => flow = self.leave(),
                Kind::Exit => flow = self.exit(op),
                &Kind::Trap { has_index } => return self.trap(op, has_index),
                Kind::Barrier(barrier) => flow = self.barrier(op, *barrier)?,
                Kind::Warp(collective) => flow = self.collective(op, *collective, worker)?,
                Kind::Collect => self.collect(op),
                Kind::Nothing => {}
                Kind::Drift
                | Kind::Converge
                | Kind::Stage { .. }
                | Kind::Unstage(_)
                | Kind::Mma(_)
                | Kind::MatrixMove(_)
                | Kind::AsyncCopy(_)
                | Kind::Commit
                | Kind::Await(_)
                | Kind::Grow => flow = self.execute_rare(op, worker)?,
            }
            if flow == Flow::Stop {
                return Ok(());
            }
        }
        self.park(self.unit.active.mask, self.pc, State::Ready);
        Ok(())
    }

    /// The ops that would only bloat the main loop.
    #[inline(never)]
    fn execute_rare(&mut self, op: &'a Op, worker: &mut Worker) -> Result<Flow> {
        match &op.kind {
            Kind::Drift => return Ok(self.hold()),
            Kind::Converge => return self.converge(op),
            &Kind::Stage { first, count } => self.stage(op, first, count),
            &Kind::Unstage(first) => self.unstage(op, first),
            &Kind::Mma(mma) => self.multiply(mma, worker),
            Kind::MatrixMove(matrices) => self.move_matrices(op, matrices, worker)?,
            Kind::AsyncCopy(transfers) => self.start_copies(op, transfers, worker)?,
            Kind::Commit => self.copies.commit(&self.unit.active),
            &Kind::Await(left) => self.await_copies(Some(left), worker)?,
            Kind::Grow => self.grow_frame(op)?,
            _ => unreachable!("the main loop runs the others"),
        }
        Ok(Flow::Continue)
    }

    #[cold]
    fn watch(&mut self, op: &Op, worker: &mut Worker) -> Result {
        let (is_profiled, is_followed) =
            (self.job.launch.profile.is_some(), !self.undefined.is_empty());
        self.is_watched = is_profiled || is_followed;
        if is_profiled {
            self.count(op, &mut worker.tally);
        }
        if is_followed {
            self.follow_undefined(op)?;
        }
        Ok(())
    }

    #[cold]
    fn trap(&self, op: &Op, has_index: bool) -> Result {
        /// A loop may compare addresses in place of indexes, and no length is as large as those.
        const LONGEST: u64 = 1 << 40;
        let lane = self.unit.active.first;
        let [index, length] = [0, 1].map(|input| self.unit.read(op.inputs[input], lane));
        let is_plausible = has_index && length <= index && length < LONGEST;
        fault(
            lane,
            if is_plausible {
                FindingKind::OutOfRange { index, length }
            } else {
                FindingKind::Trap
            },
        )
    }

    #[inline(always)]
    fn special(&mut self, special: Special, result: Slot, worker: &Worker) {
        let (launch, size) = (self.job.launch, self.job.shape.size);
        let value: u64 = match special {
            Special::Thread(axis) => {
                let steps = std::array::from_fn(|own| i64::from(own == axis && size[axis] > 1));
                return self.unit.set(result, Linear { base: 0, steps });
            }
            Special::Lane => {
                let steps = [1, size[0], size[0] * size[1]].map(|step| step as i64);
                return self.unit.set(result, Linear { base: 0, steps });
            }
            Special::ActiveMask => {
                let mask = self.unit.active.mask;
                return self.unit.set_each(result, |lane| mask.warp(lane / WARP).into());
            }
            Special::BlockSize(axis) => launch.block[axis].into(),
            Special::Block(axis) => self.index[axis].into(),
            Special::GridSize(axis) => launch.grid[axis].into(),
            Special::Clock => worker.clock + worker.steps * TICKS_IN_A_STEP,
            Special::Workspace => self.job.workspace,
            Special::Seed => launch.seed,
            Special::DynamicShared => launch.dynamic_shared.into(),
            Special::TotalShared => (self.job.entry.shared_size + launch.dynamic_shared).into(),
        };
        self.unit.set_uniform(result, value);
    }

    fn finding(&self, Fault { lane, kind }: Fault) -> Box<Finding> {
        let sites = &self.job.entry.code.sites;
        let op = &self.frames[self.frame].function.ops[self.pc as usize - 1];
        let chain: Vec<u32> = self.call_stack(self.frame, op).collect();
        // A fault inside a library is blamed on the line that called it.
        let blamed = chain.iter().position(|&site| sites.is_users(site)).unwrap_or(0);
        Box::new(Finding {
            kind,
            kernel: self.frames[0].function.name.clone(),
            party: self.job.party(self.serial, lane, chain[blamed]),
            callers: chain[blamed + 1..].iter().map(|&site| sites.get(site)).collect(),
            grid: self.job.launch.grid,
            block: self.job.launch.block,
        })
    }

    /// The site of an op in this frame, and then that of each call on the way to it.
    pub(super) fn call_stack(&self, frame: usize, op: &Op) -> impl Iterator<Item = u32> {
        let first = self.frames[frame].caller;
        let calls = std::iter::successors(first, |call| self.frames[call.frame].caller);
        [op.site].into_iter().chain(calls.map(|call| call.op.site))
    }

    /// The site to blame an op on, when it runs in this frame.
    pub(super) fn blame(&self, frame: usize, op: &Op) -> u32 {
        self.blame_site(frame, op.site)
    }

    pub(super) fn blame_site(&self, frame: usize, site: u32) -> u32 {
        let users = self.frames[frame].users_call;
        users.filter(|_| !self.job.entry.code.sites.is_users(site)).unwrap_or(site)
    }
}
