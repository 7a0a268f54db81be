//! What all launches share: a module's statics, and the sizes of the stack and the heap.

use std::ffi::CString;

use cust::context::{CurrentContext, ResourceLimit};
use cust::memory::bytemuck::Pod;
use cust::sys::{self, CUresult};

use super::Device;
use super::error::{Check, ErrorKind, Fallible, Result, require};

impl Device {
    /// Waits for all work, and then sets a `#[unsafe(no_mangle)] static mut` of the kernels, in
    /// global or constant memory. `value` must have its size.
    #[track_caller]
    pub fn write_static<T: Pod>(&self, name: &str, value: &T) -> Result<()> {
        self.wait(|| {
            let (address, size) = (self.idle_static::<T>(name)?, size_of::<T>());
            // SAFETY: both ends have `size` bytes, and the call is done with `value` when it returns.
            unsafe { sys::cuMemcpyHtoD_v2(address, std::ptr::from_ref(value).cast(), size) }
                .check()?;
            self.ledger().traffic.bytes_to_device += size as u64;
            Ok(())
        })
    }

    /// Waits for all work, and then reads such a static.
    #[track_caller]
    pub fn read_static<T: Pod>(&self, name: &str) -> Result<T> {
        self.wait(|| {
            let (address, size, mut value) =
                (self.idle_static::<T>(name)?, size_of::<T>(), T::zeroed());
            // SAFETY: as in `write_static`, and any bytes are a `T`.
            unsafe { sys::cuMemcpyDtoH_v2((&raw mut value).cast(), address, size) }.check()?;
            self.ledger().traffic.bytes_to_host += size as u64;
            Ok(value)
        })
    }

    /// Sets each thread's stack size in bytes, for kernels that recurse. The default is 1 KiB.
    #[track_caller]
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        self.run(|| CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes).check())
    }

    /// Sets the size of the kernels' heap in bytes, before any of them uses it. The default is 8 MiB.
    #[track_caller]
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        self.run(|| {
            CurrentContext::set_resource_limit(ResourceLimit::MallocHeapSize, bytes).check()
        })
    }

    /// The address of a static of `T`'s size. The ledger cannot know which work uses it, so this
    /// waits for all.
    fn idle_static<T>(&self, name: &str) -> Fallible<u64> {
        self.finish_all()?;
        let (symbol, ledger) = (CString::new(name).unwrap_or_default(), self.ledger());
        for module in ledger.kernels.raw_modules()? {
            let (mut address, mut size) = (0, 0);
            // SAFETY: the module is loaded, and the pointers outlive the call.
            let found = unsafe {
                sys::cuModuleGetGlobal_v2(&mut address, &mut size, module, symbol.as_ptr())
            };
            if found != CUresult::CUDA_ERROR_NOT_FOUND {
                found.check()?;
                require!(
                    size == size_of::<T>(),
                    "the static `{name}` has {size} bytes, not {}",
                    size_of::<T>()
                );
                return Ok(address);
            }
        }
        let help = "is it a `#[unsafe(no_mangle)] static mut`?";
        Err(ErrorKind::Invalid(format!("the loaded PTX has no static `{name}`\nhelp: {help}")))
    }
}
