//! A loaded kernel, and its limits.

use std::sync::Arc;

use cust::sys::{self, CUfunction, CUfunction_attribute as Attribute};

use crate::error::{Check, Fallible, require};
use crate::module::signature::Signature;
use crate::properties::Properties;

/// A kernel, ready to launch.
#[derive(Debug, Clone)]
pub(crate) struct Function {
    /// The Rust path of the kernel, as the call site has it.
    pub path: &'static str,
    pub name: &'static str,
    pub general: Form,
    pub compact: Option<Form>,
    pub signature: Arc<Signature>,
    /// The bytes in all its parameters.
    pub bytes: usize,
}

/// One entry of the PTX, with its limits.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Form {
    pub raw: CUfunction,
    /// Registers can hold this below the device's limit.
    pub max_threads: usize,
    pub static_shared: usize,
}

// SAFETY: the driver's handles work from any thread.
unsafe impl Send for Form {}
// SAFETY: as above.
unsafe impl Sync for Form {}

pub(crate) fn attribute(function: CUfunction, which: Attribute) -> Fallible<usize> {
    let mut value = 0;
    // SAFETY: a function's module stays loaded, and `value` outlives the call.
    unsafe { sys::cuFuncGetAttribute(&mut value, which, function) }.check()?;
    Ok(value.max(0) as usize)
}

impl Function {
    /// The form that most launches run.
    #[inline]
    pub fn usual(&self) -> Form {
        self.compact.unwrap_or(self.general)
    }
}

impl Form {
    /// A block has this much shared memory unless the kernel opts in to more.
    const DEFAULT_SHARED: usize = 48 << 10;

    pub fn of(raw: CUfunction) -> Fallible<Self> {
        let max_threads = attribute(raw, Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let static_shared = attribute(raw, Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        Ok(Self { raw, max_threads, static_shared })
    }

    /// Checks that the kernel can run such blocks, and opts in to large shared memory.
    #[inline]
    pub fn admit(
        &self,
        name: &str,
        threads: usize,
        dynamic_shared: usize,
        limits: &Properties,
    ) -> Fallible {
        let max_threads = self.max_threads;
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
        let attribute = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        unsafe { sys::cuFuncSetAttribute(self.raw, attribute, (most - self.static_shared) as i32) }
            .check()
    }

    pub fn blocks_per_multiprocessor(&self, block: usize, shared: usize) -> Fallible<usize> {
        let (mut blocks, block) = (0, block as i32);
        // SAFETY: the function's module is loaded, and `blocks` outlives the call.
        unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, self.raw, block, shared)
        }
        .check()?;
        Ok(blocks.max(0) as usize)
    }
}
