//! Opening a device, choosing between the GPU and the simulator, and asking what it has done.

mod pool;
mod stream_handle;

use std::collections::HashMap;
use std::fmt;
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cust::CudaFlags;
use driver_loader::Selection;
pub use driver_loader::{Backend, Choice};

pub(crate) use self::stream_handle::StreamHandle;
pub use crate::properties::Properties;
pub use crate::traffic::{Bytes, Traffic};

use crate::driver::{Context, Staging, lock};
use crate::error::{Check, Error, ErrorKind, Fallible, Result, require};
use crate::module::Kernels;

/// A GPU, or the simulated device.
///
/// Clones are handles to the same device, and work on any thread. Every buffer, stream, event and
/// graph holds one, so the context outlives them all.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

pub(crate) struct Shared {
    context: Arc<Context>,
    properties: Properties,
    selection: &'static Selection,
    kernels: Mutex<Kernels>,
    /// The latest value of each `constant!` that has been set, for modules that are loaded later.
    pub constants: Mutex<HashMap<String, Vec<u8>>>,
    /// The openings, by number, that this one has tried to get direct access to, and whether to
    /// their pool or to their other memory.
    pub peers: Mutex<Vec<(u64, bool)>>,
    pool_is_set_up: AtomicBool,
    pub staging: Staging,
    is_shut_down: bool,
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
    #[inline]
    pub fn ordinal(&self) -> u32 {
        self.0.context.ordinal
    }

    /// The device's name, versions and limits.
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// What has been sent through this handle and its clones.
    pub fn traffic(&self) -> Traffic {
        self.context().counters.read()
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

    /// Waits for the work on every stream. While a graph is being captured, that leaves out the
    /// non-blocking streams of other libraries, unless they are [adopted](Self::adopt_stream).
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        self.wait(|| self.context().finish_all())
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
    pub(crate) fn run<T>(&self, calls: impl FnOnce() -> Fallible<T>) -> Result<T> {
        match self.context().bind().and_then(|()| calls()) {
            Ok(value) => Ok(value),
            Err(kind) => Err(self.explain(kind)),
        }
    }

    /// As [`run`](Self::run), for a wait: it also reports a failure that a drop had to keep.
    #[track_caller]
    pub(crate) fn wait<T>(&self, calls: impl FnOnce() -> Fallible<T>) -> Result<T> {
        let value = self.run(calls)?;
        let kept = lock(&self.context().failures).unreported.take();
        kept.map_or(Ok(value), Err)
    }

    /// As [`run`](Self::run), for a drop: a failure is kept for the next wait.
    pub(crate) fn release(&self, calls: impl FnOnce() -> Fallible) {
        if let Err(kind) = self.context().bind().and(calls()) {
            let kind = self.context().classify(kind);
            let unreported = &mut lock(&self.context().failures).unreported;
            let outranks = unreported.is_none() || matches!(kind, ErrorKind::Fault { .. });
            if outranks && !matches!(kind, ErrorKind::Lost) {
                *unreported = Some(Error::in_drop(kind));
            }
        }
    }

    #[track_caller]
    #[cold]
    fn explain(&self, kind: ErrorKind) -> Error {
        let kind = self.context().classify(kind);
        let unreported = &mut lock(&self.context().failures).unreported;
        let kept = unreported.take_if(|_| matches!(kind, ErrorKind::Lost));
        Error::here(kept.map_or(kind, |first| first.kind().clone()))
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    /// No driver call is made while this guard lives.
    #[inline]
    pub(crate) fn kernels(&self) -> MutexGuard<'_, Kernels> {
        lock(&self.0.kernels)
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.0
    }

    #[inline]
    pub(crate) fn count_traffic(&self, more: Traffic) {
        self.context().counters.add(more);
    }

    /// Whether both are handles from the same opening.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn require_same(&self, other: &Self, what: &str) -> Fallible {
        require!(self.is(other), "the {what} belongs to another `Device`");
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
        Ok(Self {
            properties: Properties::read(device)?,
            context: Arc::new(Context::retain(device, ordinal)?),
            selection,
            kernels: Mutex::default(),
            constants: Mutex::default(),
            peers: Mutex::default(),
            pool_is_set_up: AtomicBool::new(false),
            staging: Staging::default(),
            is_shut_down: false,
        })
    }

    fn shut_down(&mut self) -> Fallible {
        if std::mem::replace(&mut self.is_shut_down, true) {
            return Ok(());
        }
        let bound = self.context.bind().and(self.staging.free_all());
        let unloaded = self.kernels.get_mut().unwrap_or_else(PoisonError::into_inner).unload();
        // If another thread is still waiting on one of its streams, that one releases it.
        let released = Arc::get_mut(&mut self.context).map_or(Ok(()), Context::release);
        bound.and(unloaded).and(released).map_err(|kind| self.context.classify(kind))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let last = self.shut_down().err().filter(|kind| !matches!(kind, ErrorKind::Lost));
        let unreported = lock(&self.context.failures).unreported.take();
        // No wait is left to return these, and a fault must not vanish.
        if let Some(error) = unreported.or(last.map(Error::in_drop)) {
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
