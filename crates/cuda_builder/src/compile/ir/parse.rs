//! Reads LLVM IR in the form that LLVM prints it.

use fnv::FnvHashMap;

use super::cursor::Cursor;
use super::*;
use crate::error::{CudaBuilderError, Result};

impl Module {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        let (mut module, mut groups, mut functions) = (Self::default(), Groups::default(), vec![]);
        let group = |line| str::split_once(str::strip_suffix(line, '}')?, " = { ");
        while let Some(line) = lines.next() {
            let mut cursor = Cursor(line);
            if line.starts_with('!') {
                module.metadata.read(line);
            } else if line.starts_with('@') {
                module.variables.push(cursor.variable().ok_or_else(|| unreadable(line))?);
            } else if cursor.eat("define ") || cursor.eat("declare ") {
                let body = lines.by_ref().take_while(|&it| it != "}");
                functions.push((cursor, if line.ends_with('{') { body.collect() } else { vec![] }));
            } else if let Some((name, words)) = line.strip_prefix("attributes ").and_then(group) {
                groups.insert(name, Cursor(words).tokens());
            } else if cursor.eat("target triple = ") {
                module.triple = Some(intern(cursor.0));
            } else if !line.starts_with("source_filename") {
                module.preamble.push(line.to_owned());
            }
        }
        for (head, body) in functions {
            let (names, blocks, function) = Default::default();
            let mut parser = Parser { groups: &groups, names, blocks, function };
            parser.head(head).ok_or_else(|| unreadable(head.0))?;
            parser.body(&body)?;
            module.functions.push(parser.function);
        }
        Ok(module)
    }

    /// Adds the functions and variables in `text`.
    pub fn append(&mut self, text: &str) -> Result<()> {
        let more = Self::parse(text)?;
        self.variables.extend(more.variables);
        self.functions.extend(more.functions);
        Ok(())
    }
}

fn unreadable(line: &str) -> CudaBuilderError {
    CudaBuilderError::Tool(format!("the builder cannot read this line of LLVM IR:\n{line}"))
}

/// The attributes that each `#7` stands for.
type Groups<'a> = FnvHashMap<&'a str, Vec<Text>>;

impl Cursor<'_> {
    fn space(&mut self) -> u32 {
        self.take(|it| it.strip_prefix("addrspace(")?.strip_suffix(')')?.parse().ok()).unwrap_or(0)
    }

    fn ty(&mut self) -> Option<Type> {
        Some(match self.token()? {
            "ptr" => Type::Pointer(self.space()),
            other => Type::named(other),
        })
    }

    fn constant(&mut self, ty: Type) -> Option<Value> {
        if self.eat("@") {
            let name = intern(self.name()?);
            self.eat(" ");
            return Some(Value::Symbol(ty, name));
        }
        let (start, mut token) = (self.0, self.token()?);
        let truth = token.parse::<bool>().map(i128::from);
        if let (Type::Int(_), Ok(number)) = (ty, truth.or_else(|_| token.parse())) {
            return Some(ty.int(number));
        }
        let has_operands = is_expression(token);
        while has_operands && !token.starts_with('(') {
            token = self.token()?;
        }
        Some(Value::Constant(ty, intern(start[..start.len() - self.0.len()].trim_ascii_end())))
    }

    /// One module is the whole program, so nothing else can define or replace a symbol.
    fn linkage(&mut self) -> Linkage {
        let moot = "external weak weak_odr linkonce_odr available_externally dso_local hidden";
        let is_internal = self.eat("internal ") || self.eat("appending ");
        let linkage = if is_internal { Linkage::Internal } else { Linkage::Visible };
        let linkage = if self.eat("private ") { Linkage::Private } else { linkage };
        self.words(|word| word == "protected" || moot.split(' ').any(|it| it == word));
        linkage
    }

    fn variable(&mut self) -> Option<Variable> {
        self.eat("@");
        let mut it = Variable { name: intern(self.name()?), ..Variable::default() };
        it.linkage = self.eat(" = ").then(|| self.linkage())?;
        loop {
            it.space = it.space.max(self.space());
            match self.token()? {
                word @ ("global" | "constant") => break it.is_mutable = word == "global",
                word => it.attributes.push(intern(word)),
            }
        }
        it.ty = self.ty()?;
        it.value = self.constant(it.ty);
        it.section = self.eat(", section ").then(|| self.name()).flatten().map(intern);
        it.align = self.eat(", align ").then(|| self.token()?.parse().ok()).flatten();
        Some(it)
    }
}

