//! PTX that the simulator must refuse, and PTX that it must merely survive.

use fastrand::Rng;
use ptx_vm::{Checks, Launch, Memory, MemoryKind, Program};

use crate::device::Device;
use crate::instructions;

/// A module whose line 9 is `statement`.
fn module(statement: &str) -> String {
    let if_used = |name, declaration| if statement.contains(name) { declaration } else { "" };
    let texture = if_used("image", ".global .texref image;");
    let undefined = if_used("nowhere", ".extern .func nowhere();");
    format!(
        ".version 7.8
        .target sm_75
        .address_size 64
        {texture}
        {undefined}
        .func one(.param .b32 x) {{ ret; }}
        .visible .entry k(.param .u64 out) {{
            .reg .pred %p; .reg .b16 %h; .reg .b32 %r<9>; .reg .b64 %rd; .reg .f32 %f<9>;
            {statement}
            ret;
        }}"
    )
}

fn load(text: &str) -> Result<Program, ptx::Error> {
    Program::load(&ptx::parse(text).unwrap(), &Memory::new(Checks::All), 1 << 20)
}

const MALFORMED: &[&str] = &[
    "add.s32 %r1, %r2 %r3;",
    "add.s32 %r1, %r2, %r99;",
    "bra missing;",
    "frobnicate.s32 %r1, %r2;",
    "add.s32 %r1, %r2;",
    "add.s32 %r1, %r2, %r3, %r4;",
    "add %r1, %r2, %r3;",
    "add.s32.s32 %r1, %r2, %r3;",
    "add.quickly.s32 %r1, %r2, %r3;",
    "add.b32 %r1, %r2, %r3;",
    "add.rn.s32 %r1, %r2, %r3;",
    "add.s32 7, %r2, %r3;",
    "add.s32 %r1, %rd, %r3;",
    "add.s64 %r1, %rd, %rd;",
    "add.s32 %r1, %p, %r3;",
    "add.s32 %r1, %f1, %r3;",
    "add.s32 %r1, %r2, 1.5;",
    "add.s32 %r1, [%rd], %r3;",
    "mul.s32 %r1, %r2, %r3;",
    "fma.f32 %f1, %f2, %f3, %f4;",
    "div.f32 %f1, %f2, %f3;",
    "cvt.s32.f32 %r1, %f1;",
    "cvt.f32.s32 %f1, %r1;",
    "setp.s32 %p, %r1, %r2;",
    "setp.lt.s32 %r1, %r1, %r2;",
    "setp.ltu.s32 %p, %r1, %r2;",
    "mov.u32 %tid.x, %r1;",
    "mov.u32 %r1, %tid.q;",
    "ld.global.u32 %r1, %rd;",
    "ld.global.u64 %r1, [%rd];",
    "ld.global.v4.u32 {%r1, %r2}, [%rd];",
    "st.const.u32 [%rd], %r1;",
    "ld.shared.u32 %r1, [out];",
    "atom.global.u32 %r1, [%rd], 1;",
    "call one;",
    "call k, (%rd);",
    "bar.sync 16;",
];

#[test]
fn malformed_ptx_gets_the_drivers_error_and_a_line_number() {
    let device = Device::open();
    assert!(device.load(&module("")).is_ok());
    let invalid = cust::sys::CUresult::CUDA_ERROR_INVALID_PTX;
    for statement in MALFORMED {
        let (code, log) = device.load(&module(statement)).map(drop).expect_err(statement);
        assert!(code == invalid && log.contains("line 9"), "{statement}: {code:?}, {log}");
    }
}

#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn ptxas_agrees_on_what_is_malformed() {
    crate::tools::assemble("sound", &module("")).unwrap();
    let accepted =
        |statement: &&&str| crate::tools::assemble("malformed", &module(statement)).is_ok();
    assert_eq!(MALFORMED.iter().filter(accepted).collect::<Vec<_>>(), [&""; 0]);
}

