//! The types that files store.

use std::str::FromStr;

use Element::*;

/// The type of a file's values, parsed from a name such as `u16`, `float64` or `i32be`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dtype {
    pub(crate) element: Element,
    pub(crate) order: ByteOrder,
}

impl Default for Dtype {
    /// Little-endian `f32`.
    fn default() -> Self {
        Self::little_endian(Element::F32)
    }
}

impl Dtype {
    pub(crate) fn little_endian(element: Element) -> Self {
        Self { element, order: ByteOrder::Little }
    }
}

impl FromStr for Dtype {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, order) = match text.strip_suffix("be") {
            Some(name) => (name, ByteOrder::Big),
            None => (text.strip_suffix("le").unwrap_or(text), ByteOrder::Little),
        };
        let name = name.replace("uint", "u").replace("int", "i").replace("float", "f");
        let element = Element::NUMBERS.into_iter().find(|it| it.name() == name);
        element.map(|element| Self { element, order }).ok_or_else(|| {
            "the types are u8 to u64, i8 to i64, f16, f32 and f64; add `be` for big-endian".into()
        })
    }
}

/// The type of one stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

/// The order of the bytes in one stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl Element {
    /// Every type but `Bool`.
    const NUMBERS: [Self; 11] = [U8, U16, U32, U64, I8, I16, I32, I64, F16, F32, F64];

    /// The type with NumPy's letter `kind` and this many bytes.
    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        Self::NUMBERS.into_iter().chain([Bool]).find(|it| (it.kind(), it.bytes()) == (kind, bytes))
    }

    pub fn bytes(self) -> usize {
        match self {
            Bool | U8 | I8 => 1,
            U16 | I16 | F16 => 2,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        }
    }

    /// The Rust name, such as `u16`.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// NumPy's letter for it.
    pub fn kind(self) -> char {
        match self {
            Bool => 'b',
            U8 | U16 | U32 | U64 => 'u',
            I8 | I16 | I32 | I64 => 'i',
            F16 | F32 | F64 => 'f',
        }
    }
}
