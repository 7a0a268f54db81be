//! The driver's functions, generated from the table of entry points.
//!
//! Each is served by its row in `short`, or else by the function of its name in `api`. One that has
//! neither is refused.
//!
//! # Safety
//! Each has the contract that `cuda.h` gives it.

#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::ptr::{null, null_mut};

use driver_api::types::*;
use ptx_vm::MemoryKind;

use crate::args::{FromRaw, Out, Status, array, at_most, give, valid};
use crate::call::Call;
use crate::handle::Handle;
use crate::jit::{Options, image_at, image_in_file};
use crate::objects::Graph;
use crate::short::dispatch;
use crate::work::{HostFunction, Work};

const NULL: Handle = Handle::NULL;

macro_rules! entries {
    ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {$(
        #[doc = concat!("The simulator's `", stringify!($name), "`.")]
        #[allow(dead_code, unused_imports, unused_unsafe, unused_variables)]
        pub unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            fn $name(call: &mut Call, $(_: $type),*) -> Status {
                Err(crate::refuse(&format!("`{}`", call.name)))
            }
            let arguments = ($($arg,)*);
            Call::run(stringify!($name), &mut |call| {
                // This hides the refusal, if `api` has the function.
                use crate::api::all::*;
                let ($($arg,)*) = arguments;
                // SAFETY: our caller keeps the function's contract.
                unsafe {
                    dispatch!($name, call, arguments, { $name(call, $(FromRaw::from_raw($arg)?),*) })
                }
            })
        }
    )*};
}

driver_api::entry_points!(entries);
driver_api::newer_entry_points!(entries);
