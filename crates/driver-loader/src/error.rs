//! Why no back end could be selected.

use std::fmt;

use driver_api::codes::*;

use crate::Fallback;

/// No back end could be selected. The text gives the cause and the fix.
#[derive(Clone, Debug)]
pub struct SelectError {
    /// What a `cu*` call returns because of it.
    pub(crate) code: u32,
    /// Why there is no GPU, if that is the cause.
    pub(crate) fallback: Option<Fallback>,
    text: String,
}

impl SelectError {
    pub(crate) fn invalid(text: String) -> Self {
        Self { code: CUDA_ERROR_INVALID_VALUE, fallback: None, text }
    }

    pub(crate) fn no_gpu(reason: Fallback) -> Self {
        let is_stub = reason == Fallback::Stub;
        let code = if is_stub { CUDA_ERROR_STUB_LIBRARY } else { CUDA_ERROR_NO_DEVICE };
        let cause = format!("there is no GPU to run on: {reason}");
        Self { fallback: Some(reason), ..Self::with_fix(code, &cause, reason.fix()) }
    }

    pub(crate) fn unloadable(why: &str) -> Self {
        let cause = format!("the NVIDIA driver is installed but cannot be loaded: {why}");
        Self::with_fix(CUDA_ERROR_SHARED_OBJECT_INIT_FAILED, &cause, "reinstall the driver")
    }

    pub(crate) fn broken(call: &str, code: u32) -> Self {
        let name = error_name(code).unwrap_or("an unknown code");
        let text = error_text(code).map(|text| format!(": {text}")).unwrap_or_default();
        let answer = format!("{call} returned {name} ({code}){text}");
        let cause = format!("the NVIDIA driver is installed but does not work: {answer}");
        let fix = match code {
            CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => "reboot to finish the driver's upgrade",
            CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => "take `cuda-compat` off the library path",
            CUDA_ERROR_SYSTEM_NOT_READY => "start NVIDIA's fabric manager",
            _ => "see what `nvidia-smi` says, then reboot or reinstall the driver",
        };
        Self::with_fix(code, &cause, fix)
    }

    fn with_fix(code: u32, cause: &str, fix: &str) -> Self {
        let simulator = ", or set GPU_BACKEND=sim to use the simulator";
        let other = if cfg!(feature = "sim") { simulator } else { "" };
        Self { code, fallback: None, text: format!("{cause}\nhelp: {fix}{other}") }
    }
}

impl std::error::Error for SelectError {}

impl fmt::Display for SelectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
