//! `wmma`. Its loads and stores become ordinary ones, of each thread's part of a
//! [fragment](crate::code::Mma).

use ptx::Operand;
use ptx::Type::{self, B8, B16, B32, B64, Bf16, F16, F32, F64, S8, S32, Tf32, U8, U32, U64};

use super::matrix::{Dimensions, NUMBERS, register_type};
use super::memory::param_transfer;
use super::{Decoder, Result, integer};
use crate::code::{Addressing, Alu, Class, Kind, Slot, Special, Transfer, in_a_register};

const SHAPES: [(&str, Dimensions); 5] = [
    ("m16n16k16", [16, 16, 16]),
    ("m32n8k16", [32, 8, 16]),
    ("m8n32k16", [8, 32, 16]),
    ("m16n16k8", [16, 16, 8]),
    ("m8n8k4", [8, 8, 4]),
];
/// Whether a row's elements are neighbours in memory.
const LAYOUTS: [(&str, bool); 2] = [("row", true), ("col", false)];
/// A fragment of `f16` factors has this many registers, whatever it needs. The rest repeat.
const F16_REGISTERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Matrix {
    A,
    B,
    Sum,
}

/// One of the matrices of a product.
#[derive(Clone, Copy)]
struct Fragment {
    matrix: Matrix,
    number: Type,
    /// Its rows and columns.
    size: [usize; 2],
}

impl Fragment {
    /// The row and the column of a lane's element number `index`.
    fn position(self, lane: usize, index: usize) -> [usize; 2] {
        let side_by_side = if self.matrix == Matrix::Sum { 2 } else { in_a_register(self.number) };
        let (tile, length) = (index / side_by_side, 4 * side_by_side);
        let (group, along) = (lane / 4, lane % 4 * side_by_side + index % side_by_side);
        let ([height, width], [row, column]) = match self.matrix {
            Matrix::B => ([length, 8], [along, group]),
            _ => ([8, length], [group, along]),
        };
        let down = self.size[0] / height;
        [tile % down * height + row, tile / down * width + column]
    }

    fn registers(self) -> usize {
        self.size[0] * self.size[1] / 32 / in_a_register(self.number)
    }
}

fn fits(number: Type, matrix: Matrix, k: usize) -> bool {
    match matrix {
        Matrix::Sum => matches!((number, k), (F16 | F32 | S32, 16) | (F32, 8) | (F64, 4)),
        _ => matches!((number, k), (F16 | Bf16 | S8 | U8, 16) | (Tf32, 8) | (F64, 4)),
    }
}

