//! Shared memory. [`crate::block`] has the rule by which it is written.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use cuda_std::atomic::{AtomicF32, AtomicF64};
use plain_data::Plain;

use crate::block::barrier;
use crate::{Block, hints};

/// `W` by `H` values in a block's shared memory, which start as zeros. It is a safe kernel's
/// parameter, beside a [`Block`], and the host passes nothing for it.
///
/// Its size is free of the block's, so a tile with a halo is only a larger one. It holds plain
/// data, which the block fills and then reads, or [atomics](Self::atomics). `PAD` unused values
/// follow each row, to put the values of a column in different banks.
#[derive(Debug)]
pub struct Tile<'a, T, const W: usize, const H: usize = 1, const PAD: usize = 0> {
    slots: *mut T,
    marker: PhantomData<&'a T>,
}

/// Aligned, so that neighbouring values can be loaded together.
#[repr(C, align(16))]
pub(crate) struct Slots<T, const W: usize, const H: usize, const PAD: usize>(
    [([T; W], [T; PAD]); H],
);

impl<T, const W: usize, const H: usize, const PAD: usize> Tile<'_, T, W, H, PAD> {
    /// # Safety
    /// As for [`entry::tile`](crate::entry::tile). The memory is this tile's alone, and zeros are a `T`.
    #[inline(always)]
    pub(crate) unsafe fn new<const X: usize, const Y: usize>(
        block: Block<X, Y>,
        slots: *mut Slots<T, W, H, PAD>,
    ) -> Self {
        let slots = slots.cast::<T>();
        if hints::is_read_unfilled(slots.cast()) {
            for slot in block.stride((W + PAD) * H) {
                // SAFETY: the slot is this thread's, and nothing reads before the entry's barrier.
                unsafe { slots.add(slot).write(core::mem::zeroed()) };
            }
        }
        Self { slots, marker: PhantomData }
    }

    /// The address of slot `i`, counted row by row.
    #[inline(always)]
    fn slot(&self, i: usize) -> *mut T {
        let padding = if PAD == 0 { 0 } else { (i as u32 / W as u32) as usize * PAD };
        // SAFETY: the callers' slots exist.
        unsafe { self.slots.add(i + padding) }
    }

    /// The address of `len` values of row `y`, from column `x` on.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn address(&self, x: usize, y: usize, len: usize) -> *const T {
        assert!(len <= W && x <= W - len && y < H, "the position is outside the tile");
        // SAFETY: the slot exists.
        unsafe { self.slots.add(y * (W + PAD) + x) }
    }
}

impl<T: Plain, const W: usize, const H: usize, const PAD: usize> Tile<'_, T, W, H, PAD> {
    /// Sets each slot `i` to `value(i)`, sharing the slots out among the block's threads, and waits
    /// until all are set. `value` sees the tile's old contents.
    #[inline(always)]
    pub fn fill<const X: usize, const Y: usize>(
        &self,
        block: Block<X, Y>,
        value: impl FnMut(usize) -> T,
    ) {
        block.fill(self.with(value));
    }

    /// As [`fill`](Self::fill), with each slot's `x` and `y`.
    #[inline(always)]
    pub fn fill_2d<const X: usize, const Y: usize>(
        &self,
        block: Block<X, Y>,
        value: impl FnMut(usize, usize) -> T,
    ) {
        block.fill(self.with_2d(value));
    }

    /// What [`fill`](Self::fill) would set, for [`Block::fill`] to set along with other tiles.
    #[inline(always)]
    pub fn with(&self, mut value: impl FnMut(usize) -> T) -> impl Fill {
        Filling(self, move |i, _| value(i))
    }

    /// As [`with`](Self::with), with each slot's `x` and `y`.
    #[inline(always)]
    pub fn with_2d(&self, mut value: impl FnMut(usize, usize) -> T) -> impl Fill {
        Filling(self, move |_, (x, y)| value(x, y))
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
        unsafe { self.slot(i).read() }
    }

    /// The value in column `x` of row `y`.
    ///
    /// # Panics
    /// If there is no such slot.
    #[inline(always)]
    #[track_caller]
    pub fn get_2d(&self, x: usize, y: usize) -> T {
        // SAFETY: as for `get`.
        unsafe { self.address(x, y, 1).read() }
    }
}

