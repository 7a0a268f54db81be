//! Runs functions on the host and on the simulator, and compares what they leave.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result};
use cuda_builder::CudaBuilder;
use fastrand::Rng;

use crate::case::{Case, Outcome};
use crate::device::Device;
use crate::project::{Project, run};
use crate::{BYTES, Function};

const PRELUDE: &str = include_str!("../project/prelude.rs");
const HOST: &str = include_str!("../project/host.rs");
const LOCKSTEP: &str = include_str!("../project/lockstep.rs");
const KERNELS: &str = "#![no_std]\n#![feature(asm_experimental_arch)]\nextern crate alloc;\n";

/// A run on which the kernel and the host disagree.
#[derive(Clone, Debug)]
pub struct Difference {
    /// What ran.
    pub function: Function,
    arguments: [u128; 4],
    host: Outcome,
    /// How the kernel's run ended.
    pub kernel: Outcome,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d] = self.arguments;
        let name = &self.function.name;
        writeln!(f, "`{name}` differs for the bits {a:#x}, {b:#x}, {c:#x}, {d:#x}")?;
        match (&self.host, &self.kernel) {
            (Outcome::Finished(host), Outcome::Finished(kernel)) => {
                let rows = host.as_chunks().0.iter().zip(kernel.as_chunks().0).enumerate();
                for (row, (host, kernel)) in rows.filter(|(_, (a, b))| a != b).take(4) {
                    match row.checked_sub(BYTES / 16) {
                        Some(slot) => write!(f, "  result {slot}")?,
                        None => write!(f, "  memory at {}", 16 * row)?,
                    }
                    let [host, kernel] = [*host, *kernel].map(u128::from_le_bytes);
                    writeln!(f, ": {host:#x} on the host, {kernel:#x} in the kernel")?;
                }
            }
            (_, Outcome::Finding(finding)) => writeln!(f, "  {finding}")?,
            (Outcome::Panicked, _) => writeln!(f, "  only the host panics")?,
            _ => writeln!(f, "  only the kernel panics")?,
        }
        write!(f, "{}{}", self.function.exports.concat(), self.function)
    }
}

/// Functions that share a module, with what the host makes of them.
pub struct Suite {
    project: Project,
    functions: Vec<Function>,
    expected: Vec<(Case, Outcome)>,
}

impl Suite {
    /// Writes the functions to `fuzz/<name>` in cargo's folder `target`, and runs them on the host.
    pub fn new(target: &Path, name: &str, functions: Vec<Function>) -> Result<Self> {
        let exports: BTreeSet<&str> =
            functions.iter().flat_map(|it| &it.exports).map(String::as_str).collect();
        let modules: String = functions.iter().map(|it| format!("\n{it}")).collect();
        let source =
            format!("{PRELUDE}\nmod exported {{\n{}}}\n{modules}", String::from_iter(exports));
        let for_gpu = source.replace("async ", "").replace(".await", "");
        let callers: String = functions.iter().map(|it| it.caller() + ",\n").collect();
        let table =
            format!("const FUNCTIONS: &[fn([u128; 4], &[u128], *mut u8)] = &[\n{callers}];");
        let for_host = format!("{source}{LOCKSTEP}{HOST}{table}");
        let project = Project::write(target, name, &format!("{KERNELS}{for_gpu}"), &for_host)?;

        let cases = functions.iter().enumerate().flat_map(|(at, it)| Case::all(at, it));
        let cases: Vec<Case> = cases.collect();
        let [input, output] = ["cases.bin", "outcomes.bin"].map(|it| project.dir.join(it));
        fs::write(&input, Vec::from_iter(cases.iter().flat_map(Case::bytes)))?;
        run(Command::new(&project.host).arg(input).arg(&output))?;
        let outcomes = fs::read(output)?;
        let outcomes = outcomes.chunks(1 + 2 * BYTES).map(|bytes| match bytes {
            [0, memory @ ..] => Outcome::Finished(memory.to_vec()),
            _ => Outcome::Panicked,
        });
        Ok(Self { project, functions, expected: cases.into_iter().zip(outcomes).collect() })
    }

    /// Compiles the kernels to PTX, with the options that `configure` sets.
    pub fn compile(&self, configure: impl FnOnce(CudaBuilder) -> CudaBuilder) -> Result<String> {
        self.project.compile(configure)
    }

    /// The first run of each function on which `ptx` disagrees with the host.
    pub fn differences(&self, ptx: &str) -> Result<Vec<Difference>> {
        let device = Device::load(ptx)?;
        let mut differences = Vec::new();
        for runs in self.expected.chunk_by(|(a, _), (b, _)| a.function == b.function) {
            for (case, host) in runs {
                let function = &self.functions[case.function];
                let (arguments, kernel) = (case.arguments, device.run(function, case)?);
                if kernel != *host {
                    let (function, host) = (function.clone(), host.clone());
                    differences.push(Difference { function, arguments, host, kernel });
                    break;
                }
            }
        }
        Ok(differences)
    }

    /// Runs one kernel of `ptx` on the bits of these arguments.
    pub fn run(&self, ptx: &str, name: &str, arguments: [u128; 4]) -> Result<Outcome> {
        let at =
            self.functions.iter().position(|it| it.name == name).context("no such function")?;
        Device::load(ptx)?
            .run(&self.functions[at], &Case::new(at, arguments, &mut Rng::with_seed(0)))
    }

    /// The share of the host's runs that end in a panic, and so compare no values.
    pub fn panic_rate(&self) -> f64 {
        let panics = self.expected.iter().filter(|(_, outcome)| *outcome == Outcome::Panicked);
        panics.count() as f64 / self.expected.len() as f64
    }
}
