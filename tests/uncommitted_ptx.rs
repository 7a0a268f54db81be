//! For the build scripts whose PTX is not committed, since no user's program needs it.
//!
//! Where it cannot be compiled, the package still builds, and each test that needs it is ignored by
//! this line:
//!
//! ```text
//! #[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
//! ```

use std::path::PathBuf;
use std::{env, fs};

use cuda_builder::{CudaBuilder, CudaBuilderError, REQUIRE_COMPILER, tools};

/// Writes the PTX to `name` in `OUT_DIR`. With no compiler, that file is empty and `cfg(no_ptx)`
/// is set, unless `CUDA_BUILDER_REQUIRE_COMPILER` makes it an error.
pub fn compile(builder: CudaBuilder, name: &str) -> Result<(), CudaBuilderError> {
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(name);
    println!("cargo::rustc-check-cfg=cfg(no_ptx)");
    match builder.copy_to(&path).build() {
        Err(CudaBuilderError::CompilerMissing(_)) if !cuda_builder::is_on(REQUIRE_COMPILER) => {
            println!("cargo::rustc-cfg=no_ptx");
            println!("cargo::rerun-if-env-changed={REQUIRE_COMPILER}");
            println!("cargo::rerun-if-env-changed={}", tools::TOOLS);
            fs::write(&path, "").map_err(|error| CudaBuilderError::Io(path, error))
        }
        result => result.map(drop),
    }
}
