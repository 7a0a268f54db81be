//! The template's crates as a project holds them: the same source, under manifests that need no
//! workspace.

use anyhow::{Context, Result};
use chores::manual;
use fs_err as fs;
use toml_edit::{DocumentMut, Item, TableLike, table, value};

use super::files::{self, Files};
use super::manifest::{self, Manifest};
use super::source::{Source, crate_names};
use crate::run::{self, root};

/// What only the template's own tests need, as folders of a crate and as keys of its manifest.
const TEST_FOLDERS: [&str; 5] = ["tests", "examples", "benches", "fuzz", "target"];
const TEST_KEYS: [&str; 4] = ["dev-dependencies", "test", "example", "bench"];

/// The files that a project with this source holds: every crate and the manual, or none.
pub fn files(source: &Source) -> Result<Files> {
    let Source::Folder(folder) = source else { return Ok(Files::new()) };
    let workspace = Manifest::read(&root().join("Cargo.toml"))?;
    let is_hidden = |path: &str| path.split('/').any(|part| part.starts_with('.'));
    let mut all = Files::new();
    for name in crate_names()? {
        let dir = root().join("crates").join(&name);
        let mut files = files::read(&dir, &|path| is_hidden(path) || TEST_FOLDERS.contains(&path))?;
        let mut manifest = Manifest::read(&dir.join("Cargo.toml"))?;
        stand_alone(&mut manifest.toml, &workspace.toml["workspace"])
            .with_context(|| format!("cannot copy the manifest of {name}"))?;
        leave_out_tests(&mut manifest.toml, files.contains_key("src/lib.rs"));
        files.insert("Cargo.toml".into(), manifest.bytes());
        // Otherwise `cargo fmt --all`, in a project with another style, would count as an edit.
        files.insert("rustfmt.toml".into(), "disable_all_formatting = true\n".into());
        all.extend(files::inside(&name, files));
    }
    let pages = files::read(&root().join("docs"), &is_hidden)?;
    all.extend(files::inside(&format!("chores/{}", manual::FOLDER_IN_A_COPY), pages));
    for name in run::LICENCES {
        all.insert(name.into(), fs::read_to_string(root().join(name))?.into());
    }
    Ok(files::inside(folder, all))
}

/// Writes out what the manifest inherits from `workspace`.
fn stand_alone(manifest: &mut DocumentMut, workspace: &Item) -> Result<()> {
    let inherits = |item: &Item| item.get("workspace").is_some();
    let inherited = |table: &str, key: &str| {
        let item = workspace.get(table).and_then(|table| table.get(key));
        item.cloned().with_context(|| format!("the workspace has no {table}.{key}"))
    };
    let package = manifest["package"].as_table_like_mut().context("it has no package")?;
    for key in keys_where(package, inherits) {
        package.insert(&key, inherited("package", &key)?);
    }
    for dependencies in manifest::dependency_tables(manifest) {
        for name in keys_where(dependencies, inherits) {
            let own = dependencies.remove(&name).unwrap_or_default();
            dependencies.insert(&name, merged(inherited("dependencies", &name)?, &own));
        }
    }
    if manifest.get("lints").is_some_and(inherits) {
        manifest.remove("lints");
        manifest::adopt(manifest, &["lints", "rust"], &inherited("lints", "rust")?)?;
    }
    Ok(())
}

fn keys_where(table: &dyn TableLike, wanted: impl Fn(&Item) -> bool) -> Vec<String> {
    table.iter().filter(|(_, item)| wanted(item)).map(|(key, _)| key.to_owned()).collect()
}

/// A dependency of the workspace, with what a member adds to it.
fn merged(shared: Item, own: &Item) -> Item {
    let mut entry = match shared.as_str() {
        Some(version) => [("version", version)].into_iter().collect(),
        None => shared
            .into_value()
            .ok()
            .and_then(|it| it.as_inline_table().cloned())
            .unwrap_or_default(),
    };
    if let Some(name) = entry.get("path").and_then(|path| path.as_str()?.strip_prefix("crates/")) {
        entry.insert("path", format!("../{name}").into());
    }
    let additions = own.as_table_like().into_iter().flat_map(|own| own.iter());
    for (key, addition) in additions.filter_map(|(key, item)| Some((key, item.as_value()?))) {
        match (entry.get_mut(key).and_then(|it| it.as_array_mut()), addition.as_array()) {
            (Some(features), Some(more)) => features.extend(more.iter().cloned()),
            _ => _ = entry.insert(key, addition.clone()),
        }
    }
    entry.remove("workspace");
    entry.fmt();
    value(entry)
}

fn leave_out_tests(manifest: &mut DocumentMut, has_library: bool) {
    manifest.retain(|key, _| !TEST_KEYS.contains(&key));
    let targets = manifest.get_mut("target").and_then(Item::as_table_like_mut);
    for (_, target) in targets.into_iter().flat_map(|targets| targets.iter_mut()) {
        target.as_table_like_mut().map(|target| target.remove("dev-dependencies"));
    }
    if has_library {
        let lib = manifest.entry("lib").or_insert(table());
        for kind in ["test", "doctest", "bench"] {
            lib[kind] = value(false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_adds_to_what_it_inherits() {
        let workspace = "[package]\nedition = '2024'\n[dependencies]\na = '1'\n\
            b = { path = 'crates/b', features = ['x'] }\n";
        let mut member: DocumentMut = "[package]\nedition.workspace = true\n[dependencies]\n\
            a.workspace = true\nb = { workspace = true, features = ['y'], optional = true }\n"
            .parse()
            .unwrap();
        stand_alone(&mut member, workspace.parse::<DocumentMut>().unwrap().as_item()).unwrap();
        assert_eq!(
            member.to_string().replace('\'', "\""),
            "[package]\nedition = \"2024\"\n[dependencies]\na = { version = \"1\" }\n\
             b = { path = \"../b\", features = [\"x\",\"y\"], optional = true }\n"
        );
    }
}
