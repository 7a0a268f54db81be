//! Runs a suite's kernels on the simulator.

use std::collections::HashMap;

use anyhow::{Context, Result};
use ptx_vm::{Checks, FindingKind, Launch, Memory, MemoryKind, Program};

use crate::case::{Case, Outcome};
use crate::{BYTES, Function, THREADS};

/// Before compute capability 7.0, the threads that meet in a shuffle or a vote must be at one
/// instruction, as those at an aligned barrier always must. They are at one call in the source, so on
/// such a device the simulator names each copy that parts them, and none that keeps them together.
const ARCH: u32 = 62;

pub(crate) struct Device {
    memory: Memory,
    program: Program,
    /// Each kernel's name in the PTX, by its path in the crate.
    symbols: HashMap<String, String>,
}

impl Device {
    pub fn load(ptx: &str) -> Result<Self> {
        let memory = Memory::new(Checks::All);
        let program = Program::load(&ptx::parse(ptx)?, &memory, u64::MAX)?;
        let instances = ptx.lines().filter_map(|line| {
            let (symbol, path) = line.strip_prefix("// .instance ")?.split_once(' ')?;
            Some((path.split_once("::")?.1.replace("r#", ""), symbol.to_owned()))
        });
        Ok(Self { memory, program, symbols: instances.collect() })
    }

    pub fn run(&self, function: &Function, case: &Case) -> Result<Outcome> {
        let symbol = self.symbols.get(&function.path().replace("r#", ""));
        let kernel = symbol.and_then(|symbol| self.program.kernel(symbol));
        let kernel = kernel.with_context(|| format!("the PTX lacks `{}`", function.path()))?;
        if let Some(refusal) = kernel.refusal() {
            return Ok(Outcome::Finding(refusal.to_string()));
        }
        let allocate = |bytes: &[u8]| {
            let buffer = self.memory.allocate(MemoryKind::Device, bytes.len() as u64);
            buffer.inspect(|buffer| buffer.write(0, bytes)).context("out of memory")
        };
        let mut bytes = [&case.buffers[BYTES..], &[0; BYTES]].concat();
        let (input, memory) = (allocate(&case.buffers[..BYTES])?, allocate(&bytes)?);
        let buffers = [input.address(), BYTES as u64 / 16, memory.address()].map(u128::from);
        let mut params = vec![0; kernel.params_size()];
        for (param, value) in kernel.params().iter().zip(case.arguments.into_iter().chain(buffers))
        {
            params[param.offset..][..param.size]
                .copy_from_slice(&value.to_le_bytes()[..param.size]);
        }
        let threads = if function.is_block { THREADS } else { 1 };
        let mut launch = Launch::new([1; 3], [threads, 1, 1], params);
        (launch.workers, launch.max_steps, launch.dynamic_shared) = (1, 10_000_000, BYTES as u32);
        launch.arch = ARCH;
        let finding = kernel.launch(&self.memory, &launch).finding;
        memory.read(0, &mut bytes);
        for buffer in [input, memory] {
            self.memory.free(buffer.address()).ok().context("a kernel freed its buffer")?;
        }
        Ok(match finding {
            None => Outcome::Finished(bytes),
            Some(finding) if matches!(finding.kind, FindingKind::Panic { .. }) => Outcome::Panicked,
            Some(finding) => Outcome::Finding(finding.to_string()),
        })
    }
}
