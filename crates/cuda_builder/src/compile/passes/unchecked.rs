//! The unchecked copy of a loop, which runs when the test before it passes.

use std::collections::BTreeSet;

use crate::compile::analysis::{Exit, Loop, Prover, Trips};
use crate::compile::ir::*;

pub struct Unchecked {
    /// The test's result.
    passes: Value,
    /// The exits that it never takes.
    proved: Vec<Exit>,
    /// Its 32-bit counters: what each stands for, its start and its step.
    counters: Vec<(Counts, Value, Value)>,
    /// The indices that it computes in 32 bits.
    narrow: Vec<Id>,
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
        indices.retain(|it| it.now.ty() == Type::I64 && !it.step.is_constant());
        indices.retain(|it| prover.attempt(|p| p.range(it.now, looped.header)).is_some());
        let down = |it: Trips| (Counts::Trips(it.exit), it.repeats, Type::I64.int(-1));
        let all = indices.iter().map(|it| (Counts::Index(it.now), it.start, it.step));
        let all = all.chain(prover.count_trips().map(down));
        let counters = all.map(|it| (it.0, prover.narrowed(it.1), prover.narrowed(it.2))).collect();

        let indices: Vec<Value> = indices.iter().map(|it| it.now).collect();
        let narrow = looped.instructions().filter(|it| is_narrow(it, looped, &prover, &indices));
        let narrow = narrow.map(|it| it.id).collect();
        Self { passes: prover.conclusion(), proved, counters, narrow }
    }

    /// Adds the copy. It is entered when the test passes, and left as the original is. That one gets
    /// the metadata `never`, so as not to be unrolled.
    pub fn add(self, looped: &Loop, never: Node, code: &mut Editor) {
        let Loop { function, preheader, header, latch, .. } = *looped;
        let copies = code.copy(looped.blocks.iter().copied());
        let (start, back) = (copies.blocks[&header], copies.blocks[&latch]);
        code.end(latch).set_loop(never);
        let entry = code.end(preheader);
        (entry.operands, entry.blocks) = (vec![self.passes], vec![start, header]);
        for exit in self.proved {
            code.end(copies.blocks[&exit.block]).operands[0] = Type::BOOL.int(exit.stays);
        }

        let first = code.change(copies.ids[&function.start(header).id]).clone();
        let last = code.end(back).clone();
        code.at(&first).location = None;
        let phi = |it: &(_, Value, _)| code.phi(&[(it.1, preheader), (it.1, back)]).clone();
        let phis: Vec<Instruction> = self.counters.iter().map(phi).collect();
        for ((counts, _, step), phi) in self.counters.into_iter().zip(phis) {
            code.at(&last).location = None;
            code.change(phi.id).operands[1] = code.binary(Op::Add, phi.value(), step);
            code.at(&first).location = None;
            match counts {
                Counts::Index(wide) => {
                    let widened = code.op(Op::SExt, Type::I64, &[phi.value()]);
                    copies.value(wide).id().into_iter().for_each(|id| code.replace(id, widened));
                }
                Counts::Trips(exit) => {
                    let predicate = if exit.stays { Predicate::Ne } else { Predicate::Eq };
                    let test = code.compare(predicate, phi.value(), Type::I32.int(0));
                    code.end(copies.blocks[&exit.block]).operands[0] = test;
                }
            }
        }
        for id in self.narrow {
            let it = code.change(copies.ids[&id]).clone();
            let [a, b] = [0, 1].map(|at| code.at(&it).op(Op::Trunc, Type::I32, &[it.operands[at]]));
            let narrow = code.binary(it.op, a, b);
            let wide = code.op(Op::SExt, Type::I64, &[narrow]);
            code.replace(it.id, wide);
        }

        // After `lcssa`, only the `phi`s of the blocks that it leaves to use the loop's values.
        let successors = looped.blocks.iter().flat_map(|&block| looped.flow.successors(block));
        let exits: BTreeSet<_> = successors.filter(|&&it| !looped.has(it)).collect();
        let after = exits.into_iter().flat_map(|&it| function.block(it));
        for phi in after.filter(|it| it.op == Op::Phi) {
            for (value, block) in phi.incoming().filter(|it| looped.has(it.1)) {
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
    (it.ty == Type::I64 && prover.ranges.contains_key(&it.value()))
        && match it.op {
            Op::Mul => varying.all(|it| matches!(it.op, Op::ZExt | Op::SExt)),
            Op::Add | Op::Sub => varying.all(|it| is_narrow(it, looped, prover, indices)),
            _ => false,
        }
}
