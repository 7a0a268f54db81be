//! Checks the kernel compiler against the host.
//!
//! Internal: users never name this crate, and its API changes freely.
//!
//! A [`Function`] is ordinary Rust, made from a seed or written by hand. A [`Suite`] compiles many
//! of them twice: with rustc and no optimiser for the host, and with `cuda_builder` for the
//! simulator. Each then runs on both, with edge values as arguments, and must leave the same bits
//! in memory or panic on both. A [`SafeSuite`] does the same for [`SafeKernel`]s, on small grids.
//!
//! # Invariants
//!
//! - A generated function depends only on its seed, and its arguments only on its name. So a
//!   difference can be reproduced from the seed alone.
//! - The host's build is not optimised, so an optimiser's bug cannot change both sides alike.

mod case;
mod device;
mod function;
mod generate;
mod project;
mod safe;
mod suite;
mod types;

pub use case::Outcome;
pub use function::Function;
pub use safe::{Report, SafeKernel, SafeSuite};
pub use suite::{Difference, Suite};
pub use types::Type;

/// The bytes of `input`, of `memory` and of the results after it, as in `project/prelude.rs`.
const BYTES: usize = 512;
/// The threads of a block, as there.
const THREADS: u32 = 64;
