//! Contexts, and each thread's stack of them.

use super::prelude::*;
use crate::clock::Clock;
use crate::objects::Context;

pub(crate) const STACK_SIZE: usize = 0;
pub(crate) const PRINTF_SIZE: usize = 1;
pub(crate) const HEAP_SIZE: usize = 2;
const DEFAULT_LIMITS: [usize; 7] = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0];
/// Lower numbers run first on a GPU. Here priorities are kept, and change nothing.
pub(crate) const PRIORITIES: std::ops::RangeInclusive<c_int> = -5..=0;

impl Call {
    /// The current context, ready for work.
    pub fn current(&mut self) -> Status<Handle> {
        let handle = self.current_even_after_fault()?;
        self.healthy().map(|()| handle)
    }

    pub fn context(&mut self) -> Status<&mut Context> {
        let handle = self.current()?;
        self.contexts.get_mut(handle)
    }

    fn current_even_after_fault(&mut self) -> Status<Handle> {
        let handle = *self.thread().contexts.last().ok_or(CUDA_ERROR_INVALID_CONTEXT)?;
        self.contexts.get(handle).map(|_| handle).or(Err(CUDA_ERROR_CONTEXT_IS_DESTROYED))
    }

    pub fn live_context(&self, handle: Handle) -> Status<&Context> {
        self.contexts.get(handle).or(Err(CUDA_ERROR_INVALID_CONTEXT))
    }

    /// `handle`, or the current context if it is null.
    fn or_current(&mut self, handle: Handle) -> Status<Handle> {
        if handle == Handle::NULL {
            return self.current_even_after_fault();
        }
        self.live_context(handle).map(|_| handle)
    }

    pub fn context_or_current(&mut self, handle: Handle) -> Status<&Context> {
        let handle = self.or_current(handle)?;
        self.contexts.get(handle)
    }

    /// Waits for all of a context's work, as the calls that free something do.
    pub fn drain(&mut self, context: Handle) -> Status {
        let work = self.work_of(context);
        self.wait(&work)
    }

    /// The context's work that the host has not waited for.
    fn work_of(&mut self, context: Handle) -> Clock {
        let sim = &mut **self;
        let Ok(context) = sim.contexts.get_mut(context) else { return Clock::default() };
        context.all_work.prune(sim.schedule.host());
        context.all_work.clone()
    }

    fn create_context(&mut self, handle: Handle, device: usize, flags: c_uint) {
        let (legacy_stream, limits) = (self.create_legacy_stream(handle), DEFAULT_LIMITS);
        let context = Context { device, legacy_stream, limits, flags, ..Context::default() };
        self.contexts.put(handle, context);
    }

    /// Finishes the context's work, and releases all that it owns.
    fn destroy_context(&mut self, handle: Handle) -> Status {
        let before = self.fault;
        let outcome = self.drain(handle);
        self.warn_of_leaks(Some(handle));
        self.contexts.retain(|context, _| context != handle);
        self.contexts.values_mut().for_each(|context| _ = context.peers.remove(&handle));
        self.events.retain(|_, event| event.context != handle);
        self.captures.retain(|_, capture| capture.context != handle);
        for stream in self.streams.handles(|stream| stream.context == handle) {
            self.remove_stream(stream)?;
        }
        for graph in self.executables.handles(|graph| graph.context == handle) {
            self.remove_executable(graph)?;
        }
        for module in self.modules.handles(|module| module.context == handle) {
            self.remove_module(module)?;
        }
        self.release_memory_of(handle);
        // A fault that nothing has reported yet must not vanish with its context.
        if before.is_none() { outcome } else { Ok(()) }
    }

    fn is_primary(&self, handle: Handle) -> bool {
        self.devices.iter().any(|device| device.primary == handle)
    }
}

fn check_flags(flags: c_uint) -> Status {
    valid(flags <= 0xFF && (flags & 7).count_ones() <= 1)
}

pub fn cuDevicePrimaryCtxRetain(
    call: &mut Call,
    context: Out<CUcontext>,
    device: CUdevice,
) -> Status {
    let device = call.device(device)?;
    call.healthy()?;
    call.devices[device].retains += 1;
    let (handle, flags) = (call.devices[device].primary, call.devices[device].primary_flags);
    if call.contexts.get(handle).is_err() {
        call.create_context(handle, device, flags);
    }
    context.set(handle.raw())
}

pub fn cuDevicePrimaryCtxRelease_v2(call: &mut Call, device: CUdevice) -> Status {
    let index = call.device(device)?;
    let state = &mut call.devices[index];
    state.retains = state.retains.checked_sub(1).ok_or(CUDA_ERROR_INVALID_CONTEXT)?;
    if state.retains == 0 { cuDevicePrimaryCtxReset_v2(call, device) } else { Ok(()) }
}

