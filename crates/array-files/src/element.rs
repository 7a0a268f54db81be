//! The types that files store.

use std::str::FromStr;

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
        let all = ['u', 'i', 'f'].map(|kind| [1, 2, 4, 8].map(|bytes| Element::new(kind, bytes)));
        let element = all.into_iter().flatten().flatten().find(|it| it.name() == name);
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
    /// The type with NumPy's letter `kind` and this many bytes.
    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        Some(match (kind, bytes) {
            ('b', 1) => Self::Bool,
            ('u', 1) => Self::U8,
            ('u', 2) => Self::U16,
            ('u', 4) => Self::U32,
            ('u', 8) => Self::U64,
            ('i', 1) => Self::I8,
            ('i', 2) => Self::I16,
            ('i', 4) => Self::I32,
            ('i', 8) => Self::I64,
            ('f', 2) => Self::F16,
            ('f', 4) => Self::F32,
            ('f', 8) => Self::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The Rust name, such as `u16`.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// NumPy's letter for it.
    pub fn kind(self) -> char {
        match self {
            Self::Bool => 'b',
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => 'u',
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => 'i',
            Self::F16 | Self::F32 | Self::F64 => 'f',
        }
    }
}
