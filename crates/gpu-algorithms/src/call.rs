//! Checks that a call's arrays fit together, and gives them to its kernels as slices.

use gpu::memory::Writable;
use gpu::{DeviceBuffer, Error, Plain, Result, Shape, Slice, SliceMut, Stream, View, launch};
use gpu_algorithm_kernels::kernels::{self, THREADS, Tiling, link_count};

use crate::array::{Array, Input, Output};

/// The arrays of one call that must be equally long.
pub struct Call<'a> {
    pub stream: &'a Stream,
    /// Their length, of which the count may leave some out.
    pub len: usize,
    /// That of a view among them, without its axes of length 1.
    shape: Vec<usize>,
    count: Option<Slice<'a, u32>>,
    no_count: DeviceBuffer<u32>,
}

impl<'a> Call<'a> {
    /// For arrays of this shape.
    #[track_caller]
    pub fn shaped(stream: &'a Stream, shape: &[usize]) -> Result<Self> {
        let (len, no_count) = (shape.iter().product(), stream.alloc_scratch(0)?);
        Ok(Self { stream, len, shape: squeezed(shape), count: None, no_count })
    }

    /// For arrays like this one.
    #[track_caller]
    pub fn new<T, Access>(stream: &'a Stream, first: &Array<'a, T, Access>) -> Result<Self> {
        Self::shaped(stream, &first.view.shape())?.and("the input", first)
    }

    /// Requires that one more array fits. One with a single axis needs only to be as long.
    #[track_caller]
    pub fn and<T, Access>(mut self, what: &str, array: &Array<'a, T, Access>) -> Result<Self> {
        require_len(what, array.view.len(), self.len)?;
        let (shape, wanted) = (squeezed(&array.view.shape()), &self.shape);
        if wanted.len() <= 1 {
            self.shape = shape;
        } else if shape.len() > 1 && shape != *wanted {
            return Err(Error::invalid(format!(
                "{what} has the shape {shape:?}, and needs {wanted:?}"
            )));
        }
        if let Some(count) = array.count {
            require_len("the count", count.len(), 1)?;
            if self.count.replace(count).is_some_and(|other| !other.ptr_eq(&count)) {
                return Err(Error::invalid(format!("{what} has another count than the input")));
            }
            self.stream.zero_unwritten(count)?;
        }
        Ok(self)
    }

    #[track_caller]
    pub fn at_most(self, algorithm: &str, most: usize) -> Result<Self> {
        match self.len {
            len if len <= most => Ok(self),
            len => Err(Error::invalid(format!(
                "`{algorithm}` takes at most {most} elements, and was given {len}"
            ))),
        }
    }

    /// Refuses a count, for an array that the algorithm takes whole.
    #[track_caller]
    pub fn whole(self, what: &str) -> Result<Self> {
        match self.count {
            None => Ok(self),
            Some(_) => Err(Error::invalid(format!("{what} cannot have a count"))),
        }
    }

    /// As kernels take it: one element, or none.
    pub fn count(&self) -> Slice<'_, u32> {
        self.count.unwrap_or((&self.no_count).into())
    }

    /// A block for each tile. There is always one, so that an empty input has its total or count
    /// written, and an instance that was not compiled is an error at any length.
    pub fn blocks(&self, tiling: Tiling) -> Shape {
        Shape::new(self.len.div_ceil(tiling.tile_len()).max(1), THREADS)
    }

    /// The zeroed links by which those blocks pass on an `S`.
    #[track_caller]
    pub fn links<S>(&self, tiling: Tiling) -> Result<DeviceBuffer<u64>> {
        zeros(self.stream, link_count::<S>(self.blocks(tiling).grid()[0]))
    }

    #[track_caller]
    pub fn read<T: Plain>(&self, input: Input<'a, T>) -> Result<Packed<'a, T>> {
        let Some(slice) = input.view.as_slice() else { return self.pack(input.view, true) };
        self.stream.zero_unwritten(slice)?;
        Ok(Packed { stream: self.stream, view: input.view, copy: None })
    }

    /// For a kernel that writes each element up to the count.
    #[track_caller]
    pub fn write<T: Plain>(&self, output: Output<'a, T>) -> Result<Packed<'a, T, Writable>> {
        if self.count.is_some() { self.update(output) } else { self.pack(output.view, false) }
    }

    /// For a kernel that reads elements, or leaves some as they are.
    #[track_caller]
    pub fn update<T: Plain>(&self, mut output: Output<'a, T>) -> Result<Packed<'a, T, Writable>> {
        self.stream.zero_unwritten(&mut output.view)?;
        self.pack(output.view, true)
    }

    #[track_caller]
    fn pack<T: Plain, Access>(
        &self,
        view: View<'a, T, 4, Access>,
        is_read: bool,
    ) -> Result<Packed<'a, T, Access>> {
        let (stream, mut copy) = (self.stream, None);
        if view.as_slice().is_none() {
            let to = copy.insert(stream.alloc_scratch(view.len())?);
            if is_read {
                // SAFETY: the kernel writes every element, and reads none.
                let to = unsafe { SliceMut::from(to).overwritten() }.view_mut(view.shape())?;
                launch!(stream, kernels::copy_view::<T>(view.view(), to))?;
            }
        }
        Ok(Packed { stream, view, copy })
    }
}

/// An array whose elements lie one after another. If the user's do not, this has a copy of them.
pub struct Packed<'a, T, Access = gpu::memory::ReadOnly> {
    stream: &'a Stream,
    view: View<'a, T, 4, Access>,
    copy: Option<DeviceBuffer<T>>,
}

const IS_PACKED: &str = "a view that is no slice has a copy";

impl<T: Plain, Access> Packed<'_, T, Access> {
    pub fn slice(&self) -> Slice<'_, T> {
        self.copy.as_ref().map(Slice::from).or(self.view.as_slice()).expect(IS_PACKED)
    }
}

impl<T: Plain> Packed<'_, T, Writable> {
    pub fn slice_mut(&mut self) -> SliceMut<'_, T> {
        self.copy.as_mut().map(SliceMut::from).or(self.view.as_slice_mut()).expect(IS_PACKED)
    }

    /// Brings the elements back to the user's array.
    #[track_caller]
    pub fn finish(self) -> Result<()> {
        let Some(copy) = &self.copy else { return Ok(()) };
        launch!(self.stream, kernels::copy_view::<T>(copy.view(self.view.shape())?, self.view))
    }
}

/// Temporary memory that is zero at each run.
#[track_caller]
pub fn zeros<T: Plain>(stream: &Stream, len: usize) -> Result<DeviceBuffer<T>> {
    let mut buffer = stream.alloc_scratch(len)?;
    stream.zero(&mut buffer)?;
    Ok(buffer)
}

/// The place for a single result.
#[track_caller]
pub fn single<'a, T: Plain>(
    what: &str,
    place: impl Into<SliceMut<'a, T>>,
) -> Result<SliceMut<'a, T>> {
    let place = place.into();
    require_len(what, place.len(), 1).map(|()| place)
}

#[track_caller]
fn require_len(what: &str, len: usize, wanted: usize) -> Result<()> {
    if len == wanted {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} has {len} elements, and needs {wanted}")))
}

fn squeezed(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&length| length != 1).collect()
}
