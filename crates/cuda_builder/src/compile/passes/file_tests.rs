//! Runs each pass on `tests/passes/<name>.ll`, which has its input and, after `; AFTER`, its output.

use crate::compile::{Options, ir::Module, llvm, verify};

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn each_pass_gives_its_output_which_llvm_and_the_verifier_accept() {
    for pass in super::all() {
        let (name, options) = (pass.name, Options::default());
        let file = format!("{}/tests/passes/{name}.ll", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(file).unwrap();
        let (input, expected) = text.split_once("; AFTER").unwrap();
        let [input, expected] = [input, expected].map(|it| Module::parse(it).unwrap());
        let mut output = input.clone();
        super::run(std::slice::from_ref(pass), &mut output, options).unwrap();
        let text = output.to_string();
        assert!(text == expected.to_string() && text != input.to_string(), "{name}:\n{text}");
        llvm::tests::with_llvm(name, |it| drop(it.opt("output", "verify", &[], &output).unwrap()));

        let mut rules = [verify::BEFORE_OPT, verify::BEFORE_LLC].concat();
        rules.retain(|rule| rule.0 == name);
        let holds = [input, output].map(|it| verify::check(&rules, &it, options).is_ok());
        assert_eq!(holds, [pass.is_for_speed, true], "{name}");
    }
}
