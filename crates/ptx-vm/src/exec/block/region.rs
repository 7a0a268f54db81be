//! From a kernel's addresses to host memory.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use ptx::Space;

use super::{Block, Grid, Result, fault};
use crate::code::address::{self, Area, LOCAL_WINDOW, SHARED_WINDOW};
use crate::code::{Addressing, Transfer};
use crate::memory::{FRESH, Storage};
use crate::{Access, Allocation, FindingKind, Memory, MemoryKind, Placement};

/// A block's shared memory.
pub(super) struct SharedMemory {
    bytes: Storage,
    size: usize,
    /// The offset and size of each of the module's variables. Those of other kernels are empty.
    variables: Vec<(usize, usize)>,
}

impl SharedMemory {
    pub(super) fn new(grid: &Grid) -> SharedMemory {
        let all = &grid.kernel.code.shared;
        let (mut variables, mut size) = (vec![(0, 0); all.len()], 0_usize);
        for &index in [0].iter().chain(&grid.kernel.shared) {
            let own = if index == 0 {
                grid.launch.dynamic_shared as usize
            } else {
                all[index].layout.size
            };
            variables[index] = (size, own);
            size += own.next_multiple_of(64);
        }
        SharedMemory { bytes: Storage::on_chip(size), size, variables }
    }

    pub(super) fn size(&self) -> u64 {
        self.size as u64
    }

    /// Gives the bytes that start as zeros: cooperative groups count in the reserved ones at once.
    pub(super) fn reset(&mut self) -> Range<u64> {
        // Even a `memset` of no bytes can cost as much as a small block's work.
        if self.size == 0 {
            return 0..0;
        }
        let (start, len) = self.variables[address::RESERVED_SHARED];
        // SAFETY: it has that many bytes, and each variable lies among them.
        unsafe {
            self.bytes.start().write_bytes(FRESH, self.size);
            self.bytes.start().add(start).write_bytes(0, len);
        }
        start as u64..(start + len) as u64
    }
}

/// The allocations that were used lately, which saves locking the table of all of them.
#[derive(Default)]
pub(crate) struct Mapped {
    recent: Vec<(Region, Arc<Allocation>)>,
    misses: usize,
}

impl Mapped {
    const CAPACITY: usize = 32;

    pub(super) fn allocation(&self, index: usize) -> &Arc<Allocation> {
        &self.recent[index].1
    }

    pub(super) fn clear(&mut self) {
        self.recent.clear();
    }

    #[inline(always)]
    fn find(&mut self, address: u64, memory: &Memory) -> Option<Region> {
        let known = self.recent.iter().find(|(region, _)| region.holds(address, 0));
        known.map(|it| it.0).or_else(|| Some(self.add(memory.get(address)?)))
    }

    fn add(&mut self, allocation: Arc<Allocation>) -> Region {
        self.misses += 1;
        let index = if self.recent.len() < Mapped::CAPACITY {
            self.recent.len()
        } else {
            self.misses % Mapped::CAPACITY
        };
        let extent = allocation.extent();
        let region = Region {
            start: extent.address,
            size: extent.size,
            host: allocation.at(0, 0),
            lane_stride: 0,
            is_writable: extent.kind != MemoryKind::Constant,
            owner: Owner::Global(index),
        };
        match self.recent.get_mut(index) {
            Some(old) => *old = (region, allocation),
            None => self.recent.push((region, allocation)),
        }
        region
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Nobody,
    /// An index of [`Mapped`].
    Global(usize),
    /// A shared variable, and its offset in the block's shared memory.
    Shared {
        variable: u32,
        offset: u32,
    },
    Frame {
        frame: u32,
        params: bool,
    },
    Arguments,
}

/// A range of addresses, and the host memory behind it. It is valid until the next is looked up.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: u64,
    pub size: u64,
    host: *mut u8,
    /// For local memory, how far one lane's bytes are from the next lane's.
    pub lane_stride: usize,
    pub is_writable: bool,
    pub owner: Owner,
}

impl Region {
    pub(super) const NONE: Region = Region {
        start: 0,
        size: 0,
        host: ptr::null_mut(),
        lane_stride: 0,
        is_writable: false,
        owner: Owner::Nobody,
    };

    #[inline(always)]
    pub(super) fn holds(&self, address: u64, len: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.size && len <= self.size - offset
    }

