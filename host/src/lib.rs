//! The host side: loads the kernels, moves their data and launches them.
//!
//! Start at [`gpu`], then read the files in `examples/`.

pub mod bench;
pub mod gpu;
pub mod kernels;
#[cfg(doctest)]
mod manual;
pub mod report;
pub mod workloads;

pub use array_files as files;

/// The kernels of `kernels-gpu`, as `build.rs` compiled them.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Opens the first GPU, or the simulator where there is none, and loads [`PTX`].
#[track_caller]
pub fn open() -> gpu::Result<gpu::Device> {
    let device = gpu::Device::open(0)?;
    device.load(PTX)?;
    Ok(device)
}
