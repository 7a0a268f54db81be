//! For each kind of finding, a buggy program and its correct form, the control, in plain cust.
//!
//! Each runs in a process of its own, and what the buggy one prints is compared with a file in
//! `snapshots/`. `UPDATE_EXPECT=1 cargo test --test findings` rewrites those files.

/// Defines a test of a program, which is told whether to be the control.
macro_rules! finding {
    ($name:ident, $checks:ident, $program:expr) => {
        #[test]
        #[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
        fn $name() {
            crate::child::check_finding(stringify!($name), crate::child::Checks::$checks, $program);
        }
    };
}

/// `gpu.kernel(grid, block)(arguments)` launches on the first stream, and waits.
macro_rules! run {
    ($gpu:ident.$kernel:ident($grid:expr, $block:expr)($($arg:expr),*)) => {
        queue!($gpu.$kernel($grid, $block, 0, $gpu.streams[0])($($arg),*))
            .and_then(|()| $gpu.streams[0].synchronize())
    };
}

/// `gpu.kernel(grid, block, shared bytes, stream)(arguments)` launches, and does not wait.
macro_rules! queue {
    ($gpu:ident.$kernel:ident($grid:expr, $block:expr, $shared:expr, $stream:expr)($($arg:expr),*)) => {{
        let kernel = $gpu.module.get_function(stringify!($kernel))?;
        crate::child::launch(&$stream, &kernel, ($grid, $block, $shared), &[$($arg.bits()),*])
    }};
}

mod child;
mod driver;
mod memory;
mod profile;
mod progress;
mod races;
mod sound;
mod streams;
mod tensor;

// Defines the `cu*` symbols that cust calls.
use driver_loader as _;
