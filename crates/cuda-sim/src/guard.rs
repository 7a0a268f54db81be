//! Takes managed memory away from the host while kernels may be running, as a device without
//! concurrent managed access does. A touch is named, and then ends the process as it would there.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::{Mutex, Once, PoisonError};

use ptx_vm::{Extent, MANAGED_ALIGN};

use crate::call_site::CallSite;
use crate::finding::{managed_touch, print};

/// What was last made inaccessible. It is kept after that ends, for a handler that comes late.
static FORBIDDEN: Mutex<Vec<Extent>> = Mutex::new(Vec::new());

fn pages(extent: &Extent) -> Range<u64> {
    extent.address..extent.end().next_multiple_of(MANAGED_ALIGN)
}

fn protect(extent: &Extent, rights: c_int) {
    let Range { start, end } = pages(extent);
    // SAFETY: managed memory has these pages to itself, and is given back before it is freed.
    unsafe { libc::mprotect(start as *mut c_void, (end - start) as usize, rights) };
}

/// Gives the `old` allocations back, and puts the `new` ones out of reach.
pub(crate) fn replace(old: &[Extent], new: &[Extent]) {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(install);
    if !new.is_empty() {
        *FORBIDDEN.lock().unwrap_or_else(PoisonError::into_inner) = new.to_vec();
    }
    old.iter().for_each(|extent| protect(extent, libc::PROT_READ | libc::PROT_WRITE));
    new.iter().for_each(|extent| protect(extent, libc::PROT_NONE));
}

fn install() {
    // SAFETY: all zeros is a valid action, and the handler has the form that `SA_SIGINFO` asks.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = explain as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// A touch of managed memory comes from the program's own code, which holds none of the locks
/// that printing takes. Any other fault is passed on in silence.
extern "C" fn explain(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system describes the fault there.
    let address = unsafe { (*info).si_addr() } as u64;
    let forbidden = FORBIDDEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&extent) = forbidden.iter().find(|extent| pages(extent).contains(&address)) {
        print(managed_touch(&CallSite::traced(""), extent, address - extent.address));
    }
    // SAFETY: the default action is back, and ends the process once this handler returns.
    unsafe { libc::raise(signal) };
}
