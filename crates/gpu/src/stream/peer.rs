//! Copies between the memories of two devices.

use cust::sys::{self, CUresult, CUstream};

use crate::device::Device;
use crate::driver::lock;
use crate::error::{Check, ErrorKind, Fallible, Result};
use crate::memory::{Allocation, Kind, Span};

impl Device {
    /// Whether copies between this device and `other` go directly. If not, the driver passes them
    /// through host memory.
    #[track_caller]
    pub fn has_peer_access(&self, other: &Self) -> Result<bool> {
        self.run(|| self.can_access(other))
    }

    fn can_access(&self, other: &Self) -> Fallible<bool> {
        if self.ordinal() == other.ordinal() {
            return Ok(true);
        }
        let (mut can, from, to) = (0, self.ordinal() as i32, other.ordinal() as i32);
        // SAFETY: `can` outlives the call.
        unsafe { sys::cuDeviceCanAccessPeer(&mut can, from, to) }.check()?;
        Ok(can != 0)
    }

    /// Maps another device's memory for this one, which is current, if the hardware can.
    fn connect(&self, memory: &Allocation) -> Fallible {
        let (other, is_pooled) = (&memory.device, matches!(memory.kind, Kind::Pooled(_)));
        // The mapping lasts only as long as the other's context, so it is noted for each opening.
        let opening = (other.context().number, is_pooled);
        if self.ordinal() == other.ordinal() || lock(&self.shared().peers).contains(&opening) {
            return Ok(());
        }
        if self.can_access(other)? {
            let granted = match is_pooled {
                true => other.open_pool_to(self),
                // SAFETY: both contexts are alive.
                false => unsafe { sys::cuCtxEnablePeerAccess(other.context().as_raw(), 0) }.check(),
            };
            match granted {
                // Other code was first, or the copy must be staged after all.
                Err(ErrorKind::Driver(call))
                    if call.is(CUresult::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
                        || call.is(CUresult::CUDA_ERROR_TOO_MANY_PEERS) => {}
                result => result?,
            }
        }
        lock(&self.shared().peers).push(opening);
        Ok(())
    }

    /// Queues a copy between device memories, of which at least one is not this device's.
    ///
    /// # Safety
    /// The spans have the same size, and are kept until the copy has run.
    pub(crate) unsafe fn queue_peer_copy(
        &self,
        from: Span<'_>,
        to: Span<'_>,
        stream: CUstream,
    ) -> Fallible {
        self.connect(from.allocation)?;
        self.connect(to.allocation)?;
        let (source, target) = (&from.allocation.device, &to.allocation.device);
        let (source, target) = (source.context().as_raw(), target.context().as_raw());
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyPeerAsync(to.address, target, from.address, source, to.size, stream) }
            .check()
    }
}
