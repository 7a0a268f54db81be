//! From the linked LLVM module to PTX.

use super::ir::Module;
use super::llvm::Llvm;
use super::stage::Linked;
use super::{
    Options, collectives, constants, isa, iterators, limits, lines, passes, signatures, symbols,
    verify,
};
use crate::error::Result;

/// The optimiser. It leaves loops in the form that our passes expect.
const OPTIMISE: &str = "default<O3>,function(loop-simplify,lcssa)";
/// Until then, it unrolls only the loops that it can unroll completely.
const WAIT_TO_UNROLL: [&str; 2] = ["-unroll-runtime=false", "-unroll-allow-partial=false"];

/// SimplifyCFG too leads threads round a block whose branch it can foresee. If that is a loop's
/// header, the loop becomes two, and so do its barriers.
const NO_THREADING: &str = "-simplifycfg-max-small-block-size=-1";

/// Spreads new constants, and leaves loops in the same form.
const FOLD: &str = "function(instcombine<no-verify-fixpoint>,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify,lcssa)";

/// Tidies up after our passes, and unrolls.
const FINISH: &str = "function(instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce,\
    loop-mssa(licm),loop-unroll<O3>,loop(indvars),sroa,instcombine<no-verify-fixpoint>),\
    function(instsimplify,simplifycfg),globaldce";
const UNROLL: [&str; 5] = [
    // As nvcc does: four iterations at a time, even of a loop that has an `exp` or a `break` in it.
    "-unroll-partial-threshold=200",
    "-unroll-max-count=4",
    "-unroll-runtime-multi-exit",
    // Where the left-over iterations start is worked out after the loop, and not counted in it in 64
    // bits. The loop keeps its 32-bit test.
    "-replexitval=always",
    "-disable-lftr",
];

const LLC: [&str; 4] = [
    "-O3",
    "-asm-verbose=false",
    // Wider conversions would become calls into a runtime library, which PTX does not have.
    "-expand-fp-convert-bits=64",
    // LLVM 22's straight-line strength reduction forgets that a narrow index wraps. It takes
    // `p - !c` and `p - c` to be a constant distance apart, which breaks `slice::sort`.
    "-opt-disable=slsr",
];

pub(super) fn to_ptx(llvm: &Llvm, linked: &Linked, options: Options) -> Result<String> {
    let mut module = llvm.read(&linked.bitcode)?;
    let signatures = signatures::take(&mut module, linked, options.float)?;
    passes::run(passes::LINKED, &mut module, options)?;
    symbols::canonicalise(&mut module)?;
    // The checks have a thread of their own. They go first in saying what is wrong.
    let checked = module.clone();
    let (spread, compiled) = std::thread::scope(|scope| {
        let checks = scope.spawn(|| {
            constants::refuse_writes(llvm, &checked)?;
            collectives::check(llvm, &checked, &signatures)?;
            signatures::spread::describe(llvm, &checked, &signatures.safe)
        });
        let compiled = compile(llvm, module, options);
        (checks.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), compiled)
    });
    let (spread, (ptx, module)) = (spread?, compiled?);
    Ok(ptx + &options.float.comment() + &signatures.comments(&module) + &spread)
}

/// The PTX, and the module that `llc` made it from.
fn compile(llvm: &Llvm, mut module: Module, options: Options) -> Result<(String, Module)> {
    options.float.give_to_kernels(&mut module);
    passes::run(passes::REACHED, &mut module, options)?;
    verify::check(verify::BEFORE_OPT, &module, options)?;

    if options.has("speed") {
        module = iterators::thread(llvm, module, options)?;
    }
    let safely: &[&str] = if options.has("barrier-copies") { &[NO_THREADING] } else { &[] };
    let opt = |stage, passes, flags, module: &_| {
        llvm.opt(stage, passes, &[flags, safely].concat(), module)
    };
    module = opt("threaded", OPTIMISE, &WAIT_TO_UNROLL, &module)?;
    if passes::reads_a_fixed_block_size(&module) {
        passes::run(passes::INLINED, &mut module, options)?;
        module = opt("inlined", FOLD, &[], &module)?;
    }
    let blocks: Vec<usize> = module.functions.iter().map(|it| it.blocks.len()).collect();
    passes::run(passes::OPTIMISED, &mut module, options)?;
    verify::copies_agree(&module, &blocks)?;
    passes::run(passes::LOWERED, &mut module, options)?;

    module = opt("optimised", FINISH, &UNROLL, &module)?;
    lines::credit_user_code(&mut module);
    symbols::refuse_undefined(&module)?;
    let version = isa::check(&module, options.arch)?;
    passes::run(passes::FINISHED, &mut module, options)?;
    symbols::order_variables(&mut module);
    verify::check(verify::BEFORE_LLC, &module, options)?;

    let ptx = isa::keep_subnormal_halves(&llvm.llc("finished", &LLC, &module)?);
    let ptx = lines::tidy(&isa::with_version(ptx, version), options.line_info);
    limits::check(&ptx)?;
    Ok((ptx, module))
}
