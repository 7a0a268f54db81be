//! Recovers the index of a failed bounds check.
//!
//! Such a panic's note names only the length, so that it costs a GPU nothing. But the branch to it
//! follows a comparison, and each such branch is led through an op that records what was compared.
//! Where several checks share a branch, the way to the panic tests them again, one by one.

use ptx::Type;

use super::{Decoder, FIRST_CONSTANT, registers};
use crate::code::{Kind, Op, Orderings, Rule, Shown, Slot};

/// How many ops before its branch a comparison is looked for, and how many after it a panic.
const REACH: usize = 256;

/// How many checks that share a branch are told apart.
const MOST_JOINED: usize = 8;

/// The branch `at` goes to the panic at `target`, because `predicate` has this value.
#[derive(Clone, Copy)]
struct Failure {
    at: usize,
    target: u32,
    predicate: Slot,
    value: bool,
}

/// Whether this is the guard of a note: a branch for which no instruction is counted.
fn is_guard(op: &Op) -> bool {
    matches!(op.kind, Kind::Branch(_)) && op.counted.is_empty()
}

impl Decoder<'_> {
    /// The ops' targets must be indexes of ops.
    pub(super) fn explain_traps(&mut self) {
        let mut writes = vec![0_u32; self.types.len()];
        for op in &self.function.ops {
            registers(&op.results).for_each(|index| writes[index] += 1);
        }
        for at in 0..self.function.ops.len() {
            let op = &self.function.ops[at];
            let (&Kind::Branch(targets), false) = (&op.kind, is_guard(op)) else { continue };
            for (side, target) in targets.into_iter().enumerate() {
                if self.shows_an_index(target) {
                    self.site = self.function.ops[at].site;
                    let predicate = self.function.ops[at].inputs[0];
                    let failure = Failure { at, target, predicate, value: side == 1 };
                    if let Some(trap) = self.explain(failure, &writes, MOST_JOINED) {
                        self.function.ops[at].kind.targets()[side] = trap;
                    }
                }
            }
        }
    }

    /// Emits ops that record what was compared, and gives the first. `most` bounds their depth.
    fn explain(&mut self, failure: Failure, writes: &[u32], most: usize) -> Option<u32> {
        let (rule, [a, b]) = self.source(failure, writes)?;
        match (rule, failure.value) {
            (Rule::Either, true) | (Rule::And, false) => {
                let most = most.checked_sub(1)?;
                let [first, second] = [a, b].map(|predicate| {
                    let own = Failure { predicate, ..failure };
                    self.explain(own, writes, most).unwrap_or(failure.target)
                });
                let targets = if failure.value { [second, first] } else { [first, second] };
                self.emit(Kind::Branch(targets), &[], &[a]);
                Some(self.function.ops.len() as u32 - 1)
            }
            (Rule::Compare { accept, signed: false }, _) => {
                let inputs = self.index_and_length(accept, failure.value, [a, b])?;
                if self.is_hoisted(failure.at, inputs[0]) {
                    return None;
                }
                self.emit(Kind::Compared, &[], &inputs);
                self.emit(Kind::Jump(failure.target), &[], &[]);
                Some(self.function.ops.len() as u32 - 2)
            }
            _ => None,
        }
    }

    /// How the predicate was made, and from what, if the branch can still see that.
    fn source(&self, failure: Failure, writes: &[u32]) -> Option<(Rule, [Slot; 2])> {
        let Failure { at, predicate, .. } = failure;
        let before = &self.function.ops[at.saturating_sub(REACH)..at];
        let found = before.iter().rposition(|op| op.results[0] == predicate)?;
        let (Kind::Alu(alu), [a, b, ..]) = (&before[found].kind, before[found].inputs) else {
            return None;
        };
        let mut since = before[found..].iter().flat_map(|op| op.results);
        let is_stale = writes[predicate.index()] > 1 || since.any(|slot| slot == a || slot == b);
        (!is_stale).then_some((alu.rule, [a, b]))
    }

    /// Whether the index is a sum that the check itself works out. The compiler has then moved the
    /// check to before its loop, where it tests the last index and not the first that fails.
    fn is_hoisted(&self, branch: usize, index: Slot) -> bool {
        let place = |op: &Op| {
            self.body.instructions.get(op.site.checked_sub(self.first_site)? as usize)?.location
        };
        let ops = &self.function.ops[branch.saturating_sub(REACH)..=branch];
        ops.iter().rfind(|op| op.results[0] == index).is_some_and(|op| {
            let is_sum =
                matches!(&op.kind, Kind::Alu(alu) if matches!(alu.rule, Rule::Add | Rule::Sub));
            is_sum && place(op).is_some() && place(op) == ops.last().and_then(place)
        })
    }

    /// Whether this op leads straight to a panic that shows an index, or to the guards of several.
    fn shows_an_index(&self, mut at: u32) -> bool {
        for _ in 0..REACH {
            let op = &self.function.ops[at as usize];
            at = match &op.kind {
                Kind::Say(piece) if piece.shows(Shown::Index) => return true,
                _ if is_guard(op) => return true,
                &Kind::Jump(next) => next,
                Kind::Alu(_) | Kind::Argument(_) | Kind::Load(_) | Kind::Say(_) => at + 1,
                _ => break,
            };
        }
        false
    }

    /// For a comparison of `a` with `b`, which traps if its answer is `taken`.
    fn index_and_length(
        &mut self,
        accept: Orderings,
        taken: bool,
        [a, b]: [Slot; 2],
    ) -> Option<[Slot; 2]> {
        const LESS: u32 = Orderings::LESS;
        const EQUAL: u32 = Orderings::EQUAL;
        const GREATER: u32 = Orderings::GREATER;

        let fixed = b.index().checked_sub(FIRST_CONSTANT).map(|k| self.function.constants[k]);
        let ty = if b.is_wide() { Type::U64 } else { Type::U32 };
        // Compilers write `i >= 64` as `i > 63`, and `len <= 3` as `len < 4`.
        match (if taken { accept.0 } else { !accept.0 & (LESS | EQUAL | GREATER) }, fixed) {
            (GREATER, Some(last)) => Some([a, self.constant(last.checked_add(1)?, ty)]),
            (LESS, Some(least)) => Some([self.constant(least.checked_sub(1)?, ty), a]),
            (EQUAL, _) => Some([a, b]),
            (failing, _) if failing & !EQUAL == GREATER => Some([a, b]),
            (failing, _) if failing & !EQUAL == LESS => Some([b, a]),
            _ => None,
        }
    }
}
