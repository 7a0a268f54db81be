//! What passes and checks know about a module. An analysis changes nothing, but for the
//! [`Prover`], which adds the code that makes its facts true.

pub mod assembly;
mod calls;
mod flow;
mod loops;
mod pointers;
mod prover;
mod threads;
mod uniformity;

pub use calls::{References, closure};
pub use flow::{Flow, NaturalLoop, users};
pub use loops::{Comparison, Exit, Loop, parts};
pub use pointers::{origins, written};
pub use prover::{Prover, Trips};
pub use threads::{Group, Threads, is_barrier};
pub use uniformity::Uniformity;
