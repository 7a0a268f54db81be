//! In each crate, sibling modules import each other in one direction only.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn children(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// The names that a file or a folder imports from its parent module, which is at `parent` from the
/// crate's root, and at `up` from the file.
fn imported(path: &Path, parent: &str, up: &str) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap_or_default();
    let starts = [format!("use {parent}"), format!("use {up}")];
    let imports = starts.iter().flat_map(|start| text.split(start).skip(1));
    let paths = imports.filter_map(|rest| rest.split_once(';')).flat_map(|(import, _)| {
        import.strip_prefix('{').map_or(vec![import], |list| list.split(',').collect())
    });
    let names = paths.filter_map(|path| path.trim().split([':', '}', ' ']).next());
    let inside = children(path).into_iter().flat_map(|child| {
        let deeper = if child.ends_with("mod.rs") { "" } else { "super::" };
        imported(&child, parent, &format!("{up}{deeper}"))
    });
    names.map(String::from).chain(inside).collect()
}

/// Gives the number of imports between siblings that it has looked at.
fn check(dir: &Path, module: &str) -> usize {
    let (mut imports, mut count) = (BTreeMap::<String, Vec<String>>::new(), 0);
    for path in children(dir) {
        let name = path.file_stem().unwrap().display().to_string();
        count += check(&path, &format!("{module}{name}::"));
        imports.entry(name).or_default().extend(imported(&path, module, "super::"));
    }
    count += imports.values().flatten().filter(|name| imports.contains_key(*name)).count();
    while let Some((free, _)) = (imports.iter())
        .find(|(own, named)| named.iter().all(|it| it == *own || !imports.contains_key(it)))
    {
        imports.remove(&free.clone());
    }
    assert!(imports.is_empty(), "in {dir:?}, a circle is among or below {:?}", imports.keys());
    count
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let crates = [children(&root), children(&root.join("crates"))].concat();
    let imports: usize = crates.iter().map(|dir| check(&dir.join("src"), "crate::")).sum();
    assert!(imports > 500, "only {imports} imports were found");
}
