//! `cp.async`, and its commits and waits.

use ptx::Operand;
use ptx::Type::{B32, Pred, U32};

use super::memory::{PREFETCH_SIZES, param_transfer};
use super::{Decoder, Result};
use crate::code::{Addressing, Alu, Class, Kind, Transfer};

impl Decoder<'_> {
    pub(super) fn asynchronous(&mut self) -> Result {
        self.one_of(&["async"])?;
        if self.take("wait_group") {
            let &[Operand::Int(left @ 0..)] = self.operands()? else {
                return Err(self.malformed("it needs a constant number of groups"));
            };
            self.emit(Kind::Await(left.try_into().unwrap_or(u32::MAX)), &[], &[]);
        } else if let Some(waits) = self.pick(&[("commit_group", false), ("wait_all", true)]) {
            self.operands::<0>()?;
            self.emit(Kind::Commit, &[], &[]);
            if waits {
                self.emit(Kind::Await(0), &[], &[]);
            }
        } else {
            return self.start_copy();
        }
        Ok(())
    }

    fn start_copy(&mut self) -> Result {
        let sizes: &[i64] = self.require(&[("ca", &[4, 8, 16][..]), ("cg", &[16])])?;
        self.one_of(&["shared", "shared::cta"])?;
        self.one_of(&["global"])?;
        self.ignore(&PREFETCH_SIZES);
        let (to, from, size, limit) = match &self.instruction.operands[..] {
            [to, from, Operand::Int(size), limit @ ..]
                if sizes.contains(size) && limit.len() < 2 =>
            {
                (to, from, *size as u8, limit.first())
            }
            _ => {
                let text = format!("it needs two addresses and a size in {sizes:?}");
                return Err(self.malformed(text));
            }
        };
        let transfer = |addressing, class| Transfer {
            addressing,
            count: size / 4,
            align: size,
            ..param_transfer(B32, class)
        };
        let mut transfers =
            [transfer(Addressing::Shared, Class::Write), transfer(Addressing::Global, Class::Read)];
        let (to, from) =
            (self.address(to, &mut transfers[0])?, self.address(from, &mut transfers[1])?);
        let read = match limit {
            None => self.constant(size.into(), U32),
            Some(ignores @ (Operand::Reg(register) | Operand::Not(register)))
                if self.types[register.0 as usize] == Pred =>
            {
                let ignores = self.input(ignores, Pred)?;
                let alu = Alu::scalar(move |[ignores, ..]| (1 - ignores) * u64::from(size));
                self.compute(alu, U32, &[ignores])
            }
            Some(&Operand::Int(limit)) if !(0..=size.into()).contains(&limit) => {
                return Err(self.malformed("it cannot read more than it writes"));
            }
            Some(limit) => self.input(limit, U32)?,
        };
        self.emit(Kind::AsyncCopy(Box::new(transfers)), &[], &[to, from, read]);
        Ok(())
    }
}
