//! Managed memory. It never moves here, so advice and prefetches are checked and change nothing.

use ptx_vm::MemoryKind;

use super::prelude::*;

const CPU: CUdevice = -1;

impl Call {
    fn check_managed(&self, address: u64, size: usize) -> Status {
        let found = self.memory.find(address, size as u64);
        valid(size > 0 && found.is_ok_and(|(it, _)| it.extent().kind == MemoryKind::Managed))
    }

    fn check_processor(&self, device: CUdevice) -> Status {
        if device == CPU { Ok(()) } else { self.device(device).map(drop) }
    }
}

fn processor(location: CUmemLocation) -> Status<CUdevice> {
    valid((1..=4).contains(&location.kind))?;
    Ok(if location.kind == 1 { location.id } else { CPU })
}

pub(crate) fn cuMemAllocManaged(
    call: &mut Call,
    address: Out<CUdeviceptr>,
    size: usize,
    flags: c_uint,
) -> Status {
    valid(matches!(flags, 1 | 2))?;
    address.set(call.allocate(MemoryKind::Managed, size as u64, flags)?)
}

pub(crate) fn cuMemPrefetchAsync(
    call: &mut Call,
    address: CUdeviceptr,
    size: usize,
    device: CUdevice,
    stream: Handle,
) -> Status {
    let stream = call.stream(stream)?;
    call.not_capturing(stream)?;
    call.check_managed(address, size)?;
    call.check_processor(device)?;
    call.submit(stream, Work::Nothing).map(drop)
}

pub(crate) fn cuMemPrefetchAsync_v2(
    call: &mut Call,
    address: CUdeviceptr,
    size: usize,
    location: CUmemLocation,
    flags: c_uint,
    stream: Handle,
) -> Status {
    valid(flags == 0)?;
    cuMemPrefetchAsync(call, address, size, processor(location)?, stream)
}

/// Whether a piece of advice is about a processor. The others ignore that argument.
fn names_processor(advice: CUmem_advise) -> bool {
    matches!(advice, 3 | 5 | 6)
}

pub(crate) fn cuMemAdvise(
    call: &mut Call,
    address: CUdeviceptr,
    size: usize,
    advice: CUmem_advise,
    device: CUdevice,
) -> Status {
    call.current()?;
    valid((1..=6).contains(&advice))?;
    call.check_managed(address, size)?;
    if names_processor(advice) { call.check_processor(device) } else { Ok(()) }
}

pub(crate) fn cuMemAdvise_v2(
    call: &mut Call,
    address: CUdeviceptr,
    size: usize,
    advice: CUmem_advise,
    location: CUmemLocation,
) -> Status {
    let device = if names_processor(advice) { processor(location)? } else { CPU };
    cuMemAdvise(call, address, size, advice, device)
}

pub(crate) fn cuStreamAttachMemAsync(
    call: &mut Call,
    stream: Handle,
    address: CUdeviceptr,
    size: usize,
    flags: c_uint,
) -> Status {
    let stream = call.stream(stream)?;
    call.not_capturing(stream)?;
    let extent = call.blocks.get(&address).ok_or(CUDA_ERROR_INVALID_VALUE)?.extent;
    valid(extent.kind == MemoryKind::Managed && [0, extent.size].contains(&(size as u64)))?;
    valid(matches!(flags, 1 | 2 | 4))
}
