//! Puts statics in the memory that they ask for. rustc can only name it in a section.

use std::collections::HashMap;

use crate::compile::ir::*;
use crate::compile::{Options, symbols::DYNAMIC_SHARED};
use crate::error::{Result, refuse};

pub fn place_statics(module: &mut Module, _: Options) -> Result<()> {
    module.variables.iter_mut().try_for_each(place)?;
    let spaces: HashMap<_, _> = module.variables.iter().map(|it| (it.name, it.space)).collect();
    if let Some(shared) = module.held().find(|name| spaces.get(name) == Some(&SHARED)) {
        let (name, why) = (shared.replace('$', "::"), "has none until a block runs");
        refuse!(
            "a static or constant holds the address of `{name}`, which is in shared memory and {why}"
        );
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
    let problem = format!("the static `{}` is in shared memory", it.name.replace('$', "::"));
    if it.space == SHARED && it.value != Some(Value::Constant(it.ty, "undef")) {
        refuse!("{problem}, which starts with no value: make it a `MaybeUninit::uninit()`");
    } else if it.space == SHARED && !it.is_mutable {
        refuse!("{problem}, so it must be a `static mut`");
    }
    // The host may write an exported variable, or one in constant memory, before a launch.
    let from_host = it.space != SHARED && it.linkage != Linkage::Internal;
    it.attributes.extend(from_host.then_some("externally_initialized"));
    Ok(())
}
