//! Stream-ordered allocation.
//!
//! A pool holds on to device capacity as a real one does, but never hands out an address twice,
//! so that a use after a free is still seen.

use ptx_vm::MemoryKind;

use super::prelude::*;
use crate::objects::{Device, Pool};
use crate::state::Sim;

/// How much memory queued frees may hold before an allocation runs them.
const QUEUED_FREES: u64 = 64 << 20;

impl Sim {
    /// At a synchronisation, each pool gives back what it holds beyond its threshold.
    pub fn trim_pools(&mut self) {
        self.pools.values_mut().for_each(|pool| pool.trim(pool.release_threshold));
    }

    pub fn return_to_pool(&mut self, handle: Handle, size: u64) {
        let Ok(pool) = self.pools.get_mut(handle) else { return };
        pool.used -= size;
        self.pools.retain(|_, pool| !pool.destroyed || pool.used > 0);
    }

    pub fn pool(&mut self, handle: Handle) -> Status<&mut Pool> {
        let pool = self.pools.get_mut(handle).ok();
        pool.filter(|pool| !pool.destroyed).ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}

impl Call {
    fn has_pools(&self) -> Status {
        fail_if(!self.settings.memory_pools, CUDA_ERROR_NOT_SUPPORTED)
    }

    pub fn device_with_pools(&self, device: CUdevice) -> Status<&Device> {
        self.has_pools()?;
        Ok(&self.devices[self.device(device)?])
    }

    /// The pool that a stream allocates from, unless it is told another.
    pub fn pool_of(&mut self, stream: Handle) -> Status<Handle> {
        self.device_of(stream).map(|device| self.devices[device].current_pool)
    }

    fn stream_for_memory(&mut self, stream: Handle) -> Status<Handle> {
        self.has_pools()?;
        let stream = self.stream(stream)?;
        match self.capture_of(stream) {
            Some(capture) => {
                Err(self.spoil(capture, refuse(&format!("capturing `{}`", self.name))))
            }
            None => self.allowed_during_capture().map(|()| stream),
        }
    }
}

pub fn cuMemAllocFromPoolAsync(
    call: &mut Call,
    address: Out<CUdeviceptr>,
    size: usize,
    handle: Handle,
    stream: Handle,
) -> Status {
    let (stream, size) = (call.stream_for_memory(stream)?, size as u64);
    let device = call.pool(handle)?.device;
    if size == 0 {
        return address.set(0);
    }
    call.run_queued_frees(QUEUED_FREES);
    let pool = call.pool(handle)?;
    if size.saturating_sub(pool.reserved - pool.used) > call.free_bytes(device) {
        call.run_queued_frees(0);
        call.make_room(device, size)?;
    }
    // Other threads may have run meanwhile. From here on they cannot.
    call.pool(handle)?;
    let context = call.stream_state(stream)?.context;
    call.frontier(stream)?;
    let extent = call.take_from_host(MemoryKind::Device, size)?;
    let info = call.adopt(context, extent)?;
    (info.pool, info.device) = (Some(handle), device);
    let pool = call.pool(handle)?;
    pool.used += size;
    pool.reserved = pool.reserved.max(pool.used);
    pool.most_used = pool.most_used.max(pool.used);
    pool.most_reserved = pool.most_reserved.max(pool.reserved);
    call.submit(stream, Work::Allocate(extent))?;
    address.set(extent.address)
}

pub fn cuMemFreeAsync(call: &mut Call, address: CUdeviceptr, stream: Handle) -> Status {
    let stream = call.stream_for_memory(stream)?;
    if address == 0 {
        return Ok(());
    }
    let extent = call.freeable(address, &[MemoryKind::Device])?.extent;
    let clock = call.submit(stream, Work::Free(extent))?;
    call.note_free(address);
    if let Some(info) = call.allocations.get_mut(&address)
        && info.freeing.replace(clock).is_none()
    {
        call.queued_free_bytes += extent.size;
    }
    Ok(())
}

pub fn cuDeviceSetMemPool(call: &mut Call, device: CUdevice, pool: Handle) -> Status {
    let device = call.device(device)?;
    valid(call.pool(pool)?.device == device)?;
    call.devices[device].current_pool = pool;
    Ok(())
}

pub fn cuMemPoolCreate(
    call: &mut Call,
    pool: Out<CUmemoryPool>,
    properties: &CUmemPoolProps,
) -> Status {
    call.has_pools()?;
    valid(properties.kind != 0 && properties.location.kind != 0)?;
    let plain = (properties.kind, properties.location.kind, properties.handle_types) == (1, 1, 0);
    let is_limited = properties.rest != [0; 9];
    refuse_if(!plain || is_limited, "a pool that is shared, limited in size or not on a device")?;
    let device = call.device(properties.location.id)?;
    pool.set(call.pools.add(Pool::new(device)).raw())
}

/// The pool lasts until its last allocation is freed.
pub fn cuMemPoolDestroy(call: &mut Call, handle: Handle) -> Status {
    let device = call.pool(handle)?.device;
    let device = &mut call.devices[device];
    valid(handle != device.default_pool)?;
    if device.current_pool == handle {
        device.current_pool = device.default_pool;
    }
    call.pool(handle)?.destroyed = true;
    call.return_to_pool(handle, 0);
    Ok(())
}

pub fn cuMemPoolTrimTo(call: &mut Call, pool: Handle, keep: usize) -> Status {
    call.pool(pool).map(|pool| pool.trim(keep as u64))
}

pub unsafe fn cuMemPoolGetAttribute(
    call: &mut Call,
    pool: Handle,
    which: CUmemPool_attribute,
    value: *mut c_void,
) -> Status {
    let pool = call.pool(pool)?;
    valid(!value.is_null() && (1..=8).contains(&which))?;
    let sizes =
        [pool.release_threshold, pool.reserved, pool.most_reserved, pool.used, pool.most_used];
    // SAFETY: the place has the attribute's type.
    unsafe {
        match which as usize {
            policy @ 1..=3 => value.cast::<c_int>().write_unaligned(pool.reuse[policy - 1]),
            size => value.cast::<u64>().write_unaligned(sizes[size - 4]),
        }
    }
    Ok(())
}

pub unsafe fn cuMemPoolSetAttribute(
    call: &mut Call,
    pool: Handle,
    which: CUmemPool_attribute,
    value: *mut c_void,
) -> Status {
    let pool = call.pool(pool)?;
    valid(!value.is_null())?;
    // SAFETY: the value has the attribute's type.
    unsafe {
        let size = || value.cast::<u64>().read_unaligned();
        match which {
            1..=3 => pool.reuse[which as usize - 1] = value.cast::<c_int>().read_unaligned(),
            4 => pool.release_threshold = size(),
            6 if size() == 0 => pool.most_reserved = pool.reserved,
            8 if size() == 0 => pool.most_used = pool.used,
            _ => return Err(CUDA_ERROR_INVALID_VALUE),
        }
    }
    Ok(())
}
