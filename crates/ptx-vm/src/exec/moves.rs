//! The loops that move values between memory and columns.

use super::racy;
use crate::code::Transfer;
use crate::column::{CHUNK, Column, Element, with_vectors};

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

/// Moves a piece, with one column for each element of a vector. None of them repeats.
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

/// Moves each row: by `whole` if that takes it, and else by `one`, a lane at a time.
#[inline(always)]
fn traverse(
    piece: &Piece,
    whole: impl Fn(usize, *mut u8, bool) -> bool,
    one: impl Fn(usize, *mut u8),
) {
    let Piece { mut lane, mut host, count, rows, step, row_step } = *piece;
    // A gather is all lone lanes.
    if count == 1 && rows == 1 {
        return one(lane, host);
    }
    with_vectors(
        #[inline(always)]
        move |has_avx| {
            for _ in 0..rows {
                if count < CHUNK || !whole(lane, host, has_avx) {
                    for i in 0..count {
                        one(lane + i, host.wrapping_offset(i as isize * step));
                    }
                }
                (lane, host) = (lane + count, host.wrapping_offset(row_step));
            }
        },
    );
}

/// The starts of chunks that cover `count` lanes. The last may overlap the one before it.
#[inline(always)]
fn chunks(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(CHUNK)).map(move |chunk| (chunk * CHUNK).min(count - CHUNK))
}

unsafe fn load<M: Element, R: Element, const N: usize>(columns: &[Column; 4], piece: &Piece) {
    let to: [*mut R; N] = std::array::from_fn(|k| columns[k].start());
    let (count, step) = (piece.count, piece.step);
    // SAFETY: the caller checked each lane's place, and columns have room for all lanes.
    unsafe {
        let read = |from: *mut u8, k| {
            R::from_word(racy::read(from.cast::<M>().add(k).cast(), size_of::<M>()))
        };
        let one = move |lane: usize, from: *mut u8| {
            for (k, to) in to.iter().enumerate() {
                to.add(lane).write(read(from, k));
            }
        };
        traverse(
            piece,
            #[inline(always)]
            move |lane, from, has_avx| {
                let is_dense = step == size_of::<[M; N]>() as isize;
                if step == 0 {
                    for (k, to) in to.iter().enumerate() {
                        let values = [read(from, k); CHUNK];
                        chunks(count)
                            .for_each(|i| to.add(lane + i).cast::<[R; CHUNK]>().write(values));
                    }
                } else if is_dense {
                    for i in chunks(count) {
                        let chunk =
                            racy::read_chunk::<M, N>(from.add(i * size_of::<[M; N]>()), has_avx);
                        for k in 0..N {
                            let mut values = [R::from_word(0); CHUNK];
                            for j in 0..CHUNK {
                                values[j] = R::from_word(chunk[j][k].word());
                            }
                            to[k].add(lane + i).cast::<[R; CHUNK]>().write(values);
                        }
                    }
                }
                is_dense || step == 0
            },
            one,
        );
    }
}

unsafe fn store<M: Element, R: Element, const N: usize>(columns: &[Column; 4], piece: &Piece) {
    let from: [*mut R; N] = std::array::from_fn(|k| columns[k].start());
    let (count, is_dense) = (piece.count, piece.step == size_of::<[M; N]>() as isize);
    // SAFETY: as in `load`.
    unsafe {
        let one = move |lane: usize, to: *mut u8| {
            for (k, from) in from.iter().enumerate() {
                let size = size_of::<M>();
                racy::write(to.add(k * size), size, from.add(lane).read().word());
            }
        };
        traverse(
            piece,
            #[inline(always)]
            move |lane, to, has_avx| {
                if is_dense {
                    for i in chunks(count) {
                        let mut chunk = [[M::from_word(0); N]; CHUNK];
                        for (k, from) in from.iter().enumerate() {
                            let values = from.add(lane + i).cast::<[R; CHUNK]>().read();
                            for j in 0..CHUNK {
                                chunk[j][k] = M::from_word(values[j].word());
                            }
                        }
                        racy::write_chunk(to.add(i * size_of::<[M; N]>()), chunk, has_avx);
                    }
                }
                is_dense
            },
            one,
        );
    }
}

/// Asks the CPU to fetch the memory that a piece would use if it lay `distance` bytes further on.
#[inline(always)]
pub(super) fn prefetch(piece: &Piece, distance: isize) {
    #[cfg(target_arch = "x86_64")]
    for row in 0..piece.rows {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        let start =
            piece.host.wrapping_offset(distance.wrapping_add(row as isize * piece.row_step));
        for line in 0..(piece.count * piece.step as usize).div_ceil(64) {
            // SAFETY: a prefetch of any address does nothing that can be seen.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(64 * line).cast()) };
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (piece, distance);
}

/// A little-endian number of up to 8 bytes.
pub(super) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte))
}
