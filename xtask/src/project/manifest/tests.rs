use super::*;
use crate::run;

fn edited(text: &str, edit: impl FnOnce(&mut Manifest) -> Result<()>) -> String {
    let mut manifest = Manifest::parse(&run::root().join("app/Cargo.toml"), text).unwrap();
    edit(&mut manifest).unwrap();
    String::from_utf8(manifest.bytes()).unwrap()
}

#[test]
fn a_list_keeps_its_layout() {
    for (old, new) in [
        ("[]", "[\"b\"]"),
        ("['a'] # all", "['a', \"b\"] # all"),
        ("['b']", "['b']"),
        ("[\n  'a', # first\n]", "[\n  'a', # first\n  \"b\",\n]"),
        ("[\n\t'a' # first\n]", "[\n\t'a', # first\n\t\"b\",\n]"),
        ("[\r\n  'a',\r\n]", "[\r\n  'a',\r\n  \"b\",\r\n]"),
    ] {
        let end = if old.contains('\r') { "\r\n" } else { "\n" };
        let [old, new] = [old, new].map(|list| format!("[workspace]{end}members = {list}{end}"));
        assert_eq!(edited(&old, |it| it.list_in_workspace("members", "b")), new);
    }
}

#[test]
fn only_the_templates_crates_are_relinked() {
    let [copied, pinned] = [
        ["path = \"../ours/gpu\"", "path = \"../ours/ptx\""],
        ["git = \"u\", rev = \"1\""; 2],
    ]
    .map(|[gpu, ptx]| {
        format!(
            "[target.'cfg(unix)'.dependencies]\n# why\ng = {{ {gpu}, package = \"gpu\" }} # ok\n\
             mine = {{ path = \"../ours/mine\" }}\nptx-vm = {{ path = \"../mine/ptx-vm\" }}\n\
             [workspace.dependencies]\nptx = {{ {ptx} }}\ngpu = {{ git = \"v\" }}\n"
        )
    });
    let folder = Source::Folder("ours".into());
    let git = Source::Git { url: "u".into(), commit: "1".into() };
    assert_eq!(edited(&copied, |it| it.relink(run::root(), &folder, &git)), pinned);
    assert_eq!(edited(&pinned, |it| it.relink(run::root(), &git, &folder)), copied);
}

#[test]
fn settings_join_tables_of_any_style_and_replace_none() {
    let starter = "[profile.dev.package]\n# why\na = { opt-level = 3 }\nb = { opt-level = 3 }\n";
    let starter = Manifest::parse(Path::new(""), starter).unwrap();
    for text in [
        "[profile.dev.package.b]\nopt-level = 1\n",
        "[profile.dev]\npackage.b.opt-level = 1\n",
        "profile = { dev = { package = { b = { opt-level = 1 } } } }\n",
    ] {
        let toml: DocumentMut = edited(text, |it| it.adopt_settings(&starter)).parse().unwrap();
        let level = |name: &str| toml["profile"]["dev"]["package"][name]["opt-level"].as_integer();
        assert_eq!(["a", "b"].map(level), [Some(3), Some(1)], "{toml}");
    }
}
