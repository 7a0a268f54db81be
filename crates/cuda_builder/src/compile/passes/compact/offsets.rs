//! Writes an address as a GPU finds it most cheaply.
//!
//! One instruction adds a 32-bit index to a pointer, and a load can add a constant for nothing. So an
//! offset is multiplied out, and its terms are gathered into sums that each have 32 bits. In a loop, the
//! terms that grow steadily become a pointer that is stepped.

use crate::compile::analysis::{Bounds, Counter, Flow, Loop, Polynomial, origins};
use crate::compile::ir::*;

/// The levels of an offset's expression that are looked into.
const DEEPEST: usize = 8;
/// Stands among a term's factors for how often the loop has gone round.
const ITERATION: Value = Value::TRUE;

/// A constant times some values.
#[derive(Clone, PartialEq)]
pub struct Term {
    pub times: i128,
    pub factors: Vec<Value>,
}

/// Where a pointer starts, which is before the loop if it has a step.
#[derive(Clone, PartialEq)]
pub struct Start {
    pub base: Value,
    /// The `getelementptr` by which it moves.
    pub op: Op,
    pub offset: Vec<Term>,
    pub step: Vec<Term>,
}

pub struct Address {
    pub start: Start,
    /// What else a loop changes, or what sets it apart from its neighbours' addresses.
    pub offset: Vec<Term>,
    /// Each with its own unit, as a field's has.
    pub constants: Vec<(Op, Value)>,
    /// Whether it is sure to point into an argument.
    pub is_global: bool,
}

struct Expander<'a, 'b> {
    flow: &'a Flow<'a>,
    bounds: &'a mut Bounds<'b>,
    /// The loop whose counters are to be written by its iteration.
    stepped: Option<&'a Loop<'a>>,
}

impl Address {
    /// That of a `getelementptr` and those that it continues, if it gains and all its parts fit.
    pub fn of(it: &Instruction, flow: &Flow, bounds: &mut Bounds) -> Option<Self> {
        let (function, block) = (flow.function, flow.block_of[it.id]);
        matches!(it.operands[..], [_, index] if index.ty() == Type::I64 && !index.is_constant())
            .then_some(())?;
        let (mut base, mut indices, mut constants) = (it.value(), Vec::new(), Vec::new());
        while let Some(step) = function.source(base) {
            match (step.op, &step.operands[..]) {
                (op, &[_, index]) if op == it.op && index.ty() == Type::I64 => indices.push(index),
                (op @ Op::GetElementPtr(_), &[_, by @ Value::Int(..)]) => constants.push((op, by)),
                _ => break,
            }
            base = step.operands[0];
        }
        let looped = bounds.loop_of(block);
        let is_global = origins(function, base).iter().all(|it| matches!(it, Value::Parameter(..)));
        let stepped = looped.filter(|it| it.is_innermost && it.is_invariant(base) && is_global);
        let changes = |it: &Value| looped.is_some_and(|looped| !looped.is_invariant(*it));

        let mut expander = Expander { flow, bounds, stepped };
        let sum =
            indices.iter().map(|&it| expander.terms(it, DEEPEST)).collect::<Option<Vec<_>>>()?;
        let mut sum = gathered(flow, sum.concat());
        let plus = sum.extract_if(.., |it| it.factors.is_empty()).map(|it| it.times).sum::<i128>();
        let mut step = Vec::from_iter(sum.extract_if(.., |it| it.factors.contains(&ITERATION)));
        step.iter_mut().for_each(|it| _ = it.factors.remove(0));
        let in_loop = !step.is_empty()
            || changes(&base)
            || sum.iter().any(|it| it.factors.iter().any(changes));
        let is_later = |it: &mut Term| match in_loop {
            true => it.factors.iter().any(changes),
            false => it.factors.iter().all(|&it| bounds.value(it).last().is_none()),
        };
        let later = Vec::from_iter(sum.extract_if(.., is_later));

        let is_steady =
            step.iter().flat_map(|it| &it.factors).all(|it| *it != ITERATION && !changes(it));
        let is_plain = matches!(&[&sum[..], &later].concat()[..], [Term { times: 1, factors }] if factors.len() == 1);
        let before =
            looped.filter(|_| !step.is_empty() || changes(&base)).map_or(block, |it| it.preheader);
        let is_good = is_steady
            && !(is_plain && plus == 0 && step.is_empty() && (!changes(&base) || sum.is_empty()))
            && fits(&sum, before, bounds)
            && fits(&step, before, bounds)
            && fits(&later, block, bounds);
        constants.push((it.op, Type::I64.int(plus as i64)));
        let start = Start { base, op: it.op, offset: sum, step };
        is_good.then_some(Self { start, offset: later, constants, is_global })
    }
}

