//! Reads a panic's message from the unoptimised code that calls `core`.
//!
//! It follows the layout of `fmt::Arguments` in Rust 1.95, which `core/src/fmt/mod.rs` describes.
//! What it cannot follow becomes a placeholder in the message, and is never an error.

use std::collections::HashMap;

use crate::compile::analysis::Flow;
use crate::compile::ir::*;
use crate::compile::symbols::demangle;

/// The value of each variable that cannot change.
pub type Constants = HashMap<Text, Value>;

/// The size of a `fmt::rt::Argument`: the address of a value, and the function that formats it.
const ARGUMENT: i128 = 16;
/// How many blocks before a panic its arguments are looked for.
const REACH: usize = 16;

pub struct Message<'a, 'b> {
    /// In the form that [`notes`](crate::compile::notes) describes.
    pub template: String,
    pub values: Vec<Value>,
    constants: &'a Constants,
    /// The pointers that the code before the panic stores, by base and offset.
    stored: HashMap<(Value, i128), Value>,
    code: &'a mut Editor<'b>,
}

impl<'a, 'b> Message<'a, 'b> {
    /// Adds code that loads the values, if `callee` is a panic function that it knows. The others
    /// call one of these in the end.
    pub fn of(
        call: &Instruction,
        callee: &str,
        names_indexes: bool,
        flow: &Flow,
        constants: &'a Constants,
        code: &'a mut Editor<'b>,
    ) -> Option<Self> {
        let (template, values, stored) = Default::default();
        let mut it = Self { template, values, constants, stored, code };
        let (name, types) = callee.split_once("::<").unwrap_or((callee, ""));
        match (name.strip_prefix("core::")?, &call.operands[..]) {
            ("panicking::panic_fmt" | "panicking::panic_nounwind_fmt", &[template, list, ..]) => {
                it.follow_stores(call, flow);
                it.arguments(template, list);
            }
            ("panicking::panic" | "option::expect_failed", &[text, len, _]) => it.string(text, len),
            // A use of the index would change how LLVM compiles the loop that computes it.
            ("panicking::panic_bounds_check", &[index, len, _]) => {
                let is_named = names_indexes || index.is_constant();
                it.template += "index out of bounds: the len is {usize Display} but the index is ";
                it.template += if is_named { "{usize Display}" } else { "{index Display}" };
                it.values = vec![len, if is_named { index } else { len }];
            }
            ("result::unwrap_failed", &[text, len, error, table, _]) => {
                it.string(text, len);
                it.template += ": ";
                let table = table.references().first().and_then(|name| constants.get(name));
                it.formatted(error, table.and_then(|it| it.references().pop()), "");
            }
            ("panicking::assert_failed", &[kind, ref sides @ .., template, list, _]) => {
                let operator = if kind.int() == Some(0) { "==" } else { "!=" };
                it.template += &format!("assertion `left {operator} right` failed");
                if let Value::Symbol(..) = template {
                    it.template += ": ";
                    it.follow_stores(call, flow);
                    it.arguments(template, list);
                }
                let (types, is_thin) = (two_types(types.strip_suffix('>')?)?, sides.len() == 2);
                for (at, label) in ["\n  left: ", "\n right: "].into_iter().enumerate() {
                    it.template += label;
                    it.value(is_thin.then_some(sides[at]), types[at], "Debug");
                }
            }
            // These two choose their words by tests, which a GPU should be spared.
            ("slice::index::slice_index_fail", &[start, end, len, _]) => {
                (it.template, it.values) = ("{range Display}".into(), vec![start, end, len]);
            }
            ("str::slice_error_fail", &[_, _, start, end, _]) => {
                it.template += "the bytes {usize Display}..{usize Display} are outside the string, \
                    or split a character";
                it.values = vec![start, end];
            }
            _ => return None,
        }
        Some(it)
    }

