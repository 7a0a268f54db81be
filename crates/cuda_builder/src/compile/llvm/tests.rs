use super::*;

pub fn with_llvm(name: &str, test: impl FnOnce(&Llvm)) {
    let compiler = Compiler::find().unwrap().expect("the compiler is installed");
    let dir = std::env::temp_dir().join(format!("cuda_builder-{name}-{}", std::process::id()));
    test(&Llvm { compiler: &compiler, dir: &dir, arch: NvvmArch::default() });
    std::fs::remove_dir_all(dir).unwrap();
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn an_abort_of_opt_or_llc_names_the_kernel() {
    let module = Module::parse(include_str!("../../../tests/passes/aborts.txt")).unwrap();
    with_llvm("aborts", |llvm| {
        let opt = llvm.opt("input", "function(trigger-crash-function)", &[], &module).err();
        for (tool, error) in [("opt", opt), ("llc", llvm.llc("input", &[], &module).err())] {
            let message = error.unwrap().to_string();
            let start =
                format!("LLVM's `{tool}` cannot compile `a::b`, which the kernel `guilty` uses\n");
            assert!(message.starts_with(&start) && !message.contains("Stack dump"), "{message}");
        }
    });
}
