use super::*;

/// Replaces the first `old` from the kernel's `.entry` on.
fn edit(ptx: &mut String, kernel: &str, old: &str, new: &str) {
    let entry = ptx.find(&format!(".entry {kernel}(")).unwrap();
    let at = entry + ptx[entry..].find(old).unwrap();
    ptx.replace_range(at..at + old.len(), new);
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn the_safe_add_costs_at_most_a_tenth_more_than_the_raw_one() {
    let (bin, root) = (setup::cuda_bin().unwrap(), crate::own_dir().join("../.."));
    for arch in ARCHS {
        let [safe, raw] = ["starter", "."].map(|project| {
            let ptx =
                fs::read_to_string(root.join(project).join("kernels-gpu/kernels.ptx")).unwrap();
            measure(&bin, &ptx, arch).unwrap()["vector_add"].instructions
        });
        assert!(10 * safe <= 11 * raw, "{safe} instructions against {raw} on {arch}");
    }
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn each_kind_of_regression_fails() {
    let bin = setup::cuda_bin().unwrap();
    let root = crate::own_dir().join("../..");
    let mut ptx = fs::read_to_string(root.join("kernels-gpu/kernels.ptx")).unwrap();
    let before_store = |code: &str| format!("{{ .reg .b32 x; .reg .b64 p; {code} }} st.global");
    let clock = "mov.u32 x, %clock; mov.u64 p, %clock64;";
    let local = ".local .align 4 .b8 t[4096]; and.b32 x, x, 4092; cvt.u64.u32 p, x; \
                 .reg .b64 q; mov.u64 q, t; add.u64 q, q, p; st.local.u32 [q], x; \
                 ld.local.u32 x, [t]; st.global.u32 [p], x;";
    edit(&mut ptx, "add_one", "st.global", &before_store(&"membar.gl; ".repeat(2)));
    edit(&mut ptx, "times_two", "st.global", &before_store(&format!("{clock} st.u32 [p], x;")));
    edit(&mut ptx, "square", "st.global", &before_store(&format!("{clock} {local}")));
    edit(&mut ptx, "count_above", "bar.sync", "bar.sync 1; bar.sync");
    edit(&mut ptx, "normalise", "\n)", ", .param .u32 extra\n)");
    let stores = ["st.global.v4.b32", "st.global.v2.b64"];
    let store = stores.into_iter().find(|store| ptx.contains(store)).unwrap();
    edit(&mut ptx, "tuned_add", store, "//");
    // Forty values are alive at once, in 24 registers.
    let each =
        |code: &str| -> String { (0..40).map(|n| code.replace('N', &n.to_string())).collect() };
    let (load, store) = ("ld.volatile.global.u32 vN, [p];", "st.volatile.global.u32 [p], vN;");
    let crowd = format!("{clock} .reg .b32 v<40>; {} {}", each(load), each(store));
    edit(&mut ptx, "tuned_add_x2", "st.global", &before_store(&crowd));
    edit(&mut ptx, "tuned_add_x2", "\n)", "\n) .maxnreg 24");
    (0..2).for_each(|_| edit(&mut ptx, "add_images", "ld.global.nc", "ld.global"));
    ptx += ".visible .entry newcomer() { ret; }\n";

    let error = compare(&bin, &ptx, Some(&root.join("kernels-gpu/twins.cu"))).unwrap().join("\n");
    for arch in ARCHS {
        for (kernel, miss) in [
            ("add_one", "instructions"),
            ("times_two", "generic"),
            ("square", "local"),
            ("count_above", "barriers"),
            ("normalise", "parameters"),
            ("tuned_add", "narrower"),
            ("tuned_add_x2", "spilled"),
            ("add_images", "read-only"),
            ("newcomer", "no baseline"),
        ] {
            let start = format!("{arch} {kernel}: ");
            let found = error.lines().any(|l| l.starts_with(&start) && l.contains(miss));
            assert!(found, "no {start}{miss} in: {error}");
        }
    }
    assert!(!error.contains("vector_add"), "{error}");
}
