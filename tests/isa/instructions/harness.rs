//! Wraps an instruction in kernels, runs them and compares the results.
//!
//! An executor may have separate paths for operands that are constant, equal in all threads or
//! linear in the thread's index, and for threads that are switched off. Each case is run in a
//! seeded mix of these.

use std::fmt::Write;

use cust::error::CudaResult;
use fastrand::Rng;

use super::values::{Ty, mask};
use crate::device::Kernels;

pub const HEADER: &str = ".version 7.0\n.target sm_75\n.address_size 64\n";
const OPERANDS: [&str; 4] = ["%a", "%b", "%c", "%e"];
const SEED: u64 = 1;

/// One thread's operands.
pub type Row = [u64; 4];

/// What the ISA promises of a result.
#[derive(Clone, Copy, Debug)]
pub enum Expect {
    /// These bits, in the result's width. Any NaN stands for any other.
    Bits(u64),
    /// A float within `error` of `value`.
    Near { value: f64, error: f64 },
    /// Nothing.
    Any,
}

/// Code that sets `%d` from `%a`, `%b`, `%c` and `%e`.
///
/// It may use `%t` (like `%d`), `%p`, `%q`, `%w` (32 bits), `%h` and `%i` (16 bits), and 8 bytes at
/// each of `%global`, `%shared`, `%local` and `%generic`.
pub struct Case {
    pub code: String,
    result: Ty,
    operands: Vec<Ty>,
    /// Whether all threads must run it together.
    collective: bool,
    /// From the rows of a block, and a thread's index.
    reference: Box<Reference>,
}

type Reference = dyn Fn(&[Row], usize) -> Expect;

#[derive(Default)]
pub struct Cases(pub Vec<Case>);

impl Cases {
    /// Adds some statements, or a bare mnemonic that takes `%d` and the operands in order.
    pub fn add<E: Into<Expect>>(
        &mut self,
        code: impl Into<String>,
        result: Ty,
        operands: &[Ty],
        reference: impl Fn(Row) -> E + 'static,
    ) {
        self.collective(code, result, operands, move |rows, thread| reference(rows[thread]));
        self.0.last_mut().unwrap().collective = false;
    }

    /// Adds a case whose result depends on other threads' operands.
    pub fn collective<E: Into<Expect>>(
        &mut self,
        code: impl Into<String>,
        result: Ty,
        operands: &[Ty],
        reference: impl Fn(&[Row], usize) -> E + 'static,
    ) {
        let mut code = code.into();
        if !code.ends_with(';') {
            write!(code, " %d, {};", OPERANDS[..operands.len()].join(", ")).unwrap();
        }
        let reference = Box::new(move |rows: &[Row], thread| reference(rows, thread).into());
        self.0.push(Case { code, result, operands: operands.into(), collective: true, reference });
    }
}

macro_rules! expect_bits {
    ($($number:ty),*) => {$(
        impl From<$number> for Expect {
            fn from(value: $number) -> Expect {
                Expect::Bits(value as u64)
            }
        }
    )*};
}

expect_bits!(bool, u32, u64, i128);

impl<E: Into<Expect>> From<Option<E>> for Expect {
    fn from(defined: Option<E>) -> Expect {
        defined.map_or(Expect::Any, Into::into)
    }
}

impl Expect {
    fn allows(self, ty: Ty, got: u64) -> bool {
        match (self, ty) {
            (Expect::Any, _) => true,
            (Expect::Near { value, error }, _) => {
                Expect::Bits(ty.nearest(value)).allows(ty, got)
                    || (value.is_finite() && (ty.value(got) - value).abs() <= error)
            }
            (Expect::Bits(bits), Ty::F16x2) => [0, 16]
                .iter()
                .all(|shift| Expect::Bits(bits >> shift).allows(Ty::F16, (got >> shift) & 0xffff)),
            (Expect::Bits(bits), _) if bits & mask(ty.bits()) == got => true,
            (Expect::Bits(bits), Ty::F16 | Ty::F32 | Ty::F64) => {
                ty.value(bits).is_nan() && ty.value(got).is_nan()
            }
            (Expect::Bits(_), _) => false,
        }
    }
}

/// How an operand reaches the instruction.
#[derive(Clone, Copy, Debug)]
enum Source {
    /// Each thread loads its own.
    Varying,
    /// All threads of a block load the same.
    Uniform,
    /// The block's value, plus this much for each thread.
    Linear(i64),
    Immediate(u64),
}

#[derive(Debug)]
pub struct Variant {
    sources: Vec<Source>,
    /// Whether every third thread skips the code.
    guarded: bool,
}

