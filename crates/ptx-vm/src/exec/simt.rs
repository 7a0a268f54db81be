//! The registers of the running function, and arithmetic on them for the active lanes.

use std::ops::Range;

use super::linear::{self, Linear};
use crate::code::{Alu, Function, Op, Slot};
use crate::column::{CHUNK, Column, Columns, Element, vectorised};
use crate::lanes::{Active, Mask, Shape};

/// How a register's values are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// One value for all lanes: the base of its [`Linear`].
    Uniform = 0,
    Linear = 1,
    /// In its column.
    Varying = 2,
}

#[derive(Clone, Copy)]
struct Register {
    linear: Linear,
    form: Form,
    /// The first and last op at which waiting threads may need it.
    needed: (u32, u32),
}

/// One call's registers, followed by its function's constants.
pub(super) struct Registers {
    slots: Vec<Register>,
    columns: Columns,
}

impl Registers {
    pub(super) fn new(function: &Function, shape: &Shape) -> Registers {
        let form = Form::Uniform;
        let slot = |value, needed| Register { linear: Linear::uniform(value), form, needed };
        let registers = function.needed.iter().map(|&needed| slot(0, needed));
        let constants = function.constants.iter().map(|&value| slot(value, NOBODY));
        let columns = Columns::new(function.needed.len(), shape.lanes);
        Registers { slots: registers.chain(constants).collect(), columns }
    }

    /// Prepares them for another call.
    pub(super) fn reset(&mut self, function: &Function) {
        for &(slot, value) in &function.undefined {
            let register = &mut self.slots[slot.index()];
            (register.linear, register.form) = (Linear::uniform(value), Form::Uniform);
        }
    }
}

/// An empty range of ops.
pub(super) const NOBODY: (u32, u32) = (u32::MAX, 0);
/// The scratch column for a result. Those before it are for an op's inputs.
const RESULT: usize = 5;

pub(super) struct Simt {
    pub registers: Registers,
    pub active: Active,
    /// The first and last op at which other threads of this call wait.
    pub waiting: (u32, u32),
    pub shape: Shape,
    scratch: Columns,
}

impl Simt {
    pub(super) fn new(registers: Registers, shape: Shape) -> Simt {
        let active = Active::new(Mask::below(shape.lanes), &shape);
        let scratch = Columns::new(RESULT + 1, shape.lanes);
        Simt { registers, active, waiting: NOBODY, shape, scratch }
    }

    #[inline(always)]
    fn register(&self, slot: Slot) -> &Register {
        &self.registers.slots[slot.index()]
    }

    #[inline(always)]
    fn column(&self, slot: Slot) -> Column {
        self.registers.columns.get(slot.index(), slot.is_wide())
    }

    /// The value, if it is known to be the same in all active lanes.
    #[inline(always)]
    pub(super) fn uniform(&self, slot: Slot) -> Option<u64> {
        let register = self.register(slot);
        match register.form {
            Form::Uniform => Some(register.linear.base),
            _ => (self.active.count == 1).then(|| self.read(slot, self.active.first)),
        }
    }

    #[inline(always)]
    pub(super) fn linear(&self, slot: Slot) -> Option<Linear> {
        let register = self.register(slot);
        (register.form != Form::Varying).then_some(register.linear)
    }

    /// One lane's value.
    pub(super) fn read(&self, slot: Slot, lane: usize) -> u64 {
        let register = self.register(slot);
        match register.form {
            Form::Uniform => register.linear.base,
            Form::Linear => register.linear.at_lane(lane, &self.shape) & slot.mask(),
            Form::Varying => self.column(slot).get(lane),
        }
    }

    /// The active lanes' values of an op's input number `index`.
    #[inline(always)]
    pub(super) fn input(&self, op: &Op, index: usize) -> Column {
        let slot = op.inputs[index];
        match self.linear(slot) {
            Some(linear) => self.spread(&linear, self.scratch.get(index, slot.is_wide())),
            None => self.column(slot),
        }
    }

