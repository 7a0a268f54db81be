//! Follows docs/first-kernel.md, taking every command, edit and output from the page.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use cuda_builder::{REQUIRE_COMPILER, tools::TOOLS};

use crate::run::{self, root};

const PAGE: &str = "docs/first-kernel.md";
const MAX_FILES: usize = 3;

enum Step<'a> {
    /// A line of an `sh` block. The last line has the `text` block that follows, if one does.
    Run { command: &'a str, prints: &'a str },
    /// "Add this to the end of `file`:", and a block.
    Append { file: &'a str, code: &'a str },
    /// "Add this to `file`, above `line`:", and a block.
    Insert { file: &'a str, above: &'a str, code: &'a str },
    /// "In `file`, change `old` to `new`".
    Change { file: &'a str, old: &'a str, new: &'a str },
}

fn parse(page: &str) -> Result<Vec<Step<'_>>> {
    let mut steps = Vec::new();
    let mut parts = page.split("```");
    while let Some(prose) = parts.next() {
        let quoted = |text| str::split(text, '`').skip(1).step_by(2).collect::<Vec<_>>();
        for (start, _) in prose.match_indices("In `") {
            if let [file, old, new, ..] = quoted(&prose[start..])[..] {
                steps.push(Step::Change { file, old, new });
            }
        }
        let Some((language, code)) = parts.next().and_then(|block| block.split_once('\n')) else {
            break;
        };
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

pub fn follow(away: &Path) -> Result<()> {
    let page = run::read(&root().join(PAGE))?;
    let mut user = User { away, dir: root().to_owned(), edited: BTreeSet::new(), plain_rust: true };
    for step in parse(&page)? {
        match step {
            Step::Run { command, prints } => user.run(command, prints)?,
            Step::Append { file, code } => {
                user.edit(file, |text| Some(format!("{text}\n{code}")))?
            }
            Step::Insert { file, above, code } => user.edit(file, |text| {
                let (before, after) = text.split_at(text[..text.find(above)?].rfind('\n')? + 1);
                Some(format!("{before}{code}{after}"))
            })?,
            Step::Change { file, old, new } => {
                user.edit(file, |text| text.contains(old).then(|| text.replace(old, new)))?;
                let start = Instant::now();
                run::captured(user.cargo().args(["test", "--no-run"]))?;
                println!("the rebuild after editing {file} took {:.1?}", start.elapsed());
            }
        }
    }
    let edited = user.edited.len();
    ensure!((1..=MAX_FILES).contains(&edited), "{PAGE} edits {edited} files");

    // The project's own CI must pass on the result, and so must a machine with only Rust.
    for line in run::read(&user.dir.join(".github/workflows/ci.yml"))?.lines() {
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

struct User<'a> {
    /// Stands for the folder above the checkout.
    away: &'a Path,
    dir: PathBuf,
    edited: BTreeSet<String>,
    /// Whether the kernel compiler is hidden, as it is until the page sets it up.
    plain_rust: bool,
}

impl User<'_> {
    /// Runs a line. It must print each line of `prints`, and fail just if that shows an error.
    fn run(&mut self, line: &str, prints: &str) -> Result<()> {
        println!("$ {line}");
        self.plain_rust &= line != "cargo xtask setup";
        let place = |path: &str| self.away.join(path.trim_start_matches("../"));
        let mut command = match line.split(' ').collect::<Vec<_>>()[..] {
            ["cd", dir] => {
                self.dir = place(dir);
                return Ok(());
            }
            ["cargo", "xtask", "new", dir] => {
                return run::shown(Command::new(env::current_exe()?).arg("new").arg(place(dir)));
            }
            ["cargo", ..] => self.cargo(),
            _ => bail!("{PAGE} runs something other than cargo: {line}"),
        };
        let output = command.args(line.split(' ').skip(1)).output()?;
        let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let should_pass = !prints.starts_with("error");
        ensure!(
            output.status.success() == should_pass,
            "`{line}` ended with {}:\n{text}",
            output.status
        );
        ensure!(!text.contains("warning: unused"), "`{line}` gave a warning:\n{text}");
        for expected in prints.lines() {
            ensure!(text.contains(expected), "`{line}` did not print {expected:?}:\n{text}");
        }
        Ok(())
    }

    fn edit(&mut self, file: &str, edit: impl FnOnce(&str) -> Option<String>) -> Result<()> {
        ensure!(
            self.dir.starts_with(self.away),
            "{PAGE} edits {file} before it enters the project"
        );
        let path = self.dir.join(file);
        let text = edit(&run::read(&path)?)
            .with_context(|| format!("{file} lacks the text that {PAGE} names"))?;
        self.edited.insert(file.to_owned());
        run::write(&path, text)
    }

    /// Cargo, without the settings of this workspace's CI.
    fn cargo(&self) -> Command {
        let mut cargo = run::cargo(&self.dir);
        for variable in [
            REQUIRE_COMPILER,
            "CARGO_BUILD_BUILD_DIR",
            "CARGO_INCREMENTAL",
            "CARGO_TARGET_DIR",
            "CUDA_SIM_CHECKS",
        ] {
            cargo.env_remove(variable);
        }
        cargo.env("GPU_BACKEND", "sim").env("CARGO_TERM_COLOR", "never");
        cargo.envs(self.plain_rust.then_some((TOOLS, "none")));
        cargo
    }
}
