//! The bugs that a launch can be stopped by.

mod render;
mod report;

use std::fmt;
use std::sync::Arc;

pub use report::Report;

use crate::Placement;

/// A bug in a kernel. It displays as a whole message of several lines, with no final newline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What went wrong.
    pub kind: FindingKind,
    /// The kernel's name.
    pub kernel: String,
    /// Who did it, and where.
    pub party: Party,
    /// The calls that led there, inlined or not, from the innermost outwards, each as it is shown.
    pub callers: Vec<String>,
    /// The launch's size in blocks.
    pub grid: [u32; 3],
    /// A block's size in threads.
    pub block: [u32; 3],
}

/// A thread at an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    /// The block's index.
    pub block: [u32; 3],
    /// The thread's index in its block.
    pub thread: [u32; 3],
    /// The instruction.
    pub site: Site,
}

/// What went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`size` is the access's in bytes, and `place` is where it landed")]
pub enum FindingKind {
    /// An access to memory that is not the kernel's: out of bounds, freed, null or the host's.
    IllegalAddress { access: Access, size: u64, place: Placement },
    /// An access whose address is no multiple of its size.
    Misaligned { access: Access, size: u64, place: Placement },
    /// A write to a constant or a kernel parameter, or an atomic operation on local memory.
    WrongSpace { access: Access, size: u64, place: Placement },
    /// A read of memory that nothing wrote.
    Uninitialised { size: u64, place: Placement },
    /// Two accesses to one byte with nothing to order them. `other` came first.
    Race { access: Access, place: Placement, other_access: Access, other: Party },
    /// A barrier that only `arrived` threads reached. `absent` is one that went elsewhere.
    DivergentBarrier { arrived: u32, absent: Party, exited: bool },
    /// Every thread that is left waits for another.
    Deadlock { waiting: u32 },
    /// An instruction that threads run together or wait for, with operands that the ISA forbids.
    BadSync { problem: String },
    /// A block took more steps than [`Launch::max_steps`](crate::Launch::max_steps).
    StepLimit { limit: u64 },
    /// A `trap` or `brkpt` instruction that has no message.
    Trap,
    /// A panic in Rust.
    Panic { message: String },
    /// A NaN or an infinity that `operation` made, under [`Launch::traps_nan`](crate::Launch::traps_nan).
    NotFinite { operation: String, operands: Vec<String>, result: String },
    /// A use of a value that `shuffle` gave, and that comes from a lane which took no part.
    AbsentLane { shuffle: Site },
    /// An access to shared memory that `copy`, an asynchronous one, has yet to fill.
    CopyInFlight { access: Access, place: Placement, copy: Party },
    /// An instruction for a whole warp that only `arrived` of its threads reach.
    PartialWarp { arrived: u32 },
    /// A call of `__assertfail`.
    Assertion { message: String, file: String, line: u32 },
    /// `free` of what `malloc` did not return, or of what is already freed.
    BadFree { place: Placement },
    /// Calls nested too deeply, or needing too much memory.
    StackOverflow { depth: u32 },
    /// Calls that need more than [`Launch::stack_size`](crate::Launch::stack_size).
    StackLimit { depth: u32, needed: u64, limit: u64 },
    /// An indirect call or branch to no valid target.
    BadJump { target: u64 },
}

/// How memory is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Access {
    /// A load.
    #[default]
    Read,
    /// A store.
    Write,
    /// An atomic or volatile access. Two launches that make these do not race.
    Atomic,
}

/// An instruction's place. It displays as `src/add.rs:14`, or else as `PTX line 52`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// The source file and line, if the PTX has `.loc` directives.
    pub source: Option<(Arc<str>, u32)>,
    /// The line of the PTX.
    pub ptx_line: u32,
}

impl Finding {
    /// The `CUresult` that a GPU's driver gives for it, or 719 (launch failed) where it gives none.
    pub fn cuda_code(&self) -> u32 {
        match self.kind {
            FindingKind::IllegalAddress { .. } => 700,
            FindingKind::StepLimit { .. } | FindingKind::Deadlock { .. } => 702,
            FindingKind::Assertion { .. } => 710,
            FindingKind::StackOverflow { .. } | FindingKind::StackLimit { .. } => 714,
            FindingKind::BadSync { .. } => 715,
            FindingKind::Misaligned { .. } => 716,
            FindingKind::WrongSpace { .. } => 717,
            FindingKind::BadJump { .. } => 718,
            _ => 719,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        render::report(self).fmt(f)
    }
}

impl std::error::Error for Finding {}
