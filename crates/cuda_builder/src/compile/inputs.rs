//! Works out what a compilation read, from what rustc and the build scripts told cargo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::TARGET;
use crate::error::Result;
use crate::files;
use crate::project::{Project, features, is_library, list, package_dir, steers_host, text};

/// A kind of input, and its name. Paths start at the kernel crate.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Input(pub Kind, pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Builder,
    Options,
    /// A crate that ships with the builder, wherever the project keeps it.
    Library,
    /// A downloaded package, as `name version`.
    Package,
    /// A local package's `Cargo.toml`. Only what affects compilation counts.
    Manifest,
    Variable,
    /// A file or a folder, which need not exist.
    File,
    /// A crate's [features](features::states). They follow from the other inputs.
    Features,
}

/// What cargo or the builder sets. The values here are not those that the GPU's build sees.
const PRESET: &str = "CARGO CARGO_CRATE_NAME CARGO_MAKEFLAGS CARGO_MANIFEST_DIR CARGO_MANIFEST_PATH \
                      CUDA_ARCH NUM_JOBS RUSTC RUSTC_BOOTSTRAP RUSTC_WORKSPACE_WRAPPER RUSTC_WRAPPER";

pub(super) fn collect(
    project: &Project,
    packages: &[Value],
    messages: &[Value],
) -> Result<BTreeSet<Input>> {
    let from_crate =
        |path: &Path| files::relative(&files::canonical(path).unwrap_or(path.into()), &project.dir);
    // The staged copy stands in for this package, so no message names it.
    let mut inputs = BTreeSet::from([Input(Kind::Package, "cuda_std 0.2.2".into())]);
    let mut add = |kind, name| inputs.insert(Input(kind, name));
    let is_original = |package: &&Value| !package_dir(package).starts_with(&project.work_dir);
    for message in messages {
        let is_it = |package: &&Value| package["id"] == message["package_id"];
        let Some(package) = packages.iter().filter(is_original).find(is_it) else { continue };
        let (name, dir) = (text(&package["name"]), package_dir(package));
        let is_local = package["source"].is_null();
        if is_library(package) && name != project.name {
            add(Kind::Library, name.into());
            continue;
        } else if is_local {
            add(Kind::Manifest, from_crate(&dir.join("Cargo.toml")));
        } else {
            add(Kind::Package, format!("{name} {}", text(&package["version"])));
        }

        let (mut paths, variables) = match message["out_dir"].as_str() {
            Some(out_dir) => read_by_script(out_dir.as_ref())?,
            None => read_by_rustc(message)?,
        };
        for variable in variables {
            if variable.starts_with("CARGO_PKG_") {
                let manifests = [dir, &project.root].map(|dir| dir.join("Cargo.toml"));
                paths.extend(manifests.into_iter().filter(|_| is_local));
            } else if !steers_host(&variable) && !PRESET.split(' ').any(|it| it == variable) {
                add(Kind::Variable, variable);
            }
        }
        for path in paths.iter().map(|path| dir.join(path)) {
            // A seeded artifact names what its script wrote in another project's folder.
            let is_generated = path.ancestors().any(|it| it.ends_with("cuda_builder/target"));
            if !is_generated && (is_local || !path.starts_with(dir)) {
                add(Kind::File, from_crate(&path));
            }
        }
        let is_macro = is_local && message["target"]["kind"][0] == "proc-macro";
        if is_macro || text(&message["filenames"][0]).contains(TARGET) {
            let states = features::states(project, package, list(&message["features"]));
            states.map(|states| add(Kind::Features, states));
        }
    }
    Ok(inputs)
}

/// The paths and the variables that a build script depends on. One that names none depends on its
/// whole package.
fn read_by_script(out_dir: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let path = out_dir.with_file_name("output");
    let output = std::fs::read(&path).map_err(files::at(&path))?;
    let output = String::from_utf8_lossy(&output);
    let values = |key: &'static str| {
        let lines = output.lines().filter_map(|line| line.trim().strip_prefix("cargo:"));
        lines.filter_map(move |line| line.trim_start_matches(':').strip_prefix(key))
    };
    let whole = values("rerun-if-").next().is_none().then_some(".");
    let paths = values("rerun-if-changed=").chain(whole).map(Into::into).collect();
    Ok((paths, values("rerun-if-env-changed=").map(Into::into).collect()))
}

/// The same for a crate, from the `name-hash.d` that rustc writes beside `libname-hash.rlib`.
fn read_by_rustc(artifact: &Value) -> Result<(Vec<PathBuf>, Vec<String>)> {
    let output = Path::new(text(&artifact["filenames"][0]));
    // Cargo renames a build script, and its folder has the hash.
    let is_script = artifact["target"]["kind"][0] == "custom-build";
    let hashed = output.ancestors().nth(is_script.into()).and_then(|it| it.file_stem()?.to_str());
    let hash = hashed.and_then(|it| Some(&it[it.rfind('-')?..])).unwrap_or_default();
    let name = text(&artifact["target"]["name"]).replace('-', "_");
    let rules = files::read(&output.with_file_name(format!("{name}{hash}.d")))?;
    let paths = rules.lines().filter(|it| !it.starts_with('#')).flat_map(|it| it.strip_suffix(':'));
    let paths = paths.map(|it| it.replace("\\ ", " ").into()).collect();
    let variables = rules.lines().filter_map(|it| it.strip_prefix("# env-dep:")?.split('=').next());
    Ok((paths, variables.map(Into::into).collect()))
}
