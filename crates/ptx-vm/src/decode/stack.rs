//! `alloca`, `stacksave` and `stackrestore`. A register has the address at which the frame ends.

use ptx::Operand;
use ptx::Type::{U32, U64};

use super::{Decoder, Result};
use crate::code::{Alu, Kind};

impl Decoder<'_> {
    pub(super) fn start_stack(&mut self) {
        let opcodes = ["alloca", "stacksave", "stackrestore"];
        if self.body.instructions.iter().any(|instruction| opcodes.contains(&&*instruction.opcode))
        {
            self.function.uses.grows_stack = true;
            let offset = self.function.local_size as u64;
            self.stack_top = self.produce(Kind::FrameAddress { params: false, offset }, U64);
        }
    }

    pub(super) fn stack(&mut self, opcode: &str) -> Result {
        let (ty, top) = (self.ty(&[U32, U64])?, self.stack_top);
        match (opcode, &self.instruction.operands[..]) {
            ("stacksave", [result]) => {
                let result = self.result(result, ty)?;
                self.copy(result, top);
                return Ok(());
            }
            ("stackrestore", [saved @ (Operand::Reg(_) | Operand::Sum(..))]) => {
                let saved = self.input(saved, ty)?;
                self.copy(top, saved);
            }
            ("alloca", [result, size, align @ ..]) => {
                let align = match *align {
                    [] => 8,
                    [Operand::Int(align @ 1..=0x80_0000)] if align.count_ones() == 1 => {
                        align.max(8) as u64
                    }
                    _ => {
                        return Err(self.malformed("its alignment must be a constant power of two"));
                    }
                };
                let (result, size) = (self.result(result, ty)?, self.input(size, ty)?);
                let start =
                    Alu::scalar(move |[top, ..]| top.saturating_add(align - 1) & !(align - 1));
                let start = self.compute(start, U64, &[top]);
                let alu = Alu::scalar(|[start, size, ..]| start.saturating_add(size));
                self.alu(alu, top, &[start, size]);
                self.copy(result, start);
            }
            _ => return Err(self.malformed("it has the wrong operands")),
        }
        self.emit(Kind::Grow, &[], &[top]);
        Ok(())
    }
}
