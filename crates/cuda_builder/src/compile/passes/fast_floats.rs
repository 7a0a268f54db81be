//! Fused, approximate and flushing arithmetic, for the kernels that ask for it.
//!
//! A kernel's options hold for all that it calls by name, but for the maths library, whose error
//! bounds depend on each rounding. A function that is needed with two sets of options is copied.

use std::collections::{BTreeMap, HashMap};

use super::numbers;
use crate::compile::ir::*;
use crate::compile::{FloatOptions, Options};
use crate::error::Result;

/// A call of this in a kernel's body turns on the options whose bits it passes.
const MARKER: &str = "__cuda_builder_float_options";

impl FloatOptions {
    /// These, and those whose bits a marker passes.
    fn with(self, bits: u32) -> Self {
        Self {
            fma_contraction: self.fma_contraction || bits & 1 != 0,
            fast_div: self.fast_div || bits & 2 != 0,
            fast_sqrt: self.fast_sqrt || bits & 4 != 0,
            ftz: self.ftz || bits & 8 != 0,
        }
    }

    /// The names of those that are on.
    pub fn names(self) -> Vec<&'static str> {
        let names = ["fma_contraction", "fast_div", "fast_sqrt", "ftz"].into_iter();
        let all = [self.fma_contraction, self.fast_div, self.fast_sqrt, self.ftz];
        names.zip(all).filter_map(|(name, on)| on.then_some(name)).collect()
    }

    /// The options for a function that is called under these.
    fn within(self, callee: &str) -> Self {
        let libraries = ["__nv_", "__cuda_builder", "libm$", "cuda_maths$"];
        // Flushing belongs to a whole function, and LLVM inlines only like into like.
        let exact = Self { ftz: self.ftz, ..Self::default() };
        if libraries.iter().any(|it| callee.starts_with(it)) { exact } else { self }
    }
}

const FLUSHING: &str = "denormal-fp-math-f32";

pub fn specialise(module: &mut Module, build: Options) -> Result<()> {
    let (mut pending, mut helpers) = (Vec::new(), HashMap::new());
    for (at, it) in module.functions.iter_mut().enumerate().filter(|it| it.1.is_defined()) {
        let bits = it.take_calls(MARKER).iter().flat_map(numbers).fold(0, |a, b| a | b);
        let is_root = it.is_kernel || it.linkage == Linkage::Visible;
        let given = if it.is_kernel { build.float } else { FloatOptions::default() };
        pending.extend(is_root.then(|| (at, given.with(bits))));
        helpers.extend((!it.is_kernel).then_some((it.name, at)));
    }
    // What a static points to, like what the host can look up, keeps its name and has no options.
    let held = module.held().filter_map(|name| helpers.get(name));
    pending.extend(held.map(|&at| (at, FloatOptions::default())));

    // The sets of options that each function is needed with.
    let mut needed: BTreeMap<usize, Vec<FloatOptions>> = BTreeMap::new();
    while let Some((at, options)) = pending.pop() {
        let sets = needed.entry(at).or_default();
        if let Err(place) = sets.binary_search(&options) {
            sets.insert(place, options);
            let needs = |name| Some((*helpers.get(name)?, options.within(name)));
            pending.extend(module.functions[at].references().filter_map(needs));
        }
    }
    // The fewest options keep the name.
    let name_of = |name: Text, options: FloatOptions| {
        let at = needed.get(helpers.get(name)?)?.iter().position(|it| *it == options)?;
        (at > 0).then(|| intern(&format!("{name}$options{at}")))
    };
    for (&at, sets) in needed.iter().filter(|it| it.1[..] != [FloatOptions::default()]) {
        let original = module.functions[at].clone();
        for &options in sets {
            let mut copy = original.clone();
            copy.rewrite(|it, code| relax(it, options, code));
            copy.replace_symbols(&|name| name_of(name, options.within(name)).map(Value::symbol));
            if options.ftz {
                copy.set_attribute(FLUSHING, "preserve-sign,preserve-sign");
            }
            let Some(name) = name_of(copy.name, options) else {
                module.functions[at] = copy;
                continue;
            };
            // Two functions may not share their source lines, so a copy takes its callers'.
            (copy.name, copy.scope) = (name, None);
            copy.instructions.iter_mut().for_each(|it| it.location = None);
            module.functions.push(copy);
        }
    }
    Ok(())
}

/// Gives an instruction the flags that `options` allow. `afn` marks it for [`approximation`].
fn relax(it: &Instruction, options: FloatOptions, code: &mut Editor) -> Option<Value> {
    let flag = match it.op {
        Op::FAdd | Op::FSub | Op::FMul if options.fma_contraction => Flag::Contract,
        Op::FDiv if options.fast_div && it.ty == Type::F32 => Flag::Afn,
        Op::Call(Callee::Named("__nv_sqrtf" | "llvm.sqrt.f32")) if options.fast_sqrt => {
            let root = Op::Call(Callee::Named("llvm.sqrt.f32"));
            return Some(code.flagged(root, &[Flag::Afn], &it.operands));
        }
        _ => return None,
    };
    code.change(it.id).flags.push(flag);
    None
}

/// Picks the instructions for what is marked as approximate, once constants have been folded.
/// Left alone, `llc` would take `div.approx`, which gives 0 for a divisor above 2¹²⁶.
pub fn approximation(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let [x, y] = it.of(Op::FDiv).filter(|_| it.has(Flag::Afn) && it.ty == Type::F32)?;
    let ftz = if code.function.attribute(FLUSHING).is_some() { ".ftz" } else { "" };
    let is_root = |it: &&Instruction| it.has(Flag::Afn) && it.intrinsic() == Some("sqrt");
    let is_one = x == Value::Constant(Type::F32, "1.000000e+00");
    Some(match code.function.source(y).filter(|it| is_one && is_root(it)) {
        Some(root) => code.call(it.ty, &format!("llvm.nvvm.rsqrt.approx{ftz}.f"), &root.operands),
        None => code.call(it.ty, &format!("llvm.nvvm.div.full{ftz}"), &[x, y]),
    })
}
