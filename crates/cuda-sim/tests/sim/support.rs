//! A process for each test, since the simulator has one state, and short forms of common calls.

use std::ffi::{CStr, CString};
use std::process::{Command, ExitStatus};
pub use std::ptr::{null, null_mut};
use std::{env, ptr, thread};

pub use driver_api::codes::*;
pub use driver_api::types::*;
pub use simulator::entry::*;

pub const ALL: (&str, &str) = ("CUDA_SIM_CHECKS", "all");

/// Runs `body` in a new process with only these settings, and gives its stderr. In that process
/// this call does not return, so a test can use it with only one body.
pub fn alone(settings: &[(&str, &str)], body: impl FnOnce()) -> String {
    let (status, stderr) = outcome(settings, body);
    assert_eq!(status.code(), Some(42), "with {settings:?}:\n{stderr}");
    stderr
}

/// Like [`alone`], for a process that may die. One that does not ends with 42.
pub fn outcome(settings: &[(&str, &str)], body: impl FnOnce()) -> (ExitStatus, String) {
    const INSIDE: &str = "SIM_TEST_ALONE";
    if env::var_os(INSIDE).is_some() {
        body();
        unsafe extern "C" {
            safe fn _exit(status: c_int) -> !;
        }
        // This skips the warning of what `body` has left behind.
        _exit(42);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([thread::current().name().unwrap(), "--exact", "--nocapture", "--include-ignored"])
        .env(INSIDE, "1");
    for (name, _) in env::vars_os().filter(|it| it.0.to_string_lossy().starts_with("CUDA_SIM_")) {
        command.env_remove(name);
    }
    // Turning stacks into lines would take most of these tests' time.
    command.env("CUDA_SIM_HOST_LINES", "0").env("CUDA_SIM_CHECKS", "bounds");
    let output = command.envs(settings.iter().copied()).output().unwrap();
    (output.status, String::from_utf8(output.stderr).unwrap())
}

/// Like [`alone`], with a context.
pub fn on_device(settings: &[(&str, &str)], body: impl FnOnce()) -> String {
    alone(settings, || {
        ok!(cuInit(0));
        ok!(cuCtxCreate_v2(&mut null_mut(), 0, 0));
        body();
    })
}

/// Runs `body` under seeds 0 to 15.
pub fn under_seeds(checks: &str, body: impl Fn()) -> Vec<String> {
    let run = |seed: u32| {
        on_device(&[("CUDA_SIM_CHECKS", checks), ("CUDA_SIM_SEED", &seed.to_string())], &body)
    };
    (0..16).map(run).collect()
}

/// `body` has no finding under any of those seeds, with all checks on.
pub fn clean(body: impl Fn()) {
    assert_eq!(under_seeds("all", body).concat(), "");
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in:\n{text}");
}

/// A non-blocking stream.
pub fn stream() -> CUstream {
    ok!(cuStreamCreate(_, 1))
}

pub fn record(stream: CUstream) -> CUevent {
    let event = ok!(cuEventCreate(_, 0));
    ok!(cuEventRecord(event, stream));
    event
}

/// Makes the later work of `second` come after what `first` has so far.
pub fn order(first: CUstream, second: CUstream) {
    let event = record(first);
    ok!(cuStreamWaitEvent(second, event, 0));
    ok!(cuEventDestroy_v2(event));
}

pub fn capture(stream: CUstream, work: impl FnOnce()) -> CUgraph {
    let mut graph = null_mut();
    ok!(cuStreamBeginCapture_v2(stream, 0));
    work();
    ok!(cuStreamEndCapture(stream, &mut graph));
    graph
}

/// Device words that are all zero.
pub fn zeroed(words: usize) -> CUdeviceptr {
    let address = ok!(cuMemAlloc_v2(_, 4 * words));
    ok!(cuMemsetD32_v2(address, 0, words));
    ok!(cuStreamSynchronize(null_mut()));
    address
}

pub fn read(address: CUdeviceptr, words: usize) -> Vec<u32> {
    let mut values = vec![0; words];
    ok!(cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), address, 4 * words));
    values
}

/// One pinned word, which starts as zero.
#[derive(Clone, Copy)]
pub struct Pinned(pub *mut c_void);

impl Pinned {
    pub fn new() -> Self {
        let word = Self(ok!(cuMemAllocHost_v2(_, 4)));
        word.set(0);
        word
    }

    pub fn get(self) -> u32 {
        unsafe { self.0.cast::<u32>().read_volatile() }
    }

    pub fn set(self, value: u32) {
        unsafe { self.0.cast::<u32>().write_volatile(value) }
    }

    pub fn address(self) -> CUdeviceptr {
        self.0 as CUdeviceptr
    }
}

/// `to[i] = from[i] + 1`, with `i` the thread's index.
pub const PTX: &CStr = c".version 7.0
.target sm_75
.address_size 64
.visible .global .u32 answer = 42;
.visible .entry next(.param .u64 to, .param .u64 from) {
    .reg .b32 %r<2>;
    .reg .b64 %rd<3>;
    ld.param.u64 %rd0, [to];
    ld.param.u64 %rd1, [from];
    mov.u32 %r0, %tid.x;
    mul.wide.u32 %rd2, %r0, 4;
    add.u64 %rd0, %rd0, %rd2;
    add.u64 %rd1, %rd1, %rd2;
    ld.global.u32 %r1, [%rd1];
    add.u32 %r1, %r1, 1;
    st.global.u32 [%rd0], %r1;
    ret;
}
";

/// The kernel of [`PTX`].
#[derive(Clone, Copy)]
pub struct Next(pub CUfunction);

impl Next {
    pub fn load() -> Self {
        Self::from_text(PTX.to_str().unwrap())
    }

    /// A kernel with the same name and parameters, from other PTX.
    pub fn from_text(text: &str) -> Self {
        let text = CString::new(text).unwrap();
        let module = ok!(cuModuleLoadData(_, text.as_ptr().cast()));
        Self(ok!(cuModuleGetFunction(_, module, c"next".as_ptr())))
    }

    pub fn launch(self, to: CUdeviceptr, from: CUdeviceptr, words: u32, stream: CUstream) {
        assert_eq!(self.try_launch([to, from], words, stream), CUDA_SUCCESS);
    }

    pub fn try_launch(self, mut values: [CUdeviceptr; 2], words: u32, stream: CUstream) -> u32 {
        let mut arguments = values.each_mut().map(|it| ptr::from_mut(it).cast());
        let arguments = arguments.as_mut_ptr();
        unsafe { cuLaunchKernel(self.0, 1, 1, 1, words, 1, 1, 0, stream, arguments, null_mut()) }
    }
}

/// Queues a host function.
pub fn call_back(stream: CUstream, function: impl FnOnce() + Send + 'static) {
    extern "C" fn call(data: *mut c_void) {
        unsafe { Box::<Box<dyn FnOnce()>>::from_raw(data.cast())() }
    }
    let function: Box<Box<dyn FnOnce()>> = Box::new(Box::new(function));
    ok!(cuLaunchHostFunc(stream, Some(call), Box::into_raw(function).cast()));
}

pub fn free_bytes() -> usize {
    ok!(cuMemGetInfo_v2(_, null_mut()))
}
