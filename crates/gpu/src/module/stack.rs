//! How much stack a module's kernels need.
//!
//! The driver works that out for a kernel whose calls are all direct and never recur. Any other
//! gets the context's limit, 1 KiB by default, which the formatting of one float overflows. The
//! limit is reserved for every thread that the device can hold, so it is raised no more than needed.

use std::collections::BTreeSet;
use std::sync::Mutex;

use cust::context::{CurrentContext, ResourceLimit};
use ptx::{Body, Function, Instruction, Module, Operand, Space, Symbol, Variable};

use crate::driver::lock;
use crate::error::{Check, Fallible};

/// What any call pushes.
const CALL_BYTES: usize = 48;
/// The registers that a function saves or spills are unknown until the driver compiles it. It gets
/// room for all that its PTX declares up to the first figure, then an eighth up to the second.
/// ptxas 13.0 takes 472 bytes for the largest function of float formatting, which declares 7,958.
const REGISTER_BYTES: [usize; 2] = [256, 1024];
/// A cycle of calls is taken to have its largest frames live, this many at most.
const CYCLE_FRAMES: usize = 8;
/// The least that a cycle of calls gets: the whole of the default stack.
const CYCLE_BYTES: usize = 1 << 10;
/// The driver's limit on a thread's local memory.
const MAX_BYTES: usize = 512 << 10;

/// Makes reading the limit and raising it one step, between all `Device`s.
pub(crate) static CHANGING: Mutex<()> = Mutex::new(());

/// Raises the current context's limit, if the PTX needs more.
pub(crate) fn make_room_for(ptx: &str) -> Fallible {
    // Most modules have no function but their kernels, and need not be parsed.
    let module = ptx.contains(".func").then(|| ptx::parse(ptx).ok()).flatten();
    let Some(needed) = module.and_then(|module| needed(&module)) else { return Ok(()) };
    let (bytes, _changing) = (needed.min(MAX_BYTES).next_multiple_of(256), lock(&CHANGING));
    if CurrentContext::get_resource_limit(ResourceLimit::StackSize).check()? < bytes {
        CurrentContext::set_resource_limit(ResourceLimit::StackSize, bytes).check()?;
    }
    Ok(())
}

/// The deepest stack from a function down.
#[derive(Clone, Copy, Default)]
struct Depth {
    bytes: usize,
    /// Whether a cycle or a call through a pointer hides it from the driver.
    hidden: bool,
}

/// The most that any kernel needs, of those that the driver cannot size.
fn needed(module: &Module) -> Option<usize> {
    let functions = &module.functions;
    let pointed_to = address_taken(module);
    let calls: Vec<Calls> = functions.iter().map(|it| Calls::of(it, module, &pointed_to)).collect();
    let mut depths = vec![Depth::default(); functions.len()];
    for group in cycles_callees_first(&calls) {
        let is_cycle = group.len() > 1 || calls[group[0]].callees.contains(&group[0]);
        let mut frames: Vec<usize> = group.iter().map(|&it| frame(&functions[it])).collect();
        frames.sort_unstable();
        let own = frames.iter().rev().take(CYCLE_FRAMES).fold(0, |sum, it| it.saturating_add(sum));
        let own = if is_cycle { own.max(CYCLE_BYTES) } else { own };
        // The group's own depths are still zero.
        let below = || group.iter().flat_map(|&it| &calls[it].callees).map(|&it| depths[it]);
        let depth = Depth {
            bytes: own.saturating_add(below().map(|it| it.bytes).max().unwrap_or(0)),
            hidden: is_cycle || calls[group[0]].indirect || below().any(|it| it.hidden),
        };
        group.iter().for_each(|&it| depths[it] = depth);
    }
    let kernels = functions.iter().zip(depths).filter(|(it, depth)| it.is_kernel && depth.hidden);
    kernels.map(|(_, depth)| depth.bytes).max()
}

