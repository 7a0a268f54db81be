//! The simulated driver, called directly. `tests/conformance` has its answers to edge cases, and
//! `tests/findings` the text of its findings.

#![allow(clippy::undocumented_unsafe_blocks, reason = "these are C programs, written in Rust")]

/// A call that must succeed. With `_` first, gives the result that it writes there.
macro_rules! ok {
    ($call:ident(_ $(, $arg:expr)*)) => {{
        let mut result = unsafe { std::mem::zeroed() };
        ok!($call(&mut result $(, $arg)*));
        result
    }};
    ($call:ident($($arg:expr),*)) => { fails!(CUDA_SUCCESS, $call($($arg),*)) };
}

/// A call that must return `$code`.
macro_rules! fails {
    ($code:expr, $call:ident($($arg:expr),*)) => {{
        #[allow(clippy::macro_metavars_in_unsafe)]
        let code = unsafe { $call($($arg),*) };
        assert_eq!(error_name(code), error_name($code), stringify!($call));
    }};
}

mod contexts;
mod fatbins;
mod graphs;
mod growth;
mod limits;
mod managed;
mod memory;
mod modules;
mod peers;
mod races;
mod settings;
mod streams;
mod support;
