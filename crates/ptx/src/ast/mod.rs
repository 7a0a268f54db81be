//! The parsed form of a module. Every name in it is already resolved to an index.

mod instruction;
mod variable;

use std::collections::BTreeMap;

pub use instruction::{Base, Guard, Instruction, Operand, Reg, Symbol};
pub use variable::{Initialiser, Layout, Relocation, Space, Type, Variable};

/// One PTX file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// What it was parsed from.
    pub text: std::sync::Arc<str>,
    /// The ISA version, as major and minor.
    pub version: (u32, u32),
    /// The architecture, such as `sm_75`.
    pub target: String,
    /// The variables declared outside any function.
    pub variables: Vec<Variable>,
    /// Kernels and device functions. A declaration and its definition share one element.
    pub functions: Vec<Function>,
    /// The paths that `.file` gave, by their number.
    pub files: BTreeMap<u32, String>,
    /// The places that `.loc` gave. Instructions refer to them by index.
    pub locations: Vec<Location>,
}

impl Module {
    /// The kernels that it defines, in order.
    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_kernel && function.body.is_some())
    }
}

/// A place in the source that the PTX was compiled from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// A key of [`Module::files`].
    pub file: u32,
    /// Counted from 1. Compilers write 0 for code that belongs to no line.
    pub line: u32,
    /// The call site, as an earlier index of [`Module::locations`].
    pub inlined_at: Option<usize>,
    /// Whether a note says that this is an inner step of the maths library.
    pub is_inner: bool,
    /// The functions that a note says it is in, from the innermost outwards.
    pub functions: Vec<Inlined>,
}

/// A function that a place is in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inlined {
    /// Its name in the source.
    pub name: String,
    /// The file of its call, unless that is the file that the function is in.
    pub file: Option<String>,
    /// The line of its call. `None` if the call is a real one.
    pub line: Option<u32>,
}

/// A kernel (`.entry`) or a device function (`.func`).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The name as written.
    pub name: String,
    /// Whether this is an `.entry`.
    pub is_kernel: bool,
    /// Where results go; empty for a kernel.
    pub returns: Vec<Variable>,
    /// The parameters, in order.
    pub params: Vec<Variable>,
    /// What stands between the parameters and the body, such as `.reqntid 16, 16`, by its name.
    pub(crate) directives: BTreeMap<String, Vec<u32>>,
    /// `None` for a function that is only declared, and for an alias.
    pub body: Option<Body>,
    /// For an `.alias`, the index of the function whose body it shares.
    pub alias_of: Option<usize>,
    /// The line of the PTX that defines it, or else declares it.
    pub line: u32,
}

impl Function {
    /// The numbers after the directive of this name (with no dot), if it is present.
    pub fn directive(&self, name: &str) -> Option<&[u32]> {
        self.directives.get(name).map(Vec::as_slice)
    }
}

/// A function's code, with nested scopes flattened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The type of each [`Reg`]. Only registers in use are listed, and all are scalars.
    pub registers: Vec<Type>,
    /// The `.local`, `.shared` and call `.param` variables of every scope, in order.
    pub variables: Vec<Variable>,
    /// The instructions, in order.
    pub instructions: Vec<Instruction>,
    /// For each `.branchtargets` list, the indexes of the instructions that it names.
    pub branch_tables: Vec<Vec<usize>>,
    /// Each `.callprototype`, as a function that has only results and parameters.
    pub prototypes: Vec<Function>,
    /// For each `.calltargets` list, the indexes of the functions that it names.
    pub call_tables: Vec<Vec<usize>>,
}