    /// As [`Simt::input`], in a column that does not repeat.
    #[inline(always)]
    pub(super) fn input_in_full(&self, op: &Op, index: usize) -> Column {
        let slot = op.inputs[index];
        let Some(linear) = self.linear(slot) else { return self.column(slot) };
        let scratch = self.scratch.get(index, slot.is_wide());
        fill(scratch, &linear, self.active.span(), &self.shape);
        scratch
    }

    #[inline(always)]
    fn spread(&self, linear: &Linear, scratch: Column) -> Column {
        if linear.is_uniform() {
            return scratch.repeating(linear.base);
        }
        fill(scratch, linear, self.active.span(), &self.shape);
        scratch
    }

    /// Whether a write must leave the other lanes' values as they are.
    #[inline(always)]
    fn is_contested(&self, slot: Slot) -> bool {
        let (first, last) = self.register(slot).needed;
        self.waiting.0.max(first) <= self.waiting.1.min(last)
    }

    /// A result's column, in which the caller writes the active lanes and no others.
    #[inline(always)]
    pub(super) fn output(&mut self, slot: Slot) -> Column {
        let (column, register) = (self.column(slot), self.register(slot));
        if register.form != Form::Varying && self.is_contested(slot) {
            fill(column, &register.linear, 0..self.shape.lanes, &self.shape);
        }
        self.registers.slots[slot.index()].form = Form::Varying;
        column
    }

    /// Sets the active lanes of a register.
    #[inline(always)]
    pub(super) fn set(&mut self, slot: Slot, value: Linear) {
        let Linear { base, steps: [x, y, z] } = value.wrapped(slot.is_wide());
        if self.is_contested(slot) {
            return self.set_contested(slot, base, x, y, z);
        }
        let register = &mut self.registers.slots[slot.index()];
        register.linear = Linear { base, steps: [x, y, z] };
        register.form = if x | y | z == 0 { Form::Uniform } else { Form::Linear };
    }

    #[inline(always)]
    pub(super) fn set_uniform(&mut self, slot: Slot, value: u64) {
        self.set(slot, Linear::uniform(value));
    }

    /// It takes the value in parts, so that the common path need not put it on the stack.
    #[inline(never)]
    fn set_contested(&mut self, slot: Slot, base: u64, x: i64, y: i64, z: i64) {
        let value = Linear { base, steps: [x, y, z] };
        if self.linear(slot) != Some(value) {
            self.merge(slot, self.spread(&value, self.scratch.get(RESULT, slot.is_wide())));
        }
    }

    fn merge(&mut self, slot: Slot, values: Column) {
        let (column, active) = (self.output(slot), &self.active);
        vectorised(
            #[inline(always)]
            || {
                for warp in active.warps() {
                    match active.mask.warp(warp) {
                        0 => {}
                        lanes if column.is_wide() => column.blend::<u64>(values, warp, lanes),
                        lanes => column.blend::<u32>(values, warp, lanes),
                    }
                }
            },
        );
    }

    /// Sets each active lane of a register to what `f` gives for it.
    pub(super) fn set_each(&mut self, slot: Slot, f: impl Fn(usize) -> u64) {
        if self.active.count == 1 {
            return self.set_uniform(slot, f(self.active.first));
        }
        let column = self.output(slot);
        self.active.stretches().flatten().for_each(|lane| column.set(lane, f(lane)));
    }

    /// The active lanes in which an op's predicate input is true.
    pub(super) fn ballot(&self, op: &Op, index: usize) -> Mask {
        let (column, active) = (self.input(op, index), &self.active);
        let mut mask = Mask::default();
        vectorised(
            #[inline(always)]
            || {
                for warp in active.warps() {
                    mask.add(warp, column.ballot(warp) & active.mask.warp(warp));
                }
            },
        );
        mask
    }

