//! A rule for each pass that results depend on.

use std::collections::HashSet;

use super::{Rule, Scope};
use crate::compile::ir::*;

pub const BEFORE_OPT: &[Rule] = &[
    ("launch-bounds", |f| f.marker(&["max_", "min_", "block_"])),
    ("unroll-markers", |f| f.marker(&["unroll"])),
    ("float-options", |f| f.marker(&["float_"])),
    ("panic-markers", |f| f.find(|it| it.callee().is_some_and(is_cores_panic))),
    ("trap-lines", |f| f.find(|it| it.is_trap() && !it.attributes.contains(&"nomerge"))),
    ("convergent", |f| f.find(|it| may_be_copied(f, it))),
    ("address-spaces", |f| {
        let has_space = |it: &Variable| matches!(it.section, Some(".constant" | ".shared"));
        let all = f.module.variables.iter();
        let mut misplaced = all.filter(|it| it.space == 0 && (it.is_mutable || has_space(it)));
        misplaced.find_map(|it| f.find(|user| user.references().any(|name| name == it.name)))
    }),
];

pub const BEFORE_LLC: &[Rule] = &[
    ("library-maths", |f| f.find(needs_a_library)),
    ("panic-notes", |f| f.find(|it| it.callee().is_some_and(|name| name.starts_with(PANIC)))),
    ("remainder", |f| f.find(|it| it.op == Op::FRem)),
    ("atomic-ordering", |f| {
        f.find(|it| matches!(it.op, Op::AtomicRmw(_)) && it.orderings != [Ordering::Relaxed])
    }),
    ("compiler-fence", |f| f.find(|it| it.op == Op::Fence && it.scope.contains("single"))),
    ("copies", |f| f.find(|it| it.callee().is_some_and(|name| name.starts_with("llvm.mem")))),
    ("approximations", |f| f.find(|it| it.op == Op::FDiv && it.has(Flag::Afn))),
    ("float-to-bit", |f| {
        f.find(|it| matches!(it.op, Op::FpToUi | Op::FpToSi) && element_bits(it.ty) == Some(1))
    }),
    ("local-atomics", local_atomic),
    ("narrow-atomics", |f| f.find(loads_a_whole_word)),
    ("signed-offsets", wrapping_offset),
    ("split-offsets", narrowed_offset),
    ("guarded-shifts", guarded_shift),
    ("sign-shifts", |f| f.find(|it| it.op == Op::Shl && widens_a_sign(f, it))),
    ("sign-bits", |f| f.find(|it| shows_a_nan(f, it))),
    ("volatile-loads", cached_volatile_load),
    ("registers", unbounded_call),
];

impl<'a> Scope<'a> {
    fn find(&self, test: impl Fn(&'a Instruction) -> bool) -> Option<&'a Instruction> {
        self.function.all().find(|it| test(it))
    }

    /// A call of a marker, whose name goes on with one of these.
    fn marker(&self, starts: &[&str]) -> Option<&'a Instruction> {
        let is_one = |name: &str| starts.iter().any(|start| name.starts_with(start));
        self.find(|it| {
            it.callee().and_then(|it| it.strip_prefix("__cuda_builder_")).is_some_and(is_one)
        })
    }

    /// Each use of a value that passes `start`, and of the results of those uses that pass `through`.
    /// A use is an instruction and the place of the operand.
    fn uses(
        &self,
        start: impl Fn(Value) -> bool,
        through: impl Fn(&Instruction, usize) -> bool,
    ) -> Vec<(&'a Instruction, usize)> {
        let places = |it: &'a Instruction| (0..it.operands.len()).map(move |at| (it, at));
        let mut found = Vec::from_iter(self.function.all().flat_map(places));
        found.retain(|(it, at)| start(it.operands[*at]));
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&(it, at)) = found.get(next) {
            if through(it, at) && seen.insert(it.id) {
                let uses = self.users[it.id].iter().flat_map(|&user| places(user));
                found.extend(uses.filter(|(user, at)| user.operands[*at] == it.value()));
            }
            next += 1;
        }
        found
    }

    fn is(&self, value: Value, test: impl Fn(&Instruction) -> bool) -> bool {
        self.function.source(value).is_some_and(test)
    }
}

/// The bits of an integer, or of each in a vector.
fn element_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::Int(bits) => Some(bits),
        Type::Other(vector) => vector.strip_suffix('>')?.rsplit_once(" x i")?.1.parse().ok(),
        _ => None,
    }
}

