//! The programs behind the commands. Each reads from top to bottom like the nine stages.

pub mod add;
mod noise;
pub mod pipeline;
pub mod streams;

pub use noise::Noise;

use array_files::Value;

/// The bytes in `len` values.
pub(crate) const fn bytes<T>(len: usize) -> usize {
    len.saturating_mul(size_of::<T>())
}

/// Whether two results are the same: equal bits, or both NaN. A GPU does not keep a NaN's payload.
pub fn same<T: Value>(x: T, y: T) -> bool {
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    bytemuck::bytes_of(&x) == bytemuck::bytes_of(&y) || (is_nan(x) && is_nan(y))
}

/// `len` zeros, or an error where `vec!` would abort.
pub fn zeros<T: Value>(len: usize) -> anyhow::Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        anyhow::anyhow!(
            "out of host memory: asked for {}",
            gpu::device::Bytes(bytes::<T>(len) as u64)
        )
    })
}
