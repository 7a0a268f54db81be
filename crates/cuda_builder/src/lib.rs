//! Compiles a kernel crate to PTX from a build script, on stable Rust and with no CUDA toolkit.
//!
//! Users name this crate. It has the API of rust-cuda's `cuda_builder`, and compiles with LLVM's
//! NVPTX target, which rustc includes. Options that this target cannot honour are absent.
//!
//! ```no_run
//! use cuda_builder::{CudaBuilder, NvvmArch};
//!
//! let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//! CudaBuilder::new("../kernels-gpu")
//!     .arch(NvvmArch::Compute75)
//!     .copy_to(out.join("kernels.ptx"))
//!     .build()
//!     .unwrap();
//! ```
//!
//! # Invariants
//!
//! - The PTX depends only on the kernels' inputs, the options and the Rust version. The host's flags
//!   and the place of the project on disk do not change it.
//! - Committed PTX is used only if the hash of each of its inputs still matches.
//! - Code that LLVM is known to compile wrongly is rewritten by a pass, or fails the build.
//! - The builder writes under cargo's target folder, in its own cache, and where the caller asks.
//!   It never changes the kernel crate.

mod arch;
mod committed;
mod compile;
mod digest;
mod error;
mod files;
mod fingerprint;
mod project;
#[cfg(test)]
mod tokens;
#[doc(hidden)]
pub mod tools;

/// What `build.rs` has read from this crate's folder, and those beside it.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

use std::env;
use std::path::{Path, PathBuf};

pub use arch::NvvmArch;
#[doc(hidden)]
pub use committed::{FreshCopy, REQUIRE_COMPILER};
pub use error::CudaBuilderError;

use compile::{Kind, Options};
use error::Result;
use fingerprint::Fingerprint;
use project::{Project, features::Features};
use tools::Compiler;

/// Set to 1, turns on [`CudaBuilder::panic_messages`] with no edit to `build.rs`.
const PANIC_MESSAGES: &str = "CUDA_BUILDER_PANIC_MESSAGES";
/// Set to 1 or 0, overrides [`CudaBuilder::debug_checks`].
#[doc(hidden)]
pub const DEBUG_CHECKS: &str = "CUDA_BUILDER_DEBUG_CHECKS";

/// Builds one kernel crate into one PTX module.
#[derive(Clone, Debug)]
#[must_use = "nothing is compiled until `build` is called"]
pub struct CudaBuilder {
    kernel_crate: PathBuf,
    copy_to: Option<PathBuf>,
    final_module_path: Option<PathBuf>,
    build_args: Vec<String>,
    options: Options,
}

impl CudaBuilder {
    /// Starts a build of the crate in this folder. In a build script, a relative path starts at the
    /// script's own package.
    pub fn new(path_to_crate_root: impl AsRef<Path>) -> Self {
        let kernel_crate = path_to_crate_root.as_ref().to_owned();
        let (build_args, options) = (Vec::new(), Options { line_info: true, ..Options::default() });
        Self { kernel_crate, copy_to: None, final_module_path: None, build_args, options }
    }

    /// The oldest GPUs that the PTX is to run on. The default is [`NvvmArch::Compute75`].
    pub fn arch(mut self, arch: NvvmArch) -> Self {
        self.options.arch = arch;
        self
    }

    /// Whether the PTX says which Rust line each instruction came from. The default is `true`:
    /// it adds no instructions, and the simulator's findings print those lines.
    pub fn generate_line_info(mut self, generate_line_info: bool) -> Self {
        self.options.line_info = generate_line_info;
        self
    }

    /// Whether a panic prints its message, file and line on a GPU, as it always does on the
    /// simulator. It costs registers, so the default is `false`. Upstream has no such option.
    pub fn panic_messages(mut self, panic_messages: bool) -> Self {
        self.options.panic_messages = panic_messages;
        self
    }

    /// Whether integer overflow panics, and `debug_assert!` is checked, in the kernel crate and the
    /// crates that it uses by `path`. The default is `false`. Upstream has no such option.
    ///
    /// The committed PTX never has these checks, so a build that takes it goes without them.
    pub fn debug_checks(mut self, debug_checks: bool) -> Self {
        self.options.debug_checks = debug_checks;
        self
    }

    /// Whether `a * b + c` may be fused, and so rounded once. The default is `false`,
    /// unlike upstream's, so that results are the host's.
    pub fn fma_contraction(mut self, fma_contraction: bool) -> Self {
        self.options.float.fma_contraction = fma_contraction;
        self
    }

    /// Whether `f32` division is approximate. The default is `false`.
    pub fn fast_div(mut self, fast_div: bool) -> Self {
        self.options.float.fast_div = fast_div;
        self
    }

    /// Whether the square root of an `f32` is approximate. The default is `false`.
    pub fn fast_sqrt(mut self, fast_sqrt: bool) -> Self {
        self.options.float.fast_sqrt = fast_sqrt;
        self
    }

    /// Whether `f32` arithmetic flushes subnormals to zero. The default is `false`.
    pub fn ftz(mut self, ftz: bool) -> Self {
        self.options.float.ftz = ftz;
        self
    }

