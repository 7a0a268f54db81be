//! A kernel's attributes, and its occupancy.

use ptx_vm::{Kernel, MemoryKind};

use super::prelude::*;
use crate::arch::Arch;
use crate::objects::{Function, MAX_DYNAMIC_SHARED};

const CARVEOUT: CUfunction_attribute = 9;

impl Call {
    /// A function, or a library's kernel, which may stand in for one. This loads it.
    pub fn function(&mut self, mut handle: Handle) -> Status<&mut Function> {
        self.healthy()?;
        if self.library_kernels.get(handle).is_ok() {
            handle = self.kernel_function(handle)?;
        }
        let (now, lazy) = (self.calls, self.settings.lazy_loading);
        let function = self.functions.get_mut(handle)?;
        if !std::mem::replace(&mut function.loaded, true) && lazy {
            let kernel = function.kernel.clone();
            self.thread().last_load = Some((now, kernel));
        }
        self.functions.get_mut(handle)
    }
}

pub fn cuFuncGetAttribute(
    call: &mut Call,
    value: Out<c_int>,
    which: CUfunction_attribute,
    handle: Handle,
) -> Status {
    let module = call.function(handle)?.module;
    let module = call.modules.get(module)?;
    let extents = module.program.globals().iter().map(|global| global.allocation.extent());
    let constants: u64 =
        extents.filter(|it| it.kind == MemoryKind::Constant).map(|it| it.size).sum();
    let (target, arch) = (module.target, call.settings.arch);
    let function = call.function(handle)?;
    value.set(match which {
        0 => function.max_threads().min(function.kernel.threads_that_fit()) as c_int,
        1 => function.kernel.shared_size as c_int,
        2 => constants as c_int,
        3 => function.kernel.local_size() as c_int,
        4 => function.registers() as c_int,
        5 => target,
        6 => arch.number as c_int,
        MAX_DYNAMIC_SHARED => function.max_dynamic_shared() as c_int,
        CARVEOUT => function.attribute(CARVEOUT).unwrap_or(-1),
        7 | 10..=15 => 0, // the cache mode, and clusters
        _ => return Err(CUDA_ERROR_INVALID_VALUE),
    })
}

pub(super) fn check_attribute(
    kernel: &Kernel,
    arch: Arch,
    which: CUfunction_attribute,
    value: c_int,
) -> Status {
    let room = arch.shared_per_block.saturating_sub(kernel.shared_size);
    match which {
        MAX_DYNAMIC_SHARED => valid((0..=room as c_int).contains(&value)),
        CARVEOUT => valid((-1..=100).contains(&value)),
        11..=15 => Err(refuse("a cluster of blocks")),
        _ => Err(CUDA_ERROR_INVALID_VALUE),
    }
}

pub fn cuFuncSetAttribute(
    call: &mut Call,
    function: Handle,
    which: CUfunction_attribute,
    value: c_int,
) -> Status {
    let arch = call.settings.arch;
    let function = call.function(function)?;
    check_attribute(&function.kernel, arch, which, value)?;
    function.attributes.insert(which, value);
    Ok(())
}

pub fn parameter(
    kernel: &Kernel,
    index: usize,
    offset: Out<usize>,
    size: Option<Out<usize>>,
) -> Status {
    let param = kernel.params().get(index).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    Out::offer(size, param.size)?;
    offset.set(param.offset)
}

pub fn active_blocks(
    call: &mut Call,
    function: Handle,
    threads: c_int,
    shared: usize,
) -> Status<i32> {
    let arch = call.settings.arch;
    valid(threads > 0)?;
    Ok(call.function(function)?.resident_blocks(arch, threads as u32, shared) as i32)
}

pub unsafe fn cuOccupancyMaxPotentialBlockSize(
    call: &mut Call,
    grid: Out<c_int>,
    block: Out<c_int>,
    function: Handle,
    shared_for: CUoccupancyB2DSize,
    shared: usize,
    limit: c_int,
) -> Status {
    let arch = call.settings.arch;
    let function = call.function(function)?;
    valid(limit >= 0)?;
    let most = function.max_threads().min(if limit == 0 { u32::MAX } else { limit as u32 });
    let candidates = (32..most).step_by(32).chain([most]).map(|threads| {
        // SAFETY: the caller's function takes any block size.
        let shared = shared_for.map_or(shared, |function| unsafe { function(threads as c_int) });
        (function.resident_blocks(arch, threads, shared), threads)
    });
    // Of those that fit the most threads, the last is the largest block.
    let best = candidates
        .filter(|&(blocks, _)| blocks > 0)
        .max_by_key(|(blocks, threads)| blocks * threads);
    let (blocks, threads) = best.unwrap_or((0, 0));
    grid.set((blocks * call.settings.multiprocessors) as c_int)?;
    block.set(threads as c_int)
}

pub fn cuOccupancyAvailableDynamicSMemPerBlock(
    call: &mut Call,
    bytes: Out<usize>,
    function: Handle,
    blocks: c_int,
    threads: c_int,
) -> Status {
    let arch = call.settings.arch;
    let function = call.function(function)?;
    valid(blocks > 0 && threads > 0)?;
    valid(function.resident_blocks(arch, threads as u32, 0) >= blocks as u32)?;
    let fixed = function.kernel.shared_size + arch.reserved_shared();
    let units = arch.shared_per_multiprocessor / blocks as u32 / arch.shared_unit();
    let share = units * arch.shared_unit() - fixed;
    bytes.set(share.min(function.max_dynamic_shared()) as usize)
}
