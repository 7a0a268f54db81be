//! The GPU kernels. `build.rs` compiles this crate to PTX, and the host launches them by name,
//! with arguments checked against these signatures.

#![no_std]

mod add;
mod map;
mod reduce;
mod tuned;

pub use add::*;
pub use map::*;
pub use reduce::*;
pub use tuned::*;
