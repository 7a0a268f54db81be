//! What a kernel imports in order to need no `unsafe`, or to be generic. Users name this crate.
//!
//! ```
//! use gpu_kernel::{Block, BlockRow, Out, kernel};
//!
//! /// Launched by `launch!(stream, saxpy(2.0, &x, &mut y))`.
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
//!     if let Some((i, y)) = y.mine() {
//!         *y += a * x[i];
//!     }
//! }
//!
//! /// Launched by `launch!(stream, row_sums(&matrix, width, (&mut sums, 1)))`.
//! #[kernel]
//! pub fn row_sums(matrix: &[f32], width: usize, sums: Out<f32, BlockRow>, block: Block<128>) {
//!     let row = &matrix[block.index() * width..][..width];
//!     let total = block.reduce(block.stride(width).map(|i| row[i]).sum(), |a: f32, b| a + b);
//!     sums.mine().for_each(|(_, sum)| *sum = total);
//! }
//! ```
//!
//! # Invariants
//! A safe kernel cannot race, leave its buffers or read unwritten memory. `docs/safety.md` has the
//! argument, which rests on these:
//! - Only the entry that `#[kernel]` generates makes an [`Out`], a [`View`], a [`Block`] or a [`Tile`].
//! - `gpu` refuses a launch in which two threads would get the same element of an [`Out`].
//! - Shared memory is written only between two barriers, and the builder proves that the whole block
//!   reaches each barrier together.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(auto_traits, negative_impls, specialization))]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch, link_llvm_intrinsics))]
#![cfg_attr(target_os = "cuda", feature(core_intrinsics, rustc_attrs))]

mod address;
pub mod async_copy;
mod block;
mod constant;
#[doc(hidden)]
pub mod entry;
mod form;
pub mod grid;
mod grid_stride;
mod hints;
#[doc(hidden)]
pub mod layout;
mod out;
mod part;
mod patch;
mod place;
mod rule;
mod scatter;
mod share;
mod shared;
pub mod tensor;
mod tile;
mod view;
mod warp;

pub use block::Block;

pub use constant::Constant;
pub use cuda_std;
pub use gpu_macros::{PlainInGpuKernel as Plain, kernel, uses};
pub use grid_stride::stride;
pub use out::Out;
pub use patch::OwnPatch;
pub use place::index;
#[doc(hidden)]
pub use plain_data;
pub use plain_data::Pod;
#[doc(inline)]
pub use plain_data::private::Plain;
pub use rule::{Axes, BlockRow, Each, Element, Patch, Pixel, Row, Rule, Stride};
pub use rule::{Voxel, WarpPatch, WarpRow};
pub use scatter::Scatter;
pub use share::Share;
pub use shared::shared;
pub use tile::{Fill, SharedAtomic, Tile};
pub use view::View;

/// Lists the instances of generic kernels to compile, as calls in which `_` stands for any
/// argument. Every generic kernel that the calls reach is compiled.
///
/// ```
/// use gpu_kernel::{Out, Plain, instances, kernel};
///
/// #[kernel]
/// pub fn map<T: Plain, F: Fn(T) -> T + Copy>(x: &[T], y: Out<T>, f: F) {
///     if let Some((i, y)) = y.mine() {
///         *y = f(x[i]);
///     }
/// }
///
/// /// The host passes `scale(2.0)` for `f`.
/// pub fn scale(factor: f32) -> impl Fn(f32) -> f32 + Copy {
///     move |x| factor * x
/// }
///
/// instances! {
///     map(_, _, scale(_));
///     map(_, _, i32::abs);
/// }
/// ```
#[macro_export]
macro_rules! instances {
    ($($calls:tt)*) => {
        const _: () = {
            #[cfg_attr(target_os = "cuda", used)]
            #[allow(dead_code)]
            static INSTANCES: fn() = || $crate::uses!($($calls)*);
        };
    };
}
