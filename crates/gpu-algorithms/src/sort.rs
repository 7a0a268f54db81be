//! The stable radix sort.

use gpu::{DeviceBuffer, Plain, Result, Slice, SliceMut, Stream, launch};
use gpu_algorithm_kernels::Key;
use gpu_algorithm_kernels::kernels::{
    DIGITS, MAX_SORTED, Pass, count_digits, sort_link_count, sort_pairs_pass, sort_pass,
    sort_tiling,
};

use crate::array::{Array, Output};
use crate::call::{Call, zeros};
use crate::elementwise::map;
use crate::tuning::{Tuning, counting};

/// Sorts fewer than 2³⁰ numbers, smallest first. Floats are ordered as by `total_cmp`.
#[track_caller]
pub fn sort<'a, K: Key>(stream: &Stream, keys: impl Into<Output<'a, K>>) -> Result<()> {
    sort_in::<K, K>(stream, keys.into(), None, false)
}

/// Sorts the keys as [`sort`] does, and moves each value with its key. Equal keys keep their order.
#[track_caller]
pub fn sort_pairs<'a, K: Key, V: Plain>(
    stream: &Stream,
    keys: impl Into<Output<'a, K>>,
    values: impl Into<Output<'a, V>>,
) -> Result<()> {
    sort_in(stream, keys.into(), Some(values.into()), false)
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

/// Sorts in either order, and moves any values with their keys.
#[track_caller]
pub fn sort_in<'a, K: Key, V: Plain>(
    stream: &'a Stream,
    keys: Output<'a, K>,
    values: Option<Output<'a, V>>,
    is_descending: bool,
) -> Result<()> {
    let mut call = Call::new(stream, &keys)?.at_most("sort", MAX_SORTED)?;
    let (tiling, mut values) = match values {
        None => (sort_tiling::<K, ()>(), None),
        Some(values) => {
            call = call.and("the array of values", &values)?;
            (sort_tiling::<K, V>(), Some(call.update(values)?))
        }
    };
    let (mut keys, count, blocks) = (call.update(keys)?, call.count(), call.blocks(tiling));
    let (mut counts, shape) = (zeros(stream, size_of::<K>() * DIGITS)?, counting(stream, call.len));
    // SAFETY: there is a count for each digit of each byte.
    unsafe { launch!(stream, shape, count_digits::<K>(keys.slice(), count, &mut counts))? };

    let mut links = stream.alloc_scratch::<u64>(sort_link_count(blocks.grid()[0]))?;
    let mut key_sides = Alternating::new::<K>(stream, keys.slice_mut())?;
    let mut value_sides = match &mut values {
        Some(values) => Some(Alternating::new::<K>(stream, values.slice_mut())?),
        None => None,
    };
    let (descending, pause) = (is_descending.into(), Tuning::of(stream).pause);
    for byte in 0..size_of::<K>() {
        stream.zero(&mut links)?;
        let counts = counts.slice(byte * DIGITS..(byte + 1) * DIGITS)?;
        let ((from, to), links) = (key_sides.alternate(), &mut links);
        let pass = Pass { byte: byte as u32, descending, pause };
        // SAFETY: the arrays are equally long, and the counts and the zeroed links were made for them.
        unsafe {
            match value_sides.as_mut().map(Alternating::alternate) {
                None => {
                    launch!(stream, blocks, sort_pass::<K>(from, count, to, counts, links, pass))
                }
                Some((values, moved)) => launch!(
                    stream,
                    blocks,
                    sort_pairs_pass::<K, V>(from, count, to, values, moved, counts, links, pass)
                ),
            }?;
        }
    }
    keys.finish()?;
    let Some(values) = values else { return Ok(()) };
    values.finish()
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
