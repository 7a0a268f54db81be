//! Float operations that `llc` lacks, or computes wrongly.

use crate::compile::analysis::{closure, users};
use crate::compile::ir::*;

/// Intrinsics that abort code generation, or become approximations. Each has a support function.
const FUNCTIONS: [&str; 11] =
    ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "pow", "powi"];

pub fn library_maths(module: &mut Module) {
    module.replace_symbols(|intrinsic| {
        let (function, types) = intrinsic.strip_prefix("llvm.")?.split_once('.')?;
        let is_cast = function.starts_with("fpto") && types.starts_with("sat.i128.f");
        Some(Value::symbol(intern(&match types.trim_end_matches(".i32") {
            _ if is_cast => format!("__cuda_builder.{function}.{types}"),
            "f32" if FUNCTIONS.contains(&function) => format!("__nv_{function}f"),
            "f64" if FUNCTIONS.contains(&function) => format!("__nv_{function}"),
            _ => return None,
        })))
    });
}

/// A finite constant from the maths library needs no note, which would hide it from the optimiser.
pub fn constant_maths(it: &Instruction, _: &mut Editor) -> Option<Value> {
    let result = *it.operands.first().filter(|_| it.is_maths_note())?;
    let is_finite = || !["0x7FF", "0xFFF"].iter().any(|it| result.to_string().starts_with(it));
    (result.is_constant() && is_finite()).then_some(result)
}

/// `llc` computes `x % y` as `x - trunc(x / y) * y`, which is wrong for large quotients.
pub fn remainder(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let name = if it.ty == Type::F32 { "__nv_fmodf" } else { "__nv_fmod" };
    let is_one = it.op == Op::FRem && matches!(it.ty, Type::F32 | Type::F64);
    is_one.then(|| code.call(it.ty, name, &it.operands))
}

/// `llc` converts a float to one bit by asking whether it is 0, the wrong way round.
pub fn to_bit(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let (predicate, bound) = match (it.op, it.ty) {
        (Op::FpToUi, Type::BOOL) => ("oge", "1.0"),
        (Op::FpToSi, Type::BOOL) => ("ole", "-1.0"),
        _ => return None,
    };
    let x = it.operands[0];
    Some(code.op(Op::FCmp(predicate), it.ty, &[x, Value::Constant(x.ty(), bound)]))
}

/// `-x` and `x.abs()` change one bit, even of a NaN, and LLVM makes them out of integer code that
/// does so. PTX's `neg` and `abs` may give any NaN. Where the bits could be seen, assembly does it.
pub fn sign_bits(code: &mut Editor) {
    let (function, users) = (code.function, users(code.function));
    let keepers = |id: Id| {
        let only_names =
            move |it: &Instruction| it.is_maths_note() && it.operands[0].id() != Some(id);
        users[id].iter().filter(move |it| !is_arithmetic(it) && !only_names(it)).map(|it| it.id)
    };
    let passes_on = |it: &Instruction| {
        matches!(it.op, Op::Phi | Op::Select | Op::Freeze) || it.is_maths_note() || changes_sign(it)
    };
    let is_seen =
        |id| !closure([id], keepers).iter().all(|&it| passes_on(&function.instructions[it]));
    for it in function.all().filter(|it| changes_sign(it)) {
        let x = it.operands[0];
        // An `f64` NaN from arithmetic can be negative, and `abs` would leave it so.
        let keeps_sign = it.ty == Type::F64 && it.op != Op::FNeg;
        let (width, class) = if it.ty == Type::F32 { (32, "f") } else { (64, "d") };
        let sign = 1_u64 << (width - 1);
        let (opcode, mask) = if it.op == Op::FNeg { ("xor", sign) } else { ("and", sign - 1) };
        let noted =
            function.source(x).filter(|it| it.is_maths_note()).map_or(x, |it| it.operands[0]);
        if (keeps_sign || !function.source(noted).is_some_and(is_arithmetic)) && is_seen(it.id) {
            let text = format!("{opcode}.b{width} $0, $1, {mask:#x};");
            let on_bits = code.at(it).assembly(&text, &format!("={class},{class}"), x.ty(), &[x]);

            code.replace(it.id, on_bits);
        }
    }
}

/// Whether this is a negation or an absolute value of an `f32` or an `f64` that may be a NaN.
fn changes_sign(it: &Instruction) -> bool {
    let is_one = it.op == Op::FNeg || it.intrinsic() == Some("fabs");
    is_one && matches!(it.ty, Type::F32 | Type::F64) && !it.has(Flag::NNan)
}

/// Whether a NaN that goes into this instruction, or comes out of it, may be any NaN.
fn is_arithmetic(it: &Instruction) -> bool {
    (it.op.is_binary() || matches!(it.op, Op::FCmp(_)) || (it.op.is_cast() && it.op != Op::BitCast))
        || it.intrinsic().is_some_and(|name| !matches!(name, "fabs" | "copysign"))
}

/// Rust's cast saturates, and so does PTX's `cvt`, but `llc` adds two or three tests of its own.
pub fn saturating_cast(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let sign = it.intrinsic()?.strip_prefix("fpto")?.strip_suffix("i.sat")?;
    let (Type::Int(width @ (8 | 16 | 32 | 64)), x) = (it.ty, it.operands[0]) else { return None };
    let (_, source) = [(Type::F32, "f"), (Type::F64, "d")].into_iter().find(|it| it.0 == x.ty())?;
    let (ty, target) = if width == 64 { (Type::I64, "ll") } else { (Type::I32, "i") };
    let convert = format!("llvm.nvvm.{source}2{}{target}.rz", sign.trim_matches('s'));

    // A NaN must give 0. `cvt` gives the top bit instead, when either type has 64 bits.
    let (is_wide, zero) = (width == 64 || x.ty() == Type::F64, Value::Constant(x.ty(), "0.0"));
    let is_nan = is_wide.then(|| code.op(Op::FCmp("uno"), Type::BOOL, &[x, zero]));
    let number = code.call(ty, &convert, &[x]);
    let number = is_nan.map_or(number, |nan| code.op(Op::Select, ty, &[nan, ty.int(0), number]));
    let limits: &[(&str, i32)] = match (width, sign) {
        (32.., _) => return Some(number),
        (_, "u") => &[("umin", (1 << width) - 1)],
        _ => &[("smin", (1 << (width - 1)) - 1), ("smax", -1 << (width - 1))],
    };
    let within = limits.iter().fold(number, |x, it| code.intrinsic(it.0, x, ty.int(it.1)));
    Some(code.op(Op::Trunc, it.ty, &[within]))
}
