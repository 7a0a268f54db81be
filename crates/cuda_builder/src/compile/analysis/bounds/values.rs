//! Writes integers as polynomials.

use super::condition::Interval;
use super::polynomial::{Atom, Polynomial};
use super::{Bounds, Context, Fact};
use crate::compile::ir::*;

/// The values of an integer type.
pub(super) fn interval(ty: Type, signed: bool) -> Interval {
    let count = 1_i128 << if let Type::Int(bits) = ty { bits.min(64) } else { 64 };
    if signed { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

impl Bounds<'_> {
    /// A polynomial that has the same bits as `value`, as far as those go.
    pub fn value(&mut self, value: Value) -> Polynomial {
        if let Some(known) = self.values.get(&value) {
            return known.clone();
        }
        let found = match (value, self.flow.function.source(value)) {
            _ if !matches!(value.ty(), Type::Int(..=64) | Type::Pointer(0)) => {
                return Polynomial::LOST;
            }
            (Value::Int(_, number), _) => Some(number.into()),
            _ if let Some(input) = self.input(value) => Some(input),
            (_, Some(it)) => self.computed(it),
            _ => None,
        };
        let found = found.filter(|it| !it.is_lost).unwrap_or_else(|| self.opaque(value, false));
        self.values.insert(value, found.clone());
        found
    }

    pub fn values(&mut self, values: &[Value]) -> Vec<Polynomial> {
        values.iter().map(|&it| self.value(it)).collect()
    }

    /// A polynomial that is equal to `value`, as a signed number or an unsigned one.
    pub(super) fn exact(&mut self, value: Value, signed: bool, context: &[Fact]) -> Polynomial {
        let (found, all) = (self.value(value), interval(value.ty(), signed));
        match found.constant() {
            Some(number) => ((number - all.0).rem_euclid(all.1 - all.0 + 1) + all.0).into(),
            None if self.within(std::slice::from_ref(&found), all, context) => found,
            None => self.opaque(value, signed),
        }
    }

    /// Whether these are sure to be the same as signed numbers and as unsigned ones, in a block.
    pub fn are_natural(&mut self, block: BlockId, values: &[Value]) -> bool {
        let (all, context) = (self.values(values), self.context(block, false));
        self.within(&all, (0, interval(values[0].ty(), true).1), &context)
    }

    /// An atom of which only the type is known.
    fn opaque(&mut self, value: Value, signed: bool) -> Polynomial {
        if !self.wrapped.contains_key(&(value, signed)) {
            let (least, most) = interval(value.ty(), signed);
            let atom = self.atom(value, (least, most), |it| vec![it - least, (-it + most).loose()]);
            self.wrapped.insert((value, signed), atom.into());
        }
        self.wrapped[&(value, signed)].clone()
    }

    /// A new atom that stands where `value` does, with its own facts.
    pub(super) fn atom(
        &mut self,
        value: Value,
        all: Interval,
        facts: impl Fn(&Polynomial) -> Vec<Polynomial>,
    ) -> Atom {
        // LLVM prints a value before those that use it, but not always a block.
        let place = |id: Id| self.flow.tree.rank[self.flow.block_of[id]] as u32 + 2;
        let atom = self.condition.varying(value.id().map_or(1, place), all);
        self.tell(atom, facts(&atom.into()));
        atom
    }

    pub(super) fn tell(&mut self, atom: Atom, facts: Vec<Polynomial>) {
        let numbers =
            Vec::from_iter(facts.iter().filter(|it| !it.is_lost).map(|it| self.number(it)));
        self.own.entry(atom).or_default().extend(numbers);
    }

    /// An atom that is one of these values.
    pub(super) fn choice(&mut self, value: Value, cases: Vec<(Polynomial, Context)>) -> Atom {
        let all = cases.iter().map(|it| self.condition.interval(&it.0));
        let all = all.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let atom = self.atom(value, all, |_| Vec::new());
        self.cases.insert(atom, cases);
        atom
    }

    /// A parameter, or a field of one. LLVM passes a struct as an array of words.
    fn input(&mut self, value: Value) -> Option<Polynomial> {
        let (function, Type::Int(mut bits)) = (self.flow.function, value.ty()) else { return None };
        let (mut at, mut offset) = (value, 0);
        while let Some(it) = function.source(at) {
            match (it.op, &it.operands[..], it.ty) {
                (_, [Value::Parameter(Type::Int(_), _), ..], _) => return None,
                (Op::Trunc | Op::Freeze, ..) => {}
                (Op::And, &[_, Value::Int(_, mask @ (0xFF | 0xFFFF | 0xFFFF_FFFF))], _) => {
                    bits = bits.min(mask.count_ones())
                }
                (Op::LShr, &[word, Value::Int(_, by @ 0..64)], Type::Int(all))
                    if by % 8 == 0
                        && offset == 0
                        && function.operands::<1>(word, Op::ExtractValue).is_some() =>
                {
                    (offset, bits) = (by as u32 / 8, bits.min(all.checked_sub(by as u32)?));
                }
                (Op::ExtractValue, &[array], Type::Int(all)) if matches!(array.ty(), Type::Other(it) if it.starts_with('[')) =>
                {
                    offset += it.suffix.strip_prefix(", ")?.parse::<u32>().ok()? * all / 8;
                }
                _ => return None,
            }
            at = it.operands[0];
        }
        let Value::Parameter(ty, number) = at else { return None };
        let name = format!("p{number}.{offset}.{}", bits.div_ceil(8));
        let is_length = ty == Type::I64
            && number > 0
            && matches!(function.parameters[number - 1].0, Type::Pointer(_));
        let is_whole = bits % 8 == 0 || ty == Type::BOOL;
        is_whole.then(|| self.condition.input(name, interval(Type::Int(bits), false), is_length))
    }

    fn register(&mut self, name: Text) -> Option<Polynomial> {
        let (kind, axis) = name.split_once('.')?;
        let sizes = self.flow.function.attribute("nvvm.reqntid").filter(|_| kind.ends_with("tid"));
        let size = match (kind, sizes.map(|it| it.split(',').nth("xyz".find(axis)?))) {
            (_, Some(threads)) => threads.unwrap_or("1").parse::<i128>().ok()?.into(),
            ("tid" | "ntid", _) => self.condition.input(format!("b{axis}"), (1, 1024), false),
            ("ctaid" | "nctaid", _) => {
                self.condition.input(format!("g{axis}"), (1, i32::MAX.into()), true)
            }
            _ => return None,
        };
        if !kind.starts_with('n') && !self.registers.contains_key(name) {
            let most = self.condition.interval(&size).1 - 1;
            let atom = self.atom(Value::TRUE, (0, most), |it| vec![it.clone(), &size - it - 1]);
            self.registers.insert(name, atom.into());
        }
        Some(self.registers.get(name).cloned().unwrap_or(size))
    }

    fn computed(&mut self, it: &Instruction) -> Option<Polynomial> {
        let (function, block, value) = (self.flow.function, self.flow.block_of[it.id], it.value());
        let (op, context) = (it.arithmetic(), self.context(block, false));
        let power = |by: i128| Type::I64.int(1_i128 << by);
        Some(match (op, &it.operands[..]) {
            (Op::Call(_), []) => self.register(it.register()?)?,
            (Op::Phi, _) => self.phi(it)?,
            (Op::Freeze | Op::Trunc, &[a]) => self.value(a),
            (Op::Sub, &[a, b])
                if let Some((op, by)) = divisor(function, a, b)
                    && (op == Op::UDiv || self.are_natural(block, &[a, by])) =>
            {
                self.divided(value, a, by)?.1
            }
            (Op::GetElementPtr(of), &[a, b]) if b.ty() == Type::I64 => {
                self.value(a) + self.value(b) * of.bytes()?
            }
            (Op::Add, &[a, b]) => self.value(a) + self.value(b),
            (Op::Sub, &[a, b]) => self.value(a) - self.value(b),
            (Op::Mul, &[a, b]) => self.value(a) * self.value(b),
            (Op::Shl, &[a, Value::Int(_, by @ 0..64)]) => self.value(a) * (1_i128 << by),
            (Op::Xor, &[a, Value::Int(_, -1)]) => -self.value(a) - 1,
            (Op::ZExt | Op::SExt, &[test]) if test.ty() == Type::BOOL => {
                let one = it.ty.int(if op == Op::ZExt { 1 } else { -1 });
                self.selected(value, test, [one, it.ty.int(0)])
            }
            (Op::Select, &[_, only, other] | &[_, other, only]) if other.is_undefined() => {
                self.value(only)
            }
            (Op::Select, &[test, yes, no]) => self.selected(value, test, [yes, no]),
            (Op::ZExt | Op::SExt, &[a]) => {
                self.exact(a, op == Op::SExt || it.has(Flag::NNeg), &context)
            }
            (Op::SDiv | Op::SRem | Op::AShr, &[a, b]) if !self.are_natural(block, &[a, b]) => {
                return None;
            }
            (Op::UDiv | Op::SDiv, &[a, b]) => self.divided(value, a, b)?.0,
            (Op::URem | Op::SRem, &[a, b]) => self.divided(value, a, b)?.1,
            (Op::LShr | Op::AShr, &[a, Value::Int(_, by @ 0..63)]) => {
                self.divided(value, a, power(by))?.0
            }
            // The mask is one run of ones, so the result is the difference of two remainders.
            (Op::And, &[a, Value::Int(_, mask)])
                if mask != 0 && ((mask | (mask - 1)) + 1).count_ones() <= 1 =>
            {
                let high = match (mask | (mask - 1)) + 1 {
                    0 => self.value(a),
                    limit => self.divided(value, a, power(limit.ilog2().into()))?.1,
                };
                high - self.divided(value, a, power(mask.trailing_zeros().into()))?.1
            }
            (Op::And | Op::Or | Op::Xor, &[a, b]) => {
                let [a, b] = [a, b].map(|it| self.exact(it, false, &context));
                let tops = if op == Op::And { vec![a, b] } else { vec![(a + b).loose()] };
                let facts =
                    |it: &Polynomial| tops.iter().map(|top| top - it).chain([it.clone()]).collect();
                self.atom(value, interval(it.ty, false), facts).into()
            }
            (Op::Call(_), &[a, b]) => {
                let extremes = ["umin", "umax", "smin", "smax", "usub.sat"];
                let name = it.intrinsic().filter(|it| extremes.contains(it))?;
                let [a, b] = [a, b].map(|it| self.exact(it, name.starts_with('s'), &context));
                match name {
                    "umin" | "smin" => -self.greater(value, -a, -b),
                    "usub.sat" => self.greater(value, a - b, 0.into()),
                    _ => self.greater(value, a, b),
                }
            }
            _ => return None,
        })
    }

    fn selected(&mut self, value: Value, test: Value, [yes, no]: [Value; 2]) -> Polynomial {
        let block = self.flow.block_of[value.id().unwrap_or_default()];
        let context = self.context(block, false);
        let case = |(arm, is)| (self.value(arm), self.given(context.clone(), block, (test, is)));
        let cases = [(yes, true), (no, false)].map(case);
        self.choice(value, cases.into()).into()
    }

    fn greater(&mut self, value: Value, a: Polynomial, b: Polynomial) -> Polynomial {
        if a.last().is_none() && b.last().is_none() {
            return self.condition.max(a, b);
        }
        let cases =
            [(&a, &b), (&b, &a)].map(|(it, other)| (it.clone(), vec![self.number(&(it - other))]));
        let atom = self.choice(value, cases.into());
        self.tell(atom, vec![-a + atom, -b + atom]);
        atom.into()
    }

    /// An unsigned quotient and remainder.
    fn divided(&mut self, value: Value, a: Value, by: Value) -> Option<(Polynomial, Polynomial)> {
        let context = self.context(self.flow.block_of[value.id()?], false);
        let mut key = [a, by].map(|it| self.exact(it, false, &context));
        // The search needs to see that a divisor is not negative.
        if key[1].last().is_none() && !self.condition.is_natural(&key[1]) {
            key[1] = self.condition.max(key[1].clone(), 1.into());
        }
        let ([a, by], all) = (key.clone(), interval(value.ty(), false));
        if by.constant() == Some(1) || key.iter().all(|it| it.last().is_none()) {
            let quotient = self.condition.quotient(a.clone(), by.clone());
            return Some((quotient.clone(), a - by * quotient));
        } else if !self.divisions.contains_key(&key) {
            let rest = self.atom(value, all, |it| vec![it.clone(), &by - it - 1, &a - it]);
            let facts = |it: &Polynomial| {
                let error = &a - &by * it - rest;
                let most = if by.last().is_none() { error.clone() } else { &a - it };
                vec![it.clone(), most, -error]
            };
            let quotient = self.atom(value, all, facts);
            self.divisions.insert(key.clone(), [quotient, rest]);
        }
        self.divisions.get(&key).map(|it| (it[0].into(), it[1].into()))
    }
}

/// The division and the `d` for which `b` is `a / d * d`, as LLVM writes a remainder beside its quotient.
fn divisor(function: &Function, a: Value, b: Value) -> Option<(Op, Value)> {
    let [left, right] = function.operands(b, Op::Mul)?;
    [(left, right), (right, left)].into_iter().find_map(|(quotient, by)| {
        let divides = |op| function.operands(quotient, op) == Some([a, by]);
        [Op::UDiv, Op::SDiv].into_iter().find(|&op| divides(op)).map(|op| (op, by))
    })
}
