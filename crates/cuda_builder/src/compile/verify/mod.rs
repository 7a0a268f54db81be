//! Checks what the passes promise, so that a form which one does not know fails the build and is
//! never compiled wrongly.
//!
//! Nothing here uses a pass's or an analysis's code to find an error. A rule describes the mistake
//! that LLVM would make, and where a pass follows operands back, its rule follows uses forward.

mod loops;
mod rules;

use super::Options;
use super::analysis::References;
use super::ir::{Function, Instruction, Module};
use crate::error::{CudaBuilderError, Result};

pub use loops::copies_agree;
pub use rules::{BEFORE_LLC, BEFORE_OPT};

/// The name of a pass, and how to find an instruction that it should have dealt with.
pub type Rule = (&'static str, for<'a> fn(&Scope<'a>) -> Option<&'a Instruction>);

/// The function that a rule looks at.
pub struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    functions: &'a std::collections::HashMap<&'static str, &'a Function>,
    /// For each instruction, those that use its result.
    users: Vec<Vec<&'a Instruction>>,
}

pub fn check(rules: &[Rule], module: &Module, options: Options) -> Result<()> {
    let functions = &module.functions_by_name();
    for function in module.functions.iter().filter(|it| it.is_defined()) {
        let mut users = vec![Vec::new(); function.instructions.len()];
        for it in function.all() {
            it.operands.iter().filter_map(|it| it.id()).for_each(|id| users[id].push(it));
        }
        let scope = Scope { module, function, functions, users };
        let mut rules = rules.iter().filter(|rule| options.has(rule.0));
        if let Some((pass, it)) = rules.find_map(|(pass, find)| Some((pass, find(&scope)?))) {
            let problem =
                format!("LLVM would get this wrong, and the `{pass}` pass does not know its form");
            return Err(error(module, function, it, &problem));
        }
    }
    Ok(())
}

fn error(module: &Module, function: &Function, it: &Instruction, why: &str) -> CudaBuilderError {
    CudaBuilderError::Unsupported(format!(
        "cannot compile {}\n  {why}: {:?}{}\n  \
         help: this is a bug in the builder; writing that code another way may avoid it",
        References::of(module).describe(function.name),
        it.op,
        module.metadata.arrow(it.location)
    ))
}
