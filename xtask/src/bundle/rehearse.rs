//! The bundle as a user would run it, in another folder and on the simulator.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use fs_err as fs;

use crate::run;

/// Runs one minute of a copy of the bundle in `away`, and then whatever that left out.
pub fn rehearse(away: &Path) -> Result<()> {
    let bundle = super::build(&[predict::Gpu::named("h100")?])?;
    run::shown(Command::new("cp").arg("-R").arg(bundle).arg(away))?;
    let start = Instant::now();
    let mut report = run_script(away, &["--minutes", "1"])?;
    let seconds = start.elapsed().as_secs();
    ensure!(seconds < 75, "`run.sh --minutes 1` took {seconds} s");
    for part in ["ok       host add", "ok       host bench", "GB/s"] {
        ensure!(report.contains(part), "one minute's report lacks \"{part}\":\n{report}");
    }
    if let Some((_, rest)) = report.split_once("For the rest: run.sh --only ") {
        report += &run_script(away, &["--only", rest.trim()])?;
    }
    for kernel in ["sort", "vector_add", "layer_norm", "f16_product", "cg"] {
        let is_predicted = |line: &str| line.starts_with(kernel) && line.contains("  predicted ");
        ensure!(report.lines().any(is_predicted), "the report has no predicted time for {kernel}");
    }
    ensure!(!report.contains("predicted    0.000ns"), "the report has a kernel with no prediction");
    ensure!(report.contains("Geometric mean: "), "the report has no mean for the suite");
    ensure!(away.join("driver-answers.json").exists(), "the driver's answers were not written");
    Ok(())
}

/// Gives the report. The script gets nothing from cargo or from this shell.
fn run_script(away: &Path, arguments: &[&str]) -> Result<String> {
    let mut script = Command::new(away.join("gpu-bundle/run.sh"));
    script.current_dir(away).env_clear().env("PATH", "/usr/bin:/bin").env("GPU_BACKEND", "sim");
    let outcome = run::shown(script.args(arguments));
    let report = fs::read_to_string(away.join("gpu-report.txt"))?;
    if outcome.is_err() {
        println!("{report}");
    }
    outcome.map(|()| report)
}
