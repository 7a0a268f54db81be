use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::*;

/// Each sample assembles with what the table says that it needs, and not for the GPU before.
#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn ptxas_agrees_with_the_table() {
    // Each architecture, with the first version of PTX to know it.
    const ARCHS: [(u32, u32); 7] =
        [(70, 60), (75, 63), (80, 70), (86, 71), (89, 78), (90, 78), (100, 86)];
    let ptxas = Path::new(&env::var_os("CUDA_BIN").expect("CUDA_BIN is set")).join("ptxas");
    let file = env::temp_dir().join(format!("cuda_builder-isa-{}.ptx", std::process::id()));
    let assembles = |sample: &str, arch: u32, version: u32| {
        let text = format!(
            ".version 6.0\n.target sm_{arch}\n.address_size 64\n.entry k() {{ .reg .pred p; \
             .reg .b16 h; .reg .b32 r; .reg .b64 d; .reg .f32 f; .reg .f64 g; {sample}; }}"
        );
        fs::write(&file, crate::compile::ptx::with_version(text, version)).unwrap();
        let mut command = Command::new(&ptxas);
        command.args(["-O0", "-arch=sm_100", "-o"]).arg(file.with_extension("cubin"));
        command.arg(&file).output().unwrap().status.success()
    };
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/instructions.txt");
    let samples = fs::read_to_string(samples).unwrap();
    let disagrees = |sample: &&str| {
        let needed = mnemonics(sample).iter().map(|it| needs(it)).max().unwrap();
        let at = ARCHS.iter().position(|(arch, _)| *arch >= needed.0).unwrap();
        !assembles(sample, ARCHS[at].0, ARCHS[at].1.max(needed.1))
            || (at > 0 && assembles(sample, ARCHS[at - 1].0, 88))
    };
    assert_eq!(samples.lines().filter(disagrees).collect::<Vec<_>>(), [""; 0]);
    for file in [file.with_extension("cubin"), file] {
        let _ = fs::remove_file(file);
    }
}
