//! Wrong usage, wrong PTX and unfit devices: each gets its exit status, its cause and its fix.

use crate::support::{Folder, assert_has};

#[test]
fn wrong_usage_exits_with_2() {
    for args in [
        "frobnicate",
        "add a.f32",
        "add a.f32 b.f32 -o c.f32 --shape 3y4",
        "add a.f32 b.f32 -o c.f32 --chunk 0",
        "--backend opencl",
        "--device -1",
        "streams --values 1,two",
        "pipeline --repeat 0",
        "pipeline --threshold nan",
        "bench --max-size 5parsecs",
    ] {
        Folder::new().run(args).failed(2, &["error"]);
    }
}

#[test]
fn a_kernel_that_subtracts_is_caught() {
    let folder = Folder::new();
    folder.write_wrong_ptx();
    let run = folder.run("--ptx sub.ptx").failed(1, &["differ"]);
    assert_has(&run.stdout, &["Result[0] = -1\n", "\n0 of 1048576 elements correct"]);
    assert_eq!(folder.run("streams --json --ptx sub.ptx").failed(1, &[]).json()["correct"], false);
    folder.run("bench --max-size 1KiB --ptx sub.ptx").failed(1, &["`tuned_add` is wrong"]);

    folder.write_raw("a.f32", &[0.0, 3.0]);
    let run = folder.run("add a.f32 a.f32 -o c.f32 --verify --ptx sub.ptx");
    run.failed(1, &["element 1 is wrong"]);
    assert_eq!(folder.list(), ["a.f32", "sub.ptx", "trap.ptx"]);
}

#[test]
fn files_that_are_not_our_ptx_are_refused() {
    let folder = Folder::new();
    folder.write("empty.ptx", "");
    folder.write("cubin.ptx", b"\x7fELF\0\0");
    folder.write("other.ptx", host::PTX.replace("vector_add", "vector_sum"));
    folder.run("--ptx gone.ptx").failed(1, &["gone.ptx", "No such file"]);
    folder.run("--ptx empty.ptx").failed(1, &["empty.ptx"]);
    folder.run("--ptx cubin.ptx").failed(1, &["cubin.ptx", "not PTX"]);
    folder.run("--ptx other.ptx").failed(1, &["no kernel `vector_add`"]);
}

/// The command fails with `parts`, and the doctor says the same.
fn both_explain(folder: &Folder, args: &str, variables: &[(&str, &str)], parts: &[&str]) {
    folder.simulate(args, variables).failed(1, parts);
    let doctor = folder.simulate(&format!("doctor {args}"), variables).failed(1, &["problem"]);
    assert_has(&doctor.stdout, parts);
    assert_has(&doctor.stdout, &["help:"]);
    let object = folder.simulate(&format!("doctor --json {args}"), variables).failed(1, &[]).json();
    assert_eq!(object["ok"], false);
}

#[test]
fn a_gpu_older_than_the_ptx() {
    let parts = ["built for sm_75", "older, sm_61", "JIT log", "build.rs"];
    both_explain(&Folder::new(), "", &[("CUDA_SIM_ARCH", "61")], &parts);
}

#[test]
fn a_driver_older_than_the_ptx() {
    let folder = Folder::new();
    let version = host::PTX.lines().find(|line| line.starts_with(".version")).expect("a version");
    folder.write("new.ptx", host::PTX.replace(version, ".version 8.7"));
    let parts = ["PTX ISA 8.7", "CUDA 11.4", "(222)", "JIT log", "update the NVIDIA driver"];
    both_explain(&folder, "--ptx new.ptx", &[("CUDA_SIM_DRIVER_VERSION", "11040")], &parts);
}

#[test]
fn a_kernel_that_faults() {
    let folder = Folder::new();
    folder.write_wrong_ptx();
    both_explain(&folder, "--ptx trap.ptx", &[], &["kernel `vector_add` faulted"]);
    let run = folder.run("--ptx trap.ptx").failed(1, &["vector_add"]);
    assert_eq!(run.stderr.matches("faulted").count(), 1, "{run}");
}

#[test]
fn a_device_that_is_too_small() {
    let folder = Folder::with_raw("a.f32", &vec![1.0; 1 << 19]);
    let (add, small) = ("add a.f32 a.f32 -o c.f32", [("CUDA_SIM_MEMORY", "3145728")]);
    let parts = ["out of device memory", "asked for 2 MiB", "with 1 MiB free", "--mode auto"];
    folder.simulate(&format!("{add} --mode blocking"), &small).failed(1, &parts);
    assert_eq!(folder.list(), ["a.f32"]);
    folder.simulate(add, &small).passed();
    assert_eq!(folder.read_raw("c.f32"), vec![2.0; 1 << 19]);
}

#[test]
fn cuda_never_falls_back() {
    let folder = Folder::new();
    let run = |args| folder.finish(&mut folder.command(args), &[("CUDA_VISIBLE_DEVICES", "")]);
    assert_eq!(run("streams --backend cuda").failed(1, &["no GPU", "help:"]).stdout, "");
    let auto = run("streams --backend auto --json").passed();
    assert_eq!(auto.json()["backend"], "sim");
    assert_has(&auto.stderr, &["note:", "runs on the simulator"]);
}
