//! Keeps the counts of every launch, and writes them as the process ends.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Once, OnceLock};

use ptx_vm::{Profile, Report};

use crate::finding::print;

static PROFILE: OnceLock<(Arc<Profile>, &File)> = OnceLock::new();

unsafe extern "C" {
    pub(crate) safe fn atexit(function: extern "C" fn()) -> std::ffi::c_int;
}

/// Counts from now on, into `file`.
pub(crate) fn start(file: &'static File) {
    if PROFILE.set((Arc::default(), file)).is_ok() {
        atexit(write);
    }
}

/// What a launch adds its counts to, if they are wanted.
pub(crate) fn current() -> Option<Arc<Profile>> {
    PROFILE.get().map(|(profile, _)| profile.clone())
}

/// After a launch, says so if it is the first to have left blocks out.
pub(crate) fn warn_if_void(kernel: &str) {
    static WARNED: Once = Once::new();
    if PROFILE.get().is_some_and(|(profile, _)| profile.is_void()) {
        let title =
            format!("only a sample of the blocks of kernel `{kernel}` ran, for the profile");
        let void = "the program's results are void from here on, so its own checks may fail";
        WARNED.call_once(|| print(Report::warning(title).note(void)));
    }
}

extern "C" fn write() {
    let Some(&(ref profile, mut file)) = PROFILE.get() else { return };
    match file.write_all(profile.to_json().as_bytes()) {
        Ok(()) => {
            let path = std::env::var_os("CUDA_SIM_PROFILE").unwrap_or_default();
            print(format_args!("note: `cargo xtask predict {}` reads the profile", path.display()));
        }
        Err(error) => print(format_args!("error: cannot write CUDA_SIM_PROFILE: {error}")),
    }
}
