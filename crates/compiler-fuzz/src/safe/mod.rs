//! Checks safe kernels, whose compact forms lack the checks that a launch's condition proves.
//!
//! A proof that is off by one shows only in a launch at its very edge. So each number of a random launch
//! is moved by bisection to where the host starts to fail, and to where the condition stops holding.

mod device;
mod generate;
#[path = "../../project/safe/launch.rs"]
mod launch;

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use cuda_builder::CudaBuilder;
use fastrand::Rng;
use ptx_vm::FindingKind;

use crate::project::Project;
use crate::types::pick;
use device::Device;
pub use generate::SafeKernel;
use launch::*;

const FOR_GPU: &str = "#![no_std] use core::sync::atomic::{AtomicU32, Ordering::Relaxed}; \
    use gpu_kernel::*; #[inline(always)] fn tick() {}";
const FOR_BOTH: &str =
    "#[derive(Clone, Copy)] #[repr(C)] pub struct Sizes { p: u32, q: u16, r: u8, n: usize }\n";
const FOR_HOST: [&str; 2] =
    [include_str!("../../project/safe/launch.rs"), include_str!("../../project/safe/host.rs")];

/// A launch's scalars and lengths: the word by which a kernel uses each, and the most that it can be.
#[rustfmt::skip]
const NUMBERS: [(&str, u64); SIZES] = [
    ("a", !0), ("b", !0), ("c", !0 >> 32), ("d", !0 >> 32), ("f", 1),
    ("p", !0 >> 32), ("q", 65535), ("r", 255), ("n", !0),
    ("x", (1 << 32) + 4096), ("y", (1 << 30) + 4096), ("z", 4096), ("w", 4096), ("hits", 300),
    ("view", 100), ("view", 100),
];
/// The random launches of each kernel, from which the searches start.
const ROUNDS: usize = 24;

/// What a suite's launches have shown.
#[derive(Debug, Default)]
pub struct Report {
    /// For each kernel that disagrees with the host, the first such launch. Each starts with its name.
    pub differences: Vec<String>,
    /// The launches of general forms and of compact ones: those that finished, and those that failed.
    pub launches: [[u64; 2]; 2],
}

/// Safe kernels that share a module.
pub struct SafeSuite {
    project: Project,
    kernels: Vec<SafeKernel>,
    for_gpu: String,
}

impl SafeSuite {
    /// Writes the kernels to `fuzz/<name>` in cargo's folder `target`, and builds them for the host.
    pub fn new(target: &Path, name: &str, kernels: Vec<SafeKernel>) -> Result<Self> {
        let all = |text: fn(&SafeKernel) -> String| String::from_iter(kernels.iter().map(text));
        let table = all(|it| format!("|it| Box::pin({}(it)),\n", it.name));
        let for_gpu = format!("{FOR_GPU}{FOR_BOTH}{}", all(SafeKernel::for_gpu));
        let for_host = format!("{FOR_BOTH}{}{}", all(SafeKernel::for_host), FOR_HOST.concat());
        let for_host = format!("{for_host}const KERNELS: &[Kernel] = &[\n{table}];");
        Ok(Self { project: Project::write(target, name, &for_gpu, &for_host)?, kernels, for_gpu })
    }

    /// Compiles the kernels to PTX, with the options that `configure` sets.
    pub fn compile(&self, configure: impl FnOnce(CudaBuilder) -> CudaBuilder) -> Result<String> {
        self.project.compile(configure)
    }

    /// Launches each kernel of `ptx` many times. The launches depend only on its name and its PTX.
    pub fn check(&self, ptx: &str) -> Result<Report> {
        let mut host = Command::new(&self.project.host);
        let host = host.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (device, source) = (Device::load(ptx)?, Vec::from_iter(self.for_gpu.lines()));
        let mut checker = Checker { device, host, source, report: Report::default() };
        let checked = self.kernels.iter().enumerate().try_for_each(|it| checker.search(it));
        checker.host.wait()?;
        checked.map(|()| checker.report)
    }
}

struct Checker<'a> {
    device: Device,
    host: Child,
    /// The GPU's, from its second line on.
    source: Vec<&'a str>,
    report: Report,
}

/// A kernel, and its number in the suite.
type Numbered<'a> = (usize, &'a SafeKernel);

