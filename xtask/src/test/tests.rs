use super::*;

#[test]
fn defaults_give_way_to_the_users_arguments() {
    for (given, full) in [
        ("", "--workspace --no-fail-fast -- --include-ignored"),
        ("-p host add", "--no-fail-fast -p host add -- --include-ignored"),
        ("--no-fail-fast -- --exact", "--workspace --no-fail-fast -- --include-ignored --exact"),
        ("-- --ignored", "--workspace --no-fail-fast -- --ignored"),
    ] {
        let words = |text: &str| text.split_whitespace().map(OsString::from).collect::<Vec<_>>();
        assert_eq!(arguments(&words(given)), words(full));
    }
}

#[test]
fn quick_names_only_targets_that_the_chosen_packages_have() {
    let target = |kind, name| serde_json::json!({ "kind": [kind], "name": name });
    let metadata = serde_json::json!({ "packages": [
        { "name": "a", "targets": [target("lib", "a"), target("test", "one")] },
        { "name": "b", "targets": [target("bin", "b"), target("test", "builder")] },
    ]});
    for (given, wanted) in [
        ("--quick -- -p b", "--bins --lib --test=one"),
        ("--quick -p a word", "--lib --test=one"),
        ("--quick -pb", "--bins"),
        ("--quick --package=b", "--bins"),
    ] {
        let words = |text: &str| text.split_whitespace().map(OsString::from).collect::<Vec<_>>();
        assert_eq!(quick_targets(&metadata, &words(given)), words(wanted), "{given}");
    }
}
