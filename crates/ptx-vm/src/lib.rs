//! Runs PTX kernels on the CPU, and names their bugs.

mod finding;
mod launch;
mod memory;
mod program;

pub use finding::{Access, Finding, FindingKind, Party, Placement, Report, Site, Space};
pub use launch::{Footprint, Launch, Outcome, Touch};
pub use memory::{Allocation, Checks, Extent, Memory, MemoryKind};
pub use program::{Global, Kernel, LoadError, LoadErrorKind, Param, Program};
