//! Downloads that async code can await.
//!
//! Only a copy into pinned memory returns at once, and freeing such memory waits for the whole
//! device. So a download goes through a pinned block that its `Device` keeps for the next one.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use crate::device::Device;
use crate::driver::{Block, Signal};
use crate::error::{Error, Fallible, Result};
use crate::memory::{Kind, Slice, Span, allocate};
use crate::stream::copy::room_for;
use crate::stream::{Done, Event, Stream};

/// A future of a buffer's elements, as they are once the work before it has run. It borrows
/// nothing, and dropping it does not block.
#[derive(Debug)]
#[must_use = "the values are lost unless this is awaited"]
pub struct Download<T> {
    done: Done,
    device: Device,
    /// `None` if there is nothing to copy, or the download could not start.
    block: Option<Block>,
    len: usize,
    marker: PhantomData<fn() -> T>,
}

impl Stream {
    /// As [`to_vec`](Self::to_vec), to be awaited. The copy is queued now.
    #[track_caller]
    pub fn to_vec_async<'a, T: Copy + 'a>(&self, from: impl Into<Slice<'a, T>>) -> Download<T> {
        let (from, device, mut block) = (from.into().span, self.device().clone(), None);
        let done = Done::start(&device, || self.start_download(from, &mut block));
        Download { done, device, block, len: from.len, marker: PhantomData }
    }

    fn start_download(
        &self,
        from: Span<'_>,
        block: &mut Option<Block>,
    ) -> Fallible<(Event, Arc<Signal>)> {
        self.require_not_capturing("a download")?;
        self.require_reachable([from.touch(false)])?;
        if from.len == 0 {
            return self.signal();
        }
        let pin = |size| allocate(self.device(), &Kind::Pinned, size);
        let block = block.insert(self.device().shared().staging.take(from.size, pin)?);
        // SAFETY: the block has room, and is neither reused nor freed until the copy is over.
        unsafe { self.queue_host_copy(from, false, block.address) }?;
        let started =
            self.signal().inspect_err(|_| _ = self.device().context().finish(self.id()))?;
        block.filled = Some(Arc::clone(&started.1));
        Ok(started)
    }
}

impl<T: Copy> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(Pin::new(&mut self.done).poll(context))?;
        let mut values =
            room_for::<T>(self.len).map_err(|kind| self.done.locate(Error::here(kind)))?;
        if let Some(block) = &self.block {
            // SAFETY: the copy has filled the block with `len` values, which the vector has room for.
            unsafe {
                values.as_mut_ptr().copy_from_nonoverlapping(block.address as *const T, self.len);
                values.set_len(self.len);
            }
        }
        Poll::Ready(Ok(values))
    }
}

impl<T> Drop for Download<T> {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.device.shared().staging.put(block);
        }
    }
}
