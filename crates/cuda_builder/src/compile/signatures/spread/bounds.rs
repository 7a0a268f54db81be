//! Finds what a kernel compares its place in the grid with, such as the length in `x.get(index())`.
//!
//! It follows the first thread of each block of a 1D launch, through the first iteration of each loop.
//! That thread's index in the grid is `p`. Most indices and limits are linear in `p` and in one
//! parameter, and a comparison of two such values tells up to which `p` there is work.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::linear::{Known, LARGEST_SIZE, Linear};
use super::{Kernel, place_function};
use crate::compile::analysis::Flow;
use crate::compile::{ir::*, symbols::SUPPLIED};

const OTHER: &str = "other";

/// The words `grid`, `down`, `other` and `N:B:K:A` for a kernel whose helpers have been inlined.
pub(super) fn find(function: &Function, kernel: &Kernel, has_stride: bool) -> BTreeSet<String> {
    let flow = Flow::of(function);
    let panics = |block| function.end(block).op == Op::Unreachable;
    let branches = function.block_ids().filter_map(|block| flow.branch(block));
    let checks = branches.filter(|&(_, yes, no)| panics(yes) || panics(no)).map(|it| it.0);
    let checks: HashSet<_> = checks.collect();

    let (has_output, block) = (kernel.takes("::Out<"), kernel.block.map_or(1, |it| it[0]) as f64);
    let mut walk = Walk { has_output, block, values: HashMap::new(), passed: HashSet::new() };
    // What its own tests say, and what its bounds checks do.
    let (mut tested, mut checked) = (BTreeSet::new(), BTreeSet::new());
    let known = ["llvm.", "__cuda_builder", "gpu_kernel$place$"];
    let is_defined =
        |it| !known.iter().any(|start| str::starts_with(it, start)) && !SUPPLIED.contains(&it);
    for &block in flow.tree.order.iter().filter(|&&it| !panics(it)) {
        for it in function.block(block) {
            let words = if checks.contains(&it.value()) { &mut checked } else { &mut tested };
            words.extend(walk.comparison(it));
            // A function that could not be inlined may compare the place with anything.
            words.extend(it.callee().is_some_and(is_defined).then(|| OTHER.to_owned()));
            walk.values.insert(it.id, walk.result(it));
        }
        walk.passed.insert(block);
    }

    // With nothing else to go by, `x[index()]` asks for a thread for each element.
    if !has_output && !has_stride && tested.iter().all(|word| word.starts_with("0:0:")) {
        tested.extend(checked);
    }
    let steers = |it: &&Instruction| matches!(it.op, Op::Phi | Op::ICmp(_) | Op::GetElementPtr(_));
    let mut steering = function.all().filter(steers).flat_map(|it| &it.operands);
    tested.extend(steering.any(|&it| walk.value(it).has_grid()).then(|| "grid".to_owned()));
    let goes_down = function.references().any(|it| place_function(it) == Some("block_y"));
    tested.extend(goes_down.then(|| "down".to_owned()));
    tested
}

/// A walk through a kernel, which comes to each value before its uses.
struct Walk {
    has_output: bool,
    /// The threads of its block along x.
    block: f64,
    values: HashMap<Id, Known>,
    passed: HashSet<BlockId>,
}

impl Walk {
    fn value(&self, value: Value) -> Known {
        match value {
            Value::Int(ty, number) if ty != Type::BOOL => Known::number(number as f64),
            Value::Constant(_, "null") => Known::number(0.0),
            Value::Parameter(Type::Int(_), parameter) => {
                Known::Linear(Linear { parameter, factor: 1.0, ..Linear::default() })
            }
            _ => value.id().and_then(|id| self.values.get(&id).copied()).unwrap_or(Known::DATA),
        }
    }

