//! An open device: its context, and the one way in for every driver call.

use std::fmt;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cust::context::Context;
use cust::{CudaFlags, sys};
use driver_loader::{Backend, Choice, Selection};

use super::error::{Check, Error, ErrorKind, Fallible, Result, check_all, destroyed, require};
use super::ledger::{Ledger, QueueId};
use super::{Properties, Traffic};

/// A GPU, or the simulated device.
///
/// Clones are handles to the same device, and work on any thread. Every buffer, stream, event and
/// graph holds one, so the context outlives them all.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    /// `None` once released.
    context: Option<Context>,
    ordinal: u32,
    properties: Properties,
    selection: &'static Selection,
    ledger: Mutex<Ledger>,
}

impl Device {
    /// Opens a device on the back end that `GPU_BACKEND` names. By default that is the GPU, or the
    /// simulator where there is none.
    #[track_caller]
    pub fn open(ordinal: u32) -> Result<Self> {
        match Choice::from_env() {
            Ok(choice) => Self::open_on(choice, ordinal),
            Err(error) => Err(Error::here(ErrorKind::Backend(error.to_string()))),
        }
    }

    /// Opens a device on the given back end. A process uses one back end throughout.
    #[track_caller]
    pub fn open_on(choice: Choice, ordinal: u32) -> Result<Self> {
        match Shared::open(choice, ordinal) {
            Ok(shared) => Ok(Self(Arc::new(shared))),
            Err(kind) => Err(Error::here(kind)),
        }
    }

    /// Whether this is a GPU or the simulator.
    pub fn backend(&self) -> Backend {
        self.0.selection.backend
    }

    /// Why `auto` took the simulator, if it did.
    pub fn fallback(&self) -> Option<&'static driver_loader::Fallback> {
        self.0.selection.fallback.as_ref()
    }

    /// The device's number.
    pub fn ordinal(&self) -> u32 {
        self.0.ordinal
    }

    /// The device's name, versions and limits.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// What has been sent through this handle and its clones.
    pub fn traffic(&self) -> Traffic {
        self.ledger().traffic
    }

    /// How many devices the back end has.
    #[track_caller]
    pub fn count(&self) -> Result<u32> {
        self.run(|| cust::device::Device::num_devices().check())
    }

    /// Bytes of device memory that are free now.
    #[track_caller]
    pub fn free_memory(&self) -> Result<usize> {
        self.run(|| Ok(cust::memory::mem_get_info().check()?.0))
    }

    /// Waits for the work on every stream.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(|| self.finish_all())
    }

    /// Waits for all work and lets go of the device. Unlike a drop, this reports what failed,
    /// in earlier drops too. The context is released with the last handle.
    #[track_caller]
    pub fn close(self) -> Result<()> {
        self.synchronize()?;
        match Arc::into_inner(self.0).map_or(Ok(()), |mut shared| shared.shut_down()) {
            Ok(()) => Ok(()),
            Err(kind) => Err(Error::here(kind)),
        }
    }

    /// Makes driver calls with the context current, and explains their failure.
    #[track_caller]
    #[inline]
    pub(super) fn run<T>(&self, calls: impl FnOnce() -> Fallible<T>) -> Result<T> {
        match self.0.bind().and_then(|()| calls()) {
            Ok(value) => Ok(value),
            Err(kind) => Err(self.explain(kind)),
        }
    }

    /// As [`run`](Self::run), for a wait: it also reports a failure that a drop had to keep.
    #[track_caller]
    pub(super) fn wait<T>(&self, calls: impl FnOnce() -> Fallible<T>) -> Result<T> {
        let value = self.run(calls)?;
        let kept = self.ledger().unreported.take();
        kept.map_or(Ok(value), Err)
    }

    /// As [`run`](Self::run), for a drop: a failure is kept for the next wait.
    pub(super) fn release(&self, calls: impl FnOnce() -> Fallible) {
        if let Err(kind) = self.0.bind().and(calls()) {
            let mut ledger = self.ledger();
            let kind = ledger.classify(kind);
            let outranks = ledger.unreported.is_none() || matches!(kind, ErrorKind::Fault { .. });
            if outranks && !matches!(kind, ErrorKind::Lost) {
                ledger.unreported = Some(Error::in_drop(kind));
            }
        }
    }

    #[track_caller]
    #[cold]
    fn explain(&self, kind: ErrorKind) -> Error {
        let mut ledger = self.ledger();
        let kind = ledger.classify(kind);
        let kept = ledger.unreported.take_if(|_| matches!(kind, ErrorKind::Lost));
        Error::here(kept.map_or(kind, |first| first.kind().clone()))
    }

    /// Nothing that holds a `Device` may be dropped while this guard lives.
    #[inline]
    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for one stream. Even on failure its work is over, so that its memory may be freed.
    pub(super) fn finish(&self, queue: QueueId) -> Fallible {
        let Some((stream, mark)) = self.ledger().latest(queue) else { return Ok(()) };
        if let Err(kind) = stream.synchronize().check() {
            // If this fails as well, the context is dead and runs nothing.
            let _ = self.finish_all();
            return Err(kind);
        }
        self.ledger().mark_done(mark);
        Ok(())
    }

    pub(super) fn finish_all(&self) -> Fallible {
        let marks = self.ledger().all_latest();
        cust::context::CurrentContext::synchronize().check()?;
        let mut ledger = self.ledger();
        marks.into_iter().for_each(|mark| ledger.mark_done(mark));
        Ok(())
    }

    #[inline]
    pub(super) fn require_same(&self, other: &Self, what: &str) -> Fallible {
        require!(Arc::ptr_eq(&self.0, &other.0), "the {what} belongs to another `Device`");
        Ok(())
    }
}

