//! Copies, and how long each keeps the host waiting.
//!
//! The rules are those of "API synchronization behavior" in the driver's manual.

use ptx_vm::{Access, MemoryKind};

use super::prelude::*;
use crate::arch::MAX_PITCH;
use crate::finding::{in_call, raise};
use crate::transfer::{Place, Size, Strides, Transfer};

/// A pageable source up to this size is copied aside, so that its copy can be put off. A larger
/// one is copied straight to the device before the call returns.
const STAGED_BYTES: u64 = 64 << 10;

/// The values of `CUmemorytype`.
const HOST: CUmemorytype = 1;
const DEVICE: CUmemorytype = 2;
const ARRAY: CUmemorytype = 3;
const EITHER: CUmemorytype = 4;

/// Whether a range lies above the null page and below every device address.
pub(super) fn could_be_host(address: u64, size: u64) -> bool {
    address >= 4096 && address.saturating_add(size) <= 1 << 48
}

/// One end of a copy, as the program gave it.
#[derive(Clone, Copy)]
struct End {
    kind: CUmemorytype,
    address: u64,
    strides: Strides,
}

impl End {
    fn flat(kind: CUmemorytype, address: u64) -> Self {
        Self { kind, address, strides: Strides::default() }
    }

    fn of_box(side: &Side3D, [width, height, depth]: Size) -> Status<Self> {
        let [x, y, z, pitch, rows] =
            [side.x, side.y, side.z, side.pitch, side.height].map(|n| n as u64);
        let base = match side.kind {
            HOST => side.host as u64,
            DEVICE | EITHER => side.device,
            ARRAY => return Err(refuse("a copy to or from a CUDA array")),
            _ => return Err(CUDA_ERROR_INVALID_VALUE),
        };
        valid((height == 1 && depth == 1) || pitch >= x.saturating_add(width))?;
        valid((height == 1 && depth == 1) || pitch <= MAX_PITCH.into())?;
        valid(depth == 1 || rows >= y.saturating_add(height))?;
        let strides = Strides([pitch, pitch.saturating_mul(rows)]);
        let skipped = strides.span([x, y.saturating_add(1), z.saturating_add(1)]);
        let address = skipped.and_then(|skipped| base.checked_add(skipped));
        Ok(Self { kind: side.kind, address: address.ok_or(CUDA_ERROR_INVALID_VALUE)?, strides })
    }
}

impl Call {
    fn place(&self, end: End, size: Size, access: Access) -> Status<(Place, Strides)> {
        let span = end.strides.span(size).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        if end.kind == HOST {
            valid(end.address >= 4096)?;
            if !could_be_host(end.address, 0) {
                let report = in_call(&self.traced_site(), "device address used as a host pointer");
                return Err(raise(report.help("are source and destination swapped?")));
            }
        }
        if end.kind != DEVICE
            && could_be_host(end.address, 0)
            && self.memory.get(end.address).is_none()
        {
            valid(could_be_host(end.address, span))?;
            return Ok((Place::Pageable(end.address), end.strides));
        }
        self.locate(end.address, span, access, || self.traced_site())?;
        Ok((Place::Mapped(end.address), end.strides))
    }

    /// Checks a copy. `None` if it is empty.
    ///
    /// # Safety
    /// Its ordinary host memory is valid until it has run.
    unsafe fn prepare_copy(&mut self, to: End, from: End, size: Size) -> Status<Option<Transfer>> {
        self.current()?;
        if size.contains(&0) {
            return Ok(None);
        }
        let distance = to.address.abs_diff(from.address);
        let (to, from) =
            (self.place(to, size, Access::Write)?, self.place(from, size, Access::Read)?);
        if self.all_checks && (1..size[0]).contains(&distance) {
            let report = in_call(&self.traced_site(), "copy between overlapping ranges")
                .note(format_args!("both have {} bytes, and start {distance} apart", size[0]))
                .help("a GPU copies the bytes in any order; go through another buffer");
            return Err(raise(report));
        }
        Ok(Some(Transfer { to, from, size }))
    }

    /// # Safety
    /// As for [`Self::prepare_copy`].
    pub unsafe fn prepare_box_copy(&mut self, params: &CUDA_MEMCPY3D) -> Status<Option<Transfer>> {
        let size = [params.width, params.height, params.depth].map(|n| n as u64);
        if size.contains(&0) {
            return self.current().map(|_| None);
        }
        let (to, from) = (End::of_box(&params.to, size)?, End::of_box(&params.from, size)?);
        // SAFETY: the caller's promise.
        unsafe { self.prepare_copy(to, from, size) }
    }

    /// `None` for ordinary host memory.
    fn kind_of(&self, place: &Place) -> Option<MemoryKind> {
        let Place::Mapped(address) = place else { return None };
        self.memory.get(*address).map(|allocation| allocation.extent().kind)
    }

