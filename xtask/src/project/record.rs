//! `cuda-template.lock`: what a project has from the template.
//!
//! Projects keep this file for years, so every layout that was ever written must stay readable.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::path::{Component, Path};

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use toml_edit::{DocumentMut, Item, table, value};

use super::files::Files;
use super::source::Source;

pub const FILE: &str = "cuda-template.lock";

const LAYOUT: i64 = 2;

/// Projects of layout 1 have no record, and all have the same files, so theirs is kept here.
const LAYOUT_1: &str = include_str!("layout-1.toml");

pub struct Record {
    pub layout: i64,
    pub revision: String,
    pub source: Source,
    /// The [`hash`] of each file that an update may replace, as it was written.
    pub files: BTreeMap<String, String>,
}

impl Record {
    pub fn new(source: &Source, copies: &Files) -> Self {
        let files = copies.iter().map(|(path, bytes)| (path.clone(), hash(bytes))).collect();
        Self { layout: LAYOUT, revision: source.revision(), source: source.clone(), files }
    }

    /// The record of the project in `root`. `None` if it has nothing from the template.
    pub fn find(root: &Path) -> Result<Option<Self>> {
        let path = root.join(FILE);
        if path.exists() {
            let record = Self::parse(&fs::read_to_string(&path)?);
            return record.map(Some).with_context(|| format!("cannot use {}", path.display()));
        }
        let marks = ["crates/gpu/src/gpu/mod.rs", "crates/cuda_builder/src/lib.rs"];
        marks.iter().all(|mark| root.join(mark).exists()).then(|| Self::parse(LAYOUT_1)).transpose()
    }

    fn parse(text: &str) -> Result<Self> {
        let toml: DocumentMut = text.parse()?;
        let layout = toml.get("layout").and_then(Item::as_integer).context("it names no layout")?;
        ensure!(
            layout <= LAYOUT,
            "a newer template wrote it: its layout is {layout}, not {LAYOUT}"
        );
        let field = |key: &str| toml.get(key).and_then(Item::as_str).map(String::from);
        let revision = field("revision").context("it names no revision")?;
        let source = match (field("git"), field("folder")) {
            (Some(url), None) => Source::Git { url, commit: revision.clone() },
            (None, Some(folder)) => Source::Folder(within_project(&folder)?),
            _ => bail!("it must have either `git` or `folder`"),
        };
        let mut files = BTreeMap::new();
        for (path, hash) in toml.get("files").and_then(Item::as_table).into_iter().flatten() {
            let hash = hash.as_str().with_context(|| format!("{path} has no hash"))?;
            files.insert(within_project(path)?, hash.to_owned());
        }
        Ok(Self { layout, revision, source, files })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut toml = DocumentMut::new();
        toml["layout"] = value(self.layout);
        toml["revision"] = value(&self.revision);
        match &self.source {
            Source::Git { url, .. } => toml["git"] = value(url),
            Source::Folder(folder) => toml["folder"] = value(folder),
        }
        for (path, hash) in &self.files {
            toml.entry("files").or_insert(table())[path] = value(hash);
        }
        let title =
            "# What this project has from the Rust CUDA template. Commit it, and do not edit it.";
        format!("{title}\n{toml}").into()
    }
}

/// Detects edits, not forgeries. Line ends do not count, since git may change them.
pub fn hash(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    bytes.split(|&byte| byte == b'\r').for_each(|part| hasher.write(part));
    format!("{:016x}", hasher.finish())
}

fn within_project(path: &str) -> Result<String> {
    let is_plain = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_plain && !path.is_empty(), "{path:?} is not inside the project");
    Ok(path.into())
}
