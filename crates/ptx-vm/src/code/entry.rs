//! What is known of a kernel together with all that it may call.

use std::array::from_fn;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use super::{Builtin, Callee, Code, Function, address};

/// Where a kernel's argument goes in [`Launch::params`](crate::Launch::params).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// In bytes.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
}

/// A kernel, with what is known of it and all that it may call.
pub(crate) struct Entry {
    pub code: Arc<Code>,
    /// Which of the module's functions it is.
    pub index: usize,
    pub params: Vec<Param>,
    /// The static shared variables in use.
    pub shared: Vec<usize>,
    pub shared_size: u32,
    /// As in [`Uses`](crate::code::Uses).
    pub acquires: bool,
    pub sees_order: bool,
    /// Whether a GPU's driver can work out the stack that it needs.
    pub has_known_stack: bool,
    /// The driver's functions that it may call.
    pub builtins: Vec<Builtin>,
    /// The first thing that it may reach and the simulator lacks.
    pub unsupported: Option<(u32, String)>,
    pub registers: Option<u32>,
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
}

impl Entry {
    /// `pointers` are the functions that an indirect call can reach.
    pub(crate) fn new(
        code: &Arc<Code>,
        index: usize,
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
            index,
            params: Vec::new(),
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
        let params = entry.function().params.iter();
        entry.params = params
            .map(|field| Param { offset: field.offset as usize, size: field.size as usize })
            .collect();

        let (mut stack, mut seen, mut pointers) = (vec![index], HashSet::new(), pointers);
        while let Some(next) = stack.pop() {
            if let Some((next, Callee::Defined(function))) = code.callee(next)
                && seen.insert(next)
            {
                let uses = &function.uses;
                stack.extend(&uses.functions);
                if uses.indirect_calls {
                    stack.extend(std::mem::take(&mut pointers));
                }
                entry.shared.extend(uses.shared.iter().filter(|&&variable| variable != 0));
                entry.unsupported = entry.unsupported.take().or_else(|| uses.unsupported.clone());
                entry.acquires |= uses.acquires;
                entry.sees_order |= uses.sees_order;
            } else if let Some((_, &Callee::Builtin(builtin))) = code.callee(next)
                && !entry.builtins.contains(&builtin)
            {
                entry.builtins.push(builtin);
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

    pub(crate) fn function(&self) -> &Function {
        match &self.code.callees[self.index] {
            Callee::Defined(function) => function,
            _ => unreachable!("entries are made only for kernels with a body"),
        }
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function().name)
    }
}
