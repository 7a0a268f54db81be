use std::fs;

use crate::{Home, RECORD, commit, template};

const COPY: &str = "app/crates/gpu/src/lib.rs";

/// The hash of an empty file.
const EMPTY: &str = "cbf29ce484222325";

fn project() -> (Home, String) {
    let home = Home::new();
    home.ok(&["new", "app"]);
    (home, format!("app/{RECORD}"))
}

#[test]
fn copies_are_replaced_added_and_removed_and_nothing_else() {
    let (home, record) = project();
    home.append("app/src/main.rs", "// mine\n");
    home.append("app/xtask/src/main.rs", "// mine\n");
    home.write("app/crates/gpu/notes.txt", "mine");
    let current = home.snapshot();

    // An older revision had one file more, one less, and one that was empty.
    let is_kept =
        |line: &&str| !line.contains("gpu/src/lib.rs") && !line.contains("gpu/src/error.rs");
    let lines: Vec<String> = home.read(&record).lines().filter(is_kept).map(String::from).collect();
    home.write(&record, &lines.join("\n"));
    for file in ["crates/gpu/src/lib.rs", "crates/gone/src/lib.rs"] {
        home.write(&format!("app/{file}"), "");
        home.append(&record, &format!("\n\"{file}\" = \"{EMPTY}\""));
    }
    fs::remove_file(home.path("app/crates/gpu/src/error.rs")).unwrap();

    assert!(home.ok(&["update", "app"]).contains("Updated"));
    assert!(home.snapshot() == current);
}

#[test]
fn edits_to_the_copies_are_not_overwritten_unless_forced() {
    let (home, _) = project();
    let original = home.read(COPY);
    home.write(COPY, &original.replace('\n', "\r\n"));
    home.ok(&["update", "app"]);

    home.append(COPY, "// mine\n");
    home.refused(&["update", "app"], &["crates/gpu/src/lib.rs", "--force"]);
    home.ok(&["update", "app", "--force"]);
    assert_eq!(home.read(COPY), original);
}

#[test]
fn a_users_file_where_a_new_copy_goes_is_not_overwritten() {
    let (home, record) = project();
    home.write(&record, &home.read(&record).replace("gpu/src/lib.rs", "gpu/src/older.rs"));
    home.write(COPY, "// mine\n");
    home.refused(&["update", "app"], &["crates/gpu/src/lib.rs"]);
}

#[test]
fn a_record_that_cannot_be_trusted_is_refused() {
    let (home, record) = project();
    let text = home.read(&record);
    for (bad, cause) in [
        (text.replace("layout = 2", "layout = 3"), "newer template"),
        (text.replace("\"crates/gpu/src/lib.rs", "\"../lib.rs"), "not inside the project"),
        (text.replace("folder =", "#"), "`git` or `folder`"),
        ("<<<<<<< HEAD".into(), RECORD),
    ] {
        home.write(&record, &bad);
        home.refused(&["update", "app"], &[cause]);
    }
}

#[test]
#[ignore = "needs the template's git history: run `cargo xtask test`"]
fn a_project_moves_from_copies_to_git_and_on_to_the_next_commit() {
    let (home, record) = project();
    home.ok(&["update", "app", "--git", template()]);
    home.assert_resolved("app");
    assert!(!home.path("app/crates").exists());
    let current = home.snapshot();

    for file in ["app/Cargo.toml", "app/xtask/Cargo.toml", "app/Cargo.lock", &record] {
        home.write(file, &home.read(file).replace(&commit(), &"1".repeat(40)));
    }
    assert!(home.ok(&["update", "app"]).contains("from 1111"));
    assert!(home.snapshot() == current);
}
