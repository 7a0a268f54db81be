//! The simulator takes a statement if and only if NVIDIA's assembler does.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

use fastrand::Rng;
use ptx::ErrorKind;
use ptx_vm::{Checks, Memory, Program};

/// The statements start at line 6.
fn module(target: u32, statements: &str) -> String {
    format!(
        ".version 8.8\n.target sm_{target}\n.address_size 64 .global .b64 table; .shared .b64 tile;
        .entry k(.param .u64 out) {{ .reg .pred %p; .reg .b16 %h; .reg .b32 %r; .reg .b64 %d;
        .reg .f32 %f; .reg .u32 %u;
        {statements} }}"
    )
}

fn load(text: &str) -> Result<Program, ptx::Error> {
    Program::load(&ptx::parse(text)?, &Memory::new(Checks::Bounds), 64)
}

fn verdict(text: &str) -> Result<(), ErrorKind> {
    let program = load(text).map_err(|error| error.kind)?;
    let is_refused = program.kernels().iter().any(|kernel| kernel.refusal().is_some());
    if is_refused { Err(ErrorKind::Unsupported) } else { Ok(()) }
}

/// Each way to take one word from each list, joined by dots. `-` stands for none.
fn mnemonics(lists: &[&str]) -> Vec<String> {
    let extend = |starts: Vec<String>, list: &&str| {
        let with = |start: &String, word| {
            if word == "-" { start.clone() } else { format!("{start}.{word}") }
        };
        starts.iter().flat_map(|start| list.split(' ').map(move |word| with(start, word))).collect()
    };
    lists[1..].iter().fold(lists[0].split(' ').map(String::from).collect(), extend)
}

/// A register for the type that is this far from a mnemonic's end.
fn register(mnemonic: &str, back: usize) -> &'static str {
    match ptx::Type::from_name(mnemonic.rsplit('.').nth(back).unwrap()).unwrap().size() {
        1 | 2 => "%h",
        4 => "%r",
        _ => "%d",
    }
}

