//! What [uniformity](super::uniformity) knows about how threads are numbered.
//!
//! A *position* is a uniform multiple of the group's size, plus something below that size. A
//! thread's number is one. Sizes are rounded up to powers of two, so that wrapping changes nothing.

use super::divided_up;
use crate::compile::ir::*;

/// The threads that a call needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Block,
    /// Those of its warp that have not returned.
    Lanes,
    Warp,
}

/// The threads that a value is to be uniform in.
#[derive(Clone, Copy)]
pub struct Threads {
    pub group: Group,
    /// The block's size along x and y, if it is fixed.
    pub block: Option<[usize; 2]>,
}

/// Whether this waits for the whole block.
pub fn is_barrier(it: &Instruction) -> bool {
    it.intrinsic().is_some_and(|name| name.starts_with("nvvm.barrier"))
}

/// Whether it is the barrier of a `Block`'s calls, which has number 1. `sync_threads` has 0.
pub fn is_blocks_barrier(it: &Instruction) -> bool {
    it.intrinsic() == Some("nvvm.barrier.cta.sync.aligned.all") && it.operands[0].int() == Some(1)
}

/// Gives the value that another is a uniform distance from, or `None` if that one is uniform.
type Base<'a> = &'a dyn Fn(Value) -> Option<Value>;

impl Threads {
    pub(super) fn is_one_warp(self) -> bool {
        self.block.is_some_and(|[x, y]| x * y <= 32)
    }

    /// Whether the threads all read the same from this special register.
    pub(super) fn share(self, register: &str) -> bool {
        match (register, self.block) {
            ("tid.x", Some([x, _])) => x == 1,
            ("tid.y", Some([x, y])) => {
                y == 1 || (self.group != Group::Block && x.is_multiple_of(32))
            }
            ("tid.z", Some(_)) => true,
            _ => ["ctaid", "nctaid", "ntid", "warpsize", "envreg"]
                .iter()
                .any(|it| register.starts_with(it)),
        }
    }

    /// The number of low bits in which the group's positions differ.
    fn bits(self) -> u32 {
        match (self.group, self.block) {
            (Group::Block, Some([x, y])) => (x * y).next_power_of_two().ilog2(),
            (Group::Block, None) => 10,
            _ => 5,
        }
    }

    /// Whether an instruction takes a position, and gives something that its low bits do not affect.
    pub(super) fn drops_position(self, f: &Function, it: &Instruction, base: Base) -> bool {
        let &[a, b] = &it.operands[..] else { return false };
        let is_position = |value| self.is_position(f, value, base);
        let is_multiple = |value| self.is_multiple(f, value, base);
        let is_last =
            |value: Value| value.int().is_some_and(|it| it.trailing_ones() >= self.bits());
        let splits = |predicate: Predicate, position, limit| match predicate.unsigned() {
            Predicate::Ult | Predicate::Uge => is_multiple(limit) && is_position(position),
            Predicate::Ule | Predicate::Ugt => is_last(limit) && is_position(position),
            _ => false,
        };
        match it.op {
            Op::LShr | Op::AShr => b.int() >= Some(self.bits().into()) && is_position(a),
            Op::UDiv | Op::And => is_multiple(b) && is_position(a),
            Op::ICmp(predicate) => splits(predicate, a, b) || splits(predicate.swapped(), b, a),
            // The number of steps from a position to a multiple, as `step_by` counts them.
            Op::Add => divided_up(f, it.value()).is_some_and(|(distance, step)| {
                let is_distance = |it: &&Instruction| {
                    it.intrinsic() == Some("usub.sat") || (it.op == Op::Sub && it.has(Flag::Nuw))
                };
                let ends = f.source(distance).filter(is_distance).map(|it| &it.operands);
                is_multiple(step) && ends.is_some_and(|it| is_multiple(it[0]) && is_position(it[1]))
            }),
            _ => false,
        }
    }

    fn is_multiple(self, f: &Function, value: Value, base: Base) -> bool {
        base(value).is_none() && self.zeros(f, value, 0) >= self.bits()
    }

    fn is_position(self, f: &Function, value: Value, base: Base) -> bool {
        let Some(it) = f.source(value) else { return false };
        let is_position = |value| self.is_position(f, value, base);
        let is_multiple = |value| self.is_multiple(f, value, base);
        match (it.arithmetic(), &it.operands[..]) {
            (Op::Call(Callee::Assembly(text, _)), []) => {
                text.ends_with("%laneid;") && self.bits() >= 5
            }
            (Op::Call(_), []) => {
                it.register() == Some("tid.x")
                    && (self.group == Group::Block || self.share("tid.y"))
            }
            (Op::ZExt | Op::Trunc | Op::Freeze, &[x]) => {
                is_position(x) && matches!(it.ty, Type::Int(16..))
            }
            (Op::Add, &[a, b]) if self.is_thread(f, a, b) || self.is_thread(f, b, a) => true,
            (Op::Add, &[a, b]) => {
                (is_multiple(a) && is_position(b)) || (is_multiple(b) && is_position(a))
            }
            (Op::URem, &[a, b]) => is_multiple(b) && is_position(a),
            (Op::And, &[a, b]) => base(b).is_none() && is_position(a),
            // A counter, in a loop whose iterations all the threads take together.
            (Op::Phi, &[a, b]) => [(a, b), (b, a)].into_iter().any(|(start, next)| {
                f.addend(next, value).is_some_and(is_multiple)
                    && base(value) == base(start)
                    && is_position(start)
            }),
            _ => false,
        }
    }

    /// Whether `row + column` is `tid.y * X + tid.x`, by which a block is cut into warps.
    fn is_thread(self, f: &Function, row: Value, column: Value) -> bool {
        let reads = |value, register| {
            let narrow = f.operands(value, Op::ZExt).map_or(value, |[it]| it);
            f.source(narrow).is_some_and(|it| it.register() == Some(register))
        };
        let width = self.block.map(|[x, _]| x as i128);
        let is_row = match f.source(row).map(|it| (it.op, &it.operands[..])) {
            Some((Op::Mul, &[y, by])) => reads(y, "tid.y") && by.int() == width,
            Some((Op::Shl, &[y, Value::Int(_, by @ 0..=10)])) => {
                reads(y, "tid.y") && Some(1 << by) == width
            }
            _ => false,
        };
        is_row && width.is_some() && reads(column, "tid.x")
    }

    /// How many of a value's low bits are known to be 0.
    fn zeros(self, f: &Function, value: Value, depth: u32) -> u32 {
        let Some(it) = f.source(value).filter(|_| depth < 6) else {
            return value.int().map_or(0, i128::trailing_zeros);
        };
        let of = |at: usize| self.zeros(f, it.operands[at], depth + 1);
        match it.op {
            Op::ZExt | Op::SExt | Op::Trunc | Op::Freeze => of(0),
            Op::Add | Op::Sub => of(0).min(of(1)),
            Op::And => of(0).max(of(1)),
            Op::Select => of(1).min(of(2)),
            Op::Mul => of(0) + of(1),
            Op::Shl => of(0) + it.operands[1].int().map_or(0, |by| by as u32 % 128),
            _ if it.register() == Some("ntid.x") => {
                self.block.map_or(0, |[x, _]| x.trailing_zeros())
            }
            _ => 0,
        }
    }
}
