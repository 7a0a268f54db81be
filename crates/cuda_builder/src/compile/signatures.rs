//! Turns the marker calls of `#[kernel]` into comments in the PTX, which `gpu` goes by.
//!
//! | Comment | For |
//! |---|---|
//! | `// .instance KERNEL RUST_NAME` | Each kernel, and each instance of a generic one |
//! | `// .safe KERNEL BLOCK_X BLOCK_Y` | A kernel that is safe, or takes an `Out` or a `Block`, with `0 0` if any block will do |
//! | `// .spread KERNEL WORD..` | Such a kernel: how it [shares its work out](spread) |
//! | `// .compact KERNEL CONDITION` | A kernel that has a [compact form](super::passes::compact), which is the entry `KERNEL$compact` |
//! | `// .tiles KERNEL BYTES` | A kernel whose tiles are in dynamic shared memory |
//! | `// .shape KERNEL INDEX PARAMETER AXIS..` | Each `#[shape]` |
//! | `// .signature KERNEL INDEX SIZE ALIGN POINTEE_SIZE POINTEE_ALIGN TYPE_NAME` | Each Rust parameter. A slice's pointee is its element, and a type that is no pointer has `0 0`. |
//! | `// .relaxed KERNEL OPTION` | Each of the module's float options that could change a kernel's results |
//! | `// .constant SYMBOL RUST_NAME` | Each `constant!` |
//! | `// .static SYMBOL` | Each other static that can change |
//! | `// .crate NAME SERIES` | Each crate that a Rust name mentions: `1` for 1.2.3 and `0.4` for 0.4.5, or `root` for the kernel crate |

mod calls;
mod names;
mod siblings;
pub mod spread;

use std::collections::{BTreeMap, HashMap, HashSet};

use super::FloatOptions;
use super::analysis::{References, origins};
use super::ir::*;
use super::passes::compact;
use super::stage::Linked;
use crate::error::{Result, refuse};
use crate::files::digest;
use calls::{Strings, numbers};

/// The size of a safe kernel's block, if it takes no `Block`.
const DEFAULT_BLOCK: [usize; 2] = [256, 1];

/// What the markers said.
#[derive(Default)]
pub struct Signatures {
    pub kernels: HashMap<Text, Kernel>,
    /// The comments that are about no one kernel.
    pub of_module: String,
    constants: HashSet<Text>,
}

pub struct Kernel {
    /// Its Rust name.
    pub label: String,
    /// Its threads along x and y, if it is safe or takes an `Out` or a `Block`.
    pub block: Option<[usize; 2]>,
    pub is_safe: bool,
    comments: String,
}

/// Removes the markers from unoptimised IR.
pub fn take(module: &mut Module, linked: &Linked, float: FloatOptions) -> Result<Signatures> {
    let (constants, strings) = (names::shorten(module), Strings::read(module));
    define_shared(module, &strings)?;
    let (mut this, mut names, mut namesakes) = (Signatures::default(), HashMap::new(), None);
    // By their labels: each kernel's symbol as its callers still have it, and each instance's type.
    let (mut symbols, mut types) = (BTreeMap::new(), HashMap::new());
    for function in &mut module.functions {
        let Some(call) = function.take_calls("__cuda_builder_instance").pop() else { continue };
        let (label, mut name) = (strings.passed_to(&call)?, function.name);
        symbols.insert(label.clone(), name);
        if let Some(call) = function.take_calls("__cuda_builder_type").pop() {
            let id = strings.value_passed_to(&call)?;
            if let Some(earlier) = types.insert(label.clone(), id) {
                // If the types are the same, two crates have each compiled it.
                namesakes = namesakes.or((earlier != id).then(|| siblings::collision(label)));
                function.is_kernel = false;
                continue;
            }
            (name, function.linkage) = (intern(&names::with_digest(&label)), Linkage::Visible);
            names.insert(function.name, name);
        }
        this.kernels.insert(name, Kernel::take(function, name, label, &strings)?);
    }
    let mut paths: Vec<String> = symbols.keys().cloned().collect();
    if let Some((label, problem, help)) = namesakes.or(siblings::find(&paths, &linked.mir)?) {
        let place = listed_at(module, symbols[&label]);
        refuse!("{problem}{place}\n  help: {help}");
    }
    module.functions.iter_mut().for_each(|it| drop(it.take_calls("__cuda_builder_keep")));
    module.rename(&names);

    if float != FloatOptions::default() {
        this.of_module = format!("// .options {}\n", float.names().join(" "));
    }
    for option in float.names() {
        let users = References::of(module).reaching(|it| affects(option, it));
        for (name, kernel) in this.kernels.iter_mut().filter(|it| users.contains(it.0)) {
            kernel.comments += &format!("// .relaxed {name} {option}\n");
        }
    }
    for (symbol, path) in constants {
        this.of_module += &format!("// .constant {symbol} {path}\n");
        this.constants.insert(symbol);
        paths.push(path);
    }
    let paths = paths.iter().flat_map(|it| it.split(|c: char| "<>()[],;&* ".contains(c)));
    let mentioned: HashSet<_> = paths.filter_map(|path| Some(path.split_once("::")?.0)).collect();
    for (name, series) in linked.crates.iter().filter(|it| mentioned.contains(it.0.as_str())) {
        this.of_module += &format!("// .crate {name} {series}\n");
    }
    Ok(this)
}