/// With like terms added up, in the order of the code, so that sums which start alike share their first steps.
fn gathered(flow: &Flow, terms: Vec<Term>) -> Vec<Term> {
    let mut sum = Vec::<Term>::new();
    for mut term in terms {
        term.factors.sort_by_key(|&it| flow.place(it));
        match sum.iter_mut().find(|it| it.factors == term.factors) {
            Some(like) => like.times += term.times,
            None => sum.push(term),
        }
    }
    sum.retain(|it| it.times != 0);
    sum.sort_by_key(|it| Vec::from_iter(it.factors.iter().rev().map(|&it| flow.place(it))));
    sum
}

/// Whether each number that working out a sum goes through is an `i32`, in a block.
fn fits(sum: &[Term], block: BlockId, bounds: &mut Bounds) -> bool {
    let (mut all, mut total) = (Vec::new(), Polynomial::from(0));
    for term in sum {
        let mut product = Polynomial::from(1);
        for factor in bounds.values(&term.factors).into_iter().chain([term.times.into()]) {
            product = product * &factor;
            all.extend([factor, product.clone()]);
        }
        total = total + product;
        all.push(total.clone());
    }
    bounds.fit(block, &all, true)
}

fn constant(times: i128) -> Vec<Term> {
    vec![Term { times, factors: Vec::new() }]
}

fn factor(value: Value) -> Vec<Term> {
    vec![Term { times: 1, factors: vec![value] }]
}

fn product(left: Vec<Term>, right: Vec<Term>) -> Option<Vec<Term>> {
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
    let term = |(a, b): (&Term, &Term)| {
        let times = Some(a.times.saturating_mul(b.times)).filter(|it| it.abs() < 1 << 31)?;
        Some(Term { times, factors: [&a.factors[..], &b.factors].concat() })
    };
    pairs.map(term).collect()
}

impl Expander<'_, '_> {
    /// A value's polynomial.
    fn of(&mut self, value: Value) -> Polynomial {
        self.bounds.value(value)
    }

    /// The counter that a `phi` is, if its polynomial says so too.
    fn counter(&mut self, looped: &Loop, phi: Value) -> Option<Counter> {
        let counter = looped.counters().into_iter().find(|it| it.now == phi)?;
        let [now, start, step] = [phi, counter.start, counter.step].map(|it| self.of(it));
        (now == start + step * self.bounds.iteration_of(looped)?).then_some(counter)
    }

    /// `value` as a sum, whose polynomial is the same. At a depth of 0 only a constant is split off, and
    /// that is how factors are looked at: `(y + 1) * w` is multiplied out, and `(top + y) * w` is not.
    fn terms(&mut self, value: Value, depth: usize) -> Option<Vec<Term>> {
        let whole = self.of(value);
        let Some(it) = self.flow.function.source(value) else {
            return Some(value.int().map_or(factor(value), constant));
        };
        let looped = self.stepped.filter(|it| !it.is_invariant(value));
        let of_factors = if looped.is_some() { depth.saturating_sub(1) } else { 0 };
        let (is_open, depth) = (depth > 0, depth.saturating_sub(1));
        Some(match (it.arithmetic(), &it.operands[..]) {
            (Op::Phi, _) if let Some(counter) = looped.and_then(|it| self.counter(it, value)) => {
                let step = product(self.terms(counter.step, 0)?, factor(ITERATION))?;
                [self.terms(counter.start, 0)?, step].concat()
            }
            (Op::ZExt | Op::SExt | Op::Trunc, &[same])
                if matches!(same.ty(), Type::I32 | Type::I64) && self.of(same) == whole =>
            {
                self.terms(same, depth + usize::from(is_open))?
            }
            // A remainder is written as a difference, and is better left whole. So is a thread's place.
            _ if self.bounds.is_one_piece(&whole) && looped.is_none() => factor(value),
            (Op::Add, &[a, b])
                if (is_open || b.is_constant()) && self.of(a) + self.of(b) == whole =>
            {
                [self.terms(a, depth)?, self.terms(b, depth)?].concat()
            }
            (Op::Sub, &[a, b]) if is_open && self.of(a) - self.of(b) == whole => {
                [self.terms(a, depth)?, product(self.terms(b, depth)?, constant(-1))?].concat()
            }
            (Op::Mul, &[a, b]) if is_open && self.of(a) * self.of(b) == whole => {
                product(self.terms(a, of_factors)?, self.terms(b, of_factors)?)?
            }
            (Op::Shl, &[a, Value::Int(_, by @ 0..31)])
                if is_open && self.of(a) * (1 << by) == whole =>
            {
                product(self.terms(a, of_factors)?, constant(1 << by))?
            }
            _ => factor(value),
        })
    }
}
