//! Splits a module into units, which are compiled side by side, and only if they have changed.
//!
//! A kernel's unit follows from its name, so an edit leaves the other units as they were. Each has
//! its own copy of the helpers that it uses. What must not be copied, such as a static that can
//! change, is in unit 0 with all the kernels that use it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;
use std::{env, thread};

use super::analysis::References;
use super::ir::*;
use super::symbols;
use crate::error::{CudaBuilderError, Result};
use crate::files::digest;

/// A unit has about this many kernels, up to the most units that are worth their processes.
const KERNELS: usize = 4;
const MOST_UNITS: usize = 64;
/// A constant with more text than this is not copied.
const LARGE: usize = 2000;
/// Analyses follow an expression by recursion, and a long kernel has deep ones.
const STACK: usize = 256 << 20;

pub struct Unit {
    pub number: usize,
    pub module: Module,
    /// Its names that no other unit has, if there are others.
    pub unique: Option<BTreeSet<Text>>,
}

/// With `whole`, there is one unit.
pub fn split(module: &Module, exports: &BTreeSet<Text>, whole: bool) -> Vec<Unit> {
    let is_single = |it: &&Variable| match it.value {
        _ if it.section == Some(".shared") => false,
        Some(Value::Constant(_, text)) if text.len() > LARGE => true,
        _ => it.linkage != Linkage::Private,
    };
    // What the driver supplies may be declared only once.
    let is_supplied = |it: &&Function| symbols::SUPPLIED.contains(&it.name);
    let references = References::of(module);
    let single = (module.variables.iter().filter(is_single).map(|it| it.name))
        .chain(module.functions.iter().filter(is_supplied).map(|it| it.name))
        .chain(references.used.values().flatten().copied().filter(|it| exports.contains(it)));
    let (tied, mut roots) = (references.users(single), BTreeMap::<usize, Vec<Text>>::new());
    let count = if whole { 1 } else { (exports.len() / KERNELS).next_power_of_two() };
    for &name in exports {
        let hash = usize::from_str_radix(&digest(name)[6..12], 16).unwrap_or(0);
        let number = if tied.contains(name) { 0 } else { hash % count.min(MOST_UNITS) };
        roots.entry(number).or_default().push(name);
    }

    let (mut units, mut bearers) = (Vec::new(), HashMap::<Text, usize>::new());
    for (&number, roots) in &roots {
        let mut module = module.part(&references.reached(roots.iter().copied()));
        symbols::canonicalise(&mut module, exports);
        module.names().for_each(|name| *bearers.entry(name).or_default() += 1);
        units.push(Unit { number, module, unique: None });
    }
    for unit in units.iter_mut().filter(|_| roots.len() > 1) {
        let is_unique = |name: &Text| bearers[name] == 1 && !name.starts_with('$');
        unit.unique = Some(unit.module.names().filter(is_unique).collect());
    }
    units
}

/// Gives what `work` makes of each unit, or the errors of all. It uses as many cores as cargo may.
pub fn each(units: Vec<Unit>, work: impl Fn(Unit) -> Result<String> + Sync) -> Result<Vec<String>> {
    let jobs = env::var("NUM_JOBS").ok().and_then(|it| it.parse().ok()).unwrap_or(1);
    let (jobs, waiting) = (units.len().min(jobs), Mutex::new(units.into_iter()));
    let next = || waiting.lock().ok()?.next().map(|unit| (unit.number, unit));
    let worker = || Vec::from_iter(std::iter::from_fn(next).map(|(at, unit)| (at, work(unit))));
    let results: BTreeMap<_, _> = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, worker);
        let workers: Vec<_> = (0..jobs).map(|it| start(it).expect("a thread can start")).collect();
        workers.into_iter().flat_map(|it| it.join().expect("the builder has panicked")).collect()
    });
    let errors = results.values().filter_map(|it| Some(it.as_ref().err()?.to_string()));
    match Vec::from_iter(errors.collect::<BTreeSet<_>>()) {
        errors if errors.len() > 1 => Err(CudaBuilderError::Unsupported(errors.join("\n"))),
        _ => results.into_values().collect(),
    }
}
