//! Loads one module of the fixtures, and shortens the launches that the tests make.

use std::env;
use std::io::Write;
use std::process::Command;
use std::sync::Once;

use gpu::{Backend, Device, DeviceBuffer, Plain, Shape, Stream};

pub struct Gpu {
    pub device: Device,
    pub stream: Stream,
}

impl Gpu {
    /// With the fixtures' module of this name loaded, and nothing else.
    pub fn with(module: &str) -> Self {
        Self::loading(ptx(module))
    }

    pub fn loading(ptx: &str) -> Self {
        gpu::prefer_all_checks();
        let device = Device::open(0).unwrap();
        static NAMED: Once = Once::new();
        // Unlike `eprintln!`, this gets past the test harness.
        NAMED.call_once(|| _ = writeln!(std::io::stderr(), "kernel tests run on {device}"));
        device.load(ptx).unwrap();
        Self { stream: device.stream().unwrap(), device }
    }

    pub fn put<T: Copy>(&self, values: &[T]) -> DeviceBuffer<T> {
        self.stream.to_device(values).unwrap()
    }

    /// Room for `len` values, which nothing has written.
    pub fn room<T: Plain>(&self, len: usize) -> DeviceBuffer<T> {
        self.device.alloc(len).unwrap()
    }

    pub fn get<T: Copy>(&self, buffer: &DeviceBuffer<T>) -> Vec<T> {
        self.stream.to_vec(buffer).unwrap()
    }

    /// The values that `launch` writes to room for one `T` a thread.
    pub fn rows<T>(&self, shape: Shape, launch: impl FnOnce(&mut DeviceBuffer<u8>)) -> Vec<T> {
        let threads: usize = shape.grid().iter().chain(&shape.block()).product();
        let mut out = self.put(&vec![0xA5_u8; threads * size_of::<T>()]);
        launch(&mut out);
        // SAFETY: the tests use only types for which any bytes are a value.
        let read = |bytes: &[u8]| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() };
        self.get(&out).chunks_exact(size_of::<T>()).map(read).collect()
    }
}

/// `run!(gpu, shape, kernel(..))` launches a raw kernel, and waits for it.
macro_rules! run {
    ($gpu:ident, $shape:expr, $($call:tt)+) => {{
        // SAFETY: each test passes what its kernel asks for.
        unsafe { gpu::launch!($gpu.stream, $shape, $($call)+) }.unwrap();
        $gpu.stream.synchronize().unwrap();
    }};
}

/// As `run!`, with room for one row a thread as the last argument. It gives the rows.
macro_rules! rows {
    ($gpu:ident, $shape:expr, $($kernel:ident)::+ ($($argument:expr),*)) => {
        $gpu.rows($shape, |out| {
            $crate::fixture::run!($gpu, $shape, $($kernel)::+($($argument,)* gpu::kernel::Untyped::from(out)))
        })
    };
}

/// `rows!` for a launch of one thread.
macro_rules! row {
    ($gpu:ident, $($call:tt)+) => {
        $crate::fixture::rows!($gpu, gpu::Shape::new(1, 1), $($call)+).remove(0)
    };
}

pub(crate) use {row, rows, run};

/// Runs the calling test again in a new process with these variables, where `body` is given `case`.
/// It returns all that was printed. A fault spoils a process's context for good, and the simulator
/// reads its variables only once.
pub fn in_subprocess(variables: &[(&str, &str)], case: usize, body: impl FnOnce(usize)) -> String {
    const CASE: &str = "KERNEL_TEST_CASE";
    if let Ok(case) = env::var(CASE) {
        body(case.parse().unwrap());
        std::process::exit(0);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let output = command
        .arg("--include-ignored")
        .env(CASE, case.to_string())
        .envs(variables.to_vec())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "case {case}: {printed}");
    printed
}

pub fn on_simulator() -> bool {
    gpu::prefer_all_checks();
    Device::open(0).unwrap().backend() == Backend::Sim
}

pub fn ptx(module: &str) -> &'static str {
    device_tests::FIXTURES.iter().find(|(name, _)| *name == module).unwrap().1
}

/// The text of one kernel.
pub fn ptx_of(kernel: &str) -> &'static str {
    let entry = format!(".entry {kernel}(");
    let (_, rest) = device_tests::FIXTURES.iter().find_map(|it| it.1.split_once(&entry)).unwrap();
    rest.split_once("\n}\n").unwrap().0
}

#[track_caller]
pub fn assert_refused<T>(result: gpu::Result<T>, why: &str) {
    let error = result.err().expect("it should be refused").to_string();
    assert!(error.contains(why), "{error}");
}
