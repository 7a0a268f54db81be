//! Launches with nothing around them: what `host bench` compares `launch!` with.

use std::ffi::c_void;

use cust::sys;

use crate::error::{Check, Result};
use crate::kernel::{Kernel, Shape};
use crate::stream::Stream;
use crate::traffic::Traffic;

impl Kernel {
    /// Calls `cuLaunchKernel` so many times, with no check and no tracking. They are only counted.
    ///
    /// # Safety
    /// As for [`launch!`](crate::launch). Besides, `words` are exactly the PTX's parameters, and
    /// the caller waits for the stream before anything else uses or frees the memory.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn launch_bare<const N: usize>(
        &self,
        stream: &Stream,
        shape: Shape,
        words: &[u64; N],
        times: u32,
    ) -> Result<()> {
        let mut params =
            words.each_ref().map(|it| std::ptr::from_ref(it).cast_mut().cast::<c_void>());
        let (params, extra) = (params.as_mut_ptr(), std::ptr::null_mut());
        let ([gx, gy, gz], [bx, by, bz]) =
            (shape.grid.map(|n| n as u32), shape.block.map(|n| n as u32));
        let (raw, shared, queue) =
            (self.function.general.raw, shape.shared_bytes as u32, stream.as_raw());
        stream.device().run(|| {
            for _ in 0..times {
                // SAFETY: the caller's promise.
                unsafe {
                    sys::cuLaunchKernel(raw, gx, gy, gz, bx, by, bz, shared, queue, params, extra)
                }
                .check()?;
            }
            stream.device().count_traffic(Traffic { launches: times.into(), ..Traffic::default() });
            Ok(())
        })
    }
}
