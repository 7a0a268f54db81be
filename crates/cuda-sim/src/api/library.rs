//! Libraries: PTX that belongs to no context, and is loaded into each one that uses it.

use std::collections::BTreeMap;
use std::ffi::CString;

use super::function::cuFuncGetAttribute;
use super::prelude::*;
use crate::jit::{self, Options};
use crate::objects::{Library, LibraryKernel};

impl Call {
    pub fn load_library(&mut self, out: Out<CUlibrary>, image: &[u8], options: Options) -> Status {
        self.healthy()?;
        // A trial load finds its errors now, and its kernels, with no context.
        let source = jit::parse(image, self.settings).or_else(|why| options.report(Err(why)))?;
        let program = options.report(self.decode(&source, self.settings.memory))?;
        program.unload(&self.memory);
        let handle =
            self.libraries.add(Library { source: source.into(), modules: BTreeMap::new() });
        for kernel in program.kernels() {
            let name = CString::new(kernel.symbol()).unwrap_or_default();
            let (kernel, attributes) = (kernel.clone(), BTreeMap::new());
            self.library_kernels.add(LibraryKernel { library: handle, name, attributes, kernel });
        }
        out.set(handle.raw())
    }

    /// The library's module in the current context.
    pub fn library_module(&mut self, handle: Handle) -> Status<Handle> {
        let context = self.current()?;
        let library = self.libraries.get(handle)?;
        if let Some(&module) =
            library.modules.get(&context).filter(|&&it| self.modules.get(it).is_ok())
        {
            return Ok(module);
        }
        let source = library.source.clone();
        let module = self.load_module(&source, Options::NONE)?;
        self.libraries.get_mut(handle)?.modules.insert(context, module);
        Ok(module)
    }

    /// A library kernel's function in the current context, with the attributes set for its device.
    pub fn kernel_function(&mut self, handle: Handle) -> Status<Handle> {
        let device = self.context()?.device;
        let kernel = self.library_kernels.get(handle)?;
        let (library, name, attributes) =
            (kernel.library, kernel.name.clone(), kernel.attributes.clone());
        let module = self.library_module(library)?;
        let function = self.module_function(module, &name)?;
        let for_device = attributes.into_iter().filter(|((of, _), _)| *of == device);
        self.functions.get_mut(function)?.inherited =
            for_device.map(|((_, which), value)| (which, value)).collect();
        Ok(function)
    }
}

pub fn cuLibraryUnload(call: &mut Call, handle: Handle) -> Status {
    let library = call.libraries.remove(handle)?;
    call.library_kernels.retain(|_, kernel| kernel.library != handle);
    for module in library.modules.into_values() {
        _ = super::module::cuModuleUnload(call, module);
    }
    call.healthy()
}

pub fn cuLibraryGetKernel(
    call: &mut Call,
    kernel: Out<CUkernel>,
    library: Handle,
    name: &CStr,
) -> Status {
    call.libraries.get(library)?;
    let mut found = call.library_kernels.handles(|it| it.library == library && *it.name == *name);
    kernel.set(found.pop().ok_or(CUDA_ERROR_NOT_FOUND)?.raw())
}

pub fn cuKernelGetAttribute(
    call: &mut Call,
    value: Out<c_int>,
    which: CUfunction_attribute,
    kernel: Handle,
    device: CUdevice,
) -> Status {
    let key = (call.device(device)?, which);
    match call.library_kernels.get(kernel)?.attributes.get(&key) {
        Some(&set) => value.set(set),
        None => cuFuncGetAttribute(call, value, which, kernel),
    }
}

pub fn cuKernelSetAttribute(
    call: &mut Call,
    which: CUfunction_attribute,
    value: c_int,
    kernel: Handle,
    device: CUdevice,
) -> Status {
    let (device, arch) = (call.device(device)?, call.settings.arch);
    let kernel = call.library_kernels.get_mut(kernel)?;
    super::function::check_attribute(&kernel.kernel, arch, which, value)?;
    kernel.attributes.insert((device, which), value);
    Ok(())
}