    /// Where an address that it holds is, for one lane.
    #[inline(always)]
    pub(super) fn host(&self, address: u64, lane: usize) -> *mut u8 {
        self.host.wrapping_add((address - self.start) as usize + lane * self.lane_stride)
    }
}

impl Block<'_> {
    /// The region that holds an address. Outside global memory, it may be one that is only near.
    #[inline(always)]
    pub(super) fn region(&mut self, addressing: Addressing, address: u64) -> Region {
        let generic = |window| {
            addressing == Addressing::Generic && address::within(window, address).is_some()
        };
        match addressing {
            Addressing::Shared => self.shared_region(0, address),
            Addressing::Local => self.local_region(0, address),
            _ if generic(SHARED_WINDOW) => self.shared_region(SHARED_WINDOW, address),
            _ if generic(LOCAL_WINDOW) => self.local_region(LOCAL_WINDOW, address),
            _ => self.worker.mapped.find(address, self.grid.memory).unwrap_or(Region::NONE),
        }
    }

    /// Leaves the region for an address in `region`, unless the one there holds it.
    #[inline(always)]
    pub(super) fn locate(&mut self, transfer: &Transfer, address: u64, region: &mut Region) {
        if !region.holds(address, 0) {
            *region = self.region(transfer.addressing, address);
        }
    }

    #[inline(always)]
    fn shared_region(&self, window: u64, address: u64) -> Region {
        let variable = address::shared_variable(address - window).unwrap_or(usize::MAX);
        let Some(&(offset, size)) = self.shared.variables.get(variable) else {
            return Region::NONE;
        };
        Region {
            start: window + address::shared(variable),
            size: size as u64,
            host: self.shared.bytes.start().wrapping_add(offset),
            lane_stride: 0,
            is_writable: true,
            owner: Owner::Shared { variable: variable as u32, offset: offset as u32 },
        }
    }

    fn local_region(&self, window: u64, address: u64) -> Region {
        let Some(area) = Area::nearest(address - window) else { return Region::NONE };
        let start = window + area.address();
        let Area::Frame { depth, params } = area else {
            let size = self.grid.launch.params.len() as u64;
            let host = self.grid.arguments.as_ptr().cast_mut().cast();
            return Region { start, size, host, owner: Owner::Arguments, ..Region::NONE };
        };
        let mut callers = std::iter::successors(Some(self.frame), |&frame| {
            Some(self.frames[frame].caller?.frame)
        });
        let Some(index) = callers.find(|&frame| self.frames[frame].depth == depth) else {
            return Region::NONE;
        };
        let memory = if params { &self.frames[index].params } else { &self.frames[index].locals };
        Region {
            start,
            size: memory.size as u64,
            host: memory.start(),
            lane_stride: memory.stride,
            is_writable: true,
            owner: Owner::Frame { frame: index as u32, params },
        }
    }

    /// Describes an address, given the region that was found for it.
    #[cold]
    pub(super) fn place(&self, region: &Region, address: u64) -> Placement {
        let (space, name) = match region.owner {
            Owner::Nobody | Owner::Global(_) => return self.grid.memory.place(address),
            Owner::Shared { variable, .. } => {
                (Space::Shared, &self.grid.kernel.code.shared[variable as usize].name)
            }
            Owner::Frame { frame, params } => (
                if params { Space::Param } else { Space::Local },
                &self.frames[frame as usize].function.name,
            ),
            Owner::Arguments => (Space::Param, &self.frames[0].function.name),
        };
        let offset = address.wrapping_sub(region.start) as i64;
        // The builder numbers the copies of a static, as in `TILE$01`.
        let name = name.split("$0").next().unwrap_or(name).replace('$', "::");
        Placement::OnChip { space, name, size: region.size, offset }
    }

    /// Checks one lane's access to the region that was found for it.
    #[inline(always)]
    pub(super) fn admit(
        &self,
        region: &Region,
        lane: usize,
        address: u64,
        size: u64,
        access: Access,
    ) -> Result {
        let place = || self.place(region, address);
        if !region.holds(address, size) {
            fault(lane, FindingKind::IllegalAddress { access, size, place: place() })
        } else if address & (size - 1) != 0 {
            fault(lane, FindingKind::Misaligned { access, size, place: place() })
        } else {
            Ok(())
        }
    }
}
