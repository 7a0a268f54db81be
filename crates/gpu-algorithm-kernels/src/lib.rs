//! The kernels of `gpu-algorithms`, whose documentation has an example. Users name this crate.
//!
//! A kernel crate depends on this one, and lists the algorithms that its program uses, with their
//! types and closures, so that they are compiled for the GPU:
//!
//! ```
//! use gpu_algorithm_kernels as algorithms;
//!
//! pub fn add(a: f32, b: f32) -> f32 {
//!     a + b
//! }
//!
//! gpu_kernel::instances! {
//!     algorithms::reduce(add);
//!     algorithms::sort::<f32>();
//! }
//! ```
//!
//! # Invariants
//! - Only `gpu-algorithms` launches the raw kernels here, and it keeps their safety conditions.
//! - How a reduction or a scan groups its elements depends only on their number and size.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

mod chain;
mod count;
mod elementwise;
mod key;
mod matmul;
mod radix;
mod random;
mod reduce;
mod scan;
mod select;
mod tile;
mod top;
mod warp;

pub use gpu_kernel::tensor::Tf32;
pub use key::Key;
pub use matmul::{Factor, matmul, matmul_into, matmul_kernels, matmul_with};
pub use random::{Philox, philox};

use gpu_kernel::{Plain, uses};

/// The largest element that can be combined or sorted, in bytes.
pub const MAX_ELEMENT: usize = 64;

/// What `gpu-algorithms` launches.
#[doc(hidden)]
pub mod kernels {
    use gpu_kernel::Plain;

    pub use crate::chain::link_count;
    pub use crate::count::count_bins;
    pub use crate::elementwise::*;
    pub use crate::radix::*;
    pub use crate::reduce::*;
    pub use crate::scan::*;
    pub use crate::select::{select_tiles, select_tiling};
    pub use crate::tile::{THREADS, Tiling};
    pub use crate::top::*;
    pub use crate::warp::LANES;

    /// Lets a function of one input serve in a kernel that takes two.
    pub fn of_first<T, U>(f: impl Fn(T) -> U + Copy) -> impl Fn(T, T) -> U + Copy {
        move |element, _| f(element)
    }

    /// Lets a function of two inputs serve in a kernel that also gives their index.
    pub fn of_both<A, B, U>(f: impl Fn(A, B) -> U + Copy) -> impl Fn(A, B, usize) -> U + Copy {
        move |a, b, _| f(a, b)
    }

    /// The element as it is.
    pub fn itself<T>(element: T, _: T, _: usize) -> T {
        element
    }

    /// Whether the flag is other than zero.
    pub fn is_flagged<T, Flag: Plain + PartialEq>(_: T, flag: Flag) -> bool {
        flag != Flag::zeroed()
    }
}

use kernels::*;

/// Compiles what lets arrays of `T` be views whose elements lie apart.
fn views<T: Plain>() {
    uses! { copy_view::<T>(_, _) }
}

/// Compiles `map` with this function.
pub fn map<T: Plain, U: Plain, F: Fn(T) -> U + Copy>(f: F) {
    zip(of_first(f));
}

/// Compiles `zip` with this function.
pub fn zip<A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(f: F) {
    uses! { map_elements(_, _, _, _, f); views::<A>(); views::<B>(); views::<U>() }
}

/// Compiles `gather` for these elements and indices.
pub fn gather<T: Plain, I: Plain + TryInto<usize>>() {
    uses! { gather_elements::<T, I>(_, _, _, _, _); views::<T>(); views::<I>() }
}

/// Compiles `reduce` with this operation.
pub fn reduce<T: Plain, Op: Fn(T, T) -> T + Copy>(op: Op) {
    uses! { reduce_tiles(_, _, _, _, _, _, itself::<T>, op); views::<T>() }
}

/// Compiles `map_reduce` with this function and operation.
pub fn map_reduce<T: Plain, U: Plain>(f: impl Fn(T) -> U + Copy, op: impl Fn(U, U) -> U + Copy) {
    zip_reduce(of_first(f), op);
}

/// Compiles `zip_reduce` with this function and operation.
pub fn zip_reduce<A: Plain, B: Plain, U: Plain>(
    f: impl Fn(A, B) -> U + Copy,
    op: impl Fn(U, U) -> U + Copy,
) {
    uses! { reduce_tiles(_, _, _, _, _, _, of_both(f), op); reduce(op); views::<A>(); views::<B>() }
}

/// Compiles `reduce_axis` with this operation.
pub fn reduce_axis<T: Plain, Op: Fn(T, T) -> T + Copy>(op: Op) {
    uses! { reduce_lines(_, _, _, _, _, op); views::<T>() }
}

/// Compiles `reduce_by_key` for these keys, with this operation.
pub fn reduce_by_key<K: Plain + PartialEq, V: Plain>(op: impl Fn(V, V) -> V + Copy) {
    uses! { reduce_runs::<K, V, _>(_, _, _, _, _, _, _, _, _, op); views::<K>(); views::<V>() }
}

/// Compiles `arg_max` for these keys.
pub fn arg_max<K: Key>() {
    uses! {
        reduce_tiles(_, _, _, _, _, _, ranked::<K>(_), higher);
        reduce_tiles(_, _, _, _, _, _, itself::<Ranked>, higher);
        views::<K>()
    }
}

/// Compiles `arg_min` for these keys.
pub fn arg_min<K: Key>() {
    arg_max::<K>();
}

/// Compiles `inclusive_scan` and `exclusive_scan` with this operation.
pub fn scan<T: Plain, Op: Fn(T, T) -> T + Copy>(op: Op) {
    uses! { scan_tiles(_, _, _, _, _, _, _, op); views::<T>() }
}

/// Compiles `select` with this test.
pub fn select<T: Plain, F: Fn(T) -> bool + Copy>(keep: F) {
    uses! { select_tiles(_, _, _, _, _, _, _, of_first(keep)); views::<T>() }
}

/// Compiles `select_flagged` for these elements and flags.
pub fn select_flagged<T: Plain, Flag: Plain + PartialEq>() {
    uses! { select_tiles(_, _, _, _, _, _, _, is_flagged::<T, Flag>); views::<T>(); views::<Flag>() }
}

/// Compiles `histogram` with this choice of bin.
pub fn histogram<T: Plain, F: Fn(T) -> usize + Copy>(bin: F) {
    uses! { count_bins(_, _, _, _, bin); views::<T>(); views::<u32>() }
}

/// Compiles `sort` for these keys.
pub fn sort<K: Key>() {
    uses! { count_digits::<K>(_, _, _); sort_pass::<K>(_, _, _, _, _, _); views::<K>() }
}

/// Compiles `sort_pairs` for these keys and values.
pub fn sort_pairs<K: Key, V: Plain>() {
    uses! {
        count_digits::<K>(_, _, _);
        sort_pairs_pass::<K, V>(_, _, _, _, _, _, _, _);
        views::<K>();
        views::<V>()
    }
}

/// Compiles `sort_by_key` with this function.
pub fn sort_by_key<T: Plain, K: Key, F: Fn(T) -> K + Copy>(key: F) {
    map(key);
    sort_pairs::<K, T>();
}

/// Compiles `top_k` for these keys.
pub fn top_k<K: Key>() {
    uses! {
        count_top::<K>(_, _, _, _, _);
        raise_floor::<K>(_, _, _, _);
        select_top::<K>(_, _, _, _, _, _, _, _, _);
        gather::<K, u32>();
        sort_pairs::<K, u32>()
    }
}
