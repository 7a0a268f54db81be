//! What branches and comparisons tell.

use super::polynomial::Polynomial;
use super::values::interval;
use super::{Bounds, Context, Fact};
use crate::compile::analysis::{Claim, Comparison, parts};
use crate::compile::ir::{Predicate::*, *};

/// A search goes through a context's facts at each step, so later ones than this are not learnt.
const MOST_FACTS: usize = 64;

impl Bounds<'_> {
    /// The facts at a block's start, or at its end.
    pub(super) fn context(&mut self, block: BlockId, at_end: bool) -> Context {
        if let Some(known) = self.contexts.get(&(block, at_end)) {
            return known.clone();
        }
        let (flow, above) = (self.flow, self.flow.tree.above(block).nth(1));
        let context = match (above, &flow.predecessors[block][..]) {
            _ if at_end => {
                let start = self.context(block, false);
                // A test of a dividend may be one of its quotient, which must be known by then.
                let divisions = flow.function.block(block).filter(|it| it.op == Op::UDiv);
                divisions.for_each(|it| _ = self.value(it.value()));
                let tests = assumed(flow.function, block);
                tests.fold(start, |so, test| self.given(so, block, (test, true)))
            }
            (Some(_), &[from]) => self.edge(from, block),
            (Some(above), _) => self.context(above, true),
            (None, _) => Context::new(),
        };
        self.contexts.insert((block, at_end), context.clone());
        context
    }

    /// The facts on the way from one block to another.
    pub(super) fn edge(&mut self, from: BlockId, to: BlockId) -> Context {
        let (mut context, end) = (self.context(from, true), self.flow.function.end(from));
        let is_only_way = end.blocks.iter().filter(|&&it| it == to).count() == 1;
        match (end.op, &end.operands[..]) {
            (Op::Branch, &[test]) if is_only_way => {
                let known = context.len();
                context = self.given(context, from, (test, end.blocks[0] == to));
                // That data is within one slice says little of whether it is within another.
                if end.blocks.iter().any(|&it| it != to && self.flow.panic(it).is_some()) {
                    for fact in &mut context[known..] {
                        *fact = self.number(&self.facts[*fact].clone().loose());
                    }
                }
                context
            }
            (Op::Switch, &[left, ref cases @ ..]) if is_only_way => {
                for (&right, &target) in cases.iter().zip(&end.blocks[1..]) {
                    let predicate = if target == to { Eq } else { Ne };
                    self.learn(&mut context, Comparison { predicate, left, right });
                }
                context
            }
            _ => context,
        }
    }

    /// A context of `block`, with what follows from a claim.
    pub(super) fn given(&mut self, mut context: Context, block: BlockId, claim: Claim) -> Context {
        for (test, value) in parts(self.flow.function, claim.0, claim.1) {
            let is_new = !self.proved.contains(&(block, test));
            if let Some(it) = self.comparison(test, value).filter(|_| is_new) {
                self.learn(&mut context, it);
            }
            // `a && b` may be two branches, which meet in a `phi` of `b` and `false`.
            let Some(phi) = self.flow.function.source(test).filter(|it| it.op == Op::Phi) else {
                continue;
            };
            let (tree, at) = (&self.flow.tree, self.flow.block_of[phi.id]);
            let ways = Vec::from_iter(phi.incoming().filter(|it| it.0 != Type::BOOL.int(!value)));
            if let [(last, from)] = ways[..]
                && phi.blocks.iter().all(|&it| tree.rank[it] < tree.rank[at])
            {
                let mut new = self.edge(from, at);
                new.retain(|it| !context.contains(it));
                context = self.given([context, new].concat(), from, (last, value));
            }
        }
        context
    }

    /// What is so of two integers when a test has this value, with the lesser on the left.
    pub(super) fn comparison(&self, test: Value, value: bool) -> Option<Comparison> {
        let flag =
            Comparison { predicate: if value { Ne } else { Eq }, left: test, right: Value::FALSE };
        let it = Comparison::of(self.flow.function, test, value);
        let it = it.or(matches!(test, Value::Parameter(..)).then_some(flag))?;
        let is_greater = matches!(it.predicate.unsigned(), Ugt | Uge);
        // An iterator over a slice ends when two pointers meet.
        let is_end =
            it.left.ty() == Type::Pointer(0) && it.predicate == Ne && !it.right.is_constant();
        (is_end || matches!(it.left.ty(), Type::Int(..=64)))
            .then(|| it.forms()[usize::from(is_greater)])
    }

    pub(super) fn learn(&mut self, context: &mut Context, test: Comparison) {
        let Comparison { predicate, left, right } = test;
        let (signed, ty) = (predicate.is_signed(), left.ty());
        let [a, b] = [left, right].map(|it| self.value(it));
        let step = i128::from(matches!(predicate, Ult | Slt));
        let (gap, top) = (self.by_remainders(&b - &a), interval(ty, false).1);
        let gap = if predicate == Ne { gap.reduced() } else { gap };
        let facts = match predicate {
            Eq if self.within(std::slice::from_ref(&gap), (-top, top), context) => vec![-&gap, gap],
            Eq => vec![],
            Ne if self.condition.is_natural(&gap) => vec![gap - 1],
            Ne if self.condition.is_natural(&-&gap) => vec![-gap - 1],
            Ne if gap.last().is_none() => vec![self.condition.max(-&gap, gap) - 1],
            // This tells something only if 0 is the least or the greatest that the gap could be.
            Ne => Vec::from([-&gap, gap].map(|side| {
                let least = self.least(&side, context);
                side - self.condition.nonzero(least)
            })),
            // One unsigned test is the usual way to ask whether `0 <= a && a < b`.
            Ult | Ule
                if !self.condition.is_natural(&a)
                    && self.within(&[a.clone(), b.clone()], interval(ty, true), context) =>
            {
                let b = self.exact(right, false, context);
                if self.by_remainders(b - &a) == gap { vec![a, gap - step] } else { vec![] }
            }
            _ => {
                vec![self.exact(right, signed, context) - self.exact(left, signed, context) - step]
            }
        };
        facts.into_iter().for_each(|it| self.add(context, it));
    }

    /// LLVM tests `i % n != 0` as `i / n * n != i`. This gives the remainder back.
    fn by_remainders(&self, sum: Polynomial) -> Polynomial {
        let known = self.divisions.iter().filter(|it| sum.atoms().any(|atom| atom == it.1[0]));
        let forms = known.flat_map(|([a, by], &[quotient, rest])| {
            [1, -1].map(|sign| &sum + (a - by * quotient - rest) * sign)
        });
        let shorter = forms.filter(|it| !it.is_lost && it.terms().len() < sum.terms().len());
        shorter.min_by_key(|it| (it.terms().len(), it.last())).unwrap_or(sum)
    }

    /// Adds a fact. One about a quotient or a remainder tells of the dividend too, so their equation follows.
    pub(super) fn add(&mut self, context: &mut Context, fact: Polynomial) {
        if fact.is_lost || context.len() >= MOST_FACTS || self.condition.is_natural(&fact) {
            return;
        }
        let number = self.number(&fact);
        if context.contains(&number) {
            return;
        }
        context.push(number);
        // LLVM tests `i / n != 0` as `i >= n`.
        let quotients =
            self.divisions.iter().filter(|([a, by], _)| (a - by).terms() == fact.terms());
        if let Some(quotient) = quotients.map(|it| it.1[0]).min() {
            self.add(context, Polynomial::from(quotient) - 1);
        }
        let mut divisions = Vec::from_iter(&self.divisions);
        divisions.retain(|it| fact.atoms().any(|atom| it.1.contains(&atom)));
        divisions.sort_by_key(|it| it.1);
        let errors =
            divisions.into_iter().map(|([a, by], &[quotient, rest])| a - by * quotient - rest);
        for error in Vec::from_iter(errors) {
            self.add(context, -&error);
            self.add(context, error);
        }
    }

    pub(super) fn number(&mut self, fact: &Polynomial) -> Fact {
        self.facts.iter().position(|it| it == fact).unwrap_or_else(|| {
            self.facts.push(fact.clone());
            self.facts.len() - 1
        })
    }
}

/// The tests that `llvm.assume` is given in a block.
pub(super) fn assumed(function: &Function, block: BlockId) -> impl Iterator<Item = Value> {
    function.block(block).filter(|it| it.intrinsic() == Some("assume")).map(|it| it.operands[0])
}
