//! The CUDA driver's entry points and status codes.
//!
//! `driver-loader`, `cuda-sim` and `cuda-sim-lib` all generate their functions from the one table
//! here, and the table is checked against `cust_raw`'s declarations when this crate compiles. So
//! they cannot share a wrong signature.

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
