//! Projects are made, updated, built and run as a user would. Each test is `cargo xtask rehearse`.

use std::process::Command;
use std::sync::Mutex;

/// They share a target folder, in which their programs have the same names.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

macro_rules! rehearsals {
    ($($name:ident: $arguments:literal,)*) => {$(
        #[test]
        #[ignore = "needs the kernel compiler and git's history: run `cargo xtask test`"]
        fn $name() {
            let _alone = ONE_AT_A_TIME.lock();
            let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
            let output = xtask.arg("rehearse").args($arguments.split(' ')).output().unwrap();
            let said = [output.stdout, output.stderr].concat();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
        }
    )*};
}

rehearsals! {
    the_first_kernel_works_as_written: "first-kernel",
    the_manuals_examples_run_in_a_new_project: "manual",
    the_starter_passes_its_own_tests: "starter",
    a_project_can_take_the_crates_from_git: "git",
    a_workspace_can_be_given_kernels: "add",
    a_project_of_099a20a_updates_and_runs: "update 099a20a",
    a_project_of_6e1c8dc_with_copies_updates_and_runs: "update 6e1c8dc",
    a_project_of_6e1c8dc_with_git_updates_and_runs: "update 6e1c8dc --git",
}
