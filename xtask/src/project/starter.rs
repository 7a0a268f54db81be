//! `starter/`: the real project whose files a user's project begins with.

use std::path::PathBuf;

use anyhow::Result;
use chores::ptx::{self, Copies};
use fs_err as fs;

use super::files::{self, Files};
use super::lock;
use super::manifest::Manifest;
use super::source::Source;
use crate::run::{self, root};

/// The starter's package.
pub const NAME: &str = "starter";

/// Its kernel crate's folder and package.
pub const KERNELS: &str = "kernels-gpu";

pub fn dir() -> PathBuf {
    root().join("starter")
}

/// The target folder of the starter and of every project that is rehearsed. To save time, what is
/// built there has no debug information.
pub fn target_dir() -> Result<PathBuf> {
    Ok(run::target_dir()?.join("projects"))
}

/// Its files, with the template's crates taken from `source`.
pub(super) fn files(source: &Source) -> Result<Files> {
    let mut files = files::read(&dir(), &|path| path == "target")?;
    let here = Source::Folder("../crates".into());
    for (path, bytes) in files.iter_mut().filter(|(path, _)| path.ends_with("Cargo.toml")) {
        let mut manifest = Manifest::read(&dir().join(path))?;
        manifest.relink(&dir(), &here, source)?;
        *bytes = manifest.bytes();
    }
    Ok(files)
}

/// Its top manifest, which has the entries that every project needs.
pub(super) fn manifest(files: &Files) -> Result<Manifest> {
    Manifest::parse(&dir().join("Cargo.toml"), files::text(files, "Cargo.toml")?)
}

/// What its generated files should hold: the PTX, and a lock file with this workspace's versions.
pub fn fresh_copies() -> Result<Copies> {
    let path = dir().join(lock::FILE);
    let committed = fs::read_to_string(&path)?;
    let build = || {
        fs::write(&path, lock::seeded(None)?)?;
        lock::resolve(&dir())?;
        let mut cargo = run::cargo(&dir());
        cargo.env("CARGO_TARGET_DIR", target_dir()?).env_remove("CARGO_BUILD_BUILD_DIR");
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
        let mut copies = ptx::fresh_modules(cargo, &[], ptx::Which::Committed)?;
        copies.insert(path.clone(), fs::read_to_string(&path)?);
        Ok(copies)
    };
    let copies = build();
    fs::write(&path, committed)?;
    copies
}
