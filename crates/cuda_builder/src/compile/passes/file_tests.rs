//! Runs each pass on `tests/passes/<name>.ll`, which has its input and, after `; AFTER`, its output.

use std::path::Path;

use super::{Pass, all};
use crate::compile::ir::Module;
use crate::compile::{Options, llvm, verify};

/// A pass's input, what it makes of that, and what it should.
fn modules(pass: &Pass) -> [Module; 3] {
    let file = format!("{}/tests/passes/{}.ll", env!("CARGO_MANIFEST_DIR"), pass.name);
    let text = crate::files::read(Path::new(&file)).unwrap();
    let (input, expected) = text.split_once("; AFTER").expect(&file);
    let [input, mut output, expected] =
        [input, input, expected].map(|it| Module::parse(it).unwrap());
    pass.apply(&mut output).unwrap();
    [input, output, expected]
}

#[test]
fn each_pass_gives_its_output_and_is_needed_by_the_verifier() {
    for pass in all() {
        let [input, output, expected] = modules(pass);
        let text = output.to_string();
        assert!(
            text == expected.to_string() && text != input.to_string(),
            "{}:\n{text}",
            pass.name
        );
        let mut rules = [verify::BEFORE_OPT, verify::BEFORE_LLC].concat();
        rules.retain(|rule| rule.0 == pass.name);
        let holds =
            [input, output].map(|it| verify::check(&rules, &it, Options::default()).is_ok());
        assert_eq!(holds, [pass.is_for_speed, true], "{}", pass.name);
    }
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn llvm_accepts_each_output() {
    for pass in all() {
        let [_, output, _] = modules(pass);
        llvm::tests::with_llvm(pass.name, |llvm| {
            drop(llvm.opt("output", "verify", &[], &output).unwrap())
        });
    }
}
