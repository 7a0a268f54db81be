//! Devices, memory, streams and typed launches, on a GPU or the simulator. [`gpu`] has a tour.

pub mod gpu;

pub use driver_loader::prefer_all_checks;
pub use gpu::*;
