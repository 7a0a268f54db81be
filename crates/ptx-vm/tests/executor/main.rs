//! The executor's own machinery: divergence, linear values, waiting, and the race checker.

mod approximate;
mod barriers;
mod copies;
mod drift;
mod legal;
mod limits;
mod matrices;
mod nans;
mod narrow;
mod newer;
mod profile;
mod programs;
mod races;
mod rounding;
mod traps;
mod undefined;
mod waiting;

use std::sync::Arc;

use ptx_vm::{Checks, FindingKind, Launch, Memory, MemoryKind, Outcome, Profile, Program};

/// A launch of a kernel whose one argument, in `%data`, points to some words.
struct Trial<'a> {
    target: u32,
    arch: u32,
    /// What precedes the kernel.
    declarations: &'a str,
    body: &'a str,
    grid: [u32; 3],
    block: [u32; 3],
    checks: Checks,
    seed: u64,
    stack_size: u64,
    cooperative: bool,
    traps_nan: bool,
    profile: Option<Arc<Profile>>,
    sample: ptx_vm::Sample,
}

impl Trial<'_> {
    fn new(body: &str, blocks: u32, threads: u32) -> Trial<'_> {
        Trial {
            target: 100,
            arch: 120,
            declarations: "",
            body,
            grid: [blocks, 1, 1],
            block: [threads, 1, 1],
            checks: Checks::All,
            seed: 0,
            stack_size: 1024,
            cooperative: false,
            traps_nan: false,
            profile: None,
            sample: ptx_vm::Sample::All,
        }
    }

    /// `%t` and `%block` start as the x indexes of the thread and its block.
    fn run(&self, data: &mut [u32]) -> Outcome {
        let Trial { target, declarations, body, .. } = self;
        let text = format!(
            ".version 8.8\n.target sm_{target}\n.address_size 64\n{declarations}
            .entry k(.param .u64 data) {{
                .reg .pred %p<4>; .reg .b32 %r<8>, %t, %block; .reg .b64 %d<8>, %data;
                ld.param.u64 %data, [data]; mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x;
                {body}
            }}"
        );
        let memory = Memory::new(self.checks);
        let module = ptx::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let program =
            Program::load(&module, &memory, 64).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let buffer = memory.allocate(MemoryKind::Device, 4 * data.len() as u64).unwrap();
        buffer.write(0, bytemuck::cast_slice(data));
        let mut launch = Launch::new(self.grid, self.block, buffer.address().to_le_bytes().into());
        (launch.seed, launch.max_steps) = (self.seed, 5_000_000);
        (launch.stack_size, launch.profile) = (self.stack_size, self.profile.clone());
        (launch.cooperative, launch.arch) = (self.cooperative, self.arch);
        (launch.sample, launch.traps_nan) = (self.sample, self.traps_nan);
        let outcome = program.kernels()[0].launch(&memory, &launch);
        buffer.read(0, bytemuck::cast_slice_mut(data));
        outcome
    }

    /// The kind of finding, if any, of a launch on 1024 words of zero.
    fn finding(&self) -> Option<FindingKind> {
        self.run(&mut [0; 1024]).finding.map(|finding| finding.kind)
    }

    /// Whether the launch has a finding, which must then be of the expected kind.
    #[track_caller]
    fn finds(&self, is_expected: fn(&FindingKind) -> bool) -> bool {
        self.finding()
            .inspect(|kind| assert!(is_expected(kind), "{kind:?} in:\n{}", self.body))
            .is_some()
    }

    /// The words after a launch that must have no finding.
    fn result(&self, mut data: Vec<u32>) -> Vec<u32> {
        if let Some(finding) = self.run(&mut data).finding {
            panic!("{finding}\nunder seed {} in:\n{}", self.seed, self.body);
        }
        data
    }
}
