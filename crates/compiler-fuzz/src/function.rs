//! One function under test.

use std::fmt;

use crate::Type;

/// An `unsafe fn(a, b, c, d, input: &[u128], memory: *mut u8)`, in a module of its own.
///
/// `input` and `memory` each hold 512 bytes of edge values. The body may change `memory`, record
/// results with `put(memory, slot, value)`, and use all else in `project/prelude.rs`.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name of its module, which no other function of its suite has.
    pub name: String,
    /// The kernel's own name, which others may have too.
    pub kernel: String,
    /// The types of `a`, `b`, `c` and `d`.
    pub parameters: [Type; 4],
    /// Its statements.
    pub body: String,
    /// The items that it needs in the module `exported`. Functions may share one.
    pub exports: Vec<String>,
    /// Whether a block of 64 threads runs it, and not one thread. Its body then has `.await` after
    /// each call that waits for other threads, as `project/lockstep.rs` explains.
    pub is_block: bool,
}

impl Function {
    /// A function for one thread, whose kernel is called `name` too.
    pub fn new(name: &str, parameters: [Type; 4], body: String) -> Self {
        let (name, kernel) = (name.to_owned(), name.to_owned());
        Self { name, kernel, parameters, body, exports: Vec::new(), is_block: false }
    }

    pub(crate) fn path(&self) -> String {
        format!("{}::{}", self.name, self.kernel)
    }

    /// A closure that calls it on the host, with the bits of its arguments.
    pub(crate) fn caller(&self) -> String {
        let arguments = self.parameters.iter().enumerate();
        let arguments: String =
            arguments.map(|(at, ty)| ty.with_bits(&format!("bits[{at}]")) + ", ").collect();
        let call = format!("{}({arguments}input, memory)", self.path());
        let call = if self.is_block { format!("run_block(&|| Box::pin({call}))") } else { call };
        format!("|bits, input, memory| unsafe {{ {call} }}")
    }
}

/// Its source for the host.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, kernel, parameters: [a, b, c, d], body, .. } = self;
        let qualifier = if self.is_block { "async " } else { "" };
        writeln!(f, "pub mod {name} {{ use super::*;")?;
        writeln!(f, "#[cfg_attr(target_arch = \"nvptx64\", cuda_std::kernel)]")?;
        write!(f, "pub {qualifier}unsafe fn {kernel}(a: {a}, b: {b}, c: {c}, d: {d}, ")?;
        writeln!(f, "input: &[u128], memory: *mut u8) {{\n{}\n}} }}", body.trim_end())
    }
}
