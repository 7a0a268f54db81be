//! The library in place of `libcuda.so.1`, held against NVIDIA's headers and link stub.
//!
//! `CUDA_HEADERS` may list, like `PATH`, folders with the `cuda.h` of other releases to try too.

#![cfg(target_os = "linux")]

mod programs;
mod symbols;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// Cargo builds it beside this test.
fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libcuda_sim.so")
}

fn cuda_bin() -> PathBuf {
    env::var_os("CUDA_BIN").expect("CUDA_BIN names the folder with nvcc").into()
}

/// A folder that holds `source` as `name`, and nvcc's flags for one release's headers.
struct Project {
    folder: TempDir,
    name: &'static str,
    flags: Vec<String>,
}

impl Project {
    fn new(name: &'static str, source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), source).unwrap();
        Self { folder, name, flags: Vec::new() }
    }

    /// One for each release, with the legacy default stream and then with per-thread ones.
    fn variants(name: &'static str, source: &str) -> Vec<(Self, bool)> {
        let others = env::var_os("CUDA_HEADERS").unwrap_or_default();
        let others = env::split_paths(&others).filter(|folder| folder != Path::new(""));
        let includes = others.map(|folder| Some(format!("-I{}", folder.display()))).chain([None]);
        let variant = |include: &Option<String>, per_thread: bool| {
            let define = per_thread.then(|| "-DCUDA_API_PER_THREAD_DEFAULT_STREAM".to_owned());
            let flags = include.iter().cloned().chain(define).collect();
            (Self { flags, ..Self::new(name, source) }, per_thread)
        };
        includes.flat_map(|include| [false, true].map(|it| variant(&include, it))).collect()
    }

    fn nvcc(&self, arguments: &[&str]) -> String {
        let mut nvcc = Command::new(cuda_bin().join("nvcc"));
        stdout(nvcc.current_dir(&self.folder).arg(self.name).args(&self.flags).args(arguments))
    }
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
