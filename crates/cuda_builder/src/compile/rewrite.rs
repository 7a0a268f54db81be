//! Tells LLVM what rustc cannot, and steers it round what its NVPTX back end gets wrong.

use std::collections::{HashMap, HashSet};

use super::ir::{Kind, Module, Symbol, references, split_attachments};
use super::symbols::DYNAMIC_SHARED;
use crate::error::{CudaBuilderError, Result};

// LLVM's numbers for the address spaces.
const GLOBAL: u32 = 1;
const SHARED: u32 = 3;
const CONSTANT: u32 = 4;

/// Intrinsics that abort code generation, or become approximations. Each has a support function.
const LIBRARY_MATHS: [&str; 11] =
    ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "powi"];

/// The rewrites of single instructions. They may call support functions, so they come before
/// unreached symbols are dropped.
pub(super) fn instructions(module: &mut Module) {
    for symbol in &mut module.symbols {
        for line in &mut symbol.body {
            let (instruction, attachments) = split_attachments(line);
            let rewritten = remainder(instruction)
                .or_else(|| ordered_atomic(instruction, attachments))
                .or_else(|| compiler_fence(instruction))
                .or_else(|| call_attribute(instruction));
            if let Some(instruction) = rewritten {
                *line = format!("{instruction}{attachments}");
            }
        }
        symbol.replace_references(support_function);
    }
}

/// What to call instead of an intrinsic that the back end lacks.
fn support_function(intrinsic: &str) -> Option<String> {
    let (function, types) = intrinsic.strip_prefix("llvm.")?.split_once('.')?;
    match (function, types) {
        ("fptoui" | "fptosi", "sat.i128.f32" | "sat.i128.f64") => {
            Some(format!("@__cuda_builder.{function}.{types}"))
        }
        _ if !LIBRARY_MATHS.contains(&function) => None,
        (_, "f32" | "f32.i32") => Some(format!("@__nv_{function}f")),
        (_, "f64" | "f64.i32") => Some(format!("@__nv_{function}")),
        _ => None,
    }
}

/// Splits `%3 = add i32 %1, %2` into `%3 = ` and the rest.
fn split_result(instruction: &str) -> (&str, &str) {
    let named = instruction.trim_start().starts_with('%');
    let at = instruction.find(" = ").filter(|_| named).map(|at| at + 3);
    instruction.split_at(at.unwrap_or(instruction.len() - instruction.trim_start().len()))
}

/// The back end computes `x % y` as `x - trunc(x / y) * y`, which is wrong for large quotients.
fn remainder(instruction: &str) -> Option<String> {
    let (result, operation) = split_result(instruction);
    let operation = operation.strip_prefix("frem ")?;
    [("float", "fmodf"), ("double", "fmod")].into_iter().find_map(|(ty, function)| {
        let (x, y) = operation.split_once(&format!("{ty} "))?.1.split_once(", ")?;
        Some(format!("{result}call {ty} @__nv_{function}({ty} {x}, {ty} {y})"))
    })
}

/// The back end drops the ordering of `atomicrmw`, so it becomes a relaxed one between fences.
fn ordered_atomic(instruction: &str, attachments: &str) -> Option<String> {
    split_result(instruction).1.strip_prefix("atomicrmw ")?;
    let (operation, alignment) = instruction.rsplit_once(", align ")?;
    let (operation, ordering) = operation.rsplit_once(' ')?;
    let (before, after) = match ordering {
        "acquire" => (None, Some("acquire")),
        "release" => (Some("release"), None),
        "acq_rel" => (Some("release"), Some("acquire")),
        "seq_cst" => (Some("seq_cst"), Some("acquire")),
        _ => return None,
    };
    let fence = |ordering| format!("  fence {ordering}");
    let relaxed = format!("{operation} monotonic, align {alignment}");
    let lines: Vec<String> =
        [before.map(fence), Some(relaxed), after.map(fence)].into_iter().flatten().collect();
    Some(lines.join(&format!("{attachments}\n")))
}

