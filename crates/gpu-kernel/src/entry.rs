//! What the code that `#[kernel]` and `uses!` generate calls.

use core::cell::Cell;
use core::marker::PhantomData;

use plain_data::Plain;

use crate::{Block, Out, SharedAtomic, Tile};

/// A local of the entry's. What borrows it cannot outlive the thread.
pub type Scope = Cell<()>;

#[inline(always)]
pub fn within<'a, T: ?Sized>(_: &'a Scope, reference: &'a T) -> &'a T {
    reference
}

/// Names an [`Out`]'s element.
pub trait Output {
    type Element;
}

impl<T, By> Output for Out<'_, T, By> {
    type Element = T;
}

/// # Safety
/// The launch has checked its shape against `By`, and lends these `width * height` elements to
/// this parameter alone. Each thread calls this once for it.
#[inline(always)]
pub unsafe fn out<T: Plain, By>(
    _: &Scope,
    start: *mut T,
    len: usize,
    width: usize,
    height: usize,
) -> Out<'_, T, By> {
    // SAFETY: even an empty buffer has an address. This spares `mine`'s `Option` a test for null.
    unsafe { core::hint::assert_unchecked(!start.is_null()) };
    Out { start, len, width, height, marker: PhantomData }
}

/// # Safety
/// The block has this size. Each of its threads calls this, then [`tile`] for each tile, and then
/// [`start`], before any code of the kernel's.
#[inline(always)]
pub unsafe fn block<const X: usize, const Y: usize>() -> Block<X, Y> {
    // SAFETY: the caller's promise.
    unsafe { Block::new() }
}

/// # Safety
/// As for [`block`], and each tile has an `ID` of its own.
#[inline(always)]
pub unsafe fn tile<
    T: Zeroed<Via>,
    Via,
    const W: usize,
    const H: usize,
    const X: usize,
    const Y: usize,
    const ID: usize,
>(
    _: &Scope,
    block: Block<X, Y>,
) -> Tile<'_, T, W, H> {
    // SAFETY: the caller's promise, and `Zeroed`'s.
    unsafe { Tile::new::<X, Y, ID>(block) }
}

/// Waits until shared memory has been zeroed.
///
/// # Safety
/// As for [`block`].
#[inline(always)]
pub unsafe fn start<const X: usize, const Y: usize>(_: Block<X, Y>) {
    crate::block::barrier();
}

/// What a tile can hold. `Via` only keeps the implementations apart.
///
/// # Safety
/// Zeros are a value of it.
#[diagnostic::on_unimplemented(message = "a `Tile` holds plain data or an atomic, not `{Self}`")]
pub unsafe trait Zeroed<Via> {}

// SAFETY: any bytes are a value.
unsafe impl<T: Plain> Zeroed<()> for T {}
// SAFETY: `SharedAtomic` promises it.
unsafe impl<T: SharedAtomic> Zeroed<bool> for T {}

/// Nothing has it. `#[kernel]` asks it of the types below where it takes them for plain values.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is only for safe kernels",
    label = "remove `unsafe` from the kernel, and write this type with no alias",
    note = "an `unsafe fn` kernel has `*mut T` for an `Out`, `cuda_std::thread` for a `Block`, and \
            `gpu_kernel::shared` for a `Tile`"
)]
pub trait RawParameter {}

macro_rules! only_for_safe_kernels {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            #[doc(hidden)]
            pub fn kernel_parameters_must_be_copy() where Self: RawParameter {}
        }
    )*};
}

only_for_safe_kernels! {
    [const X: usize, const Y: usize] Block<X, Y>;
    [T, const W: usize, const H: usize] Tile<'_, T, W, H>;
    [T, By] Out<'_, T, By>;
}

/// `false`, which the GPU's compiler does not know until it has collected what follows.
#[inline(always)]
pub fn never() -> bool {
    cfg!(target_os = "cuda") && core::hint::black_box(false)
}

/// Stands for an argument of a call that is never made.
#[inline(never)]
pub fn any<T>() -> T {
    unreachable!()
}

/// Tells apart two instances of a kernel that have one name.
#[cfg(target_os = "cuda")]
pub const fn type_id<T>(_: &T) -> core::any::TypeId {
    core::intrinsics::type_id::<T>()
}

#[cfg(target_os = "cuda")]
pub use portable::IsPortable;

// In a file of its own, since stable Rust warns of this syntax even where it is configured out.
#[cfg(target_os = "cuda")]
mod portable;
