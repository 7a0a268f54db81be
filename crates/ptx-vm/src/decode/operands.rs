//! Operands: registers, constants, special registers and the addresses of symbols.

use ptx::{Operand, Reg, Space, Symbol, Type};

use super::integer::Int;
use super::symbols::is_image;
use super::{Decoder, FIRST_CONSTANT, Result, float};
use crate::code::address::{self, Area};
use crate::code::{Alu, Field, Kind, Slot, Special};
use crate::soft::{Format, Rounding};

/// Where a variable or function is.
pub(super) enum Home {
    /// At this address of this space.
    Fixed(Space, u64),
    Frame {
        params: bool,
        field: Field,
    },
}

fn is_untyped(ty: Type) -> bool {
    matches!(ty, Type::B8 | Type::B16 | Type::B32 | Type::B64)
}

/// Whether a register can hold an operand, leaving their sizes aside.
fn agrees(register: Type, operand: Type) -> bool {
    let are_integers = float::format(register).is_none() && float::format(operand).is_none();
    (register == Type::Pred) == (operand == Type::Pred)
        && (is_untyped(register) || is_untyped(operand) || are_integers || register == operand)
}

impl<'a> Decoder<'a> {
    pub(super) fn operands<const N: usize>(&self) -> Result<&'a [Operand; N]> {
        let operands = self.instruction.operands.as_slice();
        operands.try_into().map_err(|_| self.wrong_count(N))
    }

    fn wrong_count(&self, wanted: usize) -> ptx::Error {
        let found = self.instruction.operands.len();
        self.malformed(format_args!("it takes {wanted} operands, not {found}"))
    }

    /// The operands of an instruction of the form `op result, inputs...`.
    pub(super) fn signature(&mut self, result: Type, inputs: &[Type]) -> Result<(Slot, Vec<Slot>)> {
        let (first, inputs) = self.inputs(inputs)?;
        Ok((self.result(first, result)?, inputs))
    }

    /// The first operand, and all the others read as these types.
    pub(super) fn inputs(&mut self, types: &[Type]) -> Result<(&'a Operand, Vec<Slot>)> {
        match self.instruction.operands.split_first() {
            Some((first, rest)) if rest.len() == types.len() => {
                let inputs = rest.iter().zip(types).map(|(operand, &ty)| self.input(operand, ty));
                Ok((first, inputs.collect::<Result<_>>()?))
            }
            _ => Err(self.wrong_count(types.len() + 1)),
        }
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Slot {
        self.types.push(ty);
        Slot::new(self.types.len() - 1, ty.size() == 8)
    }

    pub(super) fn constant(&mut self, value: u64, ty: Type) -> Slot {
        let value =
            if ty == Type::Pred { u64::from(value != 0) } else { value & Int::of(ty).mask() };
        let constants = &mut self.function.constants;
        let index = *self.constants.entry(value).or_insert_with(|| {
            constants.push(value);
            constants.len() - 1
        });
        Slot::new(FIRST_CONSTANT + index, ty.size() == 8)
    }

    pub(super) fn register(&self, register: Reg, ty: Type) -> Result<Slot> {
        let declared = self.types[register.0 as usize];
        if declared.size() != ty.size() || !agrees(declared, ty) {
            let (declared, ty) = (declared.name(), ty.name());
            return Err(self.malformed(format_args!("a .{declared} register cannot be a .{ty}")));
        }
        Ok(Slot::new(register.0 as usize, ty.size() == 8))
    }

    /// The type to read an operand as where it may be wider than `ty`: in loads, stores and
    /// conversions.
    pub(super) fn widened(&self, operand: &Operand, ty: Type) -> Type {
        match operand {
            Operand::Reg(register) | Operand::Sum(register, _) if !self.has("bf16") => {
                Some(self.types[register.0 as usize])
                    .filter(|&held| agrees(held, ty) && (ty.size() + 1..=8).contains(&held.size()))
                    .unwrap_or(ty)
            }
            _ => ty,
        }
    }

    pub(super) fn result(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        match operand {
            Operand::Reg(register) => self.register(*register, ty),
            Operand::Sink => Ok(self.temporary(ty)),
            _ => Err(self.malformed("its result must be a register")),
        }
    }

    /// A result of the form `d` or `d|p`.
    pub(super) fn result_pair(&mut self, operand: &Operand, ty: Type) -> Result<(Slot, Slot)> {
        match operand {
            Operand::Pair(a, b) => Ok((self.result(a, ty)?, self.result(b, Type::Pred)?)),
            _ => Ok((self.result(operand, ty)?, Slot::NONE)),
        }
    }

    pub(super) fn input(&mut self, operand: &Operand, ty: Type) -> Result<Slot> {
        let format = float::format(ty);
        let literal = |value: f64, format: Format| format.round(value, Rounding::Nearest);
        let bits = match (operand, format) {
            (Operand::Reg(register), _) => return self.register(*register, ty),
            (Operand::Sum(..), Some(_)) => {
                return Err(self.unsupported("a float plus an offset is"));
            }
            (&Operand::Sum(register, offset), None) if ty != Type::Pred => {
                let inputs = [self.register(register, ty)?, self.constant(offset as u64, ty)];
                let int = Int::of(ty);
                let add = Alu::scalar(move |[a, b, ..]| a.wrapping_add(b) & int.mask());
                return Ok(self.compute(add, ty, &inputs));
            }
            (Operand::Not(register), _) if ty == Type::Pred => {
                let input = self.register(*register, ty)?;
                return Ok(self.compute(Alu::unary(|a: u32| a ^ 1), ty, &[input]));
            }
            (Operand::Special(_) | Operand::Symbol(..), None) if ty != Type::Pred => {
                let result = self.temporary(ty);
                self.assign(result, operand, ty)?;
                return Ok(result);
            }
            // A note has `_` for an undefined value of any type.
            (Operand::Sink, _) if self.instruction.is_note => return Ok(self.temporary(ty)),
            (Operand::Sink, _) if self.instruction.opcode == "st" => {
                return Err(self.unsupported("a store that skips an element is"));
            }
            (Operand::Int(value), None) => *value as u64,
            (Operand::F32(bits), _) if matches!(ty, Type::F32 | Type::B32) => (*bits).into(),
            (Operand::F64(bits), _) if matches!(ty, Type::F64 | Type::B64) => *bits,
            (Operand::F32(bits), _) if ty == Type::F64 => {
                literal(f32::from_bits(*bits).into(), Format::F64)
            }
            (Operand::F64(bits), _) if ty == Type::F32 => {
                literal(f64::from_bits(*bits), Format::F32)
            }
            _ => return Err(self.malformed(format_args!("an operand is no .{}", ty.name()))),
        };
        Ok(self.constant(bits, ty))
    }

    /// Sets `result` to any scalar operand.
    pub(super) fn assign(&mut self, result: Slot, operand: &Operand, ty: Type) -> Result {
        let is_integer = ty != Type::Pred && float::format(ty).is_none();
        let input = match operand {
            Operand::Special(name) if is_integer => return self.special(name, result, ty),
            Operand::Symbol(symbol, offset) if is_integer && ty.size() >= 4 => {
                let place = self.home_of(*symbol)?;
                let is_global = matches!(place, Home::Fixed(Space::Global, _));
                let is_variable = offset.is_none() && !matches!(symbol, Symbol::Function(_));
                if is_global && is_variable && ty.size() == 4 {
                    return Err(self.malformed("a global variable's address needs 64 bits"));
                }
                self.address_of(&place, offset.unwrap_or(0), ty)
            }
            Operand::Symbol(..) => return Err(self.malformed("an address needs 32 or 64 bits")),
            _ => self.input(operand, ty)?,
        };
        self.copy(result, input);
        Ok(())
    }

    pub(super) fn home_of(&mut self, symbol: Symbol) -> Result<Home> {
        let (variable, field) = match symbol {
            Symbol::Function(index) => {
                self.use_function(index)?;
                self.function.uses.pointers.push(index);
                return Ok(Home::Fixed(Space::Global, address::function(index)));
            }
            Symbol::Param(index) if self.source.is_kernel => {
                let offset = self.function.params[index].offset as u64;
                return Ok(Home::Fixed(Space::Param, Area::Arguments.address() + offset));
            }
            Symbol::Param(index) => (&self.source.params[index], self.function.params.get(index)),
            Symbol::Return(index) => {
                (&self.source.returns[index], self.function.results.get(index))
            }
            Symbol::BodyVariable(index) => (&self.body.variables[index], self.variables.get(index)),
            Symbol::ModuleVariable(index) => (&self.symbols.module.variables[index], None),
        };
        if let (Space::Local | Space::Param, Some(&field)) = (variable.space, field) {
            return Ok(Home::Frame { params: variable.space == Space::Param, field });
        }
        if is_image(variable) {
            return Err(self.unsupported("textures and surfaces are"));
        }
        let Some(address) = self.symbols.address(variable) else {
            return Err(self.malformed(format_args!("`{}` is not defined", variable.name)));
        };
        if variable.space == Space::Shared {
            self.function.uses.shared.extend(address::shared_variable(address));
        }
        Ok(Home::Fixed(variable.space, address))
    }

    pub(super) fn use_function(&mut self, index: usize) -> Result {
        let name = &self.symbols.module.functions[index].name;
        if self.symbols.is_defined(index) {
            self.function.uses.functions.push(index);
            Ok(())
        } else if name.starts_with("cuda") || name.starts_with("__cuda") {
            Err(self.unsupported(format_args!("the device runtime's `{name}` is")))
        } else {
            Err(self.malformed(format_args!("the function `{name}` is not defined")))
        }
    }

    pub(super) fn address_of(&mut self, place: &Home, offset: i64, ty: Type) -> Slot {
        match *place {
            Home::Fixed(_, address) => self.constant(address.wrapping_add_signed(offset), ty),
            Home::Frame { params, field } => {
                let offset = (field.offset as u64).wrapping_add_signed(offset);
                self.produce(Kind::FrameAddress { params, offset }, ty)
            }
        }
    }

    fn special(&mut self, name: &str, result: Slot, ty: Type) -> Result {
        let (stem, component) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|axis| *axis == component);
        let derived = |f: fn(u64) -> u64| Some(Alu::scalar(move |[a, ..]| f(a)));
        let fixed = |value| (Special::Lane, Some(Alu::scalar(move |_| value)));
        let (special, then) = match (stem, axis) {
            ("%tid", Some(axis)) => (Special::Thread(axis), None),
            ("%ntid", Some(axis)) => (Special::BlockSize(axis), None),
            ("%ctaid", Some(axis)) => (Special::Block(axis), None),
            ("%nctaid", Some(axis)) => (Special::GridSize(axis), None),
            ("%laneid", _) => (Special::Lane, Some(Alu::unary(|lane: u32| lane % 32))),
            ("%warpid", _) => (Special::Lane, Some(Alu::unary(|lane: u32| lane / 32))),
            ("%lanemask_eq", _) => (Special::Lane, derived(|lane| 1 << (lane % 32))),
            ("%lanemask_lt", _) => (Special::Lane, derived(|lane| (1 << (lane % 32)) - 1)),
            ("%lanemask_le", _) => (Special::Lane, derived(|lane| (2 << (lane % 32)) - 1)),
            ("%lanemask_ge", _) => (Special::Lane, derived(|lane| u64::MAX << (lane % 32))),
            ("%lanemask_gt", _) => (Special::Lane, derived(|lane| u64::MAX << (lane % 32 + 1))),
            ("%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo", _) => {
                (Special::Clock, None)
            }
            ("%clock_hi" | "%globaltimer_hi", _) => (Special::Clock, derived(|time| time >> 32)),
            ("%dynamic_smem_size", _) => (Special::DynamicShared, None),
            ("%total_smem_size", _) => (Special::TotalShared, None),
            ("%envreg1", _) => (Special::Workspace, derived(|address| address >> 32)),
            ("%envreg2", _) => (Special::Workspace, derived(|address| address)),
            _ if let Some(part) = stem.strip_prefix("%reserved_smem_offset_") => {
                self.require_target(80)?;
                self.function.uses.shared.push(address::RESERVED_SHARED);
                let size = self.symbols.shared[address::RESERVED_SHARED].layout.size as u64;
                let start = address::shared(address::RESERVED_SHARED);
                fixed(match part {
                    "cap" => size,
                    "end" => start + size,
                    "1" => start + 64,
                    _ => start,
                })
            }
            ("%nwarpid", _) => fixed(32),
            ("%smid", _) => fixed(0),
            ("%nsmid" | "%gridid", _) => fixed(1),
            ("%tid" | "%ntid" | "%ctaid" | "%nctaid", None) if !["", "w"].contains(&component) => {
                return Err(self.malformed(format_args!("there is no `{name}`")));
            }
            _ => return Err(self.unsupported(format_args!("`{name}` is"))),
        };
        // The indexes and `%gridid` were once narrower, and may still be read so.
        let opcode = &self.instruction.opcode;
        let is_index = matches!(stem, "%tid" | "%ntid" | "%ctaid" | "%nctaid");
        let may_narrow = opcode == "cvt" || (opcode == "mov" && (is_index || stem == "%gridid"));
        let size = if matches!(stem, "%clock64" | "%globaltimer" | "%gridid") { 8 } else { 4 };
        if !is_index && !component.is_empty() {
            return Err(self.malformed(format_args!("there is no `{name}`")));
        } else if ty.size() > size || (ty.size() < size && !may_narrow) {
            return Err(self.malformed(format_args!("`{name}` cannot be a .{}", ty.name())));
        }
        let is_clock = matches!(special, Special::Clock);
        self.function.uses.sees_order |= is_clock;
        if then.is_none() && ty.size() >= 4 {
            self.emit(Kind::Special(special), &[result], &[]);
            return Ok(());
        }
        let is_wide = is_clock || matches!(special, Special::Workspace);
        let own = if is_wide { Type::U64 } else { Type::U32 };
        let mut value = self.produce(Kind::Special(special), own);
        if let Some(alu) = then {
            value = self.compute(alu, Type::U32, &[value]);
        }
        self.resize(result, ty, value, Type::U32);
        Ok(())
    }
}
