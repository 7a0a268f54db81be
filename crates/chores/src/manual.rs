//! `cargo xtask manual`: the manual of the very revision that the project uses.

use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::{own_dir, run};

/// The folder that holds the pages in a copy of this crate, which has no `docs` above it.
pub const FOLDER_IN_A_COPY: &str = "manual";

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// The page to print, such as `kernels` [default: the index]
    page: Option<String>,
}

/// Prints the index, or one page.
pub fn run(args: &Args) -> Result<()> {
    let dir = folder()?;
    let page = args.page.as_deref().unwrap_or("README").trim_end_matches(".md");
    let mut text = fs::read_to_string(dir.join(format!("{page}.md"))).with_context(|| {
        format!("the manual has no page `{page}`; `cargo xtask manual` lists its pages")
    })?;
    if args.page.is_none() {
        text += &format!("\nThese pages are in {}\n", dir.display());
    }
    run::print(&text)
}

fn folder() -> Result<PathBuf> {
    let copied = own_dir().join(FOLDER_IN_A_COPY);
    if copied.is_dir() {
        return Ok(copied);
    }
    Ok(own_dir().ancestors().nth(2).context("the manual is missing")?.join("docs"))
}
