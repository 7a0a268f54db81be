//! A whole profile's prediction, kernel by kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::advice::Advice;
use crate::flow::Graph;
use crate::gpu::Gpu;
use crate::limit::{Demand, Limit};
use crate::machine::{self, Code};
use crate::model::Model;
use crate::profile::{self, Line, Profile};

/// A fix is offered if it saves this share of its kernel's time.
const WORTHWHILE: f64 = 0.1;

/// The predicted times of a program's kernels on one GPU.
#[derive(Debug)]
pub struct Prediction {
    /// The GPU.
    pub gpu: Gpu,
    /// The slowest first.
    pub kernels: Vec<Kernel>,
}

/// What is predicted of all launches of one kernel.
#[derive(Debug, Default)]
pub struct Kernel {
    /// Its name in the PTX.
    pub name: String,
    /// Its path in Rust, or else that name.
    pub rust_name: String,
    /// How many there were.
    pub launches: u64,
    /// Whether its counts were scaled up from some of its blocks.
    pub is_sampled: bool,
    /// The predicted time.
    pub seconds: f64,
    /// What it asks of each resource.
    pub demand: Demand,
    /// This and the next two are for the shape of launch that takes longest.
    pub registers: usize,
    /// What a thread stores for want of registers.
    pub spilled_bytes: usize,
    /// The share of a multiprocessor's warps that are resident.
    pub occupancy: f64,
    /// For each line, the seconds that are due to it, and what it asks of each resource.
    pub lines: BTreeMap<Line, (f64, Demand)>,
    /// The best first.
    pub advice: Vec<Advice>,
    /// What it has that the model was not checked on.
    pub unchecked: BTreeSet<&'static str>,
    /// Whether it was built with checks for overflow, which a release build lacks.
    pub has_debug_checks: bool,
    /// Whether it ran after a launch that left blocks out, and so may have had void input.
    pub follows_void: bool,
    /// Its PTX, as an index of the profile's modules.
    pub(crate) module: usize,
}

impl Prediction {
    /// Assembles the profile's kernels with the `ptxas` and `nvdisasm` in `bin`, and models them.
    pub fn new(profile: &Profile, gpu: Gpu, bin: &Path) -> Result<Prediction> {
        let (least, name) = (profile.least_arch(), gpu.name);
        ensure!(
            least <= gpu.arch.number,
            "the PTX is for sm_{least} and later, and the {name} is {}",
            gpu.target()
        );
        let assemble = |(module, ptx): (usize, &String)| {
            let mut names = BTreeSet::new();
            for kernel in &profile.kernels {
                let shapes = kernel.shapes.iter().filter(|it| it.module == module);
                names.extend(shapes.map(|it| kernel.entry(it)));
            }
            let names = Vec::from_iter(names.iter().map(String::as_str));
            machine::assemble(bin, ptx, &gpu.target(), &names)
                .with_context(|| format!("cannot assemble the profile's PTX for the {}", gpu.name))
        };
        let modules =
            profile.modules.iter().enumerate().map(assemble).collect::<Result<Vec<_>>>()?;
        let kernel = |it: &profile::Kernel| {
            Kernel::new(it, profile, &modules, &gpu)
                .with_context(|| format!("kernel `{}` cannot run on the {}", it.name, gpu.name))
        };
        let mut kernels = profile.kernels.iter().map(kernel).collect::<Result<Vec<_>>>()?;
        kernels.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(Prediction { gpu, kernels })
    }

    /// The predicted time of all the kernels.
    pub fn seconds(&self) -> f64 {
        self.kernels.iter().fold(0.0, |sum, kernel| sum + kernel.seconds)
    }
}

