//! Loads, stores, atomics and address conversions.

use ptx::Type::{self, B8, B16, B32, B64, Bf16, Bf16x2, F16, F16x2, F32, F64};
use ptx::Type::{S8, S16, S32, S64, U8, U16, U32, U64};
use ptx::{Base, Operand, Space, Symbol::Param};

use super::float::{self, Float};
use super::integer::{self, Int};
use super::modifiers::lists;
use super::operands::Home;
use super::{Decoder, Result};
use crate::code::address::{self, LOCAL_WINDOW, SHARED_WINDOW};
use crate::code::{Addressing, Alu, Apply, Class, Field, Kind, Slot, Transfer, Update};
use crate::memory::is_constant;
use crate::soft::Rounding;

const STORABLE: [Type; 14] = [B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64, F32, F64];
const SPACES: [(&str, Space); 8] = [
    ("global", Space::Global),
    ("shared", Space::Shared),
    ("shared::cta", Space::Shared),
    ("local", Space::Local),
    ("const", Space::Const),
    ("param", Space::Param),
    ("param::entry", Space::Param),
    ("param::func", Space::Param),
];
pub(super) const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];
const ORDERINGS: [&str; 5] = ["volatile", "relaxed", "acquire", "release", "acq_rel"];
const L1_EVICTIONS: [&str; 5] = [
    "L1::evict_normal",
    "L1::evict_unchanged",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
];
const L2_EVICTIONS: [&str; 3] = ["L2::evict_first", "L2::evict_normal", "L2::evict_last"];
pub(super) const PREFETCH_SIZES: [&str; 3] = ["L2::64B", "L2::128B", "L2::256B"];

fn addressing(space: Option<Space>) -> Addressing {
    match space {
        None => Addressing::Generic,
        Some(Space::Shared) => Addressing::Shared,
        Some(Space::Local | Space::Param) => Addressing::Local,
        Some(_) => Addressing::Global,
    }
}

/// A plain access to a parameter area.
pub(super) fn param_transfer(ty: Type, class: Class) -> Transfer {
    let element = ty.size() as u8;
    Transfer {
        offset: 0,
        addressing: Addressing::Local,
        element,
        count: 1,
        align: element,
        is_second_half: false,
        class,
        consumes: !class.writes(),
        acquires: false,
        used: u16::MAX,
    }
}

