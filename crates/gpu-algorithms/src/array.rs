//! What the algorithms take: a buffer, a slice or a view, which may have a count on the device.

use gpu::memory::{ReadOnly, Writable};
use gpu::{Buffer, Slice, SliceMut, View, ViewMut};

/// Elements for an algorithm. Those of a view are in order of their indices, with the last varying fastest.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T, Access> {
    pub(crate) view: View<'a, T, 4, Access>,
    pub(crate) count: Option<Slice<'a, u32>>,
}

/// What an algorithm reads: `&buffer`, a [`Slice`] or a [`View`].
pub type Input<'a, T> = Array<'a, T, ReadOnly>;

/// What an algorithm writes: `&mut buffer`, a [`SliceMut`] or a [`ViewMut`].
pub type Output<'a, T> = Array<'a, T, Writable>;

/// The first `count[0]` elements of an array, or all of them if it has fewer.
///
/// The GPU reads the count when the work runs. So what `select` has kept can go to the next algorithm
/// with no trip to the host, and a graph follows the count at each replay. The count holds for all the
/// call's arrays that must be as long as this one, and their later elements stay as they are.
pub fn counted<'a, T, Access>(
    array: impl Into<Array<'a, T, Access>>,
    count: impl Into<Slice<'a, u32>>,
) -> Array<'a, T, Access> {
    Array { count: Some(count.into()), ..array.into() }
}

impl<'a, T, const N: usize, Access> From<View<'a, T, N, Access>> for Array<'a, T, Access> {
    fn from(view: View<'a, T, N, Access>) -> Self {
        Self { view: view.with_four_axes(), count: None }
    }
}

const ANY_SLICE: &str = "any slice is a view of one axis";

/// Each row is `[generics] what is given => what it becomes, |it| its view;`.
macro_rules! arrays {
    ($([$($generics:tt)*] $given:ty => $array:ident, |$it:ident| $view:expr;)*) => {$(
        impl<'a, T: Copy, $($generics)*> From<$given> for $array<'a, T> {
            fn from($it: $given) -> Self {
                $view.into()
            }
        }
    )*};
}

arrays! {
    [M] &'a Buffer<T, M> => Input, |it| Slice::from(it);
    [] Slice<'a, T> => Input, |it| it.view([it.len()]).expect(ANY_SLICE);
    [] &'a SliceMut<'_, T> => Input, |it| it.as_slice();
    [const N: usize] &'a ViewMut<'_, T, N> => Input, |it| it.view();
    [M] &'a mut Buffer<T, M> => Output, |it| SliceMut::from(it);
    [] SliceMut<'a, T> => Output, |it| { let len = it.len(); it.view_mut([len]).expect(ANY_SLICE) };
    [] &'a mut SliceMut<'_, T> => Output, |it| SliceMut::from(it);
    [const N: usize] &'a mut ViewMut<'_, T, N> => Output, |it| it.view_mut();
}
