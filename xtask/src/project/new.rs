//! `cargo xtask new`: the starter, under the user's name for it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use toml_edit::value;

use super::destination::Destination;
use super::record::{self, Record};
use super::source::{self, Source};
use super::{copies, files, lock, name, starter};

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder. The package is named after it
    dir: PathBuf,
    /// Depend on this commit of the template at URL [default: copy its crates into the project]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let dir = args.dir.display();
    let name = create(args).with_context(|| format!("cannot make a project in {dir}"))?;
    println!("Made the package `{name}` in {dir}. Go there, and try `cargo run` or `cargo test`.");
    Ok(())
}

/// Returns the package's name.
fn create(args: &Args) -> Result<String> {
    let destination = Destination::check(&args.dir)?;
    let wanted = name::from_folder(destination.name())?;
    let source = args.git.as_deref().map_or(Ok(Source::Folder("crates".into())), Source::git)?;
    let mut files = starter::files(&source)?;

    let mut taken = lock::names(files::text(&files, lock::FILE)?)?;
    taken.remove(starter::NAME);
    taken.extend(source::crate_names()?);
    let name = name::avoiding(&wanted, &taken);
    let mut manifest = starter::manifest(&files)?;
    manifest.toml["package"]["name"] = value(&name);
    if let Source::Folder(folder) = &source {
        // As members, they would be part of the user's `cargo test --workspace`.
        manifest.list_in_workspace("exclude", folder)?;
    }
    let readme = files::text(&files, "README.md")?.replacen(starter::NAME, &name, 1);
    files.insert("README.md".into(), readme.into());
    files.insert("Cargo.toml".into(), manifest.bytes());
    files.insert(lock::FILE.into(), lock::seeded(None)?.into());

    let copies = copies::files(&source)?;
    files.insert(record::FILE.into(), Record::new(&source, &copies).bytes());
    files.extend(copies);
    destination.fill(&files, |dir| match lock::resolve(dir).with_context(|| source.failure()) {
        // The project is right all the same, once the network is back or the commit is pushed.
        Err(error) if source.is_remote() => {
            eprintln!("warning: {error:#}\nThe first build will try again.");
            Ok(())
        }
        outcome => outcome,
    })?;
    Ok(name)
}