impl Checker<'_> {
    fn search(&mut self, kernel @ (_, SafeKernel { name, body, .. }): Numbered) -> Result<()> {
        let mut rng = Rng::with_seed(digest(name.bytes().map(u64::from)));
        let words = Vec::from_iter(body.split(|it: char| !it.is_alphanumeric()));
        let mut used = Vec::from_iter((0..SIZES).filter(|&at| words.contains(&NUMBERS[at].0)));
        for _ in 0..ROUNDS {
            let mut start = random_launch(kernel.1, &used, &mut rng);
            let mut launches = vec![start];
            rng.shuffle(&mut used);
            for &at in &used {
                let mut edges = Vec::new();
                if at >= LENGTHS {
                    edges.extend(edge(start, at, 0, |it| Ok(self.on_host(kernel, it)?[0] == 0))?);
                }
                for end in [0, NUMBERS[at].1] {
                    edges.extend(edge(start, at, end, |it| Ok(self.device.is_compact(name, it)))?);
                }
                // The later searches then find where several limits meet.
                if !edges.is_empty() && rng.u8(..4) == 0 {
                    start = pick(&mut rng, &edges)[0];
                }
                launches.extend(edges.as_flattened());
            }
            launches.sort();
            launches.dedup();
            for launch in launches {
                if let Some(difference) = self.compare(kernel, launch)? {
                    self.report.differences.push(difference);
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn on_host(&mut self, (number, _): Numbered, launch: &Numbers) -> Result<[u64; 2]> {
        let words = [number as u64].into_iter().chain(*launch);
        let (bytes, mut answer) = (Vec::from_iter(words.flat_map(u64::to_le_bytes)), [[0; 8]; 2]);
        self.host.stdin.as_mut().context("the host has no stdin")?.write_all(&bytes)?;
        let stdout = self.host.stdout.as_mut().context("the host has no stdout")?;
        stdout.read_exact(answer.as_flattened_mut()).context("the host's program has ended")?;
        Ok(answer.map(u64::from_le_bytes))
    }

    /// A compact form may make such a line's check before the loop, and so before those of earlier lines.
    fn indexes_in_loop(&self, line: u32) -> bool {
        let lines = self.source.iter().take(line as usize - 1).rev();
        let mut lines = lines.take_while(|it| !it.starts_with("#[kernel]"));
        lines.next().is_some_and(|it| it.contains('[')) && lines.any(|it| *it == "tick();")
    }

    fn compare(&mut self, kernel: Numbered, mut launch: Numbers) -> Result<Option<String>> {
        launch[ALL_LINES] = 1;
        let (name, answer @ [lines, results]) = (&kernel.1.name, self.on_host(kernel, &launch)?);
        if answer == TOO_LONG {
            return Ok(None);
        }
        let is_compact = self.device.is_compact(name, &launch);
        self.report.launches[usize::from(is_compact)][usize::from(lines != 0)] += 1;
        let problem = match self.device.run(name, &launch)? {
            Ok(_) if lines != 0 => "only the host panics".to_owned(),
            Ok(found) if found == results => return Ok(None),
            Ok(_) => "the results differ".to_owned(),
            Err(it) if !matches!(it.kind, FindingKind::Panic { .. }) => it.to_string(),
            Err(it) => match &it.party.site.source {
                _ if lines == 0 => format!("only the kernel panics: {it}"),
                Some((_, line)) if lines >> (line % 64) & 1 == 1 => return Ok(None),
                Some((_, line)) if is_compact && self.indexes_in_loop(*line) => return Ok(None),
                _ => format!("no thread of the host's fails at this line: {it}"),
            },
        };
        let numbers = NUMBERS.iter().zip(launch).filter(|it| it.1 != 0);
        let numbers = String::from_iter(numbers.map(|((word, _), it)| format!("{word} = {it}, ")));
        let (form, sizes) = (if is_compact { "compact" } else { "general" }, &launch[SIZES..TABLE]);
        Ok(Some(format!(
            "`{name}` differs in its {form} form, for {numbers}table {}, and an output, grid and block of \
             {sizes:?}\n  {problem}\n{}",
            launch[TABLE],
            kernel.1.for_gpu()
        )))
    }
}

/// Moves one number towards `end`, and gives a launch that passes `test` and the next one, which does not.
fn edge(
    start: Numbers,
    at: usize,
    end: u64,
    mut test: impl FnMut(&Numbers) -> Result<bool>,
) -> Result<Option<[Numbers; 2]>> {
    let with = |it| std::array::from_fn(|other| if other == at { it } else { start[other] });
    let (mut passes, mut fails) = (start[at], end);
    if !test(&start)? || test(&with(end))? {
        return Ok(None);
    }
    while passes.abs_diff(fails) > 1 {
        // Most edges are at small numbers, so it looks at those first.
        let middle = passes.midpoint(fails).min(passes.min(fails).saturating_mul(4).max(4));
        *(if test(&with(middle))? { &mut passes } else { &mut fails }) = middle;
    }
    Ok(Some([with(passes), with(fails)]))
}

fn random_launch(kernel: &SafeKernel, used: &[usize], rng: &mut Rng) -> Numbers {
    let (mut launch, odds) = (Numbers::default(), pick(rng, &[0, 0, 2, 6]));
    // The large scalars of a launch are close together, so that a loop from one to another is short.
    let large: u64 =
        pick(rng, &[0, 1 << 16, 1 << 29, 1 << 30, 1 << 31, 1 << 31, 1 << 32, 1 << 32, 1 << 63]);
    for &at in used {
        let (near, most) = (large.wrapping_add_signed(rng.i64(-6..4)), NUMBERS[at].1);
        launch[at] = match rng.u8(..8) {
            roll if at < LENGTHS => {
                most & if roll < odds { near } else { pick(rng, &[2, 6, 12]) * rng.u64(..=12) / 11 }
            }
            0 => rng.u64(..40),
            1 | 2 => most.min(near),
            3 => most,
            _ => most.min(pick(rng, &[60, 300, 4096])),
        };
    }
    for (axis, most) in [6, if kernel.is_2d { 3 } else { 1 }].into_iter().enumerate() {
        let block = kernel.block.map_or(rng.u64(1..=most), |it| it[axis]);
        let grid = rng.u64(1..=most.min(if kernel.block.is_some() { 2 } else { 3 }));
        let size = grid * block - rng.u64(..block) * rng.u64(..2);
        [launch[SIZES + axis], launch[SIZES + 2 + axis], launch[SIZES + 4 + axis]] =
            [size, grid, block];
    }
    launch[TABLE] = rng.u64(..4);
    launch
}