pub fn cuDevicePrimaryCtxReset_v2(call: &mut Call, device: CUdevice) -> Status {
    let handle = call.devices[call.device(device)?].primary;
    call.destroy_context(handle)
}

pub fn cuDevicePrimaryCtxSetFlags_v2(call: &mut Call, device: CUdevice, flags: c_uint) -> Status {
    let device = call.device(device)?;
    check_flags(flags)?;
    call.devices[device].primary_flags = flags;
    let handle = call.devices[device].primary;
    if let Ok(context) = call.contexts.get_mut(handle) {
        context.flags = flags;
    }
    Ok(())
}

pub fn new_context(
    call: &mut Call,
    affinities: c_int,
    flags: c_uint,
    device: CUdevice,
) -> Status<CUcontext> {
    refuse_if(affinities != 0, "a context with an execution affinity")?;
    let device = call.device(device)?;
    check_flags(flags)?;
    call.healthy()?;
    let handle = Handle::fresh();
    call.create_context(handle, device, flags);
    call.thread().contexts.push(handle);
    Ok(handle.raw())
}

pub unsafe fn cuCtxCreate_v4(
    call: &mut Call,
    context: Out<CUcontext>,
    params: *const CUctxCreateParams,
    flags: c_uint,
    device: CUdevice,
) -> Status {
    // SAFETY: the parameters are valid or null.
    let params = unsafe { params.as_ref() };
    let has_graphics = params.is_some_and(|params| !params.graphics.is_null());
    refuse_if(has_graphics, "a context shared with a graphics API")?;
    let affinities = params.map_or(0, |params| params.affinity_count);
    context.set(new_context(call, affinities, flags, device)?)
}

pub fn cuCtxDestroy_v2(call: &mut Call, context: Handle) -> Status {
    valid(context != Handle::NULL)?;
    call.live_context(context)?;
    fail_if(call.is_primary(context), CUDA_ERROR_INVALID_CONTEXT)?;
    call.thread().contexts.pop_if(|current| *current == context);
    call.destroy_context(context)
}

pub fn cuCtxPushCurrent_v2(call: &mut Call, context: Handle) -> Status {
    valid(context != Handle::NULL)?;
    if !call.is_primary(context) {
        call.live_context(context)?;
    }
    call.thread().contexts.push(context);
    Ok(())
}

pub fn cuCtxPopCurrent_v2(call: &mut Call, context: Option<Out<CUcontext>>) -> Status {
    Out::offer(context, call.thread().contexts.pop().ok_or(CUDA_ERROR_INVALID_CONTEXT)?.raw())
}

pub fn cuCtxSetCurrent(call: &mut Call, context: Handle) -> Status {
    if context != Handle::NULL && !call.is_primary(context) {
        call.live_context(context)?;
    }
    let stack = &mut call.thread().contexts;
    stack.pop();
    stack.extend((context != Handle::NULL).then_some(context));
    Ok(())
}

pub fn cuCtxSynchronize_v2(call: &mut Call, context: Handle) -> Status {
    let context = call.or_current(context)?;
    call.spoil_captures(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, |capture| {
        capture.context == context
    })?;
    let work = call.work_of(context);
    call.synchronize(&work)
}

pub fn cuCtxSetFlags(call: &mut Call, flags: c_uint) -> Status {
    check_flags(flags)?;
    let context = call.context()?;
    context.flags = flags;
    let device = context.device;
    if call.thread().contexts.last().copied() == Some(call.devices[device].primary) {
        call.devices[device].primary_flags = flags;
    }
    Ok(())
}

pub fn limit(call: &mut Call, limit: CUlimit) -> Status<&mut usize> {
    call.context()?.limits.get_mut(limit as usize).ok_or(CUDA_ERROR_INVALID_VALUE)
}

pub fn cuCtxSetLimit(call: &mut Call, which: CUlimit, value: usize) -> Status {
    valid(which as usize != STACK_SIZE || value <= 512 << 10)?;
    if which as usize == HEAP_SIZE && value as u64 > call.settings.memory {
        return Err(CUDA_ERROR_OUT_OF_MEMORY);
    }
    limit(call, which)?;
    call.allowed_during_capture()?;
    valid(!call.context()?.fixed_limits[which as usize])?;
    if which as usize == STACK_SIZE {
        // A GPU may have to go idle to resize its stacks. It need not, so this orders nothing.
        let context = call.current()?;
        let work = call.work_of(context);
        call.advance(&work);
    }
    limit(call, which).map(|limit| *limit = value)
}

pub fn cuCtxSetCacheConfig(call: &mut Call, config: CUfunc_cache) -> Status {
    at_most(3, config)?;
    call.context().map(|context| context.cache_config = config)
}
