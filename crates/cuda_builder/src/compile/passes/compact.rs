//! The 32-bit arithmetic of a kernel's compact form.
//!
//! `gpu_kernel::compact` has two functions that LLVM must not see into, or it would widen all that is
//! round them to 64 bits. They are hidden while it optimises, and then written out.

use std::collections::HashMap;

use crate::compile::analysis::Flow;
use crate::compile::ir::*;

/// What an offset may lose and still have 31 bits, by `gpu_kernel`'s limit on offsets.
const MARGIN: i32 = 1 << 24;
/// The levels of an offset's expression that are looked into.
const DEEPEST: usize = 8;

fn marker(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("gpu_kernel$compact$")?.split('$').next().filter(|it| *it != "narrowed")
}

pub fn hide(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|it| marker(it.name).is_some()) {
        function.attributes = vec!["nounwind", "willreturn", "speculatable", "memory(none)"];
        (function.linkage, function.blocks, function.scope) = (Linkage::Visible, Vec::new(), None);
    }
}

pub fn write_out(code: &mut Editor) {
    let (function, mut rank) = (code.function, HashMap::new());
    for it in function.all().filter(|it| it.callee().and_then(marker).is_some()) {
        if rank.is_empty() {
            let order = Flow::of(function).tree.order.into_iter().flat_map(|it| function.block(it));
            rank.extend(order.map(|it| it.value()).zip(1..));
        }
        let value = match it.ty {
            Type::I64 => offset(it.operands[0], &rank, code.at(it)),
            _ => code.at(it).op(Op::Trunc, it.ty, &it.operands),
        };
        code.replace(it.id, value);
    }
}

/// A constant times the low halves of some values.
#[derive(Clone)]
struct Term {
    times: i32,
    factors: Vec<Value>,
}

impl Term {
    fn constant(times: i32) -> Self {
        Self { times, factors: Vec::new() }
    }
}

/// The low half of `value`, as a value that may have 32 bits or 64, and a constant to add to that.
fn peeled(function: &Function, value: Value) -> [Term; 2] {
    let (mut base, mut plus) = (value, 0_i32);
    while let Some(it) = function.source(base) {
        match (it.arithmetic(), &it.operands[..]) {
            (Op::ZExt | Op::SExt, &[narrow]) if narrow.ty() == Type::I32 => base = narrow,
            (Op::Add, &[rest, Value::Int(_, more)]) => {
                (base, plus) = (rest, plus.wrapping_add(more as i32))
            }
            _ => break,
        }
    }
    match base.int() {
        Some(number) => [Term::constant(number as i32), Term::constant(plus)],
        None => [Term { times: 1, factors: vec![base] }, Term::constant(plus)],
    }
}

/// The low half of a 64-bit `value` as a sum. `(y + 1) * stride` is multiplied out, and `(top + y) * stride`
/// is not.
fn terms(function: &Function, value: Value, depth: usize) -> Vec<Term> {
    let (of, factor) = (|it| terms(function, it, depth - 1), |it| peeled(function, it));
    let product = |left: &[Term], right: &[Term]| {
        let pairs = left.iter().flat_map(|a| right.iter().map(move |b| (a, b)));
        let term = |(a, b): (&Term, &Term)| Term {
            times: a.times.wrapping_mul(b.times),
            factors: [&a.factors[..], &b.factors].concat(),
        };
        pairs.map(term).collect()
    };
    let source = function.source(value).filter(|_| depth > 0);
    match source.map(|it| (it.arithmetic(), &it.operands[..])) {
        Some((Op::Add, &[a, b])) => [of(a), of(b)].concat(),
        Some((Op::Sub, &[a, b])) => [of(a), product(&of(b), &[Term::constant(-1)])].concat(),
        Some((Op::Mul, &[a, b])) => product(&factor(a), &factor(b)),
        Some((Op::Shl, &[a, Value::Int(_, by @ 0..32)])) => {
            product(&factor(a), &[Term::constant(1 << by)])
        }
        _ => factor(value).into(),
    }
}

/// An offset that has 31 bits, so that only the low halves of its parts matter. Its constant is added last
/// and in 64 bits, where it becomes part of the load.
fn offset(wide: Value, rank: &HashMap<Value, usize>, code: &mut Editor) -> Value {
    let (mut plus, mut sum) = (0_i32, Vec::<Term>::new());
    for mut term in terms(code.function, wide, DEEPEST) {
        term.factors.sort_by_key(|it| rank.get(it));
        match sum.iter_mut().find(|it| it.factors == term.factors) {
            _ if term.factors.is_empty() => plus = plus.wrapping_add(term.times),
            Some(like) => like.times = like.times.wrapping_add(term.times),
            None => sum.push(term),
        }
    }
    sum.retain(|it| it.times != 0);
    if !(-MARGIN..MARGIN).contains(&plus) {
        sum.push(Term::constant(std::mem::take(&mut plus)));
    }
    // A neighbour's offset is its centre's and then a stride, which is a factor of one of those terms.
    // Otherwise the order is that of the code, so that a loop's own terms come last.
    let is_step = |it: &Term| {
        sum.iter().any(|other| {
            other.factors.len() > 1 && other.factors.iter().any(|factor| it.factors == [*factor])
        })
    };
    let mut ordered = sum.clone();
    ordered.sort_by_key(|it| (is_step(it), it.factors.last().map(|it| rank.get(it))));

    let mut total = None;
    for Term { times, factors } in ordered {
        let low = |it: Value| {
            if it.ty() == Type::I32 { it } else { code.op(Op::Trunc, Type::I32, &[it]) }
        };
        let mut factors = Vec::from_iter(factors.into_iter().map(low));
        factors.extend((times != 1 || factors.is_empty()).then(|| Type::I32.int(times)));
        let term = factors.into_iter().reduce(|a, b| code.binary(Op::Mul, a, b));
        total = total.into_iter().chain(term).reduce(|a, b| code.binary(Op::Add, a, b));
    }
    let Some(total) = total else { return Type::I64.int(plus) };
    let widened = code.op(Op::SExt, Type::I64, &[total]);
    if plus == 0 { widened } else { code.binary(Op::Add, widened, Type::I64.int(plus)) }
}
