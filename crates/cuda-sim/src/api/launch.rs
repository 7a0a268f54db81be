//! Kernel launches: the shape is checked and the arguments are copied at the call.

use std::sync::Arc;

use ptx_vm::{Kernel, Launch};

use super::context::{HEAP_SIZE, PRINTF_SIZE, STACK_SIZE};
use super::prelude::*;
use crate::arch::{MAX_BLOCK, MAX_GRID};
use crate::finding::{in_call, located, print};
use crate::objects::Function;
use crate::work::KernelRun;

/// What is wrong with a launch's shape, if anything.
fn shape_problem(function: &Function, params: &CUDA_KERNEL_NODE_PARAMS) -> Option<String> {
    let &CUDA_KERNEL_NODE_PARAMS { grid, block, shared, .. } = params;
    if grid.contains(&0) || block.contains(&0) {
        return Some("no dimension may be 0; with no work to do, skip the launch".to_owned());
    }
    for (what, sizes, limits) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
        if let Some(axis) = (0..3).find(|&axis| sizes[axis] > limits[axis]) {
            let (most, axis) = (limits[axis], ["x", "y", "z"][axis]);
            return Some(format!("a {what} can be at most {most} in {axis}"));
        }
    }
    let (threads, most) = (block.iter().product::<u32>(), function.max_threads());
    if let Some([x, y, z]) = function.kernel.required_block.filter(|&required| required != block) {
        return Some(format!("this kernel needs blocks of ({x},{y},{z})"));
    }
    if threads > most {
        return Some(format!(
            "a block of this kernel can have at most {most} threads, not {threads}"
        ));
    }
    let most = function.max_dynamic_shared();
    (shared > most).then(|| {
        format!("{shared} bytes of dynamic shared memory is over this kernel's limit of {most}, which `cuFuncSetAttribute` can raise")
    })
}

/// Copies the arguments, given as one pointer each or, in `extra`, as one packed buffer.
///
/// # Safety
/// Whichever is not null is as `cuLaunchKernel` requires for this kernel.
unsafe fn arguments(kernel: &Kernel, params: &CUDA_KERNEL_NODE_PARAMS) -> Status<Vec<u8>> {
    let (each, extra, mut bytes) = (params.params, params.extra, vec![0; kernel.params_size()]);
    valid(each.is_null() || extra.is_null())?;
    // SAFETY: the caller's promise.
    unsafe {
        if extra.is_null() {
            for (param, &value) in kernel.params().iter().zip(array(each, kernel.params().len())?) {
                bytes[param.offset..][..param.size]
                    .copy_from_slice(array(value.cast(), param.size)?);
            }
            return Ok(bytes);
        }
        let (mut buffer, mut size, mut entry) = (std::ptr::null(), 0, extra);
        while !(*entry).is_null() {
            let value = *entry.add(1);
            match (*entry).addr() {
                1 => buffer = value.cast_const().cast(),
                2 if !value.is_null() => size = *value.cast::<usize>(),
                _ => return Err(CUDA_ERROR_INVALID_VALUE),
            }
            entry = entry.add(2);
        }
        valid(size >= bytes.len())?;
        bytes.copy_from_slice(array(buffer, kernel.params_size())?);
    }
    Ok(bytes)
}

