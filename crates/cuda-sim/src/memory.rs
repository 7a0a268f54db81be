//! Who owns each allocation, how it must be freed, and how full each device is.

use std::sync::Arc;

use driver_api::codes::*;
use ptx_vm::{Access, Allocation, Extent, Kernel, MemoryKind, Placement};

use crate::args::Status;
use crate::call::Call;
use crate::clock::Clock;
use crate::finding::Finding;
use crate::site::Site;
use crate::state::{Handle, Sim};

/// How many frees are remembered with their place in the program.
const REMEMBERED_FREES: usize = 256;

/// An allocation that the program made.
pub(crate) struct Block {
    /// Rises with each allocation.
    pub id: Handle,
    pub extent: Extent,
    pub context: Handle,
    pub device: usize,
    pub pool: Option<Handle>,
    pub site: Site,
    pub flags: u32,
    /// A queued free, and all that comes before it.
    pub freeing: Option<Clock>,
    /// The last kernel that wrote to it, under all checks.
    pub writer: Option<Kernel>,
}

impl Sim {
    pub fn free_bytes(&self, device: usize) -> u64 {
        let pooled =
            self.pools.values().filter(|pool| pool.device == device).map(|pool| pool.reserved);
        self.settings.memory - self.devices[device].used - pooled.sum::<u64>()
    }

    /// The allocation that holds a range, and the range's offset in it.
    pub fn locate(
        &self,
        address: u64,
        size: u64,
        access: Access,
        site: impl FnOnce() -> Site,
    ) -> Status<(Arc<Allocation>, u64)> {
        self.memory.find(address, size).map_err(|placement| {
            let freed_by = match placement {
                Placement::Freed { extent, .. } => self.freed_by(extent.address),
                _ => None,
            };
            Finding::BadRange { access, size, placement, freed_by }.raise(&site())
        })
    }

    fn freed_by(&self, address: u64) -> Option<Site> {
        self.frees.iter().rfind(|(freed, _)| *freed == address).map(|(_, site)| site.clone())
    }

    /// Takes a block out of the address space. Nothing happens if it has gone already.
    pub fn release(&mut self, address: u64) {
        let Some(block) = self.blocks.remove(&address) else { return };
        _ = self.memory.free(address);
        self.races.forget(address);
        if block.freeing.is_some() {
            self.queued_free_bytes -= block.extent.size;
        }
        match block.pool {
            Some(pool) => self.return_to_pool(pool, block.extent.size),
            None if block.extent.kind == MemoryKind::Device => {
                self.devices[block.device].used -= block.extent.size
            }
            None => {}
        }
    }

    /// Memory from a pool belongs to the device, and outlives the context.
    pub fn release_memory_of(&mut self, context: Handle) {
        let owned =
            self.blocks.values().filter(|block| block.context == context && block.pool.is_none());
        for address in owned.map(|block| block.extent.address).collect::<Vec<_>>() {
            self.release(address);
        }
    }
}

impl Call {
    /// Allocates for the current context, outside any pool.
    pub(crate) fn allocate(&mut self, kind: MemoryKind, size: u64, flags: u32) -> Status<u64> {
        let device = self.context()?.device;
        self.allowed_during_capture()?;
        crate::args::valid(size > 0)?;
        let counted = if kind == MemoryKind::Device { size } else { 0 };
        self.make_room(device, counted)?;
        let extent = self.memory.allocate(kind, size).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?.extent();
        self.devices[device].used += counted;
        self.adopt(extent, flags).map(|block| block.extent.address)
    }

    /// Records a new allocation as the current context's.
    pub(crate) fn adopt(&mut self, extent: Extent, flags: u32) -> Status<&mut Block> {
        let context = self.current()?;
        self.adopt_for(context, extent, flags)
    }

    pub(crate) fn adopt_for(
        &mut self,
        context: Handle,
        extent: Extent,
        flags: u32,
    ) -> Status<&mut Block> {
        let (id, device, site) = (Handle::fresh(), self.contexts.get(context)?.device, self.site());
        let block = Block {
            id,
            extent,
            context,
            device,
            pool: None,
            site,
            flags,
            freeing: None,
            writer: None,
        };
        Ok(self.blocks.entry(extent.address).or_insert(block))
    }

    /// Sees that the device has `size` bytes free, if need be by taking back what pools hold.
    pub(crate) fn make_room(&mut self, device: usize, size: u64) -> Status {
        if self.free_bytes(device) < size && size <= self.settings.memory {
            self.run_queued_frees(0);
            self.pools.values_mut().for_each(|pool| pool.trim(0));
        }
        if self.free_bytes(device) < size { Err(CUDA_ERROR_OUT_OF_MEMORY) } else { Ok(()) }
    }

    /// Runs the queued frees, if they hold more than `bytes`.
    pub(crate) fn run_queued_frees(&mut self, bytes: u64) {
        if self.queued_free_bytes > bytes {
            let mut work = Clock::default();
            self.blocks.values().flat_map(|block| &block.freeing).for_each(|free| work.join(free));
            self.advance(&work);
        }
    }

    /// The block that this call may free, given the kinds of memory that it is for.
    pub(crate) fn block_to_free(
        &mut self,
        address: u64,
        kinds: &[MemoryKind],
    ) -> Status<&mut Block> {
        let block = self.blocks.get(&address);
        // Placing an address searches all that was freed, so only a bad one pays for it.
        let placement = block.is_none().then(|| self.memory.find(address, u64::MAX).err());
        let finding = match (block, placement.flatten()) {
            (Some(&Block { extent, freeing: Some(_), .. }), _)
            | (None, Some(Placement::Freed { extent, offset: 0 })) => {
                Finding::DoubleFree { extent, first: self.freed_by(address) }
            }
            (Some(block), _) if !kinds.contains(&block.extent.kind) => Finding::WrongFree {
                extent: block.extent,
                made_by: block.site.call,
                right_call: match block.extent.kind {
                    MemoryKind::Pinned => "cuMemFreeHost",
                    MemoryKind::Registered => "cuMemHostUnregister",
                    _ => "cuMemFree",
                },
            },
            (None, Some(placement)) => Finding::InvalidFree { placement },
            _ => return self.blocks.get_mut(&address).ok_or(CUDA_ERROR_INVALID_VALUE),
        };
        let code = finding.raise(&self.traced_site());
        Err(self.fail_free(code))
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
