//! Instructions in their generic form. What an opcode means is left to the reader of the module.

/// One instruction, such as `@%p1 ld.global.f32 %f1, [%rd2+4];`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// The predicate after `@`.
    pub guard: Option<Guard>,
    /// Whether it follows `// sim: `. To a GPU it is then a comment, and no instruction.
    pub is_note: bool,
    /// The part before the first dot: `ld`.
    pub opcode: String,
    /// The other parts, with no dots: `global`, `f32`. One such as `shared::cta` stays whole.
    pub modifiers: Vec<String>,
    /// The operands, as written.
    pub operands: Vec<Operand>,
    /// The line of the PTX, counted from 1.
    pub line: u32,
    /// The `.loc` in force, as an index of [`Module::locations`](crate::Module::locations).
    pub location: Option<usize>,
}

impl Instruction {
    /// The opcode with its modifiers: `ld.global.f32`.
    pub fn mnemonic(&self) -> String {
        self.modifiers.iter().fold(self.opcode.clone(), |text, modifier| text + "." + modifier)
    }
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// A register of type `.pred`.
    pub predicate: Reg,
    /// Whether the instruction runs when the predicate is false.
    pub negated: bool,
}

/// An index of [`Body::registers`](crate::Body::registers). Shadowed names get different indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

/// Something named that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// An index of [`Module::variables`](crate::Module::variables).
    ModuleVariable(usize),
    /// An index of [`Module::functions`](crate::Module::functions).
    Function(usize),
    /// An index of the enclosing function's [`params`](crate::Function::params).
    Param(usize),
    /// An index of the enclosing function's [`returns`](crate::Function::returns).
    Return(usize),
    /// An index of the enclosing [`Body::variables`](crate::Body::variables).
    BodyVariable(usize),
}

/// An operand. Constant expressions are already folded.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register, or one element of a vector register.
    Reg(Reg),
    /// `a + 4`: a register plus a constant.
    Sum(Reg, i64),
    /// `!p`.
    Not(Reg),
    /// A special register with its `%` and component: `%tid.x`, `%laneid`.
    Special(String),
    /// An integer. An unsigned one past `i64::MAX` keeps its bits.
    Int(i64),
    /// The bits of a `0f` literal.
    F32(u32),
    /// The bits of a `0d` or decimal literal. An `.f32` instruction rounds it.
    F64(u64),
    /// The address of a symbol, in its own state space, and any number of bytes added to it.
    Symbol(Symbol, Option<i64>),
    /// `[base+offset]`.
    Address(Base, i64),
    /// `{a, b}`, or a whole vector register.
    Vector(Vec<Operand>),
    /// `a|p`.
    Pair(Box<Operand>, Box<Operand>),
    /// A string, which only a note has.
    Text(String),
    /// `_`.
    Sink,
    /// `(a, b)`: the results or the arguments of a `call`.
    List(Vec<Operand>),
    /// The index of the instruction after a label. It may be one past the last.
    Label(usize),
    /// An index of [`Body::branch_tables`](crate::Body::branch_tables).
    BranchTable(usize),
    /// An index of [`Body::prototypes`](crate::Body::prototypes).
    Prototype(usize),
    /// An index of [`Body::call_tables`](crate::Body::call_tables).
    CallTable(usize),
    /// `[texture, {x, y}]`, as texture, surface and tensor instructions take. None of them runs.
    Image,
    /// An operand of a video instruction: `-a`, `a.b0`, `a.h10`. None of them runs.
    Video,
}

/// The first term of an [`Operand::Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The value of a register.
    Reg(Reg),
    /// The address of a symbol.
    Symbol(Symbol),
    /// Zero: the offset is the whole address.
    Absolute,
}
