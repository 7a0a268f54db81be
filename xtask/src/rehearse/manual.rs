//! Builds and runs each example of the manual in a new project. `docs/testing.md` has the rules.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use toml_edit::DocumentMut;

use super::page::{Block, blocks};
use super::tutorial;
use super::user::{self, User};
use crate::project::manifest::adopt;
use crate::run::root;

const MAIN: &str = "src/main.rs";
const KERNELS: &str = "kernels-gpu/src/lib.rs";

/// Tries the pages that have one of these names, or else all.
pub fn follow(away: &Path, names: &[String]) -> Result<()> {
    let user = User::at(&away.join("app"))?;
    user::xtask("new", &user.dir, &[])?;
    user.be_quick(away)?;
    let docs = fs::read_dir(root().join("docs"))?.map(|entry| Ok(entry?.path()));
    let mut pages = docs.chain([Ok(root().join("README.md"))]).collect::<Result<Vec<_>>>()?;
    pages.retain(|path| !path.ends_with(tutorial::PAGE));
    pages.retain(|path| {
        names.is_empty() || names.iter().any(|it| path.ends_with(format!("{it}.md")))
    });
    pages.sort();
    ensure!(!pages.is_empty(), "the manual has no such page");

    let mut failures = String::new();
    for path in pages {
        let mut project = Project { user: &user, originals: BTreeMap::new() };
        println!("{}", path.display());
        if let Err(error) = project.follow(&blocks(&fs::read_to_string(&path)?)) {
            failures += &format!("\n{}: {error:#}", path.display());
        }
        project.restore()?;
    }
    ensure!(failures.is_empty(), "examples failed:{failures}");
    Ok(())
}

/// Whether a block of commands is one that runs or tests the page's own program.
fn runs_it(commands: &str) -> bool {
    let is_one = commands.contains("cargo run") || commands.contains("cargo test");
    is_one && commands.lines().count() == 1 && !commands.contains(" -p ")
}

/// The project, while one page edits it.
struct Project<'a> {
    user: &'a User,
    /// What each edited file held at first.
    originals: BTreeMap<String, Option<String>>,
}

impl Project<'_> {
    fn follow(&mut self, blocks: &[Block<'_>]) -> Result<()> {
        let (mut is_built, mut has_program) = (true, false);
        for (index, block @ Block { language, code, .. }) in blocks.iter().enumerate() {
            for [file, old, new] in block.changes().filter(|_| has_program) {
                tutorial::Step::Change { file, old, new }.edit(self.user)?;
            }
            let first = code.lines().next().unwrap_or_default();
            let is_output = |next: &&Block<'_>| {
                let prose = next.prose.trim();
                next.language == "text" && (prose.is_empty() || prose.ends_with("prints:"))
            };
            let prints = blocks.get(index + 1).filter(is_output).map_or("", |next| next.code);
            let file = match *language {
                "sh" if has_program && !prints.is_empty() && runs_it(code) => {
                    self.user.run(code.trim(), prints)?;
                    continue;
                }
                "rust" | "rust,no_run" => {
                    first.strip_prefix("// ").filter(|it| it.ends_with(".rs"))
                }
                "toml" if first.ends_with("Cargo.toml") => first.strip_prefix("# "),
                _ => continue,
            };
            let file = file.with_context(|| format!("this block names no file:\n{code}"))?;
            self.write(file, code)?;
            is_built = file == MAIN;
            has_program |= is_built;
            if is_built && *language == "rust" {
                self.user.run("cargo run", prints)?;
            } else if is_built {
                self.user.run("cargo build", "")?;
            }
        }
        if !is_built {
            self.write(MAIN, "fn main() {}")?;
            self.user.run("cargo build", "")?;
        }
        Ok(())
    }

    /// A manifest gains dependencies, a page's kernels are joined, and any other file is replaced.
    fn write(&mut self, file: &str, code: &str) -> Result<()> {
        let text = match self.user.read(file).ok() {
            Some(old) if file == KERNELS && self.originals.contains_key(file) => old + code,
            Some(old) if file.ends_with(".toml") => {
                let (mut manifest, more): (DocumentMut, DocumentMut) =
                    (old.parse()?, code.parse()?);
                for (table, entries) in more.iter() {
                    let names = entries.as_table().into_iter().flatten();
                    names.for_each(|(name, _)| {
                        _ = manifest[table].as_table_mut().map(|it| it.remove(name))
                    });
                    adopt(&mut manifest, &[table], entries)?;
                }
                manifest.to_string()
            }
            _ => code.to_owned(),
        };
        self.originals.entry(file.to_owned()).or_insert(self.user.read(file).ok());
        self.user.write(file, &text)
    }

    fn restore(self) -> Result<()> {
        self.originals.iter().try_for_each(|(file, original)| match original {
            Some(text) => self.user.write(file, text),
            None => Ok(fs::remove_file(self.user.dir.join(file))?),
        })
    }
}
