//! Turns a parsed function into ops, checking each instruction's modifiers and operands.

mod approximate;
mod asynchronous;
mod bits;
mod bounds;
mod compare;
mod control;
mod convert;
mod float;
mod fragments;
mod hoist;
mod integer;
mod layout;
mod legal;
mod matrix;
mod memory;
mod modifiers;
mod notes;
mod operands;
mod packed;
mod reads;
mod registers;
mod stack;
mod symbols;
mod sync;

use std::collections::HashMap;

use ptx::{Error, ErrorKind, Instruction, Space, Type};
pub use symbols::Global;
use symbols::lay_out_arguments;
pub(crate) use symbols::{Symbols, builtin};

use crate::code::{Alu, Class, Field, Function, Kind, Op, Sites, Slot, address};

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Until registers are allocated, constants are numbered from here.
const FIRST_CONSTANT: usize = 1 << 30;
const ZERO: Slot = Slot::new(FIRST_CONSTANT, false);

/// Stands for the type of an operand that only a `.b32` register can be.
const ONLY_B32: Type = Type::Bf16x2;

/// The indexes of those of `slots` that are registers.
fn registers(slots: &[Slot]) -> impl Iterator<Item = usize> {
    slots.iter().map(|slot| slot.index()).filter(|&index| index < FIRST_CONSTANT)
}

struct Decoder<'a> {
    symbols: &'a Symbols<'a>,
    source: &'a ptx::Function,
    body: &'a ptx::Body,
    function: Function,
    /// The type of each register: the body's own, then temporaries.
    types: Vec<Type>,
    constants: HashMap<u64, usize>,
    /// Where each of the body's local and parameter variables is, in its area.
    variables: Vec<Field>,
    /// How many targets all `brx.idx` so far have had.
    switch_targets: usize,
    /// The carry flag.
    carry: Slot,
    /// Where the frame ends, in a function that uses `alloca`.
    stack_top: Slot,
    instruction: &'a Instruction,
    /// The instruction's modifiers that nothing has taken yet.
    modifiers: Vec<&'a str>,
    site: u32,
    /// That of the body's first instruction.
    first_site: u32,
}

pub(crate) fn decode(
    symbols: &Symbols,
    source: &ptx::Function,
    body: &ptx::Body,
    sites: &mut Sites,
) -> Result<Function> {
    let (opcode, line) = (source.name.clone(), source.line);
    let header = Instruction { opcode, line, ..Instruction::default() };
    let site = sites.add(source.line, None);
    let mut decoder = Decoder {
        symbols,
        source,
        body,
        function: Function {
            name: source.name.clone(),
            is_kernel: source.is_kernel,
            constants: vec![0],
            ..Function::default()
        },
        types: body.registers.clone(),
        constants: HashMap::from([(0, 0)]),
        variables: Vec::new(),
        switch_targets: 0,
        carry: Slot::NONE,
        stack_top: Slot::NONE,
        instruction: &header,
        modifiers: Vec::new(),
        site,
        first_site: site + 1,
    };
    decoder.carry = decoder.temporary(Type::Pred);
    decoder.check_directives()?;
    decoder.lay_out_frame()?;
    decoder.unless_unsupported(|decoder| decoder.move_registers(Class::Read))?;
    if ["explicitcluster", "reqnctapercluster"].iter().any(|name| source.directive(name).is_some())
    {
        decoder.unless_unsupported(|decoder| Err(decoder.unsupported("clusters are")))?;
    }
    decoder.start_stack();

    // Labels name instructions, and are turned into ops' indexes once all are known.
    let mut starts = Vec::with_capacity(body.instructions.len() + 2);
    for instruction in &body.instructions {
        starts.push(decoder.function.ops.len() as u32);
        decoder.site = sites.add(instruction.line, instruction.location);
        let (first, next) = (decoder.function.ops.len(), starts.len() as u32);
        decoder.unless_unsupported(|decoder| {
            let decoded = decoder.decode(instruction, next);
            decoded.or_else(|error| decoder.refuse_by_name().and(Err(error)))
        })?;
        if decoder.function.ops.len() == first {
            decoder.emit(Kind::Nothing, &[], &[]);
        }
        if !instruction.is_note {
            decoder.function.ops[first].counted = decoder.site..decoder.site + 1;
        }
    }
    starts.push(decoder.function.ops.len() as u32);
    decoder.unless_unsupported(|decoder| decoder.move_registers(Class::Write))?;
    decoder.emit(if source.is_kernel { Kind::Exit } else { Kind::Return }, &[], &[]);

    for (index, op) in decoder.function.ops.iter_mut().enumerate() {
        for target in op.kind.targets() {
            *target = starts.get(*target as usize).copied().unwrap_or(index as u32 + 1);
        }
    }
    decoder.explain_traps();

    let Decoder { mut function, types, .. } = decoder;
    function.ops = layout::arrange(std::mem::take(&mut function.ops));
    if function.is_kernel {
        hoist::hoist(&mut function, types.len());
    }
    reads::classify(&mut function, types.len());
    registers::allocate(&mut function, &types);
    Ok(function)
}