    /// A copy whose name does not end in `Async`.
    fn copy_blocking(&mut self, transfer: Option<Transfer>) -> Status {
        let Some(transfer) = transfer else { return Ok(()) };
        let stream = self.uncaptured_stream(Handle::NULL)?;
        let on_device = |kind: Option<MemoryKind>| kind.is_some_and(|kind| !kind.is_host_visible());
        let (to, from) = (self.kind_of(&transfer.to.0), self.kind_of(&transfer.from.0));
        let before = self.frontier(stream)?;
        let copy = self.submit(stream, Work::Copy(transfer))?;
        if on_device(to) && on_device(from) {
            Ok(())
        } else if on_device(to) && from.is_none() {
            // On a GPU the last bytes may still be on their way, so this orders only earlier work.
            self.advance(&copy);
            self.synchronize(&before)
        } else {
            self.synchronize(&copy)
        }
    }

    fn copy_async(&mut self, transfer: Option<Transfer>, stream: Handle) -> Status {
        let stream = self.stream(stream)?;
        let Some(mut transfer) = transfer else { return Ok(()) };
        if self.capture_of(stream).is_some() {
            return self.submit(stream, Work::Copy(transfer)).map(drop);
        }
        let on_host =
            |kind| matches!(kind, None | Some(MemoryKind::Pinned | MemoryKind::Registered));
        let (to, from) = (self.kind_of(&transfer.to.0), self.kind_of(&transfer.from.0));
        let span = transfer.from.1.span(transfer.size).filter(|&span| span <= STAGED_BYTES);
        if let (Place::Pageable(address), Some(span)) = (&transfer.from.0, span) {
            // SAFETY: a pageable place is valid for its span.
            transfer.from.0 =
                Place::Staged(unsafe { array(*address as *const u8, span as usize) }?.into());
        }
        let copy = self.submit(stream, Work::Copy(transfer))?;
        if to.is_none() || (on_host(to) && on_host(from)) {
            return self.synchronize(&copy);
        }
        if from.is_none() && span.is_none() {
            self.advance(&copy);
        }
        Ok(())
    }
}

/// Defines a blocking copy and its `Async` form from the expression that checks their arguments.
macro_rules! copies {
    ($($blocking:ident, $async:ident($call:ident, $($arg:ident: $type:ty),*) $prepare:block)*) => {$(
        pub unsafe fn $blocking($call: &mut Call, $($arg: $type),*) -> Status {
            // SAFETY: the caller's host memory is valid now, and is done with before this returns.
            let transfer = unsafe { $prepare }?;
            $call.copy_blocking(transfer)
        }

        pub unsafe fn $async($call: &mut Call, $($arg: $type,)* stream: Handle) -> Status {
            // SAFETY: the same; but if the copy is captured, the caller keeps the memory valid.
            let transfer = unsafe { $prepare }?;
            $call.copy_async(transfer, stream)
        }
    )*};
}

copies! {
    cuMemcpy, cuMemcpyAsync(call, to: CUdeviceptr, from: CUdeviceptr, size: usize) {
        call.prepare_copy(End::flat(EITHER, to), End::flat(EITHER, from), row(size))
    }
    cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2(call, to: CUdeviceptr, from: *const c_void, size: usize) {
        call.prepare_copy(End::flat(DEVICE, to), End::flat(HOST, from as u64), row(size))
    }
    cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2(call, to: *mut c_void, from: CUdeviceptr, size: usize) {
        call.prepare_copy(End::flat(HOST, to as u64), End::flat(DEVICE, from), row(size))
    }
    cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2(call, to: CUdeviceptr, from: CUdeviceptr, size: usize) {
        call.prepare_copy(End::flat(DEVICE, to), End::flat(DEVICE, from), row(size))
    }
    cuMemcpyPeer, cuMemcpyPeerAsync(call, to: CUdeviceptr, a: Handle, from: CUdeviceptr, b: Handle, size: usize) {
        call.live_context(a).and(call.live_context(b))?;
        call.prepare_copy(End::flat(DEVICE, to), End::flat(DEVICE, from), row(size))
    }
    cuMemcpy2D_v2, cuMemcpy2DAsync_v2(call, params: &CUDA_MEMCPY2D) {
        call.prepare_box_copy(&as_box(params))
    }
    cuMemcpy3D_v2, cuMemcpy3DAsync_v2(call, params: &CUDA_MEMCPY3D) {
        call.prepare_box_copy(params)
    }
}

fn row(size: usize) -> Size {
    [size as u64, 1, 1]
}

fn as_box(params: &CUDA_MEMCPY2D) -> CUDA_MEMCPY3D {
    // Only the address that `kind` selects need have been set, so only that one is read.
    let side = |side: &Side2D| Side3D {
        x: side.x,
        y: side.y,
        kind: side.kind,
        host: if side.kind == HOST { side.host } else { 0 },
        device: if side.kind == HOST { 0 } else { side.device },
        pitch: side.pitch,
        ..Side3D::default()
    };
    let (from, to) = (side(&params.from), side(&params.to));
    CUDA_MEMCPY3D { from, to, width: params.width, height: params.height, depth: 1 }
}
