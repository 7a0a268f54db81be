//! Sets of files in memory.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;

/// Contents, by relative path with `/` between the parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The files under `dir`, less each file or folder for whose relative path `skip` holds.
pub fn read(dir: &Path, skip: &dyn Fn(&str) -> bool) -> Result<Files> {
    let mut files = Files::new();
    let mut pending = vec![String::new()];
    while let Some(prefix) = pending.pop() {
        for entry in fs::read_dir(dir.join(&prefix))? {
            let entry = entry?;
            let (name, path) = (format!("{prefix}{}", entry.file_name().display()), entry.path());
            if skip(&name) {
                continue;
            } else if path.is_dir() {
                pending.push(name + "/");
            } else {
                files.insert(name, fs::read(&path)?);
            }
        }
    }
    Ok(files)
}

/// The same files, moved into `folder`.
pub fn inside(folder: &str, files: Files) -> Files {
    files.into_iter().map(|(path, bytes)| (format!("{folder}/{path}"), bytes)).collect()
}

pub fn text<'a>(files: &'a Files, path: &str) -> Result<&'a str> {
    Ok(str::from_utf8(files.get(path).with_context(|| format!("the template lacks {path}"))?)?)
}

pub fn write(files: &Files, dir: &Path) -> Result<()> {
    files.iter().try_for_each(|(path, bytes)| put(&dir.join(path), bytes))
}

/// Makes or replaces a file, and makes the folders above it.
pub fn put(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(fs::write(path, bytes)?)
}

/// The way from the folder `base` to `path`, as a manifest writes it. Both are absolute.
pub fn relative(path: &Path, base: &Path) -> String {
    let way = pathdiff::diff_paths(path, base).unwrap_or_else(|| path.to_owned());
    let parts: Vec<_> = way.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}
