//! Which form of a kernel a launch runs, and in how many parts.
//!
//! A kernel that takes views, or outputs with a shape, is compiled twice. Its compact form finds elements
//! in 32 bits, and takes each row's to be next to each other. Its general form takes any view, and can be
//! launched in parts, so that its grid has no limit.

use gpu_kernel::entry::{Part, Sharing};
use gpu_kernel::layout::COMPACT;

use crate::error::{Fallible, require};
use crate::kernel::Shape;
use crate::kernel::arg::Encoded;
use crate::module::{Form, Function};
use crate::properties::Properties;

/// The compact form, if the launch suits it.
#[inline]
pub(crate) fn choose(
    function: &Function,
    args: &[Encoded<'_>],
    shape: &Shape,
    limits: &Properties,
) -> Fallible<Form> {
    let is_small = |[columns, rows]: [usize; 2]| {
        let reach = |axis: usize, side| (shape.grid[axis] * shape.block[axis]).saturating_mul(side);
        reach(0, columns) < COMPACT && reach(1, rows) < COMPACT && reach(2, 1) < COMPACT
    };
    let suits = |arg: &Encoded<'_>| {
        let patch = match arg.output().map(|it| it.sharing) {
            Some(Sharing::Patches { rows, columns, .. }) => Some([columns, rows]),
            Some(Sharing::Pixel) => Some([1, 1]),
            _ => None,
        };
        arg.layout()
            .is_none_or(|it| it.is_compact() && shape.fits(limits) && patch.is_none_or(is_small))
    };
    let form = if args.iter().all(suits) { Some(function.form) } else { function.general };
    require!(form.is_some(), "the loaded PTX has no general form of kernel `{}`", function.name);
    Ok(form.unwrap_or(function.form))
}

/// Whether each block would know its place in the whole grid, if that were launched in parts.
#[inline]
pub(crate) fn can_split(function: &Function, args: &[Encoded<'_>], along_x: bool) -> bool {
    let (spread, outputs) = (&function.spread, args.iter().filter_map(Encoded::output));
    let mut is_told = outputs.map(|it| it.sharing.has_forms()).peekable();
    is_told.peek().is_some()
        && is_told.all(|it| it)
        && !spread.registers
        && !(along_x && (spread.index || spread.stride))
}

/// The parts of a grid that is not empty, each with its size. Most grids are one part.
#[inline]
pub(crate) fn parts(grid: [usize; 3], most: [usize; 3]) -> impl Iterator<Item = (Part, [u32; 3])> {
    let after = move |&[x, y, z]: &[usize; 3]| match [x + most[0], y + most[1], z + most[2]] {
        [next, ..] if next < grid[0] => Some([next, y, z]),
        [_, next, _] if next < grid[1] => Some([0, next, z]),
        [.., next] => (next < grid[2]).then_some([0, 0, next]),
    };
    std::iter::successors(Some([0; 3]), after).map(move |first| {
        let size = std::array::from_fn(|axis| (grid[axis] - first[axis]).min(most[axis]) as u32);
        (Part { first, grid: [grid[0], grid[1]] }, size)
    })
}
