//! A loaded module and its kernels.

use std::sync::Arc;

use crate::code::{Callee, Code, Field, Kernel, Sites};
use crate::decode::{Global, Symbols, builtin, decode};
use crate::{Launch, Memory, Outcome, Report, Site, exec};

/// A module, decoded and ready to launch.
#[derive(Debug)]
pub struct Program {
    kernels: Vec<Arc<Kernel>>,
    globals: Vec<Global>,
}

impl Program {
    /// Decodes a module, and allocates its variables in `memory`: at most `room` bytes of them.
    ///
    /// # Errors
    /// The first thing in it that is malformed. Nothing stays allocated. An unsupported instruction
    /// is no error here, but a [refusal](Kernel::refusal) of the kernels that use it.
    pub fn load(module: &ptx::Module, memory: &Memory, room: u64) -> Result<Program, ptx::Error> {
        let mut symbols = Symbols::new(module);
        let code = symbols.allocate(memory, room).and_then(|()| decode_all(&mut symbols));
        let mut program = Program { kernels: Vec::new(), globals: symbols.globals };
        let code = Arc::new(code.inspect_err(|_| program.unload(memory))?);

        let mut pointers = symbols.stored_functions;
        for callee in &code.callees {
            if let Callee::Defined(function) = callee {
                pointers.extend(&function.uses.pointers);
            }
        }
        let known_stacks = code.known_stacks();
        for (index, source) in module.functions.iter().enumerate() {
            if let (true, Callee::Defined(function)) = (source.is_kernel, &code.callees[index]) {
                let kernel = Kernel::new(&code, function, source, &pointers, known_stacks[index]);
                program.kernels.push(Arc::new(kernel));
            }
        }
        Ok(program)
    }

    /// Frees its variables.
    pub fn unload(&self, memory: &Memory) {
        for global in &self.globals {
            // Freeing twice is harmless: the second finds nothing.
            let _ = memory.free(global.allocation.address());
        }
    }

    /// Its kernels, in the order of the PTX.
    pub fn kernels(&self) -> &[Arc<Kernel>] {
        &self.kernels
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Option<&Arc<Kernel>> {
        self.kernels.iter().find(|kernel| kernel.symbol() == name)
    }

    /// Its `.global` and `.const` variables.
    pub fn globals(&self) -> &[Global] {
        &self.globals
    }
}

fn decode_all(symbols: &mut Symbols) -> Result<Code, ptx::Error> {
    let mut sites = Sites::new(symbols.module);
    let decode = |function: &ptx::Function| match &function.body {
        Some(body) => Ok(Callee::Defined(decode(symbols, function, body, &mut sites)?.into())),
        None => Ok(builtin(&function.name).map_or(Callee::Missing, Callee::Builtin)),
    };
    let mut callees = symbols.module.functions.iter().map(decode).collect::<Result<Vec<_>, _>>()?;
    for (index, function) in symbols.module.functions.iter().enumerate() {
        callees[index] = callees[function.alias_of.unwrap_or(index)].clone();
    }
    let text = symbols.module.text.clone();
    Ok(Code { text, callees, shared: std::mem::take(&mut symbols.shared), sites })
}

impl Kernel {
    /// The name as written.
    pub fn name(&self) -> &str {
        ptx::kernel_name(self.symbol())
    }

    /// The name of its entry, by which a driver looks it up.
    pub fn symbol(&self) -> &str {
        &self.function.name
    }

    /// Where each argument goes.
    pub fn params(&self) -> &[Field] {
        &self.function.params
    }

    /// The bytes that all arguments take, with the padding between them.
    pub fn params_size(&self) -> usize {
        self.params().last().map_or(0, |last| last.offset + last.size)
    }

    /// The bytes of local memory that the kernel itself declares.
    pub fn local_size(&self) -> u32 {
        self.function.local_size as u32
    }

    /// The most threads in a block that has room for their [registers](Kernel::registers).
    pub fn threads_that_fit(&self) -> u32 {
        // A multiprocessor has four files of 16,384 registers, and a thread takes eight at a time.
        let warps_in_a_file = |count: u32| 16_384 / (32 * count.next_multiple_of(8));
        self.registers.map_or(1024, |count| (4 * 32 * warps_in_a_file(count)).min(1024))
    }

    /// Whether it may call this function of the driver's, such as `malloc` or `vprintf`.
    pub fn calls(&self, name: &str) -> bool {
        builtin(name).is_some_and(|builtin| self.builtins.contains(&builtin))
    }

    /// The place that a [`Touch`](crate::Touch) of this kernel names.
    pub fn site(&self, site: u32) -> Site {
        self.code.sites.get(site)
    }

    /// Why it cannot run here, if it uses something that the simulator lacks.
    pub fn refusal(&self) -> Option<Report> {
        let ((site, feature), name) = (self.unsupported.as_ref()?, self.name());
        let title = format_args!("a feature that the simulator lacks in kernel `{name}`");
        let report = Report::error(title).at(self.site(*site)).note(feature);
        Some(report.help("it needs a GPU; the module's other kernels still run here"))
    }

    /// Runs the kernel to its end, or to its first finding.
    ///
    /// # Panics
    /// If it has a [refusal](Kernel::refusal), the block has no threads or more than 1024, the
    /// dynamic shared memory is over 256 KiB, or the arguments are shorter than
    /// [`Kernel::params_size`]. A driver refuses those first.
    pub fn launch(&self, memory: &Memory, launch: &Launch) -> Outcome {
        assert_eq!(self.refusal(), None);
        assert!(launch.params.len() >= self.params_size());
        exec::launch(self, memory, launch)
    }
}
