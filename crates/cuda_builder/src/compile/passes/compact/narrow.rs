//! Works out in 32 bits each index that the launch's condition keeps within them.
//!
//! Only what leads to an address, a test, a division or a float is looked at. Other numbers, such as a hash, may
//! well be large, and would then keep every launch from the compact form.

mod addresses;
mod trips;

use std::collections::{HashMap, HashSet};

use super::offsets::Start;
use crate::compile::analysis::{Bounds, Flow, Loop, sources, users};
use crate::compile::ir::*;
pub use addresses::WIDE_PRODUCT;

pub struct Narrow<'a, 'b, 'f> {
    flow: &'a Flow<'a>,
    bounds: &'a mut Bounds<'b>,
    code: &'a mut Editor<'f>,
    users: Vec<Vec<&'a Instruction>>,
    /// The 32-bit value that now stands for each 64-bit one.
    halves: HashMap<Value, Value>,
    /// The pointers that loops step, by their headers.
    pointers: Vec<(BlockId, Start, Value)>,
}

/// Which widening an operation's operands must survive, if its low half is to depend on theirs alone.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    Either,
    Signed,
    Unsigned,
}

fn needs(it: &Instruction) -> Option<Needs> {
    let is_short = matches!(it.operands.get(1), Some(Value::Int(_, 0..31)));
    Some(match (it.op, it.intrinsic()) {
        _ if it.ty != Type::I64 => return None,
        (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor, _) => Needs::Nothing,
        (Op::Phi | Op::Select | Op::Freeze, _) => Needs::Nothing,
        (Op::Shl, _) if is_short => Needs::Nothing,
        (Op::LShr, _) if is_short => Needs::Unsigned,
        (Op::UDiv | Op::URem, _) | (_, Some("usub.sat")) => Needs::Unsigned,
        (Op::AShr, _) if is_short => Needs::Signed,
        (_, Some("smin" | "smax")) => Needs::Signed,
        (_, Some("umin" | "umax")) => Needs::Either,
        _ => return None,
    })
}

impl<'a, 'b, 'f> Narrow<'a, 'b, 'f> {
    /// What only the `dropped` instructions use is left as it is, since it will be removed.
    pub fn run(
        flow: &'a Flow<'a>,
        bounds: &'a mut Bounds<'b>,
        dropped: &[Id],
        code: &'a mut Editor<'f>,
    ) {
        let (function, wanted) = (flow.function, wanted(flow.function, dropped));
        let (users, halves, pointers) = (users(function), HashMap::new(), Vec::new());
        let mut this = Self { flow, bounds, code, users, halves, pointers };
        let all = flow.tree.order.iter().flat_map(|&it| function.block(it));
        let all = Vec::from_iter(all.filter(|it| wanted.contains(&it.id)));
        for it in &all {
            match (it.op, needs(it)) {
                (Op::GetElementPtr(_), _) => this.address(it),
                (Op::UiToFp, _) if it.operands[0].ty() == Type::I64 => {
                    if this.fit(it, &it.operands, Needs::Unsigned).is_some() {
                        this.code.change(it.id).operands[0] = this.half(it.operands[0]);
                    }
                }
                (Op::SDiv | Op::SRem, _) => this.signed_division(it),
                (Op::ICmp(predicate), _) => this.comparison(it, predicate),
                (_, needs) => needs.into_iter().for_each(|needs| this.operation(it, needs)),
            }
        }
        for phi in all.iter().filter(|it| it.op == Op::Phi) {
            if let Some(narrow) = this.halves.get(&phi.value()).and_then(|it| it.id())
                && this.code.change(narrow).op == Op::Phi
            {
                for (at, &value) in phi.operands.iter().enumerate() {
                    this.code.change(narrow).operands[at] = this.half(value);
                }
            }
        }
        // A raw kernel's loops are tuned code, and stay as they were written.
        let loops = if super::is_safe(function) { Loop::all(flow) } else { Vec::new() };
        loops.iter().filter(|it| it.is_innermost).for_each(|it| _ = this.count_trips(it));
    }

    fn half(&mut self, value: Value) -> Value {
        let widened =
            self.flow.function.source(value).filter(|it| matches!(it.op, Op::ZExt | Op::SExt));
        match (value, widened.map(|it| it.operands[0])) {
            (Value::Int(_, number), _) => Type::I32.int(number as i32),
            _ if value.ty() == Type::I32 => value,
            (_, Some(narrow)) if narrow.ty() == Type::I32 => narrow,
            _ => self.halves.get(&value).copied().unwrap_or_else(|| self.truncated(value)),
        }
    }

    /// It is made where the value is, so that a loop does not seem to change it.
    fn truncated(&mut self, value: Value) -> Value {
        let (function, block) =
            (self.flow.function, value.id().map_or(BlockId(0), |id| self.flow.block_of[id]));
        let mut after =
            function.block(block).skip_while(|it| value.id().is_some_and(|id| it.id != id));
        let next =
            after.find(|it| it.op != Op::Phi && it.value() != value).unwrap_or(function.end(block));
        let half = self.code.aside(next, |code| {
            let half = code.op(Op::Trunc, Type::I32, &[value]);
            // LLVM would widen that again with two shifts, and then not see that a product of it is a wide one.
            code.assembly("mov.b32 $0, $1;", "=r,r", half.ty(), &[half])
        });
        self.halves.insert(value, half);
        half
    }

