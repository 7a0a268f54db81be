//! Columns: one value for each thread of a block, laid out for vector instructions.
//!
//! A [`Column`] is a raw view, because an op's result is often also its input. Its methods rely
//! on two rules that the executor keeps: a column is used only while its [`Columns`] lives (to
//! the end of the launch), and only with lanes of the block that it was sized for.

use std::ops::Range;

/// How many lanes a vectorised loop takes at a time.
pub(crate) const CHUNK: usize = 16;

/// Runs `f`, compiled for the widest vectors that this CPU is likely to profit from.
#[inline(always)]
pub(crate) fn vectorised<R>(f: impl FnOnce() -> R) -> R {
    with_vectors(
        #[inline(always)]
        |_| f(),
    )
}

/// As [`vectorised`], and tells `f` whether it was compiled for AVX.
#[inline(always)]
pub(crate) fn with_vectors<R>(f: impl FnOnce(bool) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(f: impl FnOnce(bool) -> R) -> R {
            f(true)
        }
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has both features.
            return unsafe { avx2(f) };
        }
    }
    f(false)
}

/// What a column can be read as. Every bit pattern is valid, and `()` stands for no input.
pub(crate) trait Element: Copy + Send + Sync + 'static {
    fn from_word(word: u64) -> Self;

    fn word(self) -> u64;

    fn fits(column: Column) -> bool {
        size_of::<Self>() == 0 || (size_of::<Self>() == 8) == column.wide
    }
}

