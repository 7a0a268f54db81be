//! For the build script: the programs in the manual of the last release, from git's history, with
//! only the changelog's upgrade steps taken. `lib.rs` makes doctests of them.

use std::process::Command;

const RELEASE: &str = "6e1c8dc";

/// Each upgrade step that these programs need: what to look for, and what to write.
const STEPS: [(&str, &str); 2] = [("host::gpu", "gpu"), ("pod_to_device", "to_device")];

/// A page of Markdown with all of them.
pub fn programs() -> String {
    // Without the history, a plain `cargo test` lists one test as ignored.
    let how = if cuda_builder::is_on(cuda_builder::REQUIRE_COMPILER) { "" } else { ",ignore" };
    let lacking = format!("```rust{how}\ncompile_error!(\"this needs commit {RELEASE}\");\n```");
    STEPS.iter().fold(read().unwrap_or(lacking), |text, (old, new)| text.replace(old, new))
}

fn read() -> Option<String> {
    let files =
        git(&["ls-tree", "-r", "--name-only", RELEASE, "README.md", "docs", "host/examples"])?;
    // The tutorial belongs to a project, and the tests of `update` follow it there.
    let files = files.lines().filter(|file| !file.ends_with("first-kernel.md"));
    let page = |file: &str| {
        let text = git(&["show", &format!("{RELEASE}:{file}")])?;
        Some(if file.ends_with(".rs") { format!("```rust\n{text}```\n") } else { text })
    };
    files.map(page).collect()
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").current_dir("..").args(arguments).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}
