//! `cargo xtask dist`: an archive of the program, which needs nothing from the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use serde_json::Value;

use crate::run::{self, root};

const README: &str = "\
`host` runs CUDA kernels that were written in Rust. They are inside it, so it needs no other file
and no CUDA toolkit. Where there is no NVIDIA driver, it runs them on a simulated device.

    ./host                               a short tour, with every result checked
    ./host add a.npy b.npy -o sum.npy    add two arrays or images
    ./host doctor                        find out why the GPU is not used
    ./host --help
";

/// Makes the archive, and returns its path. It holds one folder, named as it is.
pub fn build() -> Result<PathBuf> {
    let name = format!("host-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let out = run::target_dir()?.join("dist");
    fs::create_dir_all(&out)?;
    let work = tempfile::tempdir_in(&out)?;
    let dir = work.path().join(&name);
    fs::create_dir_all(&dir)?;
    place_program(&dir)?;
    fs::write(dir.join("README.txt"), README)?;

    let file = format!("{name}.tar.gz");
    run::shown(Command::new("tar").current_dir(&work).args(["-czf", &file, &name]))?;
    fs::rename(work.path().join(&file), out.join(&file))?;
    Ok(out.join(file))
}

/// Puts a release build of `host` in `dir`, with the licences of all that went into it.
pub fn place_program(dir: &Path) -> Result<()> {
    let build = ["build", "--release", "--locked", "--package=host"];
    let artifacts = run::artifacts(run::cargo(root()).args(build))?;
    fs::copy(&run::executable(&artifacts, "bin", "host")?, dir.join(format!("host{EXE_SUFFIX}")))?;
    for licence in run::LICENCES {
        fs::copy(root().join(licence), dir.join(licence))?;
    }
    Ok(fs::write(dir.join("LICENSE-THIRD-PARTY"), third_party_licences(&artifacts)?)?)
}

/// Lists the downloaded packages, then each licence text once, under the packages that have it.
fn third_party_licences(artifacts: &[Value]) -> Result<String> {
    let downloaded = artifacts
        .iter()
        .filter(|it| !it["package_id"].as_str().is_some_and(|id| id.starts_with("path+")));
    let manifests: BTreeSet<&Path> =
        downloaded.filter_map(|it| it["manifest_path"].as_str()).map(Path::new).collect();

    let mut notice = String::from(
        "This program was built with Rust's standard library (MIT OR Apache-2.0) and these packages.\n\n",
    );
    let mut texts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for path in manifests {
        let manifest: toml_edit::DocumentMut = fs::read_to_string(path)?.parse()?;
        let field = |key| manifest["package"].get(key).and_then(|it| it.as_str());
        let package = [field("name"), field("version")].map(Option::unwrap_or_default).join(" ");
        writeln!(notice, "{package}: {}", field("license").unwrap_or("see its text below"))?;
        for entry in fs::read_dir(path.parent().context("a manifest is in a folder")?)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_uppercase();
            let is_licence = ["LICEN", "UNLICEN", "COPYING", "COPYRIGHT", "NOTICE"]
                .iter()
                .any(|start| name.starts_with(start));
            if (is_licence || field("license-file").is_some_and(|it| entry.file_name() == it))
                && entry.path().is_file()
            {
                let text =
                    String::from_utf8_lossy(&fs::read(entry.path())?).trim_end().replace('\r', "");
                texts.entry(text).or_default().push(package.clone());
            }
        }
    }
    for (text, packages) in texts {
        writeln!(notice, "\n{}\n{}\n\n{text}", "=".repeat(80), packages.join("\n"))?;
    }
    Ok(notice)
}
