//! Edits to a `Cargo.toml` that keep its comments and layout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, value};

use super::source::{Source, crate_names};
use super::{destination, files};

const DEPENDENCY_KINDS: [&str; 3] = ["dependencies", "build-dependencies", "dev-dependencies"];

pub struct Manifest {
    pub path: PathBuf,
    pub toml: DocumentMut,
    original: String,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &fs::read_to_string(path)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let toml = text.parse().with_context(|| format!("cannot parse {}", path.display()))?;
        Ok(Self { path: path.into(), toml, original: text.into() })
    }

    /// The text, with the line ends that it came with.
    pub fn bytes(&self) -> Vec<u8> {
        let text = self.toml.to_string();
        // Printing alone can move a dotted key, and an untouched file must stay as it is.
        if self.original.parse::<DocumentMut>().is_ok_and(|it| it.to_string() == text) {
            self.original.clone().into()
        } else if self.original.contains("\r\n") {
            text.replace("\r\n", "\n").replace('\n', "\r\n").into()
        } else {
            text.into()
        }
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.toml.as_item(), |item, key| item.get(key))
    }

    /// Takes from `new` each of the template's crates that it took from `old`, in the project `root`.
    pub fn relink(&mut self, root: &Path, old: &Source, new: &Source) -> Result<()> {
        let dir = self.path.with_file_name("");
        let names = crate_names()?;
        for (key, entry) in dependency_tables(&mut self.toml).flat_map(|table| table.iter_mut()) {
            let field = |name: &str| entry.get(name).and_then(Item::as_str);
            let name = field("package").unwrap_or(key.get()).to_owned();
            let is_ours = match (old, field("path"), field("git")) {
                (Source::Folder(folder), Some(path), _) if names.contains(&name) => {
                    destination::resolve(&dir.join(path))?
                        == destination::resolve(&root.join(folder).join(&name))?
                }
                (Source::Git { url, .. }, _, Some(git)) => repository(url) == repository(git),
                _ => false,
            };
            if is_ours {
                point(entry, &location(new, &name, root, &dir));
            }
        }
        Ok(())
    }

    /// Adds `text` to a list in `[workspace]`, unless it is there.
    pub fn list_in_workspace(&mut self, key: &str, text: &str) -> Result<()> {
        let workspace = table_at(&mut self.toml, &["workspace"])?;
        let list = workspace.entry(key).or_insert(value(Array::new())).as_array_mut();
        let list = list.with_context(|| format!("workspace.{key} is not a list"))?;
        if list.iter().any(|it| it.as_str() == Some(text)) {
            return Ok(());
        }
        // In a list with an item on each line, the new one gets a line too.
        let last = list.iter().last().map(|last| last.decor().clone()).unwrap_or_default();
        let [before, after] = [last.prefix(), last.suffix()]
            .map(|it| it.and_then(|it| it.as_str()).unwrap_or_default());
        let Some((_, indent)) = before.rsplit_once('\n') else {
            list.push(text);
            return Ok(());
        };
        // A comment after the last item stays on that item's line.
        let tail = format!("{after}{}", list.trailing().as_str().unwrap_or_default());
        let (comments, end) = tail.rsplit_once('\n').unwrap_or((&tail, ""));
        list.iter_mut().for_each(|item| {
            if *item.decor() == last {
                item.decor_mut().set_suffix("");
            }
        });
        list.push_formatted(
            toml_edit::Value::from(text).decorated(format!("{comments}\n{indent}"), ""),
        );
        list.set_trailing(format!("\n{end}"));
        list.set_trailing_comma(true);
        Ok(())
    }

    /// Adds those of the starter's patches and settings for single packages that it lacks.
    pub fn adopt_settings(&mut self, starter: &Self) -> Result<()> {
        for keys in [&["patch", "crates-io"][..], &["profile", "dev", "package"]] {
            adopt(&mut self.toml, keys, starter.get(keys).unwrap_or(&Item::None))?;
        }
        Ok(())
    }
}

