//! `cargo xtask new`: a small standalone project, made of this workspace's own files.
//!
//! The project is finished under `target/`, lock file and PTX included, before any of it is written
//! to the user's folder.

mod destination;
mod files;
mod manifests;
mod name;

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{ptx, run, setup};
use destination::Destination;
use files::Files;

#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder. The package is named after it
    dir: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let create = || {
        let destination = Destination::check(&args.dir)?;
        let wanted = name::from_folder(destination.name())?;
        setup::compiler()?;
        let (name, files) = Workshop::open()?.make(&wanted)?;
        destination.fill(&files)?;
        anyhow::Ok(name)
    };
    let dir = args.dir.display();
    let name = create().with_context(|| format!("cannot make a project in {dir}"))?;
    println!("Made the package `{name}` in {dir}. Go there, and try `cargo run` or `cargo test`.");
    Ok(())
}

/// Where cargo works on the project. Its build output is kept for the next project.
struct Workshop {
    dir: PathBuf,
    _lock: File,
}

impl Workshop {
    fn open() -> Result<Self> {
        let home = run::target_dir()?.join("new");
        run::create_dir(&home)?;
        let lock = File::create(home.join("lock"))?;
        lock.lock()?;
        // In a folder shared with this workspace, cargo would mistake the copies for the originals.
        for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            // SAFETY: this program has one thread.
            unsafe { env::set_var(variable, home.join("target")) };
        }
        Ok(Self { dir: home.join("project"), _lock: lock })
    }

    /// The package's name and the project's files.
    fn make(&self, wanted: &str) -> Result<(String, Files)> {
        // Cargo has the say on which packages remain, and so on which names are taken.
        let mut files = files::collect()?;
        files.insert("Cargo.toml".into(), manifests::root(name::PLACEHOLDER, |_| true)?.into());
        let mut packages = self.resolve(&mut files)?;
        packages.remove(name::PLACEHOLDER);

        let name = name::avoiding(wanted, &packages);
        let manifest = manifests::root(&name, |package| packages.contains(package))?;
        files.insert("Cargo.toml".into(), manifest.clone().into());
        files.insert(
            "README.md".into(),
            files::starter("README.md")?.replace("{name}", &name).into(),
        );
        self.resolve(&mut files)?;

        // Only the build script has to run, so the program and its dependencies are left out.
        eprintln!("compiling the project's kernel");
        fs::write(self.dir.join("Cargo.toml"), manifests::build_script_only(&manifest)?)?;
        fs::write(self.dir.join("src/main.rs"), "//! Empty.\nfn main() {}\n")?;
        let dir = self.dir.canonicalize()?;
        for (path, text) in ptx::fresh_copies(&dir, &[])? {
            files.insert(path.strip_prefix(&dir)?.to_owned(), text.into());
        }
        Ok((name, files))
    }

    /// Has cargo cut the lock file down to what the project uses, and names those packages.
    fn resolve(&self, files: &mut Files) -> Result<BTreeSet<String>> {
        run::remove_dir(&self.dir)?;
        files::write(files, &self.dir)?;
        let update = |extra: &[&str]| {
            run::captured(run::cargo(&self.dir).args(["update", "--workspace"]).args(extra))
        };
        update(&["--offline"]).or_else(|_| update(&[]))?;
        let path = Path::new("Cargo.lock");
        let lock = run::read(&self.dir.join(path))?;
        let packages = manifests::locked_packages(&lock)?;
        files.insert(path.into(), lock.into());
        Ok(packages)
    }
}
