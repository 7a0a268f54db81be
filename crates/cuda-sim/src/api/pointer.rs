//! Questions about an address.

use ptx_vm::{Extent, MemoryKind};

use super::prelude::*;

impl Call {
    fn extent_at(&self, address: u64) -> Option<Extent> {
        self.memory.get(address).map(|allocation| allocation.extent())
    }

    fn pinned_at(&mut self, pointer: *mut c_void) -> Status<Extent> {
        self.current()?;
        let extent = self.extent_at(pointer as u64).filter(|extent| extent.kind.is_host_visible());
        extent.ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}

pub fn cuMemGetAddressRange_v2(
    call: &mut Call,
    base: Option<Out<CUdeviceptr>>,
    size: Option<Out<usize>>,
    address: CUdeviceptr,
) -> Status {
    call.current()?;
    let extent = call.extent_at(address).ok_or(CUDA_ERROR_NOT_FOUND)?;
    Out::offer(base, extent.address)?;
    Out::offer(size, extent.size as usize)
}

pub fn cuMemHostGetDevicePointer_v2(
    call: &mut Call,
    address: Out<CUdeviceptr>,
    pointer: *mut c_void,
    flags: c_uint,
) -> Status {
    call.pinned_at(pointer)?;
    valid(flags == 0)?;
    address.set(pointer as u64)
}

pub fn cuMemHostGetFlags(call: &mut Call, flags: Out<c_uint>, pointer: *mut c_void) -> Status {
    const MAPPED: c_uint = 2;
    let start = call.pinned_at(pointer)?.address;
    flags.set(call.allocations.get(&start).ok_or(CUDA_ERROR_INVALID_VALUE)?.flags | MAPPED)
}

/// Every attribute of an unknown address is zero, but for its device.
fn attribute(call: &Call, which: CUpointer_attribute, address: u64) -> Status<u64> {
    let extent = call.extent_at(address);
    let info = extent.and_then(|extent| call.allocations.get(&extent.address));
    let kind = extent.map(|extent| extent.kind);
    let on_host = matches!(kind, Some(MemoryKind::Pinned | MemoryKind::Registered));
    Ok(match which {
        1 => info.filter(|it| it.pool.is_none()).map_or(0, |it| it.context.number()),
        2 => kind.map_or(0, |_| if on_host { 1 } else { 2 }),
        3 => kind.map_or(0, |_| address),
        4 => kind.filter(|kind| kind.is_host_visible()).map_or(0, |_| address),
        7 => info.map_or(0, |info| info.id.number()),
        8 => (kind == Some(MemoryKind::Managed)).into(),
        9 => kind.map_or(-2_i64 as u64, |_| info.map_or(0, |it| it.device as u64)),
        11 => extent.map_or(0, |extent| extent.address),
        12 => extent.map_or(0, |extent| extent.size),
        17 => info.and_then(|info| info.pool).map_or(0, Handle::number),
        5..=21 => return Err(refuse(&format!("pointer attribute {which}"))),
        _ => return Err(CUDA_ERROR_INVALID_VALUE),
    })
}

pub unsafe fn cuPointerGetAttribute(
    call: &mut Call,
    value: *mut c_void,
    which: CUpointer_attribute,
    address: CUdeviceptr,
) -> Status {
    let extent = call.extent_at(address).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    valid(which != 4 || extent.kind.is_host_visible())?;
    // SAFETY: one attribute, and its place.
    unsafe { cuPointerGetAttributes(call, 1, &mut { which }, &mut { value }, address) }
}

pub unsafe fn cuPointerGetAttributes(
    call: &mut Call,
    count: c_uint,
    which: *mut CUpointer_attribute,
    values: *mut *mut c_void,
    address: CUdeviceptr,
) -> Status {
    // SAFETY: both arrays have `count` entries, and each place suits its attribute.
    unsafe {
        let (which, values) = (array(which, count as usize)?, array(values, count as usize)?);
        for (&which, &place) in which.iter().zip(values) {
            valid(!place.is_null())?;
            match (which, attribute(call, which, address)?) {
                (2 | 8 | 9, value) => place.cast::<u32>().write_unaligned(value as u32),
                (_, value) => place.cast::<u64>().write_unaligned(value),
            }
        }
    }
    Ok(())
}
