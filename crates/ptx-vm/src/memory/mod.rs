//! The address space that kernels and the host share.

mod allocation;
mod placement;
mod storage;
mod written;

use std::collections::{BTreeMap, VecDeque};
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use allocation::{Allocation, Extent, MemoryKind};
pub(crate) use placement::Bytes;
pub use placement::Placement;
use storage::WORD;
pub(crate) use storage::{FRESH, Storage};
pub(crate) use written::{LINE, Written, lines, ranges};

/// [Managed](MemoryKind::Managed) memory is aligned and padded to this, so that its pages are its own.
pub const MANAGED_ALIGN: u64 = 1 << 16;

/// Device addresses start here, above any address that the host can use.
const DEVICE_START: u64 = 1 << 49;
/// The space left around a device allocation: wider than a 32-bit index of 4-byte elements
/// reaches, so that a stray access is blamed on the allocation that it strayed from.
const DEVICE_GAP: u64 = 1 << 35;
/// The space left once half of all addresses are spent, and how far from host memory an access
/// is still blamed on it.
const NARROW_GAP: u64 = 1 << 16;
/// How many freed allocations are remembered. Older ones are still invalid, but not described.
const REMEMBERED: usize = 1 << 14;

/// Constants have addresses of their own, below all other device addresses.
const CONSTANT_START: u64 = DEVICE_START - (1 << 47);
/// The most bytes of constants in a module.
pub(crate) const CONSTANT_LIMIT: u64 = 1 << 16;
/// What a register holds before it is written.
pub(crate) const UNDEFINED: u64 = u64::from_ne_bytes([FRESH; 8]);

pub(crate) fn is_constant(address: u64) -> bool {
    (CONSTANT_START..DEVICE_START).contains(&address)
}

/// How much is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checks {
    /// Bounds, alignment, lifetimes and traps.
    #[default]
    Bounds,
    /// Also uninitialised reads, races and barriers.
    All,
}

/// Every allocation, by address. It can be used from any thread, also while kernels run.
#[derive(Debug, Default)]
pub struct Memory {
    checks: Checks,
    table: Mutex<Table>,
}

#[derive(Debug, Default)]
struct Table {
    live: BTreeMap<u64, Arc<Allocation>>,
    freed: VecDeque<Extent>,
    /// How much of the device's address range is spent.
    spent: u64,
    constants: u64,
    /// The bytes that `malloc` has out.
    heap: u64,
}

impl Memory {
    /// An empty address space. `checks` holds for every launch on it.
    pub fn new(checks: Checks) -> Memory {
        Memory { checks, table: Mutex::default() }
    }

    /// How much is checked.
    pub fn checks(&self) -> Checks {
        self.checks
    }

    /// Allocates `size` bytes, aligned to 512 or more and not zero. `None` if the host has no room.
    pub fn allocate(&self, kind: MemoryKind, size: u64) -> Option<Arc<Allocation>> {
        let unit = if kind == MemoryKind::Managed { MANAGED_ALIGN as usize } else { WORD };
        let storage = Storage::new(usize::try_from(size).ok()?, unit)?;
        let address = if kind.is_host_visible() {
            storage.start() as u64
        } else if kind == MemoryKind::Constant {
            self.table().reserve_constant(size)?
        } else {
            self.table().reserve(size)?
        };
        // A growing `Vec` copies its spare capacity, so unwritten bytes of the heap prove nothing.
        let tracked =
            self.checks == Checks::All && !kind.is_host_visible() && kind != MemoryKind::Heap;
        let written = if tracked { Some(Written::try_new(size)?) } else { None };
        let allocation = Allocation { extent: Extent { address, size, kind }, storage, written };
        Some(self.table().insert(allocation))
    }

    /// Maps the caller's own memory at its host address. `None` if any of it is mapped already.
    ///
    /// # Safety
    /// The range stays readable and writable for as long as kernels or copies use it. So do the
    /// aligned 4-byte words at its ends, whose other bytes an atomic may put back unchanged.
    pub unsafe fn register(&self, start: NonNull<u8>, size: u64) -> Option<Arc<Allocation>> {
        let extent = Extent { address: start.as_ptr() as u64, size, kind: MemoryKind::Registered };
        let end = extent.address.checked_add(size)?;
        let mut table = self.table();
        let last = table.live.range(..end).next_back();
        if last.is_some_and(|(_, other)| other.extent().end() > extent.address) {
            return None;
        }
        Some(table.insert(Allocation { extent, storage: Storage::borrowed(start), written: None }))
    }

