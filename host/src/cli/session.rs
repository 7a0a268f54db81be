//! What every command does first: checks the common options, opens the device and loads the PTX.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use host::gpu::{Bytes, Device};
use host::report::{Recorder, Stage};

use super::{Options, tell};

const MAX_PTX_BYTES: u64 = 64 << 20;

impl Options {
    /// Opens the device and loads the PTX. `files` are the others that the command names.
    pub fn open(&self, timer: &mut Recorder, files: &[&Path]) -> Result<Device> {
        self.check_trace(files)?;
        let ptx = self.read_ptx()?;
        timer.host(Stage::StartUp, 0, || {
            let device = Device::open_on(self.backend, self.device)?;
            if let Some(reason) = device.fallback() {
                tell("note", &format!("{reason}, so this runs on the simulator"));
            }
            match &self.ptx {
                Some(path) => device.load(&ptx).with_context(|| cannot_use(path))?,
                None => device.load(&ptx)?,
            }
            Ok(device)
        })
    }

    /// The text of `--ptx`, or the built-in kernels.
    pub fn read_ptx(&self) -> Result<Cow<'static, str>> {
        let Some(path) = &self.ptx else { return Ok(host::PTX.into()) };
        let read = || {
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_PTX_BYTES + 1).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 <= MAX_PTX_BYTES, "it is over {}", Bytes(MAX_PTX_BYTES));
            ensure!(!bytes.contains(&0), "it is binary, such as a cubin, and not PTX text");
            // Only a comment or a file name can hold bytes that are not UTF-8.
            Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned().into())
        };
        read().with_context(|| cannot_use(path))
    }

    /// The trace is written last, so its obvious faults are found first.
    pub fn check_trace(&self, files: &[&Path]) -> Result<()> {
        let Some(trace) = &self.trace else { return Ok(()) };
        let check = || {
            let target = resolve(trace).context("its folder does not exist")?;
            ensure!(!target.is_dir(), "it is a folder");
            for other in files.iter().copied().chain(self.ptx.as_deref()) {
                let clashes = resolve(other).is_some_and(|other| other == target);
                ensure!(!clashes, "that would overwrite {}", other.display());
            }
            Ok(())
        };
        check().with_context(|| format!("cannot write the trace to {}", trace.display()))
    }
}

fn cannot_use(ptx: &Path) -> String {
    format!("cannot use {}", ptx.display())
}

/// The one name of a file that may not exist yet.
fn resolve(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    })
}
