//! The GPU kernels. `build.rs` compiles this crate to PTX, and `launch!` checks each launch against
//! these signatures.

#![no_std]

use cuda_std::{kernel, thread};
