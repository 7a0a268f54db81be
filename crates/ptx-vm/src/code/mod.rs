//! Decoded code: what the decoder makes and the executor runs.
//!
//! An instruction becomes one or a few [`Op`]s. Only branches are conditional: a guarded
//! instruction is branched around.

pub(crate) mod address;
mod alu;
pub(crate) mod arithmetic;
mod kernel;
mod matrix;
mod message;
mod sites;
mod transfer;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use alu::{Alu, Orderings, Rule};
pub(crate) use arithmetic::Arithmetic;
pub use kernel::Kernel;
pub(crate) use matrix::{MatrixMove, Mma, STAGED_COLUMNS, STAGED_RESULTS, in_a_register};
pub(crate) use message::{Piece, Placeholder, Shown};
pub(crate) use sites::Sites;
pub(crate) use transfer::{Addressing, Apply, Class, Transfer, Update};

/// A whole module's code.
pub(crate) struct Code {
    /// The PTX, for a profile.
    pub text: Arc<str>,
    /// Indexed like the PTX module's functions.
    pub callees: Vec<Callee>,
    /// Every shared variable, indexed as its address says. The first is dynamic shared memory, and
    /// the second is what the driver reserves.
    pub shared: Vec<SharedVariable>,
    pub sites: Sites,
}

/// What calling a function runs. An alias shares its target's.
#[derive(Clone)]
pub(crate) enum Callee {
    Defined(Arc<Function>),
    Builtin(Builtin),
    /// Declared and never defined. Using it fails the load.
    Missing,
}

/// The functions that the driver supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

impl Builtin {
    pub(crate) fn arity(self) -> usize {
        match self {
            Builtin::Malloc | Builtin::Free => 1,
            Builtin::Printf => 2,
            Builtin::AssertFail => 5,
        }
    }
}

pub(crate) struct SharedVariable {
    pub name: String,
    pub layout: ptx::Layout,
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub ops: Vec<Op>,
    /// Where a kernel's block starts, once the ops before it have run for an earlier block.
    pub entry: u32,
    /// For each register, the first and last op at which waiting threads may need its value.
    pub needed: Vec<(u32, u32)>,
    /// The values of the slots that follow the registers.
    pub constants: Vec<u64>,
    /// Registers that may be read before they are written, and what they then hold.
    pub undefined: Vec<(Slot, u64)>,
    /// The bytes of its `.local` variables.
    pub local_size: usize,
    /// The bytes of its parameters, its results, and those of the calls that it makes.
    pub param_size: usize,
    pub params: Vec<Field>,
    pub results: Vec<Field>,
    pub uses: Uses,
    /// By site, its operations that can make a NaN or an infinity.
    pub arithmetic: HashMap<u32, Arithmetic>,
}

/// What a function refers to and does, apart from its callees.
#[derive(Default)]
pub(crate) struct Uses {
    pub functions: Vec<usize>,
    /// Those of them whose address it takes.
    pub pointers: Vec<usize>,
    /// Those of them that it calls by name.
    pub calls: Vec<usize>,
    pub shared: Vec<usize>,
    pub indirect_calls: bool,
    /// It reads through an atomic or volatile access, which may order other accesses.
    pub acquires: bool,
    /// Its results can depend on the order in which blocks run.
    pub sees_order: bool,
    /// It takes more stack as it runs, with `alloca`.
    pub grows_stack: bool,
    /// The site of the first thing in it that the simulator lacks, and what that is.
    pub unsupported: Option<(u32, String)>,
}

/// Part of a parameter area, such as a kernel's argument in [`Launch::params`](crate::Launch::params).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// In bytes.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
}

/// A register or a constant. Values of up to 32 bits are kept zero-extended in narrow slots,
/// and a predicate is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u32);

impl Slot {
    /// In place of a result that an op does not have.
    pub(crate) const NONE: Slot = Slot(u32::MAX);

    pub(crate) const fn new(index: usize, wide: bool) -> Slot {
        Slot((index as u32) << 1 | wide as u32)
    }

    pub(crate) fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_wide(self) -> bool {
        self.0 & 1 == 1
    }

    /// The bits that it holds.
    pub(crate) fn mask(self) -> u64 {
        if self.is_wide() { u64::MAX } else { u32::MAX.into() }
    }
}

pub(crate) struct Op {
    pub kind: Kind,
    /// Those not in use are [`Slot::NONE`].
    pub results: [Slot; 4],
    /// Those not in use are a constant zero.
    pub inputs: [Slot; 5],
    /// An index of [`Sites`].
    pub site: u32,
    /// The sites of the instructions that a profile counts when it runs. Each is in one op's.
    pub counted: Range<u32>,
}

