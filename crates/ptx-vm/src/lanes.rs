//! Sets of a block's threads. A lane is a thread's index, counted through all three axes.

use std::ops::{BitAnd, BitOr, Range, Sub};

pub(crate) const WARP: usize = 32;
pub(crate) const MAX_LANES: usize = 1024;

/// The positions of a word's set bits, upwards.
pub(crate) fn bits(word: impl Into<u64>) -> impl Iterator<Item = usize> + Clone {
    let mut word = word.into();
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(bit as usize)
    })
}

/// A block's size.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub size: [usize; 3],
    pub lanes: usize,
}

impl Shape {
    pub(crate) fn new(size: [u32; 3]) -> Shape {
        let size = size.map(|length| length as usize);
        Shape { size, lanes: size.iter().fold(1, |all, &length| length.saturating_mul(all)) }
    }

    pub(crate) fn warps(&self) -> usize {
        self.lanes.div_ceil(WARP)
    }

    /// A lane's index along each axis.
    #[inline(always)]
    pub(crate) fn thread(&self, lane: usize) -> [usize; 3] {
        let [width, height, _] = self.size;
        if lane < width {
            return [lane, 0, 0];
        }
        let (lane, width, height) = (lane as u32, width as u32, height as u32);
        [lane % width, lane / width % height, lane / width / height].map(|index| index as usize)
    }
}

/// One bit for each lane.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Mask([u64; MAX_LANES / 64]);

impl Mask {
    /// The lanes below `count`.
    pub(crate) fn below(count: usize) -> Mask {
        Mask(std::array::from_fn(|i| !u64::MAX.unbounded_shl(count.saturating_sub(64 * i) as u32)))
    }

    /// The same lanes of each of these warps.
    pub(crate) fn of_warps(warps: impl IntoIterator<Item = usize>, lanes: u32) -> Mask {
        let mut mask = Mask::default();
        warps.into_iter().for_each(|warp| mask.add(warp, lanes));
        mask
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub(crate) fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(crate) fn warp(&self, warp: usize) -> u32 {
        (self.0[warp / 2] >> (warp % 2 * WARP)) as u32
    }

    /// The warps of which it has every thread.
    pub(crate) fn whole_warps(self) -> impl Iterator<Item = usize> {
        (0..WARP).filter(move |&warp| self.warp(warp) == u32::MAX)
    }

    /// Adds some lanes of one warp.
    pub(crate) fn add(&mut self, warp: usize, lanes: u32) {
        self.0[warp / 2] |= u64::from(lanes) << (warp % 2 * WARP);
    }

    pub(crate) fn insert(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    pub(crate) fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    /// The lowest lane, or 0 if there is none.
    pub(crate) fn first(&self) -> usize {
        self.lanes().next().unwrap_or(0)
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let (words, mut index, mut word) = (self.0, 0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *words.get(index)?;
            }
            let lane = 64 * index + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(lane)
        })
    }

    /// The first lane from `start` on that is in the set, or is not.
    fn next(&self, start: usize, wanted: bool) -> usize {
        let flip = if wanted { 0 } else { u64::MAX };
        let mut keep = u64::MAX << (start % 64);
        for index in start / 64..self.0.len() {
            let word = (self.0[index] ^ flip) & std::mem::replace(&mut keep, u64::MAX);
            if word != 0 {
                return 64 * index + word.trailing_zeros() as usize;
            }
        }
        MAX_LANES
    }
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Mask {
        let mut mask = Mask::default();
        lanes.into_iter().for_each(|lane| mask.insert(lane));
        mask
    }
}

macro_rules! operators {
    ($($name:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl $name for Mask {
            type Output = Mask;

            fn $method(self, other: Mask) -> Mask {
                let apply = |$a: u64, $b: u64| $body;
                Mask(std::array::from_fn(|i| apply(self.0[i], other.0[i])))
            }
        }
    )*};
}

