//! The limits on input. Text past one of them is refused with an error that names it.

/// The longest text, in bytes.
pub const TEXT_BYTES: usize = 64 << 20;

/// The deepest nesting of scopes, initialisers and expressions, counted together.
pub const NESTING: usize = 64;

/// The largest variable or parameter, in bytes.
pub const VARIABLE_BYTES: u64 = 1 << 40;

/// The largest alignment, in bytes.
pub const ALIGNMENT: u64 = 1 << 24;

/// The most bytes that all of a module's initialisers may spell out or skip over.
pub const INITIALISED_BYTES: usize = 256 << 20;

/// The most instructions in a module.
pub const INSTRUCTIONS: usize = 1 << 22;

/// The most modifiers or operands of an instruction, and the most elements of a vector or list.
pub const OPERANDS: usize = 4096;
