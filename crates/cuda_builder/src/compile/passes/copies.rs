//! Lowers `memcpy`, `memmove` and `memset` to loads and stores as wide as their alignment allows.
//!
//! From 128 bytes, `llc` would move one byte at a time, and would erase a `memmove` between two
//! address spaces altogether.

use crate::compile::ir::*;

/// The most bytes that one instruction moves.
const WIDEST: u64 = 16;
/// The most bytes, and the most elements, that are moved with no loop.
const STRAIGHT: (u64, u64) = (256, 32);
/// How many accesses each iteration of a loop makes, where the length is known.
const UNROLLED: u64 = 4;

/// A pointer, and its alignment.
type Place = (Value, u64);

struct Transfer {
    to: Place,
    /// For a `memset`, this is its byte eight times over, as an `i64`.
    from: Place,
    /// The bytes that each load and store moves. `llc` joins neighbours where one side allows more.
    element: u64,
    flags: Vec<Flag>,
}

/// A run of bytes.
enum Part {
    /// This many from a known offset, moved with no loop.
    Straight(u64, u64),
    /// From one offset to another, this many at a time.
    Loop(Value, Value, u64),
}

pub fn lower(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let operation = it.intrinsic()?.trim_end_matches(".inline").strip_prefix("mem")?;
    let [to, from, length, volatile] = it.operands[..] else { return None };
    let place = |pointer, at| (pointer, WIDEST.min(it.alignment(at)));
    let (to, from) = match (operation, from.ty(), length.ty()) {
        ("cpy" | "move", _, Type::I64) => (place(to, 0), place(from, 1)),
        ("set", Type::Int(8), Type::I64) => {
            let byte = code.op(Op::ZExt, Type::I64, &[from]);
            (place(to, 0), (code.binary(Op::Mul, byte, Type::I64.int(u64::MAX / 255)), WIDEST))
        }
        _ => return None,
    };
    let (element, number) = (to.1.min(from.1).min(8), |it: u64| Type::I64.int(it));
    // One access on the better-aligned side.
    let widest = if operation == "set" { to.1 } else { to.1.max(from.1).min(UNROLLED * element) };
    let straight = STRAIGHT.0.min(STRAIGHT.1 * element);
    let parts = match length.int().map(|it| it as u64) {
        Some(bytes) if bytes <= straight => vec![Part::Straight(0, bytes)],
        Some(bytes) => {
            let (step, end) = (UNROLLED * widest, bytes - bytes % (UNROLLED * widest));
            vec![Part::Loop(number(0), number(end), step), Part::Straight(end, bytes - end)]
        }
        None => {
            let step = if element == 8 { widest.min(to.1) } else { element };
            let end = code.binary(Op::And, length, Type::I64.int(-i128::from(step)));
            vec![Part::Loop(number(0), end, step), Part::Loop(end, length, 1)]
        }
    };
    let flags = Vec::from_iter((volatile == Value::TRUE).then_some(Flag::Volatile));
    let transfer = Transfer { to, from, element, flags };
    // A batch holds registers, so only a copy that may overlap is one batch.
    let batch = if operation == "move" { STRAIGHT.0 } else { UNROLLED * WIDEST };
    let run = |code: &mut Editor, backward: bool| {
        let order = (0..parts.len()).map(|at| if backward { parts.len() - 1 - at } else { at });
        order.for_each(|at| transfer.part(&parts[at], batch, backward, code));
        it.value()
    };
    if operation != "move" || parts.len() == 1 {
        return Some(run(code, false));
    }
    let [to, from] = [to.0, from.0].map(|it| match it.ty() {
        Type::Pointer(0) => it,
        _ => code.op(Op::AddrSpaceCast, Type::Pointer(0), &[it]),
    });
    let is_ahead = code.compare(Predicate::Ugt, to, from);
    Some(code.choose(is_ahead, run))
}

impl Transfer {
    fn part(&self, part: &Part, batch: u64, backward: bool, code: &mut Editor) {
        match *part {
            Part::Straight(start, bytes) => {
                for at in (start..start + bytes).step_by(batch as usize) {
                    self.batch(Type::I64.int(at), at, batch.min(start + bytes - at), code);
                }
            }
            Part::Loop(start, end, step) => {
                let (first, last) = if backward { (end, start) } else { (start, end) };
                let (op, [enter, done]) = (if backward { Op::Sub } else { Op::Add }, code.blocks());
                let is_empty = code.compare(Predicate::Eq, start, end);
                code.branch(Some(is_empty), &[done, enter], enter);
                code.repeat(first, |code, at| {
                    let next = code.flagged(op, &[Flag::Nuw], &[at, Type::I64.int(step)]);
                    self.batch(if backward { next } else { at }, step, step, code);
                    (next, code.compare(Predicate::Eq, next, last))
                });
                code.branch(None, &[done], done);
            }
        }
    }

    /// Loads `bytes` bytes at `offset`, which is a multiple of `multiple`, and then stores them.
    fn batch(&self, offset: Value, multiple: u64, bytes: u64, code: &mut Editor) {
        let access = |code: &mut Editor, (pointer, align): Place, at: u64, op, ty, value: &[_]| {
            let bytewise = Op::GetElementPtr(Type::Int(8));
            let step = |base, by| code.flagged(bytewise, &[Flag::InBounds], &[base, by]);
            let address = [offset, Type::I64.int(at)].into_iter().fold(pointer, step);
            let align = 1_u64 << (align | multiple | at).trailing_zeros();
            let it = code.add(Instruction::new(op, ty, &[value, &[address]].concat()));
            (it.flags, it.suffix) = (self.flags.clone(), intern(&format!(", align {align}")));
            it.value()
        };
        let (mut pieces, mut at) = (Vec::new(), 0);
        while at < bytes {
            let size = self.element.min(1 << (bytes - at).ilog2());
            let value = match (self.from.0.ty(), Type::Int(8 * size as u32)) {
                (Type::I64, Type::I64) => self.from.0,
                (Type::I64, ty) => code.op(Op::Trunc, ty, &[self.from.0]),
                (_, ty) => access(code, self.from, at, Op::Load, ty, &[]),
            };
            pieces.push((at, value));
            at += size;
        }
        for (at, value) in pieces {
            access(code, self.to, at, Op::Store, Type::Void, &[value]);
        }
    }
}
