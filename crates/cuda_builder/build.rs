//! Embeds the support crate, and hashes of the code that decides what the PTX says.
//!
//! Cargo does not rebuild a package whose folder has moved, so the builder may keep no path to
//! its own files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

#[path = "src/digest.rs"]
mod digest;
#[path = "src/tokens.rs"]
mod tokens;

/// Marks the manifest of a crate beside this one that kernels link, and that is ours.
const LIBRARY: &str = "library = true";

fn main() -> io::Result<()> {
    let support = sources("support".as_ref())?;
    let mut compiler = sources("src".as_ref())?;
    compiler.retain(|(name, _)| name == "arch.rs" || name.starts_with("compile/"));
    compiler.retain(|(name, _)| !name.ends_with("/tests.rs"));
    let builder = hash(&[support.clone(), compiler].concat());
    let mut libraries = Vec::new();
    for entry in fs::read_dir("..")? {
        let name = entry?.file_name();
        let dir = Path::new("..").join(&name);
        let manifest = fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
        if manifest.contains("cuda_builder]") && manifest.contains(LIBRARY) {
            libraries
                .push((name.to_string_lossy().into_owned(), hash(&sources(&dir.join("src"))?)));
        }
    }
    libraries.sort();
    let code = format!(
        "pub(crate) const SUPPORT: &[(&str, &str)] = &{support:?};
        pub(crate) const BUILDER: &str = {builder:?};
        pub(crate) const LIBRARIES: &[(&str, &str)] = &{libraries:?};"
    );
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("embedded.rs"), code)
}

/// Comments and layout do not count, so editing them leaves committed PTX current.
fn hash(files: &[(String, String)]) -> String {
    let files = files.iter().map(|(name, text)| format!("{name}\n{}\n", tokens::canonical(text)));
    digest::digest(String::from_iter(files))
}

/// The name and text of each Rust file under `dir`, with Unix line ends, in a fixed order.
fn sources(dir: &Path) -> io::Result<Vec<(String, String)>> {
    println!("cargo::rerun-if-changed={}", dir.display());
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if path.is_dir() {
            let inside = sources(&path)?.into_iter();
            found.extend(inside.map(|(file, text)| (format!("{name}/{file}"), text)));
        } else if name.ends_with(".rs") && !name.starts_with('.') {
            found.push((name, fs::read_to_string(path)?.replace("\r\n", "\n")));
        }
    }
    found.sort();
    Ok(found)
}
