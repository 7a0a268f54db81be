//! Branches and calls.
//!
//! Arguments and results always travel through parameter areas, also those written as registers.

use ptx::{Operand, Reg, Space, Symbol, Type, Variable};

use super::memory::param_transfer;
use super::operands::Home;
use super::{Decoder, Result, builtin};
use crate::code::{Builtin, Call, Class, Field, Kind, Slot};

/// Where each element of a parameter lies, if it could be in registers: one, or a vector's.
fn elements(variable: &Variable, field: Field) -> Option<Vec<Field>> {
    let size = variable.ty.size();
    let fits = size <= 8 && (field.size == size || variable.space == Space::Reg);
    let offsets = (field.offset..field.offset + field.size).step_by(size);
    fits.then(|| offsets.map(|offset| Field { offset, size }).collect())
}

impl<'a> Decoder<'a> {
    /// The target of a `bra`.
    pub(super) fn label(&mut self) -> Result<u32> {
        self.take("uni");
        match self.operands()? {
            [Operand::Label(target)] => Ok(*target as u32),
            _ => Err(self.malformed("its target must be a label")),
        }
    }

    pub(super) fn jump(&mut self, opcode: &str) -> Result {
        self.take("uni");
        let kind = match opcode {
            "bra" => Kind::Jump(self.label()?),
            "ret" if self.source.returns.iter().any(|result| result.register.is_some()) => {
                Kind::Jump(self.body.instructions.len() as u32)
            }
            "ret" if !self.source.is_kernel => Kind::Return,
            "ret" | "exit" => Kind::Exit,
            _ => Kind::Trap,
        };
        if opcode != "bra" {
            self.operands::<0>()?;
        }
        self.emit(kind, &[], &[]);
        Ok(())
    }

    /// `brx`.
    pub(super) fn switch(&mut self) -> Result {
        self.take("uni");
        self.one_of(&["idx"])?;
        let [index, Operand::BranchTable(table)] = self.operands()? else {
            return Err(self.malformed("it needs a list of branch targets"));
        };
        let (index, targets) = (self.input(index, Type::U32)?, &self.body.branch_tables[*table]);
        self.switch_targets += targets.len();
        if self.switch_targets > 1 << 24 {
            return Err(self.unsupported("over 16 million branch targets in a function are"));
        }
        self.emit(Kind::Switch(targets.iter().map(|&t| t as u32).collect()), &[], &[index]);
        Ok(())
    }

    /// Stores those of the function's results that are registers, or loads such parameters.
    pub(super) fn move_registers(&mut self, class: Class) -> Result {
        let (variables, fields) = match class {
            Class::Write => (&self.source.returns, self.function.results.clone()),
            _ => (&self.source.params, self.function.params.clone()),
        };
        for (variable, field) in variables.iter().zip(fields).filter(|it| it.0.space == Space::Reg)
        {
            let (Some(Reg(first)), Some(fields)) = (variable.register, elements(variable, field))
            else {
                return Err(self.unsupported("this `.reg` parameter is"));
            };
            for (register, field) in (first..).zip(fields) {
                let slot = self.register(Reg(register), variable.ty)?;
                self.move_field(field, slot, variable.ty, class);
            }
        }
        Ok(())
    }

    /// Stores a slot in the parameter area, or loads it from there.
    fn move_field(&mut self, field: Field, slot: Slot, ty: Type, class: Class) {
        let address = self.address_of(&Home::Frame { params: true, field }, 0, Type::U64);
        let transfer = param_transfer(ty, class);
        if class.writes() {
            self.emit(Kind::Store(transfer), &[], &[address, slot]);
        } else {
            self.emit(Kind::Load(transfer), &[slot], &[address]);
        }
    }

    pub(super) fn call(&mut self) -> Result {
        self.take("uni");
        let list = |operands: &'a [Operand]| match operands {
            [Operand::List(list), rest @ ..] => (list.as_slice(), rest),
            _ => (&[][..], operands),
        };
        let (results, rest) = list(&self.instruction.operands);
        let (target, rest) =
            rest.split_first().ok_or_else(|| self.malformed("it names no function"))?;
        let (arguments, rest) = list(rest);
        let functions = &self.symbols.module.functions;
        let (callee, ptx::Function { returns, params, .. }) = match (target, rest) {
            (&Operand::Symbol(Symbol::Function(index), None), [])
                if !functions[index].is_kernel =>
            {
                self.use_function(index)?;
                (Some(index), &functions[index])
            }
            (Operand::Reg(_), [Operand::Prototype(index)]) => (None, &self.body.prototypes[*index]),
            (Operand::Reg(_), [Operand::CallTable(index)])
                if let [first, ..] = self.body.call_tables[*index][..] =>
            {
                (None, &functions[first])
            }
            _ => return Err(self.malformed("it needs a function, or a register and a prototype")),
        };
        if (results.len(), arguments.len()) != (returns.len(), params.len()) {
            return Err(self.malformed("its arguments or results do not match the function's"));
        }
        let pointer = if callee.is_none() { self.input(target, Type::U64)? } else { super::ZERO };
        let uses = &mut self.function.uses;
        uses.calls.extend(callee);
        uses.indirect_calls |= callee.is_none();
        uses.sees_order |= callee.is_some_and(|index| {
            matches!(builtin(&functions[index].name), Some(Builtin::Malloc | Builtin::Free))
        });

        let mut call = Call { callee, arguments: Vec::new(), results: Vec::new() };
        for (argument, param) in arguments.iter().zip(params) {
            let (field, parts) = self.call_field(argument, param)?;
            for (operand, part) in parts {
                let slot = self.input(operand, param.ty)?;
                self.move_field(part, slot, param.ty, Class::Write);
            }
            call.arguments.push(field);
        }
        let mut loads = Vec::new();
        for (result, formal) in results.iter().zip(returns) {
            let (field, parts) = self.call_field(result, formal)?;
            for (operand, part) in parts {
                loads.push((part, self.result(operand, formal.ty)?, formal.ty));
            }
            call.results.push(field);
        }
        self.emit(Kind::Call(Box::new(call)), &[], &[pointer]);
        for (field, slot, ty) in loads {
            self.move_field(field, slot, ty, Class::Read);
        }
        Ok(())
    }

    /// Where an argument or a result lies, and its parts that have yet to be moved there or back.
    fn call_field(
        &mut self,
        operand: &'a Operand,
        formal: &Variable,
    ) -> Result<(Field, Vec<(&'a Operand, Field)>)> {
        if let &Operand::Symbol(symbol, None) = operand
            && let Home::Frame { params: true, field } = self.home_of(symbol)?
            && field.size == formal.layout.size
        {
            return Ok((field, Vec::new()));
        }
        if formal.ty.size() > 8 {
            return Err(self.unsupported("a 128-bit register is"));
        }
        let field = self.place(false, formal.layout)?;
        let parts = elements(formal, field).ok_or_else(|| {
            self.malformed(format_args!("an operand does not match `{}`", formal.name))
        })?;
        Ok((field, self.elements(operand, parts.len())?.iter().zip(parts).collect()))
    }
}
