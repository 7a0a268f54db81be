//! Stack frames. Threads that make a call together share one.

use std::ptr;

use super::schedule::{Group, State};
use super::{Block, Flow, Grid, Result, fault};
use crate::FindingKind;
use crate::code::address::{self, Area, MAX_DEPTH, MAX_LOCAL};
use crate::code::{Call, Callee, Field, Function, Op};
use crate::column::Columns;
use crate::exec::simt::Registers;
use crate::lanes::{Mask, Shape};
use crate::memory::Storage;

/// The most host memory that one block's frames take.
const MAX_FRAME_BYTES: usize = 1 << 30;
/// The stack that a call takes beyond its locals, for the return address and a few saved registers.
const CALL_BYTES: u64 = 32;

/// The call that made a frame.
#[derive(Clone, Copy)]
pub(super) struct Caller<'a> {
    pub frame: usize,
    pub op: &'a Op,
    call: &'a Call,
    return_to: u32,
}

/// The same number of bytes for each lane.
pub(super) struct LaneMemory {
    bytes: Storage,
    pub size: usize,
    /// From one lane's bytes to the next one's. It keeps every number that fits aligned.
    pub stride: usize,
}

impl LaneMemory {
    fn new(size: usize, shape: &Shape) -> LaneMemory {
        let stride = size.next_multiple_of(size.next_power_of_two().min(8));
        LaneMemory { bytes: Storage::on_chip(stride * shape.lanes), size, stride }
    }

    /// Where the first lane's bytes are.
    pub(super) fn start(&self) -> *mut u8 {
        self.bytes.start()
    }

    /// Copies one field of some lanes from another frame.
    fn copy(&self, to: Field, source: &LaneMemory, from: Field, lanes: &Mask) {
        let (size, to, from) = (to.size.min(from.size), to.offset, from.offset);
        assert!(to + size <= self.size && from + size <= source.size);
        for lane in lanes.lanes() {
            // SAFETY: both fields are inside a lane's bytes, and both frames have all lanes.
            unsafe {
                let from = source.start().add(lane * source.stride + from);
                let to = self.start().add(lane * self.stride + to);
                match size {
                    4 => ptr::copy(from, to, 4),
                    8 => ptr::copy(from, to, 8),
                    _ => ptr::copy(from, to, size),
                }
            }
        }
    }
}

pub(super) struct Frame<'a> {
    /// Which of the module's functions it is for. The kernel's own frame is never looked up by it.
    index: usize,
    pub function: &'a Function,
    /// `None` while they are in the block's [`Simt`](crate::exec::simt::Simt) state.
    registers: Option<Registers>,
    pub locals: LaneMemory,
    pub params: LaneMemory,
    /// Its threads that are not active.
    pub groups: Vec<Group>,
    pub caller: Option<Caller<'a>>,
    pub depth: u32,
    /// The local memory of a thread in this call, with that of its callers.
    stack: u64,
    /// What `alloca` has added to that, in the thread where it is most.
    pub grown: u64,
    /// The innermost call on the way here that is in the user's own code.
    pub users_call: Option<u32>,
}

/// The bytes of local memory to keep for each thread in a function.
fn local_room(function: &Function, grid: &Grid) -> usize {
    let whole_stack = grid.launch.stack_size.min(MAX_LOCAL).next_multiple_of(16) as usize;
    function.local_size.max(if function.uses.grows_stack { whole_stack } else { 0 })
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        index: usize,
        function: &'a Function,
        registers: Option<Registers>,
        grid: &Grid,
    ) -> Frame<'a> {
        let shape = &grid.shape;
        Frame {
            index,
            function,
            registers,
            locals: LaneMemory::new(local_room(function, grid), shape),
            params: LaneMemory::new(function.param_size, shape),
            groups: Vec::new(),
            caller: None,
            depth: 0,
            stack: function.local_size as u64,
            grown: 0,
            users_call: None,
        }
    }

    pub(super) fn park(&mut self, mask: Mask, pc: u32, state: State) {
        match self.groups.iter_mut().find(|group| group.pc == pc && group.state == state) {
            Some(group) => group.mask = group.mask | mask,
            None => self.groups.push(Group { mask, pc, state }),
        }
    }
}

impl<'a> Block<'a> {
    /// Makes this frame's registers the active ones.
    #[inline(always)]
    pub(super) fn enter_frame(&mut self, frame: usize) {
        if frame != self.frame
            && let Some(registers) = self.frames[frame].registers.take()
        {
            self.frames[self.frame].registers =
                Some(std::mem::replace(&mut self.simt.registers, registers));
            self.frame = frame;
        }
    }

    pub(super) fn call(&mut self, op: &'a Op, call: &'a Call) -> Result<Flow> {
        self.check_steps()?;
        self.worker.steps += self.simt.active.count as u64;
        match call.callee {
            Some(index) => {
                self.call_with(address::function(index), self.simt.active.mask, op, call)?
            }
            None => {
                for (target, mask) in self.partition(op) {
                    self.call_with(target, mask, op, call)?;
                }
            }
        }
        Ok(Flow::Stop)
    }

