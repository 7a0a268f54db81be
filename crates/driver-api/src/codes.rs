//! The driver's status codes, with a name and a description for each.

macro_rules! codes {
    (
        in_cust { $($old:ident = $old_code:literal, $old_text:literal;)* }
        newer { $($new:ident = $new_code:literal, $new_text:literal;)* }
    ) => {
        codes!(@all $($old = $old_code, $old_text;)* $($new = $new_code, $new_text;)*);

        /// Whether `cust_raw`'s `CUresult` has this code. Giving it any other is undefined behaviour.
        pub const fn known_to_cust(code: u32) -> bool {
            matches!(code, $($old)|*)
        }

        const _: () = { $(assert!(cust_raw::CUresult::$old as u32 == $old);)* };
        const _: fn(cust_raw::CUresult) = |($(cust_raw::CUresult::$old)|*)| ();
    };
    (@all $($name:ident = $code:literal, $text:literal;)*) => {
        $(#[doc = $text] pub const $name: u32 = $code;)*

        /// The code's name and description, each ending in a NUL.
        fn describe(code: u32) -> Option<[&'static str; 2]> {
            match code {
                $($name => Some([concat!(stringify!($name), "\0"), concat!($text, "\0")]),)*
                _ => None,
            }
        }
    };
}

/// The name that `cuda.h` gives a code, such as `CUDA_ERROR_OUT_OF_MEMORY`.
pub fn error_name(code: u32) -> Option<&'static str> {
    describe(code)?[0].strip_suffix('\0')
}

/// What a code means, as a lower-case phrase.
pub fn error_text(code: u32) -> Option<&'static str> {
    describe(code)?[1].strip_suffix('\0')
}

/// Does the work of `cuGetErrorName` (`part` 0) and `cuGetErrorString` (`part` 1).
#[doc(hidden)]
pub fn answer(code: u32, part: usize, out: Option<&mut *const core::ffi::c_char>) -> u32 {
    let Some(out) = out else { return CUDA_ERROR_INVALID_VALUE };
    *out = describe(code).map_or(core::ptr::null(), |parts| parts[part].as_ptr().cast());
    if out.is_null() { CUDA_ERROR_INVALID_VALUE } else { CUDA_SUCCESS }
}