/// As a label, the op that follows the jump.
const NEXT_OP: u32 = u32::MAX;

impl<'a> Decoder<'a> {
    /// Decodes a part of the function. If it is unsupported, it leaves no ops, and only the
    /// kernels that can reach it are refused.
    fn unless_unsupported(&mut self, part: impl FnOnce(&mut Self) -> Result) -> Result {
        let first = self.function.ops.len();
        match part(self) {
            Err(Error { kind: ErrorKind::Unsupported, message, .. }) => {
                self.function.ops.truncate(first);
                self.function.uses.unsupported.get_or_insert((self.site, message));
                Ok(())
            }
            other => other,
        }
    }

    fn decode(&mut self, instruction: &'a Instruction, next: u32) -> Result {
        self.instruction = instruction;
        self.modifiers.clear();
        self.modifiers.extend(instruction.modifiers.iter().map(String::as_str));
        if let Some(guard) = instruction.guard {
            let is_branch = instruction.opcode == "bra" && !instruction.is_note;
            let taken = if is_branch { self.label()? } else { NEXT_OP };
            let targets = if guard.negated { [taken, next] } else { [next, taken] };
            let predicate = self.register(guard.predicate, Type::Pred)?;
            self.emit(Kind::Branch(targets), &[], &[predicate]);
            if is_branch {
                return self.no_modifiers_left();
            }
        }
        let first = self.function.ops.len();
        self.dispatch()?;
        self.record_arithmetic(first);
        self.no_modifiers_left()?;
        self.check_legal()
    }

    fn dispatch(&mut self) -> Result {
        let opcode = self.instruction.opcode.as_str();
        let is_float = self.modifiers.iter().any(|name| float::is_float_name(name));
        match opcode {
            "panic" if self.instruction.is_note => self.panic(),
            "maths" if self.instruction.is_note => self.maths(),
            _ if self.instruction.is_note => Err(self.malformed("there is no such note")),
            "add" | "sub" | "mul" | "fma" if self.take("f32x2") => self.float_pair(opcode),
            "add" | "min" | "max" if self.take("u16x2") => self.integer_pair(opcode, Type::U16),
            "add" | "min" | "max" if self.take("s16x2") => self.integer_pair(opcode, Type::S16),
            "add" | "sub" | "mul" | "mad" | "div" | "abs" | "neg" | "min" | "max" if is_float => {
                self.float(opcode)
            }
            "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh"
            | "copysign" => self.float(opcode),
            "testp" => self.test_float(),
            "add" | "sub" | "mad" if self.modifiers.contains(&"cc") => self.with_carry(opcode),
            "addc" | "subc" | "madc" => self.with_carry(opcode),
            "mul" | "mad" | "mul24" | "mad24" => self.multiply(opcode),
            "add" | "sub" | "div" | "rem" | "abs" | "neg" | "min" | "max" | "sad" => {
                self.integer(opcode)
            }
            "dp4a" | "dp2a" => self.dot_product(opcode),
            "and" | "or" | "xor" | "not" | "cnot" => self.logic(opcode),
            "shl" | "shr" => self.shift(opcode),
            "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" => self.bit_field(opcode),
            "shf" | "prmt" | "lop3" | "fns" | "bmsk" | "szext" => self.bit_word(opcode),
            "setp" | "set" => self.compare(opcode),
            "selp" | "slct" => self.select(opcode),
            "mov" => self.mov(),
            "cvt" if self.take("pack") => self.pack_integers(),
            "cvt" if self.modifiers.iter().any(|name| packed::is_fp8(name)) => self.convert_fp8(),
            "cvt" => self.convert(),
            "mma" => self.mma(),
            "wmma" => self.wmma(),
            "ldmatrix" | "stmatrix" => self.matrix_move(opcode),
            "cp" => self.asynchronous(),
            "alloca" | "stacksave" | "stackrestore" => self.stack(opcode),
            "cvta" => self.convert_address(),
            "isspacep" => self.test_address(),
            "ld" | "ldu" => self.load(),
            "st" => self.store(),
            "atom" | "red" => self.atomic(opcode),
            "prefetch" | "prefetchu" => self.prefetch(),
            "brx" => self.switch(),
            "bra" | "ret" | "exit" | "trap" | "brkpt" => self.jump(opcode),
            "call" => self.call(),
            "bar" | "barrier" => self.barrier(opcode),
            "shfl" | "vote" | "match" | "redux" | "activemask" => self.collective(opcode),
            "membar" | "fence" => self.fence(opcode),
            "nanosleep" | "pmevent" => self.pause(opcode),
            _ => Err(self.malformed("there is no such instruction")),
        }
    }

