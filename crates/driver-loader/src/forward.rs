//! The `cu*` symbols. Each looks its target up on first use, and then costs one load and one jump.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use driver_api::codes::{self, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, CUDA_ERROR_UNKNOWN};
use driver_api::types::*;

/// A driver call that did not return success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The symbol that was called, such as `cuMemAlloc_v2`.
    pub call: &'static str,
    /// The driver's own code, which `cust` may have turned into `UnknownError`.
    pub code: u32,
}

thread_local! {
    static LAST_FAILURE: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// Takes the latest failure on this thread. `CUDA_ERROR_NOT_READY` counts as one.
pub fn take_last_failure() -> Option<Failure> {
    LAST_FAILURE.take()
}

/// Keeps the raw code, and returns one that is a valid value of `cust_raw`'s enum.
#[cold]
fn fail(call: &'static str, code: u32) -> u32 {
    LAST_FAILURE.set(Some(Failure { call, code }));
    if codes::known_to_cust(code) { code } else { CUDA_ERROR_UNKNOWN }
}

#[cold]
fn resolve(
    name: &str,
    simulated: *mut c_void,
    slot: &AtomicPtr<c_void>,
) -> Result<*mut c_void, u32> {
    let target = match &crate::select::for_call()?.driver {
        Some(driver) => driver.symbol(name).ok_or(CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER)?,
        None => simulated,
    };
    slot.store(target, Ordering::Release);
    Ok(target)
}

macro_rules! forward {
    ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            type Entry = unsafe extern "C" fn($($type),*) -> u32;
            static TARGET: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

            let mut target = TARGET.load(Ordering::Acquire);
            if target.is_null() {
                #[cfg(feature = "sim")]
                let simulated = simulator::entry::$name as Entry as *mut c_void;
                #[cfg(not(feature = "sim"))]
                let simulated = null_mut();
                match resolve(stringify!($name), simulated, &TARGET) {
                    Ok(found) => target = found,
                    Err(code) => return fail(stringify!($name), code),
                }
            }
            // SAFETY: the target is the function of this name, whose signature the table holds,
            // and our caller keeps that function's contract.
            match unsafe { std::mem::transmute::<*mut c_void, Entry>(target)($($arg),*) } {
                0 => 0,
                code => fail(stringify!($name), code),
            }
        }
    )*};
}
driver_api::entry_points!(forward);

// These two are answered here. NVIDIA's stub fails them, which makes cust's `Display` panic.

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: u32, name: Option<&mut *const c_char>) -> u32 {
    codes::answer(code, 0, name)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: u32, text: Option<&mut *const c_char>) -> u32 {
    codes::answer(code, 1, text)
}
