//! NVIDIA's compiler and assembler.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::sync::Mutex;
use std::{env, fs};

/// Where compiled PTX is kept. A machine with no nvcc can be given a filled one in `ISA_PTX_DIR`.
fn cache() -> PathBuf {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("isa-ptx");
    env::var_os("ISA_PTX_DIR").map_or_else(default, PathBuf::from)
}

/// Runs a tool on `text`, saved as `file` in a folder of its own, and returns what it wrote, or
/// else its complaint.
fn run(tool: &str, flags: &[&str], file: &str, text: &str) -> Result<Vec<u8>, String> {
    let tools = env::var_os("CUDA_BIN").expect("CUDA_BIN is not set: run `cargo xtask test`");
    let folder = cache().join(format!("{file}.{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(file), text).unwrap();
    let output = Command::new(Path::new(&tools).join(tool))
        .current_dir(&folder)
        .args([file, "-o", "output"])
        .args(flags)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {tool}: {error}"));
    let written = output.status.success().then(|| fs::read(folder.join("output")).unwrap());
    fs::remove_dir_all(folder).unwrap();
    written.ok_or_else(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

/// The PTX that nvcc makes of a file's source.
pub fn compile(name: &str, source: &str, flags: &[&str]) -> String {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _guard = ONE_AT_A_TIME.lock();
    let mut hasher = DefaultHasher::new();
    (source, flags).hash(&mut hasher);
    let path = cache().join(format!("{name}-{:016x}.ptx", hasher.finish()));
    if !path.exists() {
        let text = run("nvcc", &[flags, &["-ptx"]].concat(), &format!("{name}.cu"), source);
        let partial = path.with_extension(process::id().to_string());
        fs::write(&partial, text.unwrap_or_else(|complaint| panic!("{complaint}"))).unwrap();
        fs::rename(partial, &path).unwrap();
    }
    fs::read_to_string(path).unwrap()
}

/// Whether ptxas takes this PTX, and if not, why.
pub fn assemble(name: &str, text: &str) -> Result<(), String> {
    run("ptxas", &["-O0", "-arch=sm_75"], &format!("{name}.ptx"), text).map(drop)
}
