//! The GPU kernels. `build.rs` compiles this crate to PTX, and the host launches them by name,
//! with arguments checked against these signatures.

#![no_std]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

mod add;
mod map;
mod reduce;
mod tuned;

pub use add::*;
pub use map::*;
pub use reduce::*;
pub use tuned::*;