fn statements() -> Vec<String> {
    const FLOATS: &str = "f16 f16x2 bf16 bf16x2 f32 f64";
    const NUMBERS: &str = "u8 s16 u16 s32 u64 f16 bf16 f32 f64";
    const COMPARED: &str = "b16 u16 s16 b32 u32 s32 u64 f16 f16x2 bf16 bf16x2 f32 f64";
    const ORDERS: &str = "- weak volatile relaxed acquire release acq_rel";
    const SPACES: &str = "- global shared local const";
    const ADDENDS: &str = "u32 s64 f16 bf16x2 f64";
    // `T` is a register of the last type, and `U` one of the type before it.
    let families: [(&[&str], &str); 13] = [
        (&["cvt", "- rn rm rzi", "- ftz", "- sat relu satfinite", NUMBERS, NUMBERS], "U, T"),
        (&["add mul div", "- rn rz approx full", "- ftz", "- sat", FLOATS], "T, T, T"),
        (&["fma mad", "- rn rz", "- ftz", "- sat relu", FLOATS], "T, T, T, T"),
        (&["neg abs rcp sqrt rsqrt sin lg2 ex2 tanh", "- rn approx", "- ftz", FLOATS], "T, T"),
        (&["min copysign", "- ftz", "- NaN", "- xorsign.abs", FLOATS], "T, T, T"),
        (&["setp.lt", "- ftz", FLOATS], "%p, T, T"),
        (&["set.eq", "- ftz", COMPARED, COMPARED], "U, T, T"),
        (&["ld", ORDERS, "- gpu", SPACES, "- nc cg cv wb", "u32"], "T, [%d]"),
        (&["st", ORDERS, "- gpu", SPACES, "- nc cg ca wb", "u32"], "[%d], T"),
        (&["atom", ORDERS, "- gpu", "- shared local", "add", "- noftz", ADDENDS], "T, [%d], T"),
        (&["red", ORDERS, "- global", "add max", "u32 s64"], "[%d], T"),
        (&["add", "u32 f32"], "T, T, 1"),
        (&["add", "u32"], "T, T + 1, T"),
    ];
    let mut all: Vec<String> = [
        "add.u32 %r, %tid.x, 1;",
        "cvt.u64.u32 %d, %tid.x;",
        "cvt.rn.f32.u32 %r, %tid.x;",
        "st.param.u64 [out], %d;",
        "bar.sync 0, 33;",
        "redux.sync.add.u32 %r, %r, -1;",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r, %r, %r, %r}, {%r, %r}, {%r}, {%r, %r, %r, %r};",
        "mma.sync.aligned.m16n8k8.row.row.f32.f16.f16.f32 {%r, %r, %r, %r}, {%r, %r}, {%r}, {%r, %r, %r, %r};",
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f16 {%r, %r, %r, %r}, {%r, %r}, {%r}, {%r, %r};",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f16 {%r, %r, %r, %r}, {%r, %r, %r, %r}, {%r, %r}, {%r, %r};",
        "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r, %r}, {%r, %r, %r, %r}, {%r, %r}, {%r, %r};",
        "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32 {%r, %r}, {%r}, {%r}, {%r, %r};",
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%d, %d, %d, %d}, {%d, %d}, {%d}, {%d, %d, %d, %d};",
        "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r, %r}, [%r];",
        "ldmatrix.sync.aligned.m8n8.x2.b16 {%r}, [%d];",
        "stmatrix.sync.aligned.m8n8.x1.b16 [%d], {%r};",
        "cp.async.ca.shared.global [%r], [%d], 8, %p;",
        "cp.async.cg.shared.global [%r], [%d], 8;",
        "cp.async.wait_all;",
        "cvt.rn.satfinite.e4m3x2.f32 %h, %r, %r;",
        "cvt.rn.e4m3x2.f32 %h, %r, %r;",
        "cvt.rn.relu.f16x2.e5m2x2 %r, %h;",
        "cvt.pack.sat.u4.s32.b32 %r, %r, %r, %r;",
        "alloca.u64 %d, %d, 16;",
        "add.u16x2 %r, %r, %r;",
        "min.relu.s32 %r, %r, %r;",
        "min.f32 %r, %r, %r, %r;",
        "add.f32x2 %d, %d, %d;",
        "cvt.rna.tf32.f32 %r, %r;",
        "ld.global.v4.b64 {%d, %d, %d, %d}, [%d];",
        "ld.global.v2.u8 {%h, %r}, [%d];",
        "st.global.v2.u16 [%d], {%h, %r};",
        "mov.b64 %d, {%r, _};",
        "add.u64 %d, table + 0, 1;",
        "ld.local.u32 %r, [8];",
    ]
    .map(String::from)
    .into();
    for (lists, operands) in families {
        for mnemonic in mnemonics(lists) {
            let mut operands = operands.replace('T', register(&mnemonic, 0));
            if operands.contains('U') {
                operands = operands.replace('U', register(&mnemonic, 1));
            }
            all.push(format!("{mnemonic} {operands};"));
        }
    }
    all
}

fn valid() -> Vec<String> {
    include_str!("valid.ptx").lines().skip(1).map(String::from).collect()
}

