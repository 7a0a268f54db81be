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
