//! Works out what becomes of each value that is read from memory, which decides how the read is
//! checked.

use super::{FIRST_CONSTANT, registers};
use crate::code::{Addressing, Alu, Class, Function, Kind, Op, Rule, Slot};

/// How often a function's ops are gone through. Past it, every register gets every mark.
const PASSES: usize = 32;
/// A value may decide a branch.
const DECIDES: u8 = 1;
/// A value may be stored for others to see.
const IS_STORED: u8 = 2;

pub(super) fn classify(function: &mut Function, count: usize) {
    let (mut is_read, mut is_relied_on) = (vec![false; count], vec![false; count]);
    for op in &function.ops {
        let selects = matches!(&op.kind, Kind::Alu(alu) if alu.rule == Rule::Select);
        registers(&op.inputs).for_each(|index| is_read[index] = true);
        let relied_on = &op.inputs[if selects { 2 } else { 0 }..];
        registers(relied_on).for_each(|index| is_relied_on[index] = true);
    }
    let fates = mark_backwards(&function.ops, count, fate);
    let bytes = mark_backwards(&function.ops, count, |op, input, used| {
        used_bytes(op, input, used, &function.constants)
    });

    for op in &mut function.ops {
        let any = |flags: &[bool]| registers(&op.results).any(|index| flags[index]);
        let transfer = match &mut op.kind {
            Kind::Load(transfer) => {
                // A compiler may hoist a load out of its `if`, and then discard the value.
                transfer.consumes = any(&is_relied_on);
                transfer.acquires &= any(&is_read);
                let fate = registers(&op.results).fold(0, |all, index| all | fates[index]);
                if transfer.class == Class::VolatileRead && fate != IS_STORED {
                    transfer.class = Class::StrongRead;
                }
                // It may also load a whole struct for some of its fields.
                let size = usize::from(transfer.element);
                let used = registers(&op.results).enumerate().fold(0, |all, (k, index)| {
                    all | (u16::from(bytes[index]) & ((1 << size) - 1)) << (k * size)
                });
                if used != 0 && transfer.class == Class::Read {
                    transfer.used = used;
                }
                transfer
            }
            Kind::Atomic(transfer, _) => {
                transfer.acquires = any(&is_read);
                if !transfer.acquires {
                    op.results[0] = Slot::NONE;
                }
                transfer
            }
            _ => continue,
        };
        let is_global = matches!(transfer.addressing, Addressing::Generic | Addressing::Global);
        function.uses.acquires |= transfer.acquires;
        function.uses.sees_order |= transfer.acquires && is_global;
    }
}

/// Gives each register the marks of all its uses. `mark` gets an op, the number of one of its
/// inputs, and the marks of its results.
fn mark_backwards(ops: &[Op], count: usize, mark: impl Fn(&Op, usize, u8) -> u8) -> Vec<u8> {
    let mut marks = vec![0; count];
    for _ in 0..PASSES {
        let mut has_changed = false;
        for (at, op) in ops.iter().enumerate().rev() {
            // What a warp's op gives is taken by the next op.
            let giver = if matches!(op.kind, Kind::Warp(_)) { &ops[at + 1] } else { op };
            let later = registers(&giver.results).fold(0, |all, index| all | marks[index]);
            for (input, slot) in op.inputs.iter().enumerate() {
                if let Some(own) = marks.get_mut(slot.index()).filter(|own| **own != u8::MAX) {
                    let new = mark(op, input, later) & !*own;
                    (*own, has_changed) = (*own | new, has_changed || new != 0);
                }
            }
        }
        if !has_changed {
            return marks;
        }
    }
    vec![u8::MAX; count]
}

fn fate(op: &Op, _input: usize, later: u8) -> u8 {
    match &op.kind {
        Kind::Alu(_) | Kind::Load(_) | Kind::Warp(_) => later,
        Kind::Store(transfer) if transfer.addressing != Addressing::Local => IS_STORED,
        Kind::Atomic(..) => IS_STORED | later,
        Kind::Maths => 0,
        // Also what goes to another function, which may do anything with it.
        _ => DECIDES,
    }
}

/// The bytes of an input that matter, given those of the result.
fn used_bytes(op: &Op, input: usize, used: u8, constants: &[u64]) -> u8 {
    let fixed = |k: usize| Some(constants[op.inputs[k].index().checked_sub(FIRST_CONSTANT)?]);
    match (&op.kind, [1, 2, 3].map(fixed)) {
        (Kind::Store(transfer), _) if input > 0 => u8::MAX >> (8 - transfer.element),
        (Kind::Alu(alu), [Some(b), Some(c), Some(d)]) if moves_bits(alu) => {
            let with = |a: u64| alu.one([a & op.inputs[0].mask(), b, c, d]);
            let wanted = u64::from_le_bytes(std::array::from_fn(|i| (used >> i & 1) * 0xFF));
            let matters = |byte: &u8| (with(0xFF << (8 * byte)) ^ with(0)) & wanted != 0;
            (0..8).filter(matters).fold(0, |all, byte| all | 1 << byte)
        }
        _ => u8::MAX,
    }
}

fn moves_bits(alu: &Alu) -> bool {
    use Rule::{And, Copy, Extract, Shl, Shr, Widen};
    matches!(alu.rule, And | Copy | Extract | Shl | Shr { .. } | Widen { .. })
}
