//! NVIDIA's assembler accepts the fixtures.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn ptxas_accepts_the_fixtures() {
    let ptxas = Path::new(&env::var_os("CUDA_BIN").expect("CUDA_BIN is set")).join("ptxas");
    let dir = tempfile::tempdir().unwrap();
    let (source, cubin) = (dir.path().join("fixture.ptx"), dir.path().join("fixture.cubin"));
    for ptx in device_tests::FIXTURES
        .iter()
        .map(|(_, ptx)| ptx)
        .chain([&device_tests::MESSAGES, &device_tests::CHECKED])
    {
        fs::write(&source, ptx).unwrap();
        let oldest = if ptx.contains(".target sm_80") { "sm_80" } else { "sm_75" };
        for arch in [oldest, "sm_120"] {
            // Optimising checks nothing more, and would take minutes.
            let args = ["-O0", "-arch", arch, "-o"];
            let output = Command::new(&ptxas).args(args).args([&cubin, &source]).output().unwrap();
            assert!(output.status.success(), "{arch}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}
