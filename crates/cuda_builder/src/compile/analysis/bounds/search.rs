//! Finds the least that a polynomial can be, by Fourier-Motzkin elimination.
//!
//! The last atom that varies is replaced by one of its bounds, until only fixed atoms are left. Any fact
//! about the atom gives a bound, so the greatest result is taken. If the atom has cases, any of them may
//! be the one, so the least of their results is another bound.

use super::polynomial::{Atom, Polynomial};
use super::{Bounds, Context, Fact};

impl Bounds<'_> {
    /// A polynomial of fixed atoms that `goal` is never below.
    pub(super) fn least(&mut self, goal: &Polynomial, context: &[Fact]) -> Polynomial {
        let Some(atom) = goal.last() else { return goal.clone() };
        let fixed = goal.part(|it| it.0.iter().all(|it| it.is_fixed()));
        let mut key = (goal - &fixed, context.to_vec());
        key.0.is_loose = false;
        if let Some(known) = self.searched.get(&key) {
            return known + fixed;
        } else if self.fuel == 0 {
            return Polynomial::LOST;
        }
        self.fuel -= 1;
        let (goal, slope) = (&key.0, key.0.coefficient(atom));
        let mut least = match [&slope, &-&slope].map(|it| self.condition.is_natural(it)) {
            [true, _] => self.at_end(goal, atom, 1, context),
            [_, true] => self.at_end(goal, atom, -1, context),
            _ => {
                let [low, high] = [1, -1].map(|sign| self.at_end(goal, atom, sign, context));
                self.condition.min(low, high)
            }
        };
        let cases = self.cases.get(&atom).cloned().unwrap_or_default();
        let rest = self.without(context, atom);
        let cases = cases.iter().map(|(value, facts)| {
            let context =
                Vec::from_iter(facts.iter().filter(|it| !rest.contains(it)).chain(&rest).copied());
            self.least(&(goal + &slope * (value - atom)), &context)
        });
        let cases = Vec::from_iter(cases);
        if let Some(worst) = cases.into_iter().reduce(|a, b| self.condition.min(a, b)) {
            least = self.condition.better(least, worst);
        }
        self.searched.insert(key, least.clone());
        least + fixed
    }

    /// The least of `goal`, if it grows with `sign * atom`.
    fn at_end(&mut self, goal: &Polynomial, atom: Atom, sign: i128, facts: &[Fact]) -> Polynomial {
        let (slope, rest) = (goal.coefficient(atom), self.without(facts, atom));
        let mut ways = Vec::new();
        for &number in self.own.get(&atom).into_iter().flatten().chain(facts) {
            let fact = &self.facts[number];
            if fact.atoms().all(|it| it != atom) {
                continue;
            }
            let size = fact.coefficient(atom) * sign;
            if self.condition.is_natural(&size) && size.atoms().all(|it| it != atom) {
                let times = (&slope * sign).divided(&size);
                let times =
                    times.filter(|it| size.constant().is_some() || self.condition.is_natural(it));
                ways.push((number, size, times.map(|it| goal - it * fact)));
            }
        }
        // A fact about a whole sum, such as a thread's place in the grid, is taken to beat those about its terms.
        let count = |it: &Polynomial| {
            it.terms().iter().filter(|it| it.0.iter().any(|it| !it.is_fixed())).count()
        };
        let is_whole = |left: &Option<Polynomial>| {
            left.as_ref().is_some_and(|it| !it.is_loose && count(it) + 1 < count(goal))
        };
        let has_whole = ways.iter().any(|it| is_whole(&it.2));

        let mut best = if self.condition.is_natural(goal) { 0.into() } else { Polynomial::LOST };
        for (number, size, left) in ways {
            let fact = self.facts[number].clone();
            if fact.last() != Some(atom) {
                // Its later atom may lead back to this one, whose other facts are then needed.
                let others = Vec::from_iter(facts.iter().copied().filter(|&it| it != number));
                let least = left.map_or(Polynomial::LOST, |it| self.least(&it, &others));
                best = self.condition.better(best, least);
                continue;
            }
            let is_useful = !has_whole || is_whole(&left);
            if let Some(left) = left.as_ref().filter(|_| is_useful) {
                let least = self.least(left, &rest);
                best = self.condition.better(best, least);
            }
            // `size * atom <= n` also bounds the atom by a quotient, which is rounded down.
            if size.constant() != Some(1) && size.last().is_none() && is_useful {
                let most = -self.least(&-fact.with(atom, &0.into()), &rest);
                self.condition.require(vec![&size - 1]);
                let end = self.condition.quotient(most, size) * -sign;
                let least = self.least(&(goal + &slope * (end - atom)), &rest);
                best = self.condition.better(best, least);
            }
        }
        best
    }

    fn without(&self, context: &[Fact], atom: Atom) -> Context {
        context.iter().copied().filter(|&it| self.facts[it].last() != Some(atom)).collect()
    }

    /// A bound on the size of a polynomial, and of any sum of its terms. It is rough, but quick to find.
    pub(super) fn magnitude(&mut self, of: &Polynomial) -> Polynomial {
        let mut sum = if of.is_lost { Polynomial::LOST } else { 0.into() };
        for (atoms, times) in of.terms() {
            let mut term = Polynomial::from(times.abs());
            for atom in atoms.iter().map(|&it| Polynomial::from(it)) {
                let [low, high] = [&atom, &-&atom].map(|it| -self.least(it, &[]));
                let is_natural = self.condition.is_natural(&atom);
                term = term * if is_natural { high } else { self.condition.max(low, high) };
            }
            sum = sum + term;
        }
        sum
    }
}
