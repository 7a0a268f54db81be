//! The builder's notes, which `cuda_builder/src/compile/notes.rs` describes, and what else the
//! search for NaNs must know of an instruction.

use ptx::{Operand, Type};

use super::{Decoder, Result, float, packed};
use crate::code::{Arithmetic, Kind, Piece, Placeholder, Rule, Slot};

/// The instructions that can make a NaN or an infinity, other than those of tensor cores.
const ARITHMETIC: [&str; 16] = [
    "add", "sub", "mul", "mad", "fma", "div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2",
    "cvt", "atom", "red",
];

impl<'a> Decoder<'a> {
    fn note(&self) -> Result<(&'a str, &'a [Operand])> {
        match &self.instruction.operands[..] {
            [Operand::Text(text), rest @ ..] => Ok((text, rest)),
            _ => Err(self.malformed("it must start with a string")),
        }
    }

    /// An operand of a note. Its register may be of any type.
    fn noted(&mut self, operand: &Operand) -> Result<Slot> {
        match operand {
            Operand::Reg(register) => self.register(*register, self.types[register.0 as usize]),
            _ => self.input(operand, Type::B64),
        }
    }

    pub(super) fn panic(&mut self) -> Result {
        let ((mut template, mut operands), mut text) = (self.note()?, String::new());
        while let Some((before, after)) = template.split_once('{') {
            let wrong = || self.malformed("its message has a placeholder that is not valid");
            let inside;
            (inside, template) = after.split_once('}').ok_or_else(wrong)?;
            text.extend([before, if inside.is_empty() { "{" } else { "" }]);
            if !inside.is_empty() {
                let value = Placeholder::parse(inside).ok_or_else(wrong)?;
                let own = operands.split_off(..value.operands());
                let own = own.ok_or_else(|| self.malformed("its message needs more operands"))?;
                let inputs = own.iter().map(|it| self.noted(it)).collect::<Result<Vec<_>>>()?;
                let piece = Piece { text: std::mem::take(&mut text), value: Some(value) };
                self.emit(Kind::Say(Box::new(piece)), &[], &inputs);
            }
        }
        if !operands.is_empty() {
            return Err(self.malformed("it has more operands than its message shows"));
        }
        self.emit(Kind::Say(Box::new(Piece { text: text + template, value: None })), &[], &[]);
        self.emit(Kind::Trap, &[], &[]);
        Ok(())
    }

    pub(super) fn maths(&mut self) -> Result {
        let (name, operands) = self.note()?;
        let types = Vec::from_iter(self.modifiers.drain(..).map_while(Type::from_name));
        if !(2..=4).contains(&types.len()) || types.len() != operands.len() {
            return Err(self.malformed("it needs a result and 1 to 3 operands, each with a type"));
        }
        let inputs = operands.iter().map(|it| self.noted(it)).collect::<Result<Vec<_>>>()?;
        let it = Arithmetic { name: name.into(), result: types[0], operands: types[1..].into() };
        self.function.arithmetic.insert(self.site, it);
        self.emit(Kind::Maths, &[], &inputs);
        Ok(())
    }

    /// Records the instruction whose ops start at `first`, if it is arithmetic on floats.
    pub(super) fn record_arithmetic(&mut self, first: usize) -> Option<()> {
        let ptx::Instruction { opcode, modifiers, operands, .. } = self.instruction;
        ARITHMETIC.contains(&opcode.as_str()).then_some(())?;
        let ty = |name: &str| match name {
            "f32x2" => Some(Type::B64),
            "tf32" => Some(Type::F32),
            _ => Type::from_name(name),
        };
        let types = || modifiers.iter().filter(|name| ty(name).is_some());
        let (to, from) = (types().next()?, types().next_back()?);
        let is_float = to.ends_with("f32") || to == "f32x2" || float::is_float_name(to);
        // Conversions to 8-bit floats saturate, and those from them are exact.
        (is_float && !modifiers.iter().any(|name| packed::is_fp8(name))).then_some(())?;
        for op in self.function.ops[first..].iter_mut().rev() {
            if let Kind::Alu(alu) = &mut op.kind
                && alu.rule == Rule::Opaque
            {
                alu.is_arithmetic = true;
                break;
            }
        }
        let is_atomic = matches!(&**opcode, "atom" | "red");
        let start = if is_atomic { format!("{opcode}.add") } else { opcode.clone() };
        let name = types().fold(start, |name, ty| name + "." + ty);
        let operands = vec![ty(from)?; if is_atomic { 2 } else { operands.len() - 1 }];
        self.function.arithmetic.insert(self.site, Arithmetic { name, result: ty(to)?, operands });
        Some(())
    }
}
