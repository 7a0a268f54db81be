//! Project chores, run as `cargo xtask <command>`.

mod peers;
mod ptx;
mod sass;
mod setup;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Get what compiling kernels needs: rust-src and llvm-tools
    Setup(setup::Args),
    /// Refresh the committed PTX
    Ptx(ptx::Args),
    /// Compare the kernels' machine code with their CUDA C++ twins'
    Sass(sass::Args),
    /// Build the CUDA C++ and PyTorch benchmarks that `host bench` is compared with
    Peers(peers::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Setup(args) => setup::run(&args),
        Task::Ptx(args) => ptx::run(&args),
        Task::Sass(args) => sass::run(&args),
        Task::Peers(args) => peers::run(&args),
    }
}
