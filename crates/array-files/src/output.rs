//! A file that appears whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::names::{follow_links, open_descriptor};
use crate::{Error, Result, shown};

/// Writes `bytes` to `path` as a [`Sink`](crate::Sink) would: a failure leaves an existing file
/// whole, and no partial one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut output = Output::create(path)?;
        output.file.write_all(bytes)?;
        output.commit()
    };
    write().map_err(|error| Error::writing(path, error))
}

/// Fails now if [`write_atomically`] could not start on `path` later. Changes nothing.
pub fn check_output(path: &Path) -> Result<()> {
    // Opening a named pipe would wait for its reader, and closing it would end that.
    if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(());
    }
    Output::create(path).map(drop).map_err(|error| Error::writing(path, error))
}

/// Every partial file on disk. They are made, renamed and removed only under this lock, so whoever
/// holds it sees them all. Dropping an entry removes its file.
pub(crate) fn partial_files() -> MutexGuard<'static, Vec<TempPath>> {
    static PARTIAL_FILES: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());
    PARTIAL_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Bytes on their way to a path.
#[derive(Debug)]
pub(crate) struct Output {
    pub file: BufWriter<File>,
    /// `None` for a device, a pipe or an open descriptor, which a rename would not write to.
    partial: Option<Partial>,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        if let Some(file) = open_descriptor(path)? {
            return Ok(Self { file: BufWriter::new(file), partial: None });
        }
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let last = path.as_os_str().as_encoded_bytes().last();
        if last.is_some_and(|&byte| std::path::is_separator(byte.into()))
            || existing.as_ref().is_some_and(Metadata::is_dir)
        {
            return Err(ErrorKind::IsADirectory.into());
        }
        if let Some(existing) = &existing {
            // A rename would get past a read-only file, so ask for the right to write it.
            let file = File::options().write(true).open(path)?;
            if !existing.is_file() {
                return Ok(Self { file: BufWriter::new(file), partial: None });
            }
        }
        let (file, partial) = Partial::create(follow_links(path)?, existing.is_some())?;
        if let Some(existing) = existing {
            // Only root may give a file away, but others may still keep its group.
            #[cfg(unix)]
            let _ = fchown(&file, Some(existing.uid()), Some(existing.gid()))
                .or_else(|_| fchown(&file, None, Some(existing.gid())));
            if file.metadata()?.permissions() != existing.permissions() {
                file.set_permissions(existing.permissions())?;
            }
        }
        Ok(Self { file: BufWriter::new(file), partial: Some(partial) })
    }

    /// Claims the file's final size where the system can, so that a full disk shows before any work.
    pub fn reserve(&self, bytes: u64) -> io::Result<()> {
        use ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let allocate = |file: &File| -> io::Result<()> {
            cfg_select! {
                target_os = "linux" => {
                    Ok(rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes)?)
                }
                _ => if cfg!(windows) { file.set_len(bytes) } else { Ok(()) },
            }
        };
        match self.partial.as_ref().map(|_| allocate(self.file.get_ref())) {
            Some(Err(e)) if matches!(e.kind(), StorageFull | QuotaExceeded | FileTooLarge) => {
                Err(e)
            }
            _ => Ok(()),
        }
    }

    pub fn commit(self) -> io::Result<()> {
        let file = self.file.into_inner().map_err(io::IntoInnerError::into_error)?;
        // Waiting for the disk is slow, and pays only where a power cut could lose an older file.
        if self.partial.as_ref().is_some_and(|partial| partial.replaces) {
            file.sync_data()?;
        }
        let Some(partial) = self.partial else { return Ok(()) };
        close(file)?;
        partial.rename()
    }
}

/// A hidden file beside `target`, removed on drop unless it was renamed.
#[derive(Debug)]
struct Partial {
    path: PathBuf,
    target: PathBuf,
    replaces: bool,
}

impl Partial {
    fn create(target: PathBuf, replaces: bool) -> io::Result<(File, Self)> {
        let folder = target.parent().ok_or(ErrorKind::IsADirectory)?;
        let mut options = File::options();
        // Nobody else may open a replacement until it has the old file's permissions.
        #[cfg(unix)]
        options.mode(if replaces { 0o600 } else { 0o666 });
        let mut listed = partial_files();
        // The name does not build on the target's, which may already be as long as a name can be.
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".partial-")
            .make_in(folder, |path| options.write(true).create_new(true).open(path))
            .map_err(|error| {
                let text = format!("no file can be made in the folder {}: {error}", shown(folder));
                io::Error::new(error.kind(), text)
            })?
            .into_parts();
        let path = temporary.to_path_buf();
        listed.push(temporary);
        Ok((file, Self { path, target, replaces }))
    }

    fn rename(self) -> io::Result<()> {
        let mut listed = partial_files();
        // On Windows, `TempPath::persist` could not replace an input that is still open.
        fs::rename(&self.path, &self.target)?;
        listed.iter_mut().filter(|it| ***it == self.path).for_each(|it| it.disable_cleanup(true));
        Ok(())
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        partial_files().retain(|it| **it != self.path);
    }
}

/// A network file system may report a full disk only here, and dropping a `File` ignores that.
#[cfg(unix)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: `into_raw_fd` gives up the descriptor, so it is closed once.
    Ok(unsafe { rustix::io::try_close(std::os::fd::IntoRawFd::into_raw_fd(file)) }?)
}

#[cfg(not(unix))]
fn close(file: File) -> io::Result<()> {
    file.sync_data()
}