impl Kernel {
    fn take(function: &mut Function, name: Text, label: String, strings: &Strings) -> Result<Self> {
        let portables = function.take_calls("__cuda_builder_portable");
        if let Some(call) = portables.iter().find(|it| it.operands[0].int() == Some(0)) {
            refuse!(
                "the kernel `{label}` takes values of type `{}`, and each holds a reference, a pointer or a `Cell`\n  \
                 that means nothing on the GPU: make a slice a parameter of its own, and capture with `move`",
                strings.passed_to(call)?
            );
        }
        let (mut comments, mut block) = (format!("// .instance {name} {label}\n"), None);
        let mut is_safe = false;
        for call in function.take_calls("__cuda_builder_checked") {
            let [x, y, tiles, safe] =
                [0, 1, 2, 3].map(|at| call.operands[at].int().unwrap_or(0) as usize);
            comments += &format!("// .safe {name} {x} {y}\n");
            comments.extend((tiles > 0).then(|| format!("// .tiles {name} {tiles}\n")));
            (block, is_safe) = (Some(if x == 0 { DEFAULT_BLOCK } else { [x, y] }), safe != 0);
        }
        for call in function.take_calls("__cuda_builder_shape") {
            comments += &format!("// .shape {name} {}\n", strings.passed_to(&call)?);
        }
        for (index, call) in function.take_calls("__cuda_builder_parameter").iter().enumerate() {
            let (layout, ty) = (numbers(call).join(" "), strings.passed_to(call)?);
            comments += &format!("// .signature {name} {index} {layout} {ty}\n");
        }
        // The launch has checked that no other parameter reaches an output's elements.
        for call in function.take_calls("__cuda_builder_output") {
            if let [Value::Parameter(_, at)] = origins(function, call.operands[0])[..] {
                function.parameters[at].1.push("noalias");
            }
        }
        let this = Self { label, block, is_safe, comments };
        if block.is_some() || this.takes("::View<") {
            function.set_attribute(compact::WANTED, if is_safe { "safe" } else { "raw" });
        }
        Ok(this)
    }

    /// Whether the name of one of its parameters' types has this in it.
    fn takes(&self, part: &str) -> bool {
        self.comments.lines().any(|line| line.starts_with("// .signature") && line.contains(part))
    }
}

impl Signatures {
    pub fn of_kernels(&self, module: &Module) -> String {
        module.kernels().filter_map(|it| Some(&*self.kernels.get(it.name)?.comments)).collect()
    }

    pub fn of_statics(&self, module: &Module) -> String {
        let mutable = module.variables.iter().filter(|it| it.is_mutable && it.space != SHARED);
        let statics = mutable.filter(|it| !self.constants.contains(it.name));
        statics.map(|it| format!("// .static {}\n", it.name)).collect()
    }
}

/// Whether a float option could change what an instruction gives.
fn affects(option: &str, it: &Instruction) -> bool {
    let is_maths = it.callee().is_some_and(|it| it.starts_with("llvm.") || it.starts_with("__nv_"));
    let is_operation = it.op.is_binary() || matches!(it.op, Op::FCmp(_) | Op::FNeg);
    let has_f32 = it.ty == Type::F32 || it.operands.iter().any(|it| it.ty() == Type::F32);
    match option {
        "fma_contraction" => it.op == Op::FMul,
        "fast_div" => it.op == Op::FDiv,
        "fast_sqrt" => it.callee().is_some_and(|name| name.contains("sqrt")),
        _ => has_f32 && (is_maths || is_operation || it.op.is_cast()),
    }
}

/// An arrow to a line of the user's that has this entry compiled.
fn listed_at(module: &Module, entry: Text) -> String {
    let (callers, metadata) = (References::of(module).users([entry]), &module.metadata);
    let lists = |it: &Instruction| it.references().any(|it| it != entry && callers.contains(it));
    let mut places = module.all().filter(|it| lists(it.1)).map(|it| metadata.users(it.1.location));
    metadata.arrow(places.find(|it| it.is_some_and(|it| metadata.is_users(it))).flatten())
}

/// Gives each type and number that `gpu_kernel::shared` is called with a variable of its own, and
/// defines the cast from a pointer to its address in shared memory, which Rust cannot write.
fn define_shared(module: &mut Module, strings: &Strings) -> Result<()> {
    let mut variables = BTreeMap::new();
    let all = module.functions.iter_mut().flat_map(|function| &mut function.instructions);
    for call in all.filter(|it| it.callee() == Some("__cuda_builder_shared")) {
        let (layout, ty) = (numbers(call), strings.passed_to(call)?);
        let name = intern(&format!("shared_{}", &digest(format!("{layout:?} {ty}"))[..12]));
        let (size, align) = (&layout[0], &layout[1]);
        let definition = format!("internal global [{size} x i8] undef, section \".shared\"");
        variables.insert(name, format!("@{name} = {definition}, align {align}\n"));
        let operands = [Value::symbol(name), Type::I64.int(0)];
        let address = Instruction::new(Op::GetElementPtr(Type::Int(8)), call.ty, &operands);
        *call = Instruction { id: call.id, ..address };
    }

    let cast = "define internal i32 @__cuda_builder_shared_address(ptr %generic) alwaysinline {
  %shared = addrspacecast ptr %generic to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address\n}";
    module.functions.retain(|it| it.name != "__cuda_builder_shared_address");
    module.append(&(variables.into_values().collect::<String>() + cast))
}
