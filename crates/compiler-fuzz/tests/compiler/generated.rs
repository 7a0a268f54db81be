//! The quick set of generated functions, and what the generator is known to find.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use compiler_fuzz::{Function, Outcome};

use crate::{assert_agrees, suite, wrong_without};

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn generated_functions_agree_with_the_host() {
    let suite = suite("quick", (0..160).map(Function::generate).collect());
    assert!(suite.panic_rate() < 0.1, "too many runs compare nothing: {}", suite.panic_rate());
    assert_agrees(&suite, &suite.compile(|builder| builder).unwrap());

    let module = Path::new(env!("CARGO_TARGET_TMPDIR")).join("quick.ll");
    let ptx = suite.compile(|it| it.without_pass("speed").unwrap().final_module_path(&module));
    assert_agrees(&suite, &ptx.unwrap());

    // The pass that removes bounds checks has to copy such a loop.
    let module = fs::read_to_string(module).unwrap();
    let mut checked = module.split("\ndefine ").filter(|it| it.contains("llvm.trap"));
    assert!(checked.any(has_switch_as_latch), "no seed has a loop that ends in a `switch`");
}

/// Whether a `switch` in this function of LLVM IR goes to a block that dominates it.
fn has_switch_as_latch(function: &str) -> bool {
    let (mut successors, mut switches) = (HashMap::<&str, Vec<&str>>::new(), Vec::new());
    let lines = function.lines().skip(1).take_while(|line| *line != "}");
    let entry = lines.clone().next().unwrap().trim_end_matches(':');
    let mut label = entry;
    for line in lines {
        if line.starts_with("  switch ") {
            switches.push(label);
        } else if let Some((new, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
            label = new;
        }
        let targets = line.split("label %").skip(1).filter_map(|it| it.split([',', ' ']).next());
        successors.entry(label).or_default().extend(targets);
    }
    let dominates = |header: &str, block: &str| {
        let (mut unseen, mut pending) = (successors.clone(), vec![entry]);
        while let Some(label) = pending.pop() {
            if label != header {
                pending.extend(unseen.remove(label).into_iter().flatten());
            }
        }
        unseen.contains_key(block)
    };
    switches.iter().any(|label| successors[label].iter().any(|target| dominates(target, label)))
}

/// After a change to the generator, `cargo xtask fuzz --seed 0 --without PASS` gives new seeds.
#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn the_generator_finds_what_each_pass_prevents() {
    // With what the simulator says, where the bug is not a wrong value.
    let found: [(&str, &[u64], Option<&str>); 5] = [
        ("copies", &[349], None),
        ("guarded-shifts", &[1434], None),
        ("sign-shifts", &[5501], None),
        ("split-offsets", &[59, 139], None),
        ("barrier-copies", &[160, 208], Some("that line became two instructions")),
    ];
    let seeds = found.iter().flat_map(|(_, seeds, _)| seeds.iter().copied());
    let suite = suite("proof", seeds.map(Function::generate).collect());
    assert_agrees(&suite, &suite.compile(|builder| builder).unwrap());
    for (pass, seeds, finding) in found {
        let is_found = wrong_without(&suite, pass).iter().any(|it| {
            let has = |part| matches!(&it.kernel, Outcome::Finding(text) if text.contains(part));
            seeds.iter().any(|seed| it.function.name == format!("f{seed}"))
                && finding.is_none_or(has)
        });
        assert!(is_found, "{pass}");
    }
}
