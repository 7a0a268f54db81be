//! One table of the CUDA driver's entry points, with its types and status codes.
//!
//! Internal: users never name this crate, and its API changes freely.
//!
//! # Invariants
//!
//! - `driver-loader`, `cuda-sim` and `cuda-sim-lib` generate their functions from this table, so
//!   their signatures agree.
//! - Each row of [`entry_points`] is checked against `cust_raw` when this crate compiles. The tests
//!   of `cuda-sim-lib` check [`newer_entry_points`] against NVIDIA's header.
//! - Enumerations are plain integers, since a caller may pass a value that a Rust enum lacks.

pub mod codes;
mod table;
pub mod types;

/// Reads the table with `cust_raw`'s own types, and requires each row to be its declaration.
mod check {
    use core::ffi::*;
    use cust_raw::*;

    macro_rules! same_as_cust_raw {
        ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {
            $(const _: unsafe extern "C" fn($($type),*) -> CUresult = cust_raw::$name;)*
        };
    }
    crate::entry_points!(same_as_cust_raw);
}
