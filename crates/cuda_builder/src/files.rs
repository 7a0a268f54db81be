//! Files and child processes, with errors that name them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

pub(crate) use crate::digest::digest;
use crate::error::{CudaBuilderError, Result};

/// For `map_err`: attaches `path` to an I/O error.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> CudaBuilderError {
    move |error| CudaBuilderError::Io(path.to_owned(), error)
}

pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(at(path))
}

/// Leaves an unchanged file's time alone, so that cargo finds nothing to rebuild.
pub(crate) fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).map_err(at(parent))?;
    }
    fs::write(path, text).map_err(at(path))
}

/// Creates `dir`, and keeps other builds out of it until the result is dropped.
pub(crate) fn lock(dir: &Path) -> Result<File> {
    fs::create_dir_all(dir).map_err(at(dir))?;
    let path = dir.join(".lock");
    File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(at(&path))
}

/// The file at `path`, or all files under it that [`inside`] gives, in a fixed order.
pub(crate) fn walk(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    Ok(inside(path)?.iter().map(|it| walk(it)).collect::<Result<Vec<_>>>()?.concat())
}

/// What a folder holds, but for hidden files and cargo's output.
pub(crate) fn inside(dir: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_source = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let is_target = name == b"target" && dir.join("Cargo.toml").exists();
        !(is_target || name.starts_with(b".") || path.join("CACHEDIR.TAG").exists())
    };
    let entries = fs::read_dir(dir).map_err(at(dir))?.flatten();
    Ok(entries.map(|entry| entry.path()).filter(is_source).collect())
}

/// A folder in `scratch` that looks old to cargo until `path` exists, since it holds a link to it.
pub(crate) fn link_to_missing(path: &Path, scratch: &Path) -> io::Result<PathBuf> {
    let dir = scratch.join("missing").join(digest(path.as_os_str().as_encoded_bytes()));
    fs::create_dir_all(&dir)?;
    #[cfg(unix)]
    let _ = std::os::unix::fs::symlink(path, dir.join("link"));
    dir.join("link").read_link()?;
    File::open(&dir)?.set_modified(std::time::UNIX_EPOCH).map(|()| dir)
}

/// The way from the folder `base` to `path`, with `/` between the parts. Both are absolute.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let (path, base) = (parts(path), parts(base));
    let shared = path.iter().zip(&base).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        // They are on different drives.
        return path.iter().collect::<PathBuf>().display().to_string().replace('\\', "/");
    }
    let up = (shared..base.len()).map(|_| "..".into());
    let down = path[shared..].iter().map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

fn parts(path: &Path) -> Vec<Component<'_>> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}

/// The absolute path with no links or `..`, in the form that cargo prints on Windows too.
pub(crate) fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).map_err(at(path))
}

/// Runs `command` to the end, and returns what it printed.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(at(&program))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let failure = format!("{} failed ({})", program.display(), output.status);
        return Err(CudaBuilderError::Tool(format!("{failure}:\n{}", stderr.trim_end())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
