//! The driver's functions with plain integers for statuses, and the objects that cases start from.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is one call with valid arguments")]

use std::ffi::CStr;
pub use std::ptr::{null, null_mut};

pub use driver_api::types::*;

use crate::{ANSWER, Answer, show};

macro_rules! declare {
    ($($name:ident($($arg:ident: $type:ty),*) $($suffix:ident)?;)*) => {
        #[allow(dead_code)]
        unsafe extern "C" { $(pub fn $name($($arg: $type),*) -> u32;)* }
    };
}
driver_api::entry_points!(declare);

/// `store` writes 1 through its argument.
pub const PTX: &CStr = c".version 7.0
.target sm_75
.address_size 64
.visible .global .u32 counter;
.visible .entry store(.param .u64 to) {
    .reg .b64 %to;
    ld.param.u64 %to, [to];
    st.global.u32 [%to], 1;
    ret;
}
.visible .entry stop(.param .u64 unused) {
    trap;
}
";

/// For a call that only prepares a case.
pub fn must(status: u32) {
    if status != 0 {
        let call = driver_loader::take_last_failure().map_or("a call", |failure| failure.call);
        show(format!("{ANSWER}{call} failed beforehand with {}", status.text()));
        std::process::exit(0);
    }
}

/// Makes a context current.
pub fn start() {
    must(unsafe { cuInit(0) });
    context();
}

pub fn context() -> CUcontext {
    unsafe { made!(cuCtxCreate_v2(0, 0)) }
}

pub fn stream() -> CUstream {
    unsafe { made!(cuStreamCreate(0)) }
}

pub fn event() -> CUevent {
    unsafe { made!(cuEventCreate(0)) }
}

pub fn recorded(stream: CUstream) -> CUevent {
    let event = event();
    must(unsafe { cuEventRecord(event, stream) });
    event
}

/// 1024 bytes.
pub fn buffer() -> CUdeviceptr {
    unsafe { made!(cuMemAlloc_v2(1024)) }
}

/// 1024 bytes.
pub fn pinned() -> *mut c_void {
    unsafe { made!(cuMemAllocHost_v2(1024)) }
}

/// 8192 bytes of ordinary host memory.
pub fn pageable() -> *mut c_void {
    vec![0_u8; 8192].leak().as_mut_ptr().cast()
}

pub fn module() -> CUmodule {
    unsafe { made!(cuModuleLoadData(PTX.as_ptr().cast())) }
}

pub fn kernel(name: &CStr) -> CUfunction {
    unsafe { made!(cuModuleGetFunction(module(), name.as_ptr())) }
}

/// Launches a kernel of [`PTX`] on the default stream.
pub fn launch(
    kernel: CUfunction,
    grid: [u32; 3],
    block: [u32; 3],
    shared: u32,
    mut to: u64,
) -> u32 {
    let ([gx, gy, gz], [bx, by, bz]) = (grid, block);
    let arguments = &mut (&raw mut to).cast();
    unsafe {
        cuLaunchKernel(kernel, gx, gy, gz, bx, by, bz, shared, null_mut(), arguments, null_mut())
    }
}

/// The status of `call` on a new thread.
pub fn on_another_thread(call: impl FnOnce() -> u32 + Send) -> u32 {
    std::thread::scope(|scope| scope.spawn(call).join().unwrap())
}
