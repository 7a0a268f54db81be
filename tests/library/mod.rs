//! The `host` library.

mod add;
mod faults;
mod graphs;
mod launches;
mod memory;
mod ordering;
mod pipeline;
mod report;
mod statics;
mod streams;
