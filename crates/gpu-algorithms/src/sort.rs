//! The stable radix sort.

use gpu::{DeviceBuffer, Plain, Result, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::Key;
use gpu_algorithm_kernels::kernels::{
    self, DIGITS, MAX_SORTED, Pass, Tiling, sort_link_count, sort_tiling,
};

use crate::array::{Array, Output};
use crate::call::{Call, zeros};
use crate::elementwise::map;
use crate::tuning::{Tuning, counting};

/// Sorts fewer than 2³⁰ numbers, smallest first. Floats are ordered as by `total_cmp`.
#[track_caller]
pub fn sort<'a, K: Key>(stream: &Stream, keys: impl Into<Output<'a, K>>) -> Result<()> {
    let keys = keys.into();
    let call = Call::new(stream, &keys)?.at_most("sort", MAX_SORTED)?;
    let (mut keys, tiling) = (call.update(keys)?, sort_tiling::<K, ()>());
    let mut sort = Sort::start(&call, keys.slice(), tiling, false)?;
    let mut sides = Alternating::new::<K>(stream, keys.slice_mut())?;
    for byte in 0..size_of::<K>() {
        let ((from, to), (counts, links, pass)) = (sides.alternate(), sort.pass(byte)?);
        // SAFETY: the two arrays are equally long, and `Sort` made the rest for them.
        unsafe {
            launch!(
                stream,
                call.blocks(tiling),
                kernels::sort_pass::<K>(from, call.count(), to, counts, links, pass)
            )?;
        }
    }
    keys.finish()
}

/// Sorts the keys as [`sort`] does, and moves each value with its key. Equal keys keep their order.
#[track_caller]
pub fn sort_pairs<'a, K: Key, V: Plain>(
    stream: &Stream,
    keys: impl Into<Output<'a, K>>,
    values: impl Into<Output<'a, V>>,
) -> Result<()> {
    sort_pairs_in(stream, keys.into(), values.into(), false)
}

/// Sorts elements of any type by a number that `key` gives for each. Equals keep their order.
#[track_caller]
pub fn sort_by_key<'a, T: Plain, K: Key, F: Fn(T) -> K + Copy>(
    stream: &Stream,
    elements: impl Into<Output<'a, T>>,
    key: F,
) -> Result<()> {
    let elements = elements.into();
    let mut keys =
        stream.alloc_scratch(Call::new(stream, &elements)?.at_most("sort", MAX_SORTED)?.len)?;
    map(stream, Array { view: elements.view.view(), count: elements.count }, &mut keys, key)?;
    sort_pairs(stream, &mut keys, elements)
}

/// [`sort_pairs`], in either order.
#[track_caller]
pub fn sort_pairs_in<'a, K: Key, V: Plain>(
    stream: &'a Stream,
    keys: Output<'a, K>,
    values: Output<'a, V>,
    is_descending: bool,
) -> Result<()> {
    let call = Call::new(stream, &keys)?.at_most("sort", MAX_SORTED)?;
    let (call, tiling) = (call.and("the array of values", &values)?, sort_tiling::<K, V>());
    let (mut keys, mut values) = (call.update(keys)?, call.update(values)?);
    let mut sort = Sort::start(&call, keys.slice(), tiling, is_descending)?;
    let mut key_sides = Alternating::new::<K>(stream, keys.slice_mut())?;
    let mut value_sides = Alternating::new::<K>(stream, values.slice_mut())?;
    for byte in 0..size_of::<K>() {
        let ((from, to), (values, moved)) = (key_sides.alternate(), value_sides.alternate());
        let (count, (counts, links, pass)) = (call.count(), sort.pass(byte)?);
        // SAFETY: the four arrays are equally long, and `Sort` made the rest for them.
        unsafe {
            launch!(
                stream,
                call.blocks(tiling),
                kernels::sort_pairs_pass::<K, V>(
                    from, count, to, values, moved, counts, links, pass
                )
            )?;
        }
    }
    keys.finish()?;
    values.finish()
}

/// What the passes of one sort share.
struct Sort<'s> {
    stream: &'s Stream,
    /// How many keys have each digit in each byte.
    counts: DeviceBuffer<u32>,
    links: DeviceBuffer<u64>,
    is_descending: bool,
}

impl<'s> Sort<'s> {
    /// Counts the digits.
    #[track_caller]
    fn start<K: Key>(
        call: &Call<'s>,
        keys: Slice<'_, K>,
        tiling: Tiling,
        is_descending: bool,
    ) -> Result<Self> {
        let (stream, shape) = (call.stream, counting(call.stream, call.len));
        let mut counts = zeros(stream, size_of::<K>() * DIGITS)?;
        // SAFETY: there is a count for each digit of each byte.
        unsafe {
            launch!(stream, shape, kernels::count_digits::<K>(keys, call.count(), &mut counts))?
        };
        let links = stream.alloc_scratch(sort_link_count(call.blocks(tiling).grid()[0]))?;
        Ok(Self { stream, counts, links, is_descending })
    }

    /// The counts and the zeroed links for the pass over this byte.
    #[track_caller]
    fn pass(&mut self, byte: usize) -> Result<(Slice<'_, u32>, &mut DeviceBuffer<u64>, Pass)> {
        self.stream.zero(&mut self.links)?;
        let (descending, pause) = (self.is_descending.into(), Tuning::of(self.stream).pause);
        let counts = self.counts.slice(byte * DIGITS..(byte + 1) * DIGITS)?;
        Ok((counts, &mut self.links, Pass { byte: byte as u32, descending, pause }))
    }
}

/// The user's array and a spare one, between which each pass copies. The last pass brings them home.
struct Alternating<'a, T> {
    home: SliceMut<'a, T>,
    spare: DeviceBuffer<T>,
    is_away: bool,
}

impl<'a, T: Plain> Alternating<'a, T> {
    /// For a sort by a `K`.
    #[track_caller]
    fn new<K>(stream: &Stream, home: SliceMut<'a, T>) -> Result<Self> {
        let (mut spare, is_away) = (stream.alloc_scratch(home.len())?, size_of::<K>() % 2 == 1);
        if is_away {
            stream.copy(&home, &mut spare)?;
        }
        Ok(Self { home, spare, is_away })
    }

    /// The source and the destination of the next pass.
    fn alternate(&mut self) -> (Slice<'_, T>, SliceMut<'_, T>) {
        self.is_away = !self.is_away;
        match self.is_away {
            true => ((&self.home).into(), (&mut self.spare).into()),
            false => ((&self.spare).into(), (&mut self.home).into()),
        }
    }
}
