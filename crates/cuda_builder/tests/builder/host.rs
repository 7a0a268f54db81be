//! A program that also depends on its kernel crate, which is then compiled twice.

use crate::project::{DEPENDS, Project, STORE};

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn the_hosts_features_reach_the_gpu() {
    let project = Project::new("host-features");
    project.library(
        "types",
        "[features]\ndefault = ['std']\nstd = []\nlong = []",
        r#"#[cfg(feature = "std")] extern crate std;
        pub type Pair<T> = [T; if cfg!(feature = "long") { 3 } else { 2 }];"#,
    );
    project.kernel_manifest("types = { path = '../types', default-features = false }\n[features]\ndouble = []\nbad = []");
    project.kernels(
        r#"#[cfg(feature = "double")] type Real = f64;
        #[cfg(not(feature = "double"))] type Real = f32;
        #[cfg(all(feature = "bad", target_os = "cuda"))] extern crate std;
        #[kernel] pub unsafe fn square(_: &[types::Pair<Real>]) {}"#,
    );
    let signature = |rest: &str, arguments: &str| {
        let run = project.host_manifest(rest).cargo(arguments);
        let mut lines = run.ptx().lines();
        lines.find_map(|it| it.strip_prefix("// .signature square 0 16 8 ")).unwrap().to_owned()
    };
    let with = |feature: &str| DEPENDS.replace(" }", &format!(", features = ['{feature}'] }}"));
    assert_eq!(signature(DEPENDS, "run"), "8 4 &[[f32; 2]]");
    assert_eq!(signature(&with("double"), "run"), "16 8 &[[f64; 2]]");
    let forwards =
        format!("{DEPENDS}\ntypes = {{ path = 'types' }}\n[features]\nmore = ['types/long']");
    assert_eq!(signature(&forwards, "run -F more"), "12 4 &[[f32; 3]]");

    project.host_manifest(&with("bad")).run().fails_with(&["the host's features: `kernels/bad`"]);
    project.options(r#".build_args(&["--no-default-features"])"#).run().success();
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_shared_helper_links_on_the_host_with_no_warning() {
    let project = Project::new("host-maths");
    project.host_manifest(DEPENDS).write(
        "kernels/src/lib.rs",
        "use cuda_std::{FloatExt, GpuFloat, intrinsics, kernel};
        pub fn helper(x: f32) -> f32 { x.sqrt() + unsafe { intrinsics::fast_expf(x) } + x.error_function() }
        #[kernel] pub unsafe fn apply(x: *mut f32) { unsafe { *x = helper(*x) } }",
    );
    project.write(
        "src/main.rs",
        "fn main() { assert!((kernels::helper(1.0) - 4.560_983).abs() < 1e-5) }",
    );
    let run = project.run();
    assert!(!run.success().stderr.contains("warning"), "{}", run.stderr);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn an_error_is_printed_once() {
    let project = Project::new("host-errors");
    project.host_manifest(DEPENDS).run().success();
    for condition in ["", "#[cfg(target_os = \"cuda\")]"] {
        let run = project.kernels(&format!("{STORE} {condition} const X: u32 = 1.5;")).run();
        assert_eq!(run.fails_with(&[]).stderr.matches("error[E0308]").count(), 1, "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_cuda_std_of_another_kind_gets_the_fix() {
    let project = Project::new("other-cuda-std");
    project.kernels(&format!("use cuda_std::glam::Vec3;\n{STORE}"));
    project.run().fails_with(&[r#"cuda_std_macros = { version = "0.2", features = ["glam"] }"#]);

    project.library("fork/cuda_std", "", "");
    project.replace("kernels/Cargo.toml", "'=0.2.2'", "{ path = '../fork/cuda_std' }");
    project.run().fails_with(&["comes from", r#"write `cuda_std = "=0.2.2"`"#]);
}
