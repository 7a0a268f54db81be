//! What passes and checks know about a module. An analysis changes nothing, but for the
//! [`Prover`], which adds the code that makes its facts true.

pub mod assembly;
mod bounds;
mod calls;
mod flow;
mod loops;
mod pointers;
mod prover;
mod threads;
mod uniformity;

pub use bounds::{Bounds, Polynomial};
pub use calls::{References, closure, goes_on};
pub use flow::{Flow, NaturalLoop, users};
pub use loops::{Claim, Comparison, Counter, Exit, Loop, divided_up, parts};
pub use pointers::{loads, origins, reads_input, sources, written};
pub use prover::{Prover, Trips};
pub use threads::{Group, Threads, is_barrier, is_blocks_barrier};
pub use uniformity::Uniformity;
