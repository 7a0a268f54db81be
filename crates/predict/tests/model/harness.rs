//! Compiles CUDA C++, and profiles one launch of it.

use std::path::Path;
use std::sync::Arc;

use chores::sass::run_tool;
use predict::{Gpu, Prediction, Profile};
use ptx_vm::{Checks, Launch, Memory, MemoryKind, Program, Sample};

/// nvcc's PTX for a file beside this one.
pub fn compile(file: &str, flags: &[String]) -> String {
    let (dir, out) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    let out = out.path().join("out.ptx");
    run_tool(&chores::setup::cuda_bin().unwrap(), "nvcc", |nvcc| {
        nvcc.current_dir(dir.join("tests/model")).args(["-O3", "-ptx", "-arch=sm_75", "-lineinfo"]);
        nvcc.args(flags).arg(file).arg("-o").arg(&out)
    })
    .unwrap();
    std::fs::read_to_string(out).unwrap()
}

/// A kernel's parameter.
pub enum Argument {
    /// A pointer to this many bytes of zeros.
    Bytes(u64),
    Int(u32),
}

/// The profile of one launch, as JSON.
pub fn profile(
    ptx: &str,
    name: &str,
    [grid, block]: [[u32; 3]; 2],
    arguments: &[Argument],
    sample: Sample,
) -> String {
    let memory = Memory::new(Checks::Bounds);
    let program = Program::load(&ptx::parse(ptx).unwrap(), &memory, u64::MAX).unwrap();
    let kernel = program.kernel(name).unwrap();
    let mut params = vec![0; kernel.params_size()];
    for (param, argument) in kernel.params().iter().zip(arguments) {
        let value = match *argument {
            Argument::Int(value) => value.into(),
            Argument::Bytes(size) => {
                let allocation = memory.allocate(MemoryKind::Device, size).unwrap();
                allocation.fill(0, &[0], size);
                allocation.address()
            }
        };
        params[param.offset..][..param.size].copy_from_slice(&value.to_le_bytes()[..param.size]);
    }
    let (mut launch, profile) =
        (Launch::new(grid, block, params), Arc::new(ptx_vm::Profile::default()));
    (launch.profile, launch.sample) = (Some(profile.clone()), sample);
    assert_eq!(kernel.launch(&memory, &launch).finding, None);
    profile.to_json()
}

pub fn predict(profile: &str, gpu: Gpu) -> Prediction {
    let profile = Profile::parse(profile.as_bytes()).unwrap();
    Prediction::new(&profile, gpu, &chores::setup::cuda_bin().unwrap()).unwrap()
}
