//! Questions about shared memory that the builder answers, once it has inlined a kernel's helpers.
//!
//! These bodies give answers that are always right, but slower.

/// Whether a tile may be read before the block has filled it.
#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn is_read_unfilled(_tile: *const u8) -> bool {
    true
}

/// Says that every slot of a tile is set by the next barrier.
#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn filled(_tile: *const u8) {}

/// Either answer, which is the same for the whole block. Calls that follow each other get different ones.
#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn takes_turns() -> bool {
    true
}
