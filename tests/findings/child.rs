//! Runs a program in a process of its own, by starting the current test again.

use std::path::Path;
use std::process::Command;
use std::{env, fs, ptr, thread};

use cust::error::CudaResult;
use cust::function::{BlockSize, GridSize};
use cust::memory::DeviceCopy;
use cust::prelude::*;

/// Set in the child, to `buggy` or `control`.
const FORM: &str = "FINDINGS_FORM";

/// What every program starts with.
pub struct Gpu {
    pub module: Module,
    pub streams: [Stream; 2],
    _context: Context,
}

impl Gpu {
    /// Waits for both streams, the second first.
    pub fn wait(&self) -> CudaResult<()> {
        self.streams.iter().rev().try_for_each(Stream::synchronize)
    }
}

/// A program. The flag says whether to be the control, which is its correct form.
pub type Program = fn(&Gpu, bool) -> CudaResult<()>;

/// When a bug must be found.
#[derive(Clone, Copy, PartialEq)]
pub enum Checks {
    Always,
    UnderAll,
}

/// A buffer that holds `0, 1, 2, ..`.
pub fn counting(len: u32) -> CudaResult<DeviceBuffer<u32>> {
    DeviceBuffer::from_slice(&(0..len).collect::<Vec<_>>())
}

/// A buffer that nothing has written.
pub fn fresh(len: usize) -> CudaResult<DeviceBuffer<u32>> {
    // SAFETY: any bits are a `u32`.
    unsafe { DeviceBuffer::uninitialized(len) }
}

/// A kernel's argument. A parameter narrower than 64 bits gets the low bytes.
pub trait Argument {
    fn bits(&self) -> u64;
}

impl<T: DeviceCopy> Argument for DeviceBuffer<T> {
    fn bits(&self) -> u64 {
        self.as_device_ptr().as_raw()
    }
}

macro_rules! scalars {
    ($($type:ty),*) => { $(impl Argument for $type { fn bits(&self) -> u64 { *self as u64 } })* };
}
scalars!(bool, u32, u64, usize);

pub fn launch(
    stream: &Stream,
    kernel: &Function<'_>,
    (grid, block, shared): (impl Into<GridSize>, impl Into<BlockSize>, u32),
    arguments: &[u64],
) -> CudaResult<()> {
    let pointers = arguments.iter().map(|bits| ptr::from_ref(bits).cast_mut().cast());
    // SAFETY: the arguments match the kernel, and the simulator contains whatever it does.
    unsafe { stream.launch(kernel, grid, block, shared, &Vec::from_iter(pointers)) }
}

/// In the child, runs the program and returns `true`.
pub fn ran_as_child(program: Program) -> bool {
    let Ok(form) = env::var(FORM) else { return false };
    let context = cust::quick_init().unwrap();
    let gpu = Gpu {
        module: Module::from_ptx(include_str!(concat!(env!("OUT_DIR"), "/findings.ptx")), &[])
            .unwrap(),
        streams: [(); 2].map(|()| Stream::new(StreamFlags::DEFAULT, None).unwrap()),
        _context: context,
    };
    if let Err(error) = program(&gpu, form == "control") {
        eprintln!("\nthe program got {error:?}");
    }
    true
}

/// Runs the current test's program, and gives what it wrote to stderr.
pub fn spawn(form: &str, settings: &[(&str, &str)]) -> String {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    for (name, _) in
        env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CUDA_SIM_"))
    {
        command.env_remove(name);
    }
    command.envs([
        (FORM, form),
        ("GPU_BACKEND", "sim"),
        ("CUDA_SIM_CHECKS", "all"),
        ("CUDA_SIM_HOST_LINES", "0"),
        ("CUDA_SIM_MAX_STEPS", "1000000"),
    ]);
    let output = command.envs(settings.iter().copied()).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "the {form} program crashed with {settings:?}:\n{stderr}");
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "the child ran no test");
    stderr
}

/// Compares a message with its snapshot, which also quotes each kernel line that it names. The
/// host's lines are left out, since they come from debug information that a profile may lack.
pub fn assert_snapshot(name: &str, message: &str) {
    let is_finding = message.starts_with("error: ") || message.starts_with("warning: ");
    assert!(is_finding, "no finding in: {message}");
    let package = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/findings"));
    let (mut snapshot, mut quotes) = (String::new(), String::new());
    for text in message.lines() {
        let site = ["--> ", "from "].iter().find_map(|mark| text.trim().strip_prefix(mark));
        if let Some(site) = site.and_then(|site| site.strip_prefix("tests/findings/kernels/")) {
            let (file, line) = site.split_once(':').unwrap();
            let source = fs::read_to_string(package.join("kernels").join(file)).unwrap();
            let code = source.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
            quotes += &format!("line {line} is: {}\n", code.trim());
        } else if let Some(site) = site.filter(|site| !site.starts_with("PTX line")) {
            assert!(site.contains("findings/"), "not the user's code:\n{message}");
            continue;
        }
        snapshot += &format!("{text}\n");
    }
    snapshot += &quotes;
    expect_test::expect_file![package.join(format!("snapshots/{name}.txt"))].assert_eq(&snapshot);
}

/// The control gets no finding under any of a few seeds.
pub fn assert_clean() {
    for seed in ["0", "1", "2"] {
        assert_eq!(spawn("control", &[("CUDA_SIM_SEED", seed)]), "", "under seed {seed}");
    }
}

pub fn check_finding(name: &str, checks: Checks, program: Program) {
    if ran_as_child(program) {
        return;
    }
    assert_clean();
    let message = spawn("buggy", &[("CUDA_SIM_HOST_LINES", "1")]);
    assert_snapshot(name, &message);

    let by_default = spawn("buggy", &[("CUDA_SIM_CHECKS", "bounds")]);
    let title = |message: &str| message.lines().next().map(str::to_owned);
    let expected = title(&message).filter(|_| checks == Checks::Always);
    assert_eq!(title(&by_default), expected, "with only bounds checked");

    // Another schedule may blame another thread, but must find the same kind of bug.
    for seed in (1..=8).chain([u64::MAX]) {
        let other = spawn("buggy", &[("CUDA_SIM_SEED", &seed.to_string())]);
        assert_eq!(title(&other), title(&message), "under seed {seed}");
        assert_eq!(other.contains("the program got"), message.contains("the program got"));
    }
}
