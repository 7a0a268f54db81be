//! A new project's manifests, cut down from this workspace's with their comments kept.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, table, value};

use super::files;
use crate::run;

/// The workspace, with the program as its top package. Profiles stay for the packages that `remain`.
pub fn root(name: &str, remain: impl Fn(&str) -> bool) -> Result<String> {
    let mut manifest = read("")?;
    let workspace = table_in(&mut manifest, "workspace")?;
    workspace.remove("exclude");
    workspace.remove("default-members");
    workspace["members"] = value(Array::from_iter(["kernels-gpu", "xtask", "crates/*"]));
    for (_, profile) in table_in(&mut manifest, "profile")?.iter_mut() {
        if let Some(packages) =
            profile.as_table_mut().and_then(|it| it.get_mut("package")?.as_table_mut())
        {
            packages.retain(|package, _| package == "*" || remain(package));
            packages.set_implicit(true);
        }
    }
    // The name has only letters, digits, `-` and `_`.
    Ok(format!(
        "{}\n{manifest}",
        files::starter("package.toml")?.trim_end().replace("{name}", name) + "\n"
    ))
}

/// The top manifest without what the program depends on.
pub fn build_script_only(manifest: &str) -> Result<String> {
    let mut manifest: DocumentMut = manifest.parse()?;
    manifest.remove("dependencies");
    manifest.remove("features");
    Ok(manifest.to_string())
}

/// The kernels are the user's, who chooses their licence.
pub fn kernels() -> Result<String> {
    let mut manifest = read("kernels-gpu")?;
    table_in(&mut manifest, "package")?.remove("license");
    Ok(manifest.to_string())
}

/// `host`'s manifest, for a crate beside the others that has only this source.
pub fn gpu(source: &str) -> Result<String> {
    let mut manifest = read("host")?;
    manifest.retain(|key, _| ["package", "lints", "features", "dependencies"].contains(&key));
    let package = table_in(&mut manifest, "package")?;
    package.retain(|_, item| item.get("workspace").is_some());
    package["name"] = value("gpu");
    package["description"] = value("Devices, memory, streams and typed launches");
    package.sort_values_by(|a, _, b, _| (b == "name").cmp(&(a == "name")));
    keep_used(&mut manifest, source)?;
    leave_out_tests(&mut manifest);
    Ok(manifest.to_string().replace("\"../crates/", "\"../"))
}

/// `xtask`'s manifest, for only this source.
pub fn xtask(source: &str) -> Result<String> {
    let mut manifest = read("xtask")?;
    manifest.retain(|key, _| ["package", "lints", "dependencies"].contains(&key));
    manifest["package"]["description"] = value("Project chores: set-up, and the committed PTX");
    // It has a module with the name of the `ptx` crate.
    keep_used(&mut manifest, &source.replace("ptx::", ""))?;
    Ok(manifest.to_string())
}

/// The manifest of one of the crates in `crates/`.
pub fn library(dir: &Path) -> Result<String> {
    let mut manifest = read(dir)?;
    leave_out_tests(&mut manifest);
    Ok(manifest.to_string())
}

/// The folders in `crates/` that the workspace's own manifest points at.
pub fn workspace_crates() -> Result<Vec<String>> {
    local_dependencies(&read("")?.to_string())
}

/// The folder's name for each dependency or patch that has a `path`.
pub fn local_dependencies(manifest: &str) -> Result<Vec<String>> {
    fn search(item: &Item, found: &mut Vec<String>) {
        for (key, item) in item.as_table_like().into_iter().flat_map(|table| table.iter()) {
            match item.as_str() {
                Some(path) if key == "path" && !path.ends_with(".rs") => {
                    found.extend(path.rsplit('/').next().map(String::from));
                }
                _ => search(item, found),
            }
        }
    }
    let mut found = Vec::new();
    search(manifest.parse::<DocumentMut>()?.as_item(), &mut found);
    Ok(found)
}

pub fn locked_packages(lock: &str) -> Result<BTreeSet<String>> {
    let lock: DocumentMut = lock.parse()?;
    let packages = lock.get("package").and_then(Item::as_array_of_tables).into_iter().flatten();
    Ok(packages.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect())
}

/// Keeps the dependencies that start a path in `source`, outside its comments.
fn keep_used(manifest: &mut DocumentMut, source: &str) -> Result<()> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c)));
    let used: BTreeSet<&str> = paths.filter_map(|path| Some(path.split_once("::")?.0)).collect();
    table_in(manifest, "dependencies")?.retain(|name, _| used.contains(&*name.replace('-', "_")));
    Ok(())
}

fn leave_out_tests(manifest: &mut DocumentMut) {
    manifest.retain(|key, _| !["dev-dependencies", "test", "example", "bench"].contains(&key));
    let lib = manifest.entry("lib").or_insert(table());
    for kind in ["test", "doctest", "bench"] {
        lib[kind] = value(false);
    }
}

fn read(dir: impl AsRef<Path>) -> Result<DocumentMut> {
    let path = run::root().join(dir).join("Cargo.toml");
    run::read(&path)?.parse().with_context(|| format!("cannot parse {}", path.display()))
}

fn table_in<'a>(manifest: &'a mut DocumentMut, key: &str) -> Result<&'a mut toml_edit::Table> {
    let table = manifest.get_mut(key).and_then(Item::as_table_mut);
    table.with_context(|| format!("one of this workspace's manifests has lost its [{key}]"))
}
