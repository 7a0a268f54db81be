//! Types, values and instructions.

use super::cursor::symbols;
use super::{BlockId, Id, Node, Text, intern};

/// How the name of a function starts that stands for a panic. Its parameters' types follow.
pub const PANIC: &str = "__cuda_builder.panic.";
/// How the assembly starts that [`Instruction::is_maths_note`] looks for.
pub const MATHS_NOTE: &str = "// sim: maths";

/// Declares an enum whose plain variants are LLVM's words.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$default:meta])? $variant:ident $word:literal)* } $({ $($more:tt)* })?) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$default])? $variant,)* $($($more)*)? }

        #[allow(unreachable_patterns)]
        impl $name {
            pub fn parse(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }

            /// Nothing, for a variant that holds more.
            pub(super) fn word(self) -> Text {
                match self { $(Self::$variant => $word,)* _ => "" }
            }
        }
    };
}

words! {
    /// What an instruction does. Its operands are in LLVM's order, and a call's are its arguments.
    #[derive(Default)]
    Op {
        Add "add" Sub "sub" Mul "mul" UDiv "udiv" SDiv "sdiv" URem "urem" SRem "srem"
        Shl "shl" LShr "lshr" AShr "ashr" And "and" Or "or" Xor "xor"
        FAdd "fadd" FSub "fsub" FMul "fmul" FDiv "fdiv" FRem "frem" FNeg "fneg"
        Trunc "trunc" ZExt "zext" SExt "sext" FpTrunc "fptrunc" FpExt "fpext" BitCast "bitcast"
        FpToUi "fptoui" FpToSi "fptosi" UiToFp "uitofp" SiToFp "sitofp"
        PtrToInt "ptrtoint" PtrToAddr "ptrtoaddr" IntToPtr "inttoptr" AddrSpaceCast "addrspacecast"
        Select "select" Phi "phi" Freeze "freeze"
        ExtractValue "extractvalue" InsertValue "insertvalue"
        ExtractElement "extractelement" InsertElement "insertelement" ShuffleVector "shufflevector"
        Load "load" Store "store" CmpXchg "cmpxchg" Fence "fence"
        Branch "br" Switch "switch" Return "ret" #[default] Unreachable "unreachable"
    } {
        ICmp(Predicate),
        /// With a predicate such as `oge`.
        FCmp(Text),
        /// With the type that its first index counts.
        GetElementPtr(Type),
        Alloca(Type),
        /// With an operation such as `add` or `xchg`.
        AtomicRmw(Text),
        Call(Callee),
    }
}

words! {
    Predicate {
        Eq "eq" Ne "ne" Ult "ult" Ule "ule" Ugt "ugt" Uge "uge" Slt "slt" Sle "sle" Sgt "sgt" Sge "sge"
    }
}

words! {
    /// A word that stands beside an opcode.
    Flag {
        Tail "tail" MustTail "musttail" NoTail "notail" Weak "weak" Atomic "atomic" Volatile "volatile"
        InBounds "inbounds" Nusw "nusw" Nuw "nuw" Nsw "nsw" Exact "exact" Disjoint "disjoint"
        SameSign "samesign" NNeg "nneg" Fast "fast" Reassoc "reassoc" NNan "nnan" NInf "ninf"
        Nsz "nsz" Arcp "arcp" Contract "contract" Afn "afn"
    }
}