operators! {
    BitAnd bitand |a, b| a & b;
    BitOr bitor |a, b| a | b;
    Sub sub |a, b| a & !b;
}

/// The lanes that are running, with what is often asked about them. There is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Active {
    pub mask: Mask,
    pub count: usize,
    pub first: usize,
    /// One past the last.
    pub end: usize,
    /// One corner of a box that holds all their thread indexes.
    pub corner: [i64; 3],
    /// How far the box reaches from there.
    pub reach: [i64; 3],
}

impl Active {
    pub(crate) fn new(mask: Mask, shape: &Shape) -> Active {
        let (mut count, mut end) = (0, 1);
        for (index, word) in mask.0[..shape.lanes.div_ceil(64)].iter().enumerate() {
            if *word != 0 {
                count += word.count_ones() as usize;
                end = 64 * index + word.ilog2() as usize + 1;
            }
        }
        let first = mask.next(0, true);
        let (mut low, mut high) = (shape.thread(first), shape.thread(end - 1));
        for axis in [1, 0] {
            if low[axis + 1..] != high[axis + 1..] {
                (low[axis], high[axis]) = (0, shape.size[axis] - 1);
            }
        }
        let reach = std::array::from_fn(|axis| (high[axis] - low[axis]) as i64);
        Active { mask, count, first, end, corner: low.map(|index| index as i64), reach }
    }

    pub(crate) fn span(&self) -> Range<usize> {
        self.first..self.end
    }

    pub(crate) fn warps(&self) -> Range<usize> {
        self.first / WARP..self.end.div_ceil(WARP)
    }

    /// Whether going lane by lane beats a vectorised loop over the whole span.
    pub(crate) fn is_sparse(&self) -> bool {
        self.count * 16 < self.end - self.first
    }

    /// The stretches of neighbouring lanes.
    #[inline(always)]
    pub(crate) fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = self.first;
        std::iter::from_fn(move || {
            if start >= self.end {
                return None;
            } else if self.count == self.end - self.first {
                start = self.end;
                return Some(self.span());
            }
            let stretch = start..self.mask.next(start, false);
            start = self.mask.next(stretch.end, true);
            Some(stretch)
        })
    }
}

/// Rows of neighbouring lanes whose addresses are evenly spaced.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub lane: usize,
    /// The lanes in a row.
    pub count: usize,
    pub rows: usize,
    pub address: u64,
    pub step: i64,
    pub row_step: i64,
}

impl Run {
    pub(crate) fn row(lane: usize, count: usize, address: u64, step: i64) -> Run {
        Run { lane, count, rows: 1, address, step: if count == 1 { 0 } else { step }, row_step: 0 }
    }

    /// Its parts of `count` lanes, which is 1 or a whole row.
    fn parts(self, count: usize) -> impl Iterator<Item = Run> {
        (0..self.rows * self.count).step_by(count).map(move |i| {
            let offset =
                (i / self.count) as i64 * self.row_step + (i % self.count) as i64 * self.step;
            Run::row(self.lane + i, count, self.address.wrapping_add_signed(offset), self.step)
        })
    }

    /// Each of its lanes as a run of its own.
    pub(crate) fn singles(self) -> impl Iterator<Item = Run> {
        self.parts(1)
    }

    /// Cuts it into rows whose lanes all use the same `size` bytes, or each the next.
    pub(crate) fn simple_rows(self, size: u64) -> impl Iterator<Item = Run> {
        self.parts(if self.step == 0 || self.step == size as i64 { self.count } else { 1 })
    }

    /// Its lowest address, and the bytes from there to the end of its highest access.
    #[inline(always)]
    pub(crate) fn extent(&self, size: u64) -> (u64, u64) {
        let (across, down) =
            ((self.count - 1) as i64 * self.step, (self.rows - 1) as i64 * self.row_step);
        let lowest = self.address.wrapping_add_signed(across.min(0) + down.min(0));
        (lowest, across.unsigned_abs() + down.unsigned_abs() + size)
    }
}
