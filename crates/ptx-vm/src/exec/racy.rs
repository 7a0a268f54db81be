//! Reads and writes of memory that another host thread may be using.
//!
//! Blocks run on several host threads, and may store to one word: soundly, if they all set one flag,
//! or by a bug. With plain pointers, either would be undefined behaviour in this crate. So every
//! access to a kernel's memory is a relaxed atomic one. Rust has no atomic vectors, so with AVX
//! they are single instructions in assembly, which the compiler assumes nothing about.
//!
//! # Safety
//! Each function takes a place that is valid for its access, and aligned to the size of one number:
//! 1, 2, 4 or 8 bytes. An access that is aligned for a kernel is so for the host too.

use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::column::{CHUNK, Element};

/// What a chunk of lanes moves, when each has a vector of `N`.
pub(super) type Chunk<T, const N: usize> = [[T; N]; CHUNK];

#[inline(always)]
pub(super) unsafe fn read(from: *mut u8, size: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1 => (*from.cast::<AtomicU8>()).load(Relaxed).into(),
            2 => (*from.cast::<AtomicU16>()).load(Relaxed).into(),
            4 => (*from.cast::<AtomicU32>()).load(Relaxed).into(),
            _ => (*from.cast::<AtomicU64>()).load(Relaxed),
        }
    }
}

#[inline(always)]
pub(super) unsafe fn write(to: *mut u8, size: usize, value: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            1 => AtomicU8::from_ptr(to).store(value as u8, Relaxed),
            2 => AtomicU16::from_ptr(to.cast()).store(value as u16, Relaxed),
            4 => AtomicU32::from_ptr(to.cast()).store(value as u32, Relaxed),
            _ => AtomicU64::from_ptr(to.cast()).store(value, Relaxed),
        }
    }
}

/// Applies `f` to a number of at least 2 bytes in one step, and gives its old value.
#[inline(always)]
pub(super) unsafe fn update(at: *mut u8, size: usize, f: impl Fn(u64) -> u64) -> u64 {
    let (short, word) = (|old: u16| f(old.into()) as u16, |old: u32| f(old.into()) as u32);
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            2 => AtomicU16::from_ptr(at.cast()).update(Relaxed, Relaxed, short).into(),
            4 => AtomicU32::from_ptr(at.cast()).update(Relaxed, Relaxed, word).into(),
            _ => AtomicU64::from_ptr(at.cast()).update(Relaxed, Relaxed, &f),
        }
    }
}

/// `has_avx` must be true of the CPU.
#[inline(always)]
pub(super) unsafe fn read_chunk<T: Element, const N: usize>(
    from: *mut u8,
    has_avx: bool,
) -> Chunk<T, N> {
    let mut chunk = [[T::from_word(0); N]; CHUNK];
    let (to, size) = (chunk.as_flattened_mut(), size_of::<T>());
    // SAFETY: the caller's promise, and a chunk is a multiple of 16 bytes.
    unsafe {
        match has_avx {
            #[cfg(target_arch = "x86_64")]
            true => avx::read(from, to.as_mut_ptr().cast(), size_of_val(to)),
            _ => (0..to.len()).for_each(|i| to[i] = T::from_word(read(from.add(i * size), size))),
        }
    }
    chunk
}

/// As [`read_chunk`].
#[inline(always)]
pub(super) unsafe fn write_chunk<T: Element, const N: usize>(
    to: *mut u8,
    chunk: Chunk<T, N>,
    has_avx: bool,
) {
    let (from, size) = (chunk.as_flattened(), size_of::<T>());
    // SAFETY: as in `read_chunk`.
    unsafe {
        match has_avx {
            #[cfg(target_arch = "x86_64")]
            true => avx::write(from.as_ptr().cast(), to, size_of_val(from)),
            _ => (0..from.len()).for_each(|i| write(to.add(i * size), size, from[i].word())),
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx {
    use std::arch::asm;
    use std::arch::x86_64::{__m128i, __m256i};

    macro_rules! load {
        ($text:literal, $class:ident $ty:ty, $from:expr) => {{
            let value: $ty;
            asm!($text, lateout($class) value, in(reg) $from, options(nostack, readonly, preserves_flags));
            value
        }};
    }

    macro_rules! store {
        ($text:literal, $class:ident $value:expr, $to:expr) => {
            asm!($text, in($class) $value, in(reg) $to, options(nostack, preserves_flags))
        };
    }

    /// Copies 16 bytes or a multiple of 32, into memory that no other thread uses.
    #[inline]
    #[target_feature(enable = "avx")]
    pub(super) unsafe fn read(from: *const u8, to: *mut u8, size: usize) {
        // SAFETY: the caller's ranges have `size` bytes.
        unsafe {
            if size == 16 {
                to.cast::<__m128i>()
                    .write_unaligned(load!("vmovdqu {0}, [{1}]", xmm_reg __m128i, from));
            }
            for i in 0..size / 32 {
                let value = load!("vmovdqu {0}, [{1}]", ymm_reg __m256i, from.add(32 * i));
                to.cast::<__m256i>().add(i).write_unaligned(value);
            }
        }
    }

    /// As [`read`], out of such memory.
    #[inline]
    #[target_feature(enable = "avx")]
    pub(super) unsafe fn write(from: *const u8, to: *mut u8, size: usize) {
        // SAFETY: the caller's ranges have `size` bytes.
        unsafe {
            if size == 16 {
                store!("vmovdqu [{1}], {0}", xmm_reg from.cast::<__m128i>().read_unaligned(), to);
            }
            for i in 0..size / 32 {
                let value = from.cast::<__m256i>().add(i).read_unaligned();
                store!("vmovdqu [{1}], {0}", ymm_reg value, to.add(32 * i));
            }
        }
    }
}