words! {
    Ordering {
        Unordered "unordered" Relaxed "monotonic" Acquire "acquire" Release "release"
        AcqRel "acq_rel" SeqCst "seq_cst"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Named(Text),
    /// The call's last operand.
    Pointer,
    /// Inline assembly's text, with LLVM's escapes, and its constraints.
    Assembly(Text, Text),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Void,
    /// Of this many bits.
    Int(u32),
    F32,
    F64,
    /// Into this address space.
    Pointer(u32),
    Other(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Result(Type, Id),
    Parameter(Type, usize),
    /// As a signed number, but for `true`, which is 1.
    Int(Type, i128),
    /// The address of a function or a variable.
    Symbol(Type, Text),
    /// Any other constant. It may hold addresses.
    Constant(Type, Text),
}

#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub id: Id,
    pub op: Op,
    /// The type of its result.
    pub ty: Type,
    pub flags: Vec<Flag>,
    pub operands: Vec<Value>,
    /// Where a terminator goes, with a `switch`'s default first; or whence a `phi`'s operands come.
    pub blocks: Vec<BlockId>,
    /// An atomic's ordering, and a `cmpxchg`'s on failure.
    pub orderings: Vec<Ordering>,
    /// An atomic's `syncscope("..")`.
    pub scope: Text,
    /// A call's own attributes, and those of each of its arguments.
    pub attributes: Vec<Text>,
    pub marks: Vec<Text>,
    pub location: Option<Node>,
    /// The rest of its syntax: what comes before a call's type, and after that or the operands.
    pub prefix: Text,
    pub suffix: Text,
    /// Its other metadata.
    pub attachments: Text,
}

impl Op {
    /// Whether it takes two numbers, and gives one of their type.
    pub fn is_binary(self) -> bool {
        use Op::*;
        matches!(self, Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr)
            || matches!(self, And | Or | Xor | FAdd | FSub | FMul | FDiv | FRem)
    }

    pub fn is_cast(self) -> bool {
        use Op::*;
        matches!(self, Trunc | ZExt | SExt | FpTrunc | FpExt | BitCast | FpToUi | FpToSi | UiToFp)
            || matches!(self, SiToFp | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast)
    }
}

impl Predicate {
    pub fn negated(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same test, of operands that have changed places.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    /// The same order, of unsigned numbers.
    pub fn unsigned(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize]
    }
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);

    /// Its size in memory, if it is a number or an array of them.
    pub fn bytes(self) -> Option<i128> {
        match self {
            Self::Int(bits @ (8 | 16 | 32 | 64 | 128)) => Some((bits / 8).into()),
            Self::F32 => Some(4),
            Self::F64 => Some(8),
            Self::Other("half" | "bfloat") => Some(2),
            Self::Other(text) => {
                let (count, element) =
                    text.strip_prefix('[')?.strip_suffix(']')?.split_once(" x ")?;
                Some(count.parse::<i128>().ok()? * Self::named(element).bytes()?)
            }
            _ => None,
        }
    }

    /// A constant of this integer type.
    pub fn int(self, number: impl Into<i128>) -> Value {
        Value::Int(self, number.into())
    }
}

impl Value {
    pub const TRUE: Self = Self::Int(Type::BOOL, 1);
    pub const FALSE: Self = Self::Int(Type::BOOL, 0);

    pub fn symbol(name: Text) -> Self {
        Self::Symbol(Type::Pointer(0), name)
    }

    pub fn ty(self) -> Type {
        use Value::*;
        let (Result(t, _) | Parameter(t, _) | Int(t, _) | Symbol(t, _) | Constant(t, _)) = self;
        t
    }

    pub fn id(self) -> Option<Id> {
        if let Self::Result(_, id) = self { Some(id) } else { None }
    }

    pub fn int(self) -> Option<i128> {
        if let Self::Int(_, number) = self { Some(number) } else { None }
    }

    pub fn is_constant(self) -> bool {
        !matches!(self, Self::Result(..) | Self::Parameter(..))
    }

