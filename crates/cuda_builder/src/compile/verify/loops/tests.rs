use super::*;

#[test]
fn a_test_that_is_off_by_one_is_found() {
    let file =
        include_str!("../../../../tests/passes/bounds-checks.ll").split_once("; AFTER").unwrap();
    let [input, output] = [file.0, file.1].map(|text| Module::parse(text).unwrap());
    let blocks: Vec<usize> = input.functions.iter().map(|it| it.blocks.len()).collect();
    copies_agree(&output, &blocks).unwrap();
    for at in [0, 2] {
        let mut module = output.clone();
        let before = module.functions[at].blocks[0].body.clone();
        let mut tests =
            module.functions[at].instructions.iter_mut().filter(|it| before.contains(&it.id));
        tests.find(|it| it.op == Op::ICmp(Predicate::Ult)).unwrap().op = Op::ICmp(Predicate::Ule);
        let message = copies_agree(&module, &blocks).unwrap_err().to_string();
        assert!(message.contains("has changed what this loop does"), "{message}");
    }
}
