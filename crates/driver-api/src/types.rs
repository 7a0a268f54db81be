//! The types that the table names.
//!
//! They are `cust_raw`'s, except that each enumeration is a plain integer: a C caller or a newer
//! driver may pass a value that the Rust enum lacks.

#![allow(non_camel_case_types, missing_docs, reason = "the names are those of `cuda.h`")]

pub use core::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_ushort, c_void};
pub use cust_raw::{
    CUDA_ARRAY_DESCRIPTOR, CUDA_ARRAY_SPARSE_PROPERTIES, CUDA_ARRAY3D_DESCRIPTOR,
    CUDA_EXT_SEM_SIGNAL_NODE_PARAMS, CUDA_EXT_SEM_WAIT_NODE_PARAMS,
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC, CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
    CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC, CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS, CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS,
    CUDA_HOST_NODE_PARAMS, CUDA_LAUNCH_PARAMS, CUDA_MEM_ALLOC_NODE_PARAMS, CUDA_MEMCPY3D_PEER,
    CUDA_MEMSET_NODE_PARAMS, CUDA_RESOURCE_DESC, CUDA_RESOURCE_VIEW_DESC, CUDA_TEXTURE_DESC,
    CUarray, CUarrayMapInfo, CUcontext, CUdevice, CUdeviceptr, CUdevprop, CUevent,
    CUexecAffinityParam, CUexternalMemory, CUexternalSemaphore, CUfunction, CUgraph, CUgraphExec,
    CUgraphNode, CUgraphicsResource, CUhostFn, CUipcEventHandle, CUipcMemHandle,
    CUkernelNodeAttrValue, CUlinkState, CUmemAccessDesc, CUmemAllocationProp,
    CUmemGenericAllocationHandle, CUmemPoolPtrExportData, CUmemoryPool, CUmipmappedArray, CUmodule,
    CUoccupancyB2DSize, CUstream, CUstreamAttrValue, CUstreamBatchMemOpParams, CUstreamCallback,
    CUsurfObject, CUsurfref, CUtexObject, CUtexref, CUuserObject, CUuuid, cuuint32_t, cuuint64_t,
};

macro_rules! integers {
    ($($name:ident)*) => {$(
        #[doc = concat!("Any value of `", stringify!($name), "`.")]
        pub type $name = c_int;
        const _: () = assert!(size_of::<cust_raw::$name>() == size_of::<c_int>());
    )*};
}

integers! {
    CUaddress_mode CUarray_format CUdevice_P2PAttribute CUdevice_attribute CUexecAffinityType
    CUfilter_mode CUflushGPUDirectRDMAWritesScope CUflushGPUDirectRDMAWritesTarget CUfunc_cache
    CUfunction_attribute CUgraphExecUpdateResult CUgraphMem_attribute CUgraphNodeType
    CUjitInputType CUjit_option CUkernelNodeAttrID CUlimit CUmemAccess_flags
    CUmemAllocationGranularity_flags CUmemAllocationHandleType CUmemPool_attribute CUmem_advise
    CUmem_range_attribute CUmemorytype CUoutput_mode CUpointer_attribute CUsharedconfig
    CUstreamAttrID CUstreamCaptureMode CUstreamCaptureStatus
}

// The structures whose `cust_raw` form holds a Rust enum, or that `cust_raw` predates.

pub type CUlibrary = *mut c_void;
pub type CUkernel = *mut c_void;
pub type CUgraphEdgeData = [u8; 8];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct CUmemLocation {
    pub kind: c_int,
    pub id: c_int,
}

#[repr(C)]
pub struct CUmemPoolProps {
    pub kind: c_int,
    pub handle_types: c_int,
    pub location: CUmemLocation,
    pub rest: [u64; 9],
}

/// The source or destination of a [`CUDA_MEMCPY2D`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Side2D {
    pub x: usize,
    pub y: usize,
    pub kind: CUmemorytype,
    pub host: usize,
    pub device: CUdeviceptr,
    pub array: usize,
    pub pitch: usize,
}

#[repr(C)]
pub struct CUDA_MEMCPY2D {
    pub from: Side2D,
    pub to: Side2D,
    pub width: usize,
    pub height: usize,
}

/// The source or destination of a [`CUDA_MEMCPY3D`].
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Side3D {
    pub x: usize,
    pub y: usize,
    pub z: usize,
    pub level: usize,
    pub kind: CUmemorytype,
    pub host: usize,
    pub device: CUdeviceptr,
    pub array: usize,
    pub reserved: usize,
    pub pitch: usize,
    pub height: usize,
}

#[repr(C)]
pub struct CUDA_MEMCPY3D {
    pub from: Side3D,
    pub to: Side3D,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

#[repr(C)]
pub struct CUctxCreateParams {
    pub affinities: *const c_void,
    pub affinity_count: c_int,
    pub graphics: *const c_void,
}

#[repr(C)]
pub struct CUlaunchAttribute {
    pub id: c_int,
    pub value: [u64; 8],
}

#[repr(C)]
pub struct CUlaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared: c_uint,
    pub stream: CUstream,
    pub attributes: *const CUlaunchAttribute,
    pub attribute_count: c_uint,
}

#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS {
    pub function: CUfunction,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared: c_uint,
    pub params: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

#[repr(C)]
pub struct CUDA_GRAPH_INSTANTIATE_PARAMS {
    pub flags: u64,
    pub upload_stream: CUstream,
    pub bad_node: CUgraphNode,
    pub result: c_int,
}

#[repr(C)]
pub struct CUgraphExecUpdateResultInfo {
    pub result: c_int,
    pub node: CUgraphNode,
    pub from: CUgraphNode,
}

#[repr(C)]
pub struct CUDA_KERNEL_NODE_PARAMS_v2 {
    pub base: CUDA_KERNEL_NODE_PARAMS,
    pub kernel: CUkernel,
    pub context: CUcontext,
}

macro_rules! same_layout {
    ($($name:ident { $($($ours:ident).+ = $theirs:ident),* })*) => {$(
        const _: () = {
            use core::mem::offset_of;
            assert!(size_of::<$name>() == size_of::<cust_raw::$name>());
            $(assert!(offset_of!($name, $($ours).+) == offset_of!(cust_raw::$name, $theirs));)*
        };
    )*};
}

same_layout! {
    CUmemLocation { id = id }
    CUmemPoolProps { location = location }
    CUDA_KERNEL_NODE_PARAMS { block = blockDimX, shared = sharedMemBytes, params = kernelParams }
    CUDA_MEMCPY2D { to.kind = dstMemoryType, to.host = dstHost, to.pitch = dstPitch, height = Height }
    CUDA_MEMCPY3D { to.kind = dstMemoryType, to.host = dstHost, to.pitch = dstPitch, depth = Depth }
}
