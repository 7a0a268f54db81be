//! What only NVIDIA's assembler, or a GPU, would object to.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use compiler_fuzz::{Function, Type};
use cuda_builder::NvvmArch;

use crate::suite;

/// A kernel that does nothing on the host.
fn on_gpu(name: &str, statements: &str) -> Function {
    let body = format!("#[cfg(target_arch = \"nvptx64\")] {{ {statements} }}");
    Function::new(name, [Type::Float(32); 4], body)
}

/// What ptxas says about `ptx`.
fn assemble(name: &str, ptx: &str, arch: &str) -> String {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.ptx"));
    fs::write(&file, ptx).unwrap();
    let ptxas = Path::new(&env::var_os("CUDA_BIN").expect("CUDA_BIN is set")).join("ptxas");
    let mut ptxas = Command::new(ptxas);
    ptxas.args(["-v", "-arch", arch, "-o"]).arg(file.with_extension("cubin")).arg(file);
    let output = ptxas.output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    log
}

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn a_later_gpus_instruction_names_the_arch_to_set() {
    let code = r#"core::arch::asm!("cp.async.wait_all;", "createpolicy.fractional.L2::evict_last.b64 {};", out(reg64) _);"#;
    let suite = suite("later", vec![on_gpu("later", code)]);
    let message = suite.compile(|builder| builder).unwrap_err().to_string();
    for part in [
        "`cp.async.wait_all` in the kernel `later`",
        "`.arch(NvvmArch::Compute80)`",
        "--> kernels.rs:",
    ] {
        assert!(message.contains(part), "{message}");
    }
    let ptx = suite.compile(|builder| builder.arch(NvvmArch::Compute80)).unwrap();
    assert!(ptx.contains("\n.version 7.4\n"));
    assemble("later", &ptx, "sm_80");
}

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn a_kernel_that_prints_or_calls_a_pointer_fits_the_largest_block() {
    let functions = vec![
        on_gpu("prints", r#"cuda_std::println!("{} {:?}", a, b as u32);"#),
        on_gpu("points", "put(memory, 0, black_box(tame_f32 as fn(f32) -> f32)(a));"),
    ];
    let ptx = suite("registers", functions).compile(|builder| builder).unwrap();
    let log = assemble("registers", &ptx, "sm_80");
    let counts =
        log.split("Used ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap());
    let counts: Vec<u32> = counts.collect();
    assert!(counts.len() == 2 && counts.iter().all(|count| count * 1024 <= 65_536), "{log}");
}
