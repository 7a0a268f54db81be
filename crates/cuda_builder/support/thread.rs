//! The special registers, barrier and fences behind `cuda_std::thread`.

/// Defines each symbol as a call of an LLVM intrinsic.
macro_rules! intrinsics {
    ($($name:ident() $(-> $result:ty)? = $intrinsic:literal $(($parameter:ident = $value:literal))?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() $(-> $result)? {
            unsafe extern "C" {
                #[link_name = concat!("llvm.nvvm.", $intrinsic)]
                safe fn intrinsic($($parameter: u32)?) $(-> $result)?;
            }
            intrinsic($($value)?)
        }
    )*};
}

intrinsics! {
    __nvvm_thread_idx_x() -> u32 = "read.ptx.sreg.tid.x";
    __nvvm_thread_idx_y() -> u32 = "read.ptx.sreg.tid.y";
    __nvvm_thread_idx_z() -> u32 = "read.ptx.sreg.tid.z";
    __nvvm_block_dim_x() -> u32 = "read.ptx.sreg.ntid.x";
    __nvvm_block_dim_y() -> u32 = "read.ptx.sreg.ntid.y";
    __nvvm_block_dim_z() -> u32 = "read.ptx.sreg.ntid.z";
    __nvvm_block_idx_x() -> u32 = "read.ptx.sreg.ctaid.x";
    __nvvm_block_idx_y() -> u32 = "read.ptx.sreg.ctaid.y";
    __nvvm_block_idx_z() -> u32 = "read.ptx.sreg.ctaid.z";
    __nvvm_grid_dim_x() -> u32 = "read.ptx.sreg.nctaid.x";
    __nvvm_grid_dim_y() -> u32 = "read.ptx.sreg.nctaid.y";
    __nvvm_grid_dim_z() -> u32 = "read.ptx.sreg.nctaid.z";
    __nvvm_warp_size() -> u32 = "read.ptx.sreg.warpsize";
    // PTX has no scope between the block and the device, so a grid's fence is the device's.
    __nvvm_grid_fence() = "membar.gl";
    __nvvm_device_fence() = "membar.gl";
    __nvvm_system_fence() = "membar.sys";
    __nvvm_block_barrier() = "barrier.cta.sync.aligned.all"(number = 0);
}
