//! Follows docs/first-kernel.md, taking every command, edit and output from the page.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;

use super::page::{Block, blocks};
use super::user::{self, User};
use crate::run::{self, root};

pub const PAGE: &str = "docs/first-kernel.md";
const MAX_FILES: usize = 3;

pub enum Step<'a> {
    /// A line of an `sh` block. The last line has the `text` block that follows, if one does.
    Run { command: &'a str, prints: &'a str },
    /// "Add this to the end of `file`:", and a block.
    Append { file: &'a str, code: &'a str },
    /// "Add this to `file`, above `line`:", and a block.
    Insert { file: &'a str, above: &'a str, code: &'a str },
    /// "In `file`, change `old` to `new`".
    Change { file: &'a str, old: &'a str, new: &'a str },
}

pub fn parse(page: &str) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    for block @ Block { prose, language, code } in blocks(page) {
        let quoted = |text| str::split(text, '`').skip(1).step_by(2).collect::<Vec<_>>();
        steps.extend(block.changes().map(|[file, old, new]| Step::Change { file, old, new }));
        let order = prose.rsplit_once("Add this to").map(|(_, order)| quoted(order));
        match (language, order.as_deref(), steps.last_mut()) {
            ("sh", None, _) => {
                steps.extend(code.lines().map(|command| Step::Run { command, prints: "" }))
            }
            ("text", None, Some(Step::Run { prints, .. })) => *prints = code,
            ("rust", Some(&[file]), _) => steps.push(Step::Append { file, code }),
            ("rust", Some(&[file, above]), _) => steps.push(Step::Insert { file, above, code }),
            _ => bail!("{PAGE} does not say what to do with this block:\n{code}"),
        }
    }
    Ok(steps)
}

impl<'a> Step<'a> {
    /// If this step is an edit, makes it, and gives the file.
    pub fn edit(&self, user: &User) -> Result<Option<&'a str>> {
        let (file, edited) = match *self {
            Self::Run { .. } => return Ok(None),
            Self::Append { file, code } => (file, Some(user.read(file)? + "\n" + code)),
            Self::Insert { file, above, code } => {
                let text = user.read(file)?;
                let line = text.lines().find(|line| line.contains(above));
                (file, line.map(|line| text.replacen(line, &format!("{code}{line}"), 1)))
            }
            Self::Change { file, old, new } => {
                let text = user.read(file)?;
                (file, text.contains(old).then(|| text.replace(old, new)))
            }
        };
        user.write(
            file,
            &edited.with_context(|| format!("{file} lacks the text that {PAGE} names"))?,
        )?;
        Ok(Some(file))
    }
}

pub fn follow(away: &Path) -> Result<()> {
    let page = fs::read_to_string(root().join(PAGE))?;
    // The kernel compiler is hidden until the page sets it up.
    let mut user = User { plain_rust: true, ..User::at(away)? };
    let place = |path: &str| away.join(path.trim_start_matches("../"));
    let mut edited = BTreeSet::new();
    for step in parse(&page)? {
        edited.extend(step.edit(&user)?);
        match step {
            Step::Run { command, prints } => match command.split(' ').collect::<Vec<_>>()[..] {
                ["cd", dir] => user.dir = place(dir),
                ["cargo", "xtask", "new", dir] => user::xtask("new", &place(dir), &[])?,
                _ => {
                    user.plain_rust &= command != "cargo xtask setup";
                    user.run(command, prints)?;
                }
            },
            Step::Append { .. } | Step::Insert { .. } => {}
            Step::Change { file, .. } => {
                let start = Instant::now();
                run::captured(user.cargo().args(["test", "--no-run"]))?;
                println!("the rebuild after editing {file} took {:.1?}", start.elapsed());
            }
        }
    }
    let edited = edited.len();
    ensure!((1..=MAX_FILES).contains(&edited), "{PAGE} edits {edited} files");

    // Tests have all the simulator's checks. Other seeds give other schedules.
    for seed in ["1", "2", "3"] {
        run::captured(user.cargo().args(["test", "--locked"]).env("CUDA_SIM_SEED", seed))?;
    }
    // The project's own CI must pass on the result, and so must a machine with only Rust.
    for line in user.read(".github/workflows/ci.yml")?.lines() {
        if let Some(command) =
            line.split_once("run: ").map(|it| it.1).filter(|it| it.starts_with("cargo "))
        {
            user.run(command, "")?;
        }
    }
    user.plain_rust = true;
    user.run("cargo test --locked", "using the committed\ntest result: ok. 2 passed")?;
    println!("{PAGE} works as written, and edits {edited} files");
    Ok(())
}
