//! Who owns each allocation, how it must be freed, and how full each device is.

use std::sync::Arc;

use driver_api::codes::*;
use ptx_vm::{Access, Allocation, Extent, MemoryKind, Placement};

use crate::args::Status;
use crate::call::Call;
use crate::call_site::CallSite;
use crate::clock::Clock;
use crate::finding::{self, in_call, print, raise};
use crate::handle::Handle;
use crate::objects::AllocationInfo;
use crate::state::Sim;

/// How many frees are remembered with their place in the program.
const REMEMBERED_FREES: usize = 256;

/// Linux grants more memory than it has, and kills the process that uses it. So it is asked first.
fn host_could_give(size: u64) -> bool {
    let available = || {
        let text = std::fs::read_to_string("/proc/meminfo").ok()?;
        let kib = |name| text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok();
        Some((kib("MemAvailable:")? + kib("SwapFree:")?) << 10)
    };
    size < 64 << 20 || available().is_none_or(|available| size <= available)
}

impl Sim {
    /// The allocation that holds a range, and the range's offset in it.
    pub fn locate(
        &self,
        address: u64,
        size: u64,
        access: Access,
        site: impl FnOnce() -> CallSite,
    ) -> Status<(Arc<Allocation>, u64)> {
        self.memory.find(address, size).map_err(|placement| {
            let freed_by = match placement {
                Placement::Freed { extent, .. } => self.freed_by(extent.address),
                _ => None,
            };
            raise(finding::bad_range(&site(), access, size, placement, freed_by))
        })
    }

    fn freed_by(&self, address: u64) -> Option<CallSite> {
        self.frees.iter().rfind(|(freed, _)| *freed == address).map(|(_, site)| site.clone())
    }

    /// Takes an allocation out of the address space. Nothing happens if it has gone already.
    pub fn release(&mut self, address: u64) {
        let Some(info) = self.allocations.remove(&address) else { return };
        if self.managed.remove(&address).is_some() {
            self.guard(Vec::new());
        }
        _ = self.memory.free(address);
        self.races.forget(address);
        if info.freeing.is_some() {
            self.queued_free_bytes -= info.extent.size;
        }
        match info.pool {
            Some(pool) => self.return_to_pool(pool, info.extent.size),
            None => self.devices[info.device].used -= info.counted,
        }
    }

    /// Memory from a pool belongs to the device, and outlives the context.
    pub fn release_memory_of(&mut self, context: Handle) {
        let owned =
            self.allocations.values().filter(|it| it.context == context && it.pool.is_none());
        for address in owned.map(|info| info.extent.address).collect::<Vec<_>>() {
            self.release(address);
        }
    }
}

impl Call {
    pub fn free_bytes(&self, device: usize) -> u64 {
        let pooled =
            self.pools.values().filter(|pool| pool.device == device).map(|pool| pool.reserved);
        self.settings.memory - self.devices[device].used - pooled.sum::<u64>()
    }

    /// Allocates for the current context, outside any pool.
    pub(crate) fn allocate(&mut self, kind: MemoryKind, size: u64, flags: u32) -> Status<u64> {
        let (context, device) = (self.current()?, self.context()?.device);
        self.allowed_during_capture()?;
        crate::args::valid(size > 0)?;
        // Only a device that can fault pages in can have more managed memory than it holds.
        let resident = kind == MemoryKind::Managed && !self.settings.concurrent_managed;
        let counted = if kind == MemoryKind::Device || resident { size } else { 0 };
        self.make_room(device, counted)?;
        let extent = self.take_from_host(kind, size)?;
        let info = self.adopt(context, extent)?;
        (info.counted, info.flags) = (counted, flags);
        self.devices[device].used += counted;
        Ok(extent.address)
    }

    /// The host memory behind an allocation that the device has room for.
    pub(crate) fn take_from_host(&self, kind: MemoryKind, size: u64) -> Status<Extent> {
        match host_could_give(size).then(|| self.memory.allocate(kind, size)).flatten() {
            Some(allocation) => {
                // What a sample leaves unwritten may be used as an index, and zero is the safest.
                if self.settings.sample != ptx_vm::Sample::All {
                    allocation.fill(0, &[0], size);
                }
                Ok(allocation.extent())
            }
            None if kind.is_host_visible() => Err(CUDA_ERROR_OUT_OF_MEMORY),
            None => {
                print(finding::host_out_of_memory(&self.traced_site(), size));
                Err(CUDA_ERROR_OUT_OF_MEMORY)
            }
        }
    }

    /// Records a new allocation as a context's.
    pub fn adopt(&mut self, context: Handle, extent: Extent) -> Status<&mut AllocationInfo> {
        let (id, device, site) = (Handle::fresh(), self.contexts.get(context)?.device, self.site());
        let info = AllocationInfo {
            id,
            extent,
            context,
            device,
            pool: None,
            counted: 0,
            site,
            flags: 0,
            freeing: None,
            writer: None,
        };
        Ok(self.allocations.entry(extent.address).or_insert(info))
    }

    /// Sees that the device has `size` bytes free, if need be by taking back what pools hold unused.
    pub(crate) fn make_room(&mut self, device: usize, size: u64) -> Status {
        if self.free_bytes(device) < size && size <= self.settings.memory {
            self.pools.values_mut().for_each(|pool| pool.trim(0));
        }
        if self.free_bytes(device) < size { Err(CUDA_ERROR_OUT_OF_MEMORY) } else { Ok(()) }
    }

    /// Runs the queued frees, if they hold more than `bytes`.
    pub(crate) fn run_queued_frees(&mut self, bytes: u64) {
        if self.queued_free_bytes > bytes {
            let mut work = Clock::default();
            let frees = self.allocations.values().flat_map(|info| &info.freeing);
            frees.for_each(|free| work.join(free));
            self.advance(&work);
        }
    }

    /// The allocation that this call may free, given the kinds of memory that it is for.
    pub fn freeable(&mut self, address: u64, kinds: &[MemoryKind]) -> Status<&AllocationInfo> {
        let info = self.allocations.get(&address);
        // Placing an address searches all that was freed, so only a bad one pays for it.
        let placement = info.is_none().then(|| self.memory.find(address, u64::MAX).err());
        let report = match (info, placement.flatten()) {
            (Some(&AllocationInfo { extent, freeing: Some(_), .. }), _)
            | (None, Some(Placement::Freed { extent, offset: 0 })) => {
                finding::double_free(&self.traced_site(), extent, self.freed_by(address))
            }
            (Some(info), _) if !kinds.contains(&info.extent.kind) => {
                finding::wrong_free(&self.traced_site(), info.extent, info.site.call)
            }
            (None, Some(placement)) => in_call(&self.traced_site(), "invalid free")
                .note(placement)
                .help("pass the address that the allocating call returned"),
            _ => return self.allocations.get(&address).ok_or(CUDA_ERROR_INVALID_VALUE),
        };
        Err(self.fail_free(raise(report)))
    }

    /// Under all checks, a bad free also fails the thread's next wait. Returns `code`.
    pub(crate) fn fail_free(&mut self, code: u32) -> u32 {
        if self.all_checks {
            self.thread().unseen_failure = Some(code);
        }
        code
    }

    /// Remembers that this call frees `address`, to name it if the address is used again.
    pub(crate) fn note_free(&mut self, address: u64) {
        if self.frees.len() == REMEMBERED_FREES {
            self.frees.pop_front();
        }
        let site = self.site();
        self.frees.push_back((address, site));
    }
}
