//! A small workspace: a kernel crate, and a program that prints the PTX that it embeds.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use cuda_builder::FreshCopy;
use toml::{Table, toml};

pub const KERNELS: &str = "kernels/src/lib.rs";

/// For [`Project::host_manifest`]: the program depends on its kernel crate.
pub const DEPENDS: &str = "[dependencies]\nkernels = { path = 'kernels' }";

/// A kernel that stores the number 1234.
pub const STORE: &str = "#[kernel]\npub unsafe fn store(out: *mut u32) { unsafe { *out = 1234 } }";

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// All projects are in here. Every test thus has an awkward path.
fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("builder tests, café {name}")
}

/// Cargo runs one build at a time in a target folder, and each folder builds the dependencies again.
/// So projects share two, and a new project takes the one that has fewer users.
fn least_used_target() -> Arc<str> {
    static TARGETS: LazyLock<[Arc<str>; 2]> = LazyLock::new(|| ["one", "two"].map(Arc::from));
    TARGETS.iter().min_by_key(|it| Arc::strong_count(it)).unwrap().clone()
}

/// The line of a manifest that depends on one of this repository's crates.
pub fn dependency(name: &str) -> String {
    let path = repository().join("crates").join(name).display().to_string();
    format!("{name} = {{ path = {} }}\n", toml::Value::from(path))
}

pub struct Project {
    pub dir: PathBuf,
    /// Cargo tells projects in one target folder apart by their packages' names.
    pub name: String,
    /// The name of its target folder, in `targets` beside the projects.
    pub target: Arc<str>,
}

/// What a run of cargo printed.
pub struct Run {
    succeeded: bool,
    stdout: String,
    pub stderr: String,
}

impl Project {
    /// A project that builds [`STORE`] with the default options.
    pub fn new(name: &str) -> Self {
        let (dir, target) = (scratch().join(name), least_used_target());
        let project = Self { dir, name: name.replace('/', "-"), target };
        let _ = fs::remove_dir_all(&project.dir);
        project.use_crates_in(&repository().join("crates"));
        project.write("Cargo.lock", &fs::read_to_string(repository().join("Cargo.lock")).unwrap());
        project.write(
            "src/main.rs",
            r#"fn main() {
                println!("{}", env!("OUT_DIR"));
                print!("{}", include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx")));
            }"#,
        );
        project.options("").kernel_manifest("").kernels(STORE);
        project
    }

    /// Takes the builder and the macros from this folder.
    pub fn use_crates_in(&self, crates: &Path) {
        let [builder, macros] =
            ["cuda_builder", "cuda_std_macros"].map(|name| crates.join(name).display().to_string());
        let ours: Table =
            fs::read_to_string(repository().join("Cargo.toml")).unwrap().parse().unwrap();
        let [package, lints] = ["package", "lints"].map(|key| ours["workspace"][key].clone());
        let name = self.name.as_str();
        let members = if crates.is_relative() { vec!["kernels", &macros] } else { vec!["kernels"] };
        let manifest = toml! {
            [package]
            name = name
            edition = "2024"
            [build-dependencies]
            cuda_builder = { path = builder }
            [workspace]
            members = members
            package = package
            lints = lints
            [patch.crates-io]
            cuda_std_macros = { path = (macros.as_str()) }
            [profile.dev]
            debug = false
            debug-assertions = false
            incremental = false
        };
        self.write("Cargo.toml", &manifest.to_string());
    }

    /// Adds to the program's own manifest.
    pub fn host_manifest(&self, rest: &str) -> &Self {
        self.use_crates_in(&repository().join("crates"));
        self.append("Cargo.toml", rest)
    }

    /// Sets the calls between `CudaBuilder::new` and `build`.
    pub fn options(&self, calls: &str) -> &Self {
        let chain = format!("cuda_builder::CudaBuilder::new(\"kernels\"){calls}.build()");
        self.write("build.rs", &format!("fn main() {{ {chain}.unwrap(); }}"))
    }

    /// Sets what follows `cuda_std` in the kernel crate's `[dependencies]`.
    pub fn kernel_manifest(&self, rest: &str) -> &Self {
        let start = "[package]\nname = 'kernels'\nedition = '2024'\n[dependencies]\n";
        self.write("kernels/Cargo.toml", &format!("{start}cuda_std = '=0.2.2'\n{rest}"))
    }

    /// Sets the kernel crate's source, which starts on line 2.
    pub fn kernels(&self, source: &str) -> &Self {
        self.write(KERNELS, &format!("#![no_std] use cuda_std::*;\n{source}\n"))
    }