    /// Adds to the kernel crate's features, with cargo's `--features LIST`. They start as those
    /// that the host's build has, or as none after `--no-default-features`. With any other
    /// argument, [`build`](Self::build) fails.
    pub fn build_args(mut self, args: &[impl AsRef<str>]) -> Self {
        self.build_args.extend(args.iter().map(|argument| argument.as_ref().to_owned()));
        self
    }

    /// Where to write the PTX. The committed copy has the same file name, in the kernel crate.
    pub fn copy_to(mut self, path: impl AsRef<Path>) -> Self {
        self.copy_to = Some(path.as_ref().to_owned());
        self
    }

    /// Where to write the optimised LLVM IR that becomes the PTX. A build that takes the committed
    /// copy has none to write.
    pub fn final_module_path(mut self, path: impl AsRef<Path>) -> Self {
        self.final_module_path = Some(path.as_ref().to_owned());
        self
    }

    /// Makes the PTX, tells cargo when to make it again, and returns its path.
    ///
    /// Without `rust-src` and `llvm-tools` it takes the copy committed in the kernel crate, provided
    /// that this was made from the same sources and options. The package being built can read which
    /// happened from `env!("CUDA_BUILDER_PTX_ORIGIN")`: `compiled` or `committed`.
    pub fn build(mut self) -> Result<PathBuf, CudaBuilderError> {
        self.options.panic_messages |= is_on(PANIC_MESSAGES);
        if env::var_os(DEBUG_CHECKS).is_some_and(|value| !value.is_empty()) {
            self.options.debug_checks = is_on(DEBUG_CHECKS);
        }
        let features = Features::parse(&self.build_args)?;
        let project = Project::open(&self.kernel_crate, features.clone())?;
        let name = self.copy_to.as_deref().and_then(Path::file_name);
        let name = name.unwrap_or("kernels.ptx".as_ref()).to_owned();
        let committed = project.dir.join(&name);

        let mut origin = "compiled";
        let (ptx, fingerprint) = match self.choose(&project, &committed)? {
            Source::Compiler(compiler) => {
                compiler.untested().inspect(|warning| println!("cargo::warning={warning}"));
                let final_module = self.final_module_path.as_deref();
                let (ptx, inputs) =
                    compile::compile(&project, &compiler, self.options, final_module)?;
                let fingerprint = Fingerprint::take(&project, self.options, inputs)?;
                FreshCopy::record(&committed, &fingerprint, &ptx)?;
                (ptx, fingerprint)
            }
            Source::Committed(copy, reason) => {
                origin = "committed";
                println!("cargo::rerun-if-changed={}", committed.display());
                // Watched only here, so that setting it never repeats a real compilation.
                println!("cargo::rerun-if-env-changed={REQUIRE_COMPILER}");
                let lacks = if self.options.debug_checks { " but has no debug checks" } else { "" };
                println!(
                    "cargo::warning=using the committed {}, which matches the kernels' source{lacks}, because {reason}",
                    project.label(&committed)
                );
                copy
            }
        };
        fingerprint.watch(&project);
        features.demand(&project, fingerprint.names(Kind::Features))?;

        let out_dir = env::var_os("OUT_DIR").map_or(project.work_dir, PathBuf::from);
        let output = self.copy_to.unwrap_or(out_dir.join(name));
        files::write_if_changed(&output, &ptx)?;
        println!("cargo::rerun-if-env-changed={PANIC_MESSAGES}");
        println!("cargo::rerun-if-env-changed={DEBUG_CHECKS}");
        println!("cargo::rerun-if-env-changed={}", tools::TOOLS);
        println!("cargo::rustc-env=CUDA_BUILDER_PTX_ORIGIN={origin}");
        Ok(output)
    }

    fn choose(&self, project: &Project, committed: &Path) -> Result<Source> {
        const UNTESTED: &str = "the kernel compiler is untested on this version of Rust";
        const MISSING: &str =
            "rust-src or llvm-tools is missing; to edit kernels, run `cargo xtask setup`";
        let required = is_on(REQUIRE_COMPILER);
        let options = Options { debug_checks: false, ..self.options };
        let load =
            |why| committed::load(committed, project, options).map(|it| Source::Committed(it, why));
        match Compiler::find()? {
            Some(found) if required || found.untested().is_none() => Ok(Source::Compiler(found)),
            // `cargo install` ignores rust-toolchain.toml, so any Rust may turn up here.
            Some(found) => Ok(load(UNTESTED).unwrap_or(Source::Compiler(found))),
            None if required => {
                Err(CudaBuilderError::CompilerMissing(format!("{REQUIRE_COMPILER} is set")))
            }
            None => load(MISSING).map_err(CudaBuilderError::CompilerMissing),
        }
    }
}

enum Source {
    Compiler(Compiler),
    /// The copy, and the reason to take it.
    Committed((String, Fingerprint), &'static str),
}

/// Whether an environment variable is set to something other than 0.
#[doc(hidden)]
pub fn is_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}
