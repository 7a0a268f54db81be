//! What `cargo xtask` does in every project. Users name this crate: a project's own `xtask` is one call:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     chores::main()
//! }
//! ```
//!
//! To add commands of your own, flatten [`Chore`] into a `clap` parser, and hand the outcome to
//! [`exit_code`]:
//!
//! ```
//! use clap::Parser;
//!
//! #[derive(Parser)]
//! enum Task {
//!     #[command(flatten)]
//!     Chore(chores::Chore),
//!     /// Say hello
//!     Hello,
//! }
//!
//! let outcome = match Task::parse_from(["xtask", "manual"]) {
//!     Task::Chore(chore) => chore.run(&chores::workspace_root()?),
//!     Task::Hello => Ok(println!("hello")),
//! };
//! assert_eq!(chores::exit_code(outcome), std::process::ExitCode::SUCCESS);
//! # anyhow::Ok(())
//! ```
//!
//! # Invariants
//! A chore learns of a project's packages from cargo, so it works in any layout, with copies of the
//! template's crates or with git.

pub mod drop_in;
pub mod manual;
pub mod profile;
pub mod ptx;
pub mod run;
pub mod sass;
pub mod setup;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
pub enum Chore {
    /// Get what compiling kernels needs: rust-src and llvm-tools
    Setup(setup::Args),
    /// Refresh the committed PTX
    Ptx(ptx::Args),
    /// Compare the kernels' machine code with their CUDA C++ baselines'
    Sass(sass::Args),
    /// Run a program on the simulator, and predict its kernels' times on a GPU
    Profile(profile::ProfileArgs),
    /// Predict kernels' times on a GPU, from a profile that CUDA_SIM_PROFILE wrote
    Predict(profile::PredictArgs),
    /// Build the simulator as a stand-in for libcuda.so.1, and print its path
    DropIn,
    /// Print the manual's index, or one page
    Manual(manual::Args),
}

impl Chore {
    /// Does the chore for the workspace in `root`.
    pub fn run(&self, root: &Path) -> Result<()> {
        match self {
            Self::Setup(args) => setup::run(args),
            Self::Ptx(args) => ptx::run(root, args),
            Self::Sass(args) => sass::run(root, args),
            Self::Profile(args) => profile::profile(root, args),
            Self::Predict(args) => profile::predict(root, args),
            Self::DropIn => drop_in::run(root),
            Self::Manual(args) => manual::run(args),
        }
    }
}

/// Does the chore that the command line names, for the workspace around the current folder.
pub fn main() -> ExitCode {
    let chore = Chore::parse();
    exit_code(workspace_root().and_then(|root| chore.run(&root)))
}

/// The folder of the workspace around the current folder.
pub fn workspace_root() -> Result<PathBuf> {
    let metadata = run::metadata(Path::new("."))?;
    Ok(metadata["workspace_root"].as_str().context("cargo names no workspace")?.into())
}

/// Prints an error with its causes, if there is one.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    error.chain().skip(1).for_each(|cause| eprintln!("  {cause}"));
    ExitCode::FAILURE
}

/// This crate's folder: in the template, in a project's copy of its crates, or in cargo's clone.
fn own_dir() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}
