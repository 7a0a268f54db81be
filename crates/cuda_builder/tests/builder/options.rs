//! Each option does what it says, or fails.

use cuda_builder::CudaBuilder;

use crate::project::{Project, Run, assemble};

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
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn the_final_module_is_written_even_when_nothing_is_compiled() {
    let project = Project::new("final-module");
    for name in ["first.ll", "second.ll"] {
        project.options(&format!(".final_module_path({name:?})")).run().success();
        assert!(project.read(name).contains("store i32 1234"), "{}", project.read(name));
    }
}

/// The text of one kernel.
fn entry<'a>(ptx: &'a str, kernel: &str) -> &'a str {
    ptx.split_once(&format!(".entry {kernel}(")).unwrap().1.split_once("\n}\n").unwrap().0
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn each_float_option_changes_only_its_own_instruction() {
    let options = [
        ("fma_contraction", "fma.rn"),
        ("fast_div", "div.full"),
        ("fast_sqrt", "sqrt.approx"),
        ("ftz", ".ftz"),
    ];
    let kernel = |name: &str, hint: &str| {
        let body = "unsafe { *out = [a * b + a, a / b, b.sqrt()] }";
        format!(
            "#[kernel({hint})] unsafe fn {name}(a: f32, b: f32, out: *mut [f32; 3]) {{ {body} }}\n"
        )
    };
    let found = |ptx: &str, name: &str| options.map(|(_, sign)| entry(ptx, name).contains(sign));
    let only = |option: &str| options.map(|(other, _)| other == option);

    let project = Project::new("floats");
    project.kernels(&(kernel("plain", "") + &options.map(|(it, _)| kernel(it, it)).concat()));
    let by_kernel = project.run();
    let options_hash =
        |run: &Run| run.fresh_copy().text.split_once(" options\n").unwrap().0.to_owned();
    let without = options_hash(&by_kernel);
    assert_eq!(found(by_kernel.ptx(), "plain"), [false; 4]);
    for (option, _) in options {
        assert_eq!(found(by_kernel.ptx(), option), only(option), "#[kernel({option})]");
        let by_crate = project.options(&format!(".{option}(true)")).run();
        assert_eq!(found(by_crate.ptx(), "plain"), only(option), ".{option}(true)");
        assert_ne!(options_hash(&by_crate), without, "the fingerprint lacks {option}");
    }
}

#[test]
#[ignore = "needs the kernel compiler and ptxas: run `cargo xtask test`"]
fn launch_bounds_and_unrolling_reach_the_ptx() {
    let project = Project::new("hints");
    let run = project
        .kernels(
            "const SIDE: usize = 16;
            #[kernel(max_threads = SIDE * 8, min_blocks = 2)] unsafe fn bounded() {}
            #[kernel(block_size = (SIDE, 4))] unsafe fn fixed() {}
            #[kernel(max_registers = 40)] unsafe fn lean() {}
            #[kernel] unsafe fn never(p: *mut u32) { for i in 0..4 { unroll!(1); p.write_volatile(i) } }
            #[kernel] unsafe fn fully(p: *mut u32) { for i in 0..500 { unroll!(); p.write_volatile(i) } }",
        )
        .run();
    let directives = [
        ("bounded", ".maxntid 128"),
        ("bounded", ".minnctapersm 2"),
        ("fixed", ".reqntid 16, 4"),
        ("lean", ".maxnreg 40"),
    ];
    for (kernel, directive) in directives {
        assert!(entry(run.ptx(), kernel).contains(directive), "{}", entry(run.ptx(), kernel));
    }
    let stores = |kernel| entry(run.ptx(), kernel).matches("st.volatile").count();
    assert_eq!([stores("never"), stores("fully")], [1, 500]);
    assemble(&project, run.ptx(), "sm_75");

    project
        .kernels("#[kernel(threads = 1)] unsafe fn k() {}")
        .run()
        .fails_with(&["takes `max_threads"]);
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
