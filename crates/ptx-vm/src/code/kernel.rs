//! What is known of a kernel together with all that it may call.

use std::array::from_fn;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Builtin, Callee, Code, Function, address};

/// An entry point, and what is known of all that it may call. It keeps its module's code alive.
pub struct Kernel {
    /// The bytes of static shared memory that a block needs.
    pub shared_size: u32,
    /// The registers that a thread may take, if `.maxnreg` says.
    pub registers: Option<u32>,
    /// The most threads in a block, if `.maxntid` says.
    pub max_threads: Option<u32>,
    /// The only block size allowed, if `.reqntid` says.
    pub required_block: Option<[u32; 3]>,
    pub(crate) code: Arc<Code>,
    pub(crate) function: Arc<Function>,
    /// The static shared variables in use.
    pub(crate) shared: Vec<usize>,
    /// As in [`Uses`](crate::code::Uses).
    pub(crate) acquires: bool,
    pub(crate) sees_order: bool,
    /// Whether a GPU's driver can work out the stack that it needs.
    pub(crate) has_known_stack: bool,
    /// The driver's functions that it may call.
    pub(crate) builtins: Vec<Builtin>,
    /// The first thing that it may reach and the simulator lacks.
    pub(crate) unsupported: Option<(u32, String)>,
}

impl Kernel {
    /// `pointers` are the functions that an indirect call can reach.
    pub(crate) fn new(
        code: &Arc<Code>,
        function: &Arc<Function>,
        source: &ptx::Function,
        pointers: &[usize],
        has_known_stack: bool,
    ) -> Kernel {
        let axes = |given: &[u32]| from_fn(|axis| given.get(axis).copied().unwrap_or(1));
        let sizes = |name| -> Option<[u32; 3]> { source.directive(name).map(axes) };
        let mut kernel = Kernel {
            code: code.clone(),
            function: function.clone(),
            shared: Vec::new(),
            shared_size: 0,
            acquires: false,
            sees_order: false,
            builtins: Vec::new(),
            unsupported: None,
            has_known_stack,
            // The assembler ignores a count that no thread can have, and raises a tiny one.
            registers: sizes("maxnreg").map(|it| it[0].max(24)).filter(|&count| count < 256),
            max_threads: sizes("maxntid").map(|it| it.into_iter().fold(1, u32::saturating_mul)),
            required_block: sizes("reqntid"),
        };
        let own = Callee::Defined(function.clone());
        let (mut stack, mut seen, mut pointers) = (vec![&own], HashSet::new(), Some(pointers));
        while let Some(next) = stack.pop() {
            match next {
                Callee::Defined(function) if seen.insert(Arc::as_ptr(function)) => {
                    let uses = &function.uses;
                    let indirect = pointers.take_if(|_| uses.indirect_calls).unwrap_or_default();
                    let reached = uses.functions.iter().chain(indirect);
                    stack.extend(reached.map(|&index| &code.callees[index]));
                    kernel.shared.extend(uses.shared.iter().filter(|&&variable| variable != 0));
                    kernel.unsupported = kernel.unsupported.take().or(uses.unsupported.clone());
                    kernel.acquires |= uses.acquires;
                    kernel.sees_order |= uses.sees_order;
                }
                Callee::Builtin(builtin) => kernel.builtins.push(*builtin),
                _ => {}
            }
        }
        kernel.shared.sort_unstable();
        kernel.shared.dedup();
        let own = kernel.shared.iter().filter(|&&variable| variable != address::RESERVED_SHARED);
        let layouts = own.map(|&variable| code.shared[variable].layout);
        let size =
            layouts.fold(0_usize, |end, layout| end.next_multiple_of(layout.align) + layout.size);
        kernel.shared_size = size.min(i32::MAX as usize) as u32;
        kernel
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function.name)
    }
}