/// Changes a modifier or an operand. `modifiers` are those that it may bring in.
fn mutate(statement: &str, modifiers: &[&str], rng: &mut Rng) -> String {
    const OPERANDS: &str = "%p !%p %h %r %d %f %u _ 1 -1 300 1.5 0f3F800000 out table tile \
        [%d] [%r] [8] [out] [table] [tile] {%r} {%r,%r} %tid.y %laneid %clock %clock64 %gridid %globaltimer %smid %envreg1";
    let start = if statement.starts_with('@') { statement.find(' ').unwrap() + 1 } else { 0 };
    let (guard, rest) = statement.trim_end_matches(';').split_at(start);
    let (mnemonic, operands) = rest.split_once(' ').unwrap_or((rest, ""));
    let mut words = Vec::from_iter(mnemonic.split('.'));
    let mut operands = Vec::from_iter(operands.split(", ").map(String::from));
    let (at, other) = (rng.usize(1..=words.len()), rng.usize(1..=words.len()));
    let (new, place) = (modifiers[rng.usize(..modifiers.len())], rng.usize(..operands.len()));
    let is_inside = at.max(other) < words.len();
    match rng.usize(..12) {
        0 if is_inside => words.insert(other, words[at]),
        1 if is_inside => words.swap(at, other),
        2 if is_inside => _ = words.remove(at),
        3 | 4 if at < words.len() => {
            let old = std::mem::replace(&mut words[at], new);
            if [old, new].iter().all(|name| ptx::Type::from_name(name).is_some()) {
                let (old, new) = (register(old, 0), register(new, 0));
                operands.iter_mut().for_each(|operand| *operand = operand.replace(old, new));
            }
        }
        5 if operands[place].contains('%') => {
            operands[place] += rng.choice(["|%p", ".x"]).unwrap();
        }
        6 | 7 => {
            operands[place] = rng.choice(Vec::from_iter(OPERANDS.split(' '))).unwrap().into();
        }
        _ => words.insert(at, new),
    }
    format!("{guard}{} {};", words.join("."), operands.join(", "))
}

/// The indexes of the statements that ptxas complains of.
fn refused_by_ptxas(target: u32, statements: &[String]) -> HashSet<usize> {
    const BATCH: usize = 500;
    let tools = env::var_os("CUDA_BIN").expect("CUDA_BIN is not set: run `cargo xtask test`");
    let name = format!("legal-{}-{:?}.ptx", process::id(), std::thread::current().id());
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let (mut refused, mut first, mut size) = (HashSet::new(), 0, BATCH);
    while first < statements.len() {
        let batch = &statements[first..statements.len().min(first + size)];
        // The last statement is wrong, so that ptxas only checks, and makes no code.
        fs::write(&path, module(target, &(batch.join("\n") + "\nadd %r;"))).unwrap();
        let ptxas = Path::new(&tools).join("ptxas");
        let output = Command::new(ptxas).arg("-arch=sm_100").arg(&path).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        let index = |text: &str| {
            let (line, complaint) = text.split_once(", line ")?.1.split_once("; ")?;
            (!complaint.starts_with("warning")).then(|| first + line.parse::<usize>().unwrap() - 6)
        };
        let indexes = Vec::from_iter(log.lines().filter_map(index));
        let end = first + batch.len();
        refused.extend(indexes.iter().filter(|&&index| index < end));
        // A syntax error stops it early, and some statements crash it with no message.
        match indexes.iter().max() {
            Some(last) => (first, size) = (end.min(last + 1), BATCH),
            None if size > 1 => size /= 2,
            None => {
                refused.insert(first);
                first += 1;
            }
        }
    }
    fs::remove_file(path).unwrap();
    refused
}

/// `is_exact` also asks that the simulator take all that ptxas does.
fn assert_agreement(mut statements: Vec<String>, is_exact: bool) {
    for target in [100, 90, 80, 75] {
        let (refused, mut wrong) = (refused_by_ptxas(target, &statements), Vec::new());
        for (index, statement) in statements.iter().enumerate() {
            match (load(&module(target, statement)), refused.contains(&index)) {
                (Ok(program), true) if program.kernels()[0].refusal().is_none() => {
                    wrong.push(format!("takes {statement}"))
                }
                (Err(error), false) if is_exact => {
                    wrong.push(format!("refuses {statement} ({error})"))
                }
                _ => {}
            }
        }
        assert!(wrong.is_empty(), "for sm_{target}, unlike ptxas, it\n{}", wrong.join("\n"));
        // What a later architecture refuses, so does an earlier one.
        let kept = statements.into_iter().enumerate().filter(|(at, _)| !refused.contains(at));
        statements = kept.map(|(_, statement)| statement).collect();
    }
}