impl Case {
    /// Half a warp is left over where that is allowed.
    fn block(&self) -> usize {
        if self.collective { 64 } else { 48 }
    }

    /// The first has varying operands, the second uniform ones, and the rest a mix.
    pub fn variants(&self, rng: &mut Rng) -> Vec<Variant> {
        let all = |source| Variant { sources: vec![source; self.operands.len()], guarded: false };
        let mut variants = vec![all(Source::Varying), all(Source::Uniform)];
        for index in 0..4 {
            let source = |&ty: &Ty| match (ty, rng.u8(..6)) {
                (Ty::Pred, 4..) | (_, 0) => Source::Varying,
                (Ty::Pred, _) | (Ty::F16 | Ty::F16x2, 2..4) | (_, 1) => Source::Uniform,
                (Ty::Amount, 2..4) => Source::Immediate(ty.random(rng)),
                (_, 2..4) => Source::Immediate(rng.choice(ty.edges()).unwrap()),
                _ => Source::Linear(rng.choice([1, 1, -1, 4, 1 << (ty.bits() - 4)]).unwrap()),
            };
            let sources = self.operands.iter().map(source).collect();
            variants.push(Variant { sources, guarded: index == 0 && !self.collective });
        }
        variants
    }

    /// The first variant gets every pair of edges in its first two operands, then random values.
    fn rows(&self, exhaustive: bool, rng: &mut Rng) -> Vec<Row> {
        let edges: Vec<_> = self.operands.iter().map(|ty| ty.edges()).collect();
        let pairs = if exhaustive { edges.iter().take(2).map(Vec::len).product() } else { 0 };
        let row = |index: usize| {
            let mut row = Row::default();
            for (operand, (ty, choices)) in self.operands.iter().zip(&edges).enumerate() {
                row[operand] = match operand {
                    0 if index < pairs => choices[index % choices.len()],
                    1 if index < pairs => choices[index / edges[0].len()],
                    _ if rng.bool() => choices[rng.usize(..choices.len())],
                    _ => ty.random(rng),
                };
            }
            row
        };
        (0..(pairs + 384).next_multiple_of(self.block())).map(row).collect()
    }

    /// Statements, in a scope of their own, that load the operands and store the result.
    fn statements(&self, variant: &Variant) -> String {
        let class = |ty: Ty| if ty == Ty::Pred { "pred".into() } else { format!("b{}", ty.bits()) };
        let mut text = format!("{{\n.reg .{} %d, %t;\n", class(self.result));
        let mut code = self.code.clone();
        for (index, (&ty, &source)) in self.operands.iter().zip(&variant.sources).enumerate() {
            let (name, bits) = (OPERANDS[index], ty.bits());
            let row = if matches!(source, Source::Varying) { "%mine" } else { "%first" };
            let address = format!("[{row}+{}]", index * 8);
            writeln!(text, ".reg .{} {name};", class(ty)).unwrap();
            text += &match (source, ty) {
                (Source::Immediate(value), _) => {
                    let literal = match ty {
                        Ty::F32 => format!("0f{value:08X}"),
                        Ty::F64 => format!("0d{value:016X}"),
                        _ => ((value << (64 - bits)) as i64 >> (64 - bits)).to_string(),
                    };
                    code = code.replace(name, &literal);
                    continue;
                }
                (_, Ty::Pred) => {
                    format!("ld.global.b32 %w, {address};\nsetp.ne.b32 {name}, %w, 0;\n")
                }
                _ => format!("ld.global.b{bits} {name}, {address};\n"),
            };
            if let Source::Linear(step) = source {
                writeln!(text, "mad.lo.s{bits} {name}, %thread{bits}, {step}, {name};").unwrap();
            }
        }
        writeln!(text, "mov.{} %d, 0;", class(self.result)).unwrap();
        text += &match (variant.guarded, code.matches(';').count()) {
            (false, _) => code,
            (true, 1) => format!("@!%skip {code}"),
            (true, _) => format!("@%skip bra past;\n{code}\npast:"),
        };
        match self.result {
            Ty::Pred => text + "\nselp.b32 %w, 1, 0, %d;\nst.global.b32 [%global+8], %w;\n}\n",
            ty => text + &format!("\nst.global.b{} [%global+8], %d;\n}}\n", ty.bits()),
        }
    }

    /// A kernel whose third argument picks one of the variants.
    pub fn kernel(&self, number: usize, variants: &[Variant]) -> String {
        let mut text = ".reg .b32 %which;\nld.param.u32 %which, [which];\n".to_owned();
        for (index, variant) in variants.iter().enumerate() {
            let statements = self.statements(variant);
            let skip = format!("setp.ne.u32 %p, %which, {index};\n@%p bra not{index};");
            writeln!(text, "{skip}\n{statements}ret;\nnot{index}:").unwrap();
        }
        kernel(number, &text)
    }

