//! Cargo features on the GPU: those of `build_args`, and those that the host's build has.
//! `gpu-macros` checks the result against what the host really got.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::env;

use serde_json::{Value, json};

use super::{Project, cargo, is_library, list, package_dir, text};
use crate::error::{CudaBuilderError, Result};
use crate::files;

/// Each package's features, by its name.
type Enabled = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Features {
    pub default: bool,
    pub names: Vec<String>,
    /// For each local crate, the way to it from the kernel crate, and the features it took over.
    pub from_host: BTreeMap<String, (String, Vec<String>)>,
}

impl Features {
    /// Reads cargo's own flags. Any other argument is an error.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let mut features = Self { default: true, names: Vec::new(), from_host: BTreeMap::new() };
        let mut arguments = arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let list = match argument {
                "--no-default-features" => {
                    features.default = false;
                    continue;
                }
                "--features" | "-F" => arguments.next(),
                _ => argument.strip_prefix("--features="),
            };
            let list = list.ok_or_else(|| CudaBuilderError::Unsupported(format!(
                "`build_args` cannot honour `{argument}`: it takes `--features LIST` and `--no-default-features`"
            )))?;
            features.names.extend(list.replace(',', " ").split_whitespace().map(str::to_owned));
        }
        Ok(features)
    }

    /// Adds what cargo turns on for the package whose build script is running, so that both builds
    /// see the same types. `--no-default-features` leaves the whole choice to `build_args`.
    pub fn with_the_hosts(&self, project: &Project) -> Result<Self> {
        let (mut features, packages) = (self.clone(), local_packages(project)?);
        if !self.follow_host() || packages.iter().all(|it| it["features"] == json!({})) {
            return Ok(features);
        }
        println!("cargo::rerun-if-changed={}", variable("CARGO_MANIFEST_PATH"));
        let on_host = enabled(&["--no-default-features"])?;
        for package in &packages {
            let name = text(&package["name"]);
            let Some(all) = on_host.get(name) else { continue };
            features.default &= name != project.name;
            let names = all.iter().filter(|it| !needs_std(project, package, it, &on_host));
            let names: Vec<String> = names.cloned().collect();
            if !names.is_empty() {
                let path = files::relative(&files::canonical(package_dir(package))?, &project.dir);
                features.from_host.insert(name.to_owned(), (path, names));
            }
        }
        Ok(features)
    }

    fn follow_host(&self) -> bool {
        self.default && env::var_os("CARGO_CFG_TARGET_OS").is_some()
    }

    /// Leaves those of each crate's [`states`] that the host must share where rustc will find them.
    pub fn demand<'a>(&self, project: &Project, all: impl Iterator<Item = &'a str>) -> Result<()> {
        let local = local_packages(project)?;
        // Each try needs fewer packages fetched. What has not been fetched is not being built.
        let all_members = ["--workspace", "--edges=dev", "--all-features"];
        let first = || [3, 2, 0].into_iter().find_map(|n| enabled(&all_members[..n]).ok());
        let anywhere = LazyCell::new(|| first().unwrap_or_default());
        let users = project.members().iter().filter(|it| !is_library(it) && it["name"] != "gpu");
        for (name, states) in all.filter(|_| self.follow_host()).flat_map(|it| it.split_once(' ')) {
            let package = local.iter().find(|it| it["name"] == name);
            let asked: Vec<_> = users.clone().filter_map(|user| asked_of(user, name)).collect();
            let matters = |state: &&str| match (state.split_at(1), package) {
                (("+", _), _) if !self.names.is_empty() => false,
                ((_, it), Some(package)) => !needs_std(project, package, it, &anywhere),
                // What a downloaded crate turns on in another is no choice of the user's.
                ((_, it), _) => asked.iter().any(|by| by.contains(it) || !has(&anywhere, name, it)),
            };
            let states = states.split(' ').filter(matters).collect::<Vec<_>>().join(" ");
            let kind = if package.is_some() { "local" } else { "downloaded" };
            let line = format!("{} {kind} {name} {states}", variable("CARGO_PKG_NAME"));
            if !states.is_empty() {
                println!("cargo::rustc-env=CUDA_BUILDER_FEATURES_{}={line}", files::digest(&line));
            }
        }
        Ok(())
    }

    /// What to add to a failed build's errors, if the host's features may be the cause.
    pub fn help(&self) -> Option<String> {
        let all = self.from_host.iter().flat_map(|(of, it)| it.1.iter().map(move |it| (of, it)));
        let names = all.filter(|it| it.1 != "default").map(|(of, it)| format!("`{of}/{it}`"));
        let names = names.collect::<Vec<_>>().join(", ");
        (!names.is_empty()).then(|| {
            format!(
                "note: the GPU's build has the host's features: {names}\n  to keep one from the GPU, \
                 have it turn on a feature named `std`, or give `build_args` `--no-default-features`\n"
            )
        })
    }
}

