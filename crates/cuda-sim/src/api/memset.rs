//! Memsets.

use ptx_vm::Access;

use super::prelude::*;
use crate::transfer::{Place, Strides, Transfer};

impl Call {
    /// Checks a fill of `height` rows, each of `count` patterns. `None` if it is empty.
    pub fn prepare_fill(
        &mut self,
        address: u64,
        pitch: usize,
        pattern: &[u8],
        count: usize,
        height: usize,
    ) -> Status<Option<Transfer>> {
        self.current()?;
        if count == 0 || height == 0 {
            return Ok(None);
        }
        let (unit, pitch) = (pattern.len() as u64, pitch as u64);
        let size = [unit.saturating_mul(count as u64), height as u64, 1];
        valid(address.is_multiple_of(unit))?;
        valid(height == 1 || (pitch >= size[0] && pitch.is_multiple_of(unit)))?;
        let strides = Strides([pitch, 0]);
        let span = strides.span(size).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        self.locate(address, span, Access::Write, || self.traced_site())?;
        let from = (Place::Pattern(pattern.to_vec()), Strides::default());
        Ok(Some(Transfer { to: (Place::Mapped(address), strides), from, size }))
    }
}

/// Serves every `cuMemset*`. With no stream given, the host waits only if it could see the memory change.
pub fn memset<T: Into<u32>>(
    call: &mut Call,
    address: CUdeviceptr,
    pitch: usize,
    value: T,
    [count, height]: [usize; 2],
    stream: Option<Handle>,
) -> Status {
    let pattern = &value.into().to_le_bytes()[..size_of::<T>()];
    let fill = call.prepare_fill(address, pitch, pattern, count, height)?;
    let resolved = call.stream(stream.unwrap_or(Handle::NULL))?;
    let Some(fill) = fill else { return Ok(()) };
    let visible = call.memory.get(address).is_some_and(|it| it.extent().kind.is_host_visible());
    let done = call.submit(resolved, Work::Fill(fill))?;
    if visible && stream.is_none() { call.synchronize(&done) } else { Ok(()) }
}
