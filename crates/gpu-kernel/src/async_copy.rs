//! Copies from global to shared memory that go on while the thread computes. They need sm_80.
//!
//! A thread [`start`]s copies, and [`commit`]s them as a group. It may read what it copied once it has
//! [`wait`]ed for the group. Another thread may read it after a barrier that follows that wait.

#[cfg(target_os = "cuda")]
use core::arch::asm;

use cuda_std::gpu_only;

use crate::View;
use crate::layout::padded;

impl<T, const N: usize> View<'_, T, N> {
    /// Where an element is, for raw code to copy from. The index is not checked: past the end of an axis,
    /// the addresses go on in the same steps.
    #[inline(always)]
    pub fn address(&self, index: [usize; N]) -> *const T {
        self.first.wrapping_offset(self.layout.offset(padded(index, 0)))
    }
}

/// Starts to copy a `T` of 4, 8 or 16 bytes. With no source, it writes zeros.
///
/// # Safety
/// `to` is in shared memory, and `from` is in global memory. Both are aligned to the size of `T`. Until
/// the wait, nothing uses `to` or writes `from`.
#[inline(always)]
pub unsafe fn start<T>(to: *mut T, from: Option<*const T>) {
    const { assert!(matches!(size_of::<T>(), 4 | 8 | 16), "an async copy moves 4, 8 or 16 bytes") };
    let (bytes, from) = from.map_or((0, 0), |from| (size_of::<T>() as u32, from as u64));
    // SAFETY: the caller's promise.
    unsafe { copy::<T>(crate::address::shared_address(to), from, bytes) }
}

#[gpu_only]
#[inline(always)]
unsafe fn copy<T>(to: u32, from: u64, bytes: u32) {
    macro_rules! copy {
        ($cache:literal, $size:literal) => {
            asm!(
                concat!("cp.async.", $cache, ".shared.global [{}], [{}], ", $size, ", {};"),
                in(reg32) to, in(reg64) from, in(reg32) bytes,
                options(nostack),
            )
        };
    }
    // SAFETY: the caller's promise. A global address is the same as its generic one.
    unsafe {
        match size_of::<T>() {
            4 => copy!("ca", 4),
            8 => copy!("ca", 8),
            // Only this size can go round the L1 cache.
            _ => copy!("cg", 16),
        }
    }
}

/// Makes a group of the copies that this thread has started since its last group.
#[gpu_only]
#[inline(always)]
pub fn commit() {
    // SAFETY: it has no effect on memory of its own.
    unsafe { asm!("cp.async.commit_group;", options(nostack)) }
}

/// Waits for all of this thread's groups but the last `PENDING`.
#[gpu_only]
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    // SAFETY: it only completes copies whose callers have made their promises.
    unsafe { asm!("cp.async.wait_group {};", const PENDING, options(nostack)) }
}