impl Decoder<'_> {
    pub(super) fn wmma(&mut self) -> Result {
        self.whole_warp()?;
        let (shape @ [m, n, k], by_rows) = (self.require(&SHAPES)?, self.require(&LAYOUTS)?);
        let class = match self.one_of(&["mma", "load", "store"])? {
            "mma" => return self.wmma_product(shape),
            "load" => Class::Read,
            _ => Class::Write,
        };
        let matrices = [
            ("a", (Matrix::A, [m, k])),
            ("b", (Matrix::B, [k, n])),
            ("c", (Matrix::Sum, [m, n])),
            ("d", (Matrix::Sum, [m, n])),
        ];
        let (matrix, size) =
            self.require(if class.writes() { &matrices[3..] } else { &matrices[..3] })?;
        let number = self.ty(&NUMBERS)?;
        if !fits(number, matrix, k) {
            return Err(self.malformed("its shape does not go with its type"));
        }
        self.move_fragment(Fragment { matrix, number, size }, by_rows, class)
    }

    fn wmma_product(&mut self, shape: Dimensions) -> Result {
        // The loads have already put the factors in one layout.
        self.require(&LAYOUTS)?;
        let named: Vec<_> = std::iter::from_fn(|| self.ty(&NUMBERS).ok()).collect();
        let numbers = match named[..] {
            [d, c] => [d, F16, F16, c],
            [d, a, b, c] if a == b && a != F16 => [d, a, b, c],
            _ => return Err(self.malformed("its types do not go together")),
        };
        if !fits(numbers[1], Matrix::A, shape[2]) {
            return Err(self.malformed("its shape does not go with its types"));
        }
        self.product(shape, numbers, (numbers[1] == F16).then_some(F16_REGISTERS))
    }

    fn move_fragment(&mut self, fragment: Fragment, by_rows: bool, class: Class) -> Result {
        let Fragment { matrix, number, size: [rows, columns] } = fragment;
        let (first, second, stride) = match &self.instruction.operands[..] {
            [first, second] => {
                (first, second, &Operand::Int(if by_rows { columns } else { rows } as i64))
            }
            [first, second, stride] => (first, second, stride),
            _ => return Err(self.malformed("it takes a fragment, an address and a stride")),
        };
        let (address, registers) = if class.writes() { (first, second) } else { (second, first) };
        let (ty, needed) = (register_type(number), fragment.registers());
        let is_padded = number == F16 && matrix != Matrix::Sum;
        let registers = self.elements(registers, if is_padded { F16_REGISTERS } else { needed })?;

        // A register's elements are moved together if they are neighbours in memory.
        let parts = if by_rows == (matrix == Matrix::B) { in_a_register(number) } else { 1 };
        let part = [ty, B16, B8][parts.ilog2() as usize];
        let addressing =
            if self.take("global") { Addressing::Global } else { self.shared_or_generic() };
        let mut transfer = Transfer { addressing, ..param_transfer(part, class) };
        let (base, stride) = (self.address(address, &mut transfer)?, self.input(stride, U32)?);
        let (offset, size) = (std::mem::take(&mut transfer.offset), number.size() as u64);
        let mask = base.mask();
        let alu = Alu::scalar(move |[base, ..]| base.wrapping_add(offset) & mask);
        let base = self.compute(alu, U64, &[base]);
        let stride = self.compute(Alu::scalar(move |[stride, ..]| stride * size), U64, &[stride]);
        let align =
            self.constant((size * if by_rows { columns } else { rows } as u64).min(16), U64);
        self.emit(Kind::Converge, &[], &[base, stride, align]);

        // Each lane's part starts at its own place, and has its elements at the same distances.
        let distance = move |[row, column]: [usize; 2], stride: u64| {
            let (line, along) = if by_rows { (row, column) } else { (column, row) };
            line as u64 * stride + along as u64 * size
        };
        let lane = self.produce(Kind::Special(Special::Lane), U32);
        let own = Alu::scalar(move |[lane, stride, ..]| {
            distance(fragment.position(lane as usize % 32, 0), stride)
        });
        let own = self.compute(own, U64, &[lane, stride]);
        let start = self.compute(integer::add(true), U64, &[base, own]);
        for (register, operand) in registers.iter().enumerate() {
            let mut places = Vec::new();
            for index in (0..parts).map(|part| register % needed * in_a_register(number) + part) {
                let position = fragment.position(0, index);
                let alu = Alu::scalar(move |[stride, ..]| distance(position, stride));
                let further = self.compute(alu, U64, &[stride]);
                places.push(self.compute(integer::add(true), U64, &[start, further]));
            }
            if class.writes() {
                let value = self.input(operand, ty)?;
                self.store_parts(transfer, value, &places);
            } else if register < needed {
                let result = self.result(operand, ty)?;
                self.load_parts(transfer, result, &places);
            } else {
                let (result, same) =
                    (self.result(operand, ty)?, self.result(&registers[register % needed], ty)?);
                self.copy(result, same);
            }
        }
        Ok(())
    }

    /// Loads a register whole, or its parts from several places, the lowest first.
    fn load_parts(&mut self, transfer: Transfer, result: Slot, places: &[Slot]) {
        if let [place] = *places {
            return self.emit(Kind::Load(transfer), &[result], &[place]);
        }
        let parts: Vec<_> = places.iter().map(|_| self.temporary(B32)).collect();
        for (&part, &place) in parts.iter().zip(places) {
            self.emit(Kind::Load(transfer), &[part], &[place]);
        }
        let bits = 8 * u32::from(transfer.element);
        let join =
            Alu::scalar(move |parts| parts.iter().rev().fold(0, |all, part| all << bits | part));
        self.alu(join, result, &parts);
    }

    fn store_parts(&mut self, transfer: Transfer, value: Slot, places: &[Slot]) {
        for (index, &place) in (0..).zip(places) {
            let shift = index * 8 * u32::from(transfer.element);
            let ty = if value.is_wide() { B64 } else { B32 };
            let part = self.compute(Alu::scalar(move |[value, ..]| value >> shift), ty, &[value]);
            self.emit(Kind::Store(transfer), &[], &[place, part]);
        }
    }
}
