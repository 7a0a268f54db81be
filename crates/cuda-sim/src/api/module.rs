//! Modules: PTX loaded into a context.

use ptx::ErrorKind;
use ptx_vm::{Kernel, Program};

use super::prelude::*;
use crate::arch::DEFAULT_SHARED;
use crate::jit::{self, Options, Rejection};
use crate::objects::{Function, Module};

fn variable_bytes(program: &Program) -> u64 {
    program.globals().iter().map(|global| global.allocation.extent().size).sum()
}

/// What a kernel has more of than the driver's compiler allows.
fn excess(kernel: &Kernel, source: &ptx::Module) -> Option<String> {
    /// The bytes of parameters before PTX ISA 8.1.
    const OLD_PARAMS: usize = 4352;
    let (name, params, shared) = (kernel.name(), kernel.params_size(), kernel.shared_size);
    if params > OLD_PARAMS && source.version < (8, 1) {
        Some(format!(
            "kernel `{name}` has {params} bytes of parameters; more than {OLD_PARAMS} need .version 8.1"
        ))
    } else if shared > DEFAULT_SHARED && !source.target.ends_with('a') {
        Some(format!(
            "kernel `{name}` has {shared} bytes of static shared memory; more than {DEFAULT_SHARED} must be dynamic"
        ))
    } else {
        None
    }
}

impl Call {
    /// Decodes a module, and allocates at most `room` bytes for its variables.
    pub fn decode(&self, source: &ptx::Module, room: u64) -> Result<Program, Rejection> {
        let program = Program::load(source, &self.memory, room).map_err(|error| {
            let code = match error.kind {
                ErrorKind::Unsupported => CUDA_ERROR_NOT_SUPPORTED,
                ErrorKind::OutOfMemory => CUDA_ERROR_OUT_OF_MEMORY,
                _ => CUDA_ERROR_INVALID_PTX,
            };
            (code, error.to_string())
        })?;
        if let Some(log) = program.kernels().iter().find_map(|kernel| excess(kernel, source)) {
            program.unload(&self.memory);
            return Err((CUDA_ERROR_INVALID_PTX, log));
        }
        Ok(program)
    }

    /// Loads a module into the current context.
    pub fn load_module(&mut self, source: &ptx::Module, options: Options) -> Status<Handle> {
        let (context, device) = (self.current()?, self.context()?.device);
        let program = options.report(self.decode(source, self.free_bytes(device)))?;
        self.devices[device].used += variable_bytes(&program);
        let module = Handle::fresh();
        let functions = program.kernels().iter().map(|kernel| {
            (kernel.symbol().to_owned(), self.functions.add(Function::new(module, context, kernel)))
        });
        let functions = functions.collect();
        let target = source.target.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0);
        self.modules.put(module, Module { context, device, target, program, functions });
        Ok(module)
    }

    pub fn load_image(&mut self, module: Out<CUmodule>, image: &[u8], options: Options) -> Status {
        self.current()?;
        let source = jit::parse(image, self.settings).or_else(|why| options.report(Err(why)))?;
        module.set(self.load_module(&source, options)?.raw())
    }

    pub fn remove_module(&mut self, handle: Handle) -> Status {
        let module = self.modules.remove(handle)?;
        self.functions.retain(|_, function| function.module != handle);
        module.program.globals().iter().for_each(|it| self.races.forget(it.allocation.address()));
        module.program.unload(&self.memory);
        self.devices[module.device].used -= variable_bytes(&module.program);
        Ok(())
    }

    pub fn module_function(&self, module: Handle, name: &CStr) -> Status<Handle> {
        let functions = &self.modules.get(module)?.functions;
        functions.get(&*name.to_string_lossy()).copied().ok_or(CUDA_ERROR_NOT_FOUND)
    }
}

pub fn cuModuleLoad(call: &mut Call, module: Out<CUmodule>, path: &CStr) -> Status {
    call.current()?;
    call.load_image(module, &jit::image_in_file(path)?, Options::NONE)
}

/// Waits for the context's work, which may be using the module.
pub fn cuModuleUnload(call: &mut Call, module: Handle) -> Status {
    let context = call.modules.get(module)?.context;
    let outcome = call.drain(context);
    call.remove_module(module).and(outcome)
}

pub fn cuModuleGetFunction(
    call: &mut Call,
    function: Out<CUfunction>,
    module: Handle,
    name: &CStr,
) -> Status {
    call.healthy()?;
    let handle = call.module_function(module, name)?;
    call.function(handle)?;
    function.set(handle.raw())
}

pub fn cuModuleGetGlobal_v2(
    call: &mut Call,
    address: Option<Out<CUdeviceptr>>,
    size: Option<Out<usize>>,
    module: Handle,
    name: &CStr,
) -> Status {
    call.healthy()?;
    valid(address.is_some() || size.is_some())?;
    let globals = call.modules.get(module)?.program.globals();
    let global = globals.iter().find(|global| global.name.as_bytes() == name.to_bytes());
    let extent = global.ok_or(CUDA_ERROR_NOT_FOUND)?.allocation.extent();
    Out::offer(address, extent.address)?;
    Out::offer(size, extent.size as usize)
}

pub unsafe fn cuModuleEnumerateFunctions(
    call: &mut Call,
    functions: Out<CUfunction>,
    room: c_uint,
    module: Handle,
) -> Status {
    let all = call.modules.get(module)?.functions.values();
    let some: Vec<_> = all.take(room as usize).map(|function| function.raw()).collect();
    // SAFETY: the caller's array has `room` places.
    unsafe { functions.set_all(&some) };
    Ok(())
}
