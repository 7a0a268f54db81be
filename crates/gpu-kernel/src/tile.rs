//! Shared memory. [`crate::block`] has the rule by which it is written.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use cuda_std::atomic::{AtomicF32, AtomicF64};
use plain_data::Plain;

use crate::{Block, shared};

/// `W` by `H` values in a block's shared memory, which start as zeros. It is a safe kernel's
/// parameter, beside a [`Block`], and the host passes nothing for it.
///
/// Its size is free of the block's, so a tile with a halo is only a larger one. It holds plain
/// data, which the block fills and then reads, or [atomics](Self::atomics).
#[derive(Debug)]
pub struct Tile<'a, T, const W: usize, const H: usize = 1> {
    slots: *mut T,
    marker: PhantomData<&'a T>,
}

/// Aligned, so that neighbouring values can be loaded together.
#[repr(C, align(16))]
struct Slots<T, const W: usize, const H: usize>([[T; W]; H]);

impl<T, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// # Safety
    /// As for [`entry::tile`](crate::entry::tile), and zeros are a `T`.
    #[inline(always)]
    pub(crate) unsafe fn new<const X: usize, const Y: usize, const ID: usize>(
        block: Block<X, Y>,
    ) -> Self {
        let slots = shared::<Slots<T, W, H>, ID>().cast::<T>();
        for slot in block.stride(W * H) {
            // SAFETY: the slot is this thread's, and nothing reads before the entry's barrier.
            unsafe { slots.add(slot).write(core::mem::zeroed()) };
        }
        Self { slots, marker: PhantomData }
    }
}

impl<T: Plain, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// Sets each slot `i` to `value(i)`, sharing the slots out among the block's threads, and waits
    /// until all are set. `value` sees the tile's old contents.
    #[inline(always)]
    pub fn fill<const X: usize, const Y: usize>(
        &self,
        block: Block<X, Y>,
        value: impl FnMut(usize) -> T,
    ) {
        // An array's length cannot be computed from the tile's, so this takes one that is enough.
        if const { W * H <= 8 * X * Y } {
            self.fill_through::<[T; 8], X, Y>(block, value);
        } else if const { W * H <= 32 * X * Y } {
            self.fill_through::<[T; 32], X, Y>(block, value);
        } else if const { W * H <= 256 * X * Y } {
            self.fill_through::<[T; 256], X, Y>(block, value);
        } else {
            self.fill_through::<[[T; W]; H], X, Y>(block, value);
        }
    }

    /// Each thread holds all its values in a `Held` before any is written.
    #[inline(always)]
    fn fill_through<Held, const X: usize, const Y: usize>(
        &self,
        block: Block<X, Y>,
        mut value: impl FnMut(usize) -> T,
    ) {
        let (each, mut held) = (const { (W * H).div_ceil(X * Y) }, MaybeUninit::<Held>::uninit());
        let (held, slot) = (held.as_mut_ptr().cast::<T>(), |k| k * X * Y + block.thread());
        for k in 0..each {
            if slot(k) < W * H {
                // SAFETY: `Held` is an array of at least `each` values.
                unsafe { held.add(k).write(value(slot(k))) };
            }
        }
        block.write_phase(|| {
            for k in 0..each {
                if slot(k) < W * H {
                    // SAFETY: the value was set above, and the slot is this thread's.
                    unsafe { self.slots.add(slot(k)).write(held.add(k).read()) };
                }
            }
        });
    }

    /// As [`fill`](Self::fill), with each slot's `x` and `y`.
    #[inline(always)]
    pub fn fill_2d<const X: usize, const Y: usize>(
        &self,
        block: Block<X, Y>,
        mut value: impl FnMut(usize, usize) -> T,
    ) {
        self.fill(block, |i| {
            if const { W == X && H == Y } {
                let (x, y) = block.thread_2d();
                value(x, y)
            } else {
                value((i as u32 % W as u32) as usize, (i as u32 / W as u32) as usize)
            }
        });
    }

    /// The value in slot `i`, counted row by row.
    ///
    /// # Panics
    /// If there is no such slot.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, i: usize) -> T {
        assert!(i < W * H, "the index is outside the tile");
        // SAFETY: the slot exists and has been written, and this is not a write phase.
        unsafe { self.slots.add(i).read() }
    }

    /// The value in column `x` of row `y`.
    ///
    /// # Panics
    /// If there is no such slot.
    #[inline(always)]
    #[track_caller]
    pub fn get_2d(&self, x: usize, y: usize) -> T {
        assert!(x < W && y < H, "the position is outside the tile");
        self.get(y * W + x)
    }
}

impl<T: SharedAtomic, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// All the slots, row by row. [`Block::sync`] waits for the other threads' operations.
    #[inline(always)]
    pub fn atomics(&self) -> &[T] {
        // SAFETY: the slots have been zeroed, and are changed only atomically.
        unsafe { core::slice::from_raw_parts(self.slots, W * H) }
    }
}

/// An atomic type that a [`Tile`] can hold.
///
/// # Safety
/// Zeros are a value of it, it is not `Plain`, and it is changed only atomically.
pub unsafe trait SharedAtomic: Sync {}

macro_rules! shared_atomics {
    ($($atomic:ty)*) => {$(
        // SAFETY: it is an atomic number.
        unsafe impl SharedAtomic for $atomic {}
    )*};
}

shared_atomics!(AtomicU32 AtomicI32 AtomicU64 AtomicI64 AtomicF32 AtomicF64);
