//! The simulator takes a statement if and only if NVIDIA's assembler does.

use std::collections::HashSet;
use std::path::Path;
use std::process::{self, Command};
use std::{env, fs};

use ptx_vm::{Checks, LoadErrorKind, Memory, Program};

/// The statements start at line 5.
fn module(target: u32, statements: &str) -> String {
    format!(
        ".version 8.8\n.target sm_{target}\n.address_size 64
        .entry k(.param .u64 out) {{ .reg .pred %p; .reg .b16 %h; .reg .b32 %r; .reg .b64 %d;
        {statements} }}"
    )
}

fn verdict(text: &str) -> Result<(), LoadErrorKind> {
    let module = ptx::parse(text).map_err(|_| LoadErrorKind::Malformed)?;
    let program =
        Program::load(&module, &Memory::new(Checks::Bounds), 0).map_err(|error| error.kind)?;
    let is_refused = program.kernels().iter().any(|kernel| kernel.refusal().is_some());
    if is_refused { Err(LoadErrorKind::Unsupported) } else { Ok(()) }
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
    const ORDERS: &str = "- weak volatile relaxed acquire release acq_rel";
    const SPACES: &str = "- global shared local const";
    const ADDENDS: &str = "u32 s64 f16 bf16x2 f64";
    // `T` is a register of the last type, and `U` one of the type before it.
    let families: [(&[&str], &str); 12] = [
        (&["cvt", "- rn rm rzi", "- ftz", "- sat relu satfinite", NUMBERS, NUMBERS], "U, T"),
        (&["add mul div", "- rn rz approx full", "- ftz", "- sat", FLOATS], "T, T, T"),
        (&["fma mad", "- rn rz", "- ftz", "- sat relu", FLOATS], "T, T, T, T"),
        (&["neg abs rcp sqrt rsqrt sin lg2 ex2 tanh", "- rn approx", "- ftz", FLOATS], "T, T"),
        (&["min copysign", "- ftz", "- NaN", "- xorsign.abs", FLOATS], "T, T, T"),
        (&["setp.lt", "- ftz", FLOATS], "%p, T, T"),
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

/// The lines that ptxas complains of.
fn refused_lines(text: &str) -> HashSet<usize> {
    let tools = env::var_os("CUDA_BIN").expect("CUDA_BIN is not set: run `cargo xtask test`");
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("legal-{}.ptx", process::id()));
    fs::write(&path, text).unwrap();
    let ptxas = Path::new(&tools).join("ptxas");
    let output = Command::new(ptxas).arg("-arch=sm_100").arg(&path).output().unwrap();
    fs::remove_file(path).unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    let line = |text: &str| text.split_once(", line ")?.1.split_once("; error")?.0.parse().ok();
    assert!(!log.contains("; fatal"), "ptxas stopped early: {:?}", log.lines().rev().nth(1));
    log.lines().filter_map(line).collect()
}

#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn modifiers_and_architectures_agree_with_ptxas() {
    let (statements, mut wrong) = (statements(), Vec::new());
    for target in [100, 90, 80, 75] {
        let refused = refused_lines(&module(target, &statements.join("\n")));
        for (line, statement) in (5..).zip(&statements) {
            match (verdict(&module(target, statement)), refused.contains(&line)) {
                (Ok(()), true) => wrong.push(format!("takes {statement}")),
                (Err(LoadErrorKind::Malformed), false) => {
                    wrong.push(format!("refuses {statement}"))
                }
                _ => {}
            }
        }
        assert!(wrong.is_empty(), "for sm_{target}, unlike ptxas, it\n{}", wrong.join("\n"));
    }
}

#[test]
fn whole_kernels_that_ptxas_refuses() {
    for (declaration, is_legal) in [
        (".entry k() .maxntid 64 .maxnreg 32 { ret; }", true),
        (".entry k() .maxntid 64 .reqntid 64 { ret; }", false),
        (".entry k() .reqntid 8, 0 { ret; }", false),
        (".entry k() .maxnreg 0 { ret; }", false),
        (".func f() .maxnreg 32 { ret; }", false),
        (".entry k() { .reg .b16 %h; cvt.sat.s16.s16 %h, %h; }", false),
    ] {
        let text = format!(".version 7.0\n.target sm_75\n.address_size 64\n{declaration}");
        assert_eq!(verdict(&text).is_ok(), is_legal, "{declaration}");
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