#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn modifiers_and_architectures_agree_with_ptxas() {
    assert_agreement([statements(), valid()].concat(), true);
}

/// ptxas overlooks some mistakes, such as a stray `.finite`, so the simulator may be the stricter.
/// `ISA_MUTANTS` asks for a longer run.
#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn mutants_that_ptxas_refuses_are_refused() {
    const RARE: &str = "u8 b8 b16 s64 tf32 const shared::cta param::entry param::func cluster \
        rm rp rni cs lu cv wb v8 L1::evict_first L1::evict_normal L1::evict_unchanged L2::64B \
        L2::256B L2::evict_normal L2::cache_hint L1::junk";
    let valid = valid();
    assert_eq!(refused_by_ptxas(100, &valid), HashSet::new());
    let mnemonics = valid.iter().filter_map(|statement| statement.split([' ', ';']).next());
    let modifiers = mnemonics.flat_map(|mnemonic| mnemonic.split('.').skip(1));
    let modifiers = Vec::from_iter(BTreeSet::from_iter(modifiers.chain(RARE.split(' '))));

    let count = env::var("ISA_MUTANTS").map_or(20_000, |text| text.parse().unwrap());
    let (mut rng, mut all) = (Rng::with_seed(1), BTreeSet::new());
    for statement in valid.iter().cycle().take(count) {
        all.insert(mutate(statement, &modifiers, &mut rng));
    }
    assert_agreement(Vec::from_iter(all), false);
}

#[test]
fn whole_kernels_that_ptxas_refuses() {
    for (declaration, is_legal) in [
        (".entry k() .maxntid 64 .maxnreg 32 { ret; }", true),
        (".entry k() .maxntid 64 .reqntid 64 { ret; }", false),
        (".entry k() .reqntid 8, 0 { ret; }", false),
        (".entry k() .maxnreg 0 { ret; }", false),
        (".func f() .maxnreg 32 { ret; }", false),
        (".entry k() { .reg .b32 %r; ld.shared.u32 %r, [%r]; ld.const.u32 %r, [%r]; }", true),
        (".entry k() { .reg .b32 %r; ld.global.u32 %r, [%r]; }", false),
        (".entry k() { .reg .b32 %r; st.u32 [%r], %r; }", false),
        (".global .b32 g; .entry k() { .reg .b32 %r; mov.u32 %r, g; }", false),
        (".entry k() { .reg .b16 %h; cvt.sat.s16.s16 %h, %h; }", false),
    ] {
        let text = format!(".version 7.0\n.target sm_75\n.address_size 64\n{declaration}");
        assert_eq!(verdict(&text).is_ok(), is_legal, "{declaration}");
    }
}

#[test]
fn an_unsupported_signature_refuses_only_the_kernels_that_reach_it() {
    for (function, call) in [
        ("f(.reg .b128 x)", "call f, (%q);"),
        ("(.reg .b128 x) f()", "call (%q), f;"),
        ("f(.param .b128 x)", "call f, (%q);"),
    ] {
        let items = format!(".func {function} {{ ret; }} .entry c() {{ .reg .b128 %q; {call} }}");
        let program = load(&(module(90, "") + &items)).unwrap();
        let is_refused = |name| program.kernel(name).unwrap().refusal().is_some();
        assert_eq!(["k", "c"].map(is_refused), [false, true], "{function}");
    }
}

#[test]
fn early_ptx_needs_no_rounding_on_mad() {
    for (version, target, is_legal) in [("1.4", 13, true), ("3.1", 20, true), ("3.2", 20, false)] {
        let text = format!(
            ".version {version}\n.target sm_{target}\n.entry k() {{ .reg .f32 %f; mad.f32 %f, %f, %f, %f; }}"
        );
        assert_eq!(verdict(&text).is_ok(), is_legal, "{version}");
    }
}
