//! The driver's functions, generated from the table of entry points.
//!
//! # Safety
//! Each has the contract that `cuda.h` gives it.

#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

use driver_api::types::*;

use crate::args::FromRaw;
use crate::call::Call;

macro_rules! entries {
    ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {$(
        #[doc = concat!("The simulator's `", stringify!($name), "`.")]
        pub unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            #[allow(dead_code)]
            fn $name(call: &mut Call, $(_: $type),*) -> crate::args::Status {
                Err(crate::refuse(&format!("`{}`", call.name)))
            }
            Call::run(stringify!($name), &mut |call| {
                // Where `api` has a function of this name, it hides the refusal above.
                #[allow(unused_imports)]
                use crate::api::all::*;
                #[allow(unused_unsafe)]
                // SAFETY: our caller keeps the function's contract.
                unsafe { $name(call, $(FromRaw::from_raw($arg)?),*) }
            })
        }
    )*};
}

driver_api::entry_points!(entries);
driver_api::newer_entry_points!(entries);
