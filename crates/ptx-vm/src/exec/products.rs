//! The arithmetic of `mma` and `wmma.mma`.
//!
//! Integers and `f64` are multiplied and added in the order of K. Narrower floats go through an [`Adder`].

use std::array::from_fn;

use ptx::Type;

use super::adder::{Adder, Planes, Sums};
use crate::code::{Mma, STAGED_RESULTS};
use crate::column::{Columns, Element, vectorised};
use crate::lanes::{Mask, WARP};
use crate::soft::{Format, Rounding};

/// An instruction, the staging columns that have its fragments, and the whole warps that run it.
pub(super) type Product<'a> = (Mma, &'a Columns, &'a Mask);

/// Multiplies as a GPU of compute capability `arch` does.
pub(super) fn multiply(product: Product, arch: u32) {
    match product.0.numbers[1] {
        Type::F16 | Type::Bf16 => multiply_floats::<2>(product, arch),
        Type::Tf32 => multiply_floats::<1>(product, arch),
        Type::F64 => multiply_in_order::<f64, 1>(product, |sum, a, b| a.mul_add(b, sum)),
        _ => multiply_in_order::<i32, 4>(product, |sum, a, b| sum.wrapping_add(a * b)),
    }
}

fn multiply_floats<const N: usize>(product: Product, arch: u32) {
    let adder = Adder::new(arch, product.0);
    multiply_with(
        product,
        #[inline(always)]
        |values| adder.factors::<N>(values),
        #[inline(always)]
        |sums, a, b| adder.add(sums, a, b),
    );
}

