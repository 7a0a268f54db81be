//! Memsets.

use ptx_vm::Access;

use super::prelude::*;
use crate::transfer::{Fill, Strides};

impl Call {
    /// Checks a fill of `height` rows, each of `count` patterns. `None` if it is empty.
    pub(crate) fn prepare_fill(
        &mut self,
        address: u64,
        pitch: usize,
        pattern: &[u8],
        count: usize,
        height: usize,
    ) -> Status<Option<Fill>> {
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
        Ok(Some(Fill { address, strides, size, pattern: pattern.to_vec() }))
    }

    /// With no stream given, the host waits only if it could see the memory change.
    fn fill(&mut self, fill: Option<Fill>, stream: Option<Handle>) -> Status {
        let resolved = self.stream(stream.unwrap_or(Handle::NULL))?;
        let Some(fill) = fill else { return Ok(()) };
        let visible =
            self.memory.get(fill.address).is_some_and(|it| it.extent().kind.is_host_visible());
        let done = self.submit(resolved, Work::Fill(fill))?;
        if visible && stream.is_none() { self.synchronize(&done) } else { Ok(()) }
    }
}

macro_rules! memsets {
    ($($type:ty: $flat:ident $flat_async:ident $rows:ident $rows_async:ident;)*) => {$(
        pub(crate) fn $flat(call: &mut Call, address: u64, value: $type, count: usize) -> Status {
            $rows(call, address, 0, value, count, 1)
        }

        pub(crate) fn $flat_async(
            call: &mut Call, address: u64, value: $type, count: usize, stream: Handle,
        ) -> Status {
            $rows_async(call, address, 0, value, count, 1, stream)
        }

        pub(crate) fn $rows(
            call: &mut Call, address: u64, pitch: usize, value: $type, count: usize, height: usize,
        ) -> Status {
            let fill = call.prepare_fill(address, pitch, &value.to_le_bytes(), count, height)?;
            call.fill(fill, None)
        }

        pub(crate) fn $rows_async(
            call: &mut Call, address: u64, pitch: usize, value: $type, count: usize, height: usize,
            stream: Handle,
        ) -> Status {
            let fill = call.prepare_fill(address, pitch, &value.to_le_bytes(), count, height)?;
            call.fill(fill, Some(stream))
        }
    )*};
}

memsets! {
    u8: cuMemsetD8_v2 cuMemsetD8Async cuMemsetD2D8_v2 cuMemsetD2D8Async;
    u16: cuMemsetD16_v2 cuMemsetD16Async cuMemsetD2D16_v2 cuMemsetD2D16Async;
    u32: cuMemsetD32_v2 cuMemsetD32Async cuMemsetD2D32_v2 cuMemsetD2D32Async;
}
