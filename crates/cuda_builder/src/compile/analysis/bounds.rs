//! Bounds a kernel's integers by what its launch knows: its parameters, and the sizes of its grid and block.
//!
//! Each integer is written as a polynomial, which is equal to it but for wrapping. The atoms of that are
//! the launch's inputs, the thread's place, the iteration of each loop, and whatever is no sum or product.
//! A *fact* is a polynomial that is not negative. An atom has facts of its own, and a block has those of
//! the branches that lead to it. A search turns them into a bound that is made of the inputs alone.
//!
//! So nothing here is proved for all launches. Each proof adds to a [condition](condition), which the
//! host tests. A comparison gives a fact only if that condition keeps its operands from wrapping.

mod condition;
mod facts;
mod loops;
mod polynomial;
mod search;
mod values;

use std::collections::{HashMap, HashSet};

use super::{Claim, Comparison, Flow, Loop, parts};
use crate::compile::ir::*;
use condition::{Condition, Interval};
use polynomial::Atom;
pub use polynomial::Polynomial;

/// An index of [`Bounds::facts`].
type Fact = usize;
/// The facts that hold somewhere.
type Context = Vec<Fact>;

/// The steps that the searches of one kernel may take, so that their time is bounded.
const FUEL: usize = 20_000;

pub struct Bounds<'a> {
    flow: &'a Flow<'a>,
    loops: &'a [Loop<'a>],
    condition: Condition,
    facts: Vec<Polynomial>,
    own: HashMap<Atom, Context>,
    /// The values that an atom chooses between, each with what is so when it is chosen.
    cases: HashMap<Atom, Vec<(Polynomial, Context)>>,
    values: HashMap<Value, Polynomial>,
    /// The atoms that stand for values whose polynomials may wrap, as signed numbers or unsigned.
    wrapped: HashMap<(Value, bool), Polynomial>,
    /// Each special register, and each quotient and remainder by its dividend and divisor.
    registers: HashMap<Text, Polynomial>,
    divisions: HashMap<[Polynomial; 2], [Atom; 2]>,
    iterations: HashMap<BlockId, Atom>,
    /// At each block's start, and at its end.
    contexts: HashMap<(BlockId, bool), Context>,
    /// The tests that have been proved, and so tell nothing new.
    proved: HashSet<(BlockId, Value)>,
    guesses: Vec<loops::Guess>,
    /// The tests and the `phi`s about which a guess has failed.
    wrong_guesses: &'a [Value],
    searched: HashMap<(Polynomial, Context), Polynomial>,
    fuel: usize,
}

impl<'a> Bounds<'a> {
    /// What `work` finds out about a kernel, and the condition under which that is so.
    pub fn find<T>(flow: &Flow, mut work: impl FnMut(&mut Bounds) -> T) -> (T, String) {
        let (loops, mut wrong) = (Loop::all(flow), Vec::new());
        loop {
            let mut bounds = Bounds {
                flow,
                loops: &loops,
                condition: Condition::default(),
                facts: Vec::new(),
                own: HashMap::new(),
                cases: HashMap::new(),
                values: HashMap::new(),
                wrapped: HashMap::new(),
                registers: HashMap::new(),
                divisions: HashMap::new(),
                iterations: HashMap::new(),
                contexts: HashMap::new(),
                proved: HashSet::new(),
                guesses: Vec::new(),
                wrong_guesses: &wrong,
                searched: HashMap::new(),
                fuel: FUEL,
            };
            let found = work(&mut bounds);
            match bounds.check_guesses() {
                more if more.is_empty() => return (found, bounds.condition.text()),
                more => wrong.extend(more),
            }
        }
    }

    /// Whether a claim is sure to hold at the end of a block. Blocks must come in their order.
    pub fn proves(&mut self, block: BlockId, claim: Claim) -> bool {
        let is_proved = self.proves_for(block, claim, &[]);
        self.proved.extend(is_proved.then_some((block, claim.0)));
        is_proved
    }