impl Kernel {
    fn new(
        counted: &profile::Kernel,
        profile: &Profile,
        modules: &[BTreeMap<String, Code>],
        gpu: &Gpu,
    ) -> Result<Kernel> {
        let (mut kernel, mut longest) =
            (Kernel { name: counted.name.clone(), ..Kernel::default() }, 0.0);
        let mut graphs = BTreeMap::new();
        for shape in &counted.shapes {
            let (code, ptx) =
                (&modules[shape.module][&counted.entry(shape)], &profile.modules[shape.module]);
            let graph = || Graph::new(&code.instructions, &Vec::from_iter(ptx.lines()));
            let graph = graphs.entry((shape.module, shape.is_compact)).or_insert_with(graph);
            let model = Model::new(shape, code, graph, gpu)?;
            let demand = model.demand(|_, _| {});
            kernel.launches = kernel.launches.saturating_add(shape.launches);
            kernel.is_sampled |= shape.counted_blocks < shape.blocks;
            kernel.follows_void |= shape.follows_void;
            kernel.seconds += demand.seconds();
            kernel.demand.add(&demand);
            if demand.seconds() > longest {
                (longest, kernel.module, kernel.occupancy) =
                    (demand.seconds(), shape.module, model.occupancy());
                (kernel.registers, kernel.spilled_bytes) =
                    (model.code.registers, model.code.spilled_bytes);
            }
            for (counts, cost) in model.costs.iter().filter_map(|cost| Some((cost.counts?, cost))) {
                let (seconds, own) = kernel.lines.entry(counts.line()).or_default();
                *seconds += demand.seconds_of(&cost.demand);
                own.add(&cost.demand);
            }
            for advice in model.advice() {
                match kernel.advice.iter_mut().find(|it| it.fix == advice.fix) {
                    Some(known) => known.saves += advice.saves,
                    None => kernel.advice.push(advice),
                }
            }
            kernel.unchecked.extend(unchecked(&model, &demand));
        }
        kernel.advice.retain(|it| it.saves >= WORTHWHILE * kernel.seconds);
        kernel.advice.sort_by(|a, b| b.saves.total_cmp(&a.saves));
        // A line's first fix changes what the others would gain.
        let mut lines = BTreeSet::new();
        kernel.advice.retain(|it| it.lines.first().is_none_or(|line| lines.insert(line.clone())));
        let ptx = &profile.modules[kernel.module];
        kernel.rust_name = rust_name(counted, ptx);
        kernel.has_debug_checks = ptx.lines().any(|line| line == "// .debug_checks");
        Ok(kernel)
    }

    /// The resource that it is most short of.
    pub fn limit(&self) -> Limit {
        self.demand.tightest(&Limit::ALL)
    }

    /// The few lines that ask most of that resource, each with its share.
    pub fn busiest_lines(&self) -> Vec<(&Line, f64)> {
        let share = |demand: &Demand| demand[self.limit()] / self.demand[self.limit()];
        let mut lines = Vec::from_iter(self.lines.iter().map(|(line, it)| (line, share(&it.1))));
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        lines.into_iter().filter(|it| it.1 >= 0.05).take(3).collect()
    }
}

/// The builder gives each kernel's path in a comment.
fn rust_name(kernel: &profile::Kernel, ptx: &str) -> String {
    let comment = |kind| {
        let start = format!("// .{kind} {}", kernel.name);
        ptx.lines()
            .filter_map(move |line| line.strip_prefix(&start))
            .find(|it| it.is_empty() || it.starts_with(' '))
    };
    let is_general = comment("compact").is_some() && kernel.shapes.iter().any(|it| !it.is_compact);
    let form = if is_general { " (general form)" } else { "" };
    comment("instance").map_or(&*kernel.name, str::trim_start).to_owned() + form
}

fn unchecked(model: &Model, demand: &Demand) -> Vec<&'static str> {
    let uses = |names| model.runs(names) > 0.0;
    let matters = |limit| demand[limit] >= demand.seconds() / 4.0;
    let all = [
        (uses(&["DADD", "DMUL", "DFMA"]) || matters(Limit::Fp64), "f64 arithmetic"),
        (demand[Limit::Tensor] > 0.0, "tensor cores"),
        (matters(Limit::Special), "special functions"),
        (uses(&["ATOM", "ATOMS", "ATOMG", "RED", "REDG"]), "atomics"),
        (uses(&["MEMBAR", "NANOSLEEP"]), "fences"),
        (uses(&["LDL", "STL"]), "spills or other local memory"),
        (uses(&["LDGSTS"]), "asynchronous copies"),
        (matters(Limit::Launch), "launches this short"),
        (model.shape.skew >= 2.0, "blocks with unequal work"),
        (model.is_underfilled(), "a grid that does not fill the GPU"),
        (![80, 86].contains(&model.gpu.arch.number), "this GPU's architecture"),
    ];
    all.into_iter().filter_map(|(has, what)| has.then_some(what)).collect()
}
