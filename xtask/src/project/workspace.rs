//! An existing project, as cargo describes it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::manifest::Manifest;
use super::starter;
use crate::run::{self, list};

pub struct Workspace {
    pub root: PathBuf,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub dir: PathBuf,
    described: Value,
}

impl Workspace {
    /// The workspace that has its top, or a member, in `dir`.
    pub fn open(dir: &Path) -> Result<Self> {
        ensure!(dir.is_dir(), "there is no such folder");
        ensure!(
            dir.join("Cargo.toml").is_file(),
            "it is not a Cargo project: it has no Cargo.toml"
        );
        let metadata = run::metadata(dir)?;
        let path = |path: &Value| {
            anyhow::Ok(dunce::canonicalize(path.as_str().context("cargo names no path")?)?)
        };
        let root = path(&metadata["workspace_root"])?;
        for own in [run::root(), &starter::dir()] {
            ensure!(root != dunce::canonicalize(own)?, "that is the template itself");
        }
        let member = |package: &Value| {
            let name = package["name"].as_str().unwrap_or_default().to_owned();
            let dir = path(&package["manifest_path"])?.parent().unwrap_or(&root).to_owned();
            Ok(Member { name, dir, described: package.clone() })
        };
        let members = list(&metadata["packages"]).map(member).collect::<Result<_>>()?;
        Ok(Self { root, members })
    }

    pub fn manifest(&self) -> Result<Manifest> {
        Manifest::read(&self.root.join("Cargo.toml"))
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name == name)
    }

    /// Says so if the project pins another Rust than the template does.
    pub fn mention_toolchain(&self) -> Result<()> {
        let channel = |dir: &Path| {
            let file = Manifest::read(&dir.join("rust-toolchain.toml")).ok()?;
            file.get(&["toolchain", "channel"])?.as_str().map(String::from)
        };
        let tested = channel(&starter::dir()).context("the starter pins no Rust")?;
        if channel(&self.root).is_none_or(|own| own != tested) {
            println!(
                "Kernels are tested with Rust {tested}, which your rust-toolchain.toml does not pin."
            );
        }
        Ok(())
    }
}

impl Member {
    /// The names of its targets of a kind, such as `bin`.
    pub fn targets(&self, kind: &str) -> impl Iterator<Item = &str> {
        let targets = list(&self.described["targets"]).filter(move |it| it["kind"][0] == kind);
        targets.filter_map(|target| target["name"].as_str())
    }

    /// Whether its code knows a dependency, of any kind, by this name.
    pub fn depends_on(&self, name: &str) -> bool {
        let known_as = |it: &Value| it["rename"].as_str().or(it["name"].as_str()).map(identifier);
        list(&self.described["dependencies"]).any(|it| known_as(it) == Some(identifier(name)))
    }
}

fn identifier(name: &str) -> String {
    name.replace('-', "_")
}
