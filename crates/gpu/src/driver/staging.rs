//! The pinned blocks that a device keeps for its async downloads.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use cust::memory;

use crate::driver::context::lock;
use crate::driver::signal::Signal;
use crate::error::{Check, Fallible};

/// Sizes are rounded up to this, so that blocks fit more downloads.
const GRAIN: usize = 4 << 10;
/// Idle blocks beyond this many bytes are freed, when none of them fits.
const MAX_IDLE_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(crate) struct Block {
    pub address: u64,
    size: usize,
    /// Fires once the latest copy into it is over.
    pub filled: Option<Arc<Signal>>,
}

impl Block {
    fn is_idle(&self) -> bool {
        self.filled.as_ref().is_none_or(|signal| signal.has_fired())
    }

    fn free(self) -> Fallible {
        // SAFETY: the block is pinned memory, and the callers free it only when no copy is left.
        unsafe { memory::cuda_free_locked(self.address as *mut u8) }.check()
    }
}

/// The blocks that no future holds.
#[derive(Default)]
pub(crate) struct Staging(Mutex<Blocks>);

#[derive(Default)]
struct Blocks {
    /// By size and address.
    idle: BTreeMap<(usize, u64), Block>,
    idle_bytes: usize,
    /// Those whose future was dropped before the copy was over, oldest first.
    busy: VecDeque<Block>,
}

impl Blocks {
    fn put(&mut self, block: Block) {
        if block.is_idle() {
            self.idle_bytes += block.size;
            self.idle.insert((block.size, block.address), block);
        } else {
            self.busy.push_back(block);
        }
    }

    /// The smallest idle block of at least `size` bytes.
    fn take(&mut self, size: usize) -> Option<Block> {
        let (_, block) = self.idle.extract_if((size, 0).., |_, _| true).next()?;
        self.idle_bytes -= block.size;
        Some(block)
    }
}

impl Staging {
    pub fn put(&self, block: Block) {
        lock(&self.0).put(block);
    }

    /// A block of at least `size` bytes. If none is idle, `pin` allocates one.
    pub fn take(&self, size: usize, pin: impl FnOnce(usize) -> Fallible<u64>) -> Fallible<Block> {
        let mut blocks = lock(&self.0);
        // A block that is still busy goes to the back, so that one slow stream holds up no other's.
        while let Some(block) = blocks.busy.pop_front() {
            let was_busy = !block.is_idle();
            blocks.put(block);
            if was_busy {
                break;
            }
        }
        if let Some(block) = blocks.take(size) {
            return Ok(block);
        }
        let too_many = || (blocks.idle_bytes > MAX_IDLE_BYTES).then(|| blocks.take(0))?;
        let spare: Vec<Block> = std::iter::from_fn(too_many).collect();
        drop(blocks);
        free(spare)?;
        let size = size.next_multiple_of(GRAIN);
        Ok(Block { address: pin(size)?, size, filled: None })
    }

    /// For a device whose streams are all gone, and so have been waited for.
    pub fn free_all(&mut self) -> Fallible {
        let Blocks { idle, busy, .. } = std::mem::take(&mut *lock(&self.0));
        free(idle.into_values().chain(busy).collect())
    }
}

/// Frees every block, whatever fails.
fn free(blocks: Vec<Block>) -> Fallible {
    blocks.into_iter().map(Block::free).fold(Ok(()), Fallible::and)
}
