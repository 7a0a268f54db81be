//! Loading PTX beside what is loaded already, and the limits that all kernels share.

use std::sync::Arc;

use cust::context::{CurrentContext, ResourceLimit};

use crate::device::Device;
use crate::driver::lock;
use crate::error::{Check, Result};
use crate::module::{CHANGING, Loaded};

impl Device {
    /// Compiles PTX for this device, and makes its kernels available to [`launch!`](crate::launch).
    /// Any number of kernel crates may be loaded. Loading the same PTX again does nothing, so a
    /// library can load its own whenever it needs it.
    ///
    /// Every kernel is loaded now, so that no launch pays for it. If one calls through a pointer
    /// or recurses, the [stack](Self::set_stack_size) is raised for it.
    #[track_caller]
    pub fn load(&self, ptx: &str) -> Result<()> {
        self.run(|| {
            let is_loaded = || self.kernels().modules.iter().any(|it| it.ptx == ptx);
            if is_loaded() {
                return Ok(());
            }
            // This also keeps other threads from loading.
            let constants = lock(&self.shared().constants);
            if is_loaded() {
                return Ok(());
            }
            let new = Loaded::new(self.properties(), ptx)?;
            let modules = self.kernels().modules.clone();
            modules.iter().try_for_each(|old| new.require_no_conflict(old))?;
            for (name, value) in constants.iter() {
                new.write_constant(self, name, value)?;
            }
            let mut kernels = self.kernels();
            kernels.modules.push(Arc::new(new));
            // Some call sites may now prefer this module's copy of their kernel.
            kernels.functions.fill(None);
            Ok(())
        })
    }

    /// Sets the size of the kernels' heap in bytes, before any of them uses it. The default is 8 MiB.
    #[track_caller]
    pub fn set_heap_size(&self, bytes: usize) -> Result<()> {
        self.run(|| {
            CurrentContext::set_resource_limit(ResourceLimit::MallocHeapSize, bytes).check()
        })
    }

    /// Sets each thread's stack size in bytes, for kernels that recurse deeply. The default is
    /// 1 KiB, which [`load`](Self::load) raises for calls through pointers and shallow recursion.
    #[track_caller]
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        let _changing = lock(&CHANGING);
        self.run(|| CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes).check())
    }

    /// Each thread's stack size in bytes.
    #[track_caller]
    pub fn stack_size(&self) -> Result<usize> {
        self.run(|| CurrentContext::get_resource_limit(ResourceLimit::StackSize).check())
    }
}