fn multiply_in_order<T: Element, const N: usize>(product: Product, add: impl Fn(T, T, T) -> T) {
    multiply_with(
        product,
        |values: Planes<T, N>| values,
        #[inline(always)]
        |sums, a, b| {
            for (a, b) in a.iter().zip(b) {
                for (row, sums) in sums.iter_mut().enumerate() {
                    for lane in 0..4 {
                        for plane in 0..N {
                            let (a, b) = (a[plane][4 * row + lane], &b[plane][8 * lane..][..8]);
                            for column in 0..8 {
                                sums[column] = add(sums[column], a, b[column]);
                            }
                        }
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn unpack_with<T: Element, const N: usize>(
    registers: [T; WARP],
    f: impl Fn(u32) -> u32,
) -> Planes<T, N> {
    let mut planes = [[T::from_word(0); WARP]; N];
    for (index, plane) in planes.iter_mut().enumerate() {
        for lane in 0..WARP {
            plane[lane] = T::from_word(f(registers[lane].word() as u32 >> (index * 32 / N)).into());
        }
    }
    planes
}

/// The `f16` in the low bits, as an `f32`. It has no branch, so that it vectorises.
#[inline(always)]
fn half(bits: u32) -> u32 {
    let magnitude = bits & 0x7FFF;
    let subnormal = (magnitude as i32 as f32 * (1.0 / 16_777_216.0)).to_bits();
    let other = (magnitude << 13) + if magnitude >= 0x7C00 { 224 << 23 } else { 112 << 23 };
    (bits & 0x8000) << 16 | if magnitude < 0x400 { subnormal } else { other }
}

/// Widens the `N` elements in each register to the type that their products are added up in.
#[inline(always)]
fn unpack<T: Element, const N: usize>(number: Type, registers: [T; WARP]) -> Planes<T, N> {
    match (N, number) {
        (1, Type::Tf32) => unpack_with(registers, |bits| bits & !0x1FFF),
        (2, Type::F16) => unpack_with(registers, half),
        (2, _) => unpack_with(registers, |bf16| bf16 << 16),
        (4, Type::S8) => unpack_with(registers, |bits| bits as i8 as u32),
        (4, _) => unpack_with(registers, |bits| bits & 0xFF),
        _ => [registers; N],
    }
}

/// The factors have `N` elements in a register, and `prepare` gets each tile of them. `add` adds the
/// product of a row of A's tiles and a column of B's to a tile of sums. B's are [`by_rows`].
fn multiply_with<T: Element, Tile: Copy, const N: usize>(
    (mma, staged, lanes): Product,
    prepare: impl Fn(Planes<T, N>) -> Tile,
    add: impl Fn(&mut Sums<T>, &[Tile], &[Tile]),
) {
    let ([down, across, along], [d_number, a_number, b_number, c_number]) =
        (mma.tiles.map(usize::from), mma.numbers);
    let (first_b, first_c, first_d) =
        (down * along, (down + across) * along, usize::from(STAGED_RESULTS));
    let (zero, column) = (T::from_word(0), |index| staged.get(index, size_of::<T>() == 8));
    let mut tiles = vec![prepare([[zero; WARP]; N]); first_c];
    let (a, b) = tiles.split_at_mut(first_b);
    vectorised(
        #[inline(always)]
        || {
            for warp in lanes.whole_warps() {
                for tile in 0..first_b {
                    let planes = unpack(a_number, column(tile).warp(warp));
                    a[tile % down * along + tile / down] = prepare(planes);
                }
                for (tile, factors) in b.iter_mut().enumerate() {
                    let registers = by_rows(column(first_b + tile).warp(warp));
                    *factors = prepare(unpack(b_number, registers));
                }
                for tile in 0..down * across {
                    let addend: Planes<T, 2> = match c_number {
                        Type::F16 => unpack(c_number, column(first_c + tile).warp(warp)),
                        _ => [
                            column(first_c + 2 * tile).warp(warp),
                            column(first_c + 2 * tile + 1).warp(warp),
                        ],
                    };
                    let mut sums = if mma.saturates { [[zero; WARP]; 2] } else { addend };
                    let mut rows = [[zero; 8]; 8];
                    for (index, half) in rows.as_flattened_mut().chunks_mut(4).enumerate() {
                        half.copy_from_slice(&sums[index % 2][index / 2 * 4..][..4]);
                    }
                    let (row, col) = (tile % down * along, tile / down * along);
                    add(&mut rows, &a[row..][..along], &b[col..][..along]);
                    for (index, half) in rows.as_flattened().chunks(4).enumerate() {
                        sums[index % 2][index / 2 * 4..][..4].copy_from_slice(half);
                    }
                    if mma.saturates {
                        add_saturating(sums.as_flattened_mut(), addend.as_flattened());
                    }
                    if d_number == Type::F16 {
                        column(first_d + tile).set_warp(warp, halves(&sums));
                    } else {
                        column(first_d + 2 * tile).set_warp(warp, sums[0]);
                        column(first_d + 2 * tile + 1).set_warp(warp, sums[1]);
                    }
                }
            }
        },
    );
}

/// Turns a tile of B into [`Row`](super::adder::Row)s.
#[inline(always)]
fn by_rows<T: Element>(registers: [T; WARP]) -> [T; WARP] {
    let mut reordered = registers;
    for (lane, register) in registers.into_iter().enumerate() {
        let (column, row) = (lane / 4, lane % 4);
        reordered[8 * row + column % 2 * 4 + column / 2] = register;
    }
    reordered
}

/// Only sums of `i32` ever saturate.
#[inline(never)]
fn add_saturating<T: Element>(sums: &mut [T], addends: &[T]) {
    for (sum, addend) in sums.iter_mut().zip(addends) {
        *sum = T::from_word((sum.word() as i32).saturating_add(addend.word() as i32).word());
    }
}

/// Rounds a tile of `f32` to pairs of `f16`.
#[inline(never)]
fn halves<T: Element>([low, high]: &Planes<T, 2>) -> [u32; WARP] {
    let round = |sum: T| Format::F16.round(Format::F32.value(sum.word()), Rounding::Nearest) as u32;
    from_fn(|lane| round(low[lane]) | round(high[lane]) << 16)
}
