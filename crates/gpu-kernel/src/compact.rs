//! What a kernel's compact form tells the builder about its numbers.
//!
//! The builder hides the first two functions from the optimiser, which would do everything in 64 bits.
//! Afterwards, it puts 32-bit arithmetic in their place.

/// In the compact form, every length, place and offset is below this. An offset that the builder has
/// moved a small constant out of still has 31 bits.
pub const COMPACT: usize = (1 << 31) - (1 << 24);

/// An offset that is less than [`COMPACT`] either way.
#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn offset(offset: isize) -> isize {
    offset
}

#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn low_half(number: usize) -> u32 {
    number as u32
}

/// A number that the optimiser knows to have 31 bits, so that one instruction can compare it.
///
/// # Safety
/// It is below [`COMPACT`].
#[inline(always)]
pub(crate) unsafe fn narrowed(number: u32) -> usize {
    // SAFETY: the caller's promise.
    unsafe { core::hint::assert_unchecked(number as i32 >= 0) };
    number as usize
}
