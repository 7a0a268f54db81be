//! What every command does first: checks the common options, opens the device and loads the PTX.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use array_files::{check_output, same_file, shown};
use gpu::Device;
use gpu::device::Bytes;
use gpu_report::{Recorder, Stage};

use super::args::Devices;
use super::{Options, tell};

const MAX_PTX_BYTES: u64 = 64 << 20;

impl Options {
    /// Opens the device and loads the PTX. `files` are the others that the command names.
    pub fn open(&self, timer: &mut Recorder, files: &[&Path]) -> Result<Device> {
        Ok(self.open_several(timer, files, None)?.remove(0))
    }

    /// As [`open`](Self::open), for at least one device: the `chosen` ones, or else `--device`.
    pub fn open_several(
        &self,
        timer: &mut Recorder,
        files: &[&Path],
        chosen: Option<&Devices>,
    ) -> Result<Vec<Device>> {
        ensure!(chosen.is_none() || self.device == 0, "give --device or --devices, not both");
        self.check_trace(files)?;
        let ptx = self.read_ptx()?;
        let open = |ordinal: u32, first: bool| {
            let device = Device::open_on(self.backend, ordinal)?;
            if let Some(reason) = device.fallback().filter(|_| first) {
                tell("note", &format!("{reason}, so this runs on the simulator"));
            }
            match &self.ptx {
                Some(path) => device.load(&ptx).with_context(|| cannot_use(path))?,
                None => device.load(&ptx)?,
            }
            anyhow::Ok(device)
        };
        timer.host(Stage::StartUp, 0, || {
            let mut ordinals = match chosen {
                None => return Ok(vec![open(self.device, true)?]),
                Some(Devices::All) => vec![0],
                Some(Devices::Listed(ordinals)) => ordinals.clone(),
            };
            let mut devices = Vec::new();
            while let Some(&ordinal) = ordinals.get(devices.len()) {
                let device = open(ordinal, devices.is_empty());
                devices.push(device.with_context(|| format!("on device {ordinal}"))?);
                if let (Some(Devices::All), [first]) = (chosen, &devices[..]) {
                    ordinals.extend(1..first.count()?);
                }
            }
            Ok(devices)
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
        for other in files.iter().copied().chain(self.ptx.as_deref()) {
            let (clashes, trace, other) = (same_file(trace, other), shown(trace), shown(other));
            ensure!(!clashes, "cannot write the trace to {trace}\nthat would overwrite {other}");
        }
        check_output(trace).context("cannot write the trace")
    }
}

fn cannot_use(ptx: &Path) -> String {
    format!("cannot use {}", shown(ptx))
}
