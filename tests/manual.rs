//! The manual's links lead somewhere, and its index has every page.

use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([root.join("README.md"), root.join("CHANGELOG.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_index_has_every_page() {
    for (path, _) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let is_listed = include_str!("../docs/README.md").contains(&format!("{name})"));
        assert!(
            is_listed || ["README.md", "CHANGELOG.md"].contains(&name),
            "docs/README.md lacks {name}"
        );
    }
}

#[test]
fn every_link_has_a_target() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (path, text) in pages() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, part) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_part = |page: String| {
                page.lines().any(|line| line.starts_with('#') && anchor(line) == part)
            };
            let exists = if part.is_empty() {
                target.exists()
            } else {
                fs::read_to_string(target).is_ok_and(has_part)
            };
            assert!(exists, "{} links to {link}", path.display());
        }
    }
}
