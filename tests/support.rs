//! Opening a device, running the program, and running a test in a process of its own.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Once;
use std::{env, fs, thread};

use gpu::Device;
use serde_json::Value;
use tempfile::TempDir;

pub type Test = anyhow::Result<()>;

/// The device under test, with the kernels loaded. The simulator makes all its checks.
pub fn device() -> Device {
    static ANNOUNCE: Once = Once::new();
    driver_loader::prefer_all_checks();
    let device = host::open().unwrap_or_else(|error| panic!("{error}"));
    // Written directly, since the harness hides what `eprintln!` prints.
    ANNOUNCE.call_once(|| _ = writeln!(std::io::stderr(), "\nback end under test: {device}"));
    device
}

/// Checks that `result` failed with a message that has each of `parts`.
#[track_caller]
pub fn assert_refused<T, E: Display>(result: Result<T, E>, parts: &[&str]) {
    let Err(error) = result else { panic!("it was accepted, and should have said {parts:?}") };
    assert_has(&format!("{error:#}"), parts);
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// A finished process.
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code();
        Self { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    /// Checks that it succeeded, with no finding and no leak.
    #[track_caller]
    pub fn passed(self) -> Self {
        let clean = !self.stderr.contains("error") && !self.stderr.contains("warning");
        assert!(self.status == Some(0) && clean, "{self}");
        self
    }

    /// Checks that it exited with `status`, and said each of `parts` on stderr.
    #[track_caller]
    pub fn failed(self, status: i32, parts: &[&str]) -> Self {
        assert!(self.status == Some(status) && !self.stderr.contains("panicked"), "{self}");
        assert_has(&self.stderr, parts);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "status {:?}\n{}\n{}", self.status, self.stdout, self.stderr)
    }
}

/// An empty folder to run the program in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).expect("a writable folder");
    }

    pub fn write_raw(&self, name: &str, values: &[f32]) {
        self.write(name, bytemuck::cast_slice(values));
    }

    pub fn read_raw(&self, name: &str) -> Vec<f32> {
        bytemuck::pod_collect_to_vec(&fs::read(self.path(name)).expect("an output file"))
    }

    /// The names in it, sorted.
    pub fn list(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).expect("a readable folder").flatten();
        let mut names: Vec<_> = entries.map(|it| it.file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// The program, with arguments that are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let built = OsStr::new(env!("CARGO_BIN_EXE_host"));
        let mut command = Command::new(env::var_os("HOST_BIN").as_deref().unwrap_or(built));
        command.args(args.split_whitespace()).current_dir(self.0.path());
        command.env("CUDA_SIM_CHECKS", "all");
        command
    }

    pub fn run(&self, args: &str) -> Run {
        self.command(args).output().expect("the program starts").into()
    }

    /// Runs the program on the simulator, with some of its variables set.
    pub fn simulate(&self, args: &str, variables: &[(&str, &str)]) -> Run {
        let mut command = self.command(args);
        command.env("GPU_BACKEND", "sim").envs(variables.iter().copied());
        command.output().expect("the program starts").into()
    }
}

/// Runs `body` in a new process, as the only test there, and gives what that printed. In that
/// process this call does not return. A fault is sticky, and the simulator reads its variables once.
pub fn alone(variables: &[(&str, &str)], body: impl FnOnce() -> Test) -> Run {
    const INSIDE: &str = "HOST_TEST_ALONE";
    if env::var_os(INSIDE).is_some() {
        body().unwrap_or_else(|error| panic!("{error:#}"));
        println!("{INSIDE} finished");
        std::process::exit(0);
    }
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = Command::new(env::current_exe().expect("this binary has a path"));
    command.args(["--exact", &test, "--nocapture"]).env(INSIDE, "1").env("CUDA_SIM_CHECKS", "all");
    let run = Run::from(command.envs(variables.iter().copied()).output().expect("it starts"));
    assert!(run.status == Some(0) && run.stdout.contains(INSIDE), "{run}");
    run
}

/// Runs `body` on the simulator under each of several schedules.
pub fn under_seeds(checks: &str, body: impl Fn() -> Test) -> Vec<Run> {
    let run = |seed: u32| {
        let seed = seed.to_string();
        alone(
            &[("GPU_BACKEND", "sim"), ("CUDA_SIM_CHECKS", checks), ("CUDA_SIM_SEED", &seed)],
            &body,
        )
    };
    (0..16).map(run).collect()
}

/// Runs `body` under a few of the simulator's schedules, and then on the device under test.
pub fn everywhere(body: impl Fn() -> Test) -> Test {
    for seed in ["0", "1", "2", "3"] {
        alone(&[("GPU_BACKEND", "sim"), ("CUDA_SIM_SEED", seed)], &body).passed();
    }
    body()
}

/// Values of every class, most of them ordinary.
pub fn awkward_values(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    const SUBNORMAL: f32 = f32::MIN_POSITIVE / 4.0;
    const EDGES: [f32; 6] = [0.0, f32::INFINITY, f32::NAN, f32::MAX, SUBNORMAL, f32::MIN_POSITIVE];
    let value = || match rng.u8(..4) {
        0 => EDGES[rng.usize(..EDGES.len())] * if rng.bool() { 1.0 } else { -1.0 },
        1 => f32::from_bits(rng.u32(..)),
        _ => rng.f32() * 2000.0 - 1000.0,
    };
    std::iter::repeat_with(value).take(len).collect()
}

/// Checks that `c` is `a + b`, bit for bit, with NaN by class.
#[track_caller]
pub fn assert_sum(a: &[f32], b: &[f32], c: &[f32], case: &str) {
    assert_eq!(c.len(), a.len(), "{case}");
    let bits = |x: f32| if x.is_nan() { None } else { Some(x.to_bits()) };
    if let Some(i) = (0..c.len()).find(|&i| bits(a[i] + b[i]) != bits(c[i])) {
        panic!("{case}: at {i}, {:e} + {:e} gave {:e}", a[i], b[i], c[i]);
    }
}
