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

/// The releases later than CUDA 11.0, with the symbols that a plain name means from each on.
const RELEASES: &[(c_int, &str)] = &[
    (11_030, "cuStreamGetCaptureInfo_v2"),
    (11_040, "cuCtxCreate_v3 cuDeviceGetUuid_v2"),
    (11_070, "cuStreamBatchMemOp_v2 cuStreamWaitValue32_v2 cuStreamWaitValue64_v2"),
    (11_070, "cuStreamWriteValue32_v2 cuStreamWriteValue64_v2"),
    (12_000, "cuGetProcAddress_v2 cuGraphAddKernelNode_v2 cuGraphExecKernelNodeSetParams_v2"),
    (12_000, "cuGraphExecUpdate_v2 cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetParams_v2"),
    (12_020, "cuMemAdvise_v2 cuMemPrefetchAsync_v2"),
    (12_030, "cuGraphAddDependencies_v2 cuGraphAddNode_v2 cuGraphGetEdges_v2"),
    (12_030, "cuGraphNodeGetDependencies_v2 cuGraphNodeGetDependentNodes_v2"),
    (12_030, "cuGraphRemoveDependencies_v2 cuStreamGetCaptureInfo_v3"),
    (12_030, "cuStreamUpdateCaptureDependencies_v2"),
    (12_050, "cuCtxCreate_v4 cuStreamGetCtx_v2"),
    (12_080, "cuEventElapsedTime_v2"),
    (13_000, "cuCtxGetDevice_v2 cuCtxSynchronize_v2 cuMemcpy3DBatchAsync_v2 cuMemcpyBatchAsync_v2"),
    (13_010, "cuMulticastBindAddr_v2 cuMulticastBindMem_v2"),
    (13_020, "cuLaunchHostFunc_v2"),
];

fn find(name: &str, version: c_int, per_thread: bool) -> Option<Address> {
    let exact =
        |name: String| SYMBOLS.into_iter().flatten().find(|(it, _)| *it == name).map(|it| it.1);
    let later = || RELEASES.iter().filter(|it| it.0 > version).flat_map(|it| it.1.split(' '));
    let streams: &[&str] = if per_thread { &["_ptsz", "_ptds", ""] } else { &[""] };
    ["_v4", "_v3", "_v2", ""]
        .into_iter()
        .map(|suffix| format!("{name}{suffix}"))
        .filter(|symbol| version >= 0 && later().all(|it| it != symbol))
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
    let is_known = flags <= PER_THREAD_STREAM && version < UNKNOWN_RELEASE;
    if name.is_null() || function.is_null() || !is_known {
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
