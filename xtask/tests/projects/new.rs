use std::fs;
use std::path::Path;

use toml_edit::DocumentMut;

use crate::{Home, RECORD, commit, snapshot, template};

#[test]
fn a_project_stands_alone_and_its_source_is_the_templates() {
    let home = Home::new();
    assert!(home.ok(&["new", "My 'GPU' $(thing)"]).contains("`my-gpu-thing`"));
    fs::rename(home.path("My 'GPU' $(thing)"), home.path("moved")).unwrap();
    home.assert_resolved("moved");
    assert!(home.read("moved/README.md").starts_with("# my-gpu-thing\n"));
    assert!(home.read(&format!("moved/{RECORD}")).contains(&format!("revision = \"{}", commit())));
    assert!(home.path("moved/crates/chores/manual/kernels.md").is_file());

    for (path, bytes) in snapshot(&home.path("moved")) {
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        assert!(!text.contains(template()), "{} names the template's folder", path.display());
        if path.extension().is_some_and(|end| end == "rs" || end == "ptx") {
            let from = if path.starts_with("crates") { "" } else { "starter" };
            let original = fs::read(Path::new(template()).join(from).join(&path)).ok();
            assert!(bytes == original, "{} is not a plain copy", path.display());
        }
    }
}

#[test]
fn the_simulator_is_optimised_in_a_dev_build() {
    let home = Home::new();
    home.ok(&["new", "app"]);
    let manifest: DocumentMut = home.read("app/Cargo.toml").parse().unwrap();
    assert!(manifest["profile"]["dev"]["package"]["ptx-vm"]["opt-level"].as_integer() >= Some(2));
}

#[test]
fn a_name_that_is_taken_gets_a_suffix() {
    let home = Home::new();
    for (folder, name) in [("gpu", "gpu-app"), ("xtask", "xtask-app"), ("starter", "starter")] {
        assert!(home.ok(&["new", folder]).contains(&format!("`{name}`")));
    }
}

#[test]
#[ignore = "needs the template's git history: run `cargo xtask test`"]
fn with_git_a_project_is_pinned_and_copies_nothing() {
    let home = Home::new();
    home.ok(&["new", "app", "--git", template()]);
    home.assert_resolved("app");
    assert!(!home.path("app/crates").exists());
    for file in ["app/Cargo.toml", "app/xtask/Cargo.toml"] {
        let text = home.read(file);
        assert!(
            text.contains(&format!("rev = \"{}\"", commit())) && !text.contains("crates/"),
            "{text}"
        );
    }
    let nowhere = format!("file://{}", home.path("nowhere").display()).replace('\\', "/");
    home.refused(&["new", "other", "--git", &nowhere], &["nowhere right"]);
}

#[test]
fn bad_input_is_refused() {
    let home = Home::new();
    home.write("full/.hidden", "mine");
    for (dir, cause) in [
        ("full", "not empty"),
        ("full/.hidden", "not a folder"),
        ("full/.hidden/below", "not a folder"),
        (&format!("{}/crates/mine", template()), "this workspace"),
        ("!-_!", "no letter or digit"),
        (&"a".repeat(61), "longer"),
    ] {
        home.refused(&["new", dir], &[cause]);
    }
    for (url, cause) in [
        ("https://localhost/a\", path = \"b", "%22"),
        ("https://localhost/a\n[patch]", "%0A"),
        ("https://localhost/a#main", "%23"),
        ("git@localhost:a/b.git", "ssh://"),
        ("ftp://localhost/a", "not an https"),
        ("", "neither a folder nor a URL"),
    ] {
        home.refused(&["new", "app", "--git", url], &[cause]);
    }
}
