//! Decides which symbols stay, in what order and under what names.
//!
//! rustc's names and their order come from hashes of the checkout's path and of the host. Both are
//! replaced here, before optimisation, so that the PTX depends on the source alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::analysis::References;
use super::ir::*;
use crate::error::{CudaBuilderError, Result};

/// `cuda_std`'s name for the start of dynamic shared memory.
pub(super) const DYNAMIC_SHARED: &str = "_Zcuda_std_dyn_shared";

/// The functions that the driver supplies when it loads a module.
const SUPPLIED: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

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

/// Keeps what the exports reach, in the order reached, and makes all else internal.
pub(super) fn canonicalise(module: &mut Module) -> Result<()> {
    if module.kernels().next().is_none() {
        return Err(CudaBuilderError::Unsupported(
            "the kernel crate has no `#[kernel]` function".into(),
        ));
    }
    let replacement =
        |name| REPLACED.iter().find(|it| it.0 == demangle(name)).map(|it| (name, it.1));
    let libraries = module
        .functions
        .iter()
        .map(|it| it.name)
        .filter(|it| it.contains("libm") || it.contains("half"));
    let replaced: HashMap<Text, Text> = libraries.filter_map(replacement).collect();
    module.replace_symbols(|name| Some(Value::symbol(replaced.get(name)?)));

    // Kernels, `#[externally_visible]` functions, and `#[no_mangle]` statics, which the host can look up.
    let mut exports = BTreeSet::new();
    for it in module.functions.iter_mut().filter(|it| it.is_defined()) {
        let is_visible = it.section.take_if(|it| *it == ".visible").is_some();
        exports.extend((it.is_kernel || is_visible).then_some(it.name));
    }
    let statics =
        module.variables.iter().filter(|it| it.linkage == Linkage::Visible && it.value.is_some());
    let is_unmangled =
        |name: &Text| !name.starts_with("__rust") && rustc_demangle::try_demangle(name).is_err();
    exports.extend(statics.map(|it| it.name).filter(is_unmangled));

    let is_kernel = |name| module.kernels().any(|it| it.name == name);
    if let Some(name) = exports.iter().find(|&&it| is_llcs(it) && !is_kernel(it)) {
        let problem =
            format!("`{name}` is a name that LLVM gives to things of its own: choose another");
        return Err(CudaBuilderError::Unsupported(problem));
    }

    let (used, mut rank) = (References::of(module).used, HashMap::new());
    let mut pending: Vec<Text> = exports.iter().rev().copied().collect();
    while let Some(name) = pending.pop() {
        if !rank.contains_key(name) {
            rank.insert(name, rank.len());
            pending.extend(used.get(name).into_iter().flatten());
        }
    }
    module.functions.retain(|it| rank.contains_key(it.name));
    module.variables.retain(|it| rank.contains_key(it.name));
    module.functions.sort_by_cached_key(|it| rank[it.name]);
    module.variables.sort_by_cached_key(|it| rank[it.name]);

    let functions =
        module.functions.iter_mut().map(|it| (it.name, it.is_defined(), &mut it.linkage));
    let variables =
        module.variables.iter_mut().map(|it| (it.name, it.value.is_some(), &mut it.linkage));
    let (mut inner, kept): (Vec<_>, Vec<_>) =
        functions.chain(variables).partition(|it| it.1 && !exports.contains(it.0));
    inner.sort_by_cached_key(|it| rank[it.0]);
    let mut taken: HashSet<Text> = kept.iter().map(|it| it.0).collect();
    let (mut names, mut numbers) = (HashMap::new(), HashMap::new());
    for (name, _, linkage) in inner {
        let base = if *linkage == Linkage::Private { "$constant".into() } else { plain_name(name) };
        let numbers = numbers.entry(base.clone()).or_insert(1..);
        let mut numbered =
            numbers.map(|it| intern(&if it == 1 { base.clone() } else { format!("{base}${it}") }));
        names.extend(numbered.find(|&it| taken.insert(it)).map(|new| (name, new)));
        *linkage = Linkage::Internal;
    }
    module.rename(&names);
    Ok(())
}

/// Puts each variable after those that it points to. Otherwise `llc` does, in an order that
/// changes from one run to the next.
pub(super) fn order_variables(module: &mut Module) {
    fn place(name: Text, waiting: &mut HashMap<Text, Variable>, placed: &mut Vec<Variable>) {
        let Some(variable) = waiting.remove(name) else { return };
        variable
            .value
            .into_iter()
            .flat_map(Value::references)
            .for_each(|it| place(it, waiting, placed));
        placed.push(variable);
    }
    let names: Vec<Text> = module.variables.iter().map(|it| it.name).collect();
    let mut waiting = module.variables.drain(..).map(|it| (it.name, it)).collect();
    names.into_iter().for_each(|name| place(name, &mut waiting, &mut module.variables));
}

/// Whether `llc` or PTX may use this name inside a function, where it would hide the module's.
pub(super) fn is_llcs(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let numbered = ["param", "retval", "func_retval", "prototype_", "__local_depot"];
    (stem != name && (stem.ends_with("_param_") || numbered.contains(&stem))) || name == "WARP_SZ"
}

fn demangle(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}

/// The Rust path without hashes, as a PTX identifier: `core::fmt::write` is `core$fmt$write`.
fn plain_name(symbol: &str) -> String {
    const LONGEST: usize = 100;
    // LLVM adds `.7` where two crates have an internal symbol of one name.
    let name = symbol.rsplit_once('.').filter(|(_, end)| end.parse::<u64>().is_ok());
    let path = demangle(name.map_or(symbol, |(name, _)| name));
    let words = path
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let name: String = words.collect::<Vec<_>>().join("$").chars().take(LONGEST).collect();
    if is_llcs(&name) { name.replace("_param_", "$param$") + "$" } else { name }
}

/// Fails if optimised code still needs a symbol that nothing defines. It would fail only at load.
pub(super) fn refuse_undefined(module: &Module) -> Result<()> {
    let functions = module.functions.iter().filter(|it| !it.is_defined()).map(|it| it.name);
    let undefined =
        functions.chain(module.variables.iter().filter(|it| it.value.is_none()).map(|it| it.name));
    let is_supplied = |name: &Text| {
        name.starts_with("llvm.") || *name == DYNAMIC_SHARED || SUPPLIED.contains(name)
    };
    let message = |name: Text| {
        let what = format!("`{}`, which nothing defines for the GPU", demangle(name));
        let mut instructions = module.functions.iter().flat_map(|it| it.all());
        let Some(usage) = instructions.find(|it| it.references().any(|it| it == name)) else {
            let mut values = module.variables.iter().filter_map(|it| it.value);
            return values
                .any(|it| it.references().contains(&name))
                .then(|| format!("a static refers to {what}"));
        };
        let note = "\n  it is a function of NVIDIA's libdevice that this builder does not supply";
        let note = if name.starts_with("__nv_") { note } else { "" };
        Some(format!("a kernel uses {what}{}{note}", module.metadata.arrow(usage.location)))
    };
    let messages: Vec<String> =
        undefined.filter(|it| !is_supplied(it)).filter_map(message).collect();
    if messages.is_empty() {
        Ok(())
    } else {
        Err(CudaBuilderError::Unsupported(messages.join("\n")))
    }
}