    /// Whether these all fit as signed numbers, or else as unsigned ones, if they do either.
    fn fit(&mut self, at: &Instruction, values: &[Value], needs: Needs) -> Option<bool> {
        let all = self.bounds.values(values);
        let ways = [(true, Needs::Unsigned), (false, Needs::Signed)]
            .into_iter()
            .filter(|it| it.1 != needs);
        ways.map(|it| it.0).find(|&signed| self.bounds.fit(self.flow.block_of[at.id], &all, signed))
    }

    fn comparison(&mut self, it: &Instruction, predicate: Predicate) {
        if it.operands[0].ty() == Type::I64
            && let Some(signed) = self.fit(it, &it.operands, Needs::Either)
        {
            self.code.at(it);
            let [a, b] = [0, 1].map(|at| self.half(it.operands[at]));
            let narrow =
                self.code.compare(if signed { predicate } else { predicate.unsigned() }, a, b);
            self.code.replace(it.id, narrow);
            // The simulator finds a bad index in the comparison, and must know to widen it with its sign.
            let polynomials = self.bounds.values(&it.operands);
            let is_signed = signed && !polynomials.iter().all(|it| self.bounds.is_natural(it));
            let checks = self.users[it.id].iter().filter(|it| is_signed && it.op == Op::Branch);
            for panic in checks.flat_map(|it| &it.blocks).filter_map(|&it| self.flow.panic(it)) {
                let attributes = self.code.change(panic.id).attributes.iter_mut();
                attributes
                    .for_each(|it| *it = intern(&it.replace("{index Display}", "{index Signed}")));
            }
        }
    }

    /// Without signs, it takes fewer instructions.
    fn signed_division(&mut self, it: &Instruction) {
        if matches!(it.ty, Type::I32 | Type::I64)
            && self.bounds.are_natural(self.flow.block_of[it.id], &it.operands)
        {
            let op = if it.op == Op::SDiv { Op::UDiv } else { Op::URem };
            let unsigned = Instruction { op, ..it.clone() };
            self.code.change(it.id).op = op;
            needs(&unsigned).into_iter().for_each(|needs| self.operation(&unsigned, needs));
        }
    }

    fn operation(&mut self, it: &Instruction, needs: Needs) {
        let (value, block) = (it.value(), self.flow.block_of[it.id]);
        let tested = if needs == Needs::Nothing { &[value][..] } else { &it.operands };
        let Some(signed) = self.fit(it, tested, needs) else { return };
        let mut narrow = Instruction::new(it.arithmetic(), Type::I32, &[]);
        narrow.blocks = it.blocks.clone();
        if let Some(name) = it.intrinsic() {
            narrow.op = Op::Call(Callee::Named(intern(&format!("llvm.{name}.i32"))));
        } else if matches!(narrow.op, Op::Add | Op::Sub | Op::Mul | Op::Shl) {
            let operands = self.bounds.values(&it.operands);
            let flag = if signed { Flag::Nsw } else { Flag::Nuw };
            narrow.flags.extend(self.bounds.fit(block, &operands, signed).then_some(flag));
        }
        self.code.at(it);
        let half = |&operand: &Value| match operand.ty() {
            _ if it.op == Op::Phi => Type::I32.int(0),
            Type::I64 => self.half(operand),
            _ => operand,
        };
        narrow.operands = it.operands.iter().map(half).collect();
        let narrow = self.code.add(narrow).value();
        if it.op == Op::Phi {
            self.code.at(self.flow.function.start(block)).location = it.location;
        }
        let polynomial = self.bounds.value(value);
        let is_natural = needs == Needs::Nothing && self.bounds.is_natural(&polynomial);
        let extension = if signed && !is_natural { Op::SExt } else { Op::ZExt };
        let wide = self.code.op(extension, Type::I64, &[narrow]);
        self.code.replace(it.id, wide);
        self.halves.insert(value, narrow);
    }
}

/// The addresses, the tests, divisions and conversions to floats that are still used, and the arithmetic that leads to them.
fn wanted(function: &Function, dropped: &[Id]) -> HashSet<Id> {
    use Op::*;
    let is_pure = |it: &Instruction| needs(it).is_some();
    let effects = function.all().filter(|it| it.ty == Type::Void || it.may_have_effect());
    let effects = effects.filter(|it| !is_pure(it) && !it.is_trap() && !dropped.contains(&it.id));
    let mut roots = sources(function, effects.flat_map(|it| it.operands.clone()), |_| true);
    roots.retain(|it| {
        matches!(it.op, GetElementPtr(_) | ICmp(_) | UDiv | URem | SDiv | SRem | UiToFp)
    });
    let steps = sources(function, roots.iter().flat_map(|it| it.operands.clone()), is_pure);
    steps.into_iter().filter(|it| is_pure(it)).chain(roots).map(|it| it.id).collect()
}
