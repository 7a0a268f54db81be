//! The kinds of queued work.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use driver_api::codes::*;
use driver_api::types::{CUhostFn, CUstream, CUstreamCallback};
use ptx_vm::{Extent, Kernel, Launch};

use crate::args::Status;
use crate::call_site::CallSite;
use crate::handle::Handle;
use crate::transfer::{Fill, Place, Transfer};

/// Work, and the call that asked for it.
#[derive(Clone)]
pub(crate) struct Task {
    pub work: Work,
    pub site: CallSite,
}

impl Task {
    pub fn is_stamp(&self) -> bool {
        matches!(self.work, Work::Stamp(_))
    }

    /// Whether both are the same kind of work.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.work) == std::mem::discriminant(&other.work)
    }

    /// Whether it is a copy or memset with an end in `extent`.
    pub fn transfers_within(&self, extent: Extent) -> bool {
        let inside = |address: &u64| (extent.address..extent.end()).contains(address);
        match &self.work {
            Work::Fill(fill) => inside(&fill.address),
            Work::Copy(copy) => [&copy.to.0, &copy.from.0]
                .iter()
                .any(|place| matches!(place, Place::Mapped(address) if inside(address))),
            _ => false,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    /// Notes the time, for an event.
    Stamp(Arc<OnceLock<Instant>>),
    Kernel(Arc<KernelRun>),
    Copy(Transfer),
    Fill(Fill),
    Host(HostFunction),
    /// Where in its stream an allocation from a pool begins to exist.
    Allocate(Extent),
    Free(Extent),
}

pub(crate) struct KernelRun {
    pub context: Handle,
    pub kernel: Kernel,
    pub launch: Launch,
}

/// A function of the program's, with its data's address.
#[derive(Clone, Copy)]
pub(crate) struct HostFunction(Callee, usize);

#[derive(Clone, Copy)]
enum Callee {
    Plain(unsafe extern "C" fn(*mut c_void)),
    WithStatus(unsafe extern "C" fn(CUstream, u32, *mut c_void), Handle),
}

impl HostFunction {
    /// # Safety
    /// `function` may be called with `data`, on any thread.
    pub unsafe fn plain(function: CUhostFn, data: *mut c_void) -> Status<Self> {
        Ok(Self(Callee::Plain(function.ok_or(CUDA_ERROR_INVALID_VALUE)?), data as usize))
    }

    /// # Safety
    /// As for [`Self::plain`].
    pub unsafe fn callback(
        function: CUstreamCallback,
        stream: Handle,
        data: *mut c_void,
    ) -> Status<Self> {
        type Raw = Option<unsafe extern "C" fn(CUstream, u32, *mut c_void)>;
        // SAFETY: the two differ only in the status, an enum that is passed as this integer.
        let function = unsafe { std::mem::transmute::<CUstreamCallback, Raw>(function) };
        let function = function.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        Ok(Self(Callee::WithStatus(function, stream), data as usize))
    }

    /// After a fault, only a function that can be told of it is called.
    pub fn call(self, status: u32) {
        let data = self.1 as *mut c_void;
        // SAFETY: the constructor's promise.
        unsafe {
            match self.0 {
                Callee::Plain(function) if status == CUDA_SUCCESS => function(data),
                Callee::Plain(_) => {}
                Callee::WithStatus(function, stream) => function(stream.raw(), status, data),
            }
        }
    }
}
