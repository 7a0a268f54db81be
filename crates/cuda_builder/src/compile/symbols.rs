//! Decides which symbols stay, in what order and under what names.
//!
//! rustc's names and their order come from hashes of the checkout's path and of the host. Both are
//! replaced here, before optimisation, so that the PTX depends on the source alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ir::*;
use crate::error::{CudaBuilderError, Result};

/// `cuda_std`'s name for the start of dynamic shared memory.
pub const DYNAMIC_SHARED: &str = "_Zcuda_std_dyn_shared";

/// The functions that the driver supplies when it loads a module.
pub const SUPPLIED: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Library functions that one instruction can do, and the support functions that replace them.
const REPLACED: [(&str, &str); 12] = [
    ("libm::math::sqrt::sqrt", "__nv_sqrt"),
    ("libm::math::sqrt::sqrtf", "__nv_sqrtf"),
    ("libm::math::fma::fma", "__nv_fma"),
    ("libm::math::fma::fmaf", "__nv_fmaf"),
    ("half::binary16::convert::f32_to_f16_fallback", "__nv_float2half_rn"),
    ("half::binary16::convert::f16_to_f32_fallback", "__nv_half2float"),
    ("half::binary16::convert::f16_to_f64_fallback", "__cuda_builder_half2double"),
    ("half::bfloat::convert::f32_to_bf16", "__cuda_builder_f32_to_bf16"),
    ("half::bfloat::convert::bf16_to_f32", "__cuda_builder_bf16_to_f32"),
    ("<half::bfloat::bf16 as core::ops::arith::Add>::add", "__cuda_builder_bf16_add"),
    ("<half::bfloat::bf16 as core::ops::arith::Sub>::sub", "__cuda_builder_bf16_sub"),
    ("<half::bfloat::bf16 as core::ops::arith::Mul>::mul", "__cuda_builder_bf16_mul"),
];

/// Kernels, `#[externally_visible]` functions, and `#[no_mangle]` statics, which the host can look
/// up. This also makes the replacements above, since they change what those reach.
pub fn exports(module: &mut Module) -> Result<BTreeSet<Text>> {
    let mut replaced = HashMap::new();
    for name in module.names().filter(|it| it.contains("libm") || it.contains("half")) {
        let path = demangle(name);
        replaced.extend(REPLACED.iter().find(|it| it.0 == path).map(|it| (name, it.1)));
    }
    module.replace_symbols(|name| Some(Value::symbol(replaced.get(name)?)));

    let mut exports = BTreeSet::new();
    for it in module.functions.iter_mut().filter(|it| it.is_defined()) {
        exports.extend(it.section.take_if(|it| *it == ".visible").map(|_| it.name));
    }
    for it in module.variables.iter().filter(|it| it.linkage == Linkage::Visible) {
        let is_rusts = it.name.starts_with("__rust") || demangle(it.name) != it.name;
        exports.extend(it.value.filter(|_| !is_rusts).map(|_| it.name));
    }
    let problem = match exports.iter().find(|it| is_llcs(it)) {
        Some(name) => format!("`{name}` is a name that LLVM gives to things of its own"),
        None if module.kernels().count() == 0 => {
            "the kernel crate has no `#[kernel]` function".into()
        }
        None => return Ok(exports.into_iter().chain(module.kernels().map(|it| it.name)).collect()),
    };
    Err(CudaBuilderError::Unsupported(problem))
}

/// Makes all that a module defines internal, but for the exports, and gives it plain names.
pub fn canonicalise(module: &mut Module, exports: &BTreeSet<Text>) {
    let functions =
        module.functions.iter_mut().map(|it| (it.name, it.is_defined(), &mut it.linkage));
    let variables =
        module.variables.iter_mut().map(|it| (it.name, it.value.is_some(), &mut it.linkage));
    let is_inner = |it: &(Text, bool, _)| it.1 && !exports.contains(it.0);
    let (inner, kept): (Vec<_>, Vec<_>) = functions.chain(variables).partition(is_inner);
    let mut taken: HashSet<Text> = kept.iter().map(|it| it.0).collect();
    let (mut names, mut numbers) = (HashMap::new(), HashMap::new());
    for (name, _, linkage) in inner {
        let base = if *linkage == Linkage::Private { "$constant" } else { plain_name(name) };
        let numbered = |it| if it == 1 { base } else { intern(&format!("{base}${it}")) };
        let mut choices = numbers.entry(base).or_insert(1..).map(numbered);
        names.extend(
            choices.find(|it| !exports.contains(it) && taken.insert(it)).map(|it| (name, it)),
        );
        *linkage = Linkage::Internal;
    }
    module.rename(&names);
}

