//! The simulator as `libcuda_sim.so`. Under the name `libcuda.so.1`, it serves programs that use the
//! driver API.
//!
//! Internal: users never name this crate, and its API changes freely. `cargo xtask drop-in` builds it.
//!
//! # Invariants
//!
//! - It exports every function of CUDA 13.2's driver, so that any such program loads.
//! - Each function has the contract that `cuda.h` gives it, or else says that it is unsupported.

#![allow(non_snake_case)]

mod lookup;
mod refused;

use driver_api::codes;
use driver_api::types::*;

macro_rules! export {
    // `lookup` has this one.
    (cuGetProcAddress $args:tt) => {};
    ($name:ident($($arg:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            // SAFETY: our caller keeps the function's contract.
            unsafe { simulator::entry::$name($($arg),*) }
        }
    };
    ($name:ident($($arg:ident: $type:ty),*) $suffix:ident) => {
        export!($name($($arg: $type),*));

        mod $name {
            use super::*;

            #[unsafe(export_name = concat!(stringify!($name), stringify!($suffix)))]
            pub unsafe extern "C" fn $suffix($($arg: $type),*) -> u32 {
                // SAFETY: our caller keeps the function's contract.
                simulator::with_per_thread_stream(|| unsafe { simulator::entry::$name($($arg),*) })
            }
        }
    };
}

macro_rules! exports {
    ($($name:ident $args:tt $($suffix:ident)?;)*) => { $(export!($name $args $($suffix)?);)* };
}
driver_api::entry_points!(exports);
driver_api::newer_entry_points!(exports);

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: u32, name: Option<&mut *const c_char>) -> u32 {
    codes::answer(code, 0, name)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: u32, text: Option<&mut *const c_char>) -> u32 {
    codes::answer(code, 1, text)
}