#[test]
fn what_the_simulator_lacks_is_refused_by_name_in_the_kernels_that_reach_it() {
    let four = "{%f1, %f2, %f3, %f4}";
    for (statement, name) in [
        ("wgmma.fence.sync.aligned;".into(), "wgmma"),
        ("wmma.load.a.sync.aligned.row.m8n8k32.s4 {%r1}, [%rd];".into(), "wmma"),
        ("cp.async.bulk.commit_group;".into(), "bulk"),
        ("mbarrier.init.shared.b64 [%rd], 1;".into(), "mbarrier"),
        (format!("tex.2d.v4.f32.f32 {four}, [%rd, {{%f5, %f6}}];"), "tex"),
        (format!("tex.1d.v4.f32.s32 {four}, [image, {{%r1}}];"), "tex"),
        ("mov.u64 %rd, image;".into(), "textures"),
        (format!("tld4.r.2d.v4.f32.f32 {four}, [%rd, {{%f5, %f6}}];"), "tld4"),
        ("suld.b.1d.b32.trap {%r1}, [%rd, {%r2}];".into(), "suld"),
        ("sust.b.1d.b32.trap [%rd, {%r2}], {%r1};".into(), "sust"),
    ] {
        let text = module(&statement)
            .replace(".visible .entry k(.param .u64 out)", ".func inner()")
            + ".entry k() { call inner; } .entry other() { call one, (1); }";
        let (program, memory) = (load(&text).unwrap(), Memory::new(Checks::All));
        let launch = Launch::new([1; 3], [1; 3], Vec::new());
        let message = program.kernel("k").unwrap().refusal().unwrap().to_string();
        for part in ["kernel `k`", "PTX line 9", name, "unsupported by the simulator"] {
            assert!(message.contains(part), "{message}");
        }
        assert_eq!(program.kernel("other").unwrap().launch(&memory, &launch).finding, None);
    }
}

#[test]
fn an_undefined_function_is_named() {
    let error = load(&module("call nowhere;")).unwrap_err();
    assert!(error.message.contains("`nowhere`"), "{error}");
}

/// Changes a few words, mostly for others of their kind, so that many mutants still load.
fn mutate(text: &str, donor: &str, rng: &mut Rng) -> String {
    fn words(text: &str) -> Vec<&str> {
        let marks = text.match_indices([' ', '\n', '.', ',', ';', '[', ']', '+']).map(|(at, _)| at);
        let starts = Vec::from_iter([0].into_iter().chain(marks).chain([text.len()]));
        starts.windows(2).map(|span| &text[span[0]..span[1]]).collect()
    }
    const NUMBERS: [&str; 7] = ["0", "1", "-1", "33", "1024", "2147483648", "9223372036854775807"];
    let class = |byte: u8| if byte.is_ascii_alphabetic() { b'a' } else { byte };
    let kind = |word: &str| Vec::from_iter(word.bytes().take(2).map(class));
    let donors = words(donor);
    let mut words: Vec<String> = words(text).into_iter().map(String::from).collect();
    for _ in 0..rng.usize(1..3) {
        let at = rng.usize(6..words.len());
        let word = &mut words[at];
        if word[1..].parse::<i64>().is_ok() {
            word.replace_range(1.., rng.choice(NUMBERS).unwrap());
        } else {
            let mut drawn = (0..40).map(|_| donors[rng.usize(..donors.len())]);
            *word = drawn.find(|other| kind(other) == kind(word)).unwrap_or(" ").into();
        }
    }
    words.concat()
}

/// Runs every kernel with each argument pointing at one buffer. Tells whether the text loaded.
fn exercise(text: &str, checks: Checks) -> bool {
    let memory = Memory::new(checks);
    let Ok(module) = ptx::parse(text) else { return false };
    let Ok(program) = Program::load(&module, &memory, 1 << 20) else { return false };
    let buffer = memory.allocate(MemoryKind::Device, 4096).unwrap();
    buffer.write(0, &[1; 4096]);
    for kernel in program.kernels().iter().filter(|kernel| kernel.refusal().is_none()) {
        let params = buffer.address().to_le_bytes().into_iter().cycle().take(kernel.params_size());
        let mut launch = Launch::new([2, 1, 1], [40, 1, 1], params.collect());
        (launch.max_steps, launch.dynamic_shared, launch.workers) = (20_000, 256, 1);
        if let Some(finding) = kernel.launch(&memory, &launch).finding {
            assert!(finding.to_string().contains(kernel.name()));
        }
    }
    true
}

/// `ISA_MUTANTS` asks for a longer run.
fn survive_mutants(texts: &[String], count: usize) {
    let count = std::env::var("ISA_MUTANTS").map_or(count, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(1);
    let mut loaded = 0;
    for index in 0..count {
        let [text, donor] = [(); 2].map(|()| &texts[rng.usize(..texts.len())]);
        let mutant = mutate(text, donor, &mut rng);
        let checks = if index % 2 == 0 { Checks::All } else { Checks::Bounds };
        let Ok(did_load) = std::panic::catch_unwind(|| exercise(&mutant, checks)) else {
            let changed = mutant.lines().zip(text.lines()).filter(|(new, old)| new != old);
            let changed = Vec::from_iter(changed.take(3));
            panic!("mutant {index} panicked; its new and old lines: {changed:#?}");
        };
        loaded += usize::from(did_load);
    }
    assert!(loaded > count / 50, "only {loaded} of {count} mutants loaded");
}

#[test]
fn mutated_instructions_never_panic() {
    survive_mutants(&instructions::small_modules(), 3000);
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn mutated_compiler_output_never_panics() {
    survive_mutants(&crate::corpus::modules_with_varied_control_flow(), 400);
}
