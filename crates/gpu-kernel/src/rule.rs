//! The rules by which an [`Out`](crate::Out) is shared out, and what a launch needs to know of each.

use crate::layout::Layout;
use crate::part::Part;

/// A thread for each element, of 2³² at most.
#[derive(Debug)]
pub enum Element {}

/// As many threads as the device holds at a time, each taking many elements.
#[derive(Debug)]
pub enum Stride {}

/// A thread for each element of an image, which it knows as `(x, y)`.
#[derive(Debug)]
pub enum Pixel {}

/// A thread for each element of a view of `N` axes.
#[derive(Debug)]
pub enum Each<const N: usize> {}

/// A thread for each cell of a 3D grid, which it knows as `[z, y, x]`.
pub type Voxel = Each<3>;

/// A thread for each row.
#[derive(Debug)]
pub enum Row {}

/// A warp for each row. A row lies along the last of the `N` axes, and rows are numbered in row-major
/// order.
#[derive(Debug)]
pub enum WarpRow<const N: usize = 2> {}

/// As [`WarpRow`], with a block for each. With a width of 1, that is one value for each block.
#[derive(Debug)]
pub enum BlockRow<const N: usize = 2> {}

/// A thread for each patch of `R` rows and `C` columns. Of the `N` axes, all but the last two are
/// batch axes.
#[derive(Debug)]
pub enum Patch<const R: usize, const C: usize, const N: usize = 2> {}

/// As [`Patch`], with a warp for each, whose lanes hold it as tensor cores do. `R` and `C` are
/// multiples of 8.
#[derive(Debug)]
pub enum WarpPatch<const R: usize, const C: usize, const N: usize = 2> {}

/// A rule, as the launch sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Sharing {
    Element,
    Stride,
    Pixel,
    Row,
    WarpRow,
    BlockRow,
    /// Columns go along the launch's x, rows along y, and the other axes along z.
    Patches {
        axes: usize,
        rows: usize,
        columns: usize,
        lanes: usize,
    },
}

impl Sharing {
    /// Whether such an output can be any view, and takes a [`Part`].
    pub const fn has_parts(self) -> bool {
        !matches!(self, Self::Element | Self::Stride | Self::Row)
    }
}

/// The second parameter of an [`Out`](crate::Out).
///
/// # Safety
/// In a launch that suits `SHARING`, the rule's `mine` gives no element to two threads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a way to share out an `Out`",
    note = "`gpu_kernel::Out` lists the rules"
)]
pub unsafe trait Rule {
    #[doc(hidden)]
    const SHARING: Sharing;
    #[doc(hidden)]
    const AXES: usize;
    /// The entry's last two parameters. `()` takes no room, for a rule that has no need of one.
    #[doc(hidden)]
    type Layout: Passed<Layout>;
    #[doc(hidden)]
    type Part: Passed<Part>;
}

/// A [`Rule`] for outputs of `N` axes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot share out a view whose number of axes is {N}",
    note = "`matmul` and other patches need two or three axes, so give a vector the shape `[k, 1]`"
)]
pub trait Axes<const N: usize>: Rule {}

/// A `T`, or nothing.
#[doc(hidden)]
pub trait Passed<T>: Copy {
    fn get(self) -> Option<T>;
}

impl<T> Passed<T> for () {
    #[inline(always)]
    fn get(self) -> Option<T> {
        None
    }
}

macro_rules! passed {
    ($($type:ty),*) => {$(
        impl Passed<$type> for $type {
            #[inline(always)]
            fn get(self) -> Option<Self> {
                Some(self)
            }
        }
    )*};
}

passed!(Layout, Part);

const fn patches(axes: usize, rows: usize, columns: usize, lanes: usize) -> Sharing {
    assert!(axes > 1 || rows * columns == 1, "an output of patches has at least 2 axes");
    assert!(rows > 0 && columns > 0, "a patch has at least one row and one column");
    let is_whole = lanes == 1 || (rows.is_multiple_of(8) && columns.is_multiple_of(8));
    assert!(is_whole, "the sides of a `WarpPatch` are multiples of 8");
    Sharing::Patches { axes, rows, columns, lanes }
}

/// Each row is `[constants] rule, axes, layout, part, sharing;`.
macro_rules! rules {
    ($([$($constant:ident)*] $rule:ty, $axes:tt, $layout:ty, $part:ty, $sharing:expr;)*) => {$(
        // SAFETY: each `mine` has its argument.
        unsafe impl<$(const $constant: usize),*> Rule for $rule {
            const SHARING: Sharing = $sharing;
            const AXES: usize = $axes;
            type Layout = $layout;
            type Part = $part;
        }

        impl<$(const $constant: usize),*> Axes<$axes> for $rule {}
    )*};
}

rules! {
    [] Element, 1, (), (), Sharing::Element;
    [] Stride, 1, (), (), Sharing::Stride;
    [] Row, 2, Layout, (), Sharing::Row;
    [] Pixel, 2, Layout, Part, Sharing::Pixel;
    [N] WarpRow<N>, N, Layout, Part, Sharing::WarpRow;
    [N] BlockRow<N>, N, Layout, Part, Sharing::BlockRow;
    [N] Each<N>, N, Layout, Part, patches(N, 1, 1, 1);
    [R C N] Patch<R, C, N>, N, Layout, Part, patches(N, R, C, 1);
    [R C N] WarpPatch<R, C, N>, N, Layout, Part, patches(N, R, C, 32);
}
