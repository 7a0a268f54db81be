//! The stable radix sort.

use gpu::{DeviceBuffer, Plain, Result, Shape, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::Key;
use gpu_algorithm_kernels::kernels::{
    self, DIGITS, LINKS_HEADER, MAX_SORTED, SORT_THREADS, sort_tile_len,
};

use crate::{counting_threads, map, require_at_most, require_len};

/// Sorts fewer than 2³⁰ numbers, smallest first. Floats are ordered as by `total_cmp`.
#[track_caller]
pub fn sort<'a, K: Key + Plain>(stream: &Stream, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
    let keys = keys.into();
    let Some(mut sort) = Sort::start(stream, &keys, sort_tile_len::<K, K>())? else {
        return Ok(());
    };
    let mut keys = Alternating::new(stream, keys)?;
    for byte in 0..size_of::<K>() {
        let ((from, to), (shape, counts, links)) = (keys.alternate(), sort.pass(byte)?);
        // SAFETY: the two arrays are equally long, and `Sort` made the rest for them.
        unsafe {
            launch!(stream, shape, kernels::sort_pass::<K>(from, to, counts, links, byte as u32))?
        };
    }
    keys.finish(stream)
}

/// Sorts the keys as [`sort`] does, and moves each value with its key. Equal keys keep their order.
#[track_caller]
pub fn sort_pairs<'a, K: Key + Plain, V: Plain>(
    stream: &Stream,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
) -> Result<()> {
    let (keys, values) = (keys.into(), values.into());
    require_len("the array of values", values.len(), keys.len())?;
    let Some(mut sort) = Sort::start(stream, &keys, sort_tile_len::<K, V>())? else {
        return Ok(());
    };
    stream.zero_unwritten(&values)?;
    let (mut keys, mut values) =
        (Alternating::new(stream, keys)?, Alternating::new(stream, values)?);
    for byte in 0..size_of::<K>() {
        let ((from, to), (values, moved)) = (keys.alternate(), values.alternate());
        let ((shape, counts, links), byte) = (sort.pass(byte)?, byte as u32);
        // SAFETY: the four arrays are equally long, and `Sort` made the rest for them.
        unsafe {
            launch!(
                stream,
                shape,
                kernels::sort_pairs_pass::<K, V>(from, to, values, moved, counts, links, byte)
            )?;
        }
    }
    keys.finish(stream)?;
    values.finish(stream)
}

/// Sorts elements of any type by a number that `key` gives for each. Equals keep their order.
#[track_caller]
pub fn sort_by_key<'a, T: Plain, K: Key + Plain, F: Fn(T) -> K + Copy>(
    stream: &Stream,
    elements: impl Into<SliceMut<'a, T>>,
    key: F,
) -> Result<()> {
    let mut elements = elements.into();
    require_at_most("sort", elements.len(), MAX_SORTED)?;
    let mut keys = stream.alloc_scratch(elements.len())?;
    map(stream, &elements, &mut keys, key)?;
    sort_pairs(stream, &mut keys, &mut elements)
}

/// What the passes of one sort share.
struct Sort<'s> {
    stream: &'s Stream,
    tiles: usize,
    /// How many keys have each digit in each byte.
    counts: DeviceBuffer<u32>,
    links: DeviceBuffer<u32>,
}

impl<'s> Sort<'s> {
    /// Counts the digits, if there are any.
    #[track_caller]
    fn start<K: Key + Plain>(
        stream: &'s Stream,
        keys: &SliceMut<'_, K>,
        tile_len: usize,
    ) -> Result<Option<Self>> {
        require_at_most("sort", keys.len(), MAX_SORTED)?;
        if keys.is_empty() {
            return Ok(None);
        }
        stream.zero_unwritten(keys)?;
        let mut counts = stream.alloc_scratch(size_of::<K>() * DIGITS)?;
        stream.zero(&mut counts)?;
        let shape = Shape::tiled(counting_threads(stream, keys.len()), SORT_THREADS);
        // SAFETY: there is a count for each digit of each byte.
        unsafe {
            launch!(stream, shape, kernels::count_digits::<K>(Slice::from(keys), &mut counts))?
        };
        let tiles = keys.len().div_ceil(tile_len);
        let links = stream.alloc_scratch(LINKS_HEADER + tiles * DIGITS)?;
        Ok(Some(Self { stream, tiles, counts, links }))
    }

    /// The shape, the counts and the zeroed links for the pass over this byte.
    #[track_caller]
    fn pass(&mut self, byte: usize) -> Result<(Shape, Slice<'_, u32>, &mut DeviceBuffer<u32>)> {
        self.stream.zero(&mut self.links)?;
        let counts = self.counts.slice(byte * DIGITS..(byte + 1) * DIGITS)?;
        Ok((Shape::new(self.tiles, SORT_THREADS), counts, &mut self.links))
    }
}

/// The user's array and a spare one, between which each pass copies.
struct Alternating<'a, T> {
    home: SliceMut<'a, T>,
    spare: DeviceBuffer<T>,
    is_away: bool,
}

impl<'a, T: Plain> Alternating<'a, T> {
    #[track_caller]
    fn new(stream: &Stream, home: SliceMut<'a, T>) -> Result<Self> {
        Ok(Self { spare: stream.alloc_scratch(home.len())?, home, is_away: false })
    }

    /// The source and the destination of the next pass.
    fn alternate(&mut self) -> (Slice<'_, T>, SliceMut<'_, T>) {
        self.is_away = !self.is_away;
        match self.is_away {
            true => ((&self.home).into(), (&mut self.spare).into()),
            false => ((&self.spare).into(), (&mut self.home).into()),
        }
    }

    #[track_caller]
    fn finish(mut self, stream: &Stream) -> Result<()> {
        if self.is_away { stream.copy(&self.spare, &mut self.home) } else { Ok(()) }
    }
}
