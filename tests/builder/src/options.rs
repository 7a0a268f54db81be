//! Each option does what it says, or fails.

use cuda_builder::CudaBuilder;

use crate::project::{Project, assemble};

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn the_architecture_sets_the_target_and_the_kernels_cfg() {
    let project = Project::new("arch");
    project.kernels(
        r#"#[kernel] pub unsafe fn always(out: *mut u32) { unsafe { *out = thread::index() } }
        #[cfg(target_feature = "compute_80")] #[kernel] pub unsafe fn ampere() {}
        #[cfg(target_feature = "compute_100")] #[kernel] pub unsafe fn blackwell() {}"#,
    );
    for (calls, arch, entries) in
        [("", "sm_75", 1), (".arch(cuda_builder::NvvmArch::Compute90)", "sm_90", 2)]
    {
        let run = project.options(calls).run();
        assert!(run.ptx().contains(&format!("\n.target {arch}\n")), "{}", run.ptx());
        assert_eq!(run.ptx().matches(".entry ").count(), entries);
        assemble(&project, run.ptx(), arch);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn line_info_adds_only_lines() {
    let project = Project::new("lines");
    let (with, without) = (project.run(), project.options(".generate_line_info(false)").run());
    let (lines, code): (Vec<_>, Vec<_>) = (with.ptx().lines())
        .partition(|line| line.starts_with("\t.loc\t") || line.starts_with("\t.file\t"));
    assert!(lines.contains(&"\t.file\t1 \"kernels/src/lib.rs\""), "{lines:?}");
    assert_eq!(without.ptx().lines().collect::<Vec<_>>(), code);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn build_args_choose_features_in_a_crate_laid_out_for_upstream() {
    let project = Project::new("features");
    project.kernel_manifest(
        "[lib]\ncrate-type = ['cdylib', 'rlib']\n[features]\ndefault = ['a']\na = []\nb = []",
    );
    project.kernels(
        r#"#[cfg(feature = "a")] #[kernel] pub unsafe fn a() {}
        #[cfg(feature = "b")] #[kernel] pub unsafe fn b() {}"#,
    );
    let choices = [
        ("", [true, false]),
        (r#".build_args(&["--features", "b"])"#, [true, true]),
        (r#".build_args(&["--no-default-features", "--features=b"])"#, [false, true]),
        ("", [true, false]),
    ];
    for (calls, expected) in choices {
        let run = project.options(calls).run();
        assert_eq!([".entry a(", ".entry b("].map(|entry| run.ptx().contains(entry)), expected);
    }
    project.options(r#".build_args(&["-F", "missing"])"#).run().fails_with(&["`missing`"]);
}

#[test]
fn other_build_args_are_refused_by_name() {
    for argument in ["--release", "--features"] {
        let error = CudaBuilder::new(".").build_args(&[argument]).build().unwrap_err();
        assert!(error.to_string().contains(&format!("cannot honour `{argument}`")), "{error}");
    }
}

#[test]
fn a_wrong_path_is_named() {
    let error = CudaBuilder::new("../no-such-kernels").build().unwrap_err();
    assert!(error.to_string().contains("no kernel crate at ../no-such-kernels"), "{error}");
}
