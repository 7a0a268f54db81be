//! Making buffers, where that needs no stream.

use crate::Plain;
use crate::device::Device;
use crate::error::{Fallible, Result};
use crate::memory::allocation::Kind;
use crate::memory::guard::Claim;
use crate::memory::{Buffer, DeviceBuffer, HostVisible, ManagedBuffer, PinnedBuffer};

impl Device {
    /// Allocates device memory, which every safe call finds zeroed until it is written. For a type
    /// that is not [`Plain`](trait@Plain), see [`to_device`](crate::Stream::to_device).
    #[track_caller]
    pub fn alloc<T: Plain>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.run(|| Buffer::allocate(self, Kind::Device, len))
    }

    /// Allocates pinned host memory, zeroed. This is slow, so reuse the buffer.
    #[track_caller]
    pub fn alloc_pinned<T: Plain>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        self.run(|| Buffer::zeroed(self, Kind::Pinned, len))
    }

    /// Allocates managed memory, zeroed.
    #[track_caller]
    pub fn alloc_managed<T: Plain>(&self, len: usize) -> Result<ManagedBuffer<T>> {
        self.run(|| Buffer::zeroed(self, Kind::Managed, len))
    }

    /// Allocates pinned host memory that holds a copy of `values`.
    #[track_caller]
    pub fn to_pinned<T: Copy>(&self, values: &[T]) -> Result<PinnedBuffer<T>> {
        let buffer = self.run(|| Buffer::allocate(self, Kind::Pinned, values.len()))?;
        let start = buffer.allocation.address as *mut T;
        // SAFETY: the new host memory is aligned, has room for `values`, and has no other user.
        unsafe { start.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        Ok(buffer)
    }
}

impl<T: Plain, M: HostVisible> Buffer<T, M> {
    /// Safe code can read such memory in place, so it must never be unwritten.
    fn zeroed(device: &Device, kind: Kind, len: usize) -> Fallible<Self> {
        let buffer = Self::allocate(device, kind, len)?;
        let claim = Claim::new(buffer.span(), true)?;
        // SAFETY: the host can reach the new memory, and the claim keeps the device away.
        unsafe { (buffer.allocation.address as *mut T).write_bytes(0, len) };
        drop(claim);
        Ok(buffer)
    }
}
