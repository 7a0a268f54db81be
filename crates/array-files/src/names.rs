//! What a name leads to, and how to show it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// A name for a message, with its control characters escaped.
pub fn shown(path: &Path) -> String {
    escaped(&path.to_string_lossy()).replace('\n', "\\n")
}

/// `text` with whatever could command a terminal escaped. Line breaks and tabs stay.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Whether writing to `path` writes to standard output, as `-` and `/dev/stdout` do.
pub fn is_stdout(path: &Path) -> bool {
    path == "-" || (descriptor(path).is_some() && same_file(path, Path::new("-")))
}

/// Whether two names lead to one file, which need not exist yet. `-` is standard output.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = if cfg!(unix) && path == "-" { Path::new("/dev/stdout") } else { path };
        path.canonicalize().ok().or_else(|| {
            let path = follow_links(path).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        })
    };
    resolve(a).is_some_and(|a| Some(a) == resolve(b))
}

/// Whether `path` is written directly, having no folder entry that a finished file could replace.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == "-" || descriptor(path).is_some() || path.metadata().is_ok_and(|found| !found.is_file())
}

/// The open descriptor that `path` names, if any. Opening its file anew would lose the position
/// that a shell's `>>` gave it.
#[cfg(unix)]
pub(crate) fn open_descriptor(path: &Path) -> io::Result<Option<File>> {
    let number = if path == "-" { Some(libc::STDOUT_FILENO) } else { descriptor(path) };
    let Some(number) = number else { return Ok(None) };
    // SAFETY: no memory is passed, and a number that is not open gives an error.
    match unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the new descriptor is open, and nothing else owns it.
        new => Ok(Some(unsafe { std::os::fd::FromRawFd::from_raw_fd(new) })),
    }
}

#[cfg(windows)]
pub(crate) fn open_descriptor(path: &Path) -> io::Result<Option<File>> {
    use std::os::windows::io::AsHandle;
    (path == "-").then(|| Ok(io::stdout().as_handle().try_clone_to_owned()?.into())).transpose()
}

/// The number in a name that is, or links to, `/dev/fd/N`.
fn descriptor(path: &Path) -> Option<i32> {
    let folder = Path::new("/dev/fd").canonicalize().ok().filter(|_| cfg!(unix))?;
    let inside = |path: &Path| path.parent()?.canonicalize().ok().filter(|it| *it == folder);
    let found = chain(path).ok()?.find(|path| inside(path).is_some())?;
    found.file_name()?.to_str()?.parse().ok()
}

const MAX_LINKS: usize = 64;

/// The absolute paths along a chain of links, from `path` on.
fn chain(path: &Path) -> io::Result<impl Iterator<Item = PathBuf>> {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    Ok(std::iter::successors(Some(std::path::absolute(path)?), next).take(MAX_LINKS))
}

/// The absolute path at the end of a chain of links. Unlike `canonicalize`, it need not exist.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let end = chain(path)?.last().filter(|end| !end.is_symlink());
    end.ok_or_else(|| io::Error::other("too many levels of symbolic links"))
}
