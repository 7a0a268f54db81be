//! Allocating and freeing device, pinned and registered memory.

use std::ptr::NonNull;

use ptx_vm::{Extent, MemoryKind};

use super::prelude::*;
use crate::clock::Clock;
use crate::finding::{self, raise};
use crate::races::{Use, User, whole};

impl Call {
    /// Frees at once. As on a GPU, that waits for the context's work, unless a pool owns the memory.
    pub fn free(&mut self, address: u64, kinds: &[MemoryKind]) -> Status {
        self.current()?;
        self.allowed_during_capture()?;
        if address == 0 {
            return Ok(());
        }
        let info = self.freeable(address, kinds)?;
        let (context, extent) = (info.context, info.extent);
        let outcome =
            if info.pool.is_none() { self.drain(context) } else { self.check_unused(extent) };
        self.note_free(address);
        self.release(address);
        outcome
    }

    /// Fails a free that does not wait, if work may still be using the memory. The work's copies
    /// are run first: on a GPU they would not fault, so the mistake must not end the process.
    fn check_unused(&mut self, extent: Extent) -> Status {
        let (mut copies, mut user) = (Clock::default(), None);
        for job in self.schedule.queued().filter(|job| job.task.transfers_within(extent)) {
            copies.join(&job.clock);
            user.get_or_insert_with(|| job.task.site.clone());
        }
        let outcome = if let Some(user) = user {
            self.advance(&copies);
            Err(raise(finding::early_free(&self.traced_site(), extent, &user)))
        } else {
            let site = self.site();
            let user = User { site, kernel: None, stream: None, issued: u64::MAX };
            let (free, host) = (Use::new(user, whole(extent)), self.schedule.host());
            let race = self.races.check(extent, &free, |queue| host.get(queue));
            race.map_or(Ok(()), |race| Err(raise(finding::race(&race))))
        };
        outcome.map_err(|code| self.fail_free(code))
    }
}

pub fn cuMemAlloc_v2(call: &mut Call, address: Out<CUdeviceptr>, size: usize) -> Status {
    address.set(call.allocate(MemoryKind::Device, size as u64, 0)?)
}

pub fn cuMemAllocPitch_v2(
    call: &mut Call,
    address: Out<CUdeviceptr>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
    element: c_uint,
) -> Status {
    valid(matches!(element, 4 | 8 | 16))?;
    let row = width.checked_next_multiple_of(512).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
    cuMemAlloc_v2(call, address, row.saturating_mul(height))?;
    pitch.set(row)
}

pub fn cuMemHostAlloc(
    call: &mut Call,
    pointer: Out<*mut c_void>,
    size: usize,
    flags: c_uint,
) -> Status {
    call.current()?;
    valid(flags < 8)?;
    let address =
        if size == 0 { 0 } else { call.allocate(MemoryKind::Pinned, size as u64, flags)? };
    pointer.set(address as *mut c_void)
}

pub unsafe fn cuMemHostRegister_v2(
    call: &mut Call,
    pointer: *mut c_void,
    size: usize,
    flags: c_uint,
) -> Status {
    let context = call.current()?;
    call.allowed_during_capture()?;
    let start = NonNull::new(pointer.cast()).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    valid(size > 0 && flags < 16 && super::copy::could_be_host(pointer as u64, size as u64))?;
    refuse_if(flags >= 4, "registering I/O memory or read-only memory")?;
    // SAFETY: the caller keeps the range valid until it is unregistered.
    let registered = unsafe { call.memory.register(start, size as u64) };
    let extent = registered.ok_or(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)?.extent();
    call.adopt(context, extent).map(|info| info.flags = flags)
}

pub fn cuMemHostUnregister(call: &mut Call, pointer: *mut c_void) -> Status {
    call.current()?;
    valid(!pointer.is_null())?;
    fail_if(call.memory.get(pointer as u64).is_none(), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)?;
    call.free(pointer as u64, &[MemoryKind::Registered])
}
