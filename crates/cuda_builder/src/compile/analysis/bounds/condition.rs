//! The atoms, and the condition that a launch must meet, which is made of the fixed ones.
//!
//! `ptx::Condition` reads the text that this writes, and has its format.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::polynomial::{Atom, Polynomial};

/// The least and the greatest that a number can be.
pub type Interval = (i128, i128);

/// Made-up launches, by which bounds are compared. In the first, all inputs are small but for one or two. From
/// `LONG` on, the grid and most slices are long. From `SMALL` on, all inputs are small.
const SAMPLES: usize = SMALL + 6;
const LONG: usize = 13 + 17;
const SMALL: usize = LONG + 18;
type Samples = [i128; SAMPLES];
type Binary = fn(i128, i128) -> i128;
/// Intervals and samples are cut off here.
const FAR: i128 = 1 << 120;

/// How the launch finds a fixed atom.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Fixed {
    Input(String),
    /// An operation of the format's, and its operands.
    Derived(&'static str, [Polynomial; 2]),
}

#[derive(Default)]
pub struct Condition {
    atoms: Vec<(Interval, Option<(Fixed, Samples)>)>,
    known: HashMap<Fixed, Atom>,
    inputs: usize,
    /// In each, one polynomial at least must not be negative.
    clauses: Vec<Vec<Polynomial>>,
}

impl Condition {
    /// An atom that can differ between threads.
    pub fn varying(&mut self, rank: u32, interval: Interval) -> Atom {
        self.atoms.push((interval, None));
        Atom { rank, number: self.atoms.len() as u32 - 1 }
    }

    fn fixed(&mut self, how: Fixed, interval: Interval, samples: Samples) -> Polynomial {
        let new = Atom { rank: 0, number: self.atoms.len() as u32 };
        let atom = *self.known.entry(how.clone()).or_insert(new);
        self.atoms.extend((atom == new).then_some((interval, Some((how, samples)))));
        atom.into()
    }

    pub fn input(&mut self, name: String, interval: Interval, is_length: bool) -> Polynomial {
        let (number, is_parameter) = (self.inputs, name.starts_with('p'));
        self.inputs += usize::from(!self.known.contains_key(&Fixed::Input(name.clone())));
        let sample = |at: usize| {
            let dice = ((at + 3) * (2 * number + 1) % 37 % 16) as i128;
            interval.1.min(match at {
                ..LONG if is_parameter && [number % 13, 13 + number % 17].contains(&at) => 1 << 40,
                LONG..SMALL if is_length && (at.is_multiple_of(2) || dice % 4 != 0) => {
                    (4 + dice) << 22
                }
                _ => 4 + dice,
            })
        };
        self.fixed(Fixed::Input(name), interval, std::array::from_fn(sample))
    }

    /// An operation must be at its least and its greatest where each operand is at one end of its interval.
    fn derived(&mut self, name: &'static str, [a, b]: [Polynomial; 2], op: Binary) -> Polynomial {
        let ([(p, q), (r, s)], [x, y]) =
            ([&a, &b].map(|it| self.interval(it)), [&a, &b].map(|it| self.samples(it)));
        let how = Fixed::Derived(name, [a.clone(), b.clone()]);
        let result = match extremes([op(p, r), op(p, s), op(q, r), op(q, s)]) {
            (least, most) if least == most => least.into(),
            all => self.fixed(how, all, std::array::from_fn(|at| op(x[at], y[at]))),
        };
        result.like(&a).like(&b)
    }

    /// This and the next four take and give polynomials of fixed atoms.
    pub fn max(&mut self, a: Polynomial, b: Polynomial) -> Polynomial {
        match [&a - &b, &b - &a].map(|it| self.is_natural(&it)) {
            [true, _] => a.like(&b),
            [_, true] => b.like(&a),
            _ => {
                let common = a.part(|term| b.terms().contains(term));
                self.derived("max", [a - &common, b - &common], i128::max) + common
            }
        }
    }

    pub fn min(&mut self, a: Polynomial, b: Polynomial) -> Polynomial {
        -self.max(-a, -b)
    }

    /// The greater of two bounds below a value. Either would do, so one that is never greater in the samples
    /// is left out, to keep the condition short.
    pub fn better(&mut self, a: Polynomial, b: Polynomial) -> Polynomial {
        let (gaps, [first, second]) =
            (self.samples(&(&a - &b)), [&a, &b].map(|it| (it.is_lost, it.is_loose)));
        match first.cmp(&second) {
            Ordering::Less => a,
            Ordering::Greater => b,
            _ if self.is_natural(&(&b - &a)) => b,
            _ if gaps.iter().all(|&it| it >= 0) => a,
            _ if gaps.iter().all(|&it| it <= 0) => b,
            _ => self.max(a, b),
        }
    }

