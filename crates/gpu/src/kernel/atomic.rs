//! The atomic types that kernels take, and the value types that buffers hold for them.

use std::sync::atomic as core_atomic;

use cuda_std::atomic as float_atomic;

/// A type that threads change through a shared reference. A buffer holds it as its value type:
/// a `&[AtomicU32]` parameter takes a `&mut Buffer<u32>`.
///
/// # Safety
/// `Self` and `Value` have the same size and the same valid values.
pub unsafe trait Atomic {
    /// The type of its value.
    type Value: Copy;
}

macro_rules! atomics {
    ($module:ident: $($atomic:ident $value:ty,)*) => {$(
        // SAFETY: the atomic is a cell around its value type.
        unsafe impl Atomic for $module::$atomic {
            type Value = $value;
        }
    )*};
}

atomics! {
    core_atomic:
    AtomicBool bool,
    AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize,
    AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize,
}

atomics! {
    float_atomic:
    AtomicF32 f32, BlockAtomicF32 f32, SystemAtomicF32 f32,
    AtomicF64 f64, BlockAtomicF64 f64, SystemAtomicF64 f64,
}

// SAFETY: a device address has 64 bits, and any will do for a raw pointer.
unsafe impl<T> Atomic for core_atomic::AtomicPtr<T> {
    type Value = u64;
}

// SAFETY: it is a cell around its value type.
unsafe impl<T: crate::Plain> Atomic for gpu_kernel::Scatter<T> {
    type Value = T;
}

// SAFETY: arrays have no padding.
unsafe impl<A: Atomic, const N: usize> Atomic for [A; N] {
    type Value = [A::Value; N];
}
