//! Elements that any thread may read or write, with no atomic operation.

#[cfg(target_os = "cuda")]
use core::arch::asm;
use core::cell::UnsafeCell;

use cuda_std::gpu_only;
use plain_data::Plain;

/// An element that any thread may read or write. A kernel takes `&[Scatter<T>]`, and the host passes a
/// `&mut buffer` of `T`. `T` is a number, or other plain data of 1, 2, 4 or 8 bytes that is aligned to
/// its size.
///
/// Each access is one load or store, with no fence. Of several threads that set one element, one wins.
/// A thread that reads it meanwhile gets the old value or a new one.
#[derive(Debug)]
#[repr(transparent)]
pub struct Scatter<T>(UnsafeCell<T>);

// SAFETY: every access is relaxed and whole, so none is a data race.
unsafe impl<T: Plain> Sync for Scatter<T> {}

impl<T: Plain> Scatter<T> {
    const BYTES: usize = {
        assert!(
            size_of::<T>() == align_of::<T>() && size_of::<T>() <= 8,
            "a `Scatter` holds 1, 2, 4 or 8 bytes, aligned to their size, so that one store sets them all"
        );
        size_of::<T>()
    };

    /// Reads it.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the address is of an aligned `T`. Its bytes come first in the word, and any are a `T`.
        unsafe { core::mem::transmute_copy(&load(self.0.get().cast(), Self::BYTES)) }
    }

    /// Writes it.
    #[inline(always)]
    pub fn set(&self, value: T) {
        let mut word = 0_u64;
        // SAFETY: the value fits in the word, and the address is of an aligned `T`.
        unsafe {
            (&raw mut word).cast::<T>().write(value);
            store(self.0.get().cast(), Self::BYTES, word);
        }
    }
}

/// The address by which instructions for global memory know a buffer's element, as every `Scatter` is.
#[cfg(target_os = "cuda")]
#[inline(always)]
fn in_global(generic: *const u8) -> u64 {
    let global;
    // SAFETY: it only computes.
    unsafe {
        asm!("cvta.to.global.u64 {}, {};", out(reg64) global, in(reg64) generic, options(pure, nomem, nostack))
    };
    global
}

/// Rust's own atomics have the whole system for their scope, and these have the device.
macro_rules! accesses {
    ($($bytes:pat, $type:literal, $integer:ty, $register:ident;)*) => {
        #[gpu_only]
        #[inline(always)]
        unsafe fn load(address: *const u8, bytes: usize) -> u64 {
            match bytes {$(
                $bytes => {
                    let value: $integer;
                    // SAFETY: the caller gives an aligned address of so many bytes.
                    unsafe {
                        asm!(
                            concat!("ld.relaxed.gpu.global.", $type, " {}, [{}];"),
                            out($register) value, in(reg64) in_global(address), options(nostack),
                        );
                    }
                    value as u64
                }
            )*}
        }

        #[gpu_only]
        #[inline(always)]
        unsafe fn store(address: *mut u8, bytes: usize, value: u64) {
            match bytes {$(
                // SAFETY: as for `load`.
                $bytes => unsafe {
                    asm!(
                        concat!("st.relaxed.gpu.global.", $type, " [{}], {};"),
                        in(reg64) in_global(address), in($register) value as $integer, options(nostack),
                    );
                },
            )*}
        }
    };
}

accesses! {
    1, "u8", u16, reg16;
    2, "u16", u16, reg16;
    4, "u32", u32, reg32;
    _, "u64", u64, reg64;
}
