//! The PTX that a run loads: ours, or the C++ baselines'.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

macro_rules! built {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// These are large, so only their programs load them. They have no baselines, and no fused build.
pub const ALGORITHMS: &str = built!("algorithms.ptx");
pub const GPT2: &str = built!("gpt2.ptx");

pub struct Modules {
    pub main: String,
    /// It needs sm_80, so only the program that uses it loads it. It has no baselines.
    pub tensor: Option<&'static str>,
}

impl Modules {
    /// As `build.rs` compiled them. In the `fused` build, `a * b + c` is one instruction.
    pub fn ours(fused: bool) -> Result<Self> {
        ensure!(
            !(fused && cfg!(no_ptx)),
            "--fused needs the kernel compiler: run `cargo xtask setup`"
        );
        let main = if fused { built!("fused.ptx") } else { built!("kernels.ptx") };
        Ok(Self { main: main.to_owned(), tensor: Some(built!("tensor.ptx")) })
    }

    /// nvcc's PTX for the C++ baselines, from `folder`.
    pub fn baselines(folder: &Path, fused: bool) -> Result<Self> {
        let main = read(&folder.join(if fused { "twins-fused.ptx" } else { "twins.ptx" }))?;
        let main = gpu_bench::launchable(main, &Self::ours(fused)?.main);
        Ok(Self { main, tensor: None })
    }
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))
}
