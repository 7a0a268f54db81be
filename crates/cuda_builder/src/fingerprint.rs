//! What a PTX module was made from: a list of inputs, each with a hash.
//!
//! The list is whatever the compilation really read. Checking it needs no compiler, because an
//! input can only be added by changing one that is listed already.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::compile::Options;
use crate::embedded::{BUILDER, LIBRARIES};
use crate::error::Result;
use crate::files::{self, digest};
use crate::project::{self, Project, list, text};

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
    /// A crate's [features](crate::features::states). They follow from the other inputs.
    Features,
}

impl Kind {
    fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn parse(word: &str) -> Option<Self> {
        use Kind::*;
        let all = [Builder, Options, Library, Package, Manifest, Variable, File, Features];
        all.into_iter().find(|kind| kind.word() == word)
    }
}

impl Input {
    /// The input's name in a sentence.
    fn describe(&self, project: &Project) -> String {
        let Self(kind, name) = self;
        match kind {
            Kind::Builder => "cuda_builder".into(),
            Kind::Options | Kind::Features => "the choice of options".into(),
            Kind::Library | Kind::Package => format!("the dependency {name}"),
            Kind::Variable => format!("the variable {name}"),
            Kind::Manifest | Kind::File => project.label(&project.dir.join(name)),
        }
    }

    fn hash(&self, project: &Project, options: Options) -> Result<String> {
        let (Self(kind, name), label) = (self, project.label(&project.dir));
        Ok(match kind {
            Kind::Builder => BUILDER.into(),
            Kind::Options => digest(format!("{options:?} {:?} {label}", project.features)),
            Kind::Library => library_hash(name).unwrap_or_default().into(),
            Kind::Package => hash_package(project, name),
            Kind::Manifest => hash_manifest(project, &project.dir.join(name))?,
            Kind::Variable => digest(format!("{:?}", env::var_os(name))),
            Kind::File => hash_files(&project.dir.join(name))?,
            Kind::Features => digest(name),
        })
    }
}

pub(crate) struct Fingerprint(BTreeMap<Input, String>);

impl Fingerprint {
    /// Hashes `inputs` as they are now, with the options and the builder itself.
    pub fn take(project: &Project, options: Options, mut inputs: BTreeSet<Input>) -> Result<Self> {
        inputs.extend([Kind::Builder, Kind::Options].map(|kind| Input(kind, String::new())));
        let hash = |input: Input| input.hash(project, options).map(|hash| (input, hash));
        inputs.into_iter().map(hash).collect::<Result<_>>().map(Self)
    }

    /// One `hash input` line for each input.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(it, hash)| format!("{hash} {} {}", it.0.word(), it.1).trim_end().into())
    }

    /// The names of the inputs of one kind.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.0.keys().filter(move |input| input.0 == kind).map(|input| &*input.1)
    }

    /// The reverse of [`lines`](Self::lines).
    pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let entry = |line: &str| {
            let (hash, input) = line.split_once(' ')?;
            let (kind, name) = input.split_once(' ').unwrap_or((input, ""));
            Some((Input(Kind::parse(kind)?, name.into()), hash.to_owned()))
        };
        let all = Self(lines.map(entry).collect::<Option<_>>()?);
        (all.names(Kind::Builder).chain(all.names(Kind::Options)).count() == 2).then_some(all)
    }

    /// Names an input that has changed or gone, if there is one.
    pub fn first_change(&self, project: &Project, options: Options) -> Option<String> {
        let same = |it: &Input, old: &str| it.hash(project, options).is_ok_and(|new| new == old);
        // Another release may hash everything in another way, so the builder comes first.
        self.0.iter().find(|(input, old)| !same(input, old)).map(|it| it.0.describe(project))
    }

    /// Tells cargo to run the build script again when an input may have changed. The builder and
    /// its libraries are compiled into that script.
    pub fn watch(&self, project: &Project) {
        self.names(Kind::Variable).for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        self.names(Kind::File).for_each(|name| watch(project, &project.dir.join(name)));
        // A package inherits from a workspace above it, which need not be the kernel crate's.
        let manifests = self.names(Kind::Manifest).map(|name| project.dir.join(name));
        let members = project.members().iter().map(|it| text(&it["manifest_path"]).into());
        let mut settings: BTreeSet<PathBuf> = members.collect();
        for path in manifests.chain([project.root.clone()]).flat_map(|it| files::canonical(&it)) {
            let names = ["Cargo.toml", "Cargo.lock", ".cargo/config.toml"];
            settings.extend(path.ancestors().flat_map(|dir| names.map(|name| dir.join(name))));
        }
        settings.iter().filter(|path| path.exists()).for_each(|path| watch(project, path));
    }
}

