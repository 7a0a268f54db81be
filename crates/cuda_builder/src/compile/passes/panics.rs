//! Makes each panic a trap that carries its message, and none of `core`'s formatting code.
//!
//! Before LLVM optimises, [`carry_messages`] replaces each call of `core`'s panic functions by a
//! call of a *marker*, which LLVM treats as it does a trap. Its `"message"` attribute is a template,
//! and its arguments are the values, so the variables that were to be formatted stay in registers.
//! Just before `llc`, [`to_notes`] turns each marker into a `trap` and a [note](super::super::notes).
//! ptxas sees no use of the values, and drops whatever computes only them.

mod message;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::compile::Options;
use crate::compile::analysis::Flow;
use crate::compile::ir::*;
use crate::compile::notes::{self, NOTE};
use crate::compile::symbols::demangle;
use crate::error::Result;
use message::{Constants, Message, text_of};

/// Those of `llvm.trap`.
const ATTRIBUTES: &str = "cold noreturn nounwind memory(inaccessiblemem: write)";
/// The inliner counts a marker as one instruction, and not as a call.
const COST: &str = r#""call-inline-cost"="5""#;

pub fn carry_messages(module: &mut Module, options: Options) -> Result<()> {
    let panics = module.functions.iter().filter(|it| it.has("noreturn"));
    let panics: HashMap<_, _> = panics.map(|it| (it.name, demangle(it.name))).collect();
    let (constants, mut markers) = (constants(module), BTreeSet::new());
    let callee = |it: &Instruction| panics.get(it.callee()?);
    let mut carry = |code: &mut Editor| {
        let flow = Flow::of(code.function);
        for (it, callee) in code.function.all().filter_map(|it| Some((it, callee(it)?))) {
            let Some(Message { template, values, .. }) =
                Message::of(it, callee, options.debug_checks, &flow, &constants, code.at(it))
            else {
                continue;
            };
            let types = Vec::from_iter(values.iter().map(|it| it.ty().to_string()));
            let name = intern(&format!("{PANIC}{}", types.join(".")));
            markers.insert(format!("declare void @{name}({}) {ATTRIBUTES}\n", types.join(", ")));
            let message = intern(&format!("\"message\"=\"{}\"", escape(template.as_bytes())));
            let marker = Instruction::new(Op::Call(Callee::Named(name)), Type::Void, &values);
            code.add(Instruction { attributes: vec![message, COST], ..marker });
            code.replace(it.id, Value::TRUE);
        }
    };
    let panicking = module.definitions_mut().filter(|it| it.all().any(|it| callee(it).is_some()));
    panicking.for_each(|function| function.edit(&mut carry));
    module.append(&String::from_iter(markers))
}

pub fn to_notes(module: &mut Module) {
    let (constants, mut texts) = (constants(module), HashSet::new());
    for function in module.definitions_mut() {
        function.rewrite(|it, code| {
            it.callee()?.strip_prefix(PANIC)?;
            let template = it.attributes.iter().find_map(|it| it.strip_prefix("\"message\"=\""))?;
            let template = unescape(template.strip_suffix('"')?);
            texts.extend(it.references());
            Some(add_note(&String::from_utf8_lossy(&template), &it.operands, &constants, code))
        });
    }
    // The text that is now in the notes needs no place in the GPU's memory.
    let used: HashSet<_> = module.all().flat_map(|it| it.1.references()).collect();
    let used: HashSet<_> = module.held().chain(used).collect();
    let is_spare = |it: &Variable| texts.contains(it.name) && !used.contains(it.name);
    module.variables.retain(|it| it.linkage == Linkage::Visible || !is_spare(it));
}

/// A first value of type `i1` is a guard, which `joined-checks` has added. A later marker then traps.
fn add_note(template: &str, values: &[Value], constants: &Constants, code: &mut Editor) -> Value {
    let guard = values.first().filter(|it| it.ty() == Type::BOOL);
    let (mut registers, mut operands) = (Vec::from_iter(guard.copied()), String::new());
    let (mut template, mut values) = (template.to_owned(), &values[registers.len()..]);
    let mut from = 0;
    while let [value, rest @ ..] = values {
        values = rest;
        // The only pointer is a string's, and its length follows it.
        if let (Type::Pointer(_), Some(at)) = (value.ty(), template[from..].find("{str ")) {
            let (at, text) = (from + at, text_of(*value, rest[0].int(), constants));
            from = at + 1;
            if let Some(text) = text.filter(|_| template[at..].starts_with("{str Display}")) {
                template.replace_range(at..at + "{str Display}".len(), &text);
                (from, values) = (at + text.len(), &rest[1..]);
                continue;
            }
        }
        if let Some(number) = value.int() {
            operands += &format!(", {number}");
            continue;
        }
        operands += &format!(", ${}", registers.len());
        // The simulator widens a value itself. A second use of the wide one would keep `llc` from
        // making the widening part of an address's multiplication.
        let narrow = code.function.operands(*value, Op::ZExt).filter(|[it]| it.ty() == Type::I32);
        let (value, is_byte) = (narrow.map_or(*value, |[it]| it), value.ty() == Type::Int(8));
        registers.push(if is_byte { code.op(Op::ZExt, Type::Int(16), &[value]) } else { value });
    }
    let class = |it: &Value| match it.ty() {
        Type::BOOL => "b",
        Type::Int(16) => "h",
        Type::I32 | Type::F32 => "r",
        _ => "l",
    };
    let classes = Vec::from_iter(registers.iter().map(class)).join(",");
    let (at, template) = (guard.map_or("", |_| "@$0 "), notes::quote(&template));
    let text = escape(format!("{NOTE}{at}panic {template}{operands};").as_bytes());
    let note = Op::Call(Callee::Assembly(intern(&text), intern(&classes)));
    code.add(Instruction::new(note, Type::Void, &registers)).suffix = "asm sideeffect";
    if guard.is_none() {
        code.call(Type::Void, "llvm.trap", &[]);
    }
    Value::TRUE
}

fn constants(module: &Module) -> Constants {
    let fixed = module.variables.iter().filter(|it| !it.is_mutable);
    fixed.filter_map(|it| Some((it.name, it.value?))).collect()
}
