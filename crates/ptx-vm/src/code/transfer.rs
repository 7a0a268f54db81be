//! What an op does with memory.

use crate::Access;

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
    pub is_second_half: bool,
    pub class: Class,
    /// It reads a value that matters, so the memory must have been written.
    pub consumes: bool,
    /// It is atomic or volatile, and the thread sees what it read.
    pub acquires: bool,
    /// One bit for each of a thread's bytes, clear if they are loaded and never used.
    pub used: u16,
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
        let offset = self.offset.wrapping_add(16);
        vec![first, Transfer { offset, align: 16, is_second_half: true, ..first }]
    }
}

/// What an access can race with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Read,
    Write,
    /// Atomic, or a volatile read that may be polling a flag.
    StrongRead,
    StrongWrite,
    /// A volatile read of data: its value is stored, and decides no branch.
    VolatileRead,
    VolatileWrite,
    /// An atomic that is commonly preceded by a plain read as a guess, such as compare-and-swap.
    Guessed,
}

impl Class {
    pub(crate) fn writes(self) -> bool {
        !matches!(self, Class::Read | Class::StrongRead | Class::VolatileRead)
    }

    pub(crate) fn access(self) -> Access {
        match self {
            Class::Read => Access::Read,
            Class::Write => Access::Write,
            _ => Access::Atomic,
        }
    }

    /// What a race's message calls it.
    pub(crate) fn shown(self) -> Access {
        match self {
            Class::VolatileRead => Access::Read,
            Class::VolatileWrite => Access::Write,
            _ => self.access(),
        }
    }
}

/// An atomic operation.
pub(crate) struct Update {
    pub apply: Box<Apply>,
    /// The bits that it can change, from its two operands. `None` if it always takes its whole
    /// value, as all do but `and`, `or`, `xor` and `cas` of 32 bits.
    pub changes: Option<fn(u32, u32) -> u32>,
}

/// The new value from the old one and two operands, and whether it is in global memory.
pub(crate) type Apply = dyn Fn(u64, u64, u64, bool) -> u64 + Send + Sync;
