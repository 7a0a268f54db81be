//! A view's elements, copied to the host.

use gpu_kernel::entry::Layout;

use crate::error::Result;
use crate::memory::{Slice, View};
use crate::stream::Stream;
use crate::stream::copy::room_for;

/// Copying so many bytes for nothing takes about as long as making one more copy.
const GAP: usize = 128 << 10;

impl Stream {
    /// As [`to_vec`](Self::to_vec), for a view. The last index varies fastest.
    #[track_caller]
    pub fn view_to_vec<T: Copy, const N: usize>(&self, view: View<'_, T, N>) -> Result<Vec<T>> {
        let mut values = self.device().run(|| room_for(view.len()))?;
        let places = Layout::row_major(view.layout.shape).map_or([0; 4], |it| it.strides);
        self.gather(
            view.with(0, view.layout),
            &mut values.spare_capacity_mut()[..view.len()],
            places,
        )?;
        // SAFETY: each index has had its place written.
        unsafe { values.set_len(view.len()) };
        Ok(values)
    }

    /// Puts each element in `to`, where `places` are the strides.
    #[track_caller]
    fn gather<T: Copy>(
        &self,
        view: View<'_, T, 4>,
        to: &mut [std::mem::MaybeUninit<T>],
        places: [isize; 4],
    ) -> Result<()> {
        let (Layout { shape, strides }, (first, span)) = (view.layout, view.memory());
        let apart = |&axis: &usize| if shape[axis] > 1 { strides[axis].unsigned_abs() } else { 0 };
        let axis = (0..4).max_by_key(apart).unwrap_or(0);
        if span.len.saturating_sub(view.len()) * size_of::<T>() > GAP.saturating_mul(shape[axis]) {
            for index in 0..shape[axis] {
                let part = view.slice_axis(axis, index..=index)?;
                self.gather(part, &mut to[index * places[axis] as usize..], places)?;
            }
            return Ok(());
        }
        let values = self.to_vec(Slice::<T>::new(span))?;
        let first = (first - span.address) as usize / size_of::<T>();
        for row in 0..if view.is_empty() { 0 } else { view.len() / shape[3] } {
            let index = [row / shape[2] / shape[1], row / shape[2] % shape[1], row % shape[2]];
            let start = |strides: [isize; 4]| {
                (0..3).map(|at| index[at] as isize * strides[at]).sum::<isize>()
            };
            let (from, row) = (start(strides), &mut to[start(places) as usize..][..shape[3]]);
            for (column, to) in (0..).zip(row) {
                to.write(values[first.strict_add_signed(from + column * strides[3])]);
            }
        }
        Ok(())
    }
}
