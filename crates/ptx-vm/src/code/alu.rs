//! Pure operations, in the three forms that the executor can apply them.

use std::marker::PhantomData;
use std::ops::Range;

use super::Slot;
use crate::column::{CHUNK, Column, Element, vectorised};

/// A function of up to four inputs.
pub(crate) struct Alu {
    compute: Box<dyn Compute>,
    /// How it acts on values that are linear in the thread's index.
    pub rule: Rule,
    /// Whether [`Alu::columns`] can be used. If not, it is applied to one lane at a time.
    pub is_vector: bool,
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

trait Compute: Send + Sync {
    fn one(&self, a: u64, b: u64, c: u64, d: u64) -> u64;

    fn columns(&self, _result: Column, _inputs: &[Column; 4], _lanes: Range<usize>) {}
}

struct Scalar<F>(F);

impl<F: Fn([u64; 4]) -> u64 + Send + Sync> Compute for Scalar<F> {
    fn one(&self, a: u64, b: u64, c: u64, d: u64) -> u64 {
        self.0([a, b, c, d])
    }
}

struct Vector<F, Signature>(F, PhantomData<Signature>);

impl<A: Element, B: Element, C: Element, R: Element, F> Compute for Vector<F, (A, B, C, R)>
where
    F: Fn(A, B, C) -> R + Copy + Send + Sync,
{
    fn one(&self, a: u64, b: u64, c: u64, _: u64) -> u64 {
        self.0(A::from_word(a), B::from_word(b), C::from_word(c)).word()
    }

    fn columns(&self, result: Column, &[a, b, c, _]: &[Column; 4], lanes: Range<usize>) {
        assert!(A::fits(a) && B::fits(b) && C::fits(c) && R::fits(result));
        let f = self.0;
        vectorised(
            #[inline(always)]
            move || {
                for chunk in lanes.start / CHUNK..lanes.end / CHUNK {
                    let (a, b, c) = (a.chunk::<A>(chunk), b.chunk::<B>(chunk), c.chunk::<C>(chunk));
                    let mut values = [R::from_word(0); CHUNK];
                    for i in 0..CHUNK {
                        values[i] = f(a[i], b[i], c[i]);
                    }
                    result.set_chunk(chunk, values);
                }
            },
        );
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
        let compute = Box::new(Scalar(f));
        Alu { compute, rule: Rule::Opaque, is_vector: false, arity: 4, is_arithmetic: false }
    }

    /// An operation with a vectorised loop of its own. It also meets idle lanes, which hold
    /// anything, so it must never panic.
    pub(crate) fn ternary<A: Element, B: Element, C: Element, R: Element>(
        f: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Alu {
        let compute = Box::new(Vector(f, PhantomData));
        Alu { compute, rule: Rule::Opaque, is_vector: true, arity: 3, is_arithmetic: false }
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
        self.compute.one(a, b, c, d)
    }

    /// Applies it to a range of whole warps.
    pub(crate) fn columns(&self, result: Column, inputs: &[Column; 4], lanes: Range<usize>) {
        self.compute.columns(result, inputs, lanes);
    }
}
