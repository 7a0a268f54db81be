//! The `host` program, run as a user runs it.

mod add;
mod commands;
mod failures;
mod problems;
