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
use crate::transfer::{Place, Transfer};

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
        let (Work::Copy(transfer) | Work::Fill(transfer)) = &self.work else { return false };
        let bytes = extent.address..extent.end();
        let inside = |place: &Place| matches!(place, Place::Mapped(at) if bytes.contains(at));
        inside(&transfer.to.0) || inside(&transfer.from.0)
    }
}

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    /// Notes the time, for an event.
    Stamp(Arc<OnceLock<Instant>>),
    Kernel(Arc<KernelRun>),
    Copy(Transfer),
    Fill(Transfer),
    Host(HostFunction),
    /// Where in its stream an allocation from a pool begins to exist.
    Allocate(Extent),
    Free(Extent),
}

pub(crate) struct KernelRun {
    pub context: Handle,
    pub kernel: Arc<Kernel>,
    pub launch: Launch,
}

/// A function of the program's, with its data. It is given the status of the work before it.
#[derive(Clone)]
pub(crate) struct HostFunction(pub Arc<dyn Fn(u32) + Send + Sync>);

impl HostFunction {
    /// It cannot be told of a fault, so it is not called after one.
    ///
    /// # Safety
    /// `function` may be called with `data`, on any thread.
    pub unsafe fn plain(function: CUhostFn, data: *mut c_void) -> Status<Self> {
        let (function, data) = (function.ok_or(CUDA_ERROR_INVALID_VALUE)?, data as usize);
        Ok(Self(Arc::new(move |status| {
            if status == CUDA_SUCCESS {
                // SAFETY: the caller's promise.
                unsafe { function(data as *mut c_void) }
            }
        })))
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
        let (function, data) = (function.ok_or(CUDA_ERROR_INVALID_VALUE)?, data as usize);
        // SAFETY: the caller's promise.
        let call = move |status| unsafe { function(stream.raw(), status, data as *mut c_void) };
        Ok(Self(Arc::new(call)))
    }
}
