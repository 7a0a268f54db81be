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
//!     algorithms::reduce::<f32, _>(add);
//!     algorithms::sort::<f32>();
//! }
//! ```
//!
//! # Invariants
//! - Only `gpu-algorithms` launches the raw kernels here, and it keeps their safety conditions.
//! - How a reduction or a scan groups its elements depends only on their number and size.

#![no_std]

mod chain;
mod elementwise;
mod key;
mod matmul;
mod radix;
mod random;
mod scan;
mod tile;
mod warp;

pub use key::Key;
pub use matmul::{Factor, matmul, matmul_into, matmul_kernels, matmul_with};
pub use random::{Philox, philox};

use gpu_kernel::{Plain, uses};

/// The largest element that the algorithms other than `map`, `zip` and `histogram` take, in bytes.
pub const MAX_ELEMENT: usize = 64;

/// What `gpu-algorithms` launches.
#[doc(hidden)]
pub mod kernels {
    pub use crate::chain::LINKS_HEADER;
    pub use crate::elementwise::*;
    pub use crate::radix::*;
    pub use crate::scan::*;
    pub use crate::tile::{TILE_THREADS, tile_len};
}

/// Compiles `map` with this function.
pub fn map<T: Plain, U: Plain, F: Fn(T) -> U + Copy>(f: F) {
    uses! { kernels::map_elements::<T, U, F>(_, _, f) }
}

/// Compiles `zip` with this function.
pub fn zip<A: Plain, B: Plain, U: Plain, F: Fn(A, B) -> U + Copy>(f: F) {
    uses! { kernels::zip_elements::<A, B, U, F>(_, _, _, f) }
}

/// Compiles `reduce` with this operation.
pub fn reduce<T: Plain, F: Fn(T, T) -> T + Copy>(op: F) {
    uses! { kernels::reduce_tiles::<T, F>(_, _, _, op) }
}

/// Compiles `inclusive_scan` and `exclusive_scan` with this operation.
pub fn scan<T: Plain, F: Fn(T, T) -> T + Copy>(op: F) {
    uses! { kernels::scan_tiles::<T, F>(_, _, _, _, _, _, op) }
}

/// Compiles `select` with this test.
pub fn select<T: Plain, F: Fn(T) -> bool + Copy>(keep: F) {
    uses! { kernels::select_tiles::<T, F>(_, _, _, _, _, keep) }
}

/// Compiles `histogram` with this choice of bin.
pub fn histogram<T: Plain, F: Fn(T) -> usize + Copy>(bin: F) {
    uses! { kernels::count_bins::<T, F>(_, _, bin) }
}

/// Compiles `sort` for these keys.
pub fn sort<K: Key>() {
    uses! {
        kernels::count_digits::<K>(_, _);
        kernels::sort_pass::<K>(_, _, _, _, _)
    }
}

/// Compiles `sort_pairs` for these keys and values.
pub fn sort_pairs<K: Key, V: Plain>() {
    uses! {
        kernels::count_digits::<K>(_, _);
        kernels::sort_pairs_pass::<K, V>(_, _, _, _, _, _, _)
    }
}

/// Compiles `sort_by_key` with this function.
pub fn sort_by_key<T: Plain, K: Key, F: Fn(T) -> K + Copy>(key: F) {
    map(key);
    sort_pairs::<K, T>();
}
