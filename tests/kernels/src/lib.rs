//! The fixtures' PTX. It is embedded, so the test binary can be carried to a machine with a GPU.

/// The kernels of `gpu/`.
pub const KERNELS: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// The kernel of `panics/`, built as usual: a panic is a trap.
pub const TRAPS: &str = include_str!(concat!(env!("OUT_DIR"), "/traps.ptx"));

/// The kernel of `panics/`, built with panic messages.
pub const MESSAGES: &str = include_str!(concat!(env!("OUT_DIR"), "/messages.ptx"));