/// Cargo takes a missing path as changed at every build, and so too a folder that holds `target`.
fn watch(project: &Project, path: &Path) {
    let path = match files::canonical(path) {
        Ok(dir) if project.work_dir.starts_with(&dir) => {
            return files::inside(&dir).iter().flatten().for_each(|it| watch(project, it));
        }
        Ok(path) => path,
        Err(_) => files::link_to_missing(path, &project.work_dir).unwrap_or(path.into()),
    };
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The hash of the source of a crate that ships with the builder.
pub(crate) fn library_hash(name: &str) -> Option<&'static str> {
    LIBRARIES.iter().find(|(library, _)| *library == name).map(|(_, hash)| *hash)
}

/// The workspace's `[patch]` entries for a package. A lock file does not say where a folder is.
fn patches(project: &Project, name: &str) -> String {
    let entries = project.patch.values().filter_map(toml::Value::as_table).flatten();
    let named = entries.filter(|(key, it)| *key == name || it.get("package") == Some(&name.into()));
    named.map(|(_, entry)| entry.to_string()).collect()
}

/// Hashes what pins the package `name version`: its checksum or its git revision, and any patch.
fn hash_package(project: &Project, package: &str) -> String {
    let (name, version) = package.split_once(' ').unwrap_or_default();
    let start = format!("name = {name:?}\nversion = {version:?}\n");
    let entries = project.lock.split(&start).skip(1).flat_map(|rest| rest.lines().take(2));
    let pins = entries.filter(|it| it.starts_with("checksum") || it.starts_with("source = \"git"));
    digest(patches(project, name) + &pins.collect::<String>())
}

fn hash_files(path: &Path) -> Result<String> {
    let mut hashes = String::new();
    for file in files::walk(path)?.iter().filter(|file| file.exists()) {
        let mut bytes = fs::read(file).map_err(files::at(file))?;
        // Line ends mean nothing to rustc or cargo, and git changes them on Windows.
        if file.extension().is_some_and(|end| end == "rs" || end == "toml") {
            bytes = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").into();
        }
        // A committed copy cannot hold its own hash.
        if file == path || !bytes.starts_with(crate::committed::TITLE.trim_end().as_bytes()) {
            hashes += &(files::relative(file, path) + &digest(bytes));
        }
    }
    Ok(digest(hashes))
}

fn hash_manifest(project: &Project, path: &Path) -> Result<String> {
    let whole = project::parse_toml(path)?;
    let name = whole.get("package").and_then(|it| it.get("name")?.as_str());
    let patches = patches(project, name.unwrap_or_default());
    // Cargo will not describe a patch that lies inside the workspace and is no member.
    let Ok(package) = project.package(&path.with_file_name("")) else {
        return Ok(digest(patches + &whole.to_string()));
    };
    let base = project::package_dir(&package);
    let from_base = |path: &Value| path.as_str().map(|path| files::relative(path.as_ref(), base));
    let dependencies = list(&package["dependencies"]).iter().filter(|it| it["kind"] != "dev");
    let dependencies = dependencies.map(|dependency| {
        let keys = "name rename req kind optional uses_default_features features target";
        let values: Vec<_> = keys.split(' ').map(|key| &dependency[key]).collect();
        // Our own crates are hashed by their source, wherever they are.
        let is_ours = library_hash(text(&dependency["name"])).is_some();
        let place = (from_base(&dependency["path"]), &dependency["source"]);
        json!([values, (!is_ours).then_some(place)])
    });
    let source = |target: &Value| from_base(&target["src_path"]);
    let targets = list(&package["targets"]).iter().filter_map(|it| match text(&it["kind"][0]) {
        "bin" | "test" | "bench" | "example" => None,
        // A build script may read the version, with no word to cargo.
        "custom-build" => Some(json!([package["version"], it["edition"], source(it)])),
        _ => Some(json!([it["name"], it["edition"], source(it)])),
    });
    let features: BTreeMap<_, _> = package["features"].as_object().into_iter().flatten().collect();
    Ok(digest(
        json!([features, dependencies.chain(targets).collect::<Vec<_>>(), patches]).to_string(),
    ))
}
