//! Stages a small workspace under `target/`, and has cargo link it into one module of LLVM IR.

mod errors;
mod graph;
mod seed;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use toml::{Table, toml};

use super::{Input, Options, TARGET, cuda_std, inputs};
use crate::embedded::SUPPORT;
use crate::error::{CudaBuilderError, Result, refuse};
use crate::files;
use crate::project::{self, Project, is_library, is_registry, list, package_dir, text};
use crate::tools::Compiler;

pub(super) struct Linked<'a> {
    pub compiler: &'a Compiler,
    pub bitcode: PathBuf,
    /// The MIR of each of the user's crates, as text.
    pub mir: Vec<PathBuf>,
    pub inputs: BTreeSet<Input>,
    /// The series of versions of each crate other than the builder's own, by its name in Rust.
    pub crates: BTreeMap<String, String>,
    /// Where this crate's intermediate files go.
    pub dir: PathBuf,
}

pub(super) fn link<'a>(
    project: &Project,
    compiler: &'a Compiler,
    sysroot: &Path,
    options: Options,
) -> Result<Linked<'a>> {
    cuda_std::require_published(project)?;
    let variant = (&project.dir, &project.features, options.arch, options.debug_checks);
    let key = files::digest(format!("{variant:?}"));
    let name = format!("{}-{key}", project.name);
    let stage = Stage { project, dir: project.work_dir.join(&name) };
    let root = "#![no_std]\nextern crate kernels;\nextern crate support;\n";
    files::write_if_changed(&stage.dir.join("lib.rs"), root)?;
    stage_support(project)?;

    let mut manifest = stage.manifest(&name)?;
    let metadata = stage.resolve(&mut manifest)?;
    let packages = list(&metadata["packages"]);
    manifest.insert("profile".into(), profile(project, compiler, &metadata, options).into());
    stage.write_manifest(&manifest)?;

    let mut flags = options.rustflags();
    // The host never sees code that is for the GPU alone, so `forbid(unsafe_code)` must hold here.
    flags.retain(|flag| !flag.starts_with("--cap-lints"));
    flags.push("-Aexplicit_builtin_cfgs_in_flags".into());
    flags.push(format!("--sysroot={}", sysroot.display()));
    flags.push(format!("--cfg=sysroot_{}", super::sysroot::stamp(sysroot)));
    // Threads that each take a `&mut` to one shared tile break Rust's rules, but it is how tiles
    // are often written. Told that nothing else touches it, LLVM would move loads over barriers.
    flags.push("-Zmutable-noalias=no".into());
    // As upstream does, so that a kernel crate need not say it.
    flags.push("-Zcrate-attr=no_std".into());
    // `#[kernel]` records its parameters' types.
    flags.push("-Zcrate-attr=feature(const_type_name)".into());
    flags.extend(options.arch.target_features().map(|it| format!("--cfg=target_feature=\"{it}\"")));
    let (target_dir, bitcode) = (project.work_dir.join("target"), stage.dir.join("linked.bc"));
    let mut cargo = stage.cargo("rustc");
    cargo.args(["--profile=kernel", "--message-format=json", "--target", TARGET]);
    // rustc runs in the stage's folder. It would cut a whole path at the first comma.
    cargo.args(["--", "--emit=llvm-bc=linked.bc"]);
    cargo.env("CARGO_TARGET_DIR", &target_dir);
    // This overrides a configured folder, but cargo would read braces in it as a template's.
    if !string(&target_dir).contains(['{', '}']) {
        cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir);
    }
    cargo.env("RUSTC", &compiler.rustc.program).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.env("CUDA_ARCH", format!("{}0", options.arch.capability_value()));
    let seed = seed::Seed::new(project, sysroot, &flags, packages);
    seed.plant(&target_dir);
    let artifacts = build(project, &mut cargo)?;
    seed.keep(&target_dir);

    let inputs = inputs::collect(project, packages, &artifacts)?;
    let mir = artifacts.iter().filter_map(mir_of).collect();
    let (crates, dir) = (graph::series(project, packages), stage.dir);
    Ok(Linked { compiler, bitcode, mir, inputs, crates, dir })
}