    /// Whether it is what an `Option` holds when it is `None`, which no program depends on.
    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Constant(_, "undef" | "poison"))
    }

    /// The functions and variables whose addresses it is, or is made of.
    pub fn references(self) -> Vec<Text> {
        match self {
            Self::Symbol(_, name) => vec![name],
            Self::Constant(_, text) => symbols(text).map(|(_, name)| name).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn replace_symbols(&mut self, replace: &impl Fn(Text) -> Option<Self>) {
        *self = match *self {
            Self::Symbol(ty, name) => match replace(name) {
                Some(Self::Symbol(_, name)) => Self::Symbol(ty, name),
                other => other.unwrap_or(*self),
            },
            Self::Constant(ty, text) if text.contains('@') => {
                let (mut new, all) = (text.to_owned(), Vec::from_iter(symbols(text)));
                let changes = all.into_iter().rev().filter_map(|it| Some((it.0, replace(it.1)?)));
                changes.for_each(|(at, value)| new.replace_range(at, &value.to_string()));
                Self::Constant(ty, intern(&new))
            }
            other => other,
        }
    }
}

impl Instruction {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        Self { op, ty, operands: operands.to_vec(), ..Self::default() }
    }

    pub fn value(&self) -> Value {
        Value::Result(self.ty, self.id)
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    /// Its operation, with an `or` of disjoint bits as the sum that it is.
    pub fn arithmetic(&self) -> Op {
        if self.has(Flag::Disjoint) { Op::Add } else { self.op }
    }

    /// Its operands, if it is an `op` and has that many.
    pub fn of<const N: usize>(&self, op: Op) -> Option<[Value; N]> {
        self.operands[..].try_into().ok().filter(|_| self.op == op)
    }

    /// A `phi`'s operands, each with the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, BlockId)> {
        self.operands.iter().copied().zip(self.blocks.iter().copied())
    }

    /// Takes from a `phi` what it gets from a block.
    pub fn forget(&mut self, from: BlockId) {
        (self.operands, self.blocks) = self.incoming().filter(|it| it.1 != from).unzip();
    }

    /// The function that it calls by name.
    pub fn callee(&self) -> Option<Text> {
        if let Op::Call(Callee::Named(name)) = self.op { Some(name) } else { None }
    }

    /// The intrinsic that it calls, without the types in its name: `umin` for `llvm.umin.i32`.
    pub fn intrinsic(&self) -> Option<Text> {
        let is_type = |word: &str| word.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        let mut name = self.callee()?.strip_prefix("llvm.")?;
        while let Some((start, _)) = name.rsplit_once('.').filter(|it| is_type(it.1)) {
            name = start;
        }
        Some(name)
    }

    /// Whether it is a call, a write, a fence, or a load that others can observe.
    pub fn may_have_effect(&self) -> bool {
        matches!(self.op, Op::Call(_) | Op::Store | Op::AtomicRmw(_) | Op::CmpXchg | Op::Fence)
            || self.has(Flag::Volatile)
            || self.has(Flag::Atomic)
    }

    /// Whether it is a trap, or a panic that is yet to become one.
    pub fn is_trap(&self) -> bool {
        self.callee().is_some_and(|name| name == "llvm.trap" || name.starts_with(PANIC))
    }

    /// Whether it is the comment with which a function of the maths library ends. Its value is its
    /// first operand, and it only names the others.
    pub fn is_maths_note(&self) -> bool {
        matches!(self.op, Op::Call(Callee::Assembly(text, _)) if text.starts_with(MATHS_NOTE))
    }

    /// The special register that it reads, such as `tid.x`.
    pub fn register(&self) -> Option<Text> {
        self.callee()?.strip_prefix("llvm.nvvm.read.ptx.sreg.")
    }

    /// The alignment that a call promises for one of its arguments.
    pub fn alignment(&self, argument: usize) -> u64 {
        let words = self.marks.get(argument).into_iter().flat_map(|marks| marks.split(' '));
        words.skip_while(|&it| it != "align").nth(1).and_then(|it| it.parse().ok()).unwrap_or(1)
    }

    /// The names of the functions and variables that it uses.
    pub fn references(&self) -> impl Iterator<Item = Text> {
        self.callee().into_iter().chain(self.operands.iter().flat_map(|it| it.references()))
    }

    /// Makes `node` the metadata of the loop that this branch closes.
    pub fn set_loop(&mut self, node: Node) {
        self.attachments = intern(&format!(", !llvm.loop {node}"));
    }
}
