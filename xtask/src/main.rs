//! Project chores, run as `cargo xtask <command>`.

fn main() {}
