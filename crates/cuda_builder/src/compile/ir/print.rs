//! Writes LLVM IR. Values and blocks are numbered afresh.

use std::fmt::{self, Display, Formatter, Write};

use super::*;

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::F32 => f.write_str("float"),
            Self::F64 => f.write_str("double"),
            Self::Pointer(0) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// Without its type.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::Result(_, Id(number)) | Self::Parameter(_, number) => write!(f, "%{number}"),
            Self::Int(Type::BOOL, number) => write!(f, "{}", number != 0),
            Self::Int(_, number) => write!(f, "{number}"),
            Self::Symbol(_, name) => write!(f, "@\"{name}\""),
            Self::Constant(_, text) => f.write_str(text),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.triple.iter().try_for_each(|triple| writeln!(f, "target triple = {triple}"))?;
        self.preamble.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let mut printer = Printer::default();
        self.variables.iter().try_for_each(|it| printer.variable(it))?;
        self.functions.iter().try_for_each(|it| printer.function(it))?;

        let mut groups: Vec<_> = printer.groups.iter().collect();
        groups.sort_by_key(|group| group.1);
        for (words, number) in groups {
            writeln!(printer.text, "attributes #{number} = {{ {} }}", words.join(" "))?;
        }
        self.metadata.write(printer.text, f)
    }
}

const LINKAGES: [&str; 3] = ["", "internal", "private"];

#[derive(Default)]
struct Printer<'a> {
    text: String,
    /// The number of each list of attributes.
    groups: fnv::FnvHashMap<&'a [Text], usize>,
    /// The numbers of the current function's results and blocks.
    results: Vec<usize>,
    blocks: Vec<usize>,
}

