//! The types that the table names.
//!
//! They are `cust_raw`'s, except that each enumeration is a plain integer: a C caller or a newer
//! driver may pass a value that the Rust enum lacks.

#![allow(non_camel_case_types)]

pub use core::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_ushort, c_void};
pub use cust_raw::*;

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
