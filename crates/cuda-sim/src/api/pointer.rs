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

/// An attribute's value, in the width that `cuda.h` gives it.
enum Value {
    Narrow(u32),
    Wide(u64),
}

/// Every attribute of an unknown address is zero, but for its device.
fn attribute(call: &Call, which: CUpointer_attribute, address: u64) -> Status<Value> {
    let extent = call.extent_at(address);
    let info = extent.and_then(|extent| call.allocations.get(&extent.address));
    let kind = extent.map(|extent| extent.kind);
    let on_host = matches!(kind, Some(MemoryKind::Pinned | MemoryKind::Registered));
    Ok(match which {
        1 => Value::Wide(info.filter(|it| it.pool.is_none()).map_or(0, |it| it.context.number())),
        2 => Value::Narrow(kind.map_or(0, |_| if on_host { 1 } else { 2 })),
        3 => Value::Wide(kind.map_or(0, |_| address)),
        4 => Value::Wide(kind.filter(|kind| kind.is_host_visible()).map_or(0, |_| address)),
        7 => Value::Wide(info.map_or(0, |info| info.id.number())),
        8 => Value::Narrow((kind == Some(MemoryKind::Managed)).into()),
        9 => Value::Narrow(kind.map_or(-2_i32 as u32, |_| info.map_or(0, |it| it.device as u32))),
        11 => Value::Wide(extent.map_or(0, |extent| extent.address)),
        12 => Value::Wide(extent.map_or(0, |extent| extent.size)),
        17 => Value::Wide(info.and_then(|info| info.pool).map_or(0, Handle::number)),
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
        for (&which, &place) in
            array(which, count as usize)?.iter().zip(array(values, count as usize)?)
        {
            valid(!place.is_null())?;
            match attribute(call, which, address)? {
                Value::Narrow(value) => place.cast::<u32>().write_unaligned(value),
                Value::Wide(value) => place.cast::<u64>().write_unaligned(value),
            }
        }
    }
    Ok(())
}