    /// Applies a pure op. It gives the steps that it took beyond one for each warp.
    #[inline(always)]
    pub(super) fn compute(&mut self, alu: &Alu, op: &Op) -> usize {
        let input = |index: usize| self.register(op.inputs[index]);
        let (a, b, c, d) = (input(0), input(1), input(2), input(3));
        if a.form as u8 | b.form as u8 | c.form as u8 | d.form as u8 == Form::Uniform as u8 {
            let value = alu.one([a.linear.base, b.linear.base, c.linear.base, d.linear.base]);
            self.set_uniform(op.results[0], value);
        } else if let Some(value) = linear::apply(
            alu.rule,
            &op.inputs,
            #[inline(always)]
            |slot| self.linear(slot),
            &self.active,
        ) {
            self.set(op.results[0], value);
        } else {
            return self.compute_by_lane(alu, op);
        }
        0
    }

    /// What a pure op is about to give the active lanes, if it has a vectorised loop.
    pub(super) fn preview(&self, alu: &Alu, op: &Op) -> Option<Column> {
        let (values, Active { first, end, .. }) =
            (self.scratch.get(RESULT, op.results[0].is_wide()), self.active);
        let columns = alu.columns.as_ref()?;
        let inputs = std::array::from_fn(|index| self.input(op, index));
        columns(values, &inputs, first / CHUNK * CHUNK..end.next_multiple_of(CHUNK));
        Some(values)
    }

    #[inline(never)]
    fn compute_by_lane(&mut self, alu: &Alu, op: &Op) -> usize {
        let (result, Active { count, first, end, .. }) = (op.results[0], self.active);
        if count == 1 {
            let read = |index: usize| self.read(op.inputs[index], first);
            let value = alu.one([read(0), read(1), read(2), read(3)]);
            self.set_uniform(result, value);
            return 0;
        }
        let mut inputs = [self.input(op, 0); 4];
        let Some(columns) = alu.columns.as_ref().filter(|_| !self.active.is_sparse()) else {
            (1..4).for_each(|index| inputs[index] = self.input(op, index));
            let [a, b, c, d] = inputs;
            self.set_each(result, |i| alu.one([a.get(i), b.get(i), c.get(i), d.get(i)]));
            return count;
        };
        (1..usize::from(alu.arity)).for_each(|index| inputs[index] = self.input(op, index));
        let lanes = first / CHUNK * CHUNK..end.next_multiple_of(CHUNK);
        if self.is_contested(result) {
            let values = self.scratch.get(RESULT, result.is_wide());
            columns(values, &inputs, lanes);
            self.merge(result, values);
        } else {
            columns(self.output(result), &inputs, lanes);
        }
        0
    }
}

/// Writes a linear value into some lanes of a column. Later lanes may be overwritten too.
fn fill(column: Column, linear: &Linear, lanes: Range<usize>, shape: &Shape) {
    #[inline(always)]
    fn fill_as<T: Element>(
        column: Column,
        linear: &Linear,
        lanes: Range<usize>,
        shape: &Shape,
        add: fn(T, T) -> T,
    ) {
        let step = linear.steps[0] as u64;
        let ramp: [T; CHUNK] = std::array::from_fn(|i| T::from_word(step.wrapping_mul(i as u64)));
        linear.rows(
            lanes,
            shape,
            #[inline(always)]
            |row, mut value| {
                for lane in row.step_by(CHUNK) {
                    let mut values = ramp;
                    for offset in &mut values {
                        *offset = add(*offset, T::from_word(value));
                    }
                    column.set_lanes(lane, values);
                    value = value.wrapping_add(step.wrapping_mul(CHUNK as u64));
                }
            },
        );
    }
    vectorised(
        #[inline(always)]
        || match column.is_wide() {
            true => fill_as(column, linear, lanes, shape, u64::wrapping_add),
            false => fill_as(column, linear, lanes, shape, u32::wrapping_add),
        },
    );
}
