//! Says why the driver's compiler refused some PTX.

use std::ffi::{CStr, c_void};

use cust::sys::{self, CUjit_option, CUresult};
use ptx::Module;

use crate::error::ErrorKind;
use crate::properties::Properties;

/// Adds the versions, the JIT log and the fix to a failed load.
pub(crate) fn explain(
    error: ErrorKind,
    text: &CStr,
    outline: Option<&Module>,
    device: &Properties,
) -> ErrorKind {
    // 200, 209 and 218 to 223 are the codes of the image and of its compiler.
    let call = match error {
        ErrorKind::Driver(call) if matches!(call.code, 200 | 209 | 218..=223) => call,
        other => return other,
    };
    let (major, minor) = device.compute_capability;
    let gpu = major * 10 + minor;
    let (reason, fix) = match outline {
        _ if call.code == 221 => (
            "the driver's JIT library is missing".to_owned(),
            "install the whole driver, with libnvidia-ptxjitcompiler (nvptxJitCompiler64.dll on \
             Windows); a container needs NVIDIA's `compute` capability"
                .to_owned(),
        ),
        _ if call.code == 223 => (
            "JIT compilation is disabled".to_owned(),
            "unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT".to_owned(),
        ),
        Some(Module { version, .. }) if call.is(CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) => {
            let (driver_major, driver_minor) = device.driver_version;
            (
                format!(
                    "it is PTX ISA {}.{}, which is too new for this driver (CUDA {driver_major}.\
                     {driver_minor})",
                    version.0, version.1
                ),
                "update the NVIDIA driver, or choose an older `arch` in build.rs".to_owned(),
            )
        }
        Some(Module { target, .. }) if architecture(target).is_some_and(|arch| arch > gpu) => (
            format!("it is built for {target}, and {} is older, sm_{gpu}", device.name),
            format!("choose `arch` {gpu} or lower in build.rs, or use a newer GPU"),
        ),
        _ => (
            "the driver's compiler refused it".to_owned(),
            "mend the line that the log names, or build the PTX again".to_owned(),
        ),
    };
    ErrorKind::Load { reason, log: error_log(text), fix, call }
}

/// The 90 of `sm_90` and of `sm_90a`.
fn architecture(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// cust asks for no log, so this loads the PTX a second time.
fn error_log(text: &CStr) -> String {
    let mut log = vec![0_u8; 8192];
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
    let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
    let mut module = std::ptr::null_mut();
    // SAFETY: each option has its value, and the buffers outlive the call.
    unsafe {
        let result = sys::cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options, values);
        if result == CUresult::CUDA_SUCCESS {
            sys::cuModuleUnload(module);
        }
    }
    match CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().trim() {
        "" => "(empty)".to_owned(),
        log => log.to_owned(),
    }
}
