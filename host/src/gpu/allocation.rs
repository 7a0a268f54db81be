//! Untyped memory of each kind: allocating it, and freeing it once no work needs it.

use std::sync::Arc;

use cust::memory::{self, DevicePointer, UnifiedPointer};
use cust::sys::{self, CUmemPool_attribute, CUresult};

use super::error::{Check, ErrorKind, Fallible};
use super::ledger::Ledger;
use super::usage::{Access, Usage};
use super::{Device, Stream};

/// The driver aligns every allocation to this many bytes.
pub(super) const ALIGNMENT: usize = 256;

pub(super) enum Kind {
    Device,
    /// Device memory from the pool, and the stream that it was allocated on.
    Pooled(Stream),
    Pinned,
    Managed,
}

pub(super) struct Allocation {
    pub device: Device,
    pub kind: Kind,
    pub address: u64,
    pub size: usize,
    /// Its place in the ledger.
    pub slot: usize,
}

impl Allocation {
    pub fn new(device: &Device, kind: Kind, size: usize) -> Fallible<Arc<Self>> {
        // The driver refuses 0 bytes, and a null pointer must not become a slice.
        let address = match size {
            0 => ALIGNMENT as u64,
            _ => allocate(&kind, size).map_err(|error| with_sizes(error, &kind, size))?,
        };
        let mut ledger = device.ledger();
        let slot = ledger.usage.insert(Usage::default());
        ledger.traffic.allocations += u64::from(size > 0);
        if let Kind::Pooled(stream) = &kind {
            // The memory exists only once its stream gets this far, so other streams must wait.
            let mark = ledger.queue(stream.id()).advance(&[]);
            ledger.usage[slot].add(&Access { bytes: 0..size, writes: true }, mark);
        }
        Ok(Arc::new(Self { device: device.clone(), kind, address, size, slot }))
    }

    /// Blocks until no queued work conflicts with `access`.
    pub fn wait_for(&self, access: &Access) -> Fallible {
        loop {
            let Some(queue) = self.device.ledger().blocker(self.slot, access) else {
                return Ok(());
            };
            self.device.finish(queue)?;
        }
    }

    fn free(&self) -> Fallible {
        if let Kind::Pooled(home) = &self.kind {
            return self.free_in_stream_order(home);
        }
        let waited = self.wait_for(&Access::EVERYTHING);
        // SAFETY: the address came from the matching call, and the work that used it is over.
        let freed = unsafe {
            match self.kind {
                Kind::Pinned => memory::cuda_free_locked(self.address as *mut u8),
                Kind::Managed => {
                    memory::cuda_free_unified(UnifiedPointer::wrap(self.address as *mut u8))
                }
                _ => memory::cuda_free(DevicePointer::<u8>::from_raw(self.address)),
            }
        };
        waited.and(freed.check())
    }

    /// Queues the free behind the last use, so that the host does not wait.
    fn free_in_stream_order(&self, home: &Stream) -> Fallible {
        let mut ledger = self.device.ledger();
        let mut queue = ledger.blocker(self.slot, &Access::EVERYTHING).unwrap_or(home.id());
        let ordered = ledger.order(queue, self.slot, &Access::EVERYTHING);
        if ordered.is_err() {
            drop(ledger);
            let _ = self.device.finish_all();
            (ledger, queue) = (self.device.ledger(), home.id());
        }
        let pointer = DevicePointer::<u8>::from_raw(self.address);
        // SAFETY: the pool gave this address, and the stream waits for every use of it.
        let freed = unsafe { memory::cuda_free_async(&ledger.queue(queue).stream, pointer) };
        ordered.and(freed.check())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.size > 0 {
            self.device.release(|| self.free());
        }
        self.device.ledger().usage.remove(self.slot);
    }
}

fn allocate(kind: &Kind, size: usize) -> Fallible<u64> {
    // SAFETY: the memory is handed out only as types for which any bytes are valid, or once filled.
    unsafe {
        Ok(match kind {
            Kind::Device => memory::cuda_malloc::<u8>(size).check()?.as_raw(),
            Kind::Pinned => memory::cuda_malloc_locked::<u8>(size).check()? as u64,
            Kind::Managed => memory::cuda_malloc_unified::<u8>(size).check()?.as_raw() as u64,
            Kind::Pooled(stream) => {
                let mut ledger = stream.device().ledger();
                set_up_pool(&mut ledger, stream.device())?;
                let stream = &ledger.queue(stream.id()).stream;
                memory::cuda_malloc_async::<u8>(stream, size).check()?.as_raw()
            }
        })
    }
}

/// By default the pool gives its memory back at every wait, which makes it no faster than
/// `cuMemAlloc`. This has it keep what it has.
fn set_up_pool(ledger: &mut Ledger, device: &Device) -> Fallible {
    if ledger.pool_is_set_up {
        return Ok(());
    }
    let (mut pool, mut keep) = (std::ptr::null_mut(), u64::MAX);
    let attribute = CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    // SAFETY: both pointers outlive their calls, and this attribute is a `u64`.
    unsafe {
        sys::cuDeviceGetDefaultMemPool(&mut pool, device.ordinal() as i32).check()?;
        sys::cuMemPoolSetAttribute(pool, attribute, (&raw mut keep).cast()).check()?;
    }
    ledger.pool_is_set_up = true;
    Ok(())
}

fn with_sizes(error: ErrorKind, kind: &Kind, asked: usize) -> ErrorKind {
    match error {
        ErrorKind::Driver(call) if call.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY) => {
            let free = || memory::mem_get_info().ok().map(|(free, _)| free);
            let (memory, free) = match kind {
                Kind::Pinned => ("pinned", None),
                Kind::Managed => ("managed", free()),
                Kind::Device | Kind::Pooled(_) => ("device", free()),
            };
            ErrorKind::OutOfMemory { memory, asked, free, call }
        }
        other => other,
    }
}
