//! Initialisers, laid out as bytes and relocations.

use super::expression::Constant;
use super::scope::Binding;
use super::{Parser, Result};
use crate::lexer::Kind;
use crate::{Initialiser, Relocation, Symbol, Type, limits};

impl Parser<'_> {
    /// Reads the value of an array of this shape, whose first length may be 0 for "unstated".
    /// Also returns the first length, as written.
    pub(super) fn initialiser(&mut self, ty: Type, shape: &[u64]) -> Result<(Initialiser, u64)> {
        let mut out = Initialiser::default();
        let length = self.aggregate(ty, shape, 0, &mut out)?;
        self.initialised_bytes += out.bytes.len();
        Ok((out, length))
    }

    fn aggregate(
        &mut self,
        ty: Type,
        shape: &[u64],
        at: u64,
        out: &mut Initialiser,
    ) -> Result<u64> {
        let Some((&length, inner)) = shape.split_first() else {
            return self.element(ty, at, out).map(|()| 1);
        };
        if inner.contains(&0) || inner.len() >= limits::NESTING {
            return Err(self.tokens.error("an array of this shape cannot be initialised"));
        }
        let stride = inner.iter().product::<u64>() * ty.size() as u64;
        self.tokens.expect("{")?;
        let mut count = 0_u64;
        while !self.tokens.eat("}") {
            if count > 0 && !self.tokens.eat(",") {
                return Err(self.tokens.expected("`,` or `}`"));
            }
            if count == length && length != 0 {
                return Err(self.tokens.error(format!("more than {length} initial values")));
            }
            let start = at.saturating_add(count.saturating_mul(stride));
            self.nested(|parser| parser.aggregate(ty, inner, start, out))?;
            count += 1;
        }
        Ok(count)
    }

    fn element(&mut self, ty: Type, at: u64, out: &mut Initialiser) -> Result<()> {
        let room = limits::INITIALISED_BYTES - self.initialised_bytes;
        if at.saturating_add(ty.size() as u64) > room as u64 {
            let limit = limits::INITIALISED_BYTES >> 20;
            return Err(self.tokens.error(format!("initialisers pass the limit of {limit} MiB")));
        }
        let offset = at as usize;
        let shift = self.mask()?;
        let bits = if self.tokens.next.kind == Kind::Name && !self.tokens.at("WARP_SZ") {
            out.relocations.push(self.relocation(offset, ty, shift)?);
            0
        } else if let Some(shift) = shift {
            (self.integer()? >> shift) & 0xff
        } else {
            self.scalar(ty)?
        };
        if shift.is_some() {
            self.tokens.expect(")")?;
        }
        out.bytes.resize(offset, 0);
        out.bytes.extend_from_slice(&u128::from(bits).to_le_bytes()[..ty.size()]);
        Ok(())
    }

    /// Reads the `0xFF00(` that picks one byte of a value, and gives that byte's position in bits.
    fn mask(&mut self) -> Result<Option<u32>> {
        let token = self.tokens.next;
        if token.kind != Kind::Number || self.tokens.second().text != "(" {
            return Ok(None);
        }
        let mask = self.integer()?;
        self.tokens.take();
        let shift = (0..64).step_by(8).find(|&shift| mask == 0xff << shift);
        shift.map(Some).ok_or_else(|| token.error("is not the mask of one byte"))
    }

    fn relocation(&mut self, offset: usize, ty: Type, shift: Option<u32>) -> Result<Relocation> {
        let width = if shift.is_some() { 1 } else { ty.size() };
        let generic = self.tokens.at("generic") && self.tokens.second().text == "(";
        if generic {
            self.tokens.take();
            self.tokens.take();
        }
        let name = self.name("a variable or a function")?;
        let Binding::Symbol(symbol @ (Symbol::ModuleVariable(_) | Symbol::Function(_))) =
            self.resolve(name)?
        else {
            return Err(name.error("has no address that is fixed when the module loads"));
        };
        if shift.is_none() && !matches!(width, 4 | 8) {
            return Err(name.error("is an address, which needs an element of 4 or 8 bytes"));
        }
        if generic {
            self.tokens.expect(")")?;
        }
        let addend = self.offset()?.unwrap_or(0);
        Ok(Relocation { offset, width, symbol, addend, generic, shift: shift.unwrap_or(0) })
    }

    fn scalar(&mut self, ty: Type) -> Result<u64> {
        let start = self.tokens.next;
        let is_float = matches!(ty, Type::F32 | Type::F64);
        match (self.constant()?, ty) {
            (Constant::Single(bits), Type::F32 | Type::B32) => Some(bits.into()),
            (Constant::Single(bits), Type::F64) => Some(f64::from(f32::from_bits(bits)).to_bits()),
            (Constant::Double(value), Type::F32 | Type::B32) => {
                Some((value as f32).to_bits().into())
            }
            (Constant::Double(value), Type::F64 | Type::B64) => Some(value.to_bits()),
            (other, _) => other.integer().filter(|_| !is_float),
        }
        .ok_or_else(|| start.error(&format!("is not a value of type `.{}`", ty.name())))
    }
}
