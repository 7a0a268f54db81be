use super::*;

fn project(paths: &[&str]) -> Files {
    paths.iter().map(|path| (path.to_string(), b"text".into())).collect()
}

#[test]
fn new_and_empty_folders_are_filled() {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir(top.path().join("empty")).unwrap();
    for (given, real) in [("empty/.", "empty"), ("a/b", "a/b"), ("c/d/..", "c")] {
        let destination = Destination::check(&top.path().join(given)).unwrap();
        assert!(real.ends_with(destination.name()));
        destination.fill(&project(&["src/main.rs"]), |_| Ok(())).unwrap();
        assert_eq!(fs::read_dir(top.path().join(real)).unwrap().count(), 1);
        assert!(top.path().join(real).join("src/main.rs").is_file());
    }
}

#[test]
fn a_failed_write_leaves_nothing() {
    let top = tempfile::tempdir().unwrap();
    for dir in [top.path(), &top.path().join("a/b")] {
        Destination::check(dir)
            .unwrap()
            .fill(&project(&["file", "file/below"]), |_| Ok(()))
            .unwrap_err();
        assert_eq!(fs::read_dir(&top).unwrap().count(), 0);
    }
}
