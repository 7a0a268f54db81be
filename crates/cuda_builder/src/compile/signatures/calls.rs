//! Reads marker calls in unoptimised IR. Their arguments are constants.

use std::collections::HashMap;

use crate::compile::ir::*;
use crate::error::{CudaBuilderError, Result};

/// A marker call's integer arguments.
pub(super) fn numbers(call: &Instruction) -> Vec<String> {
    call.operands.iter().filter_map(|it| Some(it.int()?.to_string())).collect()
}

/// The values of the module's constants, by their names.
pub(super) struct Strings(HashMap<Text, Value>);

impl Strings {
    pub fn read(module: &Module) -> Self {
        Self(module.variables.iter().filter_map(|it| Some((it.name, it.value?))).collect())
    }

    /// The constant that a marker call's last address points to.
    pub fn value_passed_to(&self, call: &Instruction) -> Result<Value> {
        let value = call.references().last().and_then(|name| self.0.get(name).copied());
        value.ok_or_else(|| CudaBuilderError::Tool("a marker's argument is no constant".into()))
    }

    /// The text that it points to.
    pub fn passed_to(&self, call: &Instruction) -> Result<String> {
        let value = self.value_passed_to(call)?.to_string();
        Ok(readable(value.split('"').nth(1).unwrap_or_default()))
    }
}

/// A string or a name of LLVM's, as a comment in PTX can hold it.
pub(super) fn readable(text: &str) -> String {
    let bytes = unescape(text);
    // ptxas refuses all but ASCII, even in a comment.
    let text = String::from_utf8_lossy(&bytes);
    let escape = |c: char| if c.is_ascii() { c.into() } else { c.escape_unicode().to_string() };
    text.trim_end_matches('\0').chars().map(escape).collect()
}
