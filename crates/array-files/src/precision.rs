//! The types that values are read, computed and written in.

use std::fmt;

use crate::element::Element;

/// A type to compute in. [`Precision::of`] picks the one that holds some files' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Holds `f32`, `f16` and integers of up to 16 bits.
    F32,
    /// Holds `f64`, text and 32-bit integers.
    F64,
    /// Holds signed 64-bit integers.
    I64,
    /// Holds unsigned 64-bit integers.
    U64,
}

impl Precision {
    pub(crate) fn element(self) -> Element {
        match self {
            Self::F32 => Element::F32,
            Self::F64 => Element::F64,
            Self::I64 => Element::I64,
            Self::U64 => Element::U64,
        }
    }
}

impl Element {
    /// The narrowest type to compute in that holds all its values.
    pub fn precision(self) -> Precision {
        match self {
            Self::U32 | Self::I32 | Self::F64 => Precision::F64,
            Self::I64 => Precision::I64,
            Self::U64 => Precision::U64,
            _ => Precision::F32,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.element().name())
    }
}

/// The Rust type of a [`Precision`]: `f32`, `f64`, `i64` or `u64`.
pub trait Value: bytemuck::Pod + fmt::Debug + fmt::Display + PartialOrd + sealed::Sealed {
    /// Which one it is.
    const PRECISION: Precision;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! values {
    ($($type:ty => $precision:ident),*) => {$(
        impl sealed::Sealed for $type {}
        impl Value for $type {
            const PRECISION: Precision = Precision::$precision;
        }
    )*};
}

values!(f32 => F32, f64 => F64, i64 => I64, u64 => U64);

/// The numbers that a file can have. Its type tells, except in a table, where its cells do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbers {
    /// All are integers.
    pub whole: bool,
    /// Some may be integers so large that `f64` would round their sum.
    pub long: bool,
    /// Some may be negative.
    pub signed: bool,
}

impl Numbers {
    pub fn of(element: Element) -> Self {
        let (whole, signed) = (element.kind() != 'f', matches!(element.kind(), 'i' | 'f'));
        Self { whole, long: whole && element.bytes() == 8, signed }
    }
}