    /// Adds a `no_std` package, named after its folder. `rest` ends its manifest.
    pub fn library(&self, dir: &str, rest: &str, source: &str) -> &Self {
        let name = dir.rsplit('/').next().unwrap();
        let manifest = format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}");
        self.write(&format!("{dir}/Cargo.toml"), &manifest);
        self.write(&format!("{dir}/src/lib.rs"), &format!("#![no_std] {source}"))
    }

    /// Has `vendor/name` stand in for a registry's package, and gives the line that depends on it.
    pub fn download(&self, name: &str, features: &str) -> String {
        let index = format!("sparse+https://{}.invalid/", self.name);
        let config = format!(
            "registries.own.index = '{index}'
            source.own = {{ registry = '{index}', replace-with = 'vendor' }}
            source.vendor.directory = 'vendor'"
        );
        self.write(".cargo/config.toml", &config);
        self.write(&format!("vendor/{name}/.cargo-checksum.json"), r#"{"files":{}}"#);
        format!("{name} = {{ version = '0', registry = 'own', features = [{features}] }}")
    }

    pub fn write(&self, file: &str, text: &str) -> &Self {
        let path = self.dir.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.join(file)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "no {old:?} in {file}");
        self.write(file, &text.replace(old, new))
    }

    pub fn append(&self, file: &str, more: &str) -> &Self {
        self.write(file, &format!("{}\n{more}", self.read(file)))
    }

    pub fn cargo(&self, arguments: &str) -> Run {
        self.cargo_with(arguments, &[])
    }

    pub fn without_compiler(&self, arguments: &str) -> Run {
        self.cargo_with(arguments, &[("CUDA_BUILDER_TOOLS", "none")])
    }

    pub fn cargo_with(&self, arguments: &str, variables: &[(&str, &str)]) -> Run {
        let mut cargo = Command::new(env!("CARGO"));
        for name in ["CUDA_BUILDER_REQUIRE_COMPILER", "CUDA_BUILDER_PANIC_MESSAGES", "RUSTFLAGS"] {
            cargo.env_remove(name);
        }
        cargo.env("CARGO_TARGET_DIR", scratch().join("targets").join(&*self.target));
        cargo.current_dir(&self.dir).args(arguments.split(' ')).envs(variables.iter().copied());
        cargo.env("CARGO_TERM_COLOR", "never").env("RUST_BACKTRACE", "0");
        let output = cargo.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Run { succeeded: output.status.success(), stdout, stderr }
    }

    pub fn run(&self) -> Run {
        self.cargo("run")
    }

    /// Builds the kernels together, one on each line and then `rest`, and looks for each one's
    /// message at its line.
    #[track_caller]
    pub fn refuses_each(&self, cases: &[(&str, &str)], rest: &str) {
        let kernels: String =
            cases.iter().map(|(kernel, _)| format!("#[kernel] {kernel}\n")).collect();
        let run = self.kernels(&(kernels + rest)).run();
        for (line, (_, message)) in (2..).zip(cases) {
            let place = format!("--> kernels/src/lib.rs:{line}:");
            let mut errors = run.fails_with(&[]).stderr.split("\n  error");
            let found = errors.any(|error| error.contains(message) && error.contains(&place));
            assert!(found, "no {message:?} {place} in:\n{}", run.stderr);
        }
    }
}

impl Run {
    #[track_caller]
    pub fn success(&self) -> &Self {
        assert!(self.succeeded, "{}", self.stderr);
        self
    }

    /// The PTX that the program embeds.
    #[track_caller]
    pub fn ptx(&self) -> &str {
        self.success().stdout.split_once('\n').unwrap().1
    }

    /// What `cargo xtask ptx` would commit.
    pub fn fresh_copy(&self) -> FreshCopy {
        let out_dir = self.success().stdout.lines().next().unwrap();
        FreshCopy::all_in(out_dir.as_ref()).unwrap().pop().unwrap()
    }

    /// Does what `cargo xtask ptx` would.
    pub fn commit(&self) -> &Self {
        let copy = self.fresh_copy();
        fs::write(copy.path, copy.text).unwrap();
        self
    }

    /// Asserts that the build failed, and said all of this.
    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) -> &Self {
        assert!(!self.succeeded, "it built, and should have said {parts:?}");
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        }
        self
    }
}

/// Asserts that ptxas accepts `ptx` for this architecture.
#[track_caller]
pub fn assemble(project: &Project, ptx: &str, arch: &str) {
    let ptxas = Path::new(&env::var_os("CUDA_BIN").expect("CUDA_BIN is set")).join("ptxas");
    project.write("assembled.ptx", ptx);
    let mut ptxas = Command::new(ptxas);
    ptxas.current_dir(&project.dir).args(["-arch", arch, "-o", "assembled.cubin", "assembled.ptx"]);
    let output = ptxas.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
