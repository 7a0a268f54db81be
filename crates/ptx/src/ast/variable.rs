//! Variables, their types and their initial values.

use super::{Reg, Symbol};

/// A variable or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// The name as written.
    pub name: String,
    /// Where it lives.
    pub space: Space,
    /// The type of one scalar element.
    pub ty: Type,
    /// The whole variable's size and alignment. The size is 0 for `name[]` with no initialiser,
    /// which is how dynamic shared memory is declared.
    pub layout: Layout,
    /// Whether it is `.extern`: defined elsewhere.
    pub is_extern: bool,
    /// Whether it has `.attribute(.managed)`.
    pub managed: bool,
    /// What follows `=`.
    pub initialiser: Option<Initialiser>,
    /// For a `.reg` parameter of a function with a body, the register that holds it. The elements of
    /// a vector are in that one and the next.
    pub register: Option<Reg>,
    /// The line of the PTX that declares it.
    pub line: u32,
}

/// A size and an alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// At most [`limits::VARIABLE_BYTES`](crate::limits::VARIABLE_BYTES).
    pub size: usize,
    /// A power of two.
    pub align: usize,
}

/// A variable's first value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initialiser {
    /// The leading bytes, little-endian. The rest of the variable is zero.
    pub bytes: Vec<u8>,
    /// Addresses for the loader to write over `bytes`.
    pub relocations: Vec<Relocation>,
}

/// Stands for: write the low `width` bytes of `(address of symbol + addend) >> shift` at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where in [`Initialiser::bytes`] to write.
    pub offset: usize,
    /// How many bytes to write, at most 8.
    pub width: usize,
    /// A variable or a function.
    pub symbol: Symbol,
    /// In bytes.
    pub addend: i64,
    /// Whether the generic address is wanted, and not that in the symbol's own space.
    pub generic: bool,
    /// In bits. Not 0 only for a mask such as `0xFF00(symbol)`.
    pub shift: u32,
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named as in PTX")]
pub enum Space {
    Reg,
    Const,
    Global,
    Local,
    Param,
    Shared,
}

impl Space {
    /// The space of this name, given with no dot.
    pub fn from_name(name: &str) -> Option<Space> {
        Some(match name {
            "reg" => Space::Reg,
            "const" => Space::Const,
            "global" => Space::Global,
            "local" => Space::Local,
            "param" => Space::Param,
            "shared" => Space::Shared,
            _ => return None,
        })
    }
}

macro_rules! types {
    ($($variant:ident $name:literal $size:literal,)*) => {
        /// A scalar type. A register or a variable can have any but `.tf32`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $(#[doc = concat!("`.", $name, "`")] $variant,)*
        }

        impl Type {
            /// The type of this name, given with no dot.
            pub fn from_name(name: &str) -> Option<Type> {
                match name {
                    $($name => Some(Type::$variant),)*
                    _ => None,
                }
            }

            /// The name, with no dot.
            pub fn name(self) -> &'static str {
                match self {
                    $(Type::$variant => $name,)*
                }
            }

            /// The size in bytes. A predicate counts as 1.
            pub fn size(self) -> usize {
                match self {
                    $(Type::$variant => $size,)*
                }
            }
        }
    };
}

types! {
    Pred "pred" 1,
    B8 "b8" 1, B16 "b16" 2, B32 "b32" 4, B64 "b64" 8, B128 "b128" 16,
    U8 "u8" 1, U16 "u16" 2, U32 "u32" 4, U64 "u64" 8,
    S8 "s8" 1, S16 "s16" 2, S32 "s32" 4, S64 "s64" 8,
    F16 "f16" 2, F16x2 "f16x2" 4, Bf16 "bf16" 2, Bf16x2 "bf16x2" 4, F32 "f32" 4, F64 "f64" 8,
    Tf32 "tf32" 4,
    TexRef "texref" 8, SamplerRef "samplerref" 8, SurfRef "surfref" 8,
}