impl<'a> Printer<'a> {
    /// Writes each word that is not empty, after a space.
    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w str>) {
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            self.text.extend([" ", word]);
        }
    }

    fn attributes(&mut self, attributes: &'a [Text]) -> fmt::Result {
        let next = self.groups.len();
        let group = (!attributes.is_empty()).then(|| self.groups.entry(attributes).or_insert(next));
        group.into_iter().try_for_each(|number| write!(self.text, " #{number}"))
    }

    fn variable(&mut self, it: &Variable) -> fmt::Result {
        write!(self.text, "@\"{}\" =", it.name)?;
        self.words([if it.value.is_none() { "external" } else { LINKAGES[it.linkage as usize] }]);
        self.words(it.attributes.iter().copied().filter(|it| it.ends_with("_addr")));
        write!(self.text, " addrspace({})", it.space)?;
        self.words(it.attributes.iter().copied().filter(|it| !it.ends_with("_addr")));
        write!(self.text, " {} {}", if it.is_mutable { "global" } else { "constant" }, it.ty)?;
        it.value.iter().try_for_each(|value| write!(self.text, " {value}"))?;
        it.section.iter().try_for_each(|name| write!(self.text, ", section \"{name}\""))?;
        it.align.iter().try_for_each(|bytes| write!(self.text, ", align {bytes}"))?;
        writeln!(self.text)
    }

    fn function(&mut self, it: &'a Function) -> fmt::Result {
        self.text += if it.is_defined() { "define" } else { "declare" };
        let convention = if it.is_kernel { "ptx_kernel" } else { "" };
        self.words([LINKAGES[it.linkage as usize], convention, it.returns]);
        write!(self.text, " @\"{}\"(", it.name)?;
        for (number, (ty, marks)) in it.parameters.iter().enumerate() {
            write!(self.text, "{}{ty}", if number == 0 { "" } else { ", " })?;
            self.words(marks.iter().copied());
            write!(self.text, " %{number}")?;
        }
        self.text.push(')');

        self.attributes(&it.attributes)?;
        it.section.iter().try_for_each(|name| write!(self.text, " section \"{name}\""))?;
        if !it.is_defined() {
            return writeln!(self.text);
        }
        it.scope.iter().try_for_each(|scope| write!(self.text, " !dbg {scope}"))?;
        self.text += " {\n";

        let mut numbers = it.parameters.len()..;
        (self.results, self.blocks) = (vec![usize::MAX; it.instructions.len()], Vec::new());
        for block in it.block_ids() {
            self.blocks.extend(numbers.next());
            for (it, number) in it.block(block).filter(|it| it.ty != Type::Void).zip(&mut numbers) {
                self.results[it.id] = number;
            }
        }
        for block in it.block_ids() {
            writeln!(self.text, "{}:", self.blocks[block])?;
            it.block(block).try_for_each(|it| self.instruction(it))?;
        }
        writeln!(self.text, "}}")
    }

    fn instruction(&mut self, it: &'a Instruction) -> fmt::Result {
        self.text.push(' ');
        if it.ty != Type::Void {
            write!(self.text, " %{} =", self.results[it.id])?;
        }
        let (opcode, kind) = match it.op {
            Op::ICmp(predicate) => ("icmp", predicate.word()),
            Op::FCmp(predicate) => ("fcmp", predicate),
            Op::AtomicRmw(operation) => ("atomicrmw", operation),
            Op::GetElementPtr(_) => ("getelementptr", ""),
            Op::Alloca(_) => ("alloca", ""),
            Op::Call(_) => ("call", it.prefix),
            op => (op.word(), ""),
        };
        let is_tail = |flag: &&Flag| matches!(flag, Flag::Tail | Flag::MustTail | Flag::NoTail);
        self.words(it.flags.iter().filter(is_tail).map(|flag| flag.word()).chain([opcode]));
        self.words(it.flags.iter().filter(|it| !is_tail(it)).map(|flag| flag.word()).chain([kind]));

        let number = |it: Value| Some(Value::Result(it.ty(), Id(self.results[it.id()?])));
        let operands = Vec::from_iter(it.operands.iter().map(|&it| number(it).unwrap_or(it)));
        let (text, mut blocks) = (&mut self.text, it.blocks.iter().map(|&it| self.blocks[it]));
        let mut separator = std::iter::once(" ").chain(std::iter::repeat(", "));
        match (it.op, &operands[..]) {
            (Op::Call(callee), _) => return self.call(it, callee, &operands),
            (Op::Phi, _) => {
                write!(text, " {}", it.ty)?;
                for ((value, block), before) in operands.iter().zip(blocks).zip(separator) {
                    write!(text, "{before}[ {value}, %{block} ]")?;
                }
            }
            (Op::Switch, [value, cases @ ..]) => {
                writeln!(text, " {} {value}, label %{} [", value.ty(), blocks.next().unwrap_or(0))?;
                for (case, block) in cases.iter().zip(blocks) {
                    writeln!(text, "    {} {case}, label %{block}", case.ty())?;
                }
                text.push_str("  ]");
            }
            (Op::Alloca(ty), _) => write!(text, " {ty}")?,
            (Op::Return, []) => text.push_str(" void"),
            (op, [a, b]) if op.is_binary() || matches!(op, Op::ICmp(_) | Op::FCmp(_)) => {
                write!(text, " {} {a}, {b}", a.ty())?;
            }
            (op, [value]) if op.is_cast() => write!(text, " {} {value} to {}", value.ty(), it.ty)?,
            (op, _) => {
                if let (Op::GetElementPtr(ty), _) | (Op::Load, ty) = (op, it.ty) {
                    write!(text, " {ty},")?;
                }
                for (value, before) in operands.iter().zip(&mut separator) {
                    write!(text, "{before}{} {value}", value.ty())?;
                }
                blocks.zip(separator).try_for_each(|it| write!(text, "{}label %{}", it.1, it.0))?;
            }
        }
        self.words([it.scope].into_iter().chain(it.orderings.iter().map(|it| it.word())));
        self.text += it.suffix;
        self.attachments(it)
    }

    fn call(&mut self, it: &'a Instruction, callee: Callee, operands: &[Value]) -> fmt::Result {
        let arguments = &operands[..operands.len() - usize::from(callee == Callee::Pointer)];
        write!(self.text, " {}", it.ty)?;
        self.words([it.suffix]);
        match callee {
            Callee::Named(name) => write!(self.text, " @\"{name}\"(")?,
            Callee::Assembly(code, classes) => write!(self.text, " \"{code}\", \"{classes}\"(")?,
            Callee::Pointer => write!(self.text, " {}(", operands[arguments.len()])?,
        }
        for (at, argument) in arguments.iter().enumerate() {
            write!(self.text, "{}{}", if at == 0 { "" } else { ", " }, argument.ty())?;
            self.words(it.marks.get(at).copied());
            write!(self.text, " {argument}")?;
        }
        self.text.push(')');
        self.attributes(&it.attributes)?;
        self.attachments(it)
    }

    fn attachments(&mut self, it: &Instruction) -> fmt::Result {
        it.location.iter().try_for_each(|node| write!(self.text, ", !dbg {node}"))?;
        writeln!(self.text, "{}", it.attachments)
    }
}
