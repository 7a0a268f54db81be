//! From the linked LLVM module to PTX.

use std::fs;
use std::path::Path;

use super::ir::{Module, SHARED};
use super::llvm::Llvm;
use super::signatures::{Signatures, spread};
use super::stage::Linked;
use super::units::Unit;
use super::*;
use crate::embedded::BUILDER;
use crate::files::digest;

/// The optimiser. It leaves loops in the form that our passes expect.
const OPTIMISE: &str = "default<O3>,function(loop-simplify,lcssa)";
/// Until then, it unrolls only the loops that it can unroll completely.
const WAIT_TO_UNROLL: [&str; 3] =
    ["-unroll-runtime=false", "-unroll-allow-partial=false", CHECK_EACH_INDEX];

/// LLVM would turn a loop's checks into tests of its trip count. Our passes cannot follow those, and a
/// panic would name the loop's last index, not the first that fails.
const CHECK_EACH_INDEX: &str = "-indvars-predicate-loops=false";

/// SimplifyCFG too leads threads round a block whose branch it can foresee. If that is a loop's
/// header, the loop becomes two, and so do its barriers.
const NO_THREADING: &str = "-simplifycfg-max-small-block-size=-1";

/// Spreads new constants, and leaves loops in the same form.
const FOLD: &str = "function(instcombine<no-verify-fixpoint>,early-cse,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-simplify,lcssa)";

/// Tidies up after our passes, and unrolls.
const FINISH: &str = "function(instcombine<no-verify-fixpoint>,simplifycfg,early-cse,adce,\
    loop-mssa(licm),loop-unroll<O3>,loop-unroll<no-partial;no-runtime;no-peeling;no-upperbound>,\
    loop(indvars),sroa,instcombine<no-verify-fixpoint>),\
    function(instsimplify,simplifycfg),globaldce";
const UNROLL: [&str; 7] = [
    // As nvcc does: four iterations at a time, even of a loop that has an `exp` or a `break` in it.
    "-unroll-partial-threshold=200",
    "-unroll-max-count=4",
    "-unroll-runtime-multi-exit",
    // A trip count may take a few instructions to find, as that of `i + 1..n` does.
    "-scev-cheap-expansion-budget=12",
    // Where the left-over iterations start is worked out after the loop, and not counted in it in 64
    // bits. The loop keeps its 32-bit test.
    "-replexitval=cheap",
    "-disable-lftr",
    CHECK_EACH_INDEX,
];

/// LLVM sees how shared memory is aligned only once it knows the address space. `llc` can then join
/// neighbouring accesses into one.
const ALIGN: &str = "function(infer-address-spaces,infer-alignment)";

const LLC: [&str; 4] = [
    "-O3",
    "-asm-verbose=false",
    // Wider conversions would become calls into a runtime library, which PTX does not have.
    "-expand-fp-convert-bits=64",
    // LLVM 22's straight-line strength reduction forgets that a narrow index wraps. It takes
    // `p - !c` and `p - c` to be a constant distance apart, which breaks `slice::sort`.
    "-opt-disable=slsr",
];

/// With `copy`, there is one unit, and what `llc` reads is copied there.
pub fn to_ptx(linked: &Linked, options: Options, copy: Option<&Path>) -> Result<String> {
    let compiler = linked.compiler;
    let mut module = llvm::read(compiler, &linked.bitcode)?;
    let signatures = signatures::take(&mut module, linked, options.float)?;
    passes::run(passes::LINKED, &mut module, options)?;
    let exports = symbols::exports(&mut module)?;
    let units = units::split(&module, &exports, copy.is_some());
    let units = units::each(units, |mut unit| {
        let dir = &linked.dir.join(unit.number.to_string());
        let (text, comments) = (unit.module.to_string(), signatures.of_kernels(&unit.module));
        // At the end of the file, the key also shows that it was written whole.
        let inputs = format!("{BUILDER}{:?}{}{comments}{text}", unit.unique, signatures.of_module);
        let key = format!("// {}\n", digest(inputs));
        let path = dir.join(format!("{}.ptx", digest(format!("{options:?}"))));
        let last = fs::read_to_string(&path).unwrap_or_default();
        if let Some(ptx) = last.strip_suffix(&key).filter(|_| copy.is_none()) {
            return Ok(ptx.to_owned());
        }
        // Read from its text, a unit has only its own metadata.
        unit.module = Module::parse(&text)?;
        let ptx = compile(&Llvm { compiler, dir, arch: options.arch }, unit, &signatures, options)?;
        files::write_if_changed(&path, &format!("{ptx}{comments}{key}"))?;
        if let Some(copy) = copy {
            files::write_if_changed(copy, &files::read(&dir.join("finished.ll"))?)?;
        }
        Ok(ptx + &comments)
    })?;
    let ptx = ptx::join(&units, options.line_info);
    limits::check(&ptx)?;
    let checks = if options.debug_checks { "// .debug_checks\n" } else { "" };
    Ok(ptx + &signatures.of_module + checks)
}

fn compile(llvm: &Llvm, unit: Unit, signatures: &Signatures, options: Options) -> Result<String> {
    let mut module = unit.module;
    constants::refuse_writes(llvm, &module)?;
    collectives::check(llvm, &mut module, signatures)?;
    let spread = spread::describe(llvm, &module, signatures)?;

    passes::run(passes::REACHED, &mut module, options)?;
    verify::check(verify::BEFORE_OPT, &module, options)?;
    if options.has("speed") {
        module = iterators::thread(llvm, module, options)?;
    }
    let safely = Vec::from_iter(options.has("barrier-copies").then_some(NO_THREADING));
    let opt = |name, list, flags, it: &_| llvm.opt(name, list, &[flags, &safely[..]].concat(), it);
    module = opt("threaded", OPTIMISE, &WAIT_TO_UNROLL, &module)?;
    if passes::reads_a_fixed_block_size(&module) {
        passes::run(passes::INLINED, &mut module, options)?;
        module = opt("inlined", FOLD, &[], &module)?;
    }
    passes::run(passes::OPTIMISED, &mut module, options)?;
    let conditions = passes::compact::comments(&module);
    let blocks: Vec<usize> = module.functions.iter().map(|it| it.blocks.len()).collect();
    passes::run(passes::COPIED, &mut module, options)?;
    verify::copies_agree(&module, &blocks)?;
    passes::run(passes::LOWERED, &mut module, options)?;

    module = opt("optimised", FINISH, &UNROLL, &module)?;
    let version = isa::check(&module, options.arch)?;
    passes::run(passes::FINISHED, &mut module, options)?;
    symbols::refuse_undefined(&mut module)?;
    verify::check(verify::BEFORE_LLC, &module, options)?;
    if options.has("speed") && module.variables.iter().any(|it| it.space == SHARED) {
        module = opt("verified", ALIGN, &[], &module)?;
    }
    symbols::finish(&mut module, unit.number, unit.unique.as_ref());
    let columns = notes::Columns::take(&mut module);
    let ptx = ptx::with_version(columns.restore(&llvm.llc("finished", &LLC, &module)?), version);
    Ok(ptx + &signatures.of_statics(&module) + &spread + &conditions)
}