impl Shared {
    fn open(choice: Choice, ordinal: u32) -> Fallible<Self> {
        let selection =
            driver_loader::select(choice).map_err(|error| ErrorKind::Backend(error.to_string()))?;
        cust::init(CudaFlags::empty()).check()?;
        let count = cust::device::Device::num_devices().check()?;
        require!(ordinal < count, "there is no device {ordinal}: {count} found, numbered from 0");
        let device = cust::device::Device::get_device(ordinal).check()?;
        let properties = Properties::read(device)?;
        let context = Some(check_all(|| Context::new(device))?);
        Ok(Self { context, ordinal, properties, selection, ledger: Mutex::default() })
    }

    /// The current context belongs to the thread, and other code may have changed it.
    #[inline]
    fn bind(&self) -> Fallible {
        let Some(context) = &self.context else { return Ok(()) };
        let mut current = std::ptr::null_mut();
        // SAFETY: `current` outlives the call.
        let asked = unsafe { sys::cuCtxGetCurrent(&mut current) }.check();
        if current != context.as_raw() {
            // SAFETY: the context is retained until `shut_down`.
            unsafe { sys::cuCtxSetCurrent(context.as_raw()) }.check()?;
        }
        asked
    }

    fn shut_down(&mut self) -> Fallible {
        let bound = self.bind();
        let ledger = self.ledger.get_mut().unwrap_or_else(PoisonError::into_inner);
        let unloaded = ledger.kernels.unload();
        let released = self.context.take().map_or(Ok(()), |it| destroyed(Context::drop(it)));
        bound.and(unloaded).and(released).map_err(|kind| ledger.classify(kind))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let last = self.shut_down().err().filter(|kind| !matches!(kind, ErrorKind::Lost));
        let ledger = self.ledger.get_mut().unwrap_or_else(PoisonError::into_inner);
        // No wait is left to return these, and a fault must not vanish.
        if let Some(error) = ledger.unreported.take().or(last.map(Error::in_drop)) {
            let _ = writeln!(std::io::stderr(), "warning: {error}");
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.properties().name;
        match self.backend() {
            Backend::Cuda => write!(f, "cuda ({name})"),
            Backend::Sim => write!(f, "sim ({name}, on the CPU)"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device {}: {self}", self.ordinal())
    }
}
