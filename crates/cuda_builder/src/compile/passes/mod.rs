//! The passes, in their order. They tell LLVM what rustc cannot, steer it round what its NVPTX
//! target gets wrong, and give it code that it can make fast.
//!
//! Each has a test, `tests/passes/<name>.ll`. One that results depend on also has a rule in
//! [`verify`](super::verify), so a form that it does not know fails the build.

mod atomics;
mod barriers;
mod bounds;
mod calls;
mod checks;
pub mod compact;
mod copies;
mod counters;
mod fast_floats;
#[cfg(test)]
mod file_tests;
mod floats;
mod gathers;
mod inclusive;
mod integers;
mod latches;
mod launch;
mod panics;
mod ranges;
mod spaces;
mod step_by;
mod unchecked;
mod unroll;
mod volatile;

pub use launch::reads_a_fixed_block_size;

use super::Options;
use super::analysis::{Flow, Loop};
use super::ir::*;
use crate::error::Result;

pub struct Pass {
    pub name: &'static str,
    /// Whether the result is right without it.
    pub is_for_speed: bool,
    run: Run,
}

/// What a pass works on.
enum Run {
    Module(fn(&mut Module)),
    /// A module and the build's options. It may refuse the module.
    Checked(fn(&mut Module, Options) -> Result<()>),
    Function(fn(&mut Editor)),
    /// It gives `None` for a loop that it does not apply to.
    Loop(fn(&Loop, &mut Editor) -> Option<()>),
    /// It gives the value that replaces an instruction, if one does.
    Instruction(fn(&Instruction, &mut Editor) -> Option<Value>),
}

const fn needed(name: &'static str, run: Run) -> Pass {
    Pass { name, is_for_speed: false, run }
}

const fn for_speed(name: &'static str, run: Run) -> Pass {
    Pass { name, is_for_speed: true, run }
}

/// These change which functions are called, so they come before unreached symbols are dropped.
pub const LINKED: &[Pass] = &[
    needed("panic-markers", Run::Checked(panics::carry_messages)),
    needed("library-maths", Run::Module(floats::library_maths)),
    needed("remainder", Run::Instruction(floats::remainder)),
];

/// Before any optimiser runs.
pub const REACHED: &[Pass] = &[
    needed("launch-bounds", Run::Module(launch::to_attributes)),
    for_speed("single-latches", Run::Module(latches::join)),
    needed("unroll-markers", Run::Checked(unroll::mark_loops)),
    needed("float-options", Run::Checked(fast_floats::specialise)),
    needed("atomic-ordering", Run::Instruction(atomics::between_fences)),
    needed("compiler-fence", Run::Instruction(atomics::compiler_fence)),
    needed("trap-lines", Run::Module(calls::separate_traps)),
    needed("convergent", Run::Module(calls::mark_convergent)),
    needed("address-spaces", Run::Checked(spaces::place_statics)),
    for_speed("compact-markers", Run::Module(compact::hide_choices)),
    for_speed("tile-markers", Run::Module(barriers::hide_hints)),
];

/// Once helpers are inlined. The constants that these give need folding before the next ones run.
pub const INLINED: &[Pass] = &[for_speed("block-size", Run::Instruction(launch::block_size))];

/// After the optimiser, and before it unrolls loops.
pub const OPTIMISED: &[Pass] = &[
    for_speed("constant-maths", Run::Instruction(floats::constant_maths)),
    for_speed("clamps", Run::Instruction(integers::clamp)),
    for_speed("inclusive-ranges", Run::Loop(inclusive::simplify)),
    for_speed("range-counters", Run::Loop(ranges::one_counter)),
    for_speed("compact-forms", Run::Checked(compact::add_forms)),
    for_speed("general-forms", Run::Module(compact::choose_general)),
    for_speed("tile-hints", Run::Function(barriers::answer_hints)),
    for_speed("step-by", Run::Loop(step_by::simplify)),
    for_speed("compact-proofs", Run::Module(compact::prove)),
    for_speed("range-guards", Run::Loop(ranges::stop_at_guard)),
    for_speed("gather-unrolling", Run::Module(gathers::unroll_further)),
];

/// Then, so that the copies can be verified.
pub const COPIED: &[Pass] = &[
    for_speed("bounds-checks", Run::Module(bounds::copy_loops)),
    for_speed("unroll-counts", Run::Module(unroll::release_counts)),
];

/// Once the copies of loops are verified. The code that these add is still to be tidied and unrolled.
pub const LOWERED: &[Pass] = &[needed("copies", Run::Instruction(copies::lower))];

/// Just before `llc`, since an optimiser would undo them.
pub const FINISHED: &[Pass] = &[
    for_speed("spare-barriers", Run::Function(barriers::remove_spare)),
    for_speed("gathers", Run::Function(gathers::overlap)),
    for_speed("wide-products", Run::Instruction(compact::widen_late)),
    for_speed("joined-checks", Run::Module(checks::join)),
    needed("panic-notes", Run::Module(panics::to_notes)),
    for_speed("latch-tests", Run::Function(latches::go_back_on_true)),
    for_speed("strided-counters", Run::Instruction(counters::keep_strided)),
    for_speed("ring-indices", Run::Instruction(counters::ring_index)),
    needed("local-atomics", Run::Module(atomics::on_locals)),
    needed("narrow-atomics", Run::Instruction(atomics::narrow)),
    needed("approximations", Run::Instruction(fast_floats::approximation)),
    for_speed("saturating-casts", Run::Instruction(floats::saturating_cast)),
    needed("signed-offsets", Run::Instruction(integers::signed_offset)),
    needed("split-offsets", Run::Function(integers::split_offsets)),
    needed("guarded-shifts", Run::Function(integers::guarded_shifts)),
    needed("sign-shifts", Run::Instruction(integers::sign_shift)),
    needed("sign-bits", Run::Function(floats::sign_bits)),
    needed("float-to-bit", Run::Instruction(floats::to_bit)),
    needed("volatile-loads", Run::Module(volatile::forget_promises)),
    needed("registers", Run::Module(launch::limit_registers)),
];

pub fn all() -> impl Iterator<Item = &'static Pass> {
    [LINKED, REACHED, INLINED, OPTIMISED, COPIED, LOWERED, FINISHED].into_iter().flatten()
}

pub fn run(passes: &[Pass], module: &mut Module, options: Options) -> Result<()> {
    let is_on = |it: &&Pass| options.has(it.name) && (options.has("speed") || !it.is_for_speed);
    for pass in passes.iter().filter(is_on) {
        match pass.run {
            Run::Module(pass) => pass(module),
            Run::Checked(pass) => pass(module, options)?,
            Run::Function(pass) => module.definitions_mut().for_each(|it| it.edit(pass)),
            Run::Loop(pass) => {
                for function in module.definitions_mut() {
                    function.edit(|code| {
                        Loop::all(&Flow::of(code.function)).iter().for_each(|it| _ = pass(it, code))
                    });
                }
            }
            Run::Instruction(pass) => module.definitions_mut().for_each(|it| it.rewrite(pass)),
        }
    }
    Ok(())
}

/// The arguments of a marker's call, which are constants.
fn numbers(call: &Instruction) -> impl Iterator<Item = u32> {
    call.operands.iter().filter_map(|it| Some(it.int()? as u32))
}