/// Whether this may make threads meet, and LLVM has not been told so.
fn may_be_copied(f: &Scope, it: &Instruction) -> bool {
    let is_marked = it.attributes.contains(&"convergent");
    match it.op {
        Op::Call(Callee::Named(name)) => {
            f.functions.get(name).is_some_and(|it| it.is_defined() && !it.has("convergent"))
        }
        Op::Call(Callee::Assembly(text, _)) => {
            let words = [".sync", ".aligned", "activemask", "bar."];
            !is_marked && words.iter().any(|word| text.contains(word))
        }
        Op::Call(Callee::Pointer) => !is_marked,
        _ => false,
    }
}

fn is_cores_panic(name: &str) -> bool {
    name.contains("core") && name.contains("panicking") && name.ends_with("panic_fmt")
}

fn needs_a_library(it: &Instruction) -> bool {
    let (Some(name), Some(x)) = (it.intrinsic(), it.operands.first()) else { return false };
    let starts = ["sin", "cos", "tan", "exp", "log", "pow"];
    let is_transcendental = starts.iter().any(|it| name.trim_start_matches('a').starts_with(it));
    let is_of_floats =
        it.ty == x.ty() && element_bits(it.ty).is_none() && !matches!(it.ty, Type::Pointer(_));
    (is_transcendental && is_of_floats)
        || (name.starts_with("fpto") && element_bits(it.ty) > Some(64))
}

/// Whether the result of `it` points where its operand does.
fn carries(it: &Instruction, at: usize) -> bool {
    match it.op {
        Op::GetElementPtr(_) => at == 0,
        Op::Select => at > 0,
        Op::Phi | Op::Freeze | Op::AddrSpaceCast | Op::BitCast => true,
        _ => it.intrinsic() == Some("ptrmask"),
    }
}

/// An atomic that may be on a thread's own variable, with no test for that.
fn local_atomic<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let uses = f.uses(|it| f.is(it, |it| matches!(it.op, Op::Alloca(_))), carries);
    let is_tested = uses.iter().any(|(it, _)| it.callee() == Some("llvm.nvvm.isspacep.local"));
    let is_atomic = |it: &Instruction| match it.op {
        Op::Call(Callee::Assembly(text, _)) => {
            text.starts_with("atom.") || text.starts_with("red.")
        }
        op => matches!(op, Op::AtomicRmw(_) | Op::CmpXchg),
    };
    uses.into_iter().find(|&(it, at)| at == 0 && is_atomic(it) && !is_tested).map(|it| it.0)
}

/// Whether `llc` would begin this atomic with a plain load of its neighbours.
fn loads_a_whole_word(it: &Instruction) -> bool {
    let has_a_loop = it.op == Op::CmpXchg
        || matches!(it.op, Op::AtomicRmw(name) if !matches!(name, "and" | "or" | "xor"));
    has_a_loop && matches!(it.operands[1].ty(), Type::Int(..32) | Type::Other(_))
}

/// An `inbounds` address, of a sum that may wrap and that is then widened as a signed number.
fn wrapping_offset<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let wraps = |it: Value| {
        element_bits(it.ty()) < Some(64) && f.is(it, |it| it.op == Op::Add && !it.has(Flag::Nsw))
    };
    let uses = f.uses(wraps, |it, _| matches!(it.op, Op::SExt | Op::Trunc));
    uses.into_iter().map(|it| it.0).find(|it| it.has(Flag::InBounds))
}

/// An address whose index has been narrowed and widened again, with a constant added before that.
fn narrowed_offset<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let is_sum = |it: &Instruction| matches!(it.op, Op::Add | Op::Sub) || it.has(Flag::Disjoint);
    let is_followed =
        |it: &Instruction, _| is_sum(it) || matches!(it.op, Op::Trunc | Op::SExt | Op::ZExt);
    let has_offset =
        |it| f.is(it, |it| is_sum(it) && it.operands.iter().any(|it| it.is_constant()));
    let users = f.uses(has_offset, is_followed).into_iter().map(|it| it.0);
    let narrowed = users.filter(|it| it.op == Op::Trunc && element_bits(it.ty) < Some(64));
    let narrowed: HashSet<Value> = narrowed.map(Instruction::value).collect();
    let uses = f.uses(|it| narrowed.contains(&it), is_followed);
    uses.into_iter().map(|it| it.0).find(|it| matches!(it.op, Op::GetElementPtr(_)))
}