/// The `name-hash.mir` beside an artifact's `libname-hash.rmeta`, if rustc was asked for one.
fn mir_of(artifact: &Value) -> Option<PathBuf> {
    list(&artifact["filenames"]).iter().find_map(|output| {
        let output = Path::new(text(output));
        let stem = output.file_stem()?.to_str()?;
        let name = format!("{}.mir", stem.strip_prefix("lib").unwrap_or(stem));
        Some(output.with_file_name(name)).filter(|it| it.exists())
    })
}

struct Stage<'a> {
    project: &'a Project,
    dir: PathBuf,
}

impl Stage<'_> {
    fn cargo(&self, subcommand: &str) -> Command {
        // It runs in the workspace, so that registry settings there apply.
        let mut cargo = project::cargo(&self.project.root);
        cargo.env("RUSTC_BOOTSTRAP", "1").arg(subcommand);
        cargo.arg("--manifest-path").arg(self.dir.join("Cargo.toml"));
        cargo
    }

    fn write_manifest(&self, manifest: &Table) -> Result<()> {
        files::write_if_changed(&self.dir.join("Cargo.toml"), &manifest.to_string())
    }

    /// A static library that links the kernels and the support crate, under the workspace's patches.
    fn manifest(&self, name: &str) -> Result<Table> {
        let project = self.project;
        let mut patch = project.patch.clone();
        let sources = patch.iter_mut().filter_map(|(_, source)| source.as_table_mut());
        for path in sources.flatten().filter_map(|(_, package)| package.get_mut("path")) {
            *path = string(&project.root.join(path.as_str().unwrap_or_default())).into();
        }
        let package = format!("linked-{name}");
        let (kernels, kernels_dir) = (project.name.as_str(), string(&project.dir));
        let (default, mut features) = (project.features.default, project.features.names.clone());
        let mut shared = project.features.from_host.clone();
        features.extend(shared.remove(kernels).unwrap_or_default().1);
        let support = string(&project.work_dir.join("support"));
        let mut manifest = toml! {
            cargo-features = ["profile-rustflags"]
            [workspace]
            [package]
            name = package
            edition = "2024"
            [lib]
            path = "lib.rs"
            crate-type = ["staticlib"]
            [dependencies]
            kernels = { package = kernels, path = kernels_dir, default-features = default, features = features }
            support = { package = "cuda_builder_support", path = support }
        };
        manifest.insert("patch".into(), patch.into());
        if let Some(dependencies) = manifest["dependencies"].as_table_mut() {
            for (index, (package, (path, names))) in shared.into_iter().enumerate() {
                let path = string(&files::canonical(&project.dir.join(path))?);
                let entry = toml! { package = package path = path default-features = false features = names };
                dependencies.insert(format!("shared{index}"), entry.into());
            }
        }
        Ok(manifest)
    }

    /// Finds the packages that the workspace's lock file picks, and patches in the edited `cuda_std`.
    fn resolve(&self, manifest: &mut Table) -> Result<Value> {
        files::write_if_changed(&self.dir.join("Cargo.lock"), &self.project.lock)?;
        self.write_manifest(manifest)?;
        let metadata = |extra: &[&str]| {
            let mut cargo = self.cargo("metadata");
            project::metadata(cargo.args(["--filter-platform", TARGET]).args(extra))
        };
        // The outer build has nearly always fetched everything already.
        let metadata = metadata(&["--offline"]).or_else(|_| metadata(&[]))?;
        let packages = list(&metadata["packages"]);

        let named = |name: &str| packages.iter().find(|package| package["name"] == name);
        let is_ours = named("cuda_std_macros").is_some_and(|it| !is_registry(text(&it["source"])));
        let Some(published) = named("cuda_std").filter(|_| is_ours) else {
            refuse!(
                "the published cuda_std_macros needs another compiler\n  help: under [patch.crates-io] in the \
                 workspace's Cargo.toml, point `cuda_std_macros` at the crate beside cuda_builder"
            );
        };
        let edited = self.project.work_dir.join("cuda_std");
        cuda_std::stage(package_dir(published), &edited)?;
        let edited = string(&edited);
        let patches = manifest["patch"].get_mut("crates-io");
        if let Some(patches) = patches.and_then(toml::Value::as_table_mut) {
            patches.insert("cuda_std".into(), toml! { path = edited }.into());
        }
        Ok(metadata)
    }
}

