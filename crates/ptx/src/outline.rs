//! What a module offers and needs, read without its code.

use crate::parser::{self, Bodies};
use crate::{Error, Layout, Space};

/// A module's header, kernels and undefined names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// The ISA version, as major and minor.
    pub version: (u32, u32),
    /// The architecture, such as `sm_75`.
    pub target: String,
    /// The kernels that it defines, in order.
    pub kernels: Vec<KernelOutline>,
    /// The functions, then the variables, that it declares and does not define. Dynamic shared
    /// memory is not among them, since the launch supplies it.
    pub externs: Vec<String>,
}

/// A kernel's signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelOutline {
    /// The name of the entry.
    pub name: String,
    /// Its parameters, in order.
    pub params: Vec<Layout>,
}

impl Outline {
    /// Reads the outline. Function bodies are skipped, so they may hold any instruction.
    pub fn read(text: &str) -> Result<Outline, Error> {
        let module = parser::parse(text, Bodies::Skip)?;
        let mut kernels = Vec::new();
        let mut externs = Vec::new();
        for function in module.functions {
            if function.body.is_none() && function.alias_of.is_none() {
                externs.push(function.name);
            } else if function.is_kernel {
                let params = function.params.iter().map(|param| param.layout).collect();
                kernels.push(KernelOutline { name: function.name, params });
            }
        }
        for variable in module.variables {
            if variable.is_extern && variable.space != Space::Shared {
                externs.push(variable.name);
            }
        }
        Ok(Outline { version: module.version, target: module.target, kernels, externs })
    }
}
