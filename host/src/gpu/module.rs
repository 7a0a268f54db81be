//! Loading PTX, and finding its kernels.

use std::ffi::CString;

use cust::function::FunctionAttribute;
use cust::module::Module;
use cust::sys::{self, CUfunction, CUfunction_attribute};
use ptx::Outline;

use super::error::{Check, ErrorKind, Fallible, Result, destroyed, require};
use super::{Device, Properties, jit};

/// A kernel whose parameters have been checked against one call site.
#[derive(Clone, Copy)]
pub(super) struct Function {
    /// The Rust path of the kernel, as the call site has it.
    pub path: &'static str,
    pub name: &'static str,
    pub raw: CUfunction,
    /// Registers can hold this below the device's limit.
    max_threads: usize,
    static_shared: usize,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for Function {}

/// A device's modules, which stay loaded until it is released.
#[derive(Default)]
pub(super) struct Kernels {
    modules: Vec<(Module, Outline)>,
    /// By call site.
    functions: Vec<Option<Function>>,
}

impl Device {
    /// Compiles PTX for this device, and makes its kernels available to [`launch!`](super::launch).
    /// Several modules may be loaded, if their kernels' names differ.
    #[track_caller]
    pub fn load(&self, ptx: &str) -> Result<()> {
        self.run(|| {
            let Ok(text) = CString::new(ptx) else {
                return Err(ErrorKind::Invalid("this is not PTX: it has a NUL byte".to_owned()));
            };
            let outline = Outline::read(ptx);
            let module = Module::from_ptx_cstr(&text, &[]).check().map_err(|error| {
                jit::explain(error, &text, outline.as_ref().ok(), self.properties())
            })?;
            let outline = outline
                .map_err(|error| ErrorKind::Invalid(format!("cannot read the PTX: {error}")))?;
            let kernels = &mut self.ledger().kernels;
            for kernel in &outline.kernels {
                let name = &kernel.name;
                require!(kernels.find(name).is_none(), "a kernel `{name}` is loaded already");
            }
            kernels.modules.push((module, outline));
            Ok(())
        })
    }
}

impl Kernels {
    fn find(&self, name: &str) -> Option<(&Module, &ptx::KernelOutline)> {
        self.modules.iter().find_map(|(module, outline)| {
            Some((module, outline.kernels.iter().find(|kernel| kernel.name == name)?))
        })
    }

    /// The kernel that a call site launches. Only the first call looks it up by name.
    #[inline]
    pub fn at(
        &mut self,
        site: usize,
        path: &'static str,
        sizes: impl Iterator<Item = usize>,
    ) -> Fallible<Function> {
        // A call site in generic code may stand for several kernels.
        if let Some(Some(function)) = self.functions.get(site)
            && std::ptr::eq(function.path, path)
        {
            return Ok(*function);
        }
        let function = self.resolve(path, &sizes.collect::<Vec<_>>())?;
        self.functions.resize(self.functions.len().max(site + 1), None);
        self.functions[site] = Some(function);
        Ok(function)
    }

    #[cold]
    fn resolve(&self, path: &'static str, sizes: &[usize]) -> Fallible<Function> {
        require!(!path.contains('('), "`launch!` needs a kernel's name, not a function pointer");
        let name = path.rsplit("::").next().unwrap_or(path);
        let Some((module, kernel)) = self.find(name) else {
            let help = match self.modules.is_empty() {
                true => "call `Device::load` first",
                false => "is it marked `#[kernel]`, and is this PTX built from it?",
            };
            let message = format!("the loaded PTX has no kernel `{name}`\nhelp: {help}");
            return Err(ErrorKind::Invalid(message));
        };
        let declared: Vec<usize> = kernel.params.iter().map(|param| param.size).collect();
        require!(
            declared == sizes,
            "kernel `{name}` takes parameters of {declared:?} bytes in the PTX, but {sizes:?} in \
             Rust\nhelp: build the PTX from this source, and write slices as `&[T]`, not by an alias"
        );
        let function = module.get_function(name).check()?;
        let get = |attribute| Ok(function.get_attribute(attribute).check()? as usize);
        Ok(Function {
            path,
            name,
            raw: function.to_raw(),
            max_threads: get(FunctionAttribute::MaxThreadsPerBlock)?,
            static_shared: get(FunctionAttribute::SharedMemorySizeBytes)?,
        })
    }

    /// The driver's handles. cust keeps them to itself, but a kernel knows its module.
    pub fn raw_modules(&self) -> Fallible<Vec<sys::CUmodule>> {
        let mut handles = Vec::new();
        for (module, outline) in &self.modules {
            let Some(kernel) = outline.kernels.first() else { continue };
            let (function, mut handle) =
                (module.get_function(&kernel.name).check()?, std::ptr::null_mut());
            // SAFETY: the function's module is loaded, and `handle` outlives the call.
            unsafe { sys::cuFuncGetModule(&mut handle, function.to_raw()) }.check()?;
            handles.push(handle);
        }
        Ok(handles)
    }

    pub fn unload(&mut self) -> Fallible {
        self.functions.clear();
        let results = self.modules.drain(..).map(|(module, _)| destroyed(Module::drop(module)));
        results.collect::<Vec<_>>().into_iter().collect()
    }
}

impl Function {
    /// A block has this much shared memory unless the kernel opts in to more.
    const DEFAULT_SHARED: usize = 48 << 10;

    /// Checks that the kernel can run such blocks, and opts in to large shared memory.
    #[inline]
    pub fn admit(&self, threads: usize, dynamic_shared: usize, limits: &Properties) -> Fallible {
        let Self { name, max_threads, .. } = *self;
        require!(
            threads <= max_threads,
            "a block has {threads} threads, and kernel `{name}` takes at most {max_threads}"
        );
        let shared = dynamic_shared.saturating_add(self.static_shared);
        if shared <= Self::DEFAULT_SHARED {
            return Ok(());
        }
        let most = limits.max_shared_per_block;
        require!(
            shared <= most,
            "kernel `{name}` needs {shared} bytes of shared memory, and a block has at most {most}"
        );
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        unsafe { sys::cuFuncSetAttribute(self.raw, attribute, (most - self.static_shared) as i32) }
            .check()
    }
}
