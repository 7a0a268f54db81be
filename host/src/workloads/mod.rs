//! The programs behind the commands. Each reads from top to bottom like the nine stages.

pub mod add;
mod noise;
pub mod pipeline;
pub mod streams;

pub use noise::Noise;

/// The bytes in `len` values.
pub(crate) const fn bytes(len: usize) -> usize {
    len.saturating_mul(size_of::<f32>())
}

/// Whether two results are the same: equal bits, or both NaN. A GPU does not keep a NaN's payload.
pub fn same(x: f32, y: f32) -> bool {
    x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan())
}

/// `len` zeros, or an error where `vec!` would abort.
pub fn zeros(len: usize) -> anyhow::Result<Vec<f32>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        anyhow::anyhow!("out of host memory: asked for {}", crate::gpu::Bytes(bytes(len) as u64))
    })
}