    fn result(&self, it: &Instruction) -> Known {
        let inputs: Vec<Known> = it.operands.iter().map(|&it| self.value(it)).collect();
        let result = match (it.op, &inputs[..]) {
            (Op::Load | Op::AtomicRmw(_) | Op::CmpXchg | Op::ICmp(_), _) => Some(Known::DATA),
            (Op::ZExt | Op::SExt | Op::Trunc | Op::Freeze, _) => Some(inputs[0]),
            (Op::ExtractValue, _) => match (it.operands[0], it.suffix) {
                (Value::Parameter(Type::Other("[8 x i64]"), layout), ", 3") => {
                    Some(self.value(Value::Parameter(Type::I64, layout)))
                }
                _ => None,
            },
            (Op::Select, _) => Some(Known::one_of(&inputs[1..])),
            (Op::Phi, _) => {
                let first = it.incoming().filter(|it| self.passed.contains(&it.1));
                Some(Known::one_of(&first.map(|it| self.value(it.0)).collect::<Vec<_>>()))
            }
            // The lesser of two limits is no more than the first.
            (_, &[first, _]) if matches!(it.intrinsic(), Some("umin" | "smin")) => {
                Some(first).filter(|_| !Known::of(&inputs).has_place())
            }
            (Op::Call(_), _) => called(it, self.block),
            (_, &[left, right]) => Known::operate(it.arithmetic(), left, right),
            _ => None,
        };
        result.unwrap_or(Known::of(&inputs))
    }

    /// The word for an instruction, if it compares the place with a limit. A clamp does.
    fn comparison(&self, it: &Instruction) -> Option<String> {
        let predicate = match (it.op, it.intrinsic()) {
            (Op::ICmp(predicate), _) => predicate.unsigned(),
            (_, Some("umin" | "smin" | "umax" | "smax" | "usub.sat")) => Predicate::Ult,
            _ => return None,
        };
        bound(predicate, self.value(it.operands[0]), self.value(it.operands[1]), self.has_output)
    }
}

/// What a call gives, if it asks for a thread's place or for the launch's shape.
fn called(call: &Instruction, block: f64) -> Option<Known> {
    Some(match place_function(call.callee()?).or(call.register())? {
        "index" => Known::place(1.0),
        "block_index" | "block_x" | "ctaid.x" => Known::place(block.recip()),
        "ntid.x" => Known::number(block),
        "nctaid.x" => Known::Other { place: false, grid: true },
        "ntid.y" | "ntid.z" | "nctaid.y" | "nctaid.z" => Known::number(1.0),
        "tid.x" | "tid.y" | "tid.z" | "ctaid.y" | "ctaid.z" | "block_y" => Known::number(0.0),
        _ => return None,
    })
}

/// The word for one comparison, if it may limit the place.
fn bound(predicate: Predicate, left: Known, right: Known, has_output: bool) -> Option<String> {
    let is_swapped = !left.has_place();
    let (place, limit) = if is_swapped { (right, left) } else { (left, right) };
    let is_order = !matches!(predicate, Predicate::Eq | Predicate::Ne);
    if !place.has_place() || (!is_order && limit.constant().is_some()) {
        return None;
    }
    let solve = || {
        let (mut place, limit) = (place.linear()?, limit.linear()?);
        // A halo reaches back to the last element from a block that has no work of its own.
        if has_output && place.factor == 0.0 {
            place.constant = place.constant.max(0.0);
        }
        place.plus(limit.times(-1.0))
    };
    let Some(excess) = solve() else {
        let is_own = limit.constant().is_some() || limit.has_place();
        return (!is_own).then(|| OTHER.to_owned());
    };
    // Below some value of `p`, the test goes one way, and from it on the other.
    let is_falling = excess.place < 0.0;
    let flips_at_it = is_order
        && (matches!(predicate, Predicate::Ult | Predicate::Uge) != (is_swapped != is_falling));
    let Linear { place, parameter, factor, constant } =
        excess.times(if is_falling { 1.0 } else { -1.0 });
    let constant = constant + f64::from(!flips_at_it);
    match (place < 0.0, factor) {
        (true, 0.0) if constant < LARGEST_SIZE => Some(format!("0:0:{constant}:{}", -place)),
        (true, 0.0) | (false, _) => None,
        (true, _) => Some(format!("{parameter}:{factor}:{constant}:{}", -place)),
    }
}
