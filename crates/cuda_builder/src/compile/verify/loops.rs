//! Checks the unchecked copies of loops, by running them.
//!
//! From the block before a loop, an interpreter works out the test for made-up inputs. If the test
//! passes, it runs the copy and the original. Both must touch the same addresses, and leave to the
//! same block with the same values. So the original fails no check that the copy has lost.
//!
//! Only integers and addresses are computed. Any other result, a load's too, is a hash of its
//! operands. The inputs are mostly small, so that loops are short, and each length is then set
//! to the least that passes the test or to one less.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use crate::compile::ir::*;
use crate::error::Result;

const TRIALS: u64 = 96;
/// A trial that takes more blocks than this is given up.
const MOST_BLOCKS: usize = 200;

/// `blocks` has the number of blocks that each function had before the copies were added.
pub fn copies_agree(module: &Module, blocks: &[usize]) -> Result<()> {
    for (function, &old) in module.functions.iter().zip(blocks) {
        let values = vec![None; function.instructions.len()];
        let mut run = Run { function, seed: 0, values, set: vec![], chosen: HashMap::new() };
        for before in (0..old).map(BlockId) {
            let branch = function.end(before);
            let [copy, original] = branch.blocks[..] else { continue };
            let is_test = branch.op == Op::Branch && copy.0 >= old;
            let differs = |seed| run.differs(seed, before, [copy, original], old) == Some(true);
            if is_test && (0..TRIALS).any(differs) {
                let problem = "the `bounds-checks` pass has changed what this loop does";
                return Err(super::error(module, function, function.end(original), problem));
            }
        }
    }
    Ok(())
}

struct Run<'a> {
    function: &'a Function,
    seed: u64,
    /// Each result so far, as an unsigned number.
    values: Vec<Option<u128>>,
    set: Vec<Id>,
    /// The inputs that are not made up.
    chosen: HashMap<Value, u128>,
}

