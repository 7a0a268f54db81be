//! The unchecked copy of a loop, which runs when the test before it passes.

use std::collections::BTreeSet;

use crate::compile::analysis::{Exit, Loop, Prover};
use crate::compile::ir::*;

pub struct Unchecked {
    /// The test's result.
    passes: Value,
    /// The exits that it never takes.
    proved: Vec<Exit>,
    /// Its 32-bit counters: what each stands for, its start and its step.
    counters: Vec<(Counts, Value, Value)>,
    /// The indices that it computes in 32 bits.
    narrow: Vec<Value>,
}

enum Counts {
    /// A 64-bit counter with no constant step. A GPU finds an address from a 32-bit index in one
    /// instruction, and steps a pointer in two.
    Index(Value),
    /// The iterations that are left before this exit.
    Trips(Exit),
}

impl Unchecked {
    pub fn new(looped: &Loop, mut prover: Prover, proved: Vec<Exit>) -> Self {
        let mut indices = looped.counters();
        indices.retain(|it| {
            (it.now.ty() == Type::I64 && !it.step.is_constant())
                && prover.attempt(|p| p.range(it.now, looped.header)).is_some()
        });
        let trips =
            prover.count_trips().map(|it| (Counts::Trips(it.exit), it.repeats, Type::I64.int(-1)));
        let counters =
            indices.iter().map(|it| (Counts::Index(it.now), it.start, it.step)).chain(trips);
        let counters: Vec<_> = counters
            .map(|(what, start, step)| (what, prover.narrowed(start), prover.narrowed(step)))
            .collect();

        let indices: Vec<Value> = indices.iter().map(|it| it.now).collect();
        let narrow = looped.instructions().filter(|it| is_narrow(it, looped, &prover, &indices));
        let narrow = narrow.map(Instruction::value).collect();
        Self { passes: prover.conclusion(), proved, counters, narrow }
    }

    /// Adds the copy. It is entered when the test passes, and left as the original is.
    pub fn add(self, looped: &Loop, code: &mut Editor) {
        let Loop { function, preheader, header, latch, .. } = *looped;
        let copies = code.copy(looped.blocks.iter().copied());
        let end = |block: BlockId| copies.ids[&function.blocks[block].end];
        let at = |code: &mut Editor, it: &Instruction| {
            let copy: Instruction = code.change(copies.ids[&it.id]).clone();
            code.at(&copy);
            copy
        };
        let entry = code.change(function.blocks[preheader].end);
        (entry.operands, entry.blocks) = (vec![self.passes], vec![copies.blocks[&header], header]);
        self.proved
            .iter()
            .for_each(|it| code.change(end(it.block)).operands[0] = Type::BOOL.int(it.stays));

        let first =
            function.block(header).find(|it| it.op != Op::Phi).unwrap_or(function.end(header));
        let (mut phis, back) = (Vec::new(), copies.blocks[&latch]);
        at(code, first);
        code.location = None;
        phis.extend(
            self.counters.iter().map(|it| code.phi(&[(it.1, preheader), (it.1, back)]).clone()),
        );
        for ((counts, ..), phi) in self.counters.iter().zip(&phis) {
            match *counts {
                Counts::Index(wide) => {
                    let widened = code.op(Op::SExt, Type::I64, &[phi.value()]);
                    copies.value(wide).id().into_iter().for_each(|id| code.replace(id, widened));
                }
                Counts::Trips(exit) => {
                    let predicate = if exit.stays { Predicate::Ne } else { Predicate::Eq };
                    code.change(end(exit.block)).operands[0] =
                        code.compare(predicate, phi.value(), Type::I32.int(0));
                }
            }
        }
        at(code, function.end(latch));
        code.location = None;
        for ((.., step), phi) in self.counters.iter().zip(&phis) {
            code.change(phi.id).operands[1] = code.binary(Op::Add, phi.value(), *step);
        }
        for it in self.narrow.iter().filter_map(|&it| function.source(it)) {
            let it = at(code, it);
            let halves: Vec<Value> =
                it.operands.iter().map(|&it| code.op(Op::Trunc, Type::I32, &[it])).collect();
            let narrow = code.op(it.op, Type::I32, &halves);
            let wide = code.op(Op::SExt, Type::I64, &[narrow]);
            code.replace(it.id, wide);
        }

        // After `lcssa`, only the `phi`s of the blocks that it leaves to use the loop's values.
        let successors = looped.blocks.iter().flat_map(|&block| looped.flow.successors(block));
        let exits: BTreeSet<_> = successors.filter(|it| !looped.blocks.contains(it)).collect();
        for phi in
            exits.into_iter().flat_map(|&it| function.block(it)).filter(|it| it.op == Op::Phi)
        {
            for (value, block) in phi.incoming().filter(|it| looped.blocks.contains(&it.1)) {
                code.change(phi.id).operands.push(copies.value(value));
                code.change(phi.id).blocks.push(copies.blocks[&block]);
            }
        }
    }
}

/// Whether this is an index such as `row * width + x`, made from a 32-bit `row`, that fits in 32
/// bits. One that is made from a 64-bit counter is left for `llc` to make a pointer of.
fn is_narrow(it: &Instruction, looped: &Loop, prover: &Prover, indices: &[Value]) -> bool {
    let mut varying =
        it.operands.iter().filter(|it| !indices.contains(it)).filter_map(|&it| looped.source(it));
    (it.ty == Type::I64 && prover.fits(it.value()))
        && match it.op {
            Op::Mul => varying.all(|it| matches!(it.op, Op::ZExt | Op::SExt)),
            Op::Add | Op::Sub => varying.all(|it| is_narrow(it, looped, prover, indices)),
            _ => false,
        }
}