    /// Unmaps the allocation that starts at `address`. Its bytes go with the last handle to it.
    ///
    /// # Errors
    /// What is at `address`, if no live allocation starts there.
    pub fn free(&self, address: u64) -> Result<Arc<Allocation>, Placement> {
        let mut table = self.table();
        let allocation = table.live.remove(&address).ok_or_else(|| table.place(address))?;
        if allocation.extent().kind == MemoryKind::Heap {
            table.heap -= allocation.extent().size;
        }
        if table.freed.len() == REMEMBERED {
            table.freed.pop_front();
        }
        table.freed.push_back(allocation.extent());
        Ok(allocation)
    }

    /// The live allocation that holds the byte at `address`, if any.
    pub fn get(&self, address: u64) -> Option<Arc<Allocation>> {
        self.table().holder(address).cloned()
    }

    /// The live allocation that holds all `len` bytes at `address`, and their offset in it.
    ///
    /// # Errors
    /// Where the range lies, if none does.
    pub fn find(&self, address: u64, len: u64) -> Result<(Arc<Allocation>, u64), Placement> {
        let table = self.table();
        match table.holder(address) {
            Some(found) if len <= found.extent().end() - address => {
                Ok((found.clone(), address - found.address()))
            }
            _ => Err(table.place(address)),
        }
    }

    /// A kernel's `malloc`, from a heap of `limit` bytes.
    pub(crate) fn malloc(&self, size: u64, limit: u64) -> Option<u64> {
        let fits = size <= limit.saturating_sub(self.table().heap);
        Some(fits.then(|| self.allocate(MemoryKind::Heap, size.max(1)))??.address())
    }

    /// Describes an address by the allocation nearest to it.
    pub(crate) fn place(&self, address: u64) -> Placement {
        self.table().place(address)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn reserve(&mut self, size: u64) -> Option<u64> {
        let gap = if self.spent < 1 << 62 { DEVICE_GAP } else { NARROW_GAP };
        let offset = self.spent + gap;
        self.spent = offset.checked_add(size)?.checked_next_multiple_of(NARROW_GAP)?;
        Some(DEVICE_START + offset)
    }

    fn reserve_constant(&mut self, size: u64) -> Option<u64> {
        self.constants += 1;
        let address = CONSTANT_START + self.constants * 4 * CONSTANT_LIMIT;
        (size <= CONSTANT_LIMIT && is_constant(address)).then_some(address)
    }

    fn insert(&mut self, allocation: Allocation) -> Arc<Allocation> {
        if allocation.extent().kind == MemoryKind::Heap {
            self.heap += allocation.extent().size;
        }
        let allocation = Arc::new(allocation);
        self.live.insert(allocation.address(), allocation.clone());
        allocation
    }

    fn holder(&self, address: u64) -> Option<&Arc<Allocation>> {
        let (_, below) = self.live.range(..=address).next_back()?;
        (address < below.extent().end()).then_some(below)
    }

    /// Describes `address` by the allocation nearest to it.
    fn place(&self, address: u64) -> Placement {
        let neighbours =
            [self.live.range(..=address).next_back(), self.live.range(address..).next()];
        let live = neighbours.into_iter().flatten().map(|(_, found)| (found.extent(), false));
        let freed = self.freed.iter().rev().map(|&extent| (extent, true));
        let reach = if address >= DEVICE_START { DEVICE_GAP / 2 } else { NARROW_GAP };
        let nearest = live
            .chain(freed)
            // The host reuses its addresses, so lying near a freed range there means nothing.
            .filter(|(extent, freed)| {
                let reach = if *freed && address < DEVICE_START { 0 } else { reach };
                extent.distance(address) <= reach
            })
            .min_by_key(|(extent, _)| extent.distance(address));
        match nearest {
            Some((extent, freed)) => {
                let offset = address.wrapping_sub(extent.address) as i64;
                if freed {
                    Placement::Freed { extent, offset }
                } else {
                    Placement::Live { extent, offset }
                }
            }
            None if address < NARROW_GAP => Placement::Null { address },
            None if (1 << 32..1 << 48).contains(&address) => Placement::Host,
            None => Placement::Nowhere { address },
        }
    }
}

#[cfg(test)]
mod tests;
