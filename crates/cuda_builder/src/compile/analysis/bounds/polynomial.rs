//! Polynomials with integer coefficients.

use std::ops::{Add, Mul, Neg, Sub};

/// A number that a polynomial does not look into. Atoms are ordered as the code that makes them is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom {
    /// 0 if it is *fixed*: the same in all threads, and known to the launch.
    pub rank: u32,
    pub number: u32,
}

impl Atom {
    pub fn is_fixed(self) -> bool {
        self.rank == 0
    }
}

/// A product of atoms, in their order, and its coefficient.
type Term = (Vec<Atom>, i128);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial {
    /// In their order, and none with a coefficient of 0.
    terms: Vec<Term>,
    /// It grew too large, or stands for a bound that was not found. So is all that is made of it.
    pub is_lost: bool,
    /// It is a bound that values are unlikely to come near, such as 255 for a byte, or is made of one.
    pub is_loose: bool,
}

impl Polynomial {
    pub const LOST: Self = Self { terms: Vec::new(), is_lost: true, is_loose: false };
    const MOST_TERMS: usize = 48;
    const HIGHEST_DEGREE: usize = 8;

    fn new(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.sort();
        terms.dedup_by(|next, first| {
            first.1 = first.1.saturating_add(if next.0 == first.0 { next.1 } else { 0 });
            next.0 == first.0
        });
        terms.retain(|it| it.1 != 0);
        let is_huge =
            |it: &Term| it.0.len() > Self::HIGHEST_DEGREE || it.1.unsigned_abs() > 1 << 100;
        let is_lost = terms.len() > Self::MOST_TERMS || terms.iter().any(is_huge);
        if is_lost { Self::LOST } else { Self { terms, ..Self::default() } }
    }

    pub fn loose(self) -> Self {
        Self { is_loose: true, ..self }
    }

    /// Marks it as made of `other`.
    pub fn like(self, other: &Self) -> Self {
        if other.is_lost {
            Self::LOST
        } else {
            Self { is_loose: self.is_loose || other.is_loose, ..self }
        }
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().flat_map(|it| it.0.iter().copied())
    }

    /// Its last atom, unless all are fixed.
    pub fn last(&self) -> Option<Atom> {
        self.atoms().max().filter(|it| !it.is_fixed())
    }

    pub fn constant(&self) -> Option<i128> {
        (!self.is_lost && self.atoms().next().is_none())
            .then(|| self.terms.first().map_or(0, |it| it.1))
    }

    /// Whether its constant is so large that it can only be a type's limit.
    pub fn is_limit(&self) -> bool {
        self.terms.first().is_some_and(|it| it.0.is_empty() && it.1 > 1 << 28)
    }

    /// The sum of what `change` makes of each term.
    pub fn map(&self, change: impl FnMut(&Term) -> Option<Term>) -> Self {
        Self::new(self.terms.iter().filter_map(change)).like(self)
    }

    /// The terms that pass a test.
    pub fn part(&self, test: impl Fn(&Term) -> bool) -> Self {
        self.map(|it| test(it).then(|| it.clone()))
    }

    /// What `atom` is multiplied by. That has the atom too, if this has its square.
    pub fn coefficient(&self, atom: Atom) -> Self {
        self.map(|(atoms, times)| Some((without(atoms, &[atom])?, *times)))
    }

    /// The quotient, if a divisor of one term leaves no remainder, or any divisor leaves 1.
    pub fn divided(&self, by: &Self) -> Option<Self> {
        let [(factors, size)] = &by.terms[..] else {
            return (self.terms == by.terms).then(|| 1.into());
        };
        let quotient = self.map(|(atoms, times)| Some((without(atoms, factors)?, times / size)));
        ((&quotient * by).terms == self.terms).then_some(quotient)
    }

    /// Divided by the greatest number that divides all its coefficients.
    pub fn reduced(&self) -> Self {
        let gcd = |mut a: i128, mut b: i128| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a.abs()
        };
        let common = self.terms.iter().map(|it| it.1).fold(0, gcd);
        self.map(|(atoms, times)| Some((atoms.clone(), times / common)))
    }

    /// With `value` in place of an atom, whose square it must not have.
    pub fn with(&self, atom: Atom, value: &Self) -> Self {
        self + self.coefficient(atom) * (value - atom)
    }
}

fn without(atoms: &[Atom], factors: &[Atom]) -> Option<Vec<Atom>> {
    factors.iter().try_fold(atoms.to_vec(), |mut rest, factor| {
        rest.remove(rest.iter().position(|it| it == factor)?);
        Some(rest)
    })
}

impl From<i128> for Polynomial {
    fn from(number: i128) -> Self {
        Self::new([(Vec::new(), number)])
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self::new([(vec![atom], 1)])
    }
}

impl From<&Self> for Polynomial {
    fn from(other: &Self) -> Self {
        other.clone()
    }
}

fn product((a, b): (&Term, &Term)) -> Term {
    let mut atoms = [&a.0[..], &b.0].concat();
    atoms.sort();
    (atoms, a.1.saturating_mul(b.1).clamp(-1 << 120, 1 << 120))
}

macro_rules! operators {
    ($($left:ty),*) => {$(
        impl<T: Into<Polynomial>> Add<T> for $left {
            type Output = Polynomial;
            fn add(self, other: T) -> Polynomial {
                let other = other.into();
                Polynomial::new(self.terms.iter().chain(&other.terms).cloned()).like(&self).like(&other)
            }
        }

        impl<T: Into<Polynomial>> Mul<T> for $left {
            type Output = Polynomial;
            fn mul(self, other: T) -> Polynomial {
                let other = other.into();
                let pairs = self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| (a, b)));
                Polynomial::new(pairs.map(product)).like(&self).like(&other)
            }
        }

        impl<T: Into<Polynomial>> Sub<T> for $left {
            type Output = Polynomial;
            fn sub(self, other: T) -> Polynomial {
                self + -other.into()
            }
        }

        impl Neg for $left {
            type Output = Polynomial;
            fn neg(self) -> Polynomial {
                self.map(|(atoms, times)| Some((atoms.clone(), -times)))
            }
        }
    )*};
}

operators!(Polynomial, &Polynomial);