    /// Runs that kernel, and describes its first wrong result.
    pub fn run(
        &self,
        kernels: &Kernels<'_>,
        number: usize,
        variants: &[Variant],
    ) -> CudaResult<Option<String>> {
        let rng = &mut Rng::with_seed(number as u64);
        for (index, variant) in (0_i32..).zip(variants) {
            let rows = self.rows(index == 0, rng);
            let mut results = vec![[0_u64; 2]; rows.len()];
            let shape = ((rows.len() / self.block()) as u32, self.block() as u32, 0);
            let mut arguments = [(&rows).into(), (&mut results).into(), index.into()];
            kernels.run(&format!("case{number}"), shape, &mut arguments)?;
            drop(arguments);
            for (rows, results) in rows.chunks(self.block()).zip(results.chunks(self.block())) {
                if let Err(wrong) = self.compare_block(variant, rows, results) {
                    return Ok(Some(wrong));
                }
            }
        }
        Ok(None)
    }

    fn compare_block(
        &self,
        variant: &Variant,
        table: &[Row],
        results: &[[u64; 2]],
    ) -> Result<(), String> {
        let mut rows = table.to_vec();
        for (thread, row) in rows.iter_mut().enumerate() {
            for (operand, (ty, source)) in self.operands.iter().zip(&variant.sources).enumerate() {
                let first = table[0][operand];
                row[operand] = mask(ty.bits())
                    & match *source {
                        Source::Varying => row[operand],
                        Source::Uniform => first,
                        Source::Linear(step) => {
                            first.wrapping_add_signed(step.wrapping_mul(thread as i64))
                        }
                        Source::Immediate(value) => value,
                    };
            }
        }
        let mut expected = Expect::Any;
        for (thread, &[_, got]) in results.iter().enumerate() {
            if self.collective || thread == 0 || rows[thread] != rows[thread - 1] {
                expected = (self.reference)(&rows, thread);
            }
            let expected =
                if variant.guarded && thread % 3 == 2 { Expect::Bits(0) } else { expected };
            if !expected.allows(self.result, got) {
                let operands = &rows[thread][..self.operands.len()];
                return Err(format!(
                    "{operands:x?} gave {got:x}, not {expected:x?} (thread {thread}, {variant:x?})"
                ));
            }
        }
        Ok(())
    }
}

/// A thread reads a [`Row`], and has two words of output: one for scratch, then its result.
fn kernel(index: usize, statements: &str) -> String {
    format!(
        ".visible .entry case{index}(.param .u64 rows, .param .u64 results, .param .u32 which) {{
.shared .align 8 .b8 in_shared[512];
.local .align 8 .b8 in_local[8];
.reg .pred %p, %q, %skip;
.reg .b16 %h, %i, %thread16;
.reg .b32 %w, %size, %thread32, %shared;
.reg .b64 %thread64, %start, %first, %mine, %global, %local, %generic;
mov.u32 %thread32, %tid.x;
cvt.u16.u32 %thread16, %thread32;
cvt.u64.u32 %thread64, %thread32;
rem.u32 %w, %thread32, 3;
setp.eq.u32 %skip, %w, 2;
mov.u32 %w, %ctaid.x;
mov.u32 %size, %ntid.x;
mul.wide.u32 %start, %w, %size;
ld.param.u64 %first, [rows];
mad.lo.u64 %first, %start, 32, %first;
mad.lo.u64 %mine, %thread64, 32, %first;
ld.param.u64 %global, [results];
mad.lo.u64 %global, %start, 16, %global;
mad.lo.u64 %global, %thread64, 16, %global;
mov.u32 %shared, in_shared;
mad.lo.u32 %shared, %thread32, 8, %shared;
mov.u64 %local, in_local;
cvt.u64.u32 %generic, %shared;
cvta.shared.u64 %generic, %generic;
{statements}ret;
}}
"
    )
}

/// A module with one variant of each case, a few dozen to a kernel.
pub fn all_in_one(cases: &[Case]) -> String {
    let mut rng = Rng::with_seed(SEED);
    let mut text = HEADER.to_owned();
    for (index, some) in cases.chunks(40).enumerate() {
        let mixed = |case: &Case| case.statements(&case.variants(&mut rng)[2]);
        text += &kernel(index, &some.iter().map(mixed).collect::<String>());
    }
    text
}