impl<const X: usize, const Y: usize> Block<X, Y> {
    /// Fills several tiles with one pair of barriers, as in
    /// `block.fill((a.with(|i| ..), b.with_2d(|x, y| ..)))`. Each closure sees the old contents of all.
    #[inline(always)]
    pub fn fill(self, tiles: impl Fill) {
        // SAFETY: the writes come between two barriers.
        unsafe { tiles.write_after(self, barrier) };
        barrier();
    }
}

/// The new contents of a tile, from [`Tile::with`], or a tuple of up to four such.
///
/// # Safety
/// `write_after` does as it says, and runs only this crate's code once it has called `wait`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the new contents of tiles",
    note = "write `block.fill((a.with(|i| ..), b.with_2d(|x, y| ..)))`"
)]
#[must_use = "pass it to `block.fill`"]
pub unsafe trait Fill {
    /// Works out this thread's values, calls `wait`, and then writes them to this thread's slots.
    ///
    /// # Safety
    /// `wait` begins a write phase, which the caller ends.
    #[doc(hidden)]
    unsafe fn write_after<const X: usize, const Y: usize>(
        self,
        block: Block<X, Y>,
        wait: impl FnOnce(),
    );
}

/// A tile, and its values by a slot's number and its `(x, y)`.
struct Filling<'a, T, const W: usize, const H: usize, const PAD: usize, F>(
    &'a Tile<'a, T, W, H, PAD>,
    F,
);

// SAFETY: `through` does so.
unsafe impl<T: Plain, const W: usize, const H: usize, const PAD: usize, F> Fill
    for Filling<'_, T, W, H, PAD, F>
where
    F: FnMut(usize, (usize, usize)) -> T,
{
    #[inline(always)]
    unsafe fn write_after<const X: usize, const Y: usize>(
        self,
        block: Block<X, Y>,
        wait: impl FnOnce(),
    ) {
        // An array's length cannot be computed from the tile's, so this takes one that is enough.
        if const { W * H <= 8 * X * Y } {
            self.through::<[T; 8], X, Y>(block, wait);
        } else if const { W * H <= 32 * X * Y } {
            self.through::<[T; 32], X, Y>(block, wait);
        } else if const { W * H <= 256 * X * Y } {
            self.through::<[T; 256], X, Y>(block, wait);
        } else {
            self.through::<[[T; W]; H], X, Y>(block, wait);
        }
    }
}

impl<T: Plain, const W: usize, const H: usize, const PAD: usize, F> Filling<'_, T, W, H, PAD, F>
where
    F: FnMut(usize, (usize, usize)) -> T,
{
    /// Each thread holds all its values in a `Held` before any is written.
    #[inline(always)]
    fn through<Held, const X: usize, const Y: usize>(
        self,
        block: Block<X, Y>,
        wait: impl FnOnce(),
    ) {
        let Self(tile, mut value) = self;
        let (each, mut held) = (const { (W * H).div_ceil(X * Y) }, MaybeUninit::<Held>::uninit());
        let (held, slot) = (held.as_mut_ptr().cast::<T>(), |k| k * X * Y + block.thread());
        let position = |i: usize| match const { W == X && H == Y } {
            true => block.thread_2d(),
            false => ((i as u32 % W as u32) as usize, (i as u32 / W as u32) as usize),
        };
        for k in 0..each {
            if slot(k) < W * H {
                // SAFETY: `Held` is an array of at least `each` values.
                unsafe { held.add(k).write(value(slot(k), position(slot(k)))) };
            }
        }
        // What the closure captured may have a `Drop`, which is the user's code too.
        drop(value);
        wait();
        for k in 0..each {
            if slot(k) < W * H {
                // SAFETY: the value was set above, and the slot is this thread's.
                unsafe { tile.slot(slot(k)).write(held.add(k).read()) };
            }
        }
        hints::filled(tile.slots.cast());
    }
}

macro_rules! tuples {
    ($($first:ident $($rest:ident)+;)*) => {$(
        // SAFETY: each works out its values before the last calls `wait`.
        #[allow(non_snake_case, unused_parens)]
        unsafe impl<$first: Fill, $($rest: Fill),+> Fill for ($first, $($rest),+) {
            #[inline(always)]
            unsafe fn write_after<const X: usize, const Y: usize>(
                self,
                block: Block<X, Y>,
                wait: impl FnOnce(),
            ) {
                let ($first, $($rest),+) = self;
                // SAFETY: the caller's promise.
                unsafe { $first.write_after(block, || ($($rest),+).write_after(block, wait)) }
            }
        }
    )*};
}

tuples!(A B; A B C; A B C D;);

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