fn bits(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

fn is_type(word: &str) -> bool {
    matches!(word, "void" | "ptr" | "float" | "double" | "half" | "bfloat" | "fp128")
        || word.starts_with(['{', '[', '<', '%'])
        || bits(word).is_some()
}

/// Whether a constant that starts with this word goes on to operands in brackets.
fn is_expression(word: &str) -> bool {
    matches!(word, "getelementptr" | "splat") || Op::parse(word).is_some()
}

/// Whether this word, after an operand's type, is an attribute and not yet the value.
fn is_mark(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && !matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer")
        && !word.starts_with("c\"")
        && !is_expression(word)
}

/// Reads one function.
struct Parser<'a> {
    groups: &'a Groups<'a>,
    /// The parameters and results, by name. An instruction's id is its place in the function.
    names: FnvHashMap<&'a str, Value>,
    blocks: FnvHashMap<&'a str, BlockId>,
    function: Function,
}

impl<'a> Parser<'a> {
    fn head(&mut self, mut line: Cursor<'a>) -> Option<()> {
        let it = &mut self.function;
        (it.linkage, it.is_kernel) = (line.linkage(), line.eat("ptx_kernel "));
        it.returns = line.words(|word| !word.starts_with('@'));
        it.name = intern(line.eat("@").then(|| line.name())??);
        while (line.eat("(") || line.eat(", ")) && !line.0.starts_with(')') {
            let (ty, marks) = (line.ty()?, line.words(|word| !word.starts_with('%')));
            if line.eat("%") {
                self.names.insert(line.name()?, Value::Parameter(ty, it.parameters.len()));
            }
            it.parameters.push((ty, Cursor(marks).tokens()));
        }
        line = Cursor(line.0.strip_prefix(')')?.trim_end_matches('{').trim_ascii());
        while let Some(word) = line.token() {
            match word {
                "unnamed_addr" | "local_unnamed_addr" => {}
                "section" => it.section = Some(intern(line.token()?.trim_matches('"'))),
                "!dbg" => it.scope = Node::parse(line.token()?),
                _ if word == "align" || word.starts_with('!') => drop(line.token()),
                _ => add_attribute(&mut it.attributes, word, self.groups),
            }
        }
        Some(())
    }

    fn body(&mut self, lines: &[&'a str]) -> Result<()> {
        // Names may be used before they are defined, so they are all found first.
        let mut statements: Vec<(&str, bool, &[&str])> = Vec::new();
        let (mut at, mut block) = (0, 0);
        while let Some(&line) = lines.get(at) {
            let mut cursor = Cursor(line.trim_ascii_start());
            at += 1;
            if !line.starts_with(' ') {
                let name = cursor.name().ok_or_else(|| unreadable(line))?;
                block += usize::from(!statements.is_empty());
                self.blocks.insert(name, BlockId(block));
                continue;
            }
            let name = cursor.eat("%").then(|| cursor.name()).flatten();
            let result = Value::Result(Type::Void, Id(statements.len()));
            self.names.extend(name.filter(|_| cursor.eat(" = ")).map(|name| (name, result)));
            // A `switch` goes on to a line that starts with its closing bracket.
            let close = || lines[at..].iter().position(|it| it.starts_with("  ]"));
            let cases = line.ends_with('[').then(close).flatten().map_or(0, |last| last + 1);
            statements.push((cursor.0, name.is_some(), &lines[at..at + cases]));
            at += cases;
        }
        let mut body = Vec::new();
        for (id, (line, has_result, cases)) in statements.into_iter().enumerate() {
            let mut it =
                self.instruction(&mut Cursor(line), cases).ok_or_else(|| unreadable(line))?;
            it.id = Id(id);
            if has_result && it.ty == Type::Void {
                it.ty = it.operands[0].ty();
            }
            if matches!(it.op, Op::Branch | Op::Switch | Op::Return | Op::Unreachable) {
                self.function.blocks.push(Block { body: std::mem::take(&mut body), end: it.id });
            } else {
                body.push(it.id);
            }
            self.function.instructions.push(it);
        }
        // Some results' types are written only where they are used.
        let instructions = &mut self.function.instructions;
        let operands = instructions.iter().flat_map(|it| &it.operands);
        let used: Vec<_> = operands.filter_map(|it| Some((it.id()?, it.ty()))).collect();
        used.into_iter().for_each(|(id, ty)| instructions[id].ty = ty);
        Ok(())
    }

    fn value(&self, line: &mut Cursor<'a>, ty: Type) -> Option<Value> {
        if !line.eat("%") {
            return line.constant(ty);
        }
        let value = *self.names.get(line.name()?)?;
        line.eat(" ");
        Some(value.id().map_or(value, |id| Value::Result(ty, id)))
    }

    fn operand(&self, line: &mut Cursor<'a>) -> Option<Value> {
        line.ty().and_then(|ty| self.value(line, ty))
    }

    /// An entry with no label has a number that nothing else has.
    fn block(&self, line: &mut Cursor<'a>) -> Option<BlockId> {
        line.eat("label ");
        let name = line.eat("%").then(|| line.name())??;
        line.eat(" ");
        Some(self.blocks.get(name).copied().unwrap_or_default())
    }

    fn instruction(&self, line: &mut Cursor<'a>, cases: &[&'a str]) -> Option<Instruction> {
        let mut flags: Vec<Flag> = line.take(Flag::parse).into_iter().collect();
        let opcode = line.token()?;
        flags.extend(std::iter::from_fn(|| line.take(Flag::parse)));
        let op = match opcode {
            "icmp" => Op::ICmp(line.take(Predicate::parse)?),
            "fcmp" => Op::FCmp(intern(line.token()?)),
            "atomicrmw" => Op::AtomicRmw(intern(line.token()?)),
            "getelementptr" => Op::GetElementPtr(line.ty().filter(|_| line.eat(", "))?),
            "alloca" => Op::Alloca(line.ty()?),
            "call" => Op::Call(Callee::Pointer),
            _ => Op::parse(opcode)?,
        };
        let mut it = Instruction { flags, ..Instruction::new(op, Type::Void, &[]) };
        match op {
            Op::Call(_) => self.call(line, &mut it)?,
            Op::Phi => {
                it.ty = line.ty()?;
                while line.eat("[ ") || line.eat(", [ ") {
                    it.operands.push(self.value(line, it.ty).filter(|_| line.eat(", "))?);
                    it.blocks.push(self.block(line).filter(|_| line.eat("]"))?);
                }
            }
            Op::Alloca(_) => it.ty = Type::Pointer(0),
            Op::Unreachable | Op::Fence => {}
            Op::Return if line.eat("void") => {}
            _ if op.is_binary() || matches!(op, Op::ICmp(_) | Op::FCmp(_)) => {
                let left = self.operand(line).filter(|_| line.eat(", "))?;
                it.operands = vec![left, self.value(line, left.ty())?];
            }
            _ => {
                if op == Op::Load {
                    it.ty = line.ty().filter(|_| line.eat(", "))?;
                }
                self.operands(line, &mut it)?;
                for case in cases {
                    *line = Cursor(case.trim_ascii_start());
                    if !line.eat("]") {
                        self.operands(line, &mut it)?;
                    }
                }
                if op.is_cast() {
                    it.ty = line.eat("to ").then(|| line.ty())??;
                }
            }
        }

        it.scope = line.words(|word| word.starts_with("syncscope("));
        it.orderings = std::iter::from_fn(|| line.take(Ordering::parse)).collect();
        let (suffix, attachments) = line.0.split_at(line.0.find(", !").unwrap_or(line.0.len()));
        it.suffix = if suffix.is_empty() { it.suffix } else { intern(suffix) };
        *line = Cursor(attachments);
        it.location = line.eat(", !dbg ").then(|| Node::parse(line.token()?)).flatten();
        // Assembly's `srcloc` is an offset among all the source files, which any edit would change.
        it.attachments = intern(line.0.split(", !srcloc ").next()?);
        Some(it)
    }

