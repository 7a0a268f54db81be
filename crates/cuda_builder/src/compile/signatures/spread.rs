//! Finds how a safe kernel shares its work out, so that a launch can choose enough threads.
//!
//! | Word | The kernel |
//! |---|---|
//! | `stride` | Calls `gpu_kernel::stride` |
//! | `index` | Calls `gpu_kernel::index` |
//! | `place` | Reads its place in the grid in any way but through `stride` or an `Out` |
//! | `reduce` | Combines the values of a block or a warp |
//! | `grid` | Works with the size of the grid, as a strided loop of its own does |
//! | `N:B:K:A` | Tests whether `A * p < B * parameter N + K`, where `p` is the [index] of a block's first thread, and `N` counts the PTX's parameters |
//! | `other` | Compares its place with something else |
//!
//! The last three are looked for only where the answer could matter.
//!
//! [index]: super::bounds

use super::bounds;
use crate::compile::analysis::References;
use crate::compile::ir::{Module, Text};
use crate::compile::llvm::Llvm;
use crate::error::Result;

/// The threads in a block, for a kernel that takes no `Block`.
const DEFAULT_BLOCK: usize = 256;

/// A safe kernel.
pub struct Safe {
    pub symbol: Text,
    /// The threads of its block along x and y.
    pub block: [usize; 2],
    pub has_output: bool,
    /// Whether it has atomics or an `Out<T, BlockRow>`, by which any thread may have an effect.
    pub pools_results: bool,
}

impl Safe {
    /// From the size in its `// .safe` line, and its `// .signature` lines.
    pub(super) fn new(symbol: Text, block: &[i128], comments: &str) -> Self {
        let types = || comments.lines().filter(|line| line.starts_with("// .signature"));
        let has = |part: &str| types().any(|line| line.contains(part));
        Self {
            symbol,
            block: if let [x @ (1..), y] = *block {
                [x as usize, y as usize]
            } else {
                [DEFAULT_BLOCK, 1]
            },
            has_output: has("::Out<"),
            pools_results: has("Atomic") || has("::BlockRow>"),
        }
    }
}

/// The name of the function of `gpu_kernel::place` that a symbol is a copy of.
pub(super) fn place_function(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("gpu_kernel$place$")?.split('$').next()
}

/// A `// .spread` line for each kernel.
pub fn describe(llvm: &Llvm, module: &Module, kernels: &[Safe]) -> Result<String> {
    // In the copy, those functions are calls that the optimiser cannot look into.
    let mut copy = module.part(&References::of(module).reached(kernels.iter().map(|it| it.symbol)));
    for function in copy.functions.iter_mut().filter(|it| place_function(it.name).is_some()) {
        function.declare(&["nounwind", "willreturn", "memory(none)"]);
    }
    let references = References::of(&copy);
    let callers = |functions: &[&str], register: &str| {
        references.reaching(|it| match it.callee().and_then(place_function) {
            Some(function) => functions.contains(&function),
            None => it.register().is_some_and(|it| it.starts_with(register)),
        })
    };
    let facts = [
        ("stride", callers(&["start_of_stride"], "-")),
        ("index", callers(&["index"], "-")),
        ("place", callers(&["index", "block_index"], "ctaid")),
        ("reduce", callers(&["reduces"], "-")),
    ];
    let grid = callers(&[], "nctaid");
    let has = |word: &str, kernel: &Safe| {
        facts.iter().any(|(it, callers)| *it == word && callers.contains(kernel.symbol))
    };
    let matters = |it: &&Safe| {
        let pools = it.pools_results || !it.has_output || has("reduce", it);
        grid.contains(it.symbol) || (has("place", it) && pools)
    };

    let flat = llvm.flatten(
        "spread",
        "default<O1>",
        &copy,
        kernels.iter().filter(matters).map(|it| it.symbol),
    )?;
    let (functions, mut lines) = (flat.functions_by_name(), String::new());
    for kernel in kernels {
        lines += &format!("// .spread {}", kernel.symbol);
        lines.extend(facts.iter().filter(|it| has(it.0, kernel)).map(|it| format!(" {}", it.0)));
        let words = bounds::find(&functions, kernel, has("stride", kernel));
        lines.extend(words.iter().map(|word| format!(" {word}")));
        lines.push('\n');
    }
    Ok(lines)
}