impl Decoder<'_> {
    /// Takes what all accesses share. `classes` are for a plain and for a strong one.
    fn transfer(&mut self, ty: Type, classes: [Class; 2]) -> Result<(Transfer, Option<Space>)> {
        let (space, count) =
            (self.pick(&SPACES), if self.take("v8") { 8 } else { self.vector_size() });
        if self.modifiers.iter().any(|name| matches!(*name, "release" | "acq_rel")) {
            self.emit(Kind::Fence, &[], &[]);
        }
        // Before sm_70, atomic loads and stores can only be written as volatile ones.
        let is_volatile = self.modifiers.contains(&"volatile") && self.target() >= 70;
        let is_strong = !self.take("weak") && ORDERINGS.iter().any(|name| self.take(name));
        self.ignore(&SCOPES);
        let size = ty.size() * count;
        let most = if matches!(space, None | Some(Space::Global)) { 32 } else { 16 };
        if size > most || (count == 8 && size != 32) {
            return Err(self.malformed("there is no vector of this size"));
        }
        if size == 32 {
            self.require_target(100)?;
            self.ignore(&L2_EVICTIONS);
        }
        let class = match classes[usize::from(is_strong)] {
            Class::StrongRead if is_volatile => Class::VolatileRead,
            Class::StrongWrite if is_volatile => Class::VolatileWrite,
            class => class,
        };
        if class.writes() && space == Some(Space::Const) {
            return Err(self.malformed("constants cannot be written"));
        }
        if !matches!(class, Class::Read | Class::Write) && space != Some(Space::Local) {
            self.emit(Kind::Drift, &[], &[]);
        }
        let (addressing, acquires) = (addressing(space), is_strong && !class.writes());
        let (count, align) = (count as u8, size as u8);
        Ok((Transfer { addressing, count, align, acquires, ..param_transfer(ty, class) }, space))
    }

    /// Reads a memory operand. Its offset goes into `transfer`, and so does a symbol's space.
    pub(super) fn address(&mut self, operand: &Operand, transfer: &mut Transfer) -> Result<Slot> {
        let Operand::Address(base, offset) = *operand else {
            return Err(self.malformed("it needs an address in brackets"));
        };
        transfer.offset = offset as u64;
        match base {
            Base::Absolute => Ok(self.constant(0, U64)),
            Base::Reg(register) => {
                let is_global =
                    matches!(transfer.addressing, Addressing::Generic | Addressing::Global);
                let needs_64_bits = is_global
                    && !self.has("const")
                    && lists("ld ldu st atom red prefetch prefetchu", &self.instruction.opcode);
                let narrowest = if needs_64_bits { U64 } else { U32 };
                self.register(register, narrowest).or_else(|_| self.register(register, U64))
            }
            Base::Symbol(symbol) => {
                let place = self.home_of(symbol)?;
                let own = addressing(Some(self.require_space_of(&place)?));
                if ![Addressing::Generic, own].contains(&transfer.addressing) {
                    return Err(self.malformed("the variable is in another state space"));
                }
                transfer.addressing = own;
                Ok(self.address_of(&place, 0, U64))
            }
        }
    }

    /// A variable's state space, which the instruction must name, unless it may be generic.
    fn require_space_of(&self, place: &Home) -> Result<Space> {
        let own = match *place {
            Home::Fixed(space, _) => space,
            Home::Frame { params: true, .. } => Space::Param,
            Home::Frame { .. } => Space::Local,
        };
        let is_generic = !self.has("global shared local const param");
        let is_named = SPACES.iter().any(|&(name, space)| space == own && self.has(name));
        let may_be_generic = match own {
            Space::Shared | Space::Local => self.instruction.opcode != "prefetchu",
            _ => own == Space::Global,
        };
        let fits = is_named || (is_generic && may_be_generic);
        if fits { Ok(own) } else { Err(self.malformed("the variable is in another state space")) }
    }

    /// The place among the kernel's arguments that an operand names, if it is a valid one.
    fn argument(&self, operand: &Operand, size: usize) -> Option<usize> {
        let &Operand::Address(Base::Symbol(Param(index)), offset) = operand else { return None };
        let (field, offset) = (self.function.params[index], usize::try_from(offset).ok()?);
        let at = field.offset + offset;
        let valid = offset + size <= field.size && at.is_multiple_of(size);
        (self.source.is_kernel && valid).then_some(at)
    }

    pub(super) fn load(&mut self) -> Result {
        let ty = self.ty(&STORABLE)?;
        if self.instruction.opcode == "ld" {
            self.take("nc");
            self.ignore(&["ca", "cg", "cs", "lu", "cv"]);
            self.ignore(&L1_EVICTIONS);
            self.ignore(&PREFETCH_SIZES);
        }
        let (mut transfer, space) = self.transfer(ty, [Class::Read, Class::StrongRead])?;
        let [to, from] = self.operands()?;
        let elements = self.elements(to, transfer.count.into())?;
        let results = elements.iter().map(|element| self.widening_result(element, ty));
        let results = results.collect::<Result<Vec<_>>>()?;
        let slots: Vec<_> = results.iter().map(|result| result.slot).collect();
        match self.argument(from, transfer.size() as usize).filter(|_| space == Some(Space::Param))
        {
            Some(start) => {
                let size = ty.size();
                for (index, slot) in (0..).zip(slots) {
                    let field = Field { offset: start + index * size, size };
                    self.emit(Kind::Argument(field), &[slot], &[]);
                }
            }
            None => {
                let mut address = self.address(from, &mut transfer)?;
                let parts = transfer.parts();
                if parts.len() > 1 && slots.contains(&address) {
                    let ty = if address.is_wide() { U64 } else { U32 };
                    address = self.compute(Alu::copy(address, address), ty, &[address]);
                }
                for (part, slots) in parts.iter().zip(slots.chunks(parts[0].count.into())) {
                    self.emit(Kind::Load(*part), slots, &[address]);
                }
            }
        }
        results.into_iter().for_each(|result| self.widen(result));
        Ok(())
    }

    pub(super) fn store(&mut self) -> Result {
        let ty = self.ty(&STORABLE)?;
        self.ignore(&["wb", "cg", "cs", "wt"]);
        self.ignore(&L1_EVICTIONS);
        let (mut transfer, _) = self.transfer(ty, [Class::Write, Class::StrongWrite])?;
        let [to, from] = self.operands()?;
        let address = self.address(to, &mut transfer)?;
        let mut elements = self.elements(from, transfer.count.into())?.iter();
        for part in transfer.parts() {
            let mut inputs = vec![address];
            for element in elements.by_ref().take(part.count.into()) {
                inputs.push(self.narrowing_input(element, ty)?);
            }
            self.emit(Kind::Store(part), &[], &inputs);
        }
        Ok(())
    }

    /// `atom` and `red`.
    pub(super) fn atomic(&mut self, opcode: &str) -> Result {
        let names = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];
        let name = self.one_of(&names[..if opcode == "atom" { 10 } else { 8 }])?;
        let ty = self.ty(match name {
            "add" => &[U32, S32, U64, S64, F32, F64, F16, F16x2, Bf16, Bf16x2],
            "min" | "max" => &[U32, S32, U64, S64],
            "inc" | "dec" => &[U32],
            "cas" => &[B16, B32, B64],
            _ => &[B32, B64],
        })?;
        self.take("noftz");
        let (mut transfer, space) = self.transfer(ty, [Class::StrongWrite; 2])?;
        if transfer.count > 1 {
            return Err(self.unsupported("an atomic on a vector is"));
        } else if transfer.addressing == Addressing::Local {
            return Err(self.malformed("atomics need global or shared memory"));
        }
        let is_shared = space == Some(Space::Shared);
        if name == "cas" || (matches!(name, "min" | "max") && !is_shared) {
            transfer.class = Class::Guessed;
        }
        transfer.consumes = name != "exch";
        let (result, rest): (_, &[Operand]) = match (opcode, name) {
            ("red", _) => (&Operand::Sink, self.operands::<2>()?),
            (_, "cas") => self.operands::<4>().map(|all| (&all[0], &all[1..]))?,
            _ => self.operands::<3>().map(|all| (&all[0], &all[1..]))?,
        };
        let mut inputs = vec![self.address(&rest[0], &mut transfer)?];
        for value in &rest[1..] {
            inputs.push(self.input(value, ty)?);
        }
        let commutes = float::format(ty).is_none() && !matches!(name, "exch" | "cas");
        self.function.uses.sees_order |= !commutes && !is_shared;
        let result = self.result(result, ty)?;
        self.emit(Kind::Atomic(transfer, update(name, ty)), &[result], &inputs);
        Ok(())
    }

    /// Checks a hint, which does nothing here and never faults.
    pub(super) fn prefetch(&mut self) -> Result {
        let is_uniform = self.instruction.opcode == "prefetchu";
        let levels = ["L1", "L2", "L2::evict_last", "L2::evict_normal"];
        self.one_of(&levels[..if is_uniform { 1 } else { 4 }])?;
        let addressing = addressing(if is_uniform { None } else { self.pick(&SPACES[..5]) });
        let mut transfer = Transfer { addressing, ..param_transfer(B8, Class::Read) };
        let [address] = self.operands()?;
        self.address(address, &mut transfer).map(drop)
    }

    /// `cvta`.
    pub(super) fn convert_address(&mut self) -> Result {
        let (inwards, space, ty) = (self.take("to"), self.require(&SPACES)?, self.ty(&[U64])?);
        let (result, inputs) = self.signature(ty, &[ty])?;
        if let [_, Operand::Symbol(symbol, _)] = *self.operands()? {
            let place = self.home_of(symbol)?;
            self.require_space_of(&place)?;
        }
        let window = match addressing(Some(space)) {
            Addressing::Shared => SHARED_WINDOW,
            Addressing::Local => LOCAL_WINDOW,
            _ => {
                self.copy(result, inputs[0]);
                return Ok(());
            }
        };
        let change = self.constant(if inwards { window.wrapping_neg() } else { window }, ty);
        self.alu(integer::add(true), result, &[inputs[0], change]);
        Ok(())
    }

    /// `isspacep`.
    pub(super) fn test_address(&mut self) -> Result {
        let wanted = self.require(&SPACES)?;
        let alu = Alu::scalar(move |[a, ..]| {
            let space = match address::within(LOCAL_WINDOW, a).map(address::Area::nearest) {
                Some(Some(address::Area::Arguments)) => Space::Param,
                Some(_) => Space::Local,
                None if address::within(SHARED_WINDOW, a).is_some() => Space::Shared,
                None if is_constant(a) => Space::Const,
                None => Space::Global,
            };
            u64::from(space == wanted || (space, wanted) == (Space::Param, Space::Global))
        });
        self.simple(alu, Type::Pred, &[U64])
    }
}