impl Call {
    /// # Safety
    /// The arguments suit the kernel.
    pub unsafe fn prepare_launch(
        &mut self,
        params: &CUDA_KERNEL_NODE_PARAMS,
        cooperative: bool,
    ) -> Status<Arc<KernelRun>> {
        let &CUDA_KERNEL_NODE_PARAMS { grid, block, shared, .. } = params;
        self.current()?;
        let (arch, multiprocessors) = (self.settings.arch, self.settings.multiprocessors);
        let function = self.function(params.function.into())?;
        let (kernel, context) = (function.kernel.clone(), function.context);
        if let Some(refusal) = kernel.refusal() {
            print(located(refusal, &self.traced_site()));
            return Err(CUDA_ERROR_NOT_SUPPORTED);
        }
        let reject = |call: &Call, problem: String, code| {
            let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
            let title = format!("bad launch shape for kernel `{}`", kernel.name());
            let shape = format!("grid ({gx},{gy},{gz}), block ({bx},{by},{bz})");
            print(in_call(&call.traced_site(), title).note(shape).help(problem));
            Err(code)
        };
        if let Some(problem) = shape_problem(function, params) {
            return reject(self, problem, CUDA_ERROR_INVALID_VALUE);
        }
        let (threads, most) = (block.iter().product::<u32>(), kernel.threads_that_fit());
        if threads > most {
            let problem = format!(
                "at {} registers a thread, a block of this kernel can have at most {most} threads, not {threads}",
                function.registers()
            );
            return reject(self, problem, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
        }
        let each = function.resident_blocks(arch, threads, shared as usize);
        let (blocks, most) = (grid.map(u64::from).iter().product::<u64>(), each * multiprocessors);
        if cooperative && blocks > most.into() {
            let problem = format!(
                "a cooperative launch needs all {blocks} blocks resident, but at most {most} fit: \
                 {each} on each of {multiprocessors} multiprocessors"
            );
            return reject(self, problem, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
        }
        // SAFETY: the caller's promise.
        let mut launch = Launch::new(grid, block, unsafe { arguments(&kernel, params) }?);
        launch.dynamic_shared = shared;
        launch.cooperative = cooperative;
        launch.profile = crate::profile::current();
        launch.sample = self.settings.sample;
        launch.traps_nan = self.settings.traps_nan;
        launch.arch = arch.number;
        launch.seed = self.settings.seed;
        launch.max_steps = self.settings.max_steps.unwrap_or(launch.max_steps);
        let state = self.contexts.get_mut(context)?;
        launch.heap_size = state.limits[HEAP_SIZE] as u64;
        launch.stack_size = state.limits[STACK_SIZE] as u64;
        state.fixed_limits[HEAP_SIZE] |= kernel.calls("malloc");
        state.fixed_limits[PRINTF_SIZE] |= kernel.calls("vprintf");
        Ok(Arc::new(KernelRun { context, kernel, launch }))
    }
}

/// # Safety
/// The arguments suit the kernel.
pub unsafe fn launch(
    call: &mut Call,
    params: CUDA_KERNEL_NODE_PARAMS,
    stream: Handle,
    cooperative: bool,
) -> Status {
    // SAFETY: the caller's promise.
    let run = unsafe { call.prepare_launch(&params, cooperative) }?;
    fail_if(call.stream_state(stream)?.context != run.context, CUDA_ERROR_INVALID_HANDLE)?;
    call.submit(stream, Work::Kernel(run)).map(drop)
}

pub unsafe fn cuLaunchKernelEx(
    call: &mut Call,
    config: &CUlaunchConfig,
    function: CUfunction,
    params: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Status {
    /// No attribute, the cache window, the waiting policy, the priority and the carve-out.
    const HINTS: [c_int; 5] = [0, 1, 3, 8, 14];
    const COOPERATIVE: c_int = 2;
    let &CUlaunchConfig { grid, block, shared, stream, .. } = config;
    let mut cooperative = false;
    // SAFETY: the configuration has as many attributes as it says.
    for attribute in unsafe { array(config.attributes, config.attribute_count as usize) }? {
        match attribute.id {
            // SAFETY: this one's value is an `int`, and the bytes after it may be unset.
            COOPERATIVE => cooperative = unsafe { *attribute.value.as_ptr().cast::<c_int>() } != 0,
            id if HINTS.contains(&id) => {}
            id => return Err(refuse(&format!("launch attribute {id}"))),
        }
    }
    let params = CUDA_KERNEL_NODE_PARAMS { function, grid, block, shared, params, extra };
    // SAFETY: the caller's arguments suit the kernel.
    unsafe { launch(call, params, stream.into(), cooperative) }
}