fn frame(function: &Function) -> usize {
    let Some(body) = &function.body else { return 0 };
    let padded = |it: &Variable| it.layout.size.saturating_add(it.layout.align);
    let locals = body.variables.iter().filter(|it| it.space == Space::Local);
    let passed = function.params.iter().chain(&function.returns).filter(|_| !function.is_kernel);
    let declared: usize = body.registers.iter().map(|ty| ty.size()).sum();
    let registers = declared.min(REGISTER_BYTES[0]).max(declared / 8).min(REGISTER_BYTES[1]);
    locals.chain(passed).map(padded).fold(CALL_BYTES + registers, usize::saturating_add)
}

/// What one function may call.
#[derive(Default)]
struct Calls {
    callees: BTreeSet<usize>,
    indirect: bool,
}

impl Calls {
    fn of(function: &Function, module: &Module, pointed_to: &BTreeSet<usize>) -> Self {
        let mut calls = Self::default();
        calls.callees.extend(function.alias_of);
        let Some(body) = &function.body else { return calls };
        for operand in body.instructions.iter().filter(is_call).flat_map(|it| &it.operands) {
            match *operand {
                Operand::Symbol(Symbol::Function(callee), _) => _ = calls.callees.insert(callee),
                Operand::CallTable(table) => {
                    calls.indirect = true;
                    calls.callees.extend(&body.call_tables[table]);
                }
                Operand::Prototype(prototype) => {
                    // By count, since Rust may call through a pointer with narrower integers.
                    let count = body.prototypes[prototype].params.len();
                    let fits = |&&it: &&usize| module.functions[it].params.len() == count;
                    calls.indirect = true;
                    calls.callees.extend(pointed_to.iter().filter(fits));
                }
                // A table of functions in a variable.
                Operand::Symbol(Symbol::ModuleVariable(_), _) => {
                    calls.indirect = true;
                    calls.callees.extend(pointed_to);
                }
                _ => {}
            }
        }
        calls
    }
}

fn is_call(instruction: &&Instruction) -> bool {
    instruction.opcode == "call"
}

/// The functions whose address is in a variable or a register.
fn address_taken(module: &Module) -> BTreeSet<usize> {
    let bodies = || module.functions.iter().filter_map(|it| it.body.as_ref());
    let variables = module.variables.iter().chain(bodies().flat_map(|it: &Body| &it.variables));
    let stored = variables.flat_map(|it| &it.initialiser).flat_map(|it| &it.relocations);
    let others = bodies().flat_map(|it| &it.instructions).filter(|it| !is_call(it));
    let moved = others.flat_map(|it| &it.operands).filter_map(|operand| match operand {
        Operand::Symbol(symbol, _) => Some(*symbol),
        _ => None,
    });
    let function = |symbol| if let Symbol::Function(index) = symbol { Some(index) } else { None };
    stored.map(|it| it.symbol).chain(moved).filter_map(function).collect()
}

/// Groups the functions that can all reach each other, with each group after those that it calls.
/// This is Kosaraju's method: a search of the callers, then one of the callees in reverse order.
fn cycles_callees_first(calls: &[Calls]) -> Vec<Vec<usize>> {
    let callees: Vec<Vec<usize>> =
        calls.iter().map(|it| Vec::from_iter(it.callees.clone())).collect();
    let mut callers = vec![Vec::new(); calls.len()];
    for (caller, callees) in callees.iter().enumerate() {
        callees.iter().for_each(|&callee| callers[callee].push(caller));
    }
    let mut seen = vec![false; calls.len()];
    let order: Vec<usize> =
        (0..calls.len()).flat_map(|it| search(it, &callers, &mut seen)).collect();
    seen.fill(false);
    let groups = order.into_iter().rev().map(|it| search(it, &callees, &mut seen));
    groups.filter(|group| !group.is_empty()).collect()
}

/// The nodes not yet seen that `start` reaches, each after all that it leads to.
fn search(start: usize, edges: &[Vec<usize>], seen: &mut [bool]) -> Vec<usize> {
    let (mut finished, mut path) = (Vec::new(), Vec::new());
    if !std::mem::replace(&mut seen[start], true) {
        path.push((start, edges[start].iter()));
    }
    while let Some((node, rest)) = path.last_mut() {
        match rest.next() {
            Some(&next) if seen[next] => {}
            Some(&next) => {
                seen[next] = true;
                path.push((next, edges[next].iter()));
            }
            None => {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}
