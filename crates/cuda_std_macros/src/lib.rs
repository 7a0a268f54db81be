//! What `cuda_std` needs in order to work with LLVM's NVPTX target.
//!
//! Users only write this crate in a manifest, and reach its items through `cuda_std`.
//!
//! The published crate of this name speaks to a code generator that needs a 2021 nightly. This one
//! takes its place through `[patch.crates-io]`. `cuda_std` re-exports all that is public here, on
//! the host and on the GPU, so this is also the way to add to it.
//!
//! # Invariants
//!
//! - Its name and version stay those that `cuda_std` 0.2.2 asks for.
//! - A helper that calls `cuda_std::intrinsics` links on the host too. An intrinsic that has no
//!   counterpart on a CPU panics there.

#![no_std]

#[cfg(not(target_os = "cuda"))]
mod host_intrinsics;

#[cfg(feature = "glam")]
pub use glam;
pub use gpu_macros::{address_space, externally_visible, gpu_only, kernel};

/// As the first statement of a loop, has it unrolled: `unroll!()` fully, `unroll!(4)` four times,
/// and `unroll!(1)` not at all. It does nothing on the host.
#[macro_export]
macro_rules! unroll {
    () => {
        $crate::unroll!(0)
    };
    ($times:expr) => {{
        #[cfg(target_os = "cuda")]
        {
            unsafe extern "C" {
                safe fn __cuda_builder_unroll(times: u32);
            }
            __cuda_builder_unroll(const { $times as u32 });
        }
        #[cfg(not(target_os = "cuda"))]
        let _ = $times;
    }};
}
