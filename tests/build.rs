//! Compiles the tests' kernels to the PTX that they embed.

mod released_manual;
mod uncommitted_ptx;

use std::path::Path;
use std::{env, fs};

use cuda_builder::{CudaBuilder, CudaBuilderError, NvvmArch};
use uncommitted_ptx::compile;

const FIXTURES: &str = "kernels/gpu";

fn main() -> Result<(), CudaBuilderError> {
    compile(CudaBuilder::new("findings/kernels"), "findings.ptx")?;

    // One module for each feature that `lib.rs` tests for.
    let source = fs::read_to_string(format!("{FIXTURES}/src/lib.rs")).unwrap();
    let features = source.lines().filter_map(|line| line.strip_prefix("#[cfg(feature = \""));
    let only = |feature| {
        CudaBuilder::new(FIXTURES).build_args(&["--no-default-features", "--features", feature])
    };
    let mut table = String::new();
    for name in features.map(|rest| rest.trim_end_matches("\")]")) {
        let has_tensor_cores = ["tensor", "matmul_halves"].contains(&name);
        let arch = if has_tensor_cores { NvvmArch::Compute80 } else { NvvmArch::default() };
        compile(only(name).arch(arch), &format!("{name}.ptx"))?;
        table += &format!("({name:?}, include_str!(\"{name}.ptx\")),");
    }
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("fixtures.rs"), format!("&[{table}]")).unwrap();
    fs::write(Path::new(&out_dir).join("released_manual.md"), released_manual::programs()).unwrap();

    compile(only("halves").arch(NvvmArch::Compute80), "halves_for_sm_80.ptx")?;
    compile(only("messages").debug_checks(true), "checked.ptx")?;
    compile(only("spread").debug_checks(true), "checked_spread.ptx")?;
    compile(only("panics").panic_messages(true), "panic_messages.ptx")
}
