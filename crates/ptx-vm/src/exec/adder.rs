//! How a tensor core adds products of `f16`, `bf16` or `tf32`, bit for bit.
//!
//! # Model
//!
//! It adds a *batch* of exact products to a sum in one step:
//!
//! 1. A product's exponent is the sum of its factors' exponents. A subnormal number counts with its
//!    format's least normal exponent, and a zero takes no part.
//! 2. The products and the old sum are aligned to the greatest exponent among them, and each is cut
//!    towards zero at a fixed number of fraction bits.
//! 3. They are added exactly. The total is cut towards zero to an `f32`, or rounded to the nearest `f16`.
//!
//! # Source and limits
//!
//! Faizan A. Khattak and Mantas Mikaitis, *Accurate Models of NVIDIA Tensor Cores* (arXiv:2512.07004).
//! `docs/tensor-cores.md` says which parts were compared with results from GPUs, and which are assumed.

use std::ops::Range;

use ptx::Type;

use crate::code::Mma;
use crate::lanes::WARP;

/// For each of the `N` elements in a register, its value in each lane.
pub(super) type Planes<T, const N: usize> = [[T; WARP]; N];

/// A row of a tile of B or of sums. The even columns come first, as in the planes of a sum.
pub(super) type Row<T> = [T; 8];

/// The rows of a tile of sums.
pub(super) type Sums<T> = [Row<T>; 8];

/// As the exponent of a zero, this keeps its products below all others.
const ABSENT: i32 = -1000;
/// As the exponent of an infinity or a NaN, this keeps its products above all others, even with zero.
const NOT_FINITE: i32 = 2000;
/// While a batch's greatest exponent is here, an `f32` holds exactly every product that is not cut away.
const ORDINARY: Range<i32> = -100..126;

/// One architecture's tensor core, for one instruction.
#[derive(Clone, Copy)]
pub(super) struct Adder {
    /// The length of a batch, in registers along K. A tile has four.
    batch: usize,
    /// The fraction bits that a term keeps when it is aligned.
    fraction: i32,
    /// The least exponent that terms are aligned to.
    floor: i32,
    /// The least normal exponent of the factors.
    least_factor: i32,
    /// Whether the running sum is an `f16`. With an `f32` on either side, it is an `f32`.
    sums_halves: bool,
}

/// The factors of one tile.
#[derive(Clone, Copy)]
pub(super) struct Tile<const N: usize> {
    values: Planes<f32, N>,
    exponents: Planes<i32, N>,
}

impl Adder {
    pub(super) fn new(arch: u32, mma: Mma) -> Adder {
        // The floors are for an `f32` sum and for an `f16` one.
        let (batch, fraction, floors) = match arch {
            ..75 => (2, 23, [-132, -20]),
            75..90 => (4, 24, [-132, -20]),
            90.. => (8, 25, [-133, -21]),
        };
        let [d, a, _, c] = mma.numbers;
        let sums_halves = [d, c] == [Type::F16; 2];
        Adder {
            batch: batch.min(4 * usize::from(mma.tiles_at_once)),
            fraction,
            floor: floors[usize::from(sums_halves)],
            least_factor: if a == Type::F16 { -14 } else { -126 },
            sums_halves,
        }
    }

    #[inline(always)]
    pub(super) fn factors<const N: usize>(self, values: Planes<f32, N>) -> Tile<N> {
        let mut exponents = [[0; WARP]; N];
        for (to, &value) in exponents.as_flattened_mut().iter_mut().zip(values.as_flattened()) {
            *to = exponent(value, self.least_factor);
        }
        Tile { values, exponents }
    }

    /// Adds the product of a row of tiles and a column of them to the rows of `sums`.
    #[inline(always)]
    pub(super) fn add<const N: usize>(self, sums: &mut Sums<f32>, a: &[Tile<N>], b: &[Tile<N>]) {
        match self.batch {
            2 => Batch::<N, 2>::add_all(self, sums, a, b),
            4 => Batch::<N, 4>::add_all(self, sums, a, b),
            _ => Batch::<N, 8>::add_all(self, sums, a, b),
        }
    }

    /// Rounds totals to the type of the running sum. One that is too large becomes an infinity.
    #[inline(always)]
    fn round(self, totals: &[f64], sums: &mut [f32]) {
        let keep = |total: f64, fraction: i64, least: i64, to_integer: fn(f64) -> f64| {
            let field = (total.to_bits() >> 52 & 0x7FF) as i64;
            let last = field.max(least + 1023) - fraction;
            let [ulp, scale] =
                [last, 2046 - last].map(|field| f64::from_bits((field as u64) << 52));
            let sum = (to_integer(total * scale) * ulp) as f32;
            if sum.is_nan() { f32::from_bits(0x7FFF_FFFF) } else { sum }
        };
        if self.sums_halves {
            for (sum, &total) in sums.iter_mut().zip(totals) {
                let half = keep(total, 10, -14, f64::round_ties_even);
                *sum = if half.abs() > 65504.0 { half * f32::INFINITY } else { half };
            }
        } else {
            for (sum, &total) in sums.iter_mut().zip(totals) {
                *sum = keep(total, 23, -126, f64::trunc);
            }
        }
    }
}

/// The factors in `BATCH` registers along K, from register `start` of the first tiles on.
#[derive(Clone, Copy)]
struct Batch<'a, const N: usize, const BATCH: usize> {
    adder: Adder,
    a: &'a [Tile<N>],
    b: &'a [Tile<N>],
    start: usize,
}

