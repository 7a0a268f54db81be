//! Opening a device, running the program, and running a test in a process of its own.

use std::ffi::OsStr;
use std::fmt::{Debug, Display};
use std::io::Write;
use std::ops::Add;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Once;
use std::{env, fs, thread};

use array_files::{Sink, Source, Value};
use gpu::{Device, Stream};
use host::workloads::same;
use tempfile::TempDir;

pub type Test = anyhow::Result<()>;

/// The variable that chooses the simulator.
pub const SIM: (&str, &str) = ("GPU_BACKEND", "sim");
/// The variable that makes the simulator fill [`Run::calls`].
pub const LOG_CALLS: (&str, &str) = ("CUDA_SIM_CALL_LOG", "calls");
/// Where no finding is expected, this saves the simulator a slow stack trace at each call.
pub const NO_HOST_LINES: (&str, &str) = ("CUDA_SIM_HOST_LINES", "0");

/// The device under test, with the kernels loaded. The simulator makes all its checks.
pub fn device() -> Device {
    static ANNOUNCE: Once = Once::new();
    driver_loader::prefer_all_checks();
    let device = host::open().unwrap_or_else(|error| panic!("{error}"));
    // Written directly, since the harness hides what `eprintln!` prints.
    ANNOUNCE.call_once(|| _ = writeln!(std::io::stderr(), "\nback end under test: {device}"));
    device
}

pub fn device_and_stream() -> (Device, Stream) {
    let device = device();
    let stream = device.stream().expect("a stream");
    (device, stream)
}

/// A PTX module of these hand-written kernels and statics.
pub fn module(items: &str) -> String {
    format!(".version 6.3\n.target sm_75\n.address_size 64\n{items}")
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
    /// Its driver calls, one a line, if it ran with [`LOG_CALLS`].
    pub calls: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code();
        Self {
            status,
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            calls: String::new(),
        }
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
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "status {:?}\n{}\n{}", self.status, self.stdout, self.stderr)
    }
}

/// A temporary folder to run the program in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary folder"))
    }

    /// A folder with one raw file in it.
    pub fn with_raw(name: &str, values: &[f32]) -> Self {
        let folder = Self::new();
        folder.write_raw(name, values);
        folder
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

    /// Saves `values` as an image or array of this shape, which stores `dtype`.
    pub fn save<T: Value>(&self, name: &str, shape: &str, dtype: &str, values: &[T]) -> Test {
        let other = Self::with_raw("like.f32", &vec![0.0; values.len()]);
        let like = Source::open(&other.path("like.f32"), Some(&shape.parse()?))?;
        let dtype = dtype.parse().map_err(anyhow::Error::msg)?;
        let mut sink = Sink::create_as(&self.path(name), &[&like], Some(dtype))?;
        sink.write_as(values)?;
        Ok(sink.finish().map(drop)?)
    }

    /// Writes `sub.ptx`, in which the kernels subtract, and `trap.ptx`, in which they fault.
    pub fn write_wrong_ptx(&self) {
        let subtracts = host::PTX.replace("add.f32", "sub.f32").replace("add.rn.f32", "sub.rn.f32");
        self.write("sub.ptx", subtracts);
        self.write("trap.ptx", host::PTX.replace("ret;", "trap;"));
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
        self.finish(&mut self.command(args), &[])
    }

    /// Runs the program on the simulator, with some of its variables set.
    pub fn simulate(&self, args: &str, variables: &[(&str, &str)]) -> Run {
        self.finish(self.command(args).envs([SIM]), variables)
    }

    /// Runs `command` in this folder, to its end.
    pub fn finish(&self, command: &mut Command, variables: &[(&str, &str)]) -> Run {
        command.current_dir(self.0.path()).env("CUDA_SIM_CHECKS", "all");
        let mut run =
            Run::from(command.envs(variables.iter().copied()).output().expect("it starts"));
        if variables.contains(&LOG_CALLS) {
            run.calls = fs::read_to_string(self.path(LOG_CALLS.1)).expect("the log");
            fs::remove_file(self.path(LOG_CALLS.1)).expect("a writable folder");
        }
        run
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
    command.args(["--exact", &test, "--nocapture"]).env(INSIDE, "1");
    let run = Folder::new().finish(&mut command, variables);
    assert!(run.status == Some(0) && run.stdout.contains(INSIDE), "{run}");
    run
}

/// Runs `body` [`alone`] on a device, and checks that there is no finding and no leak.
#[track_caller]
pub fn passes_alone(variables: &[(&str, &str)], body: impl FnOnce(Device) -> Test) -> Run {
    alone(variables, || body(device())).passed()
}

/// Runs `body` under the simulator's first `schedules` seeds, and then on the device under test.
pub fn everywhere(schedules: u32, body: impl Fn(Device) -> Test) -> Test {
    for seed in 0..schedules {
        passes_alone(&[SIM, ("CUDA_SIM_SEED", &seed.to_string())], &body);
    }
    body(device())
}

/// A value of any class, and most often an ordinary one.
pub fn awkward_value(rng: &mut fastrand::Rng) -> f32 {
    const SUBNORMAL: f32 = f32::MIN_POSITIVE / 4.0;
    const EDGES: [f32; 6] = [0.0, f32::INFINITY, f32::NAN, f32::MAX, SUBNORMAL, f32::MIN_POSITIVE];
    match rng.u8(..4) {
        0 => EDGES[rng.usize(..EDGES.len())] * if rng.bool() { 1.0 } else { -1.0 },
        1 => f32::from_bits(rng.u32(..)),
        _ => rng.f32() * 2000.0 - 1000.0,
    }
}

pub fn awkward_values(rng: &mut fastrand::Rng, len: usize) -> Vec<f32> {
    (0..len).map(|_| awkward_value(rng)).collect()
}

/// Checks that `c` is `a + b`, bit for bit, with NaN by class.
#[track_caller]
pub fn assert_sum<T: Value + Add<Output = T> + Debug>(a: &[T], b: &[T], c: &[T], case: &str) {
    assert_eq!(c.len(), a.len(), "{case}");
    if let Some(i) = (0..c.len()).find(|&i| !same(a[i] + b[i], c[i])) {
        panic!("{case}: at {i}, {:?} + {:?} gave {:?}", a[i], b[i], c[i]);
    }
}
