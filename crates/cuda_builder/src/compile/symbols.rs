//! Decides which symbols stay, in what order and under what names.
//!
//! rustc's names and their order come from hashes of the checkout's path and of the host. Both are
//! replaced here, before optimisation, so that the PTX depends on the source alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ir::*;
use crate::error::{Result, refuse};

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
    for it in module.definitions_mut() {
        exports.extend(it.section.take_if(|it| *it == ".visible").map(|_| it.name));
    }
    for it in module.variables.iter().filter(|it| it.linkage == Linkage::Visible) {
        let is_rusts = it.name.starts_with("__rust") || demangle(it.name) != it.name;
        exports.extend(it.value.filter(|_| !is_rusts).map(|_| it.name));
    }
    if let Some(name) = exports.iter().find(|it| is_llcs(it)) {
        refuse!("`{name}` is a name that LLVM gives to things of its own: choose another");
    } else if module.kernels().next().is_none() {
        refuse!("the kernel crate has no `#[kernel]` function");
    }
    Ok(exports.into_iter().chain(module.kernels().map(|it| it.name)).collect())
}

/// Makes all that a module defines internal, but for the exports, and gives it plain names.
pub fn canonicalise(module: &mut Module, exports: &BTreeSet<Text>) {
    let (mut taken, mut names, mut numbers) = (HashSet::new(), HashMap::new(), HashMap::new());
    for (name, linkage) in module.linkages().filter(|it| !exports.contains(it.0)) {
        let base = if *linkage == Linkage::Private { "$constant" } else { plain_name(name) };
        let numbered = |it| if it == 1 { base } else { intern(&format!("{base}${it}")) };
        let is_free = |it: &Text| !exports.contains(it) && taken.insert(*it);
        let found = numbers.entry(base).or_insert(1..).map(numbered).find(is_free);
        names.extend(found.map(|new| (name, new)));
        *linkage = Linkage::Internal;
    }
    module.rename(&names);
}

/// Adds the unit's number to each internal name that is not `unique`, and puts each variable after
/// those that it points to. Otherwise `llc` does that, in an order that changes from run to run.
pub fn finish(module: &mut Module, unit: usize, unique: Option<&BTreeSet<Text>>) {
    fn place(name: Text, waiting: &mut HashMap<Text, Variable>, placed: &mut Vec<Variable>) {
        let Some(variable) = waiting.remove(name) else { return };
        let used = variable.value.into_iter().flat_map(Value::references);
        used.for_each(|it| place(it, waiting, placed));
        placed.push(variable);
    }
    let inner = module.linkages().filter(|it| *it.1 != Linkage::Visible).map(|it| it.0);
    let clashing = inner.filter(|name| unique.is_some_and(|all| !all.contains(name)));
    let names = clashing.map(|name| (name, intern(&format!("{name}$0{unit}")))).collect();
    module.rename(&names);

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

/// Linking adds a number to the name of a function that two crates have copies of.
pub fn demangle(name: &str) -> String {
    let bare = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let found = [name, bare].into_iter().find_map(|it| rustc_demangle::try_demangle(it).ok());
    found.map_or(name.into(), |it| format!("{it:#}"))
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
pub fn refuse_undefined(module: &mut Module) -> Result<()> {
    let known: HashSet<_> = module.linkages().map(|it| it.0).chain(SUPPLIED).collect();
    let is_missing =
        |it: &Text| !known.contains(it) && !it.starts_with("llvm.") && *it != DYNAMIC_SHARED;
    let used = |(_, it): (_, &Instruction)| Some((it.references().find(is_missing)?, it.location));
    let problem = "which nothing defines for the GPU";
    if let Some((name, location)) = module.all().find_map(used) {
        let note = "\n  it is a function of NVIDIA's libdevice that this builder does not supply";
        let note = if name.starts_with("__nv_") { note } else { "" };
        let arrow = module.metadata.arrow(location);
        refuse!("a kernel uses `{}`, {problem}{arrow}{note}", demangle(name));
    } else if let Some(name) = module.held().find(is_missing) {
        refuse!("a static refers to `{}`, {problem}", demangle(name));
    }
    Ok(())
}