    /// Goes through the blocks that can only have been entered one from the other, up to the call.
    /// It removes the stores of formatting functions that only the panic could see, so that their
    /// code is left out of the unit.
    fn follow_stores(&mut self, call: &Instruction, flow: &Flow) {
        let only = |&block: &BlockId| <[_; 1]>::try_from(&flow.predecessors[block][..]).ok();
        let (last, mut spare) = (Some(flow.block_of[call.id]), Vec::new());
        let blocks = std::iter::successors(last, |it| Some(only(it)?[0])).take(REACH);
        let all = Vec::from_iter(blocks).into_iter().rev().flat_map(|it| flow.function.block(it));
        for it in all.take_while(|it| it.id != call.id) {
            if it.blocks.len() > 1 || (matches!(it.op, Op::Call(_)) && it.intrinsic().is_none()) {
                spare.clear();
            } else if let Some([value, to]) = it.of(Op::Store) {
                self.stored.insert(self.place(to), value);
                let is_function = |name| demangle(name).ends_with(">::fmt");
                spare.extend(value.references().into_iter().any(is_function).then_some(it.id));
            } else if let (Some("memcpy"), &[to, from, Value::Int(_, ARGUMENT), _]) =
                (it.intrinsic(), &it.operands[..])
            {
                let (to, from) = (self.place(to), self.place(from));
                for offset in [0, 8] {
                    let value = self.stored.get(&(from.0, from.1 + offset)).copied();
                    self.stored.extend(value.map(|value| ((to.0, to.1 + offset), value)));
                }
            }
        }
        spare.into_iter().for_each(|id| self.code.replace(id, Value::TRUE));
    }

    /// A pointer's base and offset. Only arguments and their fields matter.
    fn place(&self, pointer: Value) -> (Value, i128) {
        match self.code.function.source(pointer).map(|it| (it.op, &it.operands[..])) {
            Some((Op::GetElementPtr(ty), &[base, Value::Int(_, index)])) => {
                let (base, offset) = self.place(base);
                (base, offset + index * if ty == Type::Int(8) { 1 } else { ARGUMENT })
            }
            _ => (pointer, 0),
        }
    }

    /// Adds a `fmt::Arguments`.
    fn arguments(&mut self, template: Value, list: Value) {
        // In a plain string, `list` is no address, but twice the length plus one.
        let fixed =
            || list.to_string().strip_prefix("inttoptr (i64 ")?.split(' ').next()?.parse().ok();
        if let Some::<i128>(number) = fixed() {
            self.string(template, Type::I64.int(number / 2));
        } else if let Some([number]) = self.code.function.operands(list, Op::IntToPtr) {
            let len = self.code.binary(Op::LShr, number, Type::I64.int(1));
            self.string(template, len);
        } else if self.pieces(template, list).is_none() {
            self.template += "<message>";
        }
    }

    fn pieces(&mut self, template: Value, list: Value) -> Option<()> {
        let (bytes, (list, start)) = (bytes_of(template, self.constants)?, self.place(list));
        let (mut rest, mut index) = (&bytes[..], 0);
        let number = |rest: &mut &[u8], size: usize| {
            Some(rest.split_off(..size)?.iter().rfold(0, |all, &it| all << 8 | usize::from(it)))
        };
        loop {
            let first = number(&mut rest, 1)?;
            if first == 0 {
                return Some(());
            } else if first <= 0x80 {
                let len = if first == 0x80 { number(&mut rest, 2)? } else { first };
                self.template += &literal(rest.split_off(..len)?);
                continue;
            }
            let mut field = |bit, size| number(&mut rest, if first & bit == 0 { 0 } else { size });
            let [mut flags, width, precision, chosen] =
                [field(1, 4)?, field(2, 2)?, field(4, 2)?, field(8, 2)?];
            // A width or a precision that is itself an argument is left out.
            flags &= !((first >> 4 & 3) << 27);
            let options = format!(" {flags} {width} {precision}");
            index = if first & 8 == 0 { index } else { chosen };
            let stored = |at| self.stored.get(&(list, start + ARGUMENT * index as i128 + at));
            let (value, function) = (*stored(0)?, stored(8)?.references().pop());
            self.formatted(value, function, if first & 1 == 0 { "" } else { &options });
            index += 1;
        }
    }

