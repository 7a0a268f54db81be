//! Turns the marker calls of `#[kernel]` into comments in the PTX, which `gpu` goes by.
//!
//! | Comment | For |
//! |---|---|
//! | `// .instance KERNEL RUST_NAME` | Each kernel, and each instance of a generic one |
//! | `// .safe KERNEL BLOCK_X BLOCK_Y` | A safe kernel, with `0 0` if any block will do |
//! | `// .spread KERNEL WORD..` | A safe kernel: how it [shares its work out](spread) |
//! | `// .signature KERNEL INDEX SIZE ALIGN POINTEE_SIZE POINTEE_ALIGN TYPE_NAME` | Each Rust parameter. A slice's pointee is its element, and a type that is no pointer has `0 0`. |
//! | `// .relaxed KERNEL OPTION` | Each of the module's float options that could change a kernel's results |
//! | `// .constant SYMBOL RUST_NAME` | Each `constant!` |
//! | `// .static SYMBOL` | Each other static that can change |
//! | `// .crate NAME SERIES` | Each crate that a Rust name mentions: `1` for 1.2.3 and `0.4` for 0.4.5, or `root` for the kernel crate |

mod bounds;
mod calls;
mod linear;
mod names;
mod siblings;
pub(super) mod spread;

use std::collections::{BTreeMap, HashMap, HashSet};

use super::FloatOptions;
use super::analysis::References;
use super::ir::*;
use super::stage::Linked;
use crate::error::{CudaBuilderError, Result};
use crate::files::digest;
use calls::{Strings, numbers};
use siblings::Ambiguity;
use spread::Safe;

/// What the markers said.
pub(super) struct Signatures {
    comments: String,
    pub safe: Vec<Safe>,
    constants: HashSet<Text>,
    /// The Rust name of each kernel.
    pub labels: HashMap<Text, String>,
}

/// Removes the markers from unoptimised IR.
pub(super) fn take(
    module: &mut Module,
    linked: &Linked,
    float: FloatOptions,
) -> Result<Signatures> {
    let constants = names::shorten(module);
    let strings = Strings::read(module);
    define_shared(module, &strings)?;
    let (mut kernels, mut safe, mut labels) = (BTreeMap::new(), Vec::new(), HashMap::new());
    let (mut types, mut namesakes, mut names) = (HashMap::new(), None, HashMap::new());
    // Each kernel's symbol, as its callers still have it.
    let mut symbols = HashMap::new();
    for function in &mut module.functions {
        let Some(call) = function.take_calls("__cuda_builder_instance").pop() else { continue };
        let (label, mut kernel) = (strings.passed_to(&call)?, function.name);
        symbols.insert(label.clone(), kernel);
        if let Some(call) = function.take_calls("__cuda_builder_type").pop() {
            let id = strings.value_passed_to(&call)?;
            if let Some(earlier) = types.insert(label.clone(), id) {
                // If the types are the same, two crates have each compiled it.
                namesakes = namesakes.or((earlier != id).then(|| collision(&label)));
                function.is_kernel = false;
                continue;
            }
            (kernel, function.linkage) = (intern(&names::with_digest(&label)), Linkage::Visible);
            names.insert(function.name, kernel);
        }
        let mut lines = format!("// .instance {kernel} {label}\n");
        for call in function.take_calls("__cuda_builder_portable") {
            if numbers(&call)? == [0] {
                return Err(not_portable(&label, &strings.passed_to(&call)?));
            }
        }
        let listed =
            |numbers: &[i128]| numbers.iter().map(|it| format!(" {it}")).collect::<String>();
        let block =
            function.take_calls("__cuda_builder_safe").pop().map(|it| numbers(&it)).transpose()?;
        lines.extend(block.iter().map(|block| format!("// .safe {kernel}{}\n", listed(block))));
        for (index, call) in function.take_calls("__cuda_builder_parameter").iter().enumerate() {
            let (layout, name) = (listed(&numbers(call)?), strings.passed_to(call)?);
            lines += &format!("// .signature {kernel} {index}{layout} {name}\n");
        }
        safe.extend(block.map(|block| Safe::new(kernel, &block, &lines)));
        kernels.insert(kernel, lines);
        labels.insert(kernel, label);
    }
    let mut paths: Vec<String> = labels.values().cloned().collect();
    paths.sort();
    safe.sort_by_key(|it| &labels[it.symbol]);
    if let Some(Ambiguity { label, problem, help }) =
        namesakes.or(siblings::find(&paths, &linked.mir)?)
    {
        let place = listed_at(module, symbols[&label]);
        return Err(CudaBuilderError::Unsupported(format!("{problem}{place}\n  help: {help}")));
    }
    module.functions.iter_mut().for_each(|it| drop(it.take_calls("__cuda_builder_keep")));
    module.rename(&names);

    for option in float.names().split_whitespace() {
        let users = References::of(module).reaching(|it| affects(option, it));
        for (kernel, lines) in kernels.iter_mut().filter(|(kernel, _)| users.contains(*kernel)) {
            *lines += &format!("// .relaxed {kernel} {option}\n");
        }
    }
    let mut comments: String = kernels.into_values().collect();
    for (symbol, path) in &constants {
        comments += &format!("// .constant {symbol} {path}\n");
        paths.push(path.clone());
    }
    let paths = paths.iter().flat_map(|it| it.split(|c: char| "<>()[],;&* ".contains(c)));
    let mentioned: HashSet<_> = paths.filter_map(|path| Some(path.split_once("::")?.0)).collect();
    for (name, series) in linked.crates.iter().filter(|it| mentioned.contains(it.0.as_str())) {
        comments += &format!("// .crate {name} {series}\n");
    }
    Ok(Signatures {
        comments,
        safe,
        labels,
        constants: constants.into_iter().map(|it| it.0).collect(),
    })
}

