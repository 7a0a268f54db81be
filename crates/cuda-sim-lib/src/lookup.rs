//! `cuGetProcAddress`: a function by its plain name, as a given version of CUDA declares it.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null;

use driver_api::codes::*;

use crate::refused::REFUSED;

type Address = *const ();

macro_rules! addresses {
    ($($name:ident $args:tt $($suffix:ident)?;)*) => { &[$(
        (stringify!($name), addresses!(@of $name)),
        $((concat!(stringify!($name), stringify!($suffix)), crate::$name::$suffix as Address),)?
    )*] };
    (@of cuGetProcAddress) => { cuGetProcAddress as Address };
    (@of $name:ident) => { crate::$name as Address };
}

const SYMBOLS: [&[(&str, Address)]; 4] = [
    driver_api::entry_points!(addresses),
    driver_api::newer_entry_points!(addresses),
    REFUSED,
    &[
        ("cuGetErrorName", crate::cuGetErrorName as Address),
        ("cuGetErrorString", crate::cuGetErrorString as Address),
        ("cuGetProcAddress_v2", cuGetProcAddress_v2 as Address),
    ],
];

/// The release from which a plain name means this symbol, for those later than CUDA 11.0.
fn since(symbol: &str) -> c_int {
    match symbol {
        "cuStreamGetCaptureInfo_v2" => 11_030,
        "cuCtxCreate_v3" | "cuDeviceGetUuid_v2" => 11_040,
        "cuStreamBatchMemOp_v2"
        | "cuStreamWaitValue32_v2"
        | "cuStreamWaitValue64_v2"
        | "cuStreamWriteValue32_v2"
        | "cuStreamWriteValue64_v2" => 11_070,
        "cuGetProcAddress_v2"
        | "cuGraphAddKernelNode_v2"
        | "cuGraphExecKernelNodeSetParams_v2"
        | "cuGraphExecUpdate_v2"
        | "cuGraphKernelNodeGetParams_v2"
        | "cuGraphKernelNodeSetParams_v2" => 12_000,
        "cuMemAdvise_v2" | "cuMemPrefetchAsync_v2" => 12_020,
        "cuGraphAddDependencies_v2"
        | "cuGraphAddNode_v2"
        | "cuGraphGetEdges_v2"
        | "cuGraphNodeGetDependencies_v2"
        | "cuGraphNodeGetDependentNodes_v2"
        | "cuGraphRemoveDependencies_v2"
        | "cuStreamGetCaptureInfo_v3"
        | "cuStreamUpdateCaptureDependencies_v2" => 12_030,
        "cuCtxCreate_v4" | "cuStreamGetCtx_v2" => 12_050,
        "cuEventElapsedTime_v2" => 12_080,
        "cuCtxGetDevice_v2"
        | "cuCtxSynchronize_v2"
        | "cuMemcpy3DBatchAsync_v2"
        | "cuMemcpyBatchAsync_v2" => 13_000,
        "cuMulticastBindAddr_v2" | "cuMulticastBindMem_v2" => 13_010,
        "cuLaunchHostFunc_v2" => 13_020,
        _ => 0,
    }
}

fn find(name: &str, version: c_int, per_thread: bool) -> Option<Address> {
    let exact =
        |name: String| SYMBOLS.into_iter().flatten().find(|(it, _)| *it == name).map(|it| it.1);
    let streams: &[&str] = if per_thread { &["_ptsz", "_ptds", ""] } else { &[""] };
    ["_v4", "_v3", "_v2", ""]
        .into_iter()
        .map(|suffix| format!("{name}{suffix}"))
        .filter(|symbol| since(symbol) <= version)
        .find_map(|symbol| streams.iter().find_map(|suffix| exact(format!("{symbol}{suffix}"))))
}

/// From CUDA 12, an unknown name is a success with a null address and a `status` of 1.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetProcAddress_v2(
    name: *const c_char,
    function: *mut Address,
    version: c_int,
    flags: u64,
    status: *mut c_int,
) -> u32 {
    const PER_THREAD_STREAM: u64 = 2;
    /// A later release may give a name another signature, which this library cannot know.
    const UNKNOWN_RELEASE: c_int = 14_000;
    if name.is_null()
        || function.is_null()
        || flags > PER_THREAD_STREAM
        || version >= UNKNOWN_RELEASE
    {
        return CUDA_ERROR_INVALID_VALUE;
    }
    // SAFETY: the name is a C string, and each place is valid or null.
    unsafe {
        let found =
            find(&CStr::from_ptr(name).to_string_lossy(), version, flags == PER_THREAD_STREAM);
        function.write(found.unwrap_or(null()));
        if !status.is_null() {
            status.write(found.is_none().into());
        }
    }
    CUDA_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuGetProcAddress(
    name: *const c_char,
    function: *mut Address,
    version: c_int,
    flags: u64,
) -> u32 {
    let mut missing = 0;
    // SAFETY: the same contract.
    let code = unsafe { cuGetProcAddress_v2(name, function, version, flags, &mut missing) };
    if missing == 0 { code } else { CUDA_ERROR_NOT_FOUND }
}