fn update(name: &str, ty: Type) -> Box<Update> {
    let changes: Option<fn(u32, u32) -> u32> = match (name, ty) {
        ("and", B32) => Some(|b, _| !b),
        ("or" | "xor", B32) => Some(|b, _| b),
        ("cas", B32) => Some(|b, c| b ^ c),
        _ => None,
    };
    Box::new(Update { apply: apply(name, ty), changes })
}

fn apply(name: &str, ty: Type) -> Box<Apply> {
    let int = Int::of(ty);
    match name {
        "add" if float::format(ty).is_some() => {
            // Single-precision atomics flush subnormals, except in shared memory.
            let add = float::elementwise(ty, move |[old, b, is_global]| {
                let float = Float::new(ty, ty == F32 && is_global != 0);
                float.finish(float.format.round(float.read(old) + float.read(b), Rounding::Nearest))
            });
            Box::new(move |old, b, _, is_global| add([old, b, is_global.into()]))
        }
        "add" => Box::new(move |old, b, _, _| old.wrapping_add(b) & int.mask()),
        "min" => Box::new(move |old, b, _, _| if int.value(b) < int.value(old) { b } else { old }),
        "max" => Box::new(move |old, b, _, _| if int.value(b) > int.value(old) { b } else { old }),
        "inc" => Box::new(|old, b, _, _| if old >= b { 0 } else { old + 1 }),
        "dec" => Box::new(|old, b, _, _| if old == 0 || old > b { b } else { old - 1 }),
        "and" => Box::new(|old, b, _, _| old & b),
        "or" => Box::new(|old, b, _, _| old | b),
        "xor" => Box::new(|old, b, _, _| old ^ b),
        "exch" => Box::new(|_, b, _, _| b),
        _ => Box::new(|old, b, c, _| if old == b { c } else { old }),
    }
}