    /// Gives each parameter and local variable its place.
    fn lay_out_frame(&mut self) -> Result {
        let (source, body) = (self.source, self.body);
        if source.is_kernel {
            self.function.params = lay_out_arguments(source)?;
        } else {
            self.function.params = self.place_all(&source.params)?;
            self.function.results = self.place_all(&source.returns)?;
        }
        self.variables = self.place_all(&body.variables)?;
        Ok(())
    }

    fn place_all(&mut self, variables: &[ptx::Variable]) -> Result<Vec<Field>> {
        let place = |variable: &ptx::Variable| match variable.space {
            Space::Local | Space::Param | Space::Reg => {
                self.place(variable.space == Space::Local, variable.layout)
            }
            _ => Ok(Field { offset: 0, size: 0 }),
        };
        variables.iter().map(place).collect()
    }

    /// Finds room among the locals or in the parameter area.
    fn place(&mut self, local: bool, layout: ptx::Layout) -> Result<Field> {
        let used =
            if local { &mut self.function.local_size } else { &mut self.function.param_size };
        // Calls copy parameters in whole 16-byte units.
        let align = if local { layout.align } else { layout.align.max(16) };
        let (offset, size) = (used.next_multiple_of(align), layout.size);
        *used = offset + size;
        if *used as u64 > address::MAX_LOCAL {
            return Err(self.malformed("it needs more than 512 KiB of local memory"));
        }
        Ok(Field { offset, size })
    }

    fn emit(&mut self, kind: Kind, results: &[Slot], inputs: &[Slot]) {
        let site = self.site;
        let mut op = Op { kind, results: [Slot::NONE; 4], inputs: [ZERO; 5], site, counted: 0..0 };
        op.results[..results.len()].copy_from_slice(results);
        op.inputs[..inputs.len()].copy_from_slice(inputs);
        self.function.ops.push(op);
    }

    fn alu(&mut self, mut alu: Alu, result: Slot, inputs: &[Slot]) {
        alu.arity = inputs.len() as u8;
        self.emit(Kind::Alu(alu), &[result], inputs);
    }

    fn copy(&mut self, result: Slot, input: Slot) {
        self.alu(Alu::copy(result, input), result, &[input]);
    }

    /// Applies `alu`, into a new temporary.
    fn compute(&mut self, alu: Alu, ty: Type, inputs: &[Slot]) -> Slot {
        let result = self.temporary(ty);
        self.alu(alu, result, inputs);
        result
    }

    /// Emits an op that has no input, into a new temporary.
    fn produce(&mut self, kind: Kind, ty: Type) -> Slot {
        let result = self.temporary(ty);
        self.emit(kind, &[result], &[]);
        result
    }

    /// Decodes a whole instruction of the form `op result, inputs...`.
    fn simple(&mut self, alu: Alu, result: Type, inputs: &[Type]) -> Result {
        let (result, inputs) = self.signature(result, inputs)?;
        self.alu(alu, result, &inputs);
        Ok(())
    }

    fn error(&self, kind: ErrorKind, text: impl std::fmt::Display) -> Error {
        let message = format!("`{}`: {text}", self.instruction.mnemonic());
        Error { kind, line: self.instruction.line, message }
    }

    fn malformed(&self, text: impl std::fmt::Display) -> Error {
        self.error(ErrorKind::Malformed, text)
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        let text = format_args!("{what} unsupported by the simulator");
        self.error(ErrorKind::Unsupported, text)
    }
}
