//! Which files a new project gets. Only what this workspace has no version of is in `xtask/starter`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::manifests;
use crate::run::{self, root};

/// Contents, by path within the project.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

const COPIED: &[&str] = &[
    ".cargo/config.toml",
    ".gitattributes",
    ".gitignore",
    "Cargo.lock",
    "rust-toolchain.toml",
    "rustfmt.toml",
    "xtask/src/ptx.rs",
    "xtask/src/setup.rs",
];

const FROM_STARTER: &[&str] =
    &[".github/workflows/ci.yml", "crates/gpu/src/lib.rs", "src/main.rs", "xtask/src/main.rs"];

/// All that does not depend on the project's name.
pub fn collect() -> Result<Files> {
    let mut files = Files::new();
    for path in COPIED {
        copy(&mut files, path.as_ref(), path.as_ref())?;
    }
    for path in FROM_STARTER {
        files.insert(path.into(), starter(path)?.into());
    }
    for licence in run::LICENCES {
        copy(&mut files, licence.as_ref(), &Path::new("crates").join(licence))?;
    }
    files.insert("build.rs".into(), build_script()?.into());
    files.insert("kernels-gpu/src/lib.rs".into(), kernel()?.into());
    files.insert("kernels-gpu/Cargo.toml".into(), manifests::kernels()?.into());

    copy(&mut files, "host/src/gpu".as_ref(), "crates/gpu/src/gpu".as_ref())?;
    for (_, bytes) in files.iter_mut().filter(|(path, _)| path.starts_with("crates/gpu")) {
        // Only its documentation speaks of `host`.
        let text = str::from_utf8(bytes)?.replace("host::gpu", "gpu").replace("host::open", "open");
        *bytes = text.replace("the only part of `host` that", "the only code that").into();
    }
    let gpu = manifests::gpu(&source(&files, "crates/gpu")?)?;
    let xtask = manifests::xtask(&source(&files, "xtask")?)?;

    let mut needed = manifests::workspace_crates()?;
    needed.extend(manifests::local_dependencies(&gpu)?);
    needed.extend(manifests::local_dependencies(&xtask)?);
    files.insert("crates/gpu/Cargo.toml".into(), gpu.into());
    files.insert("xtask/Cargo.toml".into(), xtask.into());
    while let Some(name) = needed.pop() {
        let dir = Path::new("crates").join(name);
        if !files.contains_key(&dir.join("Cargo.toml")) {
            copy(&mut files, &dir, &dir)?;
            let manifest = manifests::library(&dir)?;
            needed.extend(manifests::local_dependencies(&manifest)?);
            files.insert(dir.join("Cargo.toml"), manifest.into());
        }
    }
    Ok(files)
}

pub fn starter(path: &str) -> Result<String> {
    run::read(&root().join("xtask/starter").join(path))
}

pub fn write(files: &Files, dir: &Path) -> Result<()> {
    for (path, bytes) in files {
        let path = dir.join(path);
        run::create_dir(path.parent().unwrap_or(dir))?;
        run::write(&path, bytes)?;
    }
    Ok(())
}

/// Copies a file or a folder of this workspace, without its tests.
fn copy(files: &mut Files, from: &Path, to: &Path) -> Result<()> {
    let path = root().join(from);
    if path.is_dir() {
        let is_crate = path.join("Cargo.toml").exists();
        for entry in fs::read_dir(&path)? {
            let name = entry?.file_name();
            let is_extra =
                ["tests", "examples", "benches", "fuzz", "target"].iter().any(|it| name == *it);
            if !(is_crate && is_extra) {
                copy(files, &from.join(&name), &to.join(&name))?;
            }
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        files.insert(to.into(), without_tests(&run::read(&path)?).into());
    } else {
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        files.insert(to.into(), bytes);
    }
    Ok(())
}

/// Cuts off a module of tests that ends the file.
fn without_tests(source: &str) -> &str {
    match source.rsplit_once("\n#[cfg(test)]\nmod tests {\n") {
        Some((code, tests))
            if tests.split_once("\n}\n").is_some_and(|(_, rest)| rest.is_empty()) =>
        {
            code
        }
        _ => source,
    }
}

/// The text of all the files in `dir`.
fn source(files: &Files, dir: &str) -> Result<String> {
    let inside = files.iter().filter(|(path, _)| path.starts_with(dir));
    inside.map(|(_, bytes)| Ok(str::from_utf8(bytes)?)).collect()
}

/// The package is at the top of a new project, and not in `host/`.
fn build_script() -> Result<String> {
    let script = run::read(&root().join("build.rs"))?;
    ensure!(script.contains("\"../kernels-gpu\""), "build.rs no longer builds ../kernels-gpu");
    Ok(script.replace("\"../kernels-gpu\"", "\"kernels-gpu\"").replace(" of `host`", ""))
}

/// A kernel crate with `vector_add` alone.
fn kernel() -> Result<String> {
    let source = run::read(&root().join("kernels-gpu/src/add.rs"))?;
    let find = || {
        let signature = source.find("fn vector_add(")?;
        let start = source[..signature].rfind("\n\n")? + 2;
        source.get(start..signature + source[signature..].find("\n}\n")? + 3)
    };
    let kernel = find().context("kernels-gpu/src/add.rs no longer has `vector_add`")?;
    Ok(starter("kernels-gpu/src/lib.rs")? + "\n" + kernel)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_has_one_kernel_one_test_and_no_demo() {
        let files = collect().unwrap();
        assert_eq!(source(&files, "kernels-gpu/src").unwrap().matches("#[kernel]\n").count(), 1);
        for (path, bytes) in &files {
            let tests = String::from_utf8_lossy(bytes).matches("#[test]").count();
            assert_eq!(tests, usize::from(path == "src/main.rs"), "{}", path.display());
        }
        for absent in ["host", "bench", "tests", "crates/array-files", "crates/cuda-sim-lib"] {
            assert!(!files.keys().any(|path| path.starts_with(absent)), "{absent}");
        }
    }
}
