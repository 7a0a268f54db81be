//! The user's kernel crate and its workspace, as cargo describes them.

pub(crate) mod features;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use serde_json::Value;

use crate::embedded::LIBRARIES;
use crate::error::{CudaBuilderError, Result, refuse};
use crate::files;
use features::Features;

pub(crate) struct Project {
    /// The kernel crate's folder.
    pub dir: PathBuf,
    /// The kernel crate's package name.
    pub name: String,
    /// The kernel crate's features on the GPU.
    pub features: Features,
    /// The workspace's folder.
    pub root: PathBuf,
    /// Scratch space under `target/`, shared by all kernel crates and by check, clippy and build.
    pub work_dir: PathBuf,
    /// The workspace's `Cargo.lock`, or nothing if it has none yet.
    pub lock: String,
    /// The workspace's `[patch]`.
    pub patch: toml::Table,
    /// When this build began.
    pub opened: SystemTime,
    metadata: Value,
}

impl Project {
    pub fn open(dir: &Path, features: Features) -> Result<Self> {
        let Some(dir) = files::canonical(dir).ok().filter(|dir| dir.join("Cargo.toml").is_file())
        else {
            return Err(CudaBuilderError::CratePathDoesntExist(dir.to_owned()));
        };
        let opened = SystemTime::now();
        let metadata = workspace_metadata(&dir)?;
        let name = text(&find_package(&metadata, &dir)?["name"]).to_owned();
        let root = files::canonical(text(&metadata["workspace_root"]).as_ref())?;
        let lock = files::read(&root.join("Cargo.lock")).unwrap_or_default().replace('\r', "");
        refuse_namesakes(&name, &lock)?;
        let patch = parse_toml(&root.join("Cargo.toml"))?.remove("patch");
        let patch = patch.and_then(|it| it.try_into().ok()).unwrap_or_default();
        let target = profile_dir().and_then(|dir| Some(dir.parent()?.to_owned())).or_else(out_dir);
        let target = target.unwrap_or_else(|| text(&metadata["target_directory"]).into());
        let work_dir = target.join("cuda_builder");
        let mut project =
            Self { dir, name, features, root, work_dir, lock, patch, opened, metadata };
        project.features = project.features.with_the_hosts(&project)?;
        Ok(project)
    }

    pub fn members(&self) -> &[Value] {
        list(&self.metadata["packages"])
    }

    /// How messages and `.file` lines name `path`: from the workspace's folder, as rustc does.
    pub fn label(&self, path: &Path) -> String {
        files::relative(path, &self.root)
    }

    /// The manifest of the package in `dir`, with what it inherits from its workspace filled in.
    pub fn package(&self, dir: &Path) -> Result<Value> {
        let member = find_package(&self.metadata, dir).cloned();
        member.or_else(|_| find_package(&workspace_metadata(dir)?, dir).cloned())
    }
}

/// A launch knows a kernel by its Rust path, which is the same in two crates of one name.
fn refuse_namesakes(name: &str, lock: &str) -> Result<()> {
    let line = format!("name = \"{name}\"").replace('-', "_");
    if lock.lines().filter(|it| it.replace('-', "_") == line).count() < 2 {
        return Ok(());
    }
    refuse!(
        "Cargo.lock has two packages called `{name}`, so a launch could not tell their kernels \
         apart\n  help: give your kernel crate another name, or use one version of it"
    )
}

/// Whether the outer build steers the host's compilation by this variable.
pub(crate) fn steers_host(variable: &str) -> bool {
    let starts = "BUILD_ CFG_ ENCODED_ FEATURE_ INCREMENTAL PRIMARY_ PROFILE_ TARGET_DIR UNSTABLE_";
    let names = ["DEBUG", "HOST", "OPT_LEVEL", "OUT_DIR", "PROFILE", "RUSTFLAGS", "TARGET"];
    let of_cargo = starts.split(' ').any(|it| variable.starts_with(&format!("CARGO_{it}")));
    of_cargo || variable.starts_with("CLIPPY_") || names.contains(&variable)
}

/// Cargo, without those variables.
pub(crate) fn cargo(dir: &Path) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    for (name, _) in env::vars_os().filter(|(name, _)| steers_host(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    // Empty, these also override a wrapper named in a configuration file.
    cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "").current_dir(dir);
    cargo
}

/// The outer build's folder for its profile, read off `<target>/<profile>/build/<package>/out`.
pub(crate) fn profile_dir() -> Option<PathBuf> {
    let out = out_dir()?;
    let build = out.ancestors().nth(2).filter(|dir| dir.ends_with("build"))?;
    Some(build.parent()?.to_owned())
}

/// A relative `CARGO_TARGET_DIR` leaves `..` in it, and cargo then takes one path for two.
fn out_dir() -> Option<PathBuf> {
    files::canonical(env::var_os("OUT_DIR")?.as_ref()).ok()
}

fn workspace_metadata(dir: &Path) -> Result<Value> {
    metadata(cargo(dir).args(["metadata", "--no-deps", "--offline"]))
}

/// Runs a `cargo metadata` command.
pub(crate) fn metadata(command: &mut Command) -> Result<Value> {
    serde_json::from_str(&files::run(command.arg("--format-version=1"))?)
        .map_err(|error| CudaBuilderError::Tool(format!("cannot read `cargo metadata`: {error}")))
}

fn find_package<'a>(metadata: &'a Value, dir: &Path) -> Result<&'a Value> {
    let wanted = files::canonical(dir)?;
    let is_it = |it: &&Value| files::canonical(package_dir(it)).is_ok_and(|dir| dir == wanted);
    list(&metadata["packages"]).iter().find(is_it).ok_or_else(|| {
        CudaBuilderError::Tool(format!("{} holds a workspace, not a package", dir.display()))
    })
}

/// Whether this is one of the crates that ship with the builder, such as `cuda_std_macros`.
pub(crate) fn is_library(package: &Value) -> bool {
    package["metadata"]["cuda_builder"]["library"] == true
        && library_hash(text(&package["name"])).is_some()
}

/// The hash of the source of a crate that ships with the builder.
pub(crate) fn library_hash(name: &str) -> Option<&'static str> {
    LIBRARIES.iter().find(|(library, _)| *library == name).map(|(_, hash)| *hash)
}

/// Whether a package's `source` is a registry, and not git or a folder.
pub(crate) fn is_registry(source: &str) -> bool {
    source.starts_with("registry+") || source.starts_with("sparse+")
}

pub(crate) fn package_dir(package: &Value) -> &Path {
    Path::new(text(&package["manifest_path"])).parent().unwrap_or(Path::new(""))
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Reads a TOML file.
pub(crate) fn parse_toml(path: &Path) -> Result<toml::Table> {
    let text = files::read(path)?;
    text.parse().map_err(|error| CudaBuilderError::Tool(format!("{}: {error}", path.display())))
}
