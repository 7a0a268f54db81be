//! `CUDA_SIM_PROFILE`, on three transposes.

use std::fs;

use cust::prelude::*;
use serde_json::Value;

use crate::child::{self, Argument};

const TRANSPOSES: child::Program = |gpu, _| {
    let input = DeviceBuffer::from_slice(&(0..1_u32 << 16).map(|i| i as f32).collect::<Vec<_>>())?;
    let expected: Vec<f32> = (0..1_u32 << 16).map(|i| (i % 256 * 256 + i / 256) as f32).collect();
    for name in ["naive", "tiled", "padded"] {
        let (kernel, output) =
            (gpu.module.get_function(name)?, DeviceBuffer::<f32>::zeroed(1 << 16)?);
        let arguments = [input.bits(), 1 << 16, output.bits(), 256];
        child::launch(&gpu.streams[0], &kernel, ((8, 8), (32, 32), 0), &arguments)?;
        assert_eq!(output.as_host_vec()?, expected);
    }
    Ok(())
};

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_tile_mends_scattered_stores_and_padding_mends_bank_conflicts() {
    if child::ran_as_child(TRANSPOSES) {
        return;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    child::spawn("control", &[("CUDA_SIM_PROFILE", file.path().to_str().unwrap())]);
    let profile: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let kernels = profile["kernels"].as_array().unwrap();

    // For each of the 2,048 warps: sectors loaded and stored, and shared requests and wavefronts.
    for (name, counts) in
        [("naive", [4, 32, 0, 0]), ("tiled", [4, 4, 2, 33]), ("padded", [4, 4, 2, 2])]
    {
        let kernel = kernels.iter().find(|kernel| kernel["name"] == name).unwrap();
        let keys =
            ["global_load_sectors", "global_store_sectors", "shared_requests", "shared_wavefronts"];
        let found = keys.map(|key| kernel[key].as_u64().unwrap());
        assert_eq!(found, counts.map(|count| 2048 * count), "{name}");
    }
}
