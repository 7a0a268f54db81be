//! Why no back end could be selected.

use std::fmt;

use driver_api::codes::*;

use crate::{Backend, Fallback};

/// No back end could be selected. The text gives the cause and the fix.
#[derive(Clone, Debug)]
pub struct SelectError(pub(crate) Cause);

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    UnknownChoice { origin: &'static str, text: String },
    NoGpu(Fallback),
    Unloadable(String),
    Broken { call: &'static str, code: u32 },
    AlreadySelected(Backend),
    Simulator(String),
}

impl From<Cause> for SelectError {
    fn from(cause: Cause) -> Self {
        Self(cause)
    }
}

impl SelectError {
    /// The driver code that stands for this error: what a `cu*` call returns because of it.
    pub fn code(&self) -> u32 {
        match self.0 {
            Cause::NoGpu(Fallback::Stub) => CUDA_ERROR_STUB_LIBRARY,
            Cause::NoGpu(_) => CUDA_ERROR_NO_DEVICE,
            Cause::Unloadable(_) => CUDA_ERROR_SHARED_OBJECT_INIT_FAILED,
            Cause::Broken { code, .. } => code,
            _ => CUDA_ERROR_INVALID_VALUE,
        }
    }
}

impl std::error::Error for SelectError {}

impl fmt::Display for SelectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fix = match &self.0 {
            Cause::UnknownChoice { origin, text } => {
                return write!(f, "{origin} must be `auto`, `cuda` or `sim`, not {text:?}");
            }
            Cause::AlreadySelected(backend) => {
                return write!(f, "this process already uses the `{backend}` back end");
            }
            Cause::Simulator(text) => return f.write_str(text),
            Cause::NoGpu(reason) => {
                write!(f, "there is no GPU to run on: {reason}")?;
                reason.fix()
            }
            Cause::Unloadable(why) => {
                write!(f, "the NVIDIA driver is installed but cannot be loaded: {why}")?;
                "reinstall the driver"
            }
            Cause::Broken { call, code } => {
                let name = error_name(*code).unwrap_or("an unknown code");
                write!(f, "the NVIDIA driver is installed but does not work: ")?;
                write!(f, "{call} returned {name} ({code})")?;
                if let Some(text) = error_text(*code) {
                    write!(f, ": {text}")?;
                }
                fix_for(*code)
            }
        };
        write!(f, "\nhelp: {fix}")?;
        if cfg!(feature = "sim") {
            write!(f, ", or set GPU_BACKEND=sim to use the simulator")?;
        }
        Ok(())
    }
}

fn fix_for(code: u32) -> &'static str {
    match code {
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => "reboot to finish the driver's upgrade",
        CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => "take `cuda-compat` off the library path",
        CUDA_ERROR_SYSTEM_NOT_READY => "start NVIDIA's fabric manager",
        _ => "see what `nvidia-smi` says, then reboot or reinstall the driver",
    }
}