    /// Adds what `function`, such as `<u32 as core::fmt::Debug>::fmt`, would make of a value.
    fn formatted(&mut self, address: Value, function: Option<Text>, options: &str) {
        let name = demangle(function.unwrap_or_default());
        let parts = name.strip_prefix('<').and_then(|it| it.rsplit_once(" as core::fmt::"));
        let (ty, style) = parts.unwrap_or(("value", ""));
        self.value(Some(address), ty, &format!("{}{options}", style.trim_end_matches(">::fmt")));
    }

    fn value(&mut self, address: Option<Value>, name: &str, style: &str) {
        let bare = name.replace("&mut ", "&");
        let (depth, bare) = (bare.matches('&').count(), bare.trim_start_matches('&'));
        let bits = bare.strip_prefix(['i', 'u']).and_then(|it| it.parse().ok());
        let (depth, fields) = match (bare, bits) {
            ("str", _) if depth > 0 => (depth - 1, vec![Type::Pointer(0), Type::I64]),
            ("usize" | "isize", _) => (depth, vec![Type::I64]),
            ("bool", _) => (depth, vec![Type::Int(8)]),
            ("char", _) => (depth, vec![Type::I32]),
            ("f32", _) => (depth, vec![Type::F32]),
            ("f64", _) => (depth, vec![Type::F64]),
            (_, Some(128)) => (depth, vec![Type::I64; 2]),
            (_, bits) => (depth, Vec::from_iter(bits.map(Type::Int))),
        };
        let Some(mut address) = address.filter(|_| !fields.is_empty() && !style.starts_with('P'))
        else {
            return self.template += &literal(format!("<{name}>").as_bytes());
        };
        for _ in 0..depth {
            address = self.code.op(Op::Load, Type::Pointer(0), &[address]);
        }
        for (offset, ty) in [0, 8].into_iter().zip(fields) {
            let field = [address, Type::I64.int(offset)];
            let field = self.code.op(Op::GetElementPtr(Type::Int(8)), Type::Pointer(0), &field);
            self.values.push(self.code.op(Op::Load, ty, &[field]));
        }
        self.template += &format!("{{{bare} {style}}}");
    }

    fn string(&mut self, text: Value, len: Value) {
        let known = text_of(text, len.int(), self.constants);
        self.values.extend(known.is_none().then_some([text, len]).into_iter().flatten());
        self.template += known.as_deref().unwrap_or("{str Display}");
    }
}

/// The `A` and the `B` of `A, B`, each of which may have commas inside its brackets.
fn two_types(list: &str) -> Option<[&str; 2]> {
    let opens = |text: &str| text.matches(['<', '(', '[']).count() + text.matches("->").count();
    let mut halves = list.match_indices(", ").map(|(at, _)| [&list[..at], &list[at + 2..]]);
    halves.find(|[first, _]| opens(first) == first.matches(['>', ')', ']']).count())
}

/// A constant string, as part of a template.
pub fn text_of(start: Value, len: Option<i128>, constants: &Constants) -> Option<String> {
    Some(literal(bytes_of(start, constants)?.get(..len? as usize)?))
}

fn bytes_of(start: Value, constants: &Constants) -> Option<Vec<u8>> {
    let has_offset = matches!(start, Value::Constant(_, text) if text.contains("getelementptr"));
    let value = constants.get(start.references().first().filter(|_| !has_offset)?)?;
    Some(unescape(value.to_string().strip_prefix("c\"")?.strip_suffix('"')?))
}

/// Text, with each `{` written so that it starts no placeholder.
fn literal(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace('{', "{}")
}
