//! The integration tests: one body for the GPU and the simulator.
//!
//! `GPU_BACKEND=cuda` demands the GPU. Tests of the simulator's own switches always use the
//! simulator. This binary needs only the `host` program, which `HOST_BIN` may name.

mod examples;
mod library;
mod program;
mod support;
