//! Project chores, run as `cargo xtask <command>`.

mod bundle;
mod cust_tests;
mod dist;
mod new;
mod peers;
mod ptx;
mod rehearse;
mod run;
mod sass;
mod setup;
mod test;

use std::process::ExitCode;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Get what compiling kernels needs: rust-src and llvm-tools
    Setup(setup::Args),
    /// Run every test, after getting the tools that they need
    Test(test::Args),
    /// Start a small standalone project
    New(new::Args),
    /// Make an archive of the program, to run anywhere
    Dist,
    /// Pack the tests and benchmarks for a GPU machine that has no Rust
    GpuBundle,
    /// Try a new project, an install or the bundle as a user would
    Rehearse(rehearse::Args),
    /// Run the published cust's own tests against the simulator
    CustTests,
    /// Refresh the committed PTX
    Ptx(ptx::Args),
    /// Compare the kernels' machine code with their CUDA C++ twins'
    Sass(sass::Args),
    /// Build the CUDA C++ and PyTorch benchmarks that `host bench` is compared with
    Peers(peers::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Setup(args) => setup::run(&args),
        Task::Test(args) => test::run(&args),
        Task::New(args) => new::run(&args),
        Task::Dist => dist::run(),
        Task::GpuBundle => bundle::run(),
        Task::Rehearse(args) => rehearse::run(&args),
        Task::CustTests => cust_tests::run(),
        Task::Ptx(args) => ptx::run(&args),
        Task::Sass(args) => sass::run(&args),
        Task::Peers(args) => peers::run(&args),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    error.chain().skip(1).for_each(|cause| eprintln!("  {cause}"));
    ExitCode::FAILURE
}
