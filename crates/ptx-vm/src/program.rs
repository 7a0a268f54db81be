//! A loaded module and its kernels.

use std::fmt;
use std::sync::Arc;

use crate::{Allocation, Launch, Memory, Outcome, Site};

/// A module, decoded and ready to launch.
#[derive(Debug)]
pub struct Program {
    kernels: Vec<Kernel>,
    globals: Vec<Global>,
}

/// A module's `.global` or `.const` variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    /// The name as written.
    pub name: String,
    /// Its memory.
    pub allocation: Arc<Allocation>,
}

/// Where a kernel's argument goes in [`Launch::params`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// In bytes.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
}

/// An entry point. It is cheap to clone, and keeps its module's code alive.
#[derive(Clone, Debug)]
pub struct Kernel {
    entry: Arc<Entry>,
}

#[derive(Debug)]
struct Entry {
    name: String,
    params: Vec<Param>,
    shared_size: u32,
    local_size: u32,
    max_threads: Option<u32>,
    required_block: Option<[u32; 3]>,
    sites: Vec<Site>,
}

/// Why a module was not loaded. It displays as `line 12: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadError {
    /// Whose fault it is.
    pub kind: LoadErrorKind,
    /// The line of the PTX.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

/// The kinds of [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// A GPU's driver would refuse it too.
    Malformed,
    /// It may be valid, but the simulator lacks something that it uses.
    Unsupported,
    /// Its variables do not fit.
    OutOfMemory,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for LoadError {}

impl Program {
    /// Decodes a module, and allocates its variables in `memory`: at most `room` bytes of them.
    ///
    /// # Errors
    /// The first thing in it that is malformed or unsupported. Nothing stays allocated.
    pub fn load(module: &ptx::Module, memory: &Memory, room: u64) -> Result<Program, LoadError> {
        let _ = (memory, room);
        match module.functions.first() {
            None => Ok(Program { kernels: Vec::new(), globals: Vec::new() }),
            Some(function) => Err(LoadError {
                kind: LoadErrorKind::Unsupported,
                line: function.line,
                message: "code is unsupported by the simulator".into(),
            }),
        }
    }

    /// Frees its variables.
    pub fn unload(&self, memory: &Memory) {
        for global in &self.globals {
            // Freeing twice is harmless: the second finds nothing.
            let _ = memory.free(global.allocation.address());
        }
    }

    /// Its kernels, in the order of the PTX.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name() == name)
    }

    /// Its `.global` and `.const` variables.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }
}

impl Kernel {
    /// The name as written.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// Where each argument goes.
    pub fn params(&self) -> &[Param] {
        &self.entry.params
    }

    /// The bytes that all arguments take, with the padding between them.
    pub fn params_size(&self) -> usize {
        self.params().last().map_or(0, |last| last.offset + last.size)
    }

    /// The bytes of static shared memory that a block needs.
    pub fn shared_size(&self) -> u32 {
        self.entry.shared_size
    }

    /// The bytes of local memory that the kernel itself declares.
    pub fn local_size(&self) -> u32 {
        self.entry.local_size
    }

    /// The most threads in a block, if `.maxntid` says.
    pub fn max_threads(&self) -> Option<u32> {
        self.entry.max_threads
    }

    /// The only block size allowed, if `.reqntid` says.
    pub fn required_block(&self) -> Option<[u32; 3]> {
        self.entry.required_block
    }

    /// The place that a [`Touch`](crate::Touch) of this kernel names.
    pub fn site(&self, site: u32) -> Site {
        self.entry.sites.get(site as usize).cloned().unwrap_or_default()
    }

    /// Runs the kernel to its end, or to its first finding.
    ///
    /// # Panics
    /// If the block has no threads or more than 1024, the dynamic shared memory is over 256 KiB,
    /// or the arguments are shorter than [`Kernel::params_size`]. A driver refuses those first.
    pub fn launch(&self, memory: &Memory, launch: &Launch) -> Outcome {
        let _ = (memory, launch);
        Outcome::default()
    }
}
