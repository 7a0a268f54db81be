//! What a kernel's compact form may take for granted.

/// `general`, which a launch of the compact form has checked to be the same as `compact`.
///
/// The builder hides this function from the optimiser, and then gives each form its own value.
#[inline(always)]
#[cfg_attr(target_os = "cuda", rustc_no_mir_inline)]
pub(crate) fn by_form(general: usize, compact: usize) -> usize {
    let _ = compact;
    general
}
