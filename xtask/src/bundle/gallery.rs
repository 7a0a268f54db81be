//! The gallery, with its C++ baselines as PTX and with the counts that the simulator expects of it.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use chores::sass::compile_baselines;
use fs_err as fs;
use serde_json::Value;

use crate::run::{self, root};
use crate::setup;

/// Programs whose launches do not depend on the device.
const PROFILED: [&str; 2] = ["matmul", "softmax"];

/// The profile's counts that are the same in PTX and in machine code, unless ptxas merges or drops
/// an access, each with its name in Nsight Compute.
const METRICS: [(&str, &str); 5] = [
    ("global_load_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
    ("global_load_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
    ("global_store_requests", "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"),
    ("global_store_sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"),
    ("shared_wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"),
];

pub fn place(dir: &Path) -> Result<()> {
    let build = ["build", "--release", "--locked", "--package=gallery"];
    let artifacts = run::artifacts(run::cargo(root()).args(build))?;
    fs::copy(&run::executable(&artifacts, "bin", "gallery")?, dir.join("gallery"))?;

    fs::create_dir_all(dir.join("twins"))?;
    let source = root().join("gallery/kernels/twins.cu");
    for (name, options) in [("twins.ptx", ""), ("twins-fused.ptx", "fma_contraction")] {
        let ptx = compile_baselines(&setup::cuda_bin()?, &source, "sm_75", options)?;
        fs::write(dir.join("twins").join(name), ptx)?;
    }

    fs::create_dir_all(dir.join("profile"))?;
    for program in PROFILED {
        let profile = tempfile::NamedTempFile::new()?;
        let mut gallery = Command::new(dir.join("gallery"));
        gallery.arg(program).env("GPU_BACKEND", "sim").env_remove("CUDA_SIM_CHECKS");
        run::captured(gallery.env("CUDA_SIM_PROFILE", profile.path()))?;
        fs::write(
            dir.join("profile").join(program),
            counts(&fs::read_to_string(profile.path())?)?,
        )?;
    }
    Ok(())
}

/// A line of `KERNEL COUNT METRIC VALUE` for each count in a profile, for `profile.awk`.
pub(super) fn counts(profile: &str) -> Result<String> {
    let (profile, mut lines) = (serde_json::from_str::<Value>(profile)?, String::new());
    for kernel in profile["kernels"].as_array().context("the profile lists no kernels")? {
        let name = kernel["name"].as_str().context("a kernel in the profile has no name")?;
        for (count, metric) in METRICS {
            let value = kernel[count].as_u64().with_context(|| format!("{name} has no {count}"))?;
            writeln!(lines, "{name} {count} {metric} {value}")?;
        }
    }
    Ok(lines)
}
