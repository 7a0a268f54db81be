//! What a kernel needs of a multiprocessor, and so how many of its threads run at once.

use cust::sys::{self, CUfunction_attribute as Attribute};

use crate::device::Device;
use crate::error::{Check, Result, require};
use crate::module::{Function, attribute};

/// The threads in a warp, which is the unit that a multiprocessor holds.
const WARP: usize = 32;

/// A loaded kernel, to ask about. The simulator cannot know how many registers a GPU's compiler
/// would use, so its answers follow from threads, shared memory and declared bounds alone.
#[derive(Debug, Clone)]
pub struct Kernel {
    device: Device,
    pub(crate) function: Function,
}

/// How well blocks of one size fill the device.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The threads in a block.
    pub block: usize,
    /// The blocks that one multiprocessor holds at a time.
    pub blocks_per_multiprocessor: usize,
    /// The blocks that the whole device holds at a time: the smallest grid that fills it.
    pub resident_blocks: usize,
    /// The share of a multiprocessor's warps that those blocks have, from 0 to 1.
    pub fraction: f64,
}

impl Device {
    /// The loaded kernel of a Rust function: `device.kernel(kernels_gpu::vector_add)`.
    #[track_caller]
    pub fn kernel<F: Copy>(&self, _function: F) -> Result<Kernel> {
        let function = self.run(|| self.function(std::any::type_name::<F>()))?;
        Ok(Kernel { device: self.clone(), function })
    }
}

impl Kernel {
    /// The most threads that a block can have.
    pub fn max_threads(&self) -> usize {
        self.function.usual().max_threads
    }

    /// The bytes of shared memory that a block has besides those that a [`Shape`](super::Shape) gives it.
    pub fn static_shared_bytes(&self) -> usize {
        self.function.usual().static_shared + self.function.signature.tile_bytes
    }

    /// The registers that a thread uses.
    #[track_caller]
    pub fn registers(&self) -> Result<usize> {
        self.device
            .run(|| attribute(self.function.usual().raw, Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS))
    }

    /// The occupancy of blocks of `block` threads and `shared_bytes` of dynamic shared memory.
    #[track_caller]
    pub fn occupancy(&self, block: usize, shared_bytes: usize) -> Result<Occupancy> {
        let (name, form) = (self.function.name, self.function.usual());
        let limits = self.device.properties();
        let shared_bytes = shared_bytes.saturating_add(self.function.signature.tile_bytes);
        self.device.run(|| {
            require!(block > 0, "a block has at least one thread");
            form.admit(name, block, shared_bytes, limits)?;
            let blocks = form.blocks_per_multiprocessor(block, shared_bytes)?;
            let held = blocks * block.next_multiple_of(WARP);
            Ok(Occupancy {
                block,
                blocks_per_multiprocessor: blocks,
                resident_blocks: blocks * limits.multiprocessors,
                fraction: held as f64 / limits.threads_per_multiprocessor as f64,
            })
        })
    }

    /// The block size with the highest occupancy, and the largest among equals. That is a good
    /// place to start, though not always the fastest.
    #[track_caller]
    pub fn best_block(&self, shared_bytes: usize) -> Result<Occupancy> {
        let (name, form) = (self.function.name, self.function.usual());
        let block = self.device.run(|| {
            let shared = shared_bytes.saturating_add(self.function.signature.tile_bytes);
            form.admit(name, 1, shared, self.device.properties())?;
            let (mut grid, mut block, raw) = (0, 0, form.raw);
            // SAFETY: the function's module is loaded, and the pointers outlive the call.
            unsafe {
                sys::cuOccupancyMaxPotentialBlockSize(&mut grid, &mut block, raw, None, shared, 0)
            }
            .check()?;
            require!(block > 0, "no block of kernel `{name}` fits the device");
            Ok(block as usize)
        })?;
        self.occupancy(block, shared_bytes)
    }
}