impl Run<'_> {
    /// `None` if the test fails, or if the inputs break a promise that the code makes.
    fn differs(
        &mut self,
        seed: u64,
        before: BlockId,
        [copy, original]: [BlockId; 2],
        old: usize,
    ) -> Option<bool> {
        (self.seed, self.chosen) = (seed, HashMap::new());
        self.set.drain(..).for_each(|id| self.values[id] = None);
        self.through(before, None, &mut Vec::new())?;
        self.chosen = self.tight_limits(before);
        (self.through(before, None, &mut Vec::new())? == copy).then_some(())?;
        // The copy's blocks are all new. The original goes through as many.
        let (mut unchecked, mut at, mut count) = (Vec::new(), (copy, before), 0);
        while at.0.0 >= old && count < MOST_BLOCKS {
            (at, count) = ((self.through(at.0, Some(at.1), &mut unchecked)?, at.0), count + 1);
        }
        let left = (at.0.0 < old).then(|| (at.0, self.arriving(at.0, at.1)));
        let (mut checked, mut at) = (Vec::new(), (original, before));
        for _ in 0..count {
            if self.function.end(at.0).op == Op::Unreachable {
                return Some(true);
            }
            at = (self.through(at.0, Some(at.1), &mut checked)?, at.0);
        }
        Some(checked != unchecked || left.is_some_and(|it| it != (at.0, self.arriving(at.0, at.1))))
    }

    /// For each input that a block requires to be above some values, the greatest of those or one more.
    fn tight_limits(&self, block: BlockId) -> HashMap<Value, u128> {
        use Predicate::*;
        let keeps_value = |it: &&Instruction| matches!(it.op, Op::Freeze | Op::ZExt | Op::SExt);
        let mut limits = HashMap::new();
        for it in self.function.block(block) {
            let Op::ICmp(Ult | Ule | Slt | Sle) = it.op else { continue };
            let (value, mut limit) = (it.operands[0], it.operands[1]);
            while let Some(it) = self.function.source(limit).filter(keeps_value) {
                limit = it.operands[0];
            }
            let least = limits.entry(limit).or_insert(0);
            *least = (*least).max(self.get(value) + u128::from(self.seed % 2));
        }
        limits
    }

    /// What a block's `phi`s get from the block `from`.
    fn arriving(&self, block: BlockId, from: BlockId) -> Vec<(Id, u128)> {
        let phis = self.function.block(block).filter(|it| it.op == Op::Phi);
        phis.filter_map(|phi| Some((phi.id, self.get(phi.incoming().find(|it| it.1 == from)?.0))))
            .collect()
    }

    /// Runs a block, lists the addresses that it touches, and gives the next block.
    fn through(
        &mut self,
        block: BlockId,
        from: Option<BlockId>,
        touched: &mut Vec<u128>,
    ) -> Option<BlockId> {
        for (id, value) in from.map(|from| self.arriving(block, from)).unwrap_or_default() {
            self.put(id, value);
        }
        for it in self.function.block(block).filter(|it| it.op != Op::Phi) {
            let operands: Vec<u128> = it.operands.iter().map(|&it| self.get(it)).collect();
            match (it.op, &operands[..]) {
                (Op::Branch, _) => return Some(it.blocks[usize::from(operands == [0])]),
                (Op::Switch, [x, cases @ ..]) => {
                    let case = cases.iter().position(|it| it == x);
                    return Some(it.blocks[case.map_or(0, |at| at + 1)]);
                }
                (Op::Load | Op::Store | Op::AtomicRmw(_) | Op::CmpXchg, _) => {
                    touched.extend(&operands)
                }
                _ => {}
            }
            self.put(it.id, self.compute(it, &operands)? & mask(it.ty));
        }
        None
    }

    fn put(&mut self, id: Id, value: u128) {
        self.set.extend(self.values[id].replace(value).is_none().then_some(id));
    }

    fn get(&self, value: Value) -> u128 {
        let known = match value {
            Value::Int(_, number) => Some(number as u128),
            Value::Constant(_, "null") => Some(0),
            _ => value.id().and_then(|id| self.values[id]).or(self.chosen.get(&value).copied()),
        };
        // The test asks about each part of an invariant condition, so the whole must follow from those.
        let is_logic = |it: &&Instruction| {
            it.ty == Type::BOOL
                && matches!(it.op, Op::Select | Op::And | Op::Or | Op::Xor | Op::Freeze)
        };
        let joined = || {
            let it = self.function.source(value).filter(is_logic)?;
            self.compute(it, &Vec::from_iter(it.operands.iter().map(|&it| self.get(it))))
        };
        mask(value.ty()) & known.or_else(joined).unwrap_or_else(|| self.made_up(value))
    }

    /// A number that is the same for one `key` throughout a trial.
    fn made_up(&self, key: impl Hash) -> u128 {
        let mut hasher = fnv::FnvHasher::default();
        (self.seed, key).hash(&mut hasher);
        let hash = hasher.finish().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        let small = u128::from(hash >> 4) % [3, 5, 9, 9, 17, 17, 65, 300][hash as usize % 8];
        let edge = [0, 1 << 31, 1 << 32, 1 << 63][(hash >> 20) as usize % 4];
        if hash % 16 == 1 { (edge + small).wrapping_sub(2) } else { small }
    }

    /// An instruction's result, unless that would be poison or undefined.
    fn compute(&self, it: &Instruction, operands: &[u128]) -> Option<u128> {
        let signed = |at: usize| {
            let spare = mask(it.operands[at].ty()).leading_zeros();
            (operands[at] << spare) as i128 >> spare
        };
        let is_scalar =
            it.operands.iter().all(|it| matches!(it.ty(), Type::Int(..=128) | Type::Pointer(_)));
        let shift = |by: u128| (by < mask(it.ty).count_ones().into()).then_some(by as u32);
        Some(match (it.op, operands) {
            (Op::Select, &[condition, yes, no]) => [no, yes][usize::from(condition != 0)],
            (Op::Freeze, &[x]) => x,
            _ if !is_scalar => self.made_up((it.op, operands)),
            (Op::Or, &[a, b]) if it.has(Flag::Disjoint) && a & b != 0 => return None,
            (Op::LShr, &[a, b]) if it.has(Flag::Exact) && a.trailing_zeros() < shift(b)? => {
                return None;
            }
            (Op::Add, &[a, b]) => a.wrapping_add(b),
            (Op::Sub, &[a, b]) => a.wrapping_sub(b),
            (Op::Mul, &[a, b]) => a.wrapping_mul(b),
            (Op::UDiv, &[a, b]) => a.checked_div(b)?,
            (Op::URem, &[a, b]) => a.checked_rem(b)?,
            (Op::And, &[a, b]) => a & b,
            (Op::Or, &[a, b]) => a | b,
            (Op::Xor, &[a, b]) => a ^ b,
            (Op::Shl, &[a, b]) => a << shift(b)?,
            (Op::LShr, &[a, b]) => a >> shift(b)?,
            (Op::AShr, &[_, b]) => (signed(0) >> shift(b)?) as u128,
            (Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr, &[x]) => x,
            (Op::SExt, _) => signed(0) as u128,
            // Any size does for another type, if it is always the same.
            (Op::GetElementPtr(element), &[base, _]) => {
                let size = if element == Type::Int(8) { 1 } else { 8 };
                base.wrapping_add((signed(1) as u128).wrapping_mul(size))
            }
            (Op::ICmp(predicate), &[a, b]) => {
                use Predicate::*;
                let order = match predicate {
                    Slt | Sle | Sgt | Sge => signed(0).cmp(&signed(1)),
                    _ => a.cmp(&b),
                };
                u128::from(match predicate {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Ult | Slt => order.is_lt(),
                    Ule | Sle => order.is_le(),
                    Ugt | Sgt => order.is_gt(),
                    Uge | Sge => order.is_ge(),
                })
            }
            _ => match (it.intrinsic(), operands) {
                (Some("umin"), &[a, b]) => a.min(b),
                (Some("umax"), &[a, b]) => a.max(b),
                (Some("smin"), _) => signed(0).min(signed(1)) as u128,
                (Some("smax"), _) => signed(0).max(signed(1)) as u128,
                (Some("usub.sat"), &[a, b]) => a.saturating_sub(b),
                _ => self.made_up((it.op, operands)),
            },
        })
    }
}

/// The bits that a value of this type has.
fn mask(ty: Type) -> u128 {
    u128::MAX >> 128_u32.saturating_sub(if let Type::Int(bits) = ty { bits } else { 64 })
}

#[cfg(test)]
mod tests;
