//! The executor: it runs PTX kernels on the CPU, names their bugs, and counts what they do.
//!
//! Internal: users never name this crate, and its API changes freely.
//!
//! [`Program::load`] decodes a parsed module once (`decode`, `code`). [`Kernel::launch`] then runs a
//! whole block at a time (`exec`), and under [`Checks::All`] shows each access to `check`.
//!
//! # Invariants
//!
//! - A kernel reaches only its own memory and what is mapped in the [`Memory`]. Any other access
//!   ends the launch with a [`Finding`].
//! - No device address is used twice, so a use after free never lands in a newer allocation.
//! - Under [`Checks::All`] one host thread runs all blocks, so a seed gives the same finding each time.
//! - What the executor lacks is refused by name, and nothing in it recognises a particular kernel.
//! - It knows nothing of contexts, streams or `CUDA_SIM_*` settings, and prints nothing.

mod check;
mod code;
mod column;
mod decode;
mod exec;
mod finding;
mod lanes;
mod launch;
mod memory;
mod profile;
mod program;
mod random;
mod soft;

pub use code::{Field, Kernel};
pub use decode::Global;
pub use finding::{Access, Finding, FindingKind, Party, Report, Site};
pub use launch::{Footprint, Launch, Outcome, Touch};
pub use memory::{Allocation, Checks, Extent, MANAGED_ALIGN, Memory, MemoryKind, Placement};
pub use profile::{Profile, Sample};
pub use program::Program;