/// A shift by a wide number that is compared with the shift's width.
fn guarded_shift<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let comparisons = f.function.all().filter(|it| matches!(it.op, Op::ICmp(_)));
    let sides = comparisons.map(|it| (it.operands[0], it.operands[1]));
    let wide = sides.filter(|(a, _)| element_bits(a.ty()) > Some(32));
    let mut bounded = HashSet::<_>::from_iter(wide.flat_map(|(a, b)| [(a, b.int()), (b, a.int())]));
    bounded.retain(|it| matches!(it.1, Some(15..=64)));
    [16, 32, 64].into_iter().filter(|_| !bounded.is_empty()).find_map(|width: u32| {
        let is_guard = |it| {
            [width, width - 1].iter().any(|&bound| bounded.contains(&(it, Some(bound.into()))))
        };
        let mut uses = f.uses(is_guard, |it, _| it.op.is_cast() || it.op == Op::Freeze).into_iter();
        let is_shift =
            |it: &Instruction| matches!(it.op, Op::Shl | Op::LShr) && it.ty == Type::Int(width);
        uses.find(|&(it, at)| at == 1 && is_shift(it)).map(|it| it.0)
    })
}

/// Whether a shift that says that it keeps the sign may reach it, and is then widened.
fn widens_a_sign(f: &Scope, it: &Instruction) -> bool {
    let last = element_bits(it.ty).map(|bits| i128::from(bits) - 1);
    let is_widened =
        f.users[it.id].iter().any(|it| matches!(it.op, Op::SExt | Op::GetElementPtr(_)));
    is_widened
        && it.has(Flag::Nsw)
        && matches!(it.ty, Type::Int(_))
        && it.operands[1].int().is_none_or(|by| Some(by) >= last)
}

/// Whether this shows the bits of a float that came from bits, and has had only its sign changed.
fn shows_a_nan(f: &Scope, it: &Instruction) -> bool {
    let is_bits = |x: Value| {
        matches!(x, Value::Parameter(..)) || f.is(x, |it| matches!(it.op, Op::Load | Op::BitCast))
    };
    let is_change = |it: &Instruction| {
        let is_one =
            it.op == Op::FNeg || matches!(it.callee(), Some("llvm.fabs.f32" | "llvm.fabs.f64"));
        is_one
            && matches!(it.ty, Type::F32 | Type::F64)
            && !it.has(Flag::NNan)
            && is_bits(it.operands[0])
    };
    let is_chosen = |it: &Instruction| {
        matches!(it.op, Op::Phi | Op::Select) && it.operands.iter().any(|&x| f.is(x, is_change))
    };
    matches!(it.op, Op::Store | Op::BitCast | Op::Return | Op::InsertValue | Op::InsertElement)
        && it.operands.iter().any(|&x| f.is(x, |it| is_change(it) || is_chosen(it)))
}

/// A volatile or atomic load from memory that `llc` takes to be read-only.
fn cached_volatile_load<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let is_watched = |it: &Instruction| {
        it.op == Op::Load && (!it.orderings.is_empty() || it.has(Flag::Volatile))
    };
    f.find(is_watched)?;
    let fixed = f.module.variables.iter().filter(|it| !it.is_mutable && it.space != CONSTANT);
    let fixed: HashSet<Text> = fixed.map(|it| it.name).collect();
    let is_read_only = |value: Value| match value {
        Value::Parameter(_, at) => {
            let has =
                |start: &str| f.function.parameters[at].1.iter().any(|it| it.starts_with(start));
            f.function.is_kernel && has("noalias") && has("readonly") && !has("byval")
        }
        _ => value.references().iter().any(|name| fixed.contains(name)),
    };
    f.uses(is_read_only, carries).into_iter().map(|it| it.0).find(|it| is_watched(it))
}

/// The end of a kernel with no bound on its registers, if it comes to a call that ptxas cannot see into.
fn unbounded_call<'a>(f: &Scope<'a>) -> Option<&'a Instruction> {
    let is_bound = |it: &Text| it.starts_with("\"nvvm.max") || it.starts_with("\"nvvm.req");
    let is_free = f.function.is_kernel && !f.function.attributes.iter().any(is_bound);
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(is_free.then_some(f.function)));
    while let Some(function) = pending.pop() {
        for it in function.all() {
            let Op::Call(Callee::Named(_) | Callee::Pointer) = it.op else { continue };
            let name = it.callee().unwrap_or_default();
            match f.functions.get(name).filter(|it| it.is_defined()) {
                _ if name.starts_with("llvm.") || matches!(name, "malloc" | "free") => {}
                Some(&callee) => pending.extend(seen.insert(name).then_some(callee)),
                None => return Some(it),
            }
        }
    }
    None
}
