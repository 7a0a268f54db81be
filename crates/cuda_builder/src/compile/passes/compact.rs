//! A kernel's *compact form*: a copy for the launches that meet a condition, which the host tests.
//!
//! The copy loses each check that the condition proves, and works out its indices in 32 bits. The kernel
//! itself stays as the *general form*, for all other launches, and so for those in which a check would fail.

mod hoist;
mod narrow;
mod offsets;

use crate::compile::Options;
use crate::compile::analysis::{Bounds, Claim, Flow, loads, parts, reads_input};
use crate::compile::ir::*;
use crate::error::Result;
use narrow::{Narrow, WIDE_PRODUCT};

/// Ends the name of a compact form.
const SUFFIX: &str = "$compact";
/// A second form of a longer kernel would slow its rebuilds by over a quarter.
const MOST_BLOCKS: usize = 400;
/// The attribute of a kernel that is to have one. Its value is `safe` or `raw`.
pub const WANTED: &str = "wants-compact";
/// The attribute that holds a compact form's condition.
const CONDITION: &str = "launch-condition";
/// The attribute of a check's panic, if the check would pass with 0 for all that it loads.
pub const PASSES_ZEROS: &str = "\"passes-zeros\"";

/// `gpu_kernel::form::by_form`, which takes a value for the general form and one for the compact.
fn is_by_form(symbol: &str) -> bool {
    symbol.starts_with("gpu_kernel$form$by_form")
}

/// Keeps the optimiser from looking into `by_form`, so that it can work on both forms at once.
pub fn hide_choices(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|it| is_by_form(it.name)) {
        function.attributes = vec!["nounwind", "willreturn", "speculatable", "memory(none)"];
        (function.linkage, function.blocks, function.scope) = (Linkage::Visible, Vec::new(), None);
    }
}

/// Replaces each call of `by_form` by one of its values.
pub fn choose(function: &mut Function, compact: bool) {
    function.rewrite(|it, _| {
        it.callee().is_some_and(is_by_form).then(|| it.operands[usize::from(compact)])
    });
}

/// A build with debug checks is for editing, so it gets none.
pub fn add_forms(module: &mut Module, options: Options) -> Result<()> {
    for at in (0..module.functions.len()).filter(|_| !options.debug_checks) {
        let kernel = &module.functions[at];
        if kernel.attribute(WANTED).is_some() && kernel.blocks.len() <= MOST_BLOCKS {
            let mut copy = module.copy_of(at);
            copy.name = intern(&format!("{}{SUFFIX}", copy.name));
            choose(&mut copy, true);
            module.functions.push(copy);
        }
    }
    Ok(())
}

/// Makes each call of `by_form` that is left give the general form's value.
pub fn choose_general(module: &mut Module) {
    module.definitions_mut().for_each(|it| choose(it, false));
}

pub fn is_compact(function: &Function) -> bool {
    function.name.ends_with(SUFFIX)
}

fn is_safe(function: &Function) -> bool {
    function.attribute(WANTED) == Some("safe")
}

pub fn prove(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|it| is_compact(it)) {
        let flow = Flow::of(function);
        let (proved, condition) = Bounds::find(&flow, |bounds| {
            let mut copy = function.clone();
            copy.edit(|code| {
                let dropped = drop_checks(&flow, bounds, code);
                Narrow::run(&flow, bounds, &dropped, code);
            });
            copy
        });
        *function = proved;
        function.set_attribute(CONDITION, &condition);
    }
}

