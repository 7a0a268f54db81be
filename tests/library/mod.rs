//! The `host` library.

mod add;
mod arguments;
mod awaiting;
mod bench;
mod devices;
mod faults;
mod graphs;
mod interop;
mod launches;
mod loading;
mod memory;
mod ordering;
mod pipeline;
mod recorder;
mod report;
mod streams;
mod threads;
mod types;
