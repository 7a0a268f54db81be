//! Defines the `cu*` symbols that `cust` links, and forwards each to NVIDIA's driver or to the
//! simulator.
//!
//! Users name this crate only in a program that calls `cust` without `gpu`. There,
//! `use driver_loader as _;` is enough: the first driver call picks a back end by `GPU_BACKEND`. Call
//! [`select()`] first to choose in code, or to get the reason for a failure as a value.
//!
//! # Invariants
//!
//! - A process has one back end, which never changes once it is selected.
//! - A driver that is installed but broken is an error, and never a reason to use the simulator.
//! - `cust` sees only status codes that its enum has. [`take_last_failure`] gives the driver's own.
//! - The driver's library is never unloaded.

mod backend;
mod choice;
mod error;
mod forward;
mod library;
mod select;

pub use backend::{Backend, Fallback, Selection};
pub use choice::Choice;
pub use driver_api::codes::{error_name, error_text};
pub use error::SelectError;
pub use forward::{Failure, take_last_failure};
pub use select::select;

/// Makes `all` the default of `CUDA_SIM_CHECKS` in a release build too. Call it before the first
/// driver call.
pub fn prefer_all_checks() {
    #[cfg(feature = "sim")]
    simulator::prefer_all_checks(true);
}

/// Makes `bounds` the default of `CUDA_SIM_CHECKS` in a debug build too, as benchmarks need. Call it
/// before the first driver call.
pub fn prefer_bounds_checks() {
    #[cfg(feature = "sim")]
    simulator::prefer_all_checks(false);
}

/// Whether the simulator, if it is in use, makes all its checks.
pub fn has_all_checks() -> bool {
    #[cfg(feature = "sim")]
    return simulator::has_all_checks();
    #[cfg(not(feature = "sim"))]
    false
}
