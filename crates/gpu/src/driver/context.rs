//! One opening of a device: its hold on the driver's context, its counts and its failures.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cust::sys::{self, CUcontext};

use crate::error::{Check, Error, Fallible, check_all, destroyed};
use crate::traffic::Counters;

/// Locks a mutex whose data a panic cannot leave half-changed.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hold on a device's primary context, which all `Device`s of that ordinal share with each other
/// and with other CUDA libraries.
pub(crate) struct Context {
    /// `None` once released.
    hold: Option<cust::context::Context>,
    pub ordinal: u32,
    /// Tells this opening from every other.
    pub number: u64,
    pub counters: Counters,
    pub failures: Mutex<Failures>,
}

#[derive(Default)]
pub(crate) struct Failures {
    /// A failure in a drop, kept for the next wait.
    pub unreported: Option<Error>,
    /// The kernels of streams that were dropped while a fault kept them from finishing.
    pub abandoned: Vec<&'static str>,
    pub faulted: bool,
}

impl Context {
    pub fn retain(device: cust::device::Device, ordinal: u32) -> Fallible<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let number = OPENED.fetch_add(1, Ordering::Relaxed);
        let hold = Some(check_all(|| cust::context::Context::new(device))?);
        let (counters, failures) = Default::default();
        Ok(Self { hold, ordinal, number, counters, failures })
    }

    #[inline]
    pub fn as_raw(&self) -> CUcontext {
        self.hold.as_ref().map_or(std::ptr::null_mut(), |hold| hold.as_raw())
    }

    /// Makes this the thread's current context, which other code may have changed.
    #[inline]
    pub fn bind(&self) -> Fallible {
        let mut current = std::ptr::null_mut();
        // SAFETY: `current` outlives the call.
        let asked = unsafe { sys::cuCtxGetCurrent(&mut current) }.check();
        if current != self.as_raw() {
            // SAFETY: the context is retained until `release`.
            unsafe { sys::cuCtxSetCurrent(self.as_raw()) }.check()?;
        }
        asked
    }

    pub fn release(&mut self) -> Fallible {
        self.hold.take().map_or(Ok(()), |hold| destroyed(cust::context::Context::drop(hold)))
    }
}
