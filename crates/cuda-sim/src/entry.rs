//! The driver's functions, generated from the table of entry points.
//!
//! # Safety
//! Each has the contract that `cuda.h` gives it.

#![allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::ptr::{null, null_mut};

use driver_api::types::*;

use crate::api::all;
use crate::args::FromRaw;
use crate::call::Call;
use crate::handle::Handle;
use crate::unsupported::serve;
use crate::variants::dispatch;
use crate::work::Work;

const NULL: Handle = Handle::NULL;

macro_rules! entries {
    ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {$(
        #[doc = concat!("The simulator's `", stringify!($name), "`.")]
        #[allow(unused_variables, unused_unsafe, unused_parens)]
        pub unsafe extern "C" fn $name($($arg: $type),*) -> u32 {
            Call::run(stringify!($name), &mut |call| serve!($name, call, {
                // SAFETY: our caller keeps the function's contract.
                unsafe {
                    dispatch!($name, call, ($($arg),*), { all::$name(call, $(FromRaw::from_raw($arg)?),*) })
                }
            }))
        }
    )*};
}

driver_api::entry_points!(entries);
driver_api::newer_entry_points!(entries);
