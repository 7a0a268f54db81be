//! Kernel launches: the shape is checked and the arguments are copied at the call.

use std::sync::Arc;

use ptx_vm::{Kernel, Launch};

use super::attributes::{MAX_BLOCK, MAX_GRID};
use super::context::HEAP_SIZE;
use super::function::Function;
use super::prelude::*;
use crate::finding::Finding;
use crate::work::KernelRun;

/// What is wrong with a launch's shape, if anything.
fn shape_problem(
    function: &Function,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
) -> Option<String> {
    if grid.contains(&0) || block.contains(&0) {
        return Some("no dimension may be 0; with no work to do, skip the launch".to_owned());
    }
    for (what, sizes, limits) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
        if let Some(axis) = (0..3).find(|&axis| sizes[axis] > limits[axis]) {
            return Some(format!(
                "a {what} can be at most {} in {}",
                limits[axis],
                ["x", "y", "z"][axis]
            ));
        }
    }
    let (threads, most) = (block.iter().product::<u32>(), function.max_threads());
    if let Some([x, y, z]) = function.kernel.required_block().filter(|&required| required != block)
    {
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
unsafe fn arguments(
    kernel: &Kernel,
    each: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Status<Vec<u8>> {
    let mut bytes = vec![0; kernel.params_size()];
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
    pub(crate) unsafe fn prepare_launch(
        &mut self,
        params: &CUDA_KERNEL_NODE_PARAMS,
    ) -> Status<Arc<KernelRun>> {
        let &CUDA_KERNEL_NODE_PARAMS { grid, block, shared, .. } = params;
        self.current()?;
        let function = self.function(params.function.into())?;
        let (kernel, context) = (function.kernel.clone(), function.context);
        if let Some(problem) = shape_problem(function, grid, block, shared) {
            return Err(Finding::BadLaunch { kernel: kernel.name(), grid, block, problem }
                .raise(&self.traced_site()));
        }
        // SAFETY: the caller's promise.
        let mut launch =
            Launch::new(grid, block, unsafe { arguments(&kernel, params.params, params.extra) }?);
        launch.dynamic_shared = shared;
        launch.seed = self.settings.seed;
        launch.max_steps = self.settings.max_steps.unwrap_or(launch.max_steps);
        launch.heap_size = self.contexts.get(context)?.limits[HEAP_SIZE] as u64;
        Ok(Arc::new(KernelRun { context, kernel, launch }))
    }
}

pub(crate) unsafe fn cuLaunchKernel(
    call: &mut Call,
    function: CUfunction,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared: c_uint,
    stream: Handle,
    params: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Status {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let params = CUDA_KERNEL_NODE_PARAMS { function, grid, block, shared, params, extra };
    // SAFETY: the caller's arguments suit the kernel.
    let run = unsafe { call.prepare_launch(&params) }?;
    if call.stream_state(stream)?.context != run.context {
        return Err(CUDA_ERROR_INVALID_HANDLE);
    }
    call.submit(stream, Work::Kernel(run)).map(drop)
}

pub(crate) unsafe fn cuLaunchKernelEx(
    call: &mut Call,
    config: &CUlaunchConfig,
    function: CUfunction,
    params: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Status {
    /// No attribute, the cache window, the waiting policy, the priority and the carve-out.
    const HINTS: [c_int; 5] = [0, 1, 3, 8, 14];
    let &CUlaunchConfig { grid: [gx, gy, gz], block: [bx, by, bz], shared, stream, .. } = config;
    // SAFETY: the configuration has as many attributes as it says, and the arguments suit the kernel.
    unsafe {
        let attributes = array(config.attributes, config.attribute_count as usize)?;
        if let Some(attribute) = attributes.iter().find(|attribute| !HINTS.contains(&attribute.id))
        {
            return Err(refuse(&format!("launch attribute {}", attribute.id)));
        }
        cuLaunchKernel(call, function, gx, gy, gz, bx, by, bz, shared, stream.into(), params, extra)
    }
}
