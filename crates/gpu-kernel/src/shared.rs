//! Shared memory of any type, on which tiles and reductions are built.

use cuda_std::gpu_only;

/// The block's one unwritten `T` in shared memory for this `T` and `ID`. It is for raw generic
/// kernels, in which a `static` cannot depend on a type.
#[gpu_only]
#[inline(always)]
pub fn shared<T, const ID: usize>() -> *mut T {
    unsafe extern "C" {
        safe fn __cuda_builder_shared(
            size: usize,
            align: usize,
            id: usize,
            name: *const u8,
        ) -> *mut u8;
    }
    let slot = __cuda_builder_shared(
        const { size_of::<T>() },
        const { align_of::<T>() },
        ID,
        const { core::any::type_name::<T>().as_ptr() },
    );
    slot.cast()
}
