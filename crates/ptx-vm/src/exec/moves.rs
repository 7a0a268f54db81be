//! The loops that move values between memory and columns.

use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::code::Transfer;
use crate::column::{CHUNK, Column, Lane, vectorised};

/// Rows of neighbouring lanes, and the host memory that they use.
pub(super) struct Piece {
    pub lane: usize,
    /// The lanes in a row.
    pub count: usize,
    pub rows: usize,
    pub host: *mut u8,
    /// The bytes from one lane's place to the next one's.
    pub step: isize,
    pub row_step: isize,
}

/// Moves a piece, with one column for each element of a vector.
///
/// The caller must have checked that every lane's place is valid for the access.
pub(super) type Mover = unsafe fn(&[Column; 4], &Piece);

pub(super) fn mover(transfer: &Transfer) -> Mover {
    macro_rules! choose {
        ($($element:literal $count:literal $memory:ty => $register:ty,)*) => {
            match (transfer.element, transfer.count, transfer.class.writes()) {
                $(
                    ($element, $count, false) => load::<$memory, $register, $count>,
                    ($element, $count, true) => store::<$memory, $register, $count>,
                )*
                _ => unreachable!("the decoder refuses other sizes"),
            }
        };
    }
    choose! {
        1 1 u8 => u32, 1 2 u8 => u32, 1 4 u8 => u32,
        2 1 u16 => u32, 2 2 u16 => u32, 2 4 u16 => u32,
        4 1 u32 => u32, 4 2 u32 => u32, 4 4 u32 => u32,
        8 1 u64 => u64, 8 2 u64 => u64,
    }
}

/// Calls `chunk` for whole chunks of lanes whose step it takes, and `one` for all other lanes.
#[inline(always)]
fn traverse(
    piece: &Piece,
    in_chunks: bool,
    chunk: impl Fn(usize, *mut u8),
    one: impl Fn(usize, *mut u8),
) {
    let whole = if in_chunks { piece.count / CHUNK * CHUNK } else { 0 };
    for row in 0..piece.rows {
        let (lane, host) = (
            piece.lane + row * piece.count,
            piece.host.wrapping_offset(row as isize * piece.row_step),
        );
        let at = |i: usize| host.wrapping_offset(i as isize * piece.step);
        for i in 0..whole / CHUNK {
            chunk(lane + i * CHUNK, at(i * CHUNK));
        }
        for i in whole..piece.count {
            one(lane + i, at(i));
        }
    }
}

unsafe fn load<M: Lane, R: Lane, const N: usize>(columns: &[Column; 4], piece: &Piece) {
    let (columns, repeats) = (*columns, piece.step == 0);
    vectorised(
        #[inline(always)]
        || {
            traverse(
                piece,
                repeats || piece.step == size_of::<[M; N]>() as isize,
                #[inline(always)]
                |lane, from| {
                    if repeats {
                        // SAFETY: the caller checked this place.
                        let vector = unsafe { from.cast::<[M; N]>().read_unaligned() };
                        for k in 0..N {
                            columns[k].set_lanes(lane, [R::from_word(vector[k].word()); CHUNK]);
                        }
                        return;
                    }
                    // SAFETY: the caller checked these lanes' places, which follow each other.
                    let vectors = unsafe { from.cast::<[[M; N]; CHUNK]>().read_unaligned() };
                    for k in 0..N {
                        let mut values = [R::from_word(0); CHUNK];
                        for i in 0..CHUNK {
                            values[i] = R::from_word(vectors[i][k].word());
                        }
                        columns[k].set_lanes(lane, values);
                    }
                },
                #[inline(always)]
                |lane, from| {
                    // SAFETY: the caller checked this place.
                    let vector = unsafe { from.cast::<[M; N]>().read_unaligned() };
                    for k in 0..N {
                        columns[k].set_lanes(lane, [R::from_word(vector[k].word())]);
                    }
                },
            );
        },
    );
}

unsafe fn store<M: Lane, R: Lane, const N: usize>(columns: &[Column; 4], piece: &Piece) {
    let columns = *columns;
    vectorised(
        #[inline(always)]
        || {
            traverse(
                piece,
                piece.step == size_of::<[M; N]>() as isize,
                #[inline(always)]
                |lane, to| {
                    let mut vectors = [[M::from_word(0); N]; CHUNK];
                    for k in 0..N {
                        let values: [R; CHUNK] = columns[k].lanes(lane);
                        for i in 0..CHUNK {
                            vectors[i][k] = M::from_word(values[i].word());
                        }
                    }
                    // SAFETY: the caller checked these lanes' places, which follow each other.
                    unsafe { to.cast::<[[M; N]; CHUNK]>().write_unaligned(vectors) };
                },
                #[inline(always)]
                |lane, to| {
                    let vector: [M; N] = std::array::from_fn(|k| {
                        M::from_word(columns[k].lanes::<R, 1>(lane)[0].word())
                    });
                    // SAFETY: the caller checked this place.
                    unsafe { to.cast::<[M; N]>().write_unaligned(vector) };
                },
            );
        },
    );
}

/// A little-endian number of up to 8 bytes.
#[inline(always)]
pub(super) fn word(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte)),
    }
}

/// Reads a number of up to 8 bytes.
///
/// # Safety
/// That many bytes at `from` can be read.
#[inline(always)]
pub(super) unsafe fn read(from: *const u8, size: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            4 => from.cast::<u32>().read_unaligned().into(),
            8 => from.cast::<u64>().read_unaligned(),
            _ => (0..size).rev().fold(0, |all, i| all << 8 | u64::from(from.add(i).read())),
        }
    }
}

/// Writes the low bytes of a number, up to 8.
///
/// # Safety
/// That many bytes at `to` can be written.
#[inline(always)]
pub(super) unsafe fn write(to: *mut u8, size: usize, value: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            4 => to.cast::<u32>().write_unaligned(value as u32),
            _ => to.copy_from(value.to_le_bytes().as_ptr(), size.min(8)),
        }
    }
}

/// Applies `f` to a number of 2, 4 or 8 bytes that other host threads may use, and gives its old value.
///
/// # Safety
/// That many bytes at `at` can be written, and are aligned to their size.
#[inline(always)]
pub(super) unsafe fn update_atomically(at: *mut u8, size: usize, f: impl Fn(u64) -> u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            2 => AtomicU16::from_ptr(at.cast())
                .update(Relaxed, Relaxed, |old| f(old.into()) as u16)
                .into(),
            4 => AtomicU32::from_ptr(at.cast())
                .update(Relaxed, Relaxed, |old| f(old.into()) as u32)
                .into(),
            _ => AtomicU64::from_ptr(at.cast()).update(Relaxed, Relaxed, f),
        }
    }
}
