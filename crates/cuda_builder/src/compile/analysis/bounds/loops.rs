//! The values of `phi`s. What holds round a loop is first guessed, and then proved by induction.
//!
//! If a guess cannot be proved, the whole analysis starts again without it.

use super::Bounds;
use super::facts::assumed;
use super::polynomial::{Atom, Polynomial};
use super::values::interval;
use crate::compile::analysis::{Counter, Loop, parts};
use crate::compile::ir::{Predicate::*, *};

/// A fact that is taken to hold at a loop's header.
pub(super) struct Guess {
    /// A test or a `phi`.
    about: Value,
    header: BlockId,
    fact: Polynomial,
    /// The atom that it is about, and that one's value in the next iteration if that is not 1 more.
    atom: Atom,
    next: Option<Value>,
}

/// A `phi` that is no counter is guessed to stay below this, as the ends of a binary search do.
const SMALL: i128 = 1 << 29;

impl<'a> Bounds<'a> {
    pub(super) fn phi(&mut self, phi: &Instruction) -> Option<Polynomial> {
        let (flow, block, value) = (self.flow, self.flow.block_of[phi.id], phi.value());
        if phi.blocks.iter().all(|&from| flow.tree.rank[from] < flow.tree.rank[block]) {
            if let [only] = phi.operands[..] {
                return Some(self.value(only));
            }
            let ways = phi.incoming().filter(|it| !it.0.is_undefined());
            let cases = Vec::from_iter(ways.map(|it| (self.value(it.0), self.edge(it.1, block))));
            return (!cases.is_empty()).then(|| self.choice(value, cases).into());
        }
        let looped = self.loops.iter().find(|it| it.header == block)?;
        let (start, next) = looped.ends(phi)?;
        if let Some(step) = looped.step(value) {
            let (start, step) = (self.value(start), self.value(step.0) * step.1);
            return Some(start + step * self.iteration(looped));
        }
        let (start, entry) = (self.value(start), self.context(looped.preheader, true));
        let is_new = phi.ty == Type::I64 && !self.wrong_guesses.contains(&value);
        (is_new && self.within(&[start], (0, SMALL), &entry)).then(|| {
            let facts = |it: &Polynomial| vec![it.clone(), (-it + SMALL).loose()];
            let atom = self.atom(value, (0, SMALL), facts);
            let guess = |fact| Guess { about: value, header: block, fact, atom, next: Some(next) };
            self.guesses.extend(facts(&atom.into()).into_iter().map(guess));
            atom.into()
        })
    }

    /// The polynomial by which `index` grows in each iteration, if it never falls or wraps while `counter` goes up
    /// by 1 from its start, to just short of `end`. Both are sums and products of that counter and of invariants.
    pub fn growth(
        &mut self,
        looped: &Loop,
        index: Value,
        counter: Counter,
        end: Value,
    ) -> Option<Polynomial> {
        let ([whole, start, end], iteration) =
            ([index, counter.start, end].map(|it| self.value(it)), self.iteration(looped));
        let (slope, repeats) = (whole.coefficient(iteration), &end - &start - 1);
        let is_linear = self.value(counter.now) == &start + iteration
            && slope.atoms().all(|it| it.rank < iteration.rank);
        let is_whole = whole.atoms().all(|it| it == iteration || it.rank < iteration.rank);
        let [first, last] = [&0.into(), &repeats].map(|it| whole.with(iteration, it));
        let all = [first, last, repeats, start, end];
        let entry = self.context(looped.preheader, true);
        let rises = is_linear && is_whole && self.condition.is_natural(&slope);
        (rises && self.within(&all, interval(index.ty(), false), &entry)).then_some(slope)
    }

    /// How often a loop has gone round. Each test that it has passed on the way may bound that.
    fn iteration(&mut self, looped: &Loop) -> Atom {
        if let Some(&known) = self.iterations.get(&looped.header) {
            return known;
        }
        let (flow, header) = (self.flow, looped.header);
        let place = flow.function.end(header).value();
        let atom = self.atom(place, (0, 1 << 100), |it| vec![it.clone()]);
        self.iterations.insert(header, atom);
        let mut tests = Vec::new();
        for block in flow.tree.above(looped.latch).take_while(|&it| looped.has(it)) {
            let exit = looped.exit(block).filter(|it| !it.is_check).into_iter();
            tests.extend(exit.flat_map(|it| parts(flow.function, it.condition, it.stays)));
            tests.extend(assumed(flow.function, block).map(|it| (it, true)));
        }
        let entry = self.context(looped.preheader, true);
        for (test, value) in tests.into_iter().filter(|it| !self.wrong_guesses.contains(&it.0)) {
            let Some(it) = self.comparison(test, value) else { continue };
            let mut gap = self.affine(looped, it.right, atom) - self.affine(looped, it.left, atom);
            if it.predicate == Ne {
                gap = if self.condition.is_natural(&gap.coefficient(atom)) { -gap } else { gap }
                    .reduced();
            }
            let (slope, is_strict) =
                (gap.coefficient(atom), matches!(it.predicate, Ne | Ult | Slt));
            let falls = slope.constant() != Some(0) && self.condition.is_natural(&-&slope);
            if it.predicate == Eq || !falls {
                continue;
            }
            // It held in the last iteration. The first has none before it, and may need some slack.
            let mut fact = gap - slope - i128::from(is_strict);
            let first = fact.with(atom, &0.into());
            if !entry.iter().any(|&it| self.condition.is_natural(&(&first - &self.facts[it]))) {
                let least = self.least(&first, &entry);
                fact = fact + self.condition.max(-least, 0.into());
            }
            self.tell(atom, vec![fact.clone()]);
            if !fact.is_lost {
                self.guesses.push(Guess { about: test, header, fact, atom, next: None });
            }
        }
        atom
    }

    /// What a value of a loop would be if nothing wrapped.
    fn affine(&mut self, looped: &Loop, value: Value, iteration: Atom) -> Polynomial {
        let Some(it) = looped.source(value) else { return self.value(value) };
        let mut of = |it| self.affine(looped, it, iteration);
        match (it.arithmetic(), &it.operands[..]) {
            (Op::ZExt | Op::SExt | Op::Trunc | Op::Freeze, &[a]) => of(a),
            (Op::GetElementPtr(ty), &[a, b]) if let Some(bytes) = ty.bytes() => {
                of(a) + of(b) * bytes
            }
            (Op::Add, &[a, b]) => of(a) + of(b),
            (Op::Sub, &[a, b]) => of(a) - of(b),
            (Op::Phi, _)
                if let Some(((start, _), (step, sign))) =
                    looped.ends(it).zip(looped.step(value)) =>
            {
                of(start) + of(step) * sign * iteration
            }
            _ => Polynomial::LOST,
        }
    }

    /// Those that do not follow for the next iteration, from all that is known at the end of this one.
    pub(super) fn check_guesses(&mut self) -> Vec<Value> {
        let (mut wrong, mut at) = (Vec::new(), 0);
        while let Some(&Guess { about, header, ref fact, atom, next }) = self.guesses.get(at) {
            let (fact, latch) = (fact.clone(), self.loops.iter().find(|it| it.header == header));
            let context = self.edge(latch.map_or(header, |it| it.latch), header);
            let next = next.map_or(Polynomial::from(atom) + 1, |it| self.value(it));
            let margin = self.margin(&fact.with(atom, &next), &context);
            wrong.extend((!self.require(vec![margin], &context)).then_some(about));
            at += 1;
        }
        wrong
    }
}
