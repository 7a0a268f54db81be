//! Launches of safe kernels: their outputs, and the checks that `gpu-kernel` relies on.

use gpu_kernel::{BlockRow, Element, Out, Pixel, Row, Stride};

use crate::Plain;
use crate::error::{Fallible, require};
use crate::kernel::arg::{By, Encoded, Region, Rows};
use crate::kernel::{Arg, Shape};
use crate::memory::{Buffer, SliceMut};
use crate::module::Function;

/// Each row is `[generics] buffer, |it| its span;`.
macro_rules! outputs {
    ($($generics:tt $buffer:ty, |$it:ident| $span:expr;)*) => {$(
        outputs!(@one $generics Element, $buffer, |$it| ($span, 1));
        outputs!(@one $generics Stride, $buffer, |$it| ($span, 1));
        outputs!(@rows $generics Pixel, $buffer, |$it| $span);
        outputs!(@rows $generics Row, $buffer, |$it| $span);
        outputs!(@rows $generics BlockRow, $buffer, |$it| $span);
    )*};
    (@rows $generics:tt $by:ident, $buffer:ty, |$it:ident| $span:expr) => {
        outputs!(@one $generics $by, ($buffer, usize), |pair| {
            let ($it, width) = pair;
            ($span, *width)
        });
    };
    (@one [$($generics:tt)*] $by:ident, $arg:ty, |$it:ident| $parts:expr) => {
        #[diagnostic::do_not_recommend]
        impl<'a, T: Plain, $($generics)*> Arg<Out<'a, T, $by>> for $arg {
            #[inline]
            fn encode(&self) -> Encoded<'_> {
                let $it = self;
                let (span, width): (_, usize) = $parts;
                let height = span.len.checked_div(width).unwrap_or(0);
                let rows = Rows { by: By::$by, len: span.len, width, height };
                Encoded::output::<Out<'a, T, $by>, T>(Region::of(span, true), rows)
            }
        }
    };
}

outputs! {
    [M] &mut Buffer<T, M>, |it| it.span();
    [] SliceMut<'_, T>, |it| it.span;
    [] &mut SliceMut<'_, T>, |it| it.span;
}

/// Checks what the compiler cannot: that the PTX's kernel is safe too, and that the ledger knows
/// all the memory, no two parts of which conflict.
#[inline]
pub(crate) fn check_arguments(function: &Function, args: &[Encoded<'_>]) -> Fallible {
    let name = function.name;
    require!(
        function.safe.is_some(),
        "kernel `{name}` is not a safe `fn` in the loaded PTX\n\
         help: build the PTX from this source, or give `launch!` a shape, in an `unsafe` block"
    );
    for (index, arg) in args.iter().enumerate() {
        require!(
            arg.is_checked(),
            "parameter {} of kernel `{name}` is given memory whose type or use is not tracked\n\
             help: pass a `Buffer`, or give `launch!` a shape, in an `unsafe` block",
            index + 1
        );
        let Some((memory, access)) = arg.touch() else { continue };
        let mut earlier = args[..index].iter().filter_map(Encoded::touch);
        require!(
            !earlier
                .any(|(other, its)| std::sync::Arc::ptr_eq(memory, other)
                    && access.conflicts_with(&its)),
            "parameter {} of kernel `{name}` overlaps an earlier one, and one is written",
            index + 1
        );
    }
    Ok(())
}

/// Checks that no two threads of a safe kernel would be given the same element.
#[inline]
pub(crate) fn check_shape(function: &Function, args: &[Encoded<'_>], shape: &Shape) -> Fallible {
    let (Some(declared), name) = (function.safe, function.name) else { return Ok(()) };
    let ([grid_x, grid_y, grid_z], [x, y, z]) = (shape.grid, shape.block);
    require!(grid_z == 1 && z == 1, "kernel `{name}` is safe, so its launch has no z");
    if let Some([across, down]) = declared {
        require!(
            [x, y] == [across, down],
            "kernel `{name}` takes a `Block<{across}, {down}>`, and the launch's blocks are {x}×{y}"
        );
    }
    let by_index = |rows: Rows| matches!(rows.by, By::Element | By::Stride | By::Row);
    require!(
        (grid_y == 1 && y == 1) || !args.iter().filter_map(Encoded::rows).any(by_index),
        "kernel `{name}` has an output that is shared out along x alone, and the launch is 2D\n\
         help: in 2D, take an `Out<T, Pixel>` or an `Out<T, BlockRow>`"
    );
    require!(
        (grid_y == 1 && y == 1) || !function.spread.stride,
        "kernel `{name}` calls `stride`, which goes along x alone, and the launch is 2D\n\
         help: take a `Block` of one row, or use `block.stride`"
    );
    require!(
        grid_x as u64 * x as u64 <= 1 << 32
            || !args.iter().filter_map(Encoded::rows).any(|rows| rows.by == By::Element),
        "kernel `{name}` has an `Out<T>`, whose index has 32 bits, and the launch has {grid_x} \
         blocks of {x} threads\nhelp: for more than 2³² elements, take an `Out<T, Stride>`"
    );
    Ok(())
}