/// One instruction widens an index, scales it and adds it to a pointer, if ptxas finds those steps together.
/// So a loop's step is scaled again at each use, and `llc` is kept from making the widening part of a load.
pub fn widen_late(it: &Instruction, code: &mut Editor) -> Option<Value> {
    let (Op::GetElementPtr(_), &[_, index]) = (it.op, &it.operands[..]) else { return None };
    let wide = code.function.source(index).filter(|_| is_compact(code.function))?;
    let is_loaded = |value: Value| {
        value.ty() == Type::I32 && code.function.source(value).is_some_and(|it| it.op == Op::Load)
    };
    code.change(it.id).operands[1] = match (wide.op, &wide.operands[..]) {
        (Op::Call(Callee::Assembly(WIDE_PRODUCT, _)), _) => {
            let again =
                Instruction { suffix: "asm sideeffect", attributes: vec![], ..wide.clone() };
            code.add(again).value()
        }
        (Op::ZExt | Op::SExt, &[narrow]) if is_loaded(narrow) => {
            let hidden = code.assembly("mov.b32 $0, $1;", "=r,r", Type::I32, &[narrow]);
            code.op(wide.op, wide.ty, &[hidden])
        }
        _ => return None,
    };
    None
}

/// A `// .compact` comment for each compact form.
pub fn comments(module: &Module) -> String {
    let comment = |it: &Function| {
        let (name, condition) =
            (it.name.strip_suffix(SUFFIX)?, it.attribute(CONDITION).unwrap_or_default());
        Some(format!("// .compact {name} {condition}").trim_end().to_owned() + "\n")
    };
    module.kernels().filter_map(comment).collect()
}

/// Gives the instructions whose tests are no longer made.
fn drop_checks(flow: &Flow, bounds: &mut Bounds, code: &mut Editor) -> Vec<Id> {
    let (function, mut dropped) = (flow.function, Vec::new());
    // The checks that would pass with zeros, and the panics of those that are still made.
    let (mut open, mut panics) = (Vec::new(), Vec::new());
    for &block in &flow.tree.order {
        // These have told the analysis all that they can.
        let is_bound = |it: &&Instruction| {
            it.intrinsic() == Some("assume")
                && function.operands::<2>(it.operands[0], Op::ICmp(Predicate::Ult)).is_some()
        };
        for it in function.block(block).filter(is_bound) {
            code.replace(it.id, Value::TRUE);
            dropped.push(it.id);
        }
        let Some((condition, passes, panic)) = flow.check(block) else { continue };
        let all = parts(function, condition, passes);
        let mut kept = all.clone();
        kept.retain(|it| !bounds.proves(block, *it));
        kept.retain(|&it| hoist::check((flow, bounds, code), block, it, panic).is_none());
        let data = |test| {
            // A type such as `NonZeroU32` cannot be zeros.
            let all =
                loads(function, test).into_iter().filter(|it| !it.attachments.contains("!range"));
            Vec::from_iter(all.filter(|it| reads_input(function, it)).map(Instruction::value))
        };
        let is_open = |it: &Claim| bounds.proves_for(block, *it, &data(it.0));
        if panic.is_trap() && is_safe(function) && kept.iter().all(is_open) {
            open.push((block, panic.id));
            panics.extend((!kept.is_empty() && !panics.contains(&panic.id)).then_some(panic.id));
        }
        if kept.len() < all.len() {
            code.at(function.end(block));
            let holds = |it: &Claim| code.binary(Op::Xor, it.0, Type::BOOL.int(!it.1));
            let tests = Vec::from_iter(kept.iter().map(holds));
            let both = |a, b| code.op(Op::Select, Type::BOOL, &[a, b, Value::FALSE]);
            let all_hold = tests.into_iter().reduce(both);
            let test = all_hold.map(|it| code.binary(Op::Xor, it, Type::BOOL.int(!passes)));
            code.end(block).operands[0] = test.unwrap_or(Type::BOOL.int(passes));
            dropped.extend(test.is_none().then_some(function.end(block).id));
        }
    }
    // Several branches may share a panic, and its attribute speaks for them all.
    for &block in flow.tree.order.iter().filter(|&&it| flow.successors(it).len() > 1) {
        for panic in flow.successors(block).iter().filter_map(|&it| flow.panic(it)) {
            panics.retain(|&it| it != panic.id || open.contains(&(block, it)));
        }
    }
    panics.into_iter().for_each(|it| code.change(it).attributes.push(PASSES_ZEROS));
    dropped
}