codes! {
    in_cust {
        CUDA_SUCCESS = 0, "no error";
        CUDA_ERROR_INVALID_VALUE = 1, "an argument is out of range";
        CUDA_ERROR_OUT_OF_MEMORY = 2, "out of memory";
        CUDA_ERROR_NOT_INITIALIZED = 3, "the driver is not initialised";
        CUDA_ERROR_DEINITIALIZED = 4, "the driver is shutting down";
        CUDA_ERROR_PROFILER_DISABLED = 5, "the profiler is disabled";
        CUDA_ERROR_PROFILER_NOT_INITIALIZED = 6, "the profiler is not initialised";
        CUDA_ERROR_PROFILER_ALREADY_STARTED = 7, "the profiler is already running";
        CUDA_ERROR_PROFILER_ALREADY_STOPPED = 8, "the profiler is already stopped";
        CUDA_ERROR_STUB_LIBRARY = 34, "the library is NVIDIA's link stub, not a driver";
        CUDA_ERROR_NO_DEVICE = 100, "there is no CUDA device";
        CUDA_ERROR_INVALID_DEVICE = 101, "no device has this number";
        CUDA_ERROR_DEVICE_NOT_LICENSED = 102, "the device has no valid licence";
        CUDA_ERROR_INVALID_IMAGE = 200, "the module's image is not valid";
        CUDA_ERROR_INVALID_CONTEXT = 201, "no valid context is current on this thread";
        CUDA_ERROR_CONTEXT_ALREADY_CURRENT = 202, "the context is already current";
        CUDA_ERROR_MAP_FAILED = 205, "mapping failed";
        CUDA_ERROR_UNMAP_FAILED = 206, "unmapping failed";
        CUDA_ERROR_ARRAY_IS_MAPPED = 207, "the array is still mapped";
        CUDA_ERROR_ALREADY_MAPPED = 208, "the resource is already mapped";
        CUDA_ERROR_NO_BINARY_FOR_GPU = 209, "the module has no code for this GPU";
        CUDA_ERROR_ALREADY_ACQUIRED = 210, "the resource is already acquired";
        CUDA_ERROR_NOT_MAPPED = 211, "the resource is not mapped";
        CUDA_ERROR_NOT_MAPPED_AS_ARRAY = 212, "the resource is not mapped as an array";
        CUDA_ERROR_NOT_MAPPED_AS_POINTER = 213, "the resource is not mapped as a pointer";
        CUDA_ERROR_ECC_UNCORRECTABLE = 214, "the device's memory had an uncorrectable error";
        CUDA_ERROR_UNSUPPORTED_LIMIT = 215, "the device has no such limit";
        CUDA_ERROR_CONTEXT_ALREADY_IN_USE = 216, "another thread is using the context";
        CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217, "these devices cannot reach each other's memory";
        CUDA_ERROR_INVALID_PTX = 218, "the PTX did not compile";
        CUDA_ERROR_INVALID_GRAPHICS_CONTEXT = 219, "the graphics context is not valid";
        CUDA_ERROR_NVLINK_UNCORRECTABLE = 220, "NVLink had an uncorrectable error";
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221, "the driver's PTX compiler is missing";
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222, "the PTX is newer than the driver";
        CUDA_ERROR_JIT_COMPILATION_DISABLED = 223, "compiling PTX is disabled";
        CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY = 224, "the device lacks this execution affinity";
        CUDA_ERROR_INVALID_SOURCE = 300, "the kernel source is not valid";
        CUDA_ERROR_FILE_NOT_FOUND = 301, "the file was not found";
        CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND = 302, "a symbol of a shared object was not found";
        CUDA_ERROR_SHARED_OBJECT_INIT_FAILED = 303, "a shared object failed to start";
        CUDA_ERROR_OPERATING_SYSTEM = 304, "a call to the operating system failed";
        CUDA_ERROR_INVALID_HANDLE = 400, "a handle is not valid";
        CUDA_ERROR_ILLEGAL_STATE = 401, "the resource is in the wrong state for this call";
        CUDA_ERROR_NOT_FOUND = 500, "nothing has this name";
        CUDA_ERROR_NOT_READY = 600, "the work has not finished yet";
        CUDA_ERROR_ILLEGAL_ADDRESS = 700, "a kernel used an illegal address";
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701, "the launch needs more resources than the device has";
        CUDA_ERROR_LAUNCH_TIMEOUT = 702, "a kernel ran for too long";
        CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING = 703, "the launch uses an incompatible texturing mode";
        CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704, "peer access is already enabled";
        CUDA_ERROR_PEER_ACCESS_NOT_ENABLED = 705, "peer access is not enabled";
        CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE = 708, "the primary context is already active";
        CUDA_ERROR_CONTEXT_IS_DESTROYED = 709, "the context has been destroyed";
        CUDA_ERROR_ASSERT = 710, "an assertion failed in a kernel";
        CUDA_ERROR_TOO_MANY_PEERS = 711, "there are too many peers";
        CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712, "the host memory is already registered";
        CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED = 713, "the host memory is not registered";
        CUDA_ERROR_HARDWARE_STACK_ERROR = 714, "a kernel overflowed or corrupted its stack";
        CUDA_ERROR_ILLEGAL_INSTRUCTION = 715, "a kernel ran an illegal instruction";
        CUDA_ERROR_MISALIGNED_ADDRESS = 716, "a kernel used a misaligned address";
        CUDA_ERROR_INVALID_ADDRESS_SPACE = 717, "a kernel used an address in the wrong address space";
        CUDA_ERROR_INVALID_PC = 718, "a kernel jumped to an invalid address";
        CUDA_ERROR_LAUNCH_FAILED = 719, "a kernel failed";
        CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE = 720, "the cooperative launch has too many blocks";
        CUDA_ERROR_NOT_PERMITTED = 800, "the operation is not permitted";
        CUDA_ERROR_NOT_SUPPORTED = 801, "the operation is not supported";
        CUDA_ERROR_SYSTEM_NOT_READY = 802, "the system is not ready to run CUDA";
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803, "the driver library and the kernel module differ in version";
        CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804, "this GPU does not support forward compatibility";
        CUDA_ERROR_MPS_CONNECTION_FAILED = 805, "the MPS server could not be reached";
        CUDA_ERROR_MPS_RPC_FAILURE = 806, "a call to the MPS server failed";
        CUDA_ERROR_MPS_SERVER_NOT_READY = 807, "the MPS server is not ready";
        CUDA_ERROR_MPS_MAX_CLIENTS_REACHED = 808, "the MPS server has too many clients";
        CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED = 809, "the MPS server has too many connections";
        CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900, "the operation is not allowed during a stream capture";
        CUDA_ERROR_STREAM_CAPTURE_INVALIDATED = 901, "an earlier error spoiled the stream capture";
        CUDA_ERROR_STREAM_CAPTURE_MERGE = 902, "the operation would merge two stream captures";
        CUDA_ERROR_STREAM_CAPTURE_UNMATCHED = 903, "the capture did not begin on this stream";
        CUDA_ERROR_STREAM_CAPTURE_UNJOINED = 904, "the capture forked a stream and did not join it";
        CUDA_ERROR_STREAM_CAPTURE_ISOLATION = 905, "the operation would cross the edge of a stream capture";
        CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906, "the legacy stream would depend on a capturing stream";
        CUDA_ERROR_CAPTURED_EVENT = 907, "the event was last recorded in a stream capture";
        CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD = 908, "the capture began on another thread";
        CUDA_ERROR_TIMEOUT = 909, "the wait timed out";
        CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE = 910, "the graph could not be updated";
        CUDA_ERROR_EXTERNAL_DEVICE = 911, "an external device reported an error";
        CUDA_ERROR_UNKNOWN = 999, "unknown error";
    }
    newer {
        CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER = 36, "this call needs a newer driver";
        CUDA_ERROR_DEVICE_UNAVAILABLE = 46, "the device is busy or unavailable";
        CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC = 225, "the PTX synchronises on the device, which is not supported";
        CUDA_ERROR_CONTAINED = 226, "the device contained an error, and the process must restart";
        CUDA_ERROR_LOSSY_QUERY = 402, "the answer would lose information";
        CUDA_ERROR_TENSOR_MEMORY_LEAK = 721, "a kernel left tensor memory allocated";
        CUDA_ERROR_MPS_CLIENT_TERMINATED = 810, "the MPS server ended this client";
        CUDA_ERROR_CDP_NOT_SUPPORTED = 811, "dynamic parallelism is not supported here";
        CUDA_ERROR_CDP_VERSION_MISMATCH = 812, "versions of dynamic parallelism are mixed";
        CUDA_ERROR_INVALID_CLUSTER_SIZE = 912, "the cluster size is not valid";
        CUDA_ERROR_FUNCTION_NOT_LOADED = 913, "the function is not loaded";
        CUDA_ERROR_INVALID_RESOURCE_TYPE = 914, "the resource has the wrong type";
        CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION = 915, "the resources do not suit the operation";
        CUDA_ERROR_KEY_ROTATION = 916, "key rotation failed";
    }
}
