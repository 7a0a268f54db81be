//! The checks of a launch that `gpu-kernel` relies on.

use gpu_kernel::entry::Sharing;

use crate::error::{Fallible, require};
use crate::kernel::Shape;
use crate::kernel::arg::Encoded;
use crate::module::{Function, Named};

/// Checks what the compiler cannot: that the PTX's kernel is safe too, and that the ledger knows
/// all the memory, no two parts of which conflict.
#[inline]
pub(crate) fn check_arguments(function: &Function, args: &[Encoded<'_>]) -> Fallible {
    let name = function.name;
    require!(
        function.signature.safe.is_some(),
        "kernel `{name}` is not a safe `fn` in the loaded PTX, and takes no `Out` or `Block`\n\
         help: build the PTX from this source, or give `launch!` a shape, in an `unsafe` block"
    );
    for (index, arg) in args.iter().enumerate() {
        require!(
            arg.is_checked,
            "parameter {} of kernel `{name}` is given memory whose type or use is not tracked\n\
             help: pass a `Buffer`, or give `launch!` a shape, in an `unsafe` block",
            index + 1
        );
        let Some((memory, access)) = arg.touch() else { continue };
        // The ranges of a split view's parts may overlap, and their elements cannot.
        let earlier = args[..index].iter().filter(|it| !(it.is_split && arg.is_split));
        let mut earlier = earlier.filter_map(Encoded::touch);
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

/// Checks that axes of one name have one length.
#[inline]
pub(crate) fn check_axes(function: &Function, args: &[Encoded<'_>]) -> Fallible {
    let shapes = &function.signature.shapes;
    let shape = |it: &Named| args.get(it.index).and_then(Encoded::shape).unwrap_or_default();
    let axes = shapes.iter().flat_map(|it| {
        let axes = it.axes.iter().rev().zip(shape(it).into_iter().rev());
        axes.filter(|(axis, _)| *axis != "_").map(move |(axis, length)| (it, axis, length))
    });
    for (named, axis, length) in axes.clone() {
        let Some((first, _, expected)) = axes.clone().find(|it| it.1 == axis) else { continue };
        let shown = |it: &Named| {
            let lengths = &shape(it)[4_usize.saturating_sub(it.axes.len())..];
            format!("`{}` is [{}] = {lengths:?}", it.parameter, it.axes.join(", "))
        };
        require!(
            length == expected,
            "kernel `{}` is given shapes that differ in `{axis}`: {}",
            function.name,
            if first.index == named.index {
                shown(first)
            } else {
                shown(first) + ", and " + &shown(named)
            }
        );
    }
    Ok(())
}

/// The axes of the launch along which an output's threads differ, or `None` if it goes by blocks.
#[inline]
pub(crate) fn launch_axes(sharing: Sharing) -> Option<usize> {
    match sharing {
        Sharing::Element | Sharing::Stride | Sharing::Row => Some(1),
        Sharing::Pixel => Some(2),
        Sharing::Patches { axes, .. } => Some(axes.min(3)),
        Sharing::WarpRow | Sharing::BlockRow => None,
    }
}

/// Checks that no two threads of a safe kernel would be given the same element.
#[inline]
pub(crate) fn check_shape(function: &Function, args: &[Encoded<'_>], shape: &Shape) -> Fallible {
    let (Some(declared), name) = (function.signature.safe, function.name) else { return Ok(()) };
    let ([grid_x, grid_y, grid_z], [x, y, z]) = (shape.grid, shape.block);
    let axes = if grid_z > 1 || z > 1 { 3 } else { 1 + usize::from(grid_y > 1 || y > 1) };
    if let Some([across, down]) = declared {
        require!(
            [x, y, z] == [across, down, 1],
            "kernel `{name}` takes a `Block<{across}, {down}>`, and the launch's blocks are {x}×{y}{}",
            if z > 1 { format!("×{z}") } else { String::new() }
        );
    }
    require!(
        function.signature.tile_bytes == 0 || shape.shared_bytes == 0,
        "kernel `{name}` keeps its tiles in the dynamic shared memory, so the launch can give it no more"
    );
    for sharing in args.iter().filter_map(|it| Some(it.output()?.sharing)) {
        let its = launch_axes(sharing);
        require!(
            its.is_none_or(|its| axes <= its),
            "kernel `{name}` has an output that is shared out along {} alone, and the launch is \
             {axes}D\nhelp: give all its outputs as many axes, or take an `Out<T, BlockRow>`",
            if its == Some(1) { "x" } else { "x and y" }
        );
        require!(
            its.is_some() || z == 1,
            "kernel `{name}` shares out rows, so its blocks have no z"
        );
        require!(
            x.is_multiple_of(32)
                || !matches!(sharing, Sharing::WarpRow | Sharing::Patches { lanes: 32, .. }),
            "kernel `{name}` shares an output out among warps, and its blocks have {x} threads along \
             x\nhelp: take a `Block` whose first side is a multiple of 32"
        );
        require!(
            sharing != Sharing::Element || grid_x as u64 * x as u64 <= 1 << 32,
            "kernel `{name}` has an `Out<T>`, whose index has 32 bits, and the launch has {grid_x} \
             blocks of {x} threads\nhelp: for more than 2³² elements, take an `Out<T, Stride>`"
        );
    }
    require!(
        axes == 1 || !function.signature.spread.stride,
        "kernel `{name}` calls `stride`, which goes along x alone, and the launch is {axes}D\n\
         help: take a `Block` of one row, or use `block.stride`"
    );
    Ok(())
}
