//! The fixtures' PTX. It is embedded, so the test binary can be carried to a machine with a GPU.

/// The name and PTX of each module of `kernels/gpu`.
pub const FIXTURES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/fixtures.rs"));

/// The module `panics` again, built with panic messages.
pub const MESSAGES: &str = include_str!(concat!(env!("OUT_DIR"), "/panic_messages.ptx"));

/// The module `messages` again, built with debug checks.
pub const CHECKED: &str = include_str!(concat!(env!("OUT_DIR"), "/checked.ptx"));

/// The module `spread` again, built with debug checks.
pub const CHECKED_SPREAD: &str = include_str!(concat!(env!("OUT_DIR"), "/checked_spread.ptx"));

/// The module `halves` again, built for sm_80.
pub const HALVES_FOR_SM_80: &str = include_str!(concat!(env!("OUT_DIR"), "/halves_for_sm_80.ptx"));

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/released_manual.md"))]
mod released_manual {}
