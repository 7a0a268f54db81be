//! The maths that kernels need and `cuda_std` lacks: `rsqrt`, `mul_add` of 16-bit floats, and
//! packed pairs of those.
//!
//! Users name this crate.
//!
//! ```
//! use cuda_maths::{F16x2, Rsqrt};
//! use cuda_std::f16;
//!
//! assert_eq!(16.0_f32.rsqrt(), 0.25);
//!
//! // On a GPU, one instruction multiplies both halves.
//! let pair = F16x2::from([2.0, 3.0].map(f16::from_f32));
//! assert_eq!((pair * pair).to_array().map(f16::to_f32), [4.0, 9.0]);
//! ```
//!
//! # Invariants
//!
//! - Everything here runs on the host too.
//! - 16-bit arithmetic is correctly rounded, and so gives the same numbers on both. The last bits of
//!   `rsqrt` may differ.

#![no_std]
#![allow(unexpected_cfgs, reason = "the builder sets `compute_80`, which rustc does not know")]
#![cfg_attr(target_os = "cuda", feature(asm_experimental_arch))]

mod fused;
mod pairs;

pub use fused::MulAdd;
pub use pairs::{Bf16x2, F16x2};

/// The result of one instruction, whose operands are all in registers of one class.
#[cfg(target_os = "cuda")]
macro_rules! instruction {
    ($opcode:expr, $class:ident: $($operand:expr),*) => {{
        let result;
        // SAFETY: arithmetic touches only its operands.
        unsafe {
            core::arch::asm!(
                concat!($opcode, " {}", $(crate::instruction!(@placeholder $operand),)* ";"),
                out($class) result, $(in($class) $operand,)* options(pure, nomem, nostack),
            );
        }
        result
    }};
    (@placeholder $operand:expr) => { ", {}" };
}
#[cfg(target_os = "cuda")]
use instruction;

/// The reciprocal of a square root, as one operation.
pub trait Rsqrt {
    /// `1 / √self`, within two ulps. It costs far less than a square root and a division.
    #[must_use]
    fn rsqrt(self) -> Self;
}

macro_rules! rsqrt {
    ($($float:ident $intrinsic:ident),*) => {$(
        impl Rsqrt for $float {
            #[inline]
            fn rsqrt(self) -> Self {
                #[cfg(target_os = "cuda")]
                // SAFETY: it is defined for every argument.
                return unsafe { cuda_std::intrinsics::$intrinsic(self) };
                #[cfg(not(target_os = "cuda"))]
                return cuda_std::GpuFloat::sqrt(self).recip();
            }
        }
    )*};
}

rsqrt!(f32 rsqrtf, f64 rsqrt);
