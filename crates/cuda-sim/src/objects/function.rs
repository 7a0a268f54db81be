//! A kernel in a context, and how many of its blocks fit on the device.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use driver_api::types::{CUfunction_attribute, c_int};
use ptx_vm::Kernel;

use crate::arch::{Arch, DEFAULT_SHARED, MAX_THREADS, REGISTERS};
use crate::handle::Handle;

pub(crate) const MAX_DYNAMIC_SHARED: CUfunction_attribute = 8;

pub(crate) struct Function {
    pub module: Handle,
    pub context: Handle,
    pub kernel: Arc<Kernel>,
    pub name: CString,
    /// Whether it has been used yet. A GPU loads its code only then.
    pub loaded: bool,
    /// What was set on the function, and then on the library kernel that it came from.
    pub attributes: BTreeMap<CUfunction_attribute, c_int>,
    pub inherited: BTreeMap<CUfunction_attribute, c_int>,
}

impl Function {
    pub fn new(module: Handle, context: Handle, kernel: &Arc<Kernel>) -> Self {
        let (name, kernel) = (CString::new(kernel.symbol()).unwrap_or_default(), kernel.clone());
        let (attributes, inherited) = Default::default();
        Self { module, context, kernel, name, loaded: false, attributes, inherited }
    }

    pub fn attribute(&self, which: CUfunction_attribute) -> Option<c_int> {
        self.attributes.get(&which).or(self.inherited.get(&which)).copied()
    }

    pub fn max_threads(&self) -> u32 {
        let threads = |block: [u32; 3]| block.into_iter().fold(1, u32::saturating_mul);
        let required = self.kernel.required_block.map(threads);
        required.or(self.kernel.max_threads).map_or(MAX_THREADS, |most| most.min(MAX_THREADS))
    }

    /// Nothing allocates registers here, so it is what `.maxnreg` says, or too few to limit anything.
    pub fn registers(&self) -> u32 {
        self.kernel.registers.unwrap_or(32).clamp(1, 255)
    }

    pub fn max_dynamic_shared(&self) -> u32 {
        let default = DEFAULT_SHARED.saturating_sub(self.kernel.shared_size);
        self.attribute(MAX_DYNAMIC_SHARED).map_or(default, |bytes| bytes as u32)
    }

    /// How many blocks fit on a multiprocessor at once.
    pub fn resident_blocks(&self, arch: Arch, threads: u32, dynamic_shared: usize) -> u32 {
        let most = self.max_threads().min(self.kernel.threads_that_fit());
        if threads > most || dynamic_shared > self.max_dynamic_shared() as usize {
            return 0;
        }
        let shared = self.kernel.shared_size + dynamic_shared as u32 + arch.reserved_shared();
        let shared = shared.next_multiple_of(arch.shared_unit());
        let by_shared = arch.shared_per_multiprocessor.checked_div(shared).unwrap_or(u32::MAX);
        let by_threads = arch.threads_per_multiprocessor / threads.next_multiple_of(32);
        let warp_registers = (32 * self.registers()).next_multiple_of(256);
        // Each quarter of the register file holds whole warps.
        let by_registers = REGISTERS / 4 / warp_registers * 4 / threads.div_ceil(32);
        by_shared.min(by_threads).min(by_registers).min(arch.blocks_per_multiprocessor)
    }
}
