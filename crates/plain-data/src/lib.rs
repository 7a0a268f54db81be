//! [`Plain`](trait@Plain): the one derive and the one bound for data that the host and kernels share.
//!
//! Users name this crate where a crate of shared types depends on neither `gpu` nor `gpu-kernel`.
//! Both of those export the same trait and derive.
//!
//! ```
//! # #![forbid(unsafe_code)]
//! #[derive(Clone, Copy, plain_data::Plain)]
//! #[repr(C)]
//! pub struct Particle {
//!     pub position: [f32; 3],
//!     pub mass: f32,
//! }
//!
//! assert_eq!(<Particle as plain_data::Zeroable>::zeroed().mass, 0.0);
//! ```
//!
//! # Invariants
//!
//! A plain value is only its bytes, and the derive checks that in the host's build and in the GPU's.
//! The order of the fields must be fixed:
//!
//! ```compile_fail
//! #[derive(Clone, Copy, plain_data::Plain)]
//! struct NoRepr(f32, f32);
//! ```
//!
//! There must be no padding, between the fields or after them:
//!
//! ```compile_fail,E0080
//! #[derive(Clone, Copy, plain_data::Plain)]
//! #[repr(C)]
//! struct Gap(f32, f64);
//! ```
//!
//! ```compile_fail,E0080
//! #[derive(Clone, Copy, plain_data::Plain)]
//! #[repr(C, align(16))]
//! struct Tail([f32; 3]);
//! ```
//!
//! Any bytes must be valid for each field, which rules out `bool`, enums and references:
//!
//! ```compile_fail,E0277
//! #[derive(Clone, Copy, plain_data::Plain)]
//! #[repr(C)]
//! struct Borrowed(&'static f32);
//! ```
//!
//! A generic struct is checked for all its instances at once, so its fields must have one type:
//!
//! ```compile_fail
//! #[derive(Clone, Copy, plain_data::Plain)]
//! #[repr(C)]
//! struct Tagged<T>(u8, T);
//! ```

#![no_std]

pub use bytemuck::{Pod, Zeroable};
pub use gpu_macros::Plain;
pub use private::Plain;

/// The trait with no derive of its name beside it, for the crates that export their own.
#[doc(hidden)]
pub mod private {
    /// Data that is only its bytes: it has no padding and no pointer, and any bytes are a value.
    ///
    /// Numbers, arrays of plain data and every other [`Pod`](bytemuck::Pod) type have this trait, and
    /// `#[derive(Plain)]` gives it to a struct. It is the only bound that generic code needs in order
    /// to allocate, copy, fill and pass a type.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` is not plain data",
        note = "give a struct `#[derive(Clone, Copy, Plain)]` and `#[repr(C)]`",
        note = "write `u8` or `u32` for a `bool` or an enum, an array or a struct for a tuple, and an index for a reference"
    )]
    pub trait Plain: bytemuck::Pod {}

    #[diagnostic::do_not_recommend]
    impl<T: bytemuck::Pod> Plain for T {}
}
