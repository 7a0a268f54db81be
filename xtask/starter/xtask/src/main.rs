//! Project chores, run as `cargo xtask <command>`.

mod ptx;
mod setup;

use std::process::ExitCode;

use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Get what compiling kernels needs: rust-src and llvm-tools
    Setup(setup::Args),
    /// Refresh the committed PTX
    Ptx(ptx::Args),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Setup(args) => setup::run(&args),
        Task::Ptx(args) => ptx::run(&args),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
