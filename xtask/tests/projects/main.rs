//! `new`, `add` and `update`, as far as they go without compiling. `rehearsals.rs` builds and runs
//! what they make.

mod add;
mod new;
mod update;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const RECORD: &str = "cuda-template.lock";

/// A user's folder, in which the commands run.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("a user's folder ").tempdir().unwrap())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn append(&self, path: &str, text: &str) {
        self.write(path, &(self.read(path) + text));
    }

    /// Writes a package with one source file, and with `more` at the end of its manifest.
    fn package(&self, dir: &str, source: &str, more: &str) {
        let name = dir.rsplit('/').next().unwrap();
        let manifest = format!("[package]\nname = '{name}' # mine\nedition = '2021'\n{more}");
        self.write(&format!("{dir}/Cargo.toml"), &manifest);
        self.write(&format!("{dir}/src/{source}"), "");
    }

    fn xtask(&self, arguments: &[&str]) -> Output {
        let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
        xtask.current_dir(&self.0).args(arguments).output().unwrap()
    }

    /// Runs a command that must succeed, and gives what it printed.
    #[track_caller]
    fn ok(&self, arguments: &[&str]) -> String {
        let output = self.xtask(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command that must fail, say each of `parts`, and change nothing.
    #[track_caller]
    fn refused(&self, arguments: &[&str], parts: &[&str]) {
        let before = self.snapshot();
        let output = self.xtask(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{arguments:?}: {said}");
        assert!(parts.iter().all(|part| said.contains(part)), "{parts:?} are not all in: {said}");
        assert!(self.snapshot() == before, "{arguments:?} changed something");
    }

    /// Checks that cargo takes the project and its lock file as they are, with no warning.
    #[track_caller]
    fn assert_resolved(&self, dir: &str) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(self.path(dir)).args(["tree", "--workspace", "--locked"]);
        let output = cargo.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !said.contains("warning"), "{said}");
    }

    /// Every file with its contents, and every folder.
    fn snapshot(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        snapshot(self.0.path())
    }
}

fn snapshot(top: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(dir) = pending.pop() {
        for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
            found.insert(path.strip_prefix(top).unwrap().to_owned(), fs::read(&path).ok());
            pending.extend(path.is_dir().then_some(path));
        }
    }
    found
}

fn template() -> &'static str {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_str().unwrap()
}

fn commit() -> String {
    let git = Command::new("git").current_dir(template()).args(["rev-parse", "HEAD"]).output();
    String::from_utf8(git.unwrap().stdout).unwrap().trim().to_owned()
}