    /// It rounds down. Its result means nothing unless the divisor is at least 1.
    pub fn quotient(&mut self, a: Polynomial, b: Polynomial) -> Polynomial {
        let exact = a.divided(&b).filter(|_| b.constant().is_some());
        exact.unwrap_or_else(|| self.derived("div", [a, b], |a, b| a.div_euclid(b.max(1))))
    }

    /// The first number from `least` on that is not 0.
    pub fn nonzero(&mut self, least: Polynomial) -> Polynomial {
        self.derived("or", [least, 1.into()], |a, b| if a == 0 { b } else { a })
    }

    pub fn interval(&self, of: &Polynomial) -> Interval {
        let term = |(atoms, times): &(Vec<Atom>, i128)| {
            atoms.iter().fold((*times, *times), |(a, b): Interval, atom| {
                let (c, d) = self.atoms[atom.number as usize].0;
                extremes([(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y)))
            })
        };
        let start = if of.is_lost { (-FAR, FAR) } else { (0, 0) };
        of.terms().iter().map(term).fold(start, |sum, it| (sum.0 + it.0, sum.1 + it.1))
    }

    fn samples(&self, of: &Polynomial) -> Samples {
        let of_atom = |it: &Atom| Some(&self.atoms[it.number as usize].1.as_ref()?.1);
        let mut sum = [0; SAMPLES];
        for (atoms, times) in of.terms() {
            let factors = Vec::from_iter(atoms.iter().filter_map(of_atom));
            for (at, sum) in sum.iter_mut().enumerate() {
                let product = factors.iter().fold(*times, |so, it| so.saturating_mul(it[at]));
                *sum += product.clamp(-FAR, FAR);
            }
        }
        sum
    }

    /// Whether it is never negative.
    pub fn is_natural(&self, value: &Polynomial) -> bool {
        self.interval(value).0 >= 0
    }

    /// Whether it is at least 0 in some sample. If not, to require that would refuse most launches.
    pub fn is_plausible(&self, value: &Polynomial) -> bool {
        !value.is_lost && self.samples(value).iter().any(|&it| it >= 0)
    }

    /// Whether it is at least 0 in every sample whose inputs are small, as a limit on sizes must be.
    pub fn holds_when_small(&self, value: &Polynomial) -> bool {
        !value.is_lost && self.samples(value)[SMALL..].iter().all(|&it| it >= 0)
    }

    /// Requires that one of these is not negative.
    pub fn require(&mut self, any: Vec<Polynomial>) {
        let mut clauses = std::mem::take(&mut self.clauses);
        let implies = |a: &[Polynomial], b: &[Polynomial]| {
            a.iter().all(|a| b.iter().any(|b| a == b || self.is_natural(&(b - a))))
        };
        if !any.iter().any(|it| self.is_natural(it)) && !clauses.iter().any(|it| implies(it, &any))
        {
            clauses.retain(|it| !implies(&any, it));
            clauses.push(any);
        }
        self.clauses = clauses;
    }

    pub fn text(&self) -> String {
        let (mut lines, mut names) = (Vec::new(), HashMap::new());
        self.clauses.iter().for_each(|any| self.write("any", any, &mut names, &mut lines));
        lines.join("; ")
    }

    /// Adds a step of the text, after those that find its atoms.
    fn write(
        &self,
        op: &str,
        of: &[Polynomial],
        names: &mut HashMap<Atom, String>,
        steps: &mut Vec<String>,
    ) {
        for atom in of.iter().flat_map(Polynomial::atoms) {
            let name = match &self.atoms[atom.number as usize].1 {
                _ if names.contains_key(&atom) => continue,
                Some((Fixed::Input(name), _)) => name.clone(),
                Some((Fixed::Derived(op, operands), _)) => {
                    self.write(op, operands, names, steps);
                    format!("s{}", steps.len() - 1)
                }
                None => unreachable!("only a fixed atom can be required"),
            };
            names.insert(atom, name);
        }
        let term = |(atoms, times): &(Vec<Atom>, i128)| {
            let times = (*times != 1 || atoms.is_empty()).then(|| times.to_string());
            Vec::from_iter(times.into_iter().chain(atoms.iter().map(|it| names[it].clone())))
                .join("*")
        };
        let sum = |it: &Polynomial| match it.terms() {
            [] => "0".to_owned(),
            terms => Vec::from_iter(terms.iter().map(term)).join("+"),
        };
        steps.push(format!("{op} {}", Vec::from_iter(of.iter().map(sum)).join(" ")));
    }
}

fn extremes(all: [i128; 4]) -> Interval {
    all.into_iter().fold((FAR, -FAR), |so, it| (so.0.min(it).max(-FAR), so.1.max(it).min(FAR)))
}
