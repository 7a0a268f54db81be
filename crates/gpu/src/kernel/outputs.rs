//! The arguments for a kernel's `Out`.

use gpu_kernel::entry::{Layout, Sharing};
use gpu_kernel::{Axes, Element, Out, Rule, Stride};

use crate::Plain;
use crate::kernel::arg::{Arg, Encoded, Kind, Output, Region};
use crate::memory::{Buffer, SliceMut, Span, ViewMut};

#[inline]
fn output<By: Rule>(layout: Layout) -> Kind {
    Kind::Output(Output { sharing: By::SHARING, len: layout.elements(), layout })
}

#[inline]
fn view<'a, T, By: Rule, const N: usize>(view: &ViewMut<'a, T, N>) -> Encoded<'a> {
    let mut arg = Encoded::view::<Out<'_, T, By>, T, N>(view, true, output::<By>(view.layout));
    if By::SHARING == Sharing::Row && !view.is_empty() && !view.layout.has_whole_rows() {
        arg.flaw = Some("has rows whose elements lie apart, so they are not slices");
    }
    arg
}

#[inline]
fn rows<T, By: Rule>(span: Span<'_>, width: usize) -> Encoded<'_> {
    let height = span.len.checked_div(width).unwrap_or(0);
    let layout = Layout { shape: [1, 1, height, width], strides: [0, 0, width as isize, 1] };
    let mut arg = Encoded::new::<Out<'_, T, By>, T>(Region::of(span, true), output::<By>(layout));
    arg.flaw =
        (width * height != span.len).then_some("is not a whole number of rows of that width");
    arg
}

/// Each row is `[generics] argument, rule, |it| its encoding;`.
macro_rules! outputs {
    ($([$($generics:tt)*] $arg:ty, $by:ty, |$it:pat_param| $encoded:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Plain, $($generics)*> Arg<Out<'_, T, $by>> for $arg {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                let $it = self;
                $encoded
            }
        }
    )*};
}

/// Each row is `[generics] buffer, |it| its span;`.
macro_rules! buffers {
    ($([$($generics:tt)*] $buffer:ty, |$it:ident| $span:expr;)*) => {$(
        outputs! {
            [$($generics)*] $buffer, Element, |$it| rows::<T, Element>($span, 1);
            [$($generics)*] $buffer, Stride, |$it| rows::<T, Stride>($span, 1);
            [By: Axes<2>, $($generics)*] ($buffer, usize), By, |($it, width)| rows::<T, By>($span, *width);
        }
    )*};
}

buffers! {
    [M] &mut Buffer<T, M>, |it| it.span();
    [] SliceMut<'_, T>, |it| it.span;
    [] &mut SliceMut<'_, T>, |it| it.span;
}

outputs! {
    [const N: usize, By: Axes<N, Layout = Layout>] ViewMut<'_, T, N>, By, |it| view::<T, By, N>(it);
    [const N: usize, By: Axes<N, Layout = Layout>] &mut ViewMut<'_, T, N>, By, |it| view::<T, By, N>(it);
}
