//! The builder as a part of the user's cargo build.

use std::fs;
use std::path::Path;

use crate::project::{KERNELS, Project, STORE, assemble, repository};

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_compile_error_reads_like_any_other() {
    let project = Project::new("error");
    project
        .kernels("#[kernel]\npub unsafe fn wrong(out: *mut u32) {\n    unsafe { *out = 1.5 }\n}");
    let run = project.run();
    run.fails_with(&[
        "error[E0308]: mismatched types",
        "--> kernels/src/lib.rs:4:21",
        "^^^ expected `u32`, found floating-point number",
    ]);
    assert!(!run.stderr.contains("warning"), "cuda_std's warnings show:\n{}", run.stderr);

    // Once the error is gone it builds, also where the target folder is a relative path.
    let target = format!("../targets/{}", project.target);
    let run = project.kernels(STORE).cargo_with("run", &[("CARGO_TARGET_DIR", &target)]);
    assert!(run.ptx().contains(" 1234;"));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn each_kind_of_edit_rebuilds_the_ptx_and_no_edit_rebuilds_nothing() {
    let project = Project::new("edits");
    project.kernel_manifest("helper = { path = '../helper' }");
    project.library("helper", "", "pub const VALUE: u32 = 1001;");
    project.write("kernels/src/my module.rs", "pub const VALUE: u32 = 1002;");
    project.write("kernels/value.txt", "1003");
    project.kernels(
        r#"#[path = "my module.rs"] mod module;
        #[kernel]
        pub unsafe fn store(out: *mut [u32; 5]) {
            let length = option_env!("LENGTH").map_or(1005, |text| 2000 + text.len() as u32);
            unsafe { *out = [helper::VALUE, module::VALUE, include!("../value.txt"), 1004, length] }
        }"#,
    );
    let assert_quiet = || {
        let run = project.run();
        assert!(!run.success().stderr.contains("Compiling"), "{}", run.stderr);
    };
    assert!(project.run().ptx().contains(" 1005;"));
    assert_quiet();

    let edits = [
        ("helper/src/lib.rs", "1001", "2001"),
        ("kernels/src/my module.rs", "1002", "2002"),
        ("kernels/value.txt", "1003", "2003"),
        (KERNELS, "1004", "2004"),
    ];
    for (file, old, new) in edits {
        let run = project.replace(file, old, new).run();
        assert!(run.ptx().contains(new) && !run.ptx().contains(old), "{file}:\n{}", run.ptx());
    }
    project.write("kernels/notes.txt", "No kernel reads this.");
    assert_quiet();
    assert!(project.cargo_with("run", &[("LENGTH", "seventy")]).ptx().contains(" 2007;"));
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn clippy_passes_and_lints_the_kernels_once() {
    let project = Project::new("clippy");
    let clippy = || project.cargo("clippy --workspace -- -D warnings");
    clippy().fails_with(&["missing a `# Safety` section", "kernels/src/lib.rs:3"]);
    project.kernels(&format!("/// # Safety\n/// `out` is valid.\n{STORE}"));
    let run = clippy();
    assert!(!run.success().stderr.contains("warning"), "{}", run.stderr);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn the_hosts_flags_and_profile_do_not_reach_the_kernels() {
    let project = Project::new("flags");
    project.kernels("#[kernel] pub unsafe fn add(out: *mut u32) { unsafe { *out += 1234 } }");
    let plain = project.run();
    let flags = "-C target-cpu=native -C overflow-checks=on -C panic=abort -D warnings";
    let release = "[profile.release]\nopt-level = 0\noverflow-checks = true\npanic = 'abort'";
    project.write(".cargo/config.toml", &format!("build.rustflags = '{flags} --cfg=x'\n{release}"));
    // With a target named, cargo keeps the build script's dependencies as they are.
    let run = project.cargo_with("run --target host-tuple", &[("RUSTFLAGS", flags)]);
    assert_eq!(run.ptx(), plain.ptx());
}

/// Copies a folder, with a doc comment and a comment added at the top of each Rust module.
fn copy_with_comments(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_with_comments(&from, &to);
        } else {
            let text = fs::read_to_string(from).unwrap();
            let added = if text.starts_with("//!") { "//! More.\n// And more.\n" } else { "" };
            fs::write(to, added.to_owned() + &text).unwrap();
        }
    }
}

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn the_ptx_depends_neither_on_where_our_crates_are_nor_on_their_comments() {
    let (here, mut there) = (Project::new("here"), Project::new("some/other/place"));
    for name in ["crates/cuda_builder", "crates/gpu-macros", "crates/cuda_std_macros"] {
        copy_with_comments(&repository().join(name), &there.dir.join(name));
    }
    there.use_crates_in("crates".as_ref());
    let [here_run, there_run] = [&here, &there].map(|project| {
        // Helpers and tables have hashes in their names, and a message holds its file's path.
        project.write(
            "kernels/src/größe.rs",
            "static TABLE: [&str; 5] = [\"one\", \"two\", \"three\", \"four\", file!()];
            #[inline(never)]
            pub fn pick<T: From<u8>>(i: usize) -> T { TABLE[i].as_bytes()[i].into() }",
        );
        project.kernels(
            "extern crate alloc;
            #[path = \"größe.rs\"] mod size;
            #[kernel]
            pub unsafe fn mixed(i: usize, x: f32) {
                println!(\"{} {}\", size::pick::<u32>(i), size::pick::<u64>(i) + x.sin() as u64);
                // This is not inlined, so its code keeps the lines of `support`.
                core::hint::black_box(thread::thread_idx_x as fn() -> u32)();
            }",
        );
        project.run()
    });
    let code = |ptx: &str| String::from_iter(ptx.lines().filter(|it| !it.starts_with("\t.loc\t")));
    assert!(code(here_run.ptx()) == code(there_run.ptx()), "the two differ");
    assert!(here_run.ptx() != there_run.ptx(), "the comments have moved no line of `support`");
    let copy = here_run.fresh_copy().text;
    there.write("kernels/kernels.ptx", &copy);
    assert!(there_run.fresh_copy().text == copy, "`cargo xtask ptx --check` would fail");
    assert!(there.without_compiler("run").ptx() == here_run.ptx(), "the copy is not used");
    assemble(&here, here_run.ptx(), "sm_75");

    // Cargo keeps the builder that it compiled in the old folder.
    let renamed = there.dir.with_file_name("renamed");
    let _ = fs::remove_dir_all(&renamed);
    fs::rename(&there.dir, &renamed).unwrap();
    there.dir = renamed;
    assert!(there.kernels(STORE).run().ptx().contains(" 1234;"));

    let files = here_run.ptx().lines().filter(|line| line.starts_with("\t.file"));
    let mut paths = files.map(|line| line.split('"').nth(1).unwrap());
    let is_neutral =
        |path: &&str| ["kernels/src/", "/rust/", "/crates/"].iter().any(|to| path.starts_with(to));
    assert_eq!(paths.find(|path| !is_neutral(path)), None);
}

#[cfg(unix)]
#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn another_rust_gets_a_warning_that_names_the_tested_one() {
    use std::os::unix::fs::PermissionsExt;

    // It has all the tools, and compiles nothing.
    let project = Project::new("untested");
    let version = "release: 1.96.0\\ncommit-hash: 0\\nhost: any\\n";
    let answers = format!("-vV) printf '{version}';; --print=sysroot) echo sysroot;; *) exit 1");
    project.write("rustc", &format!("#!/bin/sh\ncase $1 in {answers}; esac\n"));
    fs::set_permissions(project.dir.join("rustc"), PermissionsExt::from_mode(0o755)).unwrap();
    for part in ["src/rust/library", "any/bin/opt", "any/bin/llc"] {
        project.write(&format!("sysroot/lib/rustlib/{part}"), "");
    }
    let choose = r#"{ unsafe { std::env::set_var("RUSTC", "./rustc") };"#;
    project.replace("build.rs", "{", choose);
    let run = project.cargo_with("run", &[("CUDA_BUILDER_TOOLS", "no-such-folder")]);
    run.fails_with(&["warning", "with Rust 1.96.0", "tested only with 1.95"]);
}
