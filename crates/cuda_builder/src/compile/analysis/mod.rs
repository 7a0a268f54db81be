//! What passes and checks know about a module. An analysis changes nothing, but for the
//! [`Prover`], which adds the code that makes its facts true.

mod calls;
mod flow;
mod loops;
mod pointers;
mod prover;
mod ranges;
mod threads;
mod trips;
mod uniformity;

pub use calls::{References, closure};
pub use flow::{Flow, NaturalLoop, users};
pub use loops::{Comparison, Exit, Loop, parts};
pub use pointers::{origins, written};
pub use prover::Prover;
pub use threads::{Group, Threads, is_barrier};
pub use trips::Trips;
pub use uniformity::Uniformity;
