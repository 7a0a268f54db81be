//! Managed memory. It never moves here, so advice and prefetches are checked and change nothing.

use ptx_vm::MemoryKind;

use super::prelude::*;
use crate::objects::Attachment;

pub const CPU: CUdevice = -1;
/// The values of `CUmemAttach_flags`.
const GLOBAL: c_uint = 1;
const HOST: c_uint = 2;
const SINGLE: c_uint = 4;

impl Call {
    fn check_managed(&self, address: u64, size: usize) -> Status {
        let found = self.memory.find(address, size as u64);
        valid(size > 0 && found.is_ok_and(|(it, _)| it.extent().kind == MemoryKind::Managed))
    }

    fn check_processor(&self, device: CUdevice) -> Status {
        if device == CPU {
            return Ok(());
        }
        self.device(device)?;
        fail_if(!self.settings.concurrent_managed, CUDA_ERROR_INVALID_DEVICE)
    }

    fn attach(&mut self, address: u64, flags: c_uint, queue: usize) {
        let attachment = match flags {
            GLOBAL => Attachment::Device(self.allocations[&address].device),
            HOST => Attachment::Host,
            _ => Attachment::Queue(queue),
        };
        if !self.settings.concurrent_managed {
            self.managed.insert(address, attachment);
        }
    }
}

pub fn processor(location: CUmemLocation) -> Status<CUdevice> {
    valid((1..=4).contains(&location.kind))?;
    Ok(if location.kind == 1 { location.id } else { CPU })
}

pub fn cuMemAllocManaged(
    call: &mut Call,
    address: Out<CUdeviceptr>,
    size: usize,
    flags: c_uint,
) -> Status {
    valid(matches!(flags, GLOBAL | HOST))?;
    let start = call.allocate(MemoryKind::Managed, size as u64, flags)?;
    call.attach(start, flags, 0);
    address.set(start)
}

pub fn cuMemPrefetchAsync(
    call: &mut Call,
    address: CUdeviceptr,
    size: usize,
    device: CUdevice,
    stream: Handle,
) -> Status {
    let stream = call.uncaptured_stream(stream)?;
    call.check_managed(address, size)?;
    call.check_processor(device)?;
    // Even a move to the host needs a stream whose device can fault pages in.
    call.check_processor(0)?;
    call.submit(stream, Work::Nothing).map(drop)
}

/// Whether a piece of advice is about a processor. The others ignore that argument.
pub fn names_processor(advice: CUmem_advise) -> bool {
    matches!(advice, 3 | 5 | 6)
}

pub fn cuMemAdvise(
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

pub fn cuStreamAttachMemAsync(
    call: &mut Call,
    stream: Handle,
    address: CUdeviceptr,
    size: usize,
    flags: c_uint,
) -> Status {
    let stream = call.uncaptured_stream(stream)?;
    let extent = call.allocations.get(&address).ok_or(CUDA_ERROR_INVALID_VALUE)?.extent;
    valid(extent.kind == MemoryKind::Managed && [0, extent.size].contains(&(size as u64)))?;
    let state = *call.streams.get(stream)?;
    valid(matches!(flags, GLOBAL | HOST) || (flags == SINGLE && !state.name.is_legacy()))?;
    call.attach(address, flags, state.queue);
    Ok(())
}
