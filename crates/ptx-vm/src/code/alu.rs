//! Pure operations, in the three forms that the executor can apply them.

use std::ops::Range;

use super::Slot;
use crate::column::{CHUNK, Column, Element, vectorised};

type OneLane = dyn Fn(u64, u64, u64, u64) -> u64 + Send + Sync;
/// It takes the result, the inputs, and a range of whole chunks of lanes.
type AllLanes = dyn Fn(Column, &[Column; 4], Range<usize>) + Send + Sync;

/// A function of up to four inputs.
pub(crate) struct Alu {
    one: Box<OneLane>,
    /// Its vectorised loop. Without one, it is applied to one lane at a time.
    pub columns: Option<Box<AllLanes>>,
    /// How it acts on values that are linear in the thread's index.
    pub rule: Rule,
    /// How many inputs it reads.
    pub arity: u8,
    /// Whether it is the operation that [`Function::arithmetic`](super::Function) has for its site.
    pub is_arithmetic: bool,
}

/// What an operation on 32- or 64-bit integers is, as far as linear values care.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Opaque,
    /// Also truncation.
    Copy,
    Add,
    Sub,
    Not,
    /// `a * b + c`.
    Mad,
    /// `a * b + c`, where `a` and `b` are extended from 32 bits.
    MadWide {
        signed: bool,
    },
    Widen {
        signed: bool,
    },
    Shl,
    Shr {
        signed: bool,
    },
    And,
    /// Or, and exclusive or: both add numbers that have no bit in common.
    Disjoint,
    /// Or, of predicates.
    Either,
    /// With its other inputs fixed, each bit of the result is a constant or a bit of the first.
    Extract,
    Compare {
        accept: Orderings,
        signed: bool,
    },
    /// The first input if comparing the two gives one of `accept`, else the second.
    Choose {
        accept: Orderings,
        signed: bool,
    },
    Select,
}

/// A set of results of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Orderings(pub u32);

impl Orderings {
    pub(crate) const LESS: u32 = 1;
    pub(crate) const EQUAL: u32 = 2;
    pub(crate) const GREATER: u32 = 4;
    pub(crate) const UNORDERED: u32 = 8;

    /// 1 if comparing `a` with `b` gives a result in the set, else 0.
    #[inline(always)]
    pub(crate) fn test<T: PartialOrd>(self, a: T, b: T) -> u32 {
        let (less, equal, greater) = (self.0 & 1, self.0 >> 1 & 1, self.0 >> 2 & 1);
        let result = if a == b { equal } else { self.0 >> 3 };
        let result = if a < b { less } else { result };
        if a > b { greater } else { result }
    }
}

impl Alu {
    /// Moves a value, or its low half.
    pub(crate) fn copy(result: Slot, input: Slot) -> Alu {
        let alu = match (result.is_wide(), input.is_wide()) {
            (false, false) => Alu::unary(|a: u32| a),
            (false, true) => Alu::unary(|a: u64| a as u32),
            (true, true) => Alu::unary(|a: u64| a),
            (true, false) => {
                return Alu::unary(|a: u32| u64::from(a)).with(Rule::Widen { signed: false });
            }
        };
        alu.with(Rule::Copy)
    }

    /// An operation that is applied lane by lane. It is cheap to compile, so rare ones use it.
    pub(crate) fn scalar(f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Alu {
        let one = Box::new(move |a, b, c, d| f([a, b, c, d]));
        Alu { one, columns: None, rule: Rule::Opaque, arity: 4, is_arithmetic: false }
    }

    /// An operation with a vectorised loop of its own. It also meets idle lanes, which hold
    /// anything, so it must never panic.
    pub(crate) fn ternary<A: Element, B: Element, C: Element, R: Element>(
        f: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Alu {
        let columns = move |result: Column, &[a, b, c, _]: &[Column; 4], lanes: Range<usize>| {
            assert!(A::fits(a) && B::fits(b) && C::fits(c) && R::fits(result));
            vectorised(
                #[inline(always)]
                move || {
                    for chunk in lanes.start / CHUNK..lanes.end / CHUNK {
                        let (a, b, c) = (a.chunk(chunk), b.chunk(chunk), c.chunk(chunk));
                        let mut values = [R::from_word(0); CHUNK];
                        for i in 0..CHUNK {
                            values[i] = f(a[i], b[i], c[i]);
                        }
                        result.set_chunk(chunk, values);
                    }
                },
            );
        };
        let one =
            move |[a, b, c, _]: [u64; 4]| f(A::from_word(a), B::from_word(b), C::from_word(c));
        Alu { columns: Some(Box::new(columns)), ..Alu::scalar(move |inputs| one(inputs).word()) }
    }

    /// As [`Alu::ternary`].
    pub(crate) fn binary<A: Element, B: Element, R: Element>(
        f: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
    ) -> Alu {
        Alu::ternary(move |a, b, ()| f(a, b))
    }

    /// As [`Alu::ternary`].
    pub(crate) fn unary<A: Element, R: Element>(
        f: impl Fn(A) -> R + Copy + Send + Sync + 'static,
    ) -> Alu {
        Alu::ternary(move |a, (), ()| f(a))
    }

    pub(crate) fn with(self, rule: Rule) -> Alu {
        Alu { rule, ..self }
    }

    #[inline(always)]
    pub(crate) fn one(&self, [a, b, c, d]: [u64; 4]) -> u64 {
        (self.one)(a, b, c, d)
    }
}
