//! Changes to an existing project, made all together or not at all.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;

use super::files::{self, Files};
use super::lock;
use super::manifest::Manifest;
use super::record::{self, Record};

pub struct Changes {
    root: PathBuf,
    /// What each file is to hold. `None` removes it.
    files: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl Changes {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), files: BTreeMap::new() }
    }

    pub fn write(&mut self, files: Files) {
        self.files.extend(files.into_iter().map(|(path, it)| (self.root.join(path), Some(it))));
    }

    pub fn save(&mut self, manifest: &Manifest) {
        self.files.insert(manifest.path.clone(), Some(manifest.bytes()));
    }

    pub fn remove(&mut self, path: &str) {
        self.files.insert(self.root.join(path), None);
    }

    /// Makes the changes, has cargo resolve the result, and writes the record. If a step fails, it
    /// puts back what was there. Returns how many files differ now.
    pub fn apply(self, record: &Record) -> Result<usize> {
        // What the files held before, in the order of their changes.
        let mut journal = Vec::new();
        let mut change = |path: &Path, new: Option<&[u8]>| {
            journal.push((path.to_owned(), contents(path)?));
            set(path, new)
        };
        let mut attempt = || {
            self.files.iter().try_for_each(|(path, new)| change(path, new.as_deref()))?;
            let path = self.root.join(lock::FILE);
            let own = contents(&path)?.map(String::from_utf8).transpose()?;
            change(&path, Some(lock::seeded(own.as_deref())?.as_bytes()))?;
            lock::resolve(&self.root).with_context(|| record.source.failure())?;
            // Last, so that a run which is cut short can be repeated.
            change(&self.root.join(record::FILE), Some(&record.bytes()))
        };
        attempt().inspect_err(|_| undo(&journal))?;
        Ok(journal.iter().filter(|(path, old)| contents(path).ok().as_ref() != Some(old)).count())
    }
}

fn undo(journal: &[(PathBuf, Option<Vec<u8>>)]) {
    for (path, old) in journal.iter().rev() {
        if let Err(error) = set(path, old.as_deref()) {
            eprintln!("warning: {} could not be put back: {error:#}", path.display());
        }
    }
}

/// Leaves a file alone if it is right already, so that cargo does not build it again.
fn set(path: &Path, new: Option<&[u8]>) -> Result<()> {
    if contents(path)?.as_deref() == new {
        return Ok(());
    }
    if let Some(bytes) = new {
        return files::put(path, bytes);
    }
    fs::remove_file(path)?;
    // Only folders that are empty now will go.
    _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
    Ok(())
}

/// `None` if there is no such file.
pub fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
