//! What the code that `#[kernel]` and `uses!` generate calls.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr::NonNull;

use plain_data::Plain;

pub use crate::address::{alignment, assume_aligned};
use crate::block::Words;
pub use crate::layout::Layout;
pub use crate::part::Part;
pub use crate::rule::{Passed, Sharing};
use crate::tile::Slots;
use crate::{Block, Out, Rule, SharedAtomic, Tile, View, shared};

/// The shared memory that a kernel can declare. More must be dynamic, which the launch asks for.
const STATIC_SHARED: usize = 48 << 10;

/// A local of the entry's. What borrows it cannot outlive the thread.
pub type Scope = Cell<()>;

#[inline(always)]
pub fn within<'a, T: ?Sized>(_: &'a Scope, reference: &'a T) -> &'a T {
    reference
}

/// A parameter that has axes, for `#[shape]` to name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no shape: only views, outputs and slices do"
)]
pub trait Shaped: Sized {
    type Element;
    const AXES: usize;

    fn length(&mut self, axis: usize) -> usize;

    /// Lets the optimiser see that two axes have one length, so that one test serves both.
    ///
    /// # Safety
    /// The axis has this length already.
    unsafe fn set_length(&mut self, axis: usize, length: usize);
}

impl<T> Shaped for &[T] {
    type Element = T;
    const AXES: usize = 1;

    #[inline(always)]
    fn length(&mut self, _: usize) -> usize {
        self.len()
    }

    #[inline(always)]
    unsafe fn set_length(&mut self, _: usize, length: usize) {
        // SAFETY: the caller's promise.
        *self = unsafe { core::slice::from_raw_parts(self.as_ptr(), length) };
    }
}

impl<T, const N: usize> Shaped for View<'_, T, N> {
    type Element = T;
    const AXES: usize = N;

    #[inline(always)]
    fn length(&mut self, axis: usize) -> usize {
        self.layout.shape[4 - N + axis]
    }

    #[inline(always)]
    unsafe fn set_length(&mut self, axis: usize, length: usize) {
        self.layout.shape[4 - N + axis] = length;
    }
}

impl<T, By: Rule> Shaped for Out<'_, T, By> {
    type Element = T;
    const AXES: usize = By::AXES;

    #[inline(always)]
    fn length(&mut self, axis: usize) -> usize {
        if By::AXES == 1 { self.len } else { self.layout.shape[4 - By::AXES + axis] }
    }

    #[inline(always)]
    unsafe fn set_length(&mut self, axis: usize, length: usize) {
        if By::AXES == 1 {
            self.len = length;
        }
        if By::AXES > 1 || By::SHARING.has_parts() {
            self.layout.shape[4 - By::AXES + axis] = length;
        }
    }
}

/// Names the entry's parameters for an [`Out`].
pub trait Output {
    type Layout;
    type Part;
}

impl<T, By: Rule> Output for Out<'_, T, By> {
    type Layout = By::Layout;
    type Part = By::Part;
}

/// # Safety
/// The host lends the elements of this layout for the launch, and nothing writes them but as a `&T`
/// allows.
#[inline(always)]
pub unsafe fn view<T, const N: usize>(
    _: &Scope,
    first: *const T,
    layout: Layout,
) -> View<'_, T, N> {
    const { assert!(1 <= N && N <= 4, "a view has 1 to 4 axes") };
    View { first, layout: layout.known(N), marker: PhantomData }
}

/// # Safety
/// The launch has checked its shape against `By`, and lends these elements, which all differ, to this
/// parameter alone. Each thread calls this once for it.
#[inline(always)]
pub unsafe fn out<T: Plain, By: Rule>(
    _: &Scope,
    first: NonNull<T>,
    [len, width, height]: [usize; 3],
    layout: By::Layout,
    part: By::Part,
) -> Out<'_, T, By> {
    const { assert!(1 <= By::AXES && By::AXES <= 4, "an output has 1 to 4 axes") };
    let flat = Layout { shape: [1, 1, len, 1], strides: [0, 0, 1, 1] };
    let Layout { shape: [a, b, ..], strides } = layout.get().unwrap_or(flat);
    // The builder can follow a kernel's tests of these two, since they are parameters of their own.
    let mut layout = Layout { shape: [a, b, height, width], strides };
    if const { By::SHARING.has_parts() } {
        layout = layout.known(By::AXES);
    }
    Out { first: first.as_ptr(), len, layout, part: part.get(), marker: PhantomData }
}

/// # Safety
/// The block has this size. Each of its threads calls this, then [`tile`] for each tile, and then
/// [`Block::sync`], before any code of the kernel's. `part` is what the outputs have.
#[inline(always)]
pub unsafe fn block<const X: usize, const Y: usize>(part: Option<Part>) -> Block<X, Y> {
    Block { part, marker: PhantomData }
}

/// Gives a [`Tile`]'s size.
pub trait InShared {
    const BYTES: usize;
}

impl<T, const W: usize, const H: usize, const PAD: usize> InShared for Tile<'_, T, W, H, PAD> {
    const BYTES: usize = size_of::<Slots<T, W, H, PAD>>();
}

/// The dynamic shared memory for tiles of so many bytes: none, if they fit in the static beside the
/// words of a reduction.
pub const fn dynamic_bytes(tiles: usize) -> usize {
    if tiles + 8 * size_of::<Words>() <= STATIC_SHARED { 0 } else { tiles }
}

macro_rules! tiles {
    ($($(#[$docs:meta])* fn $name:ident<$(const $id:ident)?>($($offset:ident)?) = $slots:expr;)*) => {$(
        $(#[$docs])*
        #[inline(always)]
        pub unsafe fn $name<
            T: Zeroed<Via>,
            Via,
            const W: usize,
            const H: usize,
            const PAD: usize,
            const X: usize,
            const Y: usize,
            $(const $id: usize)?
        >(_: &Scope, block: Block<X, Y>, $($offset: usize)?) -> Tile<'_, T, W, H, PAD> {
            // SAFETY: the caller's promise, and `Zeroed`'s.
            unsafe { Tile::new(block, $slots) }
        }
    )*};
}

tiles! {
    /// # Safety
    /// As for [`block`], and each tile has an `ID` of its own.
    fn tile<const ID>() = shared::<_, ID>();

    /// # Safety
    /// As for [`block`], and the dynamic shared memory from `offset` on has room for this tile alone.
    fn dynamic_tile<>(offset) = {
        const { assert!(align_of::<T>() <= 16, "large tiles are aligned to 16 bytes at most") };
        cuda_std::shared::dynamic_shared_mem::<u8>().add(offset).cast()
    };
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
    message = "`#[kernel]` cannot see that this is a `{Self}`",
    label = "write this type with no alias"
)]
pub trait RawParameter {}

macro_rules! never_plain_values {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> $type {
            #[doc(hidden)]
            pub fn kernel_parameters_must_be_copy() where Self: RawParameter {}
        }
    )*};
}

never_plain_values! {
    [const X: usize, const Y: usize] Block<X, Y>;
    [T, const W: usize, const H: usize, const PAD: usize] Tile<'_, T, W, H, PAD>;
    [T, By] Out<'_, T, By>;
    [T, const N: usize] View<'_, T, N>;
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