impl Signatures {
    /// The lines to append to the PTX of the optimised `module`.
    pub fn comments(&self, module: &Module) -> String {
        let statics = module
            .variables
            .iter()
            .filter(|it| it.is_mutable && it.space != SHARED)
            .map(|it| it.name);
        let statics = statics.filter(|it| !self.constants.contains(it) && !it.starts_with("llvm."));
        statics.fold(self.comments.clone(), |text, name| text + &format!("// .static {name}\n"))
    }
}

/// Whether a float option could change what an instruction gives.
fn affects(option: &str, it: &Instruction) -> bool {
    let maths = it.callee().filter(|name| name.starts_with("llvm.") || name.starts_with("__nv_"));
    let has_f32 = it.ty == Type::F32 || it.operands.iter().any(|it| it.ty() == Type::F32);
    match option {
        "fma_contraction" => it.op == Op::FMul,
        "fast_div" => it.op == Op::FDiv,
        "fast_sqrt" => it.callee().is_some_and(|name| name.contains("sqrt")),
        _ => {
            has_f32
                && (maths.is_some()
                    || it.op.is_binary()
                    || it.op.is_cast()
                    || matches!(it.op, Op::FCmp(_) | Op::FNeg))
        }
    }
}

/// A closure's name is its function's, and an item's name leaves out the block that it is in.
fn collision(label: &str) -> Ambiguity {
    Ambiguity {
        label: label.to_owned(),
        problem: format!("two instances are both called `{label}`"),
        help: "give each closure a function of its own, and each function or type a name of its own",
    }
}

/// An arrow to a line of the user's that has this entry compiled.
fn listed_at(module: &Module, entry: Text) -> String {
    let (callers, metadata) = (References::of(module).users([entry]), &module.metadata);
    let calls = module.functions.iter().flat_map(|it| it.all());
    let calls = calls.filter(|it| it.references().any(|it| it != entry && callers.contains(it)));
    metadata
        .arrow(calls.filter_map(|it| metadata.users(it.location)).find(|&it| metadata.is_users(it)))
}

fn not_portable(kernel: &str, data: &str) -> CudaBuilderError {
    CudaBuilderError::Unsupported(format!(
        "the kernel `{kernel}` takes a `{data}`, which holds a reference, a pointer or a `Cell`\n  \
         that means nothing on the GPU: pass or capture plain values, with `move`"
    ))
}

/// Gives each type and number that `gpu_kernel::shared` is called with a variable of its own, and
/// defines the cast from a pointer to its address in shared memory, which Rust cannot write.
fn define_shared(module: &mut Module, strings: &Strings) -> Result<()> {
    let mut variables = BTreeMap::new();
    for function in &mut module.functions {
        for call in function
            .instructions
            .iter_mut()
            .filter(|it| it.callee() == Some("__cuda_builder_shared"))
        {
            let (layout, ty) = (numbers(call)?, strings.passed_to(call)?);
            let key: Vec<String> = layout.iter().map(i128::to_string).collect();
            let name = intern(&format!("shared_{}", &digest(format!("{key:?} {ty}"))[..12]));
            let (ty, align) =
                (Type::Other(intern(&format!("[{} x i8]", layout[0]))), Some(layout[1] as u64));
            let (value, section) = (Some(Value::Constant(ty, "undef")), Some(".shared"));
            let variable = Variable {
                name,
                is_mutable: true,
                ty,
                value,
                section,
                align,
                ..Variable::default()
            };
            variables.insert(name, Variable { linkage: Linkage::Internal, ..variable });
            let address = Instruction::new(
                Op::GetElementPtr(Type::Int(8)),
                call.ty,
                &[Value::symbol(name), Type::I64.int(0)],
            );
            let id = std::mem::replace(call, address).id;
            call.id = id;
        }
    }
    module.variables.extend(variables.into_values());
    let cast = "define internal i32 @__cuda_builder_shared_address(ptr %generic) alwaysinline {
  %shared = addrspacecast ptr %generic to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address\n}";
    module.functions.retain(|it| it.name != "__cuda_builder_shared_address");
    module.functions.extend(Module::parse(cast)?.functions);
    Ok(())
}