impl<const N: usize, const BATCH: usize> Batch<'_, N, BATCH> {
    /// As [`Adder::add`].
    #[inline(always)]
    fn add_all(adder: Adder, sums: &mut Sums<f32>, a: &[Tile<N>], b: &[Tile<N>]) {
        for first in (0..4 * a.len()).step_by(BATCH) {
            let tiles = first / 4..first / 4 + BATCH.div_ceil(4);
            let start = if BATCH < 4 { first % 4 } else { 0 };
            let batch = Batch::<N, BATCH> { adder, a: &a[tiles.clone()], b: &b[tiles], start };
            // Each step goes through all rows, so that the CPU can overlap their work.
            let (mut greatest, mut totals) = ([[0; 8]; 8], [[0.0; 8]; 8]);
            for row in 0..8 {
                greatest[row] = batch.greatest_exponents(row, sums[row]);
            }
            for row in 0..8 {
                totals[row] = batch.totals(row, sums[row], greatest[row]);
            }
            adder.round(totals.as_flattened(), sums.as_flattened_mut());
        }
    }

    #[inline(always)]
    fn greatest_exponents(self, row: usize, sums: Row<f32>) -> Row<i32> {
        // An `f32`'s floor is not ordinary, so it is left to `extreme_totals`.
        let Adder { sums_halves, floor, .. } = self.adder;
        let (least_sum, floor) = if sums_halves { (-14, floor) } else { (-126, ABSENT) };
        let mut greatest = [0; 8];
        for column in 0..8 {
            greatest[column] = exponent(sums[column], least_sum).max(floor);
        }
        self.for_each(
            row,
            |tile| &tile.exponents,
            #[inline(always)]
            |a, b| (0..8).for_each(|column| greatest[column] = greatest[column].max(a + b[column])),
        );
        greatest
    }

    /// The exact totals of the terms, once they are aligned and cut.
    #[inline(always)]
    fn totals(self, row: usize, sums: Row<f32>, greatest: Row<i32>) -> Row<f64> {
        let (mut is_ordinary, mut scales, mut totals) = (true, [0.0; 8], [0.0; 8]);
        for column in 0..8 {
            let is_empty = greatest[column] < ABSENT / 2;
            is_ordinary &= is_empty | ORDINARY.contains(&greatest[column]);
            let shift = if is_empty { 0 } else { self.adder.fraction - greatest[column] };
            scales[column] = f32::from_bits(((shift + 127) << 23) as u32);
        }
        if !is_ordinary {
            return self.extreme_totals(row, sums, greatest);
        }
        // SAFETY: every term is finite and below 4 × 2^greatest, so it is below 2^27 once scaled.
        let cut = |term: f32, column: usize| unsafe { (term * scales[column]).to_int_unchecked() };
        // Sixteen products fit an `i32`, but not with the old sum.
        let mut products = [0_i32; 8];
        self.for_each(
            row,
            |tile| &tile.values,
            #[inline(always)]
            |a, b| (0..8).for_each(|column| products[column] += cut(a * b[column], column)),
        );
        for column in 0..8 {
            let (old, ulp): (i32, _) = (cut(sums[column], column), inverse(scales[column]));
            totals[column] = (f64::from(products[column]) + f64::from(old)) * f64::from(ulp);
        }
        totals
    }

    /// As [`Batch::totals`], for terms of any size. Infinities and NaNs pass through the arithmetic.
    #[inline(always)]
    fn extreme_totals(self, row: usize, sums: Row<f32>, greatest: Row<i32>) -> Row<f64> {
        let Adder { fraction, floor, .. } = self.adder;
        let (mut scales, mut totals) = ([0.0; 8], [0.0; 8]);
        for column in 0..8 {
            scales[column] = power_of_two(fraction - greatest[column].clamp(floor, 256));
            totals[column] += (f64::from(sums[column]) * scales[column]).trunc();
        }
        self.for_each(
            row,
            |tile| &tile.values,
            #[inline(always)]
            |a, b| {
                for column in 0..8 {
                    totals[column] +=
                        (f64::from(a) * f64::from(b[column]) * scales[column]).trunc();
                }
            },
        );
        for column in 0..8 {
            totals[column] /= scales[column];
        }
        totals
    }

    /// Gives `f` one part of each factor in a row of A, and of the eight in B that it multiplies.
    #[inline(always)]
    fn for_each<T: Copy>(
        self,
        row: usize,
        part: impl Fn(&Tile<N>) -> &Planes<T, N>,
        mut f: impl FnMut(T, &[T]),
    ) {
        for register in 0..BATCH {
            let (tile, lane) = (register / 4, (self.start + register) % 4);
            let (a, b) = (part(&self.a[tile]), part(&self.b[tile]));
            for plane in 0..N {
                f(a[plane][4 * row + lane], &b[plane][8 * lane..][..8]);
            }
        }
    }
}

/// The exponent that a number counts with, if its format's least normal one is `least`.
#[inline(always)]
fn exponent(value: f32, least: i32) -> i32 {
    let magnitude = (value.to_bits() & 0x7FFF_FFFF) as i32;
    let own = if magnitude >= 0x7F80_0000 { NOT_FINITE } else { (magnitude >> 23) - 127 };
    if magnitude == 0 { ABSENT } else { own.max(least) }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Of a power of two.
#[inline(always)]
fn inverse(power: f32) -> f32 {
    f32::from_bits((254 << 23) - power.to_bits())
}
