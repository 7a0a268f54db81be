//! `cargo xtask sass`: holds the kernels' machine code to that of their CUDA C++ twins.

mod measure;
mod target;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::setup;
pub use measure::run_tool;
use measure::{Figures, Kernels, measure};

const ARCHS: [&str; 2] = ["sm_80", "sm_90"];
const TWINS: &str = "bench/twins.cu";

#[derive(clap::Args, Default)]
pub struct Args {
    /// Compare this PTX, such as another compiler's [default: a fresh build of the kernels]
    #[arg(long, value_name = "FILE")]
    ptx: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let bin = setup::cuda_bin()?;
    let modules = match &args.ptx {
        Some(path) => {
            vec![
                fs::read_to_string(path)
                    .with_context(|| format!("cannot read {}", path.display()))?,
            ]
        }
        None => crate::ptx::fresh_copies(root(), &["host".into()])?.into_values().collect(),
    };
    let version = run_tool(&bin, "nvcc", |nvcc| nvcc.arg("--version"))?;
    let version = version.lines().find(|line| line.contains("release")).unwrap_or_default();
    println!("Each cell is Rust / nvcc; loads and stores are in bytes. {version}");
    check(&bin, &modules)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in a workspace")
}

/// Prints a table for each architecture, and fails with every miss.
fn check(bin: &Path, modules: &[String]) -> Result<()> {
    let source = fs::read_to_string(root().join(TWINS)).context(format!("cannot read {TWINS}"))?;
    let excused = target::excused(&source);
    let mut misses = Vec::new();
    for arch in ARCHS {
        let mut ours = Kernels::new();
        for module in modules {
            ours.extend(measure(bin, module, arch)?);
        }
        let twins = measure(bin, &compile_twins(bin, arch)?, arch)?;
        print_table(arch, &ours, &twins);
        misses.extend(
            target::misses(&ours, &twins, &excused).iter().map(|miss| format!("{arch} {miss}")),
        );
    }
    ensure!(misses.is_empty(), "the kernels fall short of {TWINS}\n  {}", misses.join("\n  "));
    println!("\nEvery kernel that was compared meets the target.");
    Ok(())
}

/// nvcc compiles for each architecture in turn, where the Rust kernels have one PTX for all.
fn compile_twins(bin: &Path, arch: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let out = folder.path().join("twins.ptx");
    run_tool(bin, "nvcc", |nvcc| {
        nvcc.current_dir(root()).args(["-O3", "-ptx", "-arch", arch, TWINS, "-o"]).arg(&out)
    })?;
    Ok(fs::read_to_string(out)?)
}

fn print_table(arch: &str, ours: &Kernels, twins: &Kernels) {
    fn list(sizes: &BTreeSet<usize>) -> String {
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        if sizes.is_empty() { "none".into() } else { sizes.join(",") }
    }
    let cells = |f: &Figures| {
        [
            ("instructions", f.instructions.to_string()),
            ("registers", f.registers.to_string()),
            ("spills", f.spilled_bytes.to_string()),
            ("barriers", f.barriers.to_string()),
            ("loads", list(&f.loads)),
            ("stores", list(&f.stores)),
            ("read-only", f.read_only_loads.to_string()),
            ("generic", f.generic_accesses.to_string()),
            ("local", f.local_accesses.to_string()),
        ]
    };

    let mut rows = vec![vec![arch.to_owned(), "ratio".into()]];
    rows[0].extend(cells(&Figures::default()).map(|(title, _)| title.into()));
    for (name, figures) in ours {
        let twin = twins.get(name);
        let ratio = twin.map(|twin| figures.instructions as f64 / twin.instructions as f64);
        let mut row = vec![name.clone(), ratio.map_or("no twin".into(), |r| format!("{r:.2}"))];
        let theirs = twin.map(cells);
        row.extend(cells(figures).iter().enumerate().map(|(column, (_, cell))| {
            format!("{cell} / {}", theirs.as_ref().map_or("-", |theirs| &theirs[column].1))
        }));
        rows.push(row);
    }

    println!();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    for row in &rows {
        print!("{:1$}", row[0], width(0));
        (1..row.len()).for_each(|column| print!("  {:>1$}", row[column], width(column)));
        println!();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replaces the first `old` from the kernel's `.entry` on.
    fn edit(ptx: &mut String, kernel: &str, old: &str, new: &str) {
        let entry = ptx.find(&format!(".entry {kernel}(")).unwrap();
        let at = entry + ptx[entry..].find(old).unwrap();
        ptx.replace_range(at..at + old.len(), new);
    }

    #[test]
    #[ignore = "needs the CUDA tools: run `cargo xtask test`"]
    fn each_kind_of_regression_fails() {
        let bin = setup::cuda_bin().unwrap();
        let mut ptx = fs::read_to_string(root().join("kernels-gpu/kernels.ptx")).unwrap();
        let before_store = |code: &str| format!("{{ .reg .b32 x; .reg .b64 p; {code} }} st.global");
        let clock = "mov.u32 x, %clock; mov.u64 p, %clock64;";
        let local = ".local .align 4 .b8 t[4096]; and.b32 x, x, 4092; cvt.u64.u32 p, x; \
                     .reg .b64 q; mov.u64 q, t; add.u64 q, q, p; st.local.u32 [q], x; \
                     ld.local.u32 x, [t]; st.global.u32 [p], x;";
        edit(&mut ptx, "add_one", "st.global", &before_store(&"membar.gl; ".repeat(2)));
        edit(&mut ptx, "times_two", "st.global", &before_store(&format!("{clock} st.u32 [p], x;")));
        edit(&mut ptx, "square", "st.global", &before_store(&format!("{clock} {local}")));
        edit(&mut ptx, "count_above", "bar.sync", "bar.sync 1; bar.sync");
        edit(&mut ptx, "normalise", "\n)", ", .param .u32 extra\n)");
        let stores = ["st.global.v4.b32", "st.global.v2.b64"];
        let store = stores.into_iter().find(|store| ptx.contains(store)).unwrap();
        edit(&mut ptx, "tuned_add", store, "//");
        // Forty values are alive at once, in 24 registers.
        let each =
            |code: &str| -> String { (0..40).map(|n| code.replace('N', &n.to_string())).collect() };
        let (load, store) = ("ld.volatile.global.u32 vN, [p];", "st.volatile.global.u32 [p], vN;");
        let crowd = format!("{clock} .reg .b32 v<40>; {} {}", each(load), each(store));
        edit(&mut ptx, "tuned_add_x2", "st.global", &before_store(&crowd));
        edit(&mut ptx, "tuned_add_x2", "\n)", "\n) .maxnreg 24");
        (0..2).for_each(|_| edit(&mut ptx, "add_images", "ld.global.nc", "ld.global"));
        ptx += ".visible .entry newcomer() { ret; }\n";

        let error = check(&bin, &[ptx]).unwrap_err().to_string();
        for arch in ARCHS {
            for (kernel, miss) in [
                ("add_one", "instructions"),
                ("times_two", "generic"),
                ("square", "local"),
                ("count_above", "barriers"),
                ("normalise", "parameters"),
                ("tuned_add", "narrower"),
                ("tuned_add_x2", "spilled"),
                ("add_images", "read-only"),
                ("newcomer", "no twin"),
            ] {
                let start = format!("  {arch} {kernel}: ");
                let found = error.lines().any(|l| l.starts_with(&start) && l.contains(miss));
                assert!(found, "no{start}{miss} in: {error}");
            }
        }
        assert!(!error.contains("vector_add"), "{error}");
    }
}
