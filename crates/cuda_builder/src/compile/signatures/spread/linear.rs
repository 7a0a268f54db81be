//! What is known of an integer: whether it is linear in a thread's place `p` and in one parameter.

use crate::compile::ir::Op;

/// A constant limit from here on is a test for overflow, and not a size.
pub(super) const LARGEST_SIZE: f64 = (1 << 30) as f64;

/// `p * place + parameter * factor + constant`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Linear {
    pub place: f64,
    pub parameter: usize,
    pub factor: f64,
    pub constant: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Linear(Linear),
    /// Whether it comes from the thread's place, and whether from the size of the grid.
    Other {
        place: bool,
        grid: bool,
    },
}

impl Linear {
    pub fn times(self, by: f64) -> Self {
        let [place, factor, constant] = [self.place, self.factor, self.constant].map(|it| it * by);
        Self { place, factor, constant, ..self }
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let Self { place, parameter, factor, constant } = self;
        (factor == 0.0 || other.factor == 0.0 || parameter == other.parameter).then_some(Self {
            place: place + other.place,
            parameter: if factor == 0.0 { other.parameter } else { parameter },
            factor: factor + other.factor,
            constant: constant + other.constant,
        })
    }
}

impl Known {
    pub const DATA: Self = Self::Other { place: false, grid: false };

    pub fn number(constant: f64) -> Self {
        Self::Linear(Linear { constant, ..Linear::default() })
    }

    pub fn place(place: f64) -> Self {
        Self::Linear(Linear { place, ..Linear::default() })
    }

    pub fn linear(self) -> Option<Linear> {
        if let Self::Linear(it) = self { Some(it) } else { None }
    }

    pub fn constant(self) -> Option<f64> {
        self.linear().filter(|it| it.place == 0.0 && it.factor == 0.0).map(|it| it.constant)
    }

    pub fn has_place(self) -> bool {
        matches!(self, Self::Other { place: true, .. })
            || self.linear().is_some_and(|it| it.place != 0.0)
    }

    pub fn has_grid(self) -> bool {
        matches!(self, Self::Other { grid: true, .. })
    }

    /// Some function of these values.
    pub fn of(values: &[Self]) -> Self {
        let any = |test: fn(Self) -> bool| values.iter().copied().any(test);
        Self::Other { place: any(Self::has_place), grid: any(Self::has_grid) }
    }

    /// One of these values. Of an index and the filler of a `None`, it is the index.
    pub fn one_of(values: &[Self]) -> Self {
        let placed: Vec<_> = values.iter().copied().filter(|it| it.has_place()).collect();
        match if placed.is_empty() { values } else { &placed } {
            [first, rest @ ..] if rest.iter().all(|it| it == first) => *first,
            _ => Self::of(values),
        }
    }

    pub fn operate(op: Op, left: Self, right: Self) -> Option<Self> {
        let linear = match (op, left.constant(), right.constant()) {
            (Op::Mul, Some(0.0), _) | (Op::Mul, _, Some(0.0)) => Linear::default(),
            (Op::Mul, Some(by), _) => right.linear()?.times(by),
            (Op::Mul, _, Some(by)) => left.linear()?.times(by),
            (Op::Shl, _, Some(by)) => left.linear()?.times(by.exp2()),
            (Op::LShr | Op::AShr, _, Some(by)) => left.linear()?.times((-by).exp2()),
            (Op::UDiv | Op::SDiv, _, Some(by)) if by > 0.0 => left.linear()?.times(by.recip()),
            // Masks that only drop the bits that a cast would.
            (Op::And, _, Some(mask)) if mask >= LARGEST_SIZE => left.linear()?,
            (Op::Add, ..) => left.linear()?.plus(right.linear()?)?,
            (Op::Sub, ..) => left.linear()?.plus(right.linear()?.times(-1.0))?,
            _ => return None,
        };
        Some(Self::Linear(linear))
    }
}