    /// Reads a list of labels, and of values that each have their type.
    fn operands(&self, line: &mut Cursor<'a>, it: &mut Instruction) -> Option<()> {
        loop {
            match line.0.starts_with("label ") {
                true => it.blocks.push(self.block(line)?),
                false => it.operands.push(self.operand(line)?),
            }
            let next = line.0.strip_prefix(", ").and_then(|rest| Cursor(rest).token());
            if !next.is_some_and(|it| it == "label" || is_type(it)) {
                return Some(());
            }
            line.eat(", ");
        }
    }

    fn call(&self, line: &mut Cursor<'a>, it: &mut Instruction) -> Option<()> {
        (it.prefix, it.ty) = (line.words(|word| !is_type(word)), line.ty()?);
        it.suffix = line.words(|word| word.starts_with('(') || is_mark(word));
        let mut pointer = None;
        it.op = Op::Call(if line.eat("@") {
            Callee::Named(intern(line.name()?))
        } else if line.0.starts_with('"') {
            Callee::Assembly(intern(line.name().filter(|_| line.eat(", "))?), intern(line.name()?))
        } else {
            pointer = Some(self.value(line, Type::Pointer(0))?);
            Callee::Pointer
        });
        while (line.eat("(") || line.eat(", ")) && !line.0.starts_with(')') {
            let ty = line.ty()?;
            it.marks.push(line.words(is_mark));
            it.operands.push(self.value(line, ty)?);
        }
        it.operands.extend(pointer);
        *line = Cursor(line.0.strip_prefix(')')?.trim_ascii_start());
        // An operand bundle only adds to what an `assume` says.
        while let Some(word) = line.token().filter(|word| !word.starts_with('[')) {
            add_attribute(&mut it.attributes, word, self.groups);
        }
        Some(())
    }
}

fn add_attribute(attributes: &mut Vec<Text>, word: &str, groups: &Groups) {
    attributes.extend(groups.get(word).cloned().unwrap_or_else(|| vec![intern(word)]));
}

impl Type {
    /// Any but a pointer, from its text.
    pub(super) fn named(text: &str) -> Self {
        match text {
            "void" => Self::Void,
            "float" => Self::F32,
            "double" => Self::F64,
            other => bits(other).map_or_else(|| Self::Other(intern(other)), Self::Int),
        }
    }
}
