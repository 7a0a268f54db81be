//! ndarray's arrays, to the device and back. On the device, the last index varies fastest.

use ::ndarray::{Array, ArrayRef, Dim, Dimension, IntoDimension};

use crate::Plain;
use crate::error::{Error, Result};
use crate::memory::{DeviceBuffer, Slice, View};
use crate::stream::{Stream, room_for};

impl Stream {
    /// As [`to_device`](Self::to_device), for an array or a view. One that is not in row-major
    /// order, such as a transpose, is put in that order first.
    #[track_caller]
    pub fn array_to_device<T: Plain, D: Dimension>(
        &self,
        array: &ArrayRef<T, D>,
    ) -> Result<DeviceBuffer<T>> {
        if let Some(values) = array.as_slice() {
            return self.to_device(values);
        }
        let mut values = self.device().run(|| room_for(array.len()))?;
        values.extend(array.iter().copied());
        self.to_device(&values)
    }

    /// As [`to_vec`](Self::to_vec), into an array of the given shape.
    #[track_caller]
    pub fn to_array<'a, T: Copy + 'a, S: IntoDimension>(
        &self,
        from: impl Into<Slice<'a, T>>,
        shape: S,
    ) -> Result<Array<T, S::Dim>> {
        let (from, shape) = (from.into(), shape.into_dimension());
        let misfit = Error::invalid(format!(
            "{} elements do not make an array of shape {:?}",
            from.len(),
            shape.slice()
        ));
        if shape.size_checked() != Some(from.len()) {
            return Err(misfit);
        }
        Array::from_shape_vec(shape, self.to_vec(from)?).map_err(|_| misfit)
    }

    /// As [`view_to_vec`](Self::view_to_vec), into an array of the view's shape.
    #[track_caller]
    pub fn view_to_array<T: Copy, const N: usize>(
        &self,
        view: View<'_, T, N>,
    ) -> Result<Array<T, Dim<[usize; N]>>>
    where
        Dim<[usize; N]>: Dimension,
        [usize; N]: IntoDimension<Dim = Dim<[usize; N]>>,
    {
        let array = Array::from_shape_vec(view.shape(), self.view_to_vec(view)?);
        array.map_err(|error| Error::invalid(error.to_string()))
    }
}
