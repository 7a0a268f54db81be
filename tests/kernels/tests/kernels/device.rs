//! Loads a module and launches its kernels.

use std::ffi::c_void;
use std::io::Write;
use std::marker::PhantomData;
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{env, slice};

use cust::context::{CurrentContext, ResourceLimit};
use cust::error::CudaResult;
use cust::function::{BlockSize, GridSize};
use cust::prelude::*;
use driver_loader::{Backend, Choice};

/// The back end of this process, which is named once on stderr.
pub fn backend() -> Backend {
    static BACKEND: OnceLock<Backend> = OnceLock::new();
    *BACKEND.get_or_init(|| {
        driver_loader::prefer_all_checks();
        let backend = driver_loader::select(Choice::from_env().unwrap()).unwrap().backend;
        let name = if backend == Backend::Sim { "the simulator" } else { "a GPU" };
        // Unlike `eprintln!`, this gets past the test harness.
        let _ = writeln!(std::io::stderr(), "kernel tests run on {name}");
        backend
    })
}

pub struct Gpu {
    pub module: &'static Module,
    stream: Stream,
}

impl Gpu {
    /// With the main fixture loaded.
    pub fn new() -> Self {
        Self::with(kernel_tests::KERNELS)
    }

    /// A process loads one module, for all its tests: the main one is slow to compile.
    pub fn with(ptx: &'static str) -> Self {
        static LOADED: OnceLock<(Context, Module, &str)> = OnceLock::new();
        let (context, module, loaded) = LOADED.get_or_init(|| {
            backend();
            let context = cust::quick_init().unwrap();
            // A GPU cannot work out the stack that recursion and `dyn` calls need, and allows 1 KiB.
            CurrentContext::set_resource_limit(ResourceLimit::StackSize, 16 << 10).unwrap();
            (context, Module::from_ptx(ptx, &[]).unwrap(), ptx)
        });
        assert!(*loaded == ptx, "another module needs a process of its own");
        CurrentContext::set_current(context).unwrap();
        Self { module, stream: Stream::new(StreamFlags::DEFAULT, None).unwrap() }
    }

    pub fn kernel(&self, name: &'static str) -> Launch<'_> {
        Launch {
            gpu: self,
            name,
            grid: 1.into(),
            block: 1.into(),
            shared: 0,
            arguments: vec![],
            inputs: vec![],
        }
    }
}

/// One launch, of one thread unless told otherwise. Arguments are added in the kernel's order.
pub struct Launch<'a> {
    gpu: &'a Gpu,
    name: &'static str,
    grid: GridSize,
    block: BlockSize,
    shared: u32,
    arguments: Vec<Vec<u8>>,
    inputs: Vec<Buffer<u8>>,
}

impl Launch<'_> {
    pub fn shape(self, grid: impl Into<GridSize>, block: impl Into<BlockSize>) -> Self {
        Self { grid: grid.into(), block: block.into(), ..self }
    }

    pub fn shared_bytes(self, shared: u32) -> Self {
        Self { shared, ..self }
    }

    pub fn value<T: Copy>(mut self, value: T) -> Self {
        self.arguments.push(bytes(&[value]));
        self
    }

    pub fn pointer<T>(self, buffer: &Buffer<T>) -> Self {
        self.value(buffer.bytes.as_device_ptr().as_raw())
    }

    pub fn slice<T>(mut self, values: &[T]) -> Self {
        // Even an empty slice needs an address.
        let buffer =
            Buffer::new(&[bytes(values), vec![0; usize::from(values.is_empty())]].concat());
        self = self.pointer(&buffer).value(values.len());
        self.inputs.push(buffer);
        self
    }

    pub fn try_run(self) -> CudaResult<()> {
        let function = self.gpu.module.get_function(self.name)?;
        let arguments: Vec<*mut c_void> =
            self.arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
        // SAFETY: each test passes what its kernel's signature asks for, and the buffers outlive the wait.
        unsafe {
            self.gpu.stream.launch(&function, self.grid, self.block, self.shared, &arguments)?
        };
        self.gpu.stream.synchronize()
    }

    pub fn run(self) {
        let name = self.name;
        self.try_run().unwrap_or_else(|error| panic!("`{name}` failed: {error:?}"));
    }

    /// Passes room for one `T` a thread as the last argument, runs, and returns what was written.
    pub fn rows<T>(self) -> Vec<T> {
        let (grid, block) = (self.grid, self.block);
        let threads = grid.x * grid.y * grid.z * block.x * block.y * block.z;
        let out = Buffer::<T>::from_bytes(&vec![0xA5; threads as usize * size_of::<T>()]);
        self.pointer(&out).run();
        out.read()
    }

    /// [`rows`](Self::rows) for a launch of one thread.
    pub fn row<T>(self) -> T {
        self.rows().remove(0)
    }
}

/// Device memory that holds plain data.
pub struct Buffer<T> {
    bytes: DeviceBuffer<u8>,
    element: PhantomData<T>,
}

impl<T> Buffer<T> {
    pub fn new(values: &[T]) -> Self {
        Self::from_bytes(&bytes(values))
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self { bytes: DeviceBuffer::from_slice(bytes).unwrap(), element: PhantomData }
    }

    pub fn read(&self) -> Vec<T> {
        let bytes = self.bytes.as_host_vec().unwrap();
        // SAFETY: the tests use only types for which any bytes are a value.
        bytes
            .chunks_exact(size_of::<T>())
            .map(|one| unsafe { one.as_ptr().cast::<T>().read_unaligned() })
            .collect()
    }
}

fn bytes<T>(values: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; size_of_val(values)];
    // SAFETY: the sizes agree. Padding is only passed on to the driver, which takes any bytes.
    bytes.copy_from_slice(unsafe {
        slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values))
    });
    bytes
}

/// Runs the calling test again in a new process, where `body` is given `case`. For what a kernel
/// prints, and for faults, which spoil a process's context for good.
pub fn in_subprocess(case: usize, body: impl FnOnce(usize)) -> Output {
    const CASE: &str = "KERNEL_TEST_CASE";
    if let Ok(case) = env::var(CASE) {
        body(case.parse().unwrap());
        std::process::exit(0);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let output = command.env(CASE, case.to_string()).output().unwrap();
    assert!(output.status.success(), "case {case}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

/// The text of one kernel of the main fixture.
pub fn ptx_of(kernel: &str) -> &'static str {
    let (_, rest) = kernel_tests::KERNELS.split_once(&format!(".entry {kernel}(")).unwrap();
    rest.split_once("\n}\n").unwrap().0
}
