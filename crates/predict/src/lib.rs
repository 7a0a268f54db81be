//! Predicts how long kernels take on a GPU, with no GPU, and says what limits each.
//!
//! Internal: users reach it through `cargo xtask predict` and `cargo xtask profile`.
//!
//! # Model
//!
//! 1. The simulator's profile says how often each PTX instruction ran, and how its accesses lay.
//! 2. `ptxas` makes the GPU's machine code (`machine`), and `flow` carries the counts over to it.
//! 3. Each instruction then asks for time from the pipes (`pipes`), from L1, L2 and DRAM (`caches`),
//!    and as a warp's waiting (`latency`), which the resident warps share. `model` adds these up.
//! 4. The busiest resource counts in each of four units, and the time is the root of the sum of
//!    those four squares (`limit`).
//!
//! # Invariants
//!
//! - Every constant describes hardware, and none is fitted to a kernel. It knows no kernel by name.
//! - A time is always called predicted, and comes with the model's error. The manual's
//!   `prediction.md` says how that was measured, and what the model leaves out.
//! - Any file gives a profile or an error, and never a panic.

#![forbid(unsafe_code)]

mod advice;
mod caches;
mod flow;
mod gpu;
mod latency;
mod limit;
pub mod machine;
mod model;
mod pipes;
mod prediction;
mod profile;
mod report;

pub use advice::Advice;
pub use gpu::{Arch, GPUS, Gpu};
pub use limit::{Demand, Limit};
pub use prediction::{Kernel, Prediction};
pub use profile::{Line, Profile};
