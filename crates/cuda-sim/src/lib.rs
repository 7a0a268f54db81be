//! A simulated CUDA device behind the driver API: contexts, memory, streams, events and graphs.
//!
//! Internal: users never name this crate, and its API changes freely.
//!
//! [`entry`] has the driver's functions under their own names, and exports no symbol:
//! `driver-loader` and `cuda-sim-lib` do that. Kernels run on the executor, `ptx-vm`.
//!
//! A call takes the one lock (`call`), checks its arguments (`api`), and puts `work` in a stream's
//! queue (`schedule`) with a vector `clock` of all that must come first. Work is put off until the
//! host waits (`progress`, `run`). The same clocks then show which accesses have no order (`races`).
//!
//! # Invariants
//!
//! - Every entry point of the table is either simulated or refused by name.
//! - No handle is given to two objects, so a stale one is an error. Only a primary context keeps its
//!   handle when it is made anew.
//! - The first fault lasts until the process ends, and queued work after it is dropped.
//! - A panic inside a call becomes `CUDA_ERROR_UNKNOWN`, and does not unwind into the caller.
//! - The modules below are in layers, and import nothing from a later one.

// Plain values.
mod arch;
mod call_site;
mod clock;
mod fatbin;
mod handle;
mod settings;
mod threads;
mod transfer;

// Work, its order, and what can be wrong with it.
mod args;
mod finding;
#[cfg(unix)]
mod guard;
mod jit;
mod profile;
mod races;
mod schedule;
mod work;

// What the driver knows.
mod objects;
mod state;

// What it does.
mod call;
mod leaks;
mod memory;
mod progress;
mod run;

// Its functions.
mod api;
pub mod entry;
mod short;

pub use call::with_per_thread_stream;
pub use finding::refuse;
pub use settings::{check_settings, has_all_checks, prefer_all_checks};
