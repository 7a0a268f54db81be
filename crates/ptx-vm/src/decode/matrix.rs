//! `mma`, `ldmatrix` and `stmatrix`, and what `wmma` shares with them.

use ptx::Operand;
use ptx::Type::{self, B16, B32, Bf16, F16, F32, F64, S8, S32, Tf32, U8};

use super::memory::param_transfer;
use super::{Decoder, Result};
use crate::code::address::SHARED_WINDOW;
use crate::code::{
    Addressing, Class, Kind, MatrixMove, Mma, STAGED_RESULTS, Transfer, in_a_register,
};

pub(super) const NUMBERS: [Type; 8] = [F16, Bf16, Tf32, F32, F64, S8, U8, S32];

/// M, N and K.
pub(super) type Dimensions = [usize; 3];

const SHAPES: [(&str, Dimensions); 6] = [
    ("m8n8k4", [8, 8, 4]),
    ("m8n8k16", [8, 8, 16]),
    ("m16n8k4", [16, 8, 4]),
    ("m16n8k8", [16, 8, 8]),
    ("m16n8k16", [16, 8, 16]),
    ("m16n8k32", [16, 8, 32]),
];

/// The type of the registers that hold such elements.
pub(super) fn register_type(number: Type) -> Type {
    if number == F64 { Type::B64 } else { B32 }
}

impl<'a> Decoder<'a> {
    /// Takes `.sync.aligned`.
    pub(super) fn whole_warp(&mut self) -> Result {
        self.one_of(&["sync"])?;
        // It was implied at first.
        if !self.take("aligned") && self.symbols.module.version >= (6, 3) {
            self.one_of(&["aligned"])?;
        }
        Ok(())
    }

    /// Takes the state space of an address that is generic or in shared memory.
    pub(super) fn shared_or_generic(&mut self) -> Addressing {
        let names = [("shared", Addressing::Shared), ("shared::cta", Addressing::Shared)];
        self.pick(&names).unwrap_or(Addressing::Generic)
    }

    pub(super) fn mma(&mut self) -> Result {
        self.whole_warp()?;
        let shape = self.require(&SHAPES)?;
        let mut numbers = [F32; 4];
        for number in &mut numbers {
            *number = self.ty(&NUMBERS)?;
        }
        match (numbers[1], shape) {
            (F16, [8, 8, 4]) => return Err(self.unsupported("this shape, which is for sm_70, is")),
            (F64, [16, 8, 4 | 8 | 16]) => self.require_target(90)?,
            (F16 | Bf16, [16, 8, 8 | 16]) | (Tf32, [16, 8, 4 | 8]) | (F64, [8, 8, 4]) => {}
            (S8 | U8, [_, 8, 16 | 32]) => {}
            _ => return Err(self.malformed("its shape does not go with its types")),
        }
        if numbers[0] != numbers[3] {
            return Err(self.malformed("its result and its addend must have one type"));
        }
        self.one_of(&["row"])?;
        self.one_of(&["col"])?;
        self.product(shape, numbers, None)
    }

    /// Decodes the operands of `mma` or `wmma.mma`. `written` is how many registers the fragments of
    /// A and B are written with, if that is more than they need.
    pub(super) fn product(
        &mut self,
        [m, n, k]: Dimensions,
        numbers: [Type; 4],
        written: Option<usize>,
    ) -> Result {
        let is_valid = match numbers {
            [F16 | F32, F16, F16, F16 | F32] | [S32, S8 | U8, S8 | U8, S32] => true,
            _ => [[F32, Bf16, Bf16, F32], [F32, Tf32, Tf32, F32], [F64; 4]].contains(&numbers),
        };
        if !is_valid {
            return Err(self.malformed("its types do not go together"));
        } else if numbers[0] == F64
            && !self.take("rn")
            && self.pick(&super::float::ROUNDINGS).is_some()
        {
            return Err(self.unsupported("a directed rounding here is"));
        }
        let saturates = numbers[0] == S32 && self.take("satfinite");
        let elements = [m * n, m * k, k * n, m * n];
        let needed = |index: usize| elements[index] / 32 / in_a_register(numbers[index]);
        let operands: &[Operand; 4] = self.operands()?;
        let ty = register_type(numbers[0]);

        self.emit(Kind::Converge, &[], &[]);
        let mut inputs = Vec::new();
        for (index, operand) in operands.iter().enumerate().skip(1) {
            let count = written.filter(|_| index < 3).unwrap_or(needed(index));
            for element in &self.elements(operand, count)?[..needed(index)] {
                inputs.push(self.input(element, ty)?);
            }
        }
        for (first, some) in (0..).step_by(5).zip(inputs.chunks(5)) {
            self.emit(Kind::Stage { first, count: some.len() as u8 }, &[], some);
        }
        let tiles = [m / 8, n / 8, k / 4 / in_a_register(numbers[1])].map(|count| count as u8);
        // NVIDIA's assembler splits a `wmma` of `tf32` in two along K, on every architecture.
        let is_split = self.instruction.opcode == "wmma" && numbers[1] == Tf32;
        let tiles_at_once = if is_split { 1 } else { tiles[2] };
        self.emit(Kind::Mma(Mma { tiles, tiles_at_once, numbers, saturates }), &[], &[]);
        let results = self.elements(&operands[0], needed(0))?.iter().map(|d| self.result(d, ty));
        let results = results.collect::<Result<Vec<_>>>()?;
        for (first, some) in (STAGED_RESULTS..).step_by(4).zip(results.chunks(4)) {
            self.emit(Kind::Unstage(first), some, &[]);
        }
        Ok(())
    }

    pub(super) fn matrix_move(&mut self, opcode: &str) -> Result {
        self.whole_warp()?;
        self.one_of(&["m8n8"])?;
        self.ty(&[B16])?;
        let count = self.require(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
        let (transposes, addressing) = (self.take("trans"), self.shared_or_generic());
        let (class, [first, second]) =
            (if opcode == "stmatrix" { Class::Write } else { Class::Read }, self.operands()?);
        let (address, fragment) = if class.writes() { (first, second) } else { (second, first) };
        let mut transfer =
            Transfer { addressing, count: 4, align: 16, ..param_transfer(B32, class) };

        self.emit(Kind::Converge, &[], &[]);
        let (mut results, mut inputs) = (Vec::new(), vec![self.address(address, &mut transfer)?]);
        // A generic address, too, must be in shared memory.
        if transfer.addressing == Addressing::Generic {
            transfer.addressing = Addressing::Shared;
            transfer.offset = transfer.offset.wrapping_sub(SHARED_WINDOW);
        }
        for element in self.elements(fragment, count)? {
            match class.writes() {
                true => inputs.push(self.input(element, B32)?),
                false => results.push(self.result(element, B32)?),
            }
        }
        let checks_spare_lanes = self.target() <= 75 && count < 4;
        let matrices = MatrixMove { transfer, count, transposes, checks_spare_lanes };
        self.emit(Kind::MatrixMove(Box::new(matrices)), &results, &inputs);
        Ok(())
    }
}
