//! Builds `core` and `alloc` for the GPU, with the flags that the kernels get.
//!
//! Calling rustc directly, where `-Zbuild-std` would also do, needs no registry, takes the source
//! from outside the toolchain, and gives a result that all of a user's projects can share.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Options, TARGET};
use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::tools::{self, Compiler};

/// rustc insists on this crate but leaves it out of the IR, so an empty one serves.
const COMPILER_BUILTINS: &str =
    "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_builtins]\n#![no_std]\n";

const FLAGS: &[&str] = &[
    "--crate-type=rlib",
    "--edition=2024",
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Zforce-unstable-if-unmarked",
];

/// Tells a sysroot from one that was in its place before the cache was cleared. Crates that were
/// built against that one would not load, and cargo notices only a change of flags.
pub(super) fn stamp(sysroot: &Path) -> String {
    let made = sysroot.join(tools::INSTALLED).metadata().and_then(|it| it.modified());
    files::digest(format!("{:?}", made.ok()))
}

/// The folder to pass to `--sysroot`.
pub(super) fn build(project: &Project, compiler: &Compiler, options: Options) -> Result<PathBuf> {
    let flags = options.rustflags();
    let (release, commit) = (&compiler.rustc.release, &compiler.rustc.commit);
    let key = files::digest(format!("{release} {commit} {flags:?} {FLAGS:?}"));
    let name = format!("sysroots/{}-{key}", options.arch.cpu());
    let own = project.work_dir.join(&name);
    // A build script stays inside `target/` unless `cargo xtask setup` has made the shared folder.
    let shared = tools::cache_dir().filter(|dir| dir.is_dir()).map(|dir| dir.join(&name));
    let is_built = |dir: &Path| dir.join(tools::INSTALLED).exists();
    if let Some(built) = shared.iter().chain([&own]).find(|dir| is_built(dir)) {
        return Ok(built.clone());
    }
    let locked = shared.and_then(|dir| Some((files::lock(&dir).ok()?, dir)));
    let (_lock, sysroot) = locked.map_or_else(|| files::lock(&own).map(|it| (it, own)), Ok)?;
    if is_built(&sysroot) {
        return Ok(sysroot);
    }

    let builtins = sysroot.join("compiler_builtins.rs");
    files::write_if_changed(&builtins, COMPILER_BUILTINS)?;
    let crates = [
        ("core", compiler.library.join("core/src/lib.rs")),
        ("compiler_builtins", builtins),
        ("alloc", compiler.library.join("alloc/src/lib.rs")),
    ];
    for (name, source) in crates {
        let mut rustc = Command::new(&compiler.rustc.program);
        rustc.env("RUSTC_BOOTSTRAP", "1").arg(source);
        rustc.args(["--crate-name", name, "--target", TARGET]);
        rustc.args(FLAGS).args(&flags).arg("--sysroot").arg(&sysroot);
        rustc.arg(format!("--remap-path-prefix={}=/rust", compiler.library.display()));
        rustc.arg("--out-dir").arg(sysroot.join("lib/rustlib").join(TARGET).join("lib"));
        files::run(&mut rustc)?;
    }
    files::write_if_changed(&sysroot.join(tools::INSTALLED), "")?;
    Ok(sysroot)
}
