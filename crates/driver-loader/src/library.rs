//! Opens the real driver, and tells an absent one from a broken one.

use std::ffi::{c_int, c_uint, c_void};

use driver_api::codes::*;
use libloading::Library;

use crate::{Fallback, SelectError};

const NAMES: &[&str] = if cfg!(windows) {
    &["nvcuda.dll"]
} else if cfg!(target_vendor = "apple") {
    &[]
} else {
    &["libcuda.so.1", "libcuda.so"]
};

/// What the link stubs of toolkits before 11.1 return from every call.
const OLD_STUB: u32 = u32::MAX;

/// An initialised driver with at least one device.
pub(crate) struct Driver(&'static Library);

impl Driver {
    pub(crate) fn open() -> Result<Self, SelectError> {
        // Never unloaded: even a `cuInit` that fails may leave threads running the library's code.
        let driver = Self(Box::leak(Box::new(load()?)));
        let mut count = 0;
        // SAFETY: these are the functions' signatures in every version of `cuda.h`.
        unsafe {
            let init = driver.require::<unsafe extern "C" fn(c_uint) -> u32>("cuInit")?;
            judge("cuInit", init(0))?;
            let call = "cuDeviceGetCount";
            let get_count = driver.require::<unsafe extern "C" fn(*mut c_int) -> u32>(call)?;
            judge(call, get_count(&mut count))?;
        }
        if count > 0 { Ok(driver) } else { Err(SelectError::no_gpu(Fallback::NoDevice)) }
    }

    /// The address of exactly this symbol, if the driver has it.
    pub(crate) fn symbol(&self, name: &str) -> Option<*mut c_void> {
        // SAFETY: any symbol's address is a valid raw pointer.
        unsafe { self.require(name) }.ok()
    }

    /// # Safety
    /// `T` is the symbol's type.
    unsafe fn require<T: Copy>(&self, name: &str) -> Result<T, SelectError> {
        // SAFETY: the caller's promise; and the library outlives the copy, as it is never unloaded.
        match unsafe { self.0.get::<T>(name.as_bytes()) } {
            Ok(symbol) => Ok(*symbol),
            Err(_) => Err(SelectError::unloadable(&format!("its library has no `{name}`"))),
        }
    }
}

fn judge(call: &'static str, code: u32) -> Result<(), SelectError> {
    match code {
        CUDA_SUCCESS => Ok(()),
        CUDA_ERROR_STUB_LIBRARY | OLD_STUB => Err(SelectError::no_gpu(Fallback::Stub)),
        CUDA_ERROR_NO_DEVICE => Err(SelectError::no_gpu(Fallback::NoDevice)),
        _ => Err(SelectError::broken(call, code)),
    }
}

fn load() -> Result<Library, SelectError> {
    for name in NAMES {
        // SAFETY: a library of this name is the CUDA driver, whose initialisers are sound to run.
        match unsafe { Library::new(name) } {
            Ok(library) => return Ok(library),
            Err(error) if is_absent(name, &error.to_string()) => {}
            Err(error) => {
                let source = std::error::Error::source(&error);
                let detail = source.map(|source| format!(": {source}")).unwrap_or_default();
                return Err(SelectError::unloadable(&format!("{error}{detail}")));
            }
        }
    }
    Err(SelectError::no_gpu(Fallback::NoLibrary))
}

/// Whether loading failed because `name` itself is missing, and not something that it needs.
fn is_absent(name: &str, message: &str) -> bool {
    if cfg!(windows) {
        // Windows reports both alike, but the driver has only one home.
        let root = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
        return !std::path::Path::new(&root).join("System32").join(name).exists();
    }
    // glibc and musl both name the missing file first, and end with the cause.
    let message = message.trim_start_matches("Error loading shared library ");
    message.starts_with(&format!("{name}:")) && message.ends_with("No such file or directory")
}
