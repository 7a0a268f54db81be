//! Decoded code: what the decoder makes and the executor runs.
//!
//! An instruction becomes one or a few [`Op`]s. Only branches are conditional: a guarded
//! instruction is branched around.

pub(crate) mod address;
mod alu;
mod sites;

pub(crate) use alu::{Alu, Outcomes, Rule};
pub(crate) use sites::Sites;

use crate::Access;

/// A whole module's code.
pub(crate) struct Code {
    /// Indexed like the PTX module's functions.
    pub callees: Vec<Callee>,
    /// Every shared variable, indexed as its address says. The first is dynamic shared memory.
    pub shared: Vec<SharedVariable>,
    pub sites: Sites,
}

pub(crate) enum Callee {
    Defined(Box<Function>),
    Builtin(Builtin),
    Alias(usize),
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
    pub local_size: u32,
    /// The bytes of its parameters, its results, and those of the calls that it makes.
    pub param_size: u32,
    pub params: Vec<Field>,
    pub results: Vec<Field>,
    pub uses: Uses,
}

/// What a function refers to and does, apart from its callees.
#[derive(Default)]
pub(crate) struct Uses {
    pub functions: Vec<usize>,
    /// Those of them whose address it takes.
    pub pointers: Vec<usize>,
    pub shared: Vec<usize>,
    pub indirect_calls: bool,
    /// It reads through an atomic or volatile access, which may order other accesses.
    pub acquires: bool,
    /// Its results can depend on the order in which blocks run.
    pub sees_order: bool,
}

/// Part of a parameter area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub offset: u32,
    pub size: u32,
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
    /// A sleep: a sign that the thread may be waiting for another. Inputs: the nanoseconds.
    Pause,
    Jump(u32),
    /// Goes to the second target if the input is true.
    Branch([u32; 2]),
    Switch(Vec<u32>),
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    /// Inputs: the barrier's number, the thread count, a predicate.
    Barrier(Barrier),
    /// Inputs: the mask of members, then the operands.
    Warp(Collective),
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
        matches!(self, Kind::Call(_) | Kind::Barrier(_) | Kind::Warp(_))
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
}

/// How an op's address is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addressing {
    Generic,
    /// Also constants.
    Global,
    Shared,
    /// Also parameters.
    Local,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub offset: u64,
    pub addressing: Addressing,
    /// The bytes in an element: 1, 2, 4 or 8.
    pub element: u8,
    /// The elements in a vector: 1, 2 or 4.
    pub count: u8,
    /// What the address must be a multiple of: the size, or 32 in the first half of a wider access.
    pub align: u8,
    pub class: Class,
    /// It reads a value that matters, so the memory must have been written.
    pub consumes: bool,
    /// It is atomic or volatile, and the thread sees what it read.
    pub acquires: bool,
}

impl Transfer {
    /// The bytes that one thread moves: a power of two, at most 16.
    pub(crate) fn size(&self) -> u64 {
        u64::from(self.element * self.count)
    }

    /// Itself, or the two halves of a 32-byte access, which the decoder does not pass on whole.
    pub(crate) fn parts(self) -> Vec<Transfer> {
        if self.size() <= 16 {
            return vec![self];
        }
        let first = Transfer { count: self.count / 2, ..self };
        vec![first, Transfer { offset: self.offset.wrapping_add(16), align: 16, ..first }]
    }
}

/// What an access can race with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Read,
    Write,
    /// Atomic or volatile.
    StrongRead,
    StrongWrite,
    /// An atomic that is commonly preceded by a plain read as a guess, such as compare-and-swap.
    Guessed,
}

impl Class {
    pub(crate) fn writes(self) -> bool {
        !matches!(self, Class::Read | Class::StrongRead)
    }

    pub(crate) fn access(self) -> Access {
        match self {
            Class::Read => Access::Read,
            Class::Write => Access::Write,
            _ => Access::Atomic,
        }
    }
}

/// An atomic operation: the new value from the old one and two operands, and whether it is in
/// global memory.
pub(crate) type Update = dyn Fn(u64, u64, u64, bool) -> u64 + Send + Sync;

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
    /// What calling this function runs.
    pub(crate) fn callee(&self, index: usize) -> Option<(usize, &Callee)> {
        match self.callees.get(index)? {
            Callee::Alias(target) => Some((*target, self.callees.get(*target)?)),
            callee => Some((index, callee)),
        }
    }
}