/// Adds the unit's number to each internal name that is not `unique`, and puts each variable after
/// those that it points to. Otherwise `llc` does that, in an order that changes from run to run.
pub fn finish(module: &mut Module, unit: usize, unique: Option<&BTreeSet<Text>>) {
    fn place(name: Text, waiting: &mut HashMap<Text, Variable>, placed: &mut Vec<Variable>) {
        let Some(variable) = waiting.remove(name) else { return };
        variable.references().into_iter().for_each(|it| place(it, waiting, placed));
        placed.push(variable);
    }
    let functions = module.functions.iter().map(|it| (it.name, it.linkage));
    let all = functions.chain(module.variables.iter().map(|it| (it.name, it.linkage)));
    let clashing =
        all.filter(|it| it.1 != Linkage::Visible && unique.is_some_and(|all| !all.contains(it.0)));
    module.rename(&clashing.map(|it| (it.0, intern(&format!("{}$0{unit}", it.0)))).collect());

    let names: Vec<Text> = module.variables.iter().map(|it| it.name).collect();
    let mut waiting = module.variables.drain(..).map(|it| (it.name, it)).collect();
    names.into_iter().for_each(|name| place(name, &mut waiting, &mut module.variables));
}

/// Whether `llc` or PTX may use this name inside a function, where it would hide the module's.
pub fn is_llcs(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbered = ["param", "retval", "func_retval", "prototype_", "__local_depot"];
    (stem != name && (stem.ends_with("_param_") || numbered.contains(&stem))) || name == "WARP_SZ"
}

fn demangle(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}

/// The Rust path without hashes, as a PTX identifier: `core::fmt::write` is `core$fmt$write`.
fn plain_name(symbol: &str) -> Text {
    const LONGEST: usize = 100;
    // LLVM adds `.7` where two crates have an internal symbol of one name.
    let name = symbol.rsplit_once('.').filter(|(_, end)| end.parse::<u64>().is_ok());
    let path = demangle(name.map_or(symbol, |(name, _)| name));
    let words = path.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("$");
    name.truncate(LONGEST);
    intern(&if is_llcs(&name) { name.replace("_param_", "$param$") + "$" } else { name })
}

/// Fails if optimised code still needs a symbol that nothing defines. It would fail only at load.
pub fn refuse_undefined(module: &Module) -> Result<()> {
    let functions = module.functions.iter().filter(|it| it.is_defined()).map(|it| it.name);
    let variables = module.variables.iter().filter(|it| it.value.is_some()).map(|it| it.name);
    let known: HashSet<_> =
        functions.chain(variables).chain(SUPPLIED).chain([DYNAMIC_SHARED]).collect();
    let instructions = module.functions.iter().flat_map(|it| it.all());
    let used = instructions
        .flat_map(|it| it.references().map(|name| (name, "a kernel uses", it.location)));
    let held = module.variables.iter().flat_map(Variable::references);
    let mut all = used.chain(held.map(|name| (name, "a static refers to", None)));
    let Some((name, who, at)) = all.find(|it| !known.contains(it.0) && !it.0.starts_with("llvm."))
    else {
        return Ok(());
    };
    let note = "\n  it is a function of NVIDIA's libdevice that this builder does not supply";
    let (note, arrow) =
        (if name.starts_with("__nv_") { note } else { "" }, module.metadata.arrow(at));
    let problem =
        format!("{who} `{}`, which nothing defines for the GPU{arrow}{note}", demangle(name));
    Err(CudaBuilderError::Unsupported(problem))
}
