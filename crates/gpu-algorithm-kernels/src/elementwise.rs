//! The algorithms that make each element of their output alone.

use gpu_kernel::{Each, Out, Plain, View, kernel};

use crate::tile::{Tiling, counted, widest};
use crate::warp::{self, unrolled};

/// The tiling of a kernel that makes a `U` of an `A` and a `B`.
pub const fn map_tiling<A, B, U>() -> Tiling {
    let size = if widest::<A, B>() > size_of::<U>() { widest::<A, B>() } else { size_of::<U>() };
    Tiling::vectors(size, if size < 4 { 4 } else { 2 })
}

/// `output[i] = f(a[i], b[i])`. An input that `f` ignores is not read.
///
/// # Safety
/// There is a warp for each part, and `b` and `output` are as long as `a`.
#[kernel]
pub unsafe fn map_elements<A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(
    a: &[A],
    b: &[B],
    count: &[u32],
    output: *mut U,
    f: F,
) {
    // SAFETY: the caller's promise.
    unsafe { map_part(counted(a, count), b, output, f) }
}

/// `output[i] = source[indices[i]]`.
///
/// # Safety
/// There is a warp for each part, and `output` is as long as `indices`.
#[kernel]
pub unsafe fn gather_elements<T: Plain, I: Plain + TryInto<usize>>(
    source: &[T],
    source_count: &[u32],
    indices: &[I],
    count: &[u32],
    output: *mut T,
) {
    let source = counted(source, source_count);
    let look_up = |index: I, _| match index.try_into() {
        Ok(index) => source[index],
        Err(_) => panic!("an index is negative, or too large for a `usize`"),
    };
    // SAFETY: the caller's promise.
    unsafe { map_part(counted(indices, count), indices, output, look_up) }
}

/// Copies between a view whose elements lie apart and one that the other kernels can take.
#[kernel]
pub fn copy_view<T: Plain>(
    #[shape(a, b, c, d)] from: View<T, 4>,
    #[shape(a, b, c, d)] to: Out<T, Each<4>>,
) {
    if let Some((index, to)) = to.mine() {
        *to = from[index];
    }
}

/// # Safety
/// As for [`map_elements`].
#[inline(always)]
unsafe fn map_part<A: Plain, B: Plain, U: Plain>(
    a: &[A],
    b: &[B],
    output: *mut U,
    f: impl Fn(A, B) -> U,
) {
    let tiling = const { map_tiling::<A, B, U>() };
    let (part, a, b) = (tiling.part(warp::index_in_grid(), a.len()), a.as_ptr(), b.as_ptr());
    // SAFETY: the part is inside all three arrays, and no other warp has it.
    unsafe {
        let is_vectored = part.is_vectored(a) && part.is_vectored(b) && part.is_vectored(output);
        if tiling.rows > 1 && is_vectored {
            let (a, b) = (part.load(a, A::zeroed()), part.load(b, B::zeroed()));
            let mut items = [U::zeroed(); _];
            unrolled(tiling.items(), |item| items[item] = f(a[item], b[item]));
            return part.store(output, &items);
        }
        for i in part.indices() {
            cuda_std::unroll!(1);
            *output.add(i) = f(*a.add(i), *b.add(i));
        }
    }
}
