//! Untyped memory of each kind: allocating it, and freeing it once no work needs it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use cust::memory::{self, DevicePointer, UnifiedPointer};
use cust::sys::{self, CUresult};

use crate::device::{Backend, Device, StreamHandle};
use crate::driver::{Access, Blockers, Context, RawStream, Role, Usage, ledger};
use crate::error::{Check, ErrorKind, FailedCall, Fallible};
use crate::memory::byte_set::ByteSet;
use crate::traffic::Traffic;

/// The driver aligns every allocation to this many bytes.
pub(crate) const ALIGNMENT: usize = 256;

/// An operation's access to one allocation.
pub(crate) type Touch<'a> = (&'a Arc<Allocation>, Access);

pub(crate) enum Kind {
    Device,
    /// Device memory from the pool, and the stream that it was allocated on.
    Pooled(Arc<StreamHandle>),
    Pinned,
    Managed,
    /// Device memory that other code allocates and frees.
    Foreign,
}

pub(crate) struct Allocation {
    pub device: Device,
    pub kind: Kind,
    pub address: u64,
    pub size: usize,
    /// Its place in the ledger.
    pub slot: usize,
    /// Its place among all allocations, in order of making.
    pub number: u64,
    pub unwritten: ByteSet,
    /// How many guards keep this managed memory attached to the host.
    pub host_attachments: Mutex<usize>,
}

impl Allocation {
    /// A number above that of every earlier allocation, and below that of every later one.
    pub fn next_number() -> u64 {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        NUMBERS.fetch_add(1, Ordering::Relaxed)
    }

    pub fn new(device: &Device, kind: Kind, size: usize) -> Fallible<Arc<Self>> {
        // The driver refuses 0 bytes, and a null pointer must not become a slice.
        let address = match size {
            0 => ALIGNMENT as u64,
            _ => allocate(device, &kind, size)?,
        };
        device.count_traffic(Traffic { allocations: u64::from(size > 0), ..Traffic::default() });
        Ok(Self::at(device, kind, address, size))
    }

    /// Enters memory in the ledger.
    pub fn at(device: &Device, kind: Kind, address: u64, size: usize) -> Arc<Self> {
        let mut ledger = ledger::lock();
        let slot = ledger.usage.insert(Usage::default());
        if let Kind::Pooled(stream) = &kind {
            // The memory exists only once its stream gets this far, so other streams must wait.
            let mark = ledger.queues.get(stream.id).advance(&[]);
            ledger.usage[slot].add(&Access { bytes: 0..size, writes: true }, mark);
        }
        drop(ledger);
        let starts_unwritten = matches!(kind, Kind::Device | Kind::Pooled(_));
        Arc::new(Self {
            device: device.clone(),
            kind,
            address,
            size,
            slot,
            number: Self::next_number(),
            unwritten: ByteSet::of(starts_unwritten.then_some(0..size)),
            host_attachments: Mutex::default(),
        })
    }

    /// Blocks until no queued work conflicts with `access`. The caller keeps new work away.
    pub fn wait_for(&self, current: &Context, access: &Access) -> Fallible {
        let is_busy = |it: &ledger::Ledger| access.meets(&it.usage[self.slot].issuing);
        let mut blockers = Blockers::default();
        ledger::lock_unless(is_busy).add_blockers(None, self.slot, access, &mut blockers);
        let lost = blockers.require_not_lost();
        let each = blockers.streams.into_values().map(|latest| current.reach(latest));
        each.fold(Ok(()), Fallible::and).and(lost)
    }

    fn free(&self) -> Fallible {
        if let Kind::Pooled(home) = &self.kind {
            return self.free_in_stream_order(home);
        }
        let waited = self.wait_for(self.device.context(), &Access::EVERYTHING);
        // SAFETY: the address came from the matching call, and the work that used it is over.
        let freed = unsafe {
            match self.kind {
                Kind::Foreign => Ok(()),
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
    fn free_in_stream_order(&self, home: &StreamHandle) -> Fallible {
        let (context, all) = (self.device.context(), &Access::EVERYTHING);
        let mut users = Blockers::default();
        ledger::lock().add_blockers(None, self.slot, all, &mut users);
        // Only a stream of the pool's own device will do, and one that is sure to stay alive.
        let usable = |it: &RawStream| Arc::ptr_eq(&it.context, context) && it.role == Role::Work;
        let last = users.streams.values().rev().find(|(stream, _)| usable(stream));
        let (stream, queue) = last.map_or((home.raw(), home.id), |(it, mark)| (it, mark.queue));
        let mut others = Blockers::default();
        ledger::lock().add_blockers(Some(queue), self.slot, all, &mut others);
        let ordered = others.streams.values().try_for_each(|(other, _)| stream.follow(other));
        if ordered.is_err() {
            let _ = self.wait_for(context, all);
        }
        // SAFETY: the pool gave this address, and the stream waits for every use of it.
        ordered.and(unsafe { sys::cuMemFreeAsync(self.address, stream.handle) }.check())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.size > 0 {
            self.device.release(|| self.free());
        }
        ledger::lock().usage.remove(self.slot);
    }
}

pub(crate) fn allocate(device: &Device, kind: &Kind, size: usize) -> Fallible<u64> {
    let is_full = |call: FailedCall| call.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY);
    let mut result = ask_driver(kind, size);
    let was_full = matches!(result, Err(ErrorKind::Driver(call)) if is_full(call));
    if was_full && !matches!(kind, Kind::Pinned) && device.trim_pool()? {
        result = ask_driver(kind, size);
    }
    match result {
        Err(ErrorKind::Driver(call)) if is_full(call) => Err(with_sizes(call, device, kind, size)),
        result => result,
    }
}

fn ask_driver(kind: &Kind, size: usize) -> Fallible<u64> {
    // SAFETY: the memory is handed out only as types for which any bytes are valid, or once filled.
    unsafe {
        Ok(match kind {
            Kind::Device | Kind::Foreign => memory::cuda_malloc::<u8>(size).check()?.as_raw(),
            Kind::Pinned => memory::cuda_malloc_locked::<u8>(size).check()? as u64,
            Kind::Managed => memory::cuda_malloc_unified::<u8>(size).check()?.as_raw() as u64,
            Kind::Pooled(stream) => {
                stream.device.set_up_pool()?;
                let mut address = 0;
                sys::cuMemAllocAsync(&mut address, size, stream.raw().handle).check()?;
                address
            }
        })
    }
}

fn with_sizes(call: FailedCall, device: &Device, kind: &Kind, asked: usize) -> ErrorKind {
    let free = || memory::mem_get_info().ok().map(|(free, _)| free);
    let (memory, free) = match kind {
        Kind::Pinned => ("pinned", None),
        Kind::Managed => ("managed", free()),
        Kind::Device | Kind::Pooled(_) | Kind::Foreign => ("device", free()),
    };
    // The simulated device's memory is the host's, which may run out first.
    let has_room = device.backend() == Backend::Sim && free.is_some_and(|it| it >= asked);
    let (memory, free) = if has_room { ("host", None) } else { (memory, free) };
    ErrorKind::OutOfMemory { memory, asked, free, call }
}
