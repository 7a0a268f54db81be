//! Which form of a kernel a launch runs, and in how many parts.
//!
//! The builder compiles a safe kernel twice. Its compact form works in 32 bits, lacks most bounds checks,
//! and takes each row's elements to be next to each other. Its general form takes any arguments, and can be
//! launched in parts, so that its grid has no limit.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::MaybeUninit;

use gpu_kernel::entry::Part;
use ptx::Input;

use crate::kernel::Shape;
use crate::kernel::arg::{Encoded, MOST_PARAMS};
use crate::module::{Form, Function};
use crate::properties::Properties;

thread_local! {
    /// Room for a condition's steps, which is kept so that a launch allocates nothing.
    static RESULTS: RefCell<Vec<i128>> = const { RefCell::new(Vec::new()) };
}

/// The compact form, if the launch meets its condition.
#[inline]
pub(crate) fn choose<const N: usize>(
    function: &Function,
    args: &[Encoded<'_>; N],
    shape: &Shape,
    limits: &Properties,
) -> Form {
    let compact = function.compact.zip(function.signature.condition.as_ref());
    let Some((compact, condition)) = compact else { return function.general };
    let (part, mut params) =
        (Part { first: [0; 3], grid: [0; 2] }, [[(std::ptr::null(), 0); MOST_PARAMS]; N]);
    let params = params.as_flattened_mut();
    args.iter().flat_map(|it| it.params(&part)).enumerate().for_each(|(at, it)| params[at] = it);
    let input = |which| match which {
        Input::Grid(axis) => Some(shape.grid[axis] as u64),
        Input::Block(axis) => Some(shape.block[axis] as u64),
        Input::Parameter { index, offset, size } => {
            let &(start, all) = params.get(index)?;
            // SAFETY: the bytes are within the argument, and there are at most 8.
            (offset.checked_add(size)? <= all)
                .then(|| unsafe { number(start.byte_add(offset), size) })
        }
    };
    let holds = |results: &RefCell<_>| condition.holds(&mut results.borrow_mut(), input);
    let suits = shape.fits(limits)
        && args.iter().filter_map(Encoded::layout).all(|it| it.has_whole_rows())
        && RESULTS.try_with(holds).unwrap_or(false);
    if suits { compact } else { function.general }
}

/// The bytes that the driver will copy from there, as an unsigned number.
///
/// # Safety
/// There are `size` of them, which is at most 8.
#[inline]
unsafe fn number(start: *const c_void, size: usize) -> u64 {
    let mut word = MaybeUninit::<u64>::zeroed();
    // SAFETY: the caller's promise. The bytes may be a struct's padding, but the compiler must take the
    // assembly to have written them.
    unsafe {
        start.cast::<u8>().copy_to_nonoverlapping(word.as_mut_ptr().cast(), size);
        std::arch::asm!("/* {} */", in(reg) word.as_mut_ptr(), options(nostack, preserves_flags));
        word.assume_init()
    }
}

/// Whether each block would know its place in the whole grid, if that were launched in parts.
#[inline]
pub(crate) fn can_split(function: &Function, args: &[Encoded<'_>], along_x: bool) -> bool {
    let (spread, outputs) = (&function.signature.spread, args.iter().filter_map(Encoded::output));
    let mut is_told = outputs.map(|it| it.sharing.has_parts()).peekable();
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
