//! Making buffers on a stream.

use std::sync::Arc;

use crate::Plain;
use crate::driver::lock;
use crate::error::{Result, require};
use crate::memory::{Buffer, DeviceBuffer, Kind};
use crate::stream::Stream;

impl Stream {
    /// Allocates device memory, copies `values` into it, and waits for the copy. Since every element
    /// is given, `T` may be any `Copy` type, such as an enum, as well as [`Plain`](trait@Plain) data.
    #[track_caller]
    pub fn to_device<T: Copy>(&self, values: &[T]) -> Result<DeviceBuffer<T>> {
        let device = self.device();
        let mut buffer = device.run(|| Buffer::allocate(device, Kind::Device, values.len()))?;
        self.upload(values, &mut buffer)?;
        Ok(buffer)
    }

    /// As [`alloc`](crate::Device::alloc), from the pool and in stream order. Neither this nor the drop makes the
    /// host wait, and freed memory is used again. A device with no pool allocates as `alloc` does.
    #[track_caller]
    pub fn alloc_pooled<T: Plain>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.device().run(|| {
            require!(
                self.recording().is_none(),
                "a pooled allocation cannot be captured\nhelp: call `alloc_scratch` instead"
            );
            let has_pool = self.device().properties().memory_pools;
            let kind = if has_pool { Kind::Pooled(Arc::clone(&self.handle)) } else { Kind::Device };
            Buffer::allocate(self.device(), kind, len)
        })
    }

    /// As [`alloc_pooled`](Self::alloc_pooled), for code that may be [captured](crate::Device::capture).
    /// There it allocates at once. The graph keeps the memory, and each replay finds it zeroed.
    #[track_caller]
    pub fn alloc_scratch<T: Plain>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        let Some(recording) = self.recording() else { return self.alloc_pooled(len) };
        let buffer = self.device().alloc(len)?;
        lock(recording).scratch.insert(buffer.allocation.number);
        Ok(buffer)
    }
}