/// The keys that say where the crate `name` is, for a manifest in `dir` of the project `root`.
pub fn location(source: &Source, name: &str, root: &Path, dir: &Path) -> InlineTable {
    match source {
        Source::Folder(folder) => {
            [("path", files::relative(&root.join(folder).join(name), dir))].into_iter().collect()
        }
        Source::Git { url, commit } => [("git", url), ("rev", commit)].into_iter().collect(),
    }
}

/// Gives a dependency another location, and keeps its other keys.
fn point(entry: &mut Item, location: &InlineTable) {
    let Some(table) = entry.as_table_like_mut() else { return };
    let mut reshaped = false;
    for key in ["path", "git", "rev", "tag", "branch"] {
        match (table.get_mut(key).and_then(Item::as_value_mut), location.get(key)) {
            (Some(old), Some(new)) if old.as_str() == new.as_str() => {}
            (Some(old), Some(new)) => {
                let decor = old.decor().clone();
                *old = new.clone();
                *old.decor_mut() = decor;
            }
            (None, Some(new)) => reshaped |= table.insert(key, value(new.clone())).is_none(),
            (_, None) => reshaped |= table.remove(key).is_some(),
        }
    }
    if let (true, Some(inline)) = (reshaped, entry.as_inline_table_mut()) {
        inline.sort_values_by(|a, _, b, _| location.contains_key(b).cmp(&location.contains_key(a)));
        inline.fmt();
    }
}

/// A URL without the endings that cargo ignores.
fn repository(url: &str) -> &str {
    url.trim_end_matches('/').trim_end_matches(".git")
}

/// Every table whose entries are dependencies or patches.
pub fn dependency_tables(toml: &mut DocumentMut) -> impl Iterator<Item = &mut dyn TableLike> {
    fn children(item: &mut Item) -> impl Iterator<Item = (bool, &mut Item)> {
        let entries = item.as_table_like_mut().into_iter().flat_map(|table| table.iter_mut());
        entries.map(|(key, item)| (DEPENDENCY_KINDS.contains(&key.get()), item))
    }
    fn kinds(item: &mut Item) -> impl Iterator<Item = &mut Item> {
        children(item).filter_map(|(is_kind, item)| is_kind.then_some(item))
    }
    let mut found = Vec::new();
    for (key, item) in toml.iter_mut() {
        match key.get() {
            "workspace" => found.extend(kinds(item)),
            "target" => found.extend(children(item).flat_map(|(_, target)| kinds(target))),
            "patch" => found.extend(children(item).map(|(_, registry)| registry)),
            kind if DEPENDENCY_KINDS.contains(&kind) => found.push(item),
            _ => {}
        }
    }
    found.into_iter().filter_map(Item::as_table_like_mut)
}

/// The table under `keys`, which is made if need be.
pub fn table_at<'a>(toml: &'a mut DocumentMut, keys: &[&str]) -> Result<&'a mut dyn TableLike> {
    let mut item = toml.as_item_mut();
    let not_a_table = || format!("`{}` is not a table", keys.join("."));
    for key in keys {
        let mut table = Table::new();
        table.set_implicit(true);
        let empty = if item.is_inline_table() { value(InlineTable::new()) } else { table.into() };
        item = item.as_table_like_mut().with_context(not_a_table)?.entry(key).or_insert(empty);
    }
    item.as_table_like_mut().with_context(not_a_table)
}

/// Copies each entry of the table `from`, with its comment, unless the table under `keys` has one
/// by that name.
pub fn adopt(toml: &mut DocumentMut, keys: &[&str], from: &Item) -> Result<()> {
    let Some(from) = from.as_table_like() else { return Ok(()) };
    let entries = from.iter().filter_map(|(name, _)| from.get_key_value(name));
    let is_inline =
        keys.iter().try_fold(toml.as_item(), |item, key| match item.is_inline_table() {
            true => Some(item),
            false => item.get(key),
        });
    let is_inline = is_inline.is_some_and(Item::is_inline_table);
    let to = table_at(toml, keys)?;
    for (key, item) in entries {
        if to.contains_key(key) {
            continue;
        }
        to.insert(key, item.clone());
        if let (false, Some(mut copy)) = (is_inline, to.key_mut(key)) {
            *copy.leaf_decor_mut() = key.leaf_decor().clone();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