    fn call_with(&mut self, target: u64, mask: Mask, op: &'a Op, call: &'a Call) -> Result {
        let code = &*self.grid.kernel.code;
        let index = address::function_at(target).unwrap_or(usize::MAX);
        let function = match code.callees.get(index) {
            Some(&Callee::Builtin(builtin)) if call.arguments.len() == builtin.arity() => {
                mask.lanes().try_for_each(|lane| self.builtin(builtin, call, lane))?;
                self.park(mask, self.pc, State::Ready);
                return Ok(());
            }
            Some(Callee::Defined(it))
                if !it.is_kernel && it.params.len() == call.arguments.len() =>
            {
                it
            }
            _ => return fault(mask.first(), FindingKind::BadJump { target }),
        };

        let parent = &self.frames[self.frame];
        let locals = function.local_size.next_multiple_of(16) as u64;
        let (depth, stack) = (parent.depth + 1, parent.stack + parent.grown + locals + CALL_BYTES);
        let limit = self.grid.launch.stack_size;
        if stack > limit && !self.grid.kernel.has_known_stack {
            return fault(mask.first(), FindingKind::StackLimit { depth, needed: stack, limit });
        }
        let users_call =
            Some(op.site).filter(|&site| code.sites.is_users(site)).or(parent.users_call);
        let fits = depth < MAX_DEPTH && stack <= MAX_LOCAL;
        let Some(new) = fits.then(|| self.take_frame(index, function)).flatten() else {
            return fault(mask.first(), FindingKind::StackOverflow { depth });
        };
        for (&from, &to) in call.arguments.iter().zip(&function.params) {
            self.frames[new].params.copy(to, &self.frames[self.frame].params, from, &mask);
        }
        let frame = &mut self.frames[new];
        frame.caller = Some(Caller { frame: self.frame, op, call, return_to: self.pc });
        (frame.depth, frame.stack, frame.users_call) = (depth, stack, users_call);
        frame.grown = 0;
        frame.registers.iter_mut().for_each(|registers| registers.reset(function));
        frame.park(mask, 0, State::Ready);
        self.calls.push(new);
        self.park(mask, self.pc, State::Calling(new));
        Ok(())
    }

    fn take_frame(&mut self, index: usize, function: &'a Function) -> Option<usize> {
        if let Some(spare) = self.spare_frames.get_mut(index).and_then(Vec::pop) {
            return Some(spare);
        }
        let shape = &self.grid.shape;
        self.frame_bytes += Columns::stride(shape.lanes) * function.needed.len()
            + (local_room(function, self.grid) + function.param_size) * shape.lanes;
        (self.frame_bytes <= MAX_FRAME_BYTES).then(|| {
            let registers = Registers::new(function, shape);
            self.frames.push(Frame::new(index, function, Some(registers), self.grid));
            self.frames.len() - 1
        })
    }

    pub(super) fn grow_frame(&mut self, op: &Op) -> Result {
        let (tops, frame) = (self.simt.input(op, 0), &mut self.frames[self.frame]);
        let start = Area::Frame { depth: frame.depth, params: false }.address();
        let lanes = self.simt.active.mask.lanes();
        let lane = lanes.min_by_key(|&lane| !tops.get(lane)).unwrap_or(0);
        frame.grown = tops.get(lane).saturating_sub(start + frame.function.local_size as u64);
        let (needed, limit) =
            (frame.stack.saturating_add(frame.grown), self.grid.launch.stack_size.min(MAX_LOCAL));
        if needed > limit {
            return fault(lane, FindingKind::StackLimit { depth: frame.depth, needed, limit });
        }
        Ok(())
    }

    /// Returns from a call.
    pub(super) fn leave(&mut self) -> Flow {
        let (frame, mask) = (&self.frames[self.frame], self.simt.active.mask);
        if let Some(caller) = frame.caller {
            for (&to, &from) in caller.call.results.iter().zip(&frame.function.results) {
                self.frames[caller.frame].params.copy(to, &frame.params, from, &mask);
            }
            self.frames[caller.frame].park(mask, caller.return_to, State::Ready);
        }
        self.end_calls(self.frame);
        Flow::Stop
    }

    /// Frees this frame if no thread is left in it, and then likewise its callers.
    #[inline(always)]
    pub(super) fn end_calls(&mut self, mut frame: usize) {
        while let Frame { caller: Some(caller), index, ref groups, .. } = self.frames[frame]
            && groups.is_empty()
        {
            self.frames[caller.frame].groups.retain(|group| group.state != State::Calling(frame));
            if let Some(at) = self.calls.iter().rposition(|&call| call == frame) {
                self.calls.remove(at);
            }
            self.spare_frames.resize_with(self.spare_frames.len().max(index + 1), Vec::new);
            self.spare_frames[index].push(frame);
            frame = caller.frame;
        }
    }
}
