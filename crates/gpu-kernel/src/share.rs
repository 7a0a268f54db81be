//! The elements that one thread has of an output, where they are many and lie apart.

use core::marker::PhantomData;

use crate::address::element;

/// An iterator over a thread's elements of an [`Out`](crate::Out), each with its index. A kernel that
/// works in place goes over them first with [`iter`](Self::iter) or [`iter_mut`](Self::iter_mut).
#[derive(Debug)]
pub struct Share<'a, T, I> {
    /// The element of index 0, and the distance to the next.
    first: *mut T,
    stride: isize,
    indices: I,
    marker: PhantomData<&'a mut [T]>,
}

impl<T, I: Iterator<Item = usize> + Clone> Share<'_, T, I> {
    /// # Safety
    /// The indices differ, and each is of an element that only this thread has.
    #[inline(always)]
    pub(crate) unsafe fn new(first: *mut T, stride: isize, indices: I) -> Self {
        Self { first, stride, indices, marker: PhantomData }
    }

    /// Goes over the elements to read them, and leaves them for another pass.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let (first, stride) = (self.first, self.stride);
        // SAFETY: the element is this thread's, and nothing writes it while `self` is borrowed.
        self.indices.clone().map(move |i| (i, unsafe { &*element(first, i as isize * stride) }))
    }

    /// Goes over the elements to change them, and leaves them for another pass.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> Share<'_, T, I> {
        Share { indices: self.indices.clone(), marker: PhantomData, ..*self }
    }
}

impl<'a, T, I: Iterator<Item = usize>> Iterator for Share<'a, T, I> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let i = self.indices.next()?;
        // SAFETY: the element is this thread's, and its index does not come again.
        Some((i, unsafe { &mut *element(self.first, i as isize * self.stride) }))
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}