macro_rules! elements {
    ($($ty:ty: $word:ident => $from:expr, $value:ident => $to:expr;)*) => {$(
        impl Element for $ty {
            #[inline(always)]
            fn from_word($word: u64) -> Self {
                $from
            }

            #[inline(always)]
            fn word(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

elements! {
    (): _word => {}, _value => 0;
    u8: word => word as u8, value => value.into();
    u16: word => word as u16, value => value.into();
    u32: word => word as u32, value => value.into();
    i32: word => word as i32, value => (value as u32).into();
    u64: word => word, value => value;
    i64: word => word as i64, value => value as u64;
    f32: word => f32::from_bits(word as u32), value => value.to_bits().into();
    f64: word => f64::from_bits(word), value => value.to_bits();
}

/// Storage for some columns. Pages that are never touched cost nothing.
pub(crate) struct Columns {
    /// It is used only through `start`.
    words: Vec<u64>,
    start: *mut u8,
    stride: usize,
}

impl Columns {
    /// The bytes that one column takes. A chunk may start at any lane, and the odd extra line
    /// spreads columns over the cache's sets.
    pub(crate) fn stride(lanes: usize) -> usize {
        (lanes.next_multiple_of(32) + CHUNK) * 8 + 64
    }

    pub(crate) fn new(count: usize, lanes: usize) -> Columns {
        let stride = Columns::stride(lanes);
        // Aligning by hand keeps the allocator's lazy zeroing, which large alignments lose.
        let mut words = vec![0; count * stride / 8 + 8];
        let start = words.as_mut_ptr().map_addr(|address| address.next_multiple_of(64)).cast();
        Columns { words, start, stride }
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize, wide: bool) -> Column {
        assert!((index + 1) * self.stride < 8 * self.words.len());
        Column { start: self.start.wrapping_add(index * self.stride), mask: u32::MAX, wide }
    }
}

/// 32- or 64-bit values, by lane.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    start: *mut u8,
    /// Applied to every index: 0 makes all lanes read the same value.
    mask: u32,
    wide: bool,
}

impl Column {
    pub(crate) fn is_wide(self) -> bool {
        self.wide
    }

    /// Makes every lane read as `value`, at the cost of one chunk. The result is read-only.
    #[inline(always)]
    pub(crate) fn repeating(self, value: u64) -> Column {
        if self.wide {
            self.set_chunk(0, [value; CHUNK]);
        } else {
            self.set_chunk(0, [value as u32; CHUNK]);
        }
        Column { mask: 0, ..self }
    }

    /// The `index`th `T`, which is a lane or a chunk.
    #[inline(always)]
    fn at<T>(self, index: usize) -> *mut T {
        self.start.cast::<T>().wrapping_add(index & self.mask as usize)
    }

    /// The first lane's value, in a column that does not repeat.
    #[inline(always)]
    pub(crate) fn start<T: Element>(self) -> *mut T {
        self.start.cast()
    }

    /// Writes a chunk from any lane on.
    #[inline(always)]
    pub(crate) fn set_lanes<T: Element>(self, lane: usize, values: [T; CHUNK]) {
        // SAFETY: see the module's rules; a column has room for a chunk after its last lane.
        unsafe { self.start::<T>().add(lane).cast::<[T; CHUNK]>().write(values) }
    }

    #[inline(always)]
    pub(crate) fn chunk<T: Element>(self, chunk: usize) -> [T; CHUNK] {
        // SAFETY: see the module's rules; a column has 8 bytes for each lane of whole warps.
        unsafe { self.at::<[T; CHUNK]>(chunk).read() }
    }

    #[inline(always)]
    pub(crate) fn set_chunk<T: Element>(self, chunk: usize, values: [T; CHUNK]) {
        // SAFETY: as in `chunk`.
        unsafe { self.start.cast::<[T; CHUNK]>().add(chunk).write(values) }
    }

    #[inline(always)]
    pub(crate) fn get(self, lane: usize) -> u64 {
        // SAFETY: as in `chunk`.
        unsafe { if self.wide { *self.at::<u64>(lane) } else { (*self.at::<u32>(lane)).into() } }
    }

    #[inline(always)]
    pub(crate) fn set(self, lane: usize, value: u64) {
        // SAFETY: as in `chunk`.
        unsafe {
            match self.wide {
                true => *self.start::<u64>().add(lane) = value,
                false => *self.start::<u32>().add(lane) = value as u32,
            }
        }
    }

    #[inline(always)]
    pub(crate) fn warp<T: Element>(self, warp: usize) -> [T; 2 * CHUNK] {
        let mut values = [T::from_word(0); 2 * CHUNK];
        values[..CHUNK].copy_from_slice(&self.chunk(2 * warp));
        values[CHUNK..].copy_from_slice(&self.chunk(2 * warp + 1));
        values
    }

    #[inline(always)]
    pub(crate) fn set_warp<T: Element>(self, warp: usize, values: [T; 2 * CHUNK]) {
        let halves = values.as_chunks().0;
        self.set_chunk(2 * warp, halves[0]);
        self.set_chunk(2 * warp + 1, halves[1]);
    }

    /// Copies some lanes from a column of the same width that does not repeat.
    pub(crate) fn copy_from(self, other: Column, lanes: Range<usize>) {
        let size = if self.wide { 8 } else { 4 };
        let (offset, len) = (lanes.start * size, lanes.len() * size);
        // SAFETY: as in `chunk`.
        unsafe { self.start.add(offset).copy_from(other.start.add(offset), len) }
    }

    /// One bit for each lane of a warp, from a column of predicates.
    #[inline(always)]
    pub(crate) fn ballot(self, warp: usize) -> u32 {
        let mut bits = 0;
        for half in 0..2 {
            let values = self.chunk::<u32>(2 * warp + half);
            for (i, value) in values.into_iter().enumerate() {
                bits |= (value & 1) << (half * CHUNK + i);
            }
        }
        bits
    }

    /// Copies the lanes of a warp that `bits` names from `other`.
    #[inline(always)]
    pub(crate) fn blend<T: Element>(self, other: Column, warp: usize, bits: u32) {
        for half in 0..2 {
            let (chunk, bits) = (2 * warp + half, bits >> (half * CHUNK));
            let (mut values, new) = (self.chunk::<T>(chunk), other.chunk::<T>(chunk));
            for i in 0..CHUNK {
                values[i] = if bits & (1 << i) != 0 { new[i] } else { values[i] };
            }
            self.set_chunk(chunk, values);
        }
    }
}
