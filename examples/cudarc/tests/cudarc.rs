//! The example, with the drop-in library as the one driver that both libraries open.

#![cfg(all(target_os = "linux", not(feature = "cublas")))]

use std::os::unix::fs::symlink;
use std::process::Command;

#[test]
fn buffers_go_both_ways_with_no_finding_under_any_schedule() {
    // Cargo builds it beside this test.
    let library = std::env::current_exe().unwrap().with_file_name("libcuda_sim.so");
    let folder = tempfile::tempdir().unwrap();
    for name in ["libcuda.so", "libcuda.so.1"] {
        symlink(&library, folder.path().join(name)).unwrap();
    }
    for seed in 0..6 {
        let mut example = Command::new(env!("CARGO_BIN_EXE_with-cudarc"));
        example.env_clear().env("LD_LIBRARY_PATH", folder.path());
        example.env("CUDA_SIM_CHECKS", "all").env("CUDA_SIM_SEED", seed.to_string());
        let output = example.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(output.status.success() && stderr.is_empty(), "seed {seed}: {stderr}");
        assert!(stdout.starts_with("Result[3] = 7 on "), "{stdout}");
    }
}
