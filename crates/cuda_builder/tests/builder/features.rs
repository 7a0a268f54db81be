//! The host and the GPU get the same features, or the build fails.

use crate::project::{DEPENDS, Project, Run};

/// The kernel stores 1000, plus 1 with `kernels/x`, plus 10 with `types/long`.
fn project(name: &str) -> Project {
    let project = Project::new(name);
    project.library("extra", "", "pub const TEN: u32 = 10;");
    project.library("hosted", "[features]\ndefault = ['std']\nstd = []", "extern crate std;");
    project.library(
        "types",
        "[dependencies]
        extra = { path = '../extra', optional = true }
        hosted = { path = '../hosted', optional = true }
        [features]\nlong = ['dep:extra']\nfiles = ['dep:hosted']\nstd = []",
        r#"#[cfg(feature = "long")] pub use extra::TEN as N;
        #[cfg(not(feature = "long"))] pub const N: u32 = 0;"#,
    );
    project.kernel_manifest("types = { path = '../types' }\n[features]\nx = []");
    project.kernels(
        r#"pub const N: u32 = 1000 + cfg!(feature = "x") as u32 + types::N;
        #[kernel] pub unsafe fn store(out: *mut u32) { unsafe { *out = N } }"#,
    );
    project.write(
        "src/main.rs",
        r#"fn main() {
            let ptx = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
            assert!(ptx.contains(&format!(" {};", kernels::N)));
            println!("{}\n{}", env!("OUT_DIR"), kernels::N);
        }"#,
    );
    project
}

#[track_caller]
fn assert_refused(run: &Run, feature: &str) {
    run.fails_with(&[&format!("`{feature}` is on for the host and off for the GPU"), "help: "]);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_feature_from_the_command_line_reaches_both_or_fails() {
    let project = project("features-command");
    let features = "[features]\nall = ['kernels/x', 'types/long', 'types/files']";
    project.host_manifest(&format!("{DEPENDS}\ntypes = {{ path = 'types' }}\n{features}"));
    assert_eq!(project.cargo("run --all-features").ptx(), "1011\n");
    let plain = project.run();
    assert_eq!(plain.ptx(), "1000\n");
    // Cargo has compiled both the build script and the host's kernels for these already.
    assert_refused(&project.cargo("build -F kernels/x,types/long,types/files"), "kernels/x");
    assert_refused(&project.cargo("check -F types/long"), "types/long");
    assert_eq!(project.cargo("run -F types/std").ptx(), "1000\n");

    plain.commit();
    assert_refused(&project.without_compiler("build -F kernels/x"), "kernels/x");

    // A library starts before its dependencies have finished, and a `cdylib` has no hash.
    project.write("src/lib.rs", "pub use kernels::N;");
    assert_refused(&project.cargo("build --lib -F types/long"), "types/long");
    project.append("kernels/Cargo.toml", "[lib]\ncrate-type = ['cdylib', 'rlib']");
    assert_refused(&project.cargo("build -F kernels/x"), "kernels/x");
    assert_eq!(project.run().ptx(), "1000\n");
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_feature_from_a_member_or_a_test_fails_only_the_builds_that_have_it() {
    let project = project("features-workspace");
    let long = "[dependencies]\ntypes = { path = '../types', features = ['long'] }";
    project.library("other", long, "");
    let tests = "[dev-dependencies]\nkernels = { path = 'kernels', features = ['x'] }";
    project.host_manifest(&format!("{DEPENDS}\n{tests}"));
    project.replace("Cargo.toml", "members = [", "members = ['other', ");
    let run = project.run();
    assert!(run.ptx() == "1000\n" && !run.stderr.contains("warning"), "{}", run.stderr);
    assert_refused(&project.cargo("build --workspace"), "types/long");
    assert_refused(&project.cargo("test --no-run"), "kernels/x");
    project.options(r#".build_args(&["--features=x"])"#).cargo("test --no-run").success();

    project.append("kernels/Cargo.toml", "default = ['x']");
    project.host_manifest(&tests.replace("features = ['x']", "default-features = false"));
    let run = project.options("").cargo("test --no-run");
    run.fails_with(&["`kernels/x` is on for the GPU and off for the host"]);
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_downloaded_crates_feature_must_be_on_for_both() {
    let project = project("features-downloaded");
    project.library(
        "vendor/far",
        "[features]\nwide = []\nzstd = []\nno_std = []\nstd = []\nio = ['std']",
        "",
    );
    let far = |features: &str| project.download("far", features);
    let kernels = project.read("kernels/Cargo.toml");
    let set = |for_kernels: &str, for_host: &str| {
        let line = format!("{}\n[features]", far(for_kernels));
        project.write("kernels/Cargo.toml", &kernels.replace("[features]", &line));
        project.host_manifest(&format!("{DEPENDS}\n{}", far(for_host)))
    };
    set("", "'io'").run().success();
    for feature in ["far/wide", "far/zstd", "far/no_std"] {
        assert_refused(&project.cargo(&format!("build -F {feature}")), feature);
    }
    assert_refused(&set("", "'wide'").run(), "far/wide");
    set("'wide'", "'wide'").run().success();

    // What another downloaded crate turns on is its own affair, also behind one of our features.
    project.library("vendor/near", &format!("[dependencies]\n{}", far("'wide'")), "");
    let near = project.download("near", "").replace(" }", ", optional = true }");
    set("", "").host_manifest(&format!("{DEPENDS}\n{}\n{near}", far("")));
    project.cargo("run -F near").success();
}
