//! The user's folder, which gets the whole project or nothing.

use std::path::{self, Component, Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use super::files::{self, Files};
use crate::run;

#[derive(Debug)]
pub struct Destination {
    dir: PathBuf,
}

impl Destination {
    /// Checks that a project could be written to `dir`, and built there. Changes nothing.
    pub fn check(dir: &Path) -> Result<Self> {
        let dir = resolve(dir)?;
        ensure!(dir.to_str().is_some(), "cargo cannot work in a path that is not UTF-8");
        env::join_paths([&dir]).context("cargo cannot work in this path")?;
        for own in ["crates", "docs", "starter"] {
            ensure!(
                !dir.starts_with(resolve(&run::root().join(own))?),
                "all that is in {own}/ belongs to this workspace, and goes into every project"
            );
        }
        let destination = Self { dir };
        destination.require_empty()?;
        destination.scratch()?;
        Ok(destination)
    }

    pub fn name(&self) -> &str {
        self.dir.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Writes the files out of sight, has `finish` work on them there, then moves them into place.
    pub fn fill(&self, files: &Files, finish: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.require_empty()?;
        let existing = self.existing();
        let scratch = self.scratch()?;
        let draft = scratch.path().join(self.dir.strip_prefix(existing)?);
        files::write(files, &draft)?;
        finish(&draft)?;
        // A folder that exists is not replaced: a shell may be in it.
        for entry in fs::read_dir(&scratch)?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), existing.join(entry.file_name()))?;
        }
        Ok(())
    }

    fn require_empty(&self) -> Result<()> {
        if self.existing() == self.dir {
            ensure!(self.dir.is_dir(), "it exists, and is not a folder");
            ensure!(fs::read_dir(&self.dir)?.next().is_none(), "it is not empty");
        }
        Ok(())
    }

    /// The folder, or the nearest thing above it that exists.
    fn existing(&self) -> &Path {
        self.dir.ancestors().find(|dir| dir.symlink_metadata().is_ok()).unwrap_or(&self.dir)
    }

    fn scratch(&self) -> Result<tempfile::TempDir> {
        let dir = self.existing();
        ensure!(dir.is_dir(), "{} is not a folder", dir.display());
        tempfile::tempdir_in(dir).with_context(|| format!("cannot write to {}", dir.display()))
    }
}

/// The absolute path, free of links and `..`, whether or not it exists.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path::absolute(path)?.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
        resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
    }
    Ok(resolved)
}

#[cfg(test)]
mod tests;
