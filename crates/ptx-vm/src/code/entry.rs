//! What is known of a kernel together with all that it may call.

use std::array::from_fn;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Builtin, Callee, Code, Function, address};

/// What is known of a [`Kernel`](crate::Kernel) and all that it may call.
pub struct Entry {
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

impl Entry {
    /// `pointers` are the functions that an indirect call can reach.
    pub(crate) fn new(
        code: &Arc<Code>,
        function: &Arc<Function>,
        source: &ptx::Function,
        pointers: &[usize],
        has_known_stack: bool,
    ) -> Entry {
        let sizes = |name| {
            source
                .directive(name)
                .map(|sizes| from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
        };
        let mut entry = Entry {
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
            registers: sizes("maxnreg")
                .map(|[count, _, _]| count.max(24))
                .filter(|&count| count < 256),
            max_threads: sizes("maxntid")
                .map(|sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul)),
            required_block: sizes("reqntid"),
        };
        let kernel = Callee::Defined(function.clone());
        let (mut stack, mut seen, mut pointers) = (vec![&kernel], HashSet::new(), pointers);
        while let Some(next) = stack.pop() {
            match next {
                Callee::Defined(function) if seen.insert(Arc::as_ptr(function)) => {
                    let uses = &function.uses;
                    let indirect =
                        if uses.indirect_calls { std::mem::take(&mut pointers) } else { &[] };
                    stack
                        .extend(uses.functions.iter().chain(indirect).map(|&it| &code.callees[it]));
                    entry.shared.extend(uses.shared.iter().filter(|&&variable| variable != 0));
                    entry.unsupported =
                        entry.unsupported.take().or_else(|| uses.unsupported.clone());
                    entry.acquires |= uses.acquires;
                    entry.sees_order |= uses.sees_order;
                }
                Callee::Builtin(builtin) => entry.builtins.push(*builtin),
                _ => {}
            }
        }
        entry.shared.sort_unstable();
        entry.shared.dedup();
        let own = entry.shared.iter().filter(|&&variable| variable != address::RESERVED_SHARED);
        let layouts = own.map(|&variable| code.shared[variable].layout);
        let size =
            layouts.fold(0_usize, |end, layout| end.next_multiple_of(layout.align) + layout.size);
        entry.shared_size = size.min(i32::MAX as usize) as u32;
        entry
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function.name)
    }
}
