//! Project chores, run as `cargo xtask <command>`.

mod bundle;
mod cust_tests;
mod dist;
mod fuzz;
mod peers;
mod project;
mod rehearse;
mod run;
mod suite;
mod test;

use std::process::ExitCode;

use chores::{Chore, ptx, sass, setup};
use clap::Parser;
use project::{add, new, starter, update};

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    #[command(flatten)]
    Chore(Chore),
    /// Run every test, after getting the tools that they need
    Test(test::Args),
    /// Start a project
    New(new::Args),
    /// Give an existing Cargo project kernels and the library
    Add(add::Args),
    /// Bring a project up to this revision
    Update(update::Args),
    /// Make an archive of the program, to run anywhere
    Dist,
    /// Pack the tests and benchmarks for a GPU machine that has no Rust
    GpuBundle(bundle::Args),
    /// Try a new project, an install or the bundle as a user would
    #[command(subcommand)]
    Rehearse(rehearse::What),
    /// Run the published cust's own tests against the simulator
    CustTests,
    /// Build the CUDA C++ and PyTorch benchmarks that `host bench` is compared with
    Peers(peers::Args),
    /// Check the kernel compiler against the host, on generated Rust
    Fuzz(fuzz::Args),
}

fn main() -> ExitCode {
    chores::exit_code(match Task::parse() {
        Task::Test(args) => test::run(&args),
        Task::New(args) => new::run(&args),
        Task::Add(args) => add::run(&args),
        Task::Update(args) => update::run(&args),
        Task::Dist => dist::build().map(|archive| println!("{}", archive.display())),
        Task::GpuBundle(args) => bundle::run(&args),
        Task::Rehearse(what) => rehearse::run(&what),
        Task::CustTests => cust_tests::run(),
        Task::Chore(Chore::Ptx(args)) => refresh_ptx(&args),
        Task::Chore(Chore::Sass(args)) => suite::sass(&args),
        Task::Chore(chore) => chore.run(run::root()),
        Task::Peers(args) => peers::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
    })
}

/// The starter is a workspace of its own, and is named here as if it were one more package.
fn refresh_ptx(args: &ptx::Args) -> anyhow::Result<()> {
    let (starter, members): (Vec<_>, Vec<_>) =
        args.packages.iter().cloned().partition(|name| name == starter::NAME);
    let mut copies = ptx::Copies::new();
    if starter.is_empty() || !members.is_empty() {
        copies = ptx::fresh_modules(run::cargo(run::root()), &members, ptx::Which::Committed)?;
    }
    if members.is_empty() || !starter.is_empty() {
        copies.extend(starter::fresh_copies()?);
    }
    ptx::store(run::root(), copies, args.check)
}
