//! The host side: loads the kernels, moves their data and launches them.
//!
//! ```
//! let stream = host::open()?.stream()?; // the GPU, or the simulator, with the kernels loaded
//! let (a, b) = (stream.to_device(&[1.0, 2.0])?, stream.to_device(&[10.0, 20.0])?);
//! let mut c = stream.device().alloc(2)?;
//! host::kernels::vector_add(&stream, &a, &b, &mut c)?;
//! assert_eq!(stream.to_vec(&c)?, [11.0, 22.0]);
//! # anyhow::Ok(())
//! ```
//!
//! Go on at [`gpu`], then read the files in `examples/`.

pub mod bench;
pub mod kernels;
pub mod workloads;

/// The kernels of `kernels-gpu`, as `build.rs` compiled them.
pub const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Opens the first GPU, or the simulator where there is none, and loads [`PTX`].
#[track_caller]
pub fn open() -> gpu::Result<gpu::Device> {
    let device = gpu::Device::open(0)?;
    device.load(PTX)?;
    Ok(device)
}
