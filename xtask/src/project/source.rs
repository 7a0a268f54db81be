//! Where a project gets the template's crates, and which revision of them this checkout has.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::run::{self, root};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// Copies in this folder, named from the project's top.
    Folder(String),
    /// A repository, at a commit.
    Git { url: String, commit: String },
}

impl Source {
    /// This checkout's commit, in the repository that the user gave as a URL or as a folder.
    pub fn git(given: &str) -> Result<Self> {
        let url = checked_url(given)?;
        let commit =
            commit().context("--git pins this checkout's commit, and git knows of none")?;
        if is_edited() {
            eprintln!(
                "warning: the project gets commit {commit}, without your uncommitted changes"
            );
        }
        Ok(Self::Git { url, commit })
    }

    /// What a project's record calls the revision that it gets.
    pub fn revision(&self) -> String {
        match (self, commit()) {
            (Self::Git { commit, .. }, _) => commit.clone(),
            (Self::Folder(_), Some(commit)) if is_edited() => format!("{commit}-dirty"),
            (Self::Folder(_), commit) => commit.unwrap_or("unknown".into()),
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Git { url, .. } if !url.starts_with("file:"))
    }

    /// What it means if cargo cannot resolve a project with this source.
    pub fn failure(&self) -> String {
        match self {
            Self::Folder(_) => "cargo cannot resolve the dependencies".into(),
            Self::Git { url, commit } => format!(
                "cargo cannot resolve the dependencies; is {url} right, and was {commit} pushed there?"
            ),
        }
    }
}

/// Git, at work on the template.
pub fn git() -> Command {
    let mut git = Command::new("git");
    // Named, so that a copy of the template inside another repository does not pass for that one.
    git.current_dir(root()).arg("--git-dir=.git");
    git
}

fn commit() -> Option<String> {
    run::captured(git().args(["rev-parse", "--verify", "HEAD"])).ok().map(|it| it.trim().into())
}

fn is_edited() -> bool {
    let shipped = ["Cargo.toml", "crates", "docs", "starter"];
    let status = run::captured(git().args(["status", "--porcelain", "--"]).args(shipped));
    status.is_ok_and(|status| !status.is_empty())
}

/// The URL of a folder, given its absolute path.
pub fn file_url(dir: &Path) -> String {
    let mut url = String::from(if cfg!(windows) { "file:///" } else { "file://" });
    for &byte in dir.as_os_str().as_encoded_bytes() {
        match byte {
            b'\\' if cfg!(windows) => url.push('/'),
            _ if byte.is_ascii_alphanumeric() || b"/:-._~".contains(&byte) => url.push(byte.into()),
            _ => _ = write!(url, "%{byte:02X}"),
        }
    }
    url
}

fn checked_url(given: &str) -> Result<String> {
    let Some((scheme, rest)) = given.split_once("://") else {
        ensure!(
            Path::new(given).is_dir(),
            "{given:?} is neither a folder nor a URL such as https://HOST/PATH or ssh://git@HOST/PATH"
        );
        return Ok(file_url(&dunce::canonicalize(given)?));
    };
    ensure!(
        ["https", "http", "ssh", "git", "file"].contains(&scheme) && !rest.is_empty(),
        "{given:?} is not an https, http, ssh, git or file URL"
    );
    // Cargo would drop some of these in silence, and keeps the revision after `?` and `#`.
    let odd = given.bytes().find(|byte| byte.is_ascii_control() || b"\"\\?#".contains(byte));
    if let Some(byte) = odd {
        anyhow::bail!("a git URL cannot hold {:?}: write it as %{byte:02X}", char::from(byte));
    }
    Ok(given.into())
}

/// Crates that only serve work on the template.
const OWN_TOOLS: [&str; 1] = ["compiler-fuzz"];

/// The folders in `crates/` that projects get.
pub fn crate_names() -> Result<BTreeSet<String>> {
    let entries = fs::read_dir(root().join("crates"))?.collect::<Result<Vec<_>, _>>()?;
    let crates = entries.iter().filter(|entry| entry.path().join("Cargo.toml").is_file());
    let names = crates.map(|entry| entry.file_name().display().to_string());
    Ok(names.filter(|name| !OWN_TOOLS.contains(&name.as_str())).collect())
}