#[repr(u8)]
pub(crate) enum Kind {
    Alu(Alu),
    Special(Special),
    /// Reads a kernel argument at a fixed place.
    Argument(Field),
    /// The address of a place in the running function's locals or parameter area.
    FrameAddress {
        params: bool,
        offset: u64,
    },
    /// Inputs: the address.
    Load(Transfer),
    /// Inputs: the address, then the values.
    Store(Transfer),
    /// Inputs: the address, then the operands. It has no result if nothing reads that.
    Atomic(Transfer, Box<Update>),
    /// Lets a later atomic or volatile write publish the accesses before it.
    Fence,
    /// Precedes each atomic or volatile access. Other warps may overtake this one here.
    Drift,
    /// A sleep: a sign that the thread may be waiting for another. Inputs: the nanoseconds.
    Pause,
    Jump(u32),
    /// Goes to the second target if the input is true.
    Branch([u32; 2]),
    Switch(Vec<u32>),
    Call(Box<Call>),
    Return,
    Exit,
    /// Is on the way to a panic. Inputs: what looks like the index and the length of a bounds check.
    Compared,
    /// Adds to the message of the trap that follows. Inputs: a value's operands.
    Say(Box<Piece>),
    Trap,
    /// Ends a function of the maths library. Inputs: its result, then its operands.
    Maths,
    /// Inputs: the barrier's number, the thread count, a predicate.
    Barrier(Barrier),
    /// Inputs: the mask of members, then the operands.
    Warp(Collective),
    /// Waits until the whole warp is here. Inputs: an address and a stride in bytes, which must be
    /// the same in all of it, and what each must be a multiple of.
    Converge,
    /// Copies `count` inputs to the block's staging columns, from the `first` on. An instruction
    /// with more operands than an op has passes them so.
    Stage {
        first: u8,
        count: u8,
    },
    /// Sets its results from the staging columns, from this one on.
    Unstage(u8),
    /// Multiplies the fragments that are staged.
    Mma(Mma),
    /// `ldmatrix` or `stmatrix`. Inputs: the address of a row, then a store's values.
    MatrixMove(Box<MatrixMove>),
    /// Starts an asynchronous copy. Inputs: the target, the source, and how many bytes to read.
    AsyncCopy(Box<[Transfer; 2]>),
    /// Makes a group of the copies that are in none.
    Commit,
    /// Completes all but this many of the latest groups.
    Await(u32),
    /// Inputs: the local address at which the frame now ends.
    Grow,
    /// Stands for instructions that have no op of their own here.
    Nothing,
    /// Takes the value and the predicate that the barrier or warp op before it left.
    Collect,
}

impl Kind {
    /// Where it jumps to.
    pub(crate) fn targets(&mut self) -> &mut [u32] {
        match self {
            Kind::Jump(target) => std::slice::from_mut(target),
            Kind::Branch(targets) => targets,
            Kind::Switch(targets) => targets,
            _ => &mut [],
        }
    }

    /// Whether the next op can follow it.
    pub(crate) fn falls_through(&self) -> bool {
        use Kind::{Branch, Exit, Jump, Return, Switch, Trap};
        !matches!(self, Jump(_) | Branch(_) | Switch(_) | Return | Exit | Trap)
    }

    /// Whether threads can be left waiting at the next op.
    pub(crate) fn can_wait(&self) -> bool {
        matches!(
            self,
            Kind::Call(_) | Kind::Barrier(_) | Kind::Warp(_) | Kind::Converge | Kind::Drift
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Special {
    Thread(usize),
    BlockSize(usize),
    Block(usize),
    GridSize(usize),
    /// The thread's index in its block, counted through all three axes.
    Lane,
    ActiveMask,
    Clock,
    DynamicShared,
    TotalShared,
    /// The launch's seed.
    Seed,
    /// The address of what a cooperative launch's grid barrier counts in, or else null.
    Workspace,
}

pub(crate) struct Call {
    /// `None` if the input holds the function's address.
    pub callee: Option<usize>,
    pub arguments: Vec<Field>,
    pub results: Vec<Field>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Barrier {
    /// Whether it has a thread count. Without one it is for the whole block.
    pub counted: bool,
    /// False for `bar.arrive`.
    pub waits: bool,
    /// Whether all threads must use this same instruction.
    pub aligned: bool,
    /// Whether it counts the threads whose predicate is true and false.
    pub reduces: bool,
}

/// An operation that the threads of a warp do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collective {
    Sync,
    Shuffle(Shuffle),
    /// The members whose operand is not zero. The predicate says whether all agree.
    Ballot,
    MatchAny,
    MatchAll,
    Reduce(Reduction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    Add,
    Min { signed: bool },
    Max { signed: bool },
    And,
    Or,
    Xor,
}

impl Code {
    /// For each function, whether the stack that it needs is known before it runs: nothing that it
    /// reaches recurses, calls through a pointer or uses `alloca`.
    pub(crate) fn known_stacks(&self) -> Vec<bool> {
        let count = self.callees.len();
        let (mut unknown_callees, mut callers) = (vec![0; count], vec![Vec::new(); count]);
        for (index, unknown) in unknown_callees.iter_mut().enumerate() {
            if let Callee::Defined(function) = &self.callees[index] {
                let uses = &function.uses;
                *unknown = uses.calls.len() + usize::from(uses.indirect_calls || uses.grows_stack);
                uses.calls.iter().for_each(|&callee| callers[callee].push(index));
            }
        }
        let mut known: Vec<_> = (0..count).filter(|&index| unknown_callees[index] == 0).collect();
        while let Some(callee) = known.pop() {
            for &caller in &callers[callee] {
                unknown_callees[caller] -= 1;
                known.extend((unknown_callees[caller] == 0).then_some(caller));
            }
        }
        unknown_callees.into_iter().map(|unknown| unknown == 0).collect()
    }
}