/// A crate's name, then `-feature` for each that the GPU's build lacks, and `+feature` for each that
/// it has in the kernel crate. Left out are those that only give a downloaded crate `std` or another crate.
pub(crate) fn states(project: &Project, package: &Value, on: &[Value]) -> Option<String> {
    let optional = list(&package["dependencies"]).iter().filter(|it| it["optional"] == true);
    // As `std` is, and `use_std` and `serde/std`, but neither `zstd` nor `no_std`.
    let means = |entry: &str, word: &str| {
        let mut words = entry.rsplit(['/', '_', '-']);
        words.next() == Some(word) && words.next() != Some("no")
    };
    let only_adds = |feature: &str| {
        implied(package, feature).iter().any(|it| means(it, "std"))
            || means(feature, "alloc")
            || optional.clone().any(|it| key(it) == feature || it["name"] == feature)
    };
    let (name, mut states) = (text(&package["name"]), String::new());
    for feature in package["features"].as_object()?.keys().filter(|it| *it != "default") {
        let is_on = on.iter().any(|it| it == feature);
        if is_on && name == project.name {
            states += &format!(" +{feature}");
        } else if !is_on && (package["source"].is_null() || !only_adds(feature)) {
            states += &format!(" -{feature}");
        }
    }
    // Many crates turn on features of bytemuck, and those only add trait implementations.
    (!states.is_empty() && name != "bytemuck").then(|| format!("{name}{states}"))
}

/// Whether a local crate's feature leads to `std`, or a shared crate's to a dependency that has it.
fn needs_std(project: &Project, package: &Value, feature: &str, on_host: &Enabled) -> bool {
    let entries = implied(package, feature);
    let brings_std = |it: &Value| {
        (it["uses_default_features"] == true || list(&it["features"]).contains(&"std".into()))
            && entries.contains(&*format!("dep:{}", key(it)))
            && has(on_host, text(&it["name"]), "std")
    };
    entries.iter().any(|entry| entry.rsplit('/').next() == Some("std"))
        || package["name"] != *project.name && list(&package["dependencies"]).iter().any(brings_std)
}

/// The features of the package `name` that this manifest names, if it depends on that package.
fn asked_of<'a>(user: &'a Value, name: &str) -> Option<BTreeSet<&'a str>> {
    let uses = list(&user["dependencies"]).iter().filter(|it| it["name"] == name);
    let key = key(uses.clone().next()?);
    let entries = user["features"].as_object()?.values().flat_map(list);
    let passed = entries.filter_map(|it| text(it).strip_prefix(key)?.rsplit('/').next());
    Some(uses.flat_map(|it| list(&it["features"])).map(text).chain(passed).collect())
}

/// What a manifest calls a dependency.
fn key(dependency: &Value) -> &str {
    dependency["rename"].as_str().unwrap_or(text(&dependency["name"]))
}

fn has(enabled: &Enabled, package: &str, feature: &str) -> bool {
    enabled.get(package).is_some_and(|all| all.contains(feature))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The kernel crate, and the crates that it reaches through `path` dependencies.
fn local_packages(project: &Project) -> Result<Vec<Value>> {
    let (mut pending, mut found) = (vec![project.dir.clone()], Vec::new());
    while let Some(dir) = pending.pop() {
        let package = project.package(&dir)?;
        if !found.contains(&package) && !is_library(&package) {
            let normal = list(&package["dependencies"]).iter().filter(|it| it["kind"].is_null());
            pending.extend(normal.filter_map(|it| Some(it["path"].as_str()?.into())));
            found.push(package);
        }
    }
    Ok(found)
}

/// `feature`, and all the entries that it leads to in the package's `[features]`.
fn implied<'a>(package: &'a Value, feature: &'a str) -> BTreeSet<&'a str> {
    let (mut pending, mut found) = (vec![feature], BTreeSet::new());
    while let Some(entry) = pending.pop() {
        if found.insert(entry) {
            pending.extend(list(&package["features"][entry]).iter().map(text));
        }
    }
    found
}

/// Asks cargo which features it resolves, for the package whose build script is running.
fn enabled(arguments: &[&str]) -> Result<Enabled> {
    let mut cargo = cargo(variable("CARGO_MANIFEST_DIR").as_ref());
    cargo.args(["tree", "--offline", "--edges=normal", "--prefix=none", "--format={f} {p}"]);
    cargo.args(["-p", &variable("CARGO_PKG_NAME"), "-F", &variable("CARGO_CFG_FEATURE")]);
    let tree = files::run(cargo.args(["--target", &variable("TARGET")]).args(arguments))?;
    let mut enabled = Enabled::new();
    for (features, package) in tree.lines().filter_map(|line| line.split_once(' ')) {
        let name = package.split(' ').next().unwrap_or_default().to_owned();
        enabled.entry(name).or_default().extend(features.split_terminator(',').map(Into::into));
    }
    Ok(enabled)
}
