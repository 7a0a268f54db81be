//! Finds rustc, the source of its `core`, and LLVM's `opt` and `llc`. Shared with `cargo xtask setup`.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{CudaBuilderError, Result};
use crate::files;

/// Names the folder for downloaded tools. The value `none` hides all tools, rustup's too.
pub const TOOLS: &str = "CUDA_BUILDER_TOOLS";

/// The file that marks a download as complete.
pub const INSTALLED: &str = ".installed";

/// The release whose LLVM IR the passes were written for and are tested on.
const TESTED_RELEASE: &str = "1.95";

/// The folder where `cargo xtask setup` keeps tools, for all of a user's projects.
pub fn cache_dir() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable(TOOLS) {
        return (!hidden()).then_some(chosen);
    }
    let cache = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
    Some(cache.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("cuda_builder"))
}

fn hidden() -> bool {
    env::var_os(TOOLS).is_some_and(|value| value == "none")
}

/// The rustc that cargo is using.
#[derive(Debug)]
pub struct Rustc {
    /// Its version, such as `1.95.0`.
    pub release: String,
    pub(crate) program: PathBuf,
    pub(crate) commit: String,
    host: String,
    sysroot: PathBuf,
}

impl Rustc {
    /// Asks rustc about itself.
    pub fn find() -> Result<Self> {
        let program = PathBuf::from(env::var_os("RUSTC").unwrap_or("rustc".into()));
        let version = files::run(Command::new(&program).arg("-vV"))?;
        let field = |name: &str| {
            let value = version.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
            let missing = || CudaBuilderError::Tool(format!("`rustc -vV` gives no {name}"));
            value.map(str::to_owned).ok_or_else(missing)
        };
        let (release, commit, host) = (field("release")?, field("commit-hash")?, field("host")?);
        let sysroot = files::run(Command::new(&program).arg("--print=sysroot"))?.trim_end().into();
        Ok(Self { release, commit, host, program, sysroot })
    }

    /// Where this release's components go when rustup cannot supply them.
    pub fn download_dir(&self) -> Option<PathBuf> {
        Some(cache_dir()?.join(format!("rust-{}", self.release)))
    }
}

/// Everything that compiling kernels needs.
#[derive(Debug)]
pub struct Compiler {
    pub(crate) rustc: Rustc,
    /// The folder that holds `core` and `alloc`.
    pub(crate) library: PathBuf,
    pub(crate) opt: PathBuf,
    pub(crate) llc: PathBuf,
}

impl Compiler {
    /// Looks in the toolchain, then among the downloaded tools. `None` if a part is missing.
    pub fn find() -> Result<Option<Self>> {
        if hidden() {
            return Ok(None);
        }
        let rustc = Rustc::find()?;
        let downloaded = rustc.download_dir().filter(|dir| dir.join(INSTALLED).exists());
        // Where conda puts it on Windows.
        let on_windows = downloaded.as_ref().map(|dir| dir.join("Library"));
        let roots = [Some(&*rustc.sysroot), downloaded.as_deref(), on_windows.as_deref()];
        let roots: Vec<&Path> = roots.into_iter().flatten().collect();
        let find = |part: &str| {
            roots.iter().map(|root| root.join("lib/rustlib").join(part)).find(|path| path.exists())
        };
        let tool = |name: &str| find(&format!("{}/bin/{name}{EXE_SUFFIX}", rustc.host));
        Ok(match (find("src/rust/library"), tool("opt"), tool("llc")) {
            (Some(library), Some(opt), Some(llc)) => Some(Self { rustc, library, opt, llc }),
            _ => None,
        })
    }

    /// The warning to give if this is not the release that the builder is tested on.
    pub(crate) fn untested(&self) -> Option<String> {
        let release = &self.rustc.release;
        let is_tested = release.rsplit_once('.').is_some_and(|(start, _)| start == TESTED_RELEASE);
        (!is_tested).then(|| {
            format!(
                "compiling kernels with Rust {release}, but cuda_builder is tested only with \
                 {TESTED_RELEASE}, and works round that release's bugs: pin it in rust-toolchain.toml"
            )
        })
    }
}
