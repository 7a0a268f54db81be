//! A project's `Cargo.lock`, which starts from the versions that the template was tested with.
//! The starter's committed PTX holds for just those.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
use toml_edit::{DocumentMut, Item, Table};

use crate::run::{self, root};

pub const FILE: &str = "Cargo.lock";

/// A project's own lock file, if it has one, with the template's version of each downloaded package
/// that it lacks. [`resolve`] then drops those that are not needed.
pub fn seeded(own: Option<&str>) -> Result<String> {
    let mut text = own.unwrap_or("version = 4\n").to_owned();
    let locked = names(&text)?;
    let template: DocumentMut = fs::read_to_string(root().join(FILE))?.parse()?;
    for package in packages(&template) {
        if package.contains_key("source") && name(package).is_some_and(|it| !locked.contains(it)) {
            let mut package = package.clone();
            package.remove("dependencies");
            text += &format!("\n[[package]]\n{package}");
        }
    }
    Ok(text)
}

/// Has cargo bring the lock file in `dir` in line with the manifests. It compiles nothing.
pub fn resolve(dir: &Path) -> Result<()> {
    let update = |extra: &[&str]| {
        run::captured(run::cargo(dir).args(["update", "--workspace", "--quiet"]).args(extra))
    };
    update(&["--offline"]).or_else(|_| update(&[])).map(drop)
}

/// The packages in a lock file.
pub fn names(lock: &str) -> Result<BTreeSet<String>> {
    let lock: DocumentMut = lock.parse().with_context(|| format!("cannot parse {FILE}"))?;
    Ok(packages(&lock).filter_map(name).map(String::from).collect())
}

fn packages(lock: &DocumentMut) -> impl Iterator<Item = &Table> {
    lock.get("package").and_then(Item::as_array_of_tables).into_iter().flatten()
}

fn name(package: &Table) -> Option<&str> {
    package.get("name")?.as_str()
}