fn stage_support(project: &Project) -> Result<()> {
    for (file, text) in SUPPORT {
        files::write_if_changed(&project.work_dir.join("support").join(file), text)?;
    }
    let manifest = toml! {
        [package]
        name = "cuda_builder_support"
        edition = "2024"
        [lib]
        path = "lib.rs"
        [dependencies]
        cuda_std = "=0.2.2"
        libm = "0.2"
    };
    files::write_if_changed(&project.work_dir.join("support/Cargo.toml"), &manifest.to_string())
}

/// Every setting is spelled out, so that a user's configuration of `release` changes nothing.
fn profile(project: &Project, compiler: &Compiler, metadata: &Value, options: Options) -> Table {
    let with_kernels = graph::users_of_cuda_std(metadata);
    // Flags for one package at a time let other workspaces reuse the dependencies' artifacts.
    let mut overrides = Table::new();
    let is_real = |package: &&Value| !text(&package["name"]).starts_with("linked-");
    for package in list(&metadata["packages"]).iter().filter(is_real) {
        let (name, dir) = (text(&package["name"]), package_dir(package));
        let version = text(&package["version"]);
        // A relative path marks the user's own code.
        let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
        let flag = match name {
            "gpu-macros" => "--cfg=cuda_builder".to_owned(),
            "cuda_std" => remap(&project.work_dir.join("cuda_std"), "/crates/cuda_std"),
            "cuda_builder_support" => remap(dir, "/crates/cuda_builder/support"),
            _ if is_library(package) && name != project.name => {
                remap(dir, &format!("/crates/{name}"))
            }
            _ if package["source"].is_null() => remap(dir, &project.label(dir)),
            _ => remap(dir, &format!("/crates/{name}-{version}")),
        };
        let mut flags = vec![flag];
        let is_ours = is_library(package) || name == "cuda_builder_support";
        if package["source"].is_null() && !is_ours {
            // What the GPU leaves unused, the host may use. Shared memory is a `static mut`.
            flags.extend(["--force-warn=unused".into(), "--force-warn=static_mut_refs".into()]);
            flags.extend(["--emit=mir".into(), "-Zcrate-attr=allow(warnings)".into()]);
            // `core`'s checks of unsafe code would come with these. The simulator has its own.
            let checks = ["-Coverflow-checks=yes", "-Cdebug-assertions=yes", "-Zub-checks=no"];
            flags.extend(checks.into_iter().filter(|_| options.debug_checks).map(String::from));
        } else {
            flags.push("--cap-lints=allow".into());
        }
        if !is_ours {
            // rustc leaves out a dependency that the source never names, and its kernels with it.
            let linked =
                graph::dependencies(metadata, package).filter(|it| with_kernels.contains(it.1));
            flags.extend(linked.map(|(name, _)| format!("--extern=force:{name}")));
        }
        if ["half", "libm"].contains(&name) {
            // Some of their functions are replaced by name, so the calls must still be there.
            flags.push("-Zinline-mir=no".into());
        }
        let is_cdylib = |target: &Value| list(&target["crate_types"]).contains(&"cdylib".into());
        if list(&package["targets"]).iter().any(is_cdylib) {
            // Upstream needs this crate type, and cargo builds it even for a dependency. Nothing
            // here reads it, so its linker is a program that prints its version and succeeds.
            flags.push(format!("-Clinker={}", compiler.llc.display()));
            flags.push("-Zpre-link-arg=--version".into());
        }
        overrides.insert(format!("{name}@{version}"), toml! { rustflags = flags }.into());
    }
    toml! {
        [kernel]
        inherits = "release"
        opt-level = 3
        lto = "fat"
        panic = "unwind" // The flags for the GPU override this.
        codegen-units = 1
        debug = false
        debug-assertions = false
        overflow-checks = false
        incremental = false
        strip = false
        package = overrides
    }
}

/// Runs cargo, and returns its messages about what it built. Errors go to stderr as rustc wrote them.
fn build(project: &Project, cargo: &mut Command) -> Result<Vec<Value>> {
    let output = cargo.output().map_err(files::at(Path::new("cargo")))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let messages = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let (artifacts, others): (Vec<_>, Vec<_>) =
        messages.partition(|message| message["reason"] != "compiler-message");
    if output.status.success() {
        return Ok(artifacts);
    }
    errors::print(project, &others, &output.stderr);
    Err(CudaBuilderError::BuildFailed)
}

fn string(path: &Path) -> String {
    path.display().to_string()
}