/// The back end aborts on a fence that only the compiler is to heed. Empty assembly does that job.
fn compiler_fence(instruction: &str) -> Option<String> {
    let is_one = instruction.trim_start().starts_with("fence syncscope(\"singlethread\")");
    is_one.then(|| r#"  call void asm sideeffect "", "~{memory}"()"#.into())
}

fn call_attribute(instruction: &str) -> Option<String> {
    let operation = split_result(instruction).1;
    let call = operation.strip_prefix("tail ").unwrap_or(operation).strip_prefix("call ")?;
    match references(call).next() {
        // Merged, two traps would have one line between them.
        Some((_, "llvm.trap")) => Some(format!("{instruction} nomerge")),
        Some((at, _)) if call[at.end..].starts_with('(') => None,
        // Assembly and function pointers may hide a barrier or a shuffle.
        _ => Some(format!("{instruction} convergent")),
    }
}

/// `llc` takes the index of an `inbounds` address to be positive, and so turns `sext(i + 2)` into
/// `sext(i) + 2` even where the sum wraps. A sign-extended index therefore loses that flag.
pub(super) fn signed_offsets(module: &mut Module) {
    for symbol in &mut module.symbols {
        let signed: HashSet<String> = (symbol.body.iter())
            .filter_map(|line| Some(line.trim_start().split_once(" = sext ")?.0.to_owned()))
            .collect();
        for line in &mut symbol.body {
            if line.split([' ', ',']).any(|word| signed.contains(word)) {
                *line = line.replacen("= getelementptr inbounds ", "= getelementptr ", 1);
            }
        }
    }
}

/// The rewrites of whole functions and variables.
pub(super) fn definitions(module: &mut Module) -> Result<()> {
    mark_functions(module);
    let mut spaces = HashMap::new();
    for symbol in module.symbols.iter_mut().filter(|symbol| symbol.kind == Kind::Variable) {
        if let Some(space) = place(symbol)? {
            spaces.insert(symbol.name.clone(), space);
        }
    }
    for symbol in &mut module.symbols {
        let is_shared = |(_, name): &(_, &str)| spaces.get(*name) == Some(&SHARED);
        if let Some((_, shared)) = references(&symbol.head).skip(1).find(is_shared) {
            return Err(CudaBuilderError::Unsupported(format!(
                "a static or constant holds the address of `{}`, which is in shared memory and has none until a block runs",
                shared.replace('$', "::")
            )));
        }
        symbol.replace_references(|name| {
            Some(format!("addrspacecast (ptr addrspace({}) @\"{name}\" to ptr)", spaces.get(name)?))
        });
    }
    Ok(())
}

/// Any function may reach a barrier, so all are `convergent`; LLVM drops that where it is not so.
/// A function that only traps is inlined, so that each trap has its caller's line.
fn mark_functions(module: &mut Module) {
    let formats_panics = module.symbols.iter().any(|symbol| symbol.name == "__cuda_builder_panic");
    let defined: HashSet<&str> =
        (module.symbols.iter().filter(|symbol| symbol.kind == Kind::Definition))
            .flat_map(|symbol| symbol.head.rsplit(' ').find(|word| word.starts_with('#')))
            .collect();
    for line in &mut module.attributes {
        if !line.split(' ').nth(1).is_some_and(|group| defined.contains(group)) {
            continue;
        }
        let mut added = "{ convergent ";
        if line.contains(" noreturn ") && !formats_panics {
            *line = line.replace(" noinline ", " ");
            added = "{ convergent alwaysinline ";
        }
        *line = line.replacen("{ ", added, 1);
    }
    for symbol in module.symbols.iter_mut().filter(|symbol| symbol.kind == Kind::Definition) {
        symbol.head = symbol.head.replace(" section \".visible\"", "");
    }
}

/// Moves a variable into the address space that it asks for, and returns that space's number.
fn place(variable: &mut Symbol) -> Result<Option<u32>> {
    if variable.name == DYNAMIC_SHARED {
        variable.head =
            format!("@{DYNAMIC_SHARED} = external addrspace({SHARED}) global [0 x i8], align 16");
        return Ok(Some(SHARED));
    }
    let is_mutable = variable.has_keyword("global");
    let sections = [("shared", SHARED), ("constant", CONSTANT), ("global", GLOBAL)];
    let asked = sections.into_iter().find_map(|(name, space)| {
        let (start, end) = variable.head.rsplit_once(&format!(", section \".{name}\""))?;
        Some((space, start.to_owned(), end.to_owned()))
    });
    let (space, start, end) = match asked {
        Some(asked) => asked,
        // In the generic space, LLVM may turn a variable that threads share into a local one.
        None if is_mutable => (GLOBAL, variable.head.clone(), String::new()),
        None => return Ok(None),
    };

    let refuse = |why: &str| {
        Err(CudaBuilderError::Unsupported(format!(
            "the static `{}` {why}",
            variable.name.replace('$', "::")
        )))
    };
    if space == SHARED && !start.ends_with(" undef") {
        return refuse(
            "is in shared memory, which starts with no value: make it a `MaybeUninit::uninit()`",
        );
    }
    if space == SHARED && !is_mutable {
        return refuse("is in shared memory, so it must be a `static mut`");
    }
    // The host may write an exported variable, or one in constant memory, before a launch.
    let from_host = if space != SHARED && !variable.has_keyword("internal") {
        " externally_initialized"
    } else {
        ""
    };
    let keyword = if is_mutable { " global " } else { " constant " };
    variable.head =
        start.replacen(keyword, &format!(" addrspace({space}){from_host}{keyword}"), 1) + &end;
    Ok(Some(space))
}
