//! What is known of addresses.

/// What a safe kernel's buffers of `T` are aligned to. It lets `[f32; 4]` move in one instruction.
pub const fn alignment<T>() -> usize {
    let wide = 1 << (size_of::<T>() | 16).trailing_zeros();
    if wide > align_of::<T>() { wide } else { align_of::<T>() }
}

/// # Safety
/// The launch has checked the address's [`alignment`].
#[inline(always)]
pub unsafe fn assume_aligned<T>(start: *const T) {
    if const { alignment::<T>() > align_of::<T>() } {
        // SAFETY: the caller's promise.
        unsafe { core::hint::assert_unchecked(start.addr().is_multiple_of(alignment::<T>())) };
    }
}

/// The address of an element. To know that it is not null spares a test of each `Option` that holds it.
///
/// # Safety
/// The element is in the same buffer as `first`.
#[inline(always)]
pub(crate) unsafe fn element<T>(first: *const T, offset: isize) -> *mut T {
    // SAFETY: the caller's promise.
    unsafe {
        let element = first.offset(offset);
        core::hint::assert_unchecked(!element.is_null());
        element.cast_mut()
    }
}

/// The 32-bit address by which instructions for shared memory know `pointer`. Unlike a `cvta` in
/// `asm!`, the optimiser sees through it, and works out most of an address before the loop.
#[cuda_std::gpu_only]
#[inline(always)]
pub(crate) fn shared_address<T>(pointer: *const T) -> u32 {
    unsafe extern "C" {
        safe fn __cuda_builder_shared_address(pointer: *const u8) -> u32;
    }
    __cuda_builder_shared_address(pointer.cast())
}
