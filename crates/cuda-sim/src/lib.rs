//! A simulated CUDA device behind the driver API.
//!
//! [`entry`] has the driver's functions under their own names, and exports no symbol:
//! `driver-loader` and `cuda-sim-lib` do that. Kernels run on `ptx-vm`.
//!
//! A call takes the one lock (`call`), checks its arguments (`api`), and queues `work` on a stream's
//! lane (`schedule`) with a vector `clock` of all that must come first. Nothing runs until the host
//! waits (`progress`). The same clocks then show which accesses have no order (`races`).

mod api;
mod args;
mod call;
mod clock;
pub mod entry;
mod finding;
mod leaks;
mod memory;
mod progress;
mod races;
mod schedule;
mod settings;
mod site;
mod state;
mod transfer;
mod work;

pub use call::with_per_thread_stream;
pub use finding::refuse;
pub use settings::{check_settings, prefer_all_checks};
