//! Puts statics in the memory that they ask for. rustc can only name it in a section.

use std::collections::HashMap;

use crate::compile::ir::*;
use crate::compile::symbols::DYNAMIC_SHARED;
use crate::error::{CudaBuilderError, Result};

pub fn place_statics(module: &mut Module) -> Result<()> {
    module.variables.iter_mut().try_for_each(place)?;
    let spaces: HashMap<_, _> = module.variables.iter().map(|it| (it.name, it.space)).collect();
    let mut held = module.variables.iter().filter_map(|it| it.value).flat_map(Value::references);
    if let Some(shared) = held.find(|name| spaces.get(name) == Some(&SHARED)) {
        return Err(CudaBuilderError::Unsupported(format!(
            "a static or constant holds the address of `{}`, which is in shared memory and has none until a block runs",
            shared.replace('$', "::")
        )));
    }
    module.replace_symbols(|name| {
        let pointer = Type::Pointer(*spaces.get(name).filter(|&&space| space != 0)?);
        let cast = format!("addrspacecast ({pointer} {} to ptr)", Value::symbol(name));
        Some(Value::Constant(Type::Pointer(0), intern(&cast)))
    });
    Ok(())
}

fn place(it: &mut Variable) -> Result<()> {
    if it.name == DYNAMIC_SHARED {
        let (name, ty, align) = (it.name, Type::Other("[0 x i8]"), Some(16));
        *it = Variable { name, space: SHARED, is_mutable: true, ty, align, ..Variable::default() };
        return Ok(());
    }
    it.space = match it.section.take_if(|it| matches!(*it, ".shared" | ".constant" | ".global")) {
        Some(".shared") => SHARED,
        Some(".constant") => CONSTANT,
        None if !it.is_mutable => return Ok(()),
        // In the generic space, LLVM may turn a variable that threads share into a local one.
        _ => GLOBAL,
    };
    let problem = match it.space {
        SHARED if it.value != Some(Value::Constant(it.ty, "undef")) => {
            ", which starts with no value: make it a `MaybeUninit::uninit()`"
        }
        SHARED if !it.is_mutable => ", so it must be a `static mut`",
        _ => {
            // The host may write an exported variable, or one in constant memory, before a launch.
            let from_host = it.space != SHARED && it.linkage != Linkage::Internal;
            it.attributes.extend(from_host.then_some("externally_initialized"));
            return Ok(());
        }
    };
    let name = it.name.replace('$', "::");
    Err(CudaBuilderError::Unsupported(format!("the static `{name}` is in shared memory{problem}")))
}