    /// The same, if each of `zeros` were 0.
    pub fn proves_for(&mut self, block: BlockId, (test, value): Claim, zeros: &[Value]) -> bool {
        use Predicate::*;
        let Some(Comparison { predicate, left, right }) = self.comparison(test, value) else {
            // A test that fails only if several things are so, as a signed division's does, passes if one is not.
            let all = parts(self.flow.function, test, !value);
            return all.len() > 1
                && all.iter().any(|it| self.proves_for(block, (it.0, !it.1), zeros));
        };
        // Some steps are kept for the indices' sizes.
        if self.fuel < FUEL / 4 {
            return false;
        }
        let (context, [mut a, mut b]) =
            (self.context(block, true), [left, right].map(|it| self.value(it)));
        let mut atoms = self.values(zeros);
        atoms.extend(zeros.iter().filter_map(|&it| self.wrapped.get(&(it, true)).cloned()));
        for atom in atoms.iter().filter_map(Polynomial::last) {
            [a, b] = [a, b].map(|it| it.part(|term| !term.0.contains(&atom)));
        }
        let ((bottom, top), gap) = (values::interval(left.ty(), predicate.is_signed()), &b - &a);
        let [up, down] = [&gap, &-&gap].map(|it| self.least(it, &context));
        let mut margins = vec![match predicate {
            Eq => self.condition.min(up, down),
            Ne => self.condition.better(up, down) - 1,
            Ult | Slt => up - 1,
            _ => up,
        }];
        if margins[0].is_loose && !self.condition.is_natural(&margins[0]) {
            return false;
        }
        let ends = match predicate {
            Eq => vec![],
            Ne => vec![&gap + top, -&gap + top],
            _ => vec![a - bottom, -b + top],
        };
        margins.extend(ends.iter().map(|it| self.margin(it, &context)));
        // A test of the parameters alone is its own condition, and is meant to pass.
        let is_fixed =
            gap.last().is_none() && !gap.is_lost && self.condition.interval(&margins[0]).1 >= 0;
        let exact = is_fixed.then(|| margins.swap_remove(0));
        let is_proved = self.require(margins, &context);
        exact.into_iter().filter(|_| is_proved).for_each(|it| self.add_clause(it, &context));
        is_proved
    }

    /// Whether all of these are sure to be values of `i32`, or else of `u32`, in a block.
    pub fn fit(&mut self, block: BlockId, all: &[Polynomial], signed: bool) -> bool {
        let context = self.context(block, false);
        self.within(all, values::interval(Type::I32, signed), &context)
    }

    /// Whether it is never negative, whatever the launch.
    pub fn is_natural(&self, value: &Polynomial) -> bool {
        self.condition.is_natural(value)
    }

    /// Whether it is a single atom, or is made of the thread's place and the block's size alone.
    pub fn is_one_piece(&self, value: &Polynomial) -> bool {
        let is_place = |name: &str| {
            let [thread, block] =
                ["tid", "ctaid"].map(|it| self.registers.get(&*format!("{it}.{name}")));
            thread.zip(block.and_then(Polynomial::last)).is_some_and(|(thread, block)| {
                value.terms().len() == 2
                    && value.with(block, &0.into()) == *thread
                    && value.coefficient(block).last().is_none()
            })
        };
        value.last().is_some_and(|it| *value == it.into())
            || ["x", "y", "z"].into_iter().any(is_place)
    }

    /// How often a loop has gone round, if any of its counters has been looked at.
    pub fn iteration_of(&self, looped: &Loop) -> Option<Polynomial> {
        self.iterations.get(&looped.header).map(|&it| it.into())
    }

    /// The innermost loop that a block is in.
    pub fn loop_of(&self, block: BlockId) -> Option<&'a Loop<'a>> {
        self.loops.iter().find(|it| it.has(block))
    }

    fn within(&mut self, all: &[Polynomial], (bottom, top): Interval, context: &[Fact]) -> bool {
        let ends = all.iter().flat_map(|it| [it - bottom, -it + top]);
        let margins = ends.map(|it| self.margin(&it, context)).collect();
        self.require(margins, context)
    }

    /// A bound below `goal`. If that has a large constant, a rough one will do, and many are then the same.
    fn margin(&mut self, goal: &Polynomial, context: &[Fact]) -> Polynomial {
        if self.condition.is_natural(goal) {
            return 0.into();
        } else if !goal.is_limit() {
            return self.least(goal, context);
        }
        let constant = goal.part(|it| it.0.is_empty());
        let mut least = &constant - self.magnitude(&(goal - &constant));
        if !self.condition.holds_when_small(&least) {
            least = self.least(goal, context);
        }
        if self.condition.holds_when_small(&least) { least } else { Polynomial::LOST }
    }

    /// Requires that none is negative, unless one would be so in any ordinary launch.
    fn require(&mut self, margins: Vec<Polynomial>, context: &[Fact]) -> bool {
        let is_possible = margins.iter().all(|it| self.condition.is_plausible(it));
        margins.into_iter().filter(|_| is_possible).for_each(|it| self.add_clause(it, context));
        is_possible
    }

    /// Code that a test of the parameters keeps from running, as in `if has_bias { bias[c] }`, needs nothing.
    /// But a limit on sizes is better tested once than under each such test.
    fn add_clause(&mut self, margin: Polynomial, context: &[Fact]) {
        let is_limit = margin.is_limit();
        let tests =
            context.iter().map(|&it| &self.facts[it]).filter(|it| it.last().is_none() && !is_limit);
        self.condition.require([margin].into_iter().chain(tests.map(|it| -it - 1)).collect());
    }
}
