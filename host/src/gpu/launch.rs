//! Typed launches.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cust::sys;

use super::arg::Encoded;
use super::error::{Check, Result};
use super::ledger::Work;
use super::{Shape, Stream, Traffic};

/// Queues a kernel: `launch!(stream, shape, kernels_gpu::vector_add(&a, &b, &mut c))`.
///
/// The compiler checks the arguments against the kernel's Rust signature; [`Arg`](crate::gpu::Arg)
/// lists what goes with what. The first launch from each place also checks that signature against
/// the loaded PTX. Later ones allocate nothing and look nothing up by name.
///
/// # Safety
/// The launch meets the kernel's own conditions. The kernel stays inside the buffers that it is
/// given, writes only those passed mutably, and writes only valid values.
#[macro_export]
macro_rules! launch {
    ($stream:expr, $shape:expr, $($kernel:ident)::+ ($($arg:expr),* $(,)?) $(,)?) => {
        match (&$stream, $shape) {
            (stream, shape) => $crate::launch!(@bind stream, shape, [$($kernel)::+], [], $($arg,)*),
        }
    };
    // Each step of the recursion makes a new `arg`.
    (@bind $stream:ident, $shape:ident, $kernel:tt, [$($done:ident)*], $next:expr, $($rest:expr,)*) => {
        match $crate::gpu::Bound::new($next) {
            arg => $crate::launch!(@bind $stream, $shape, $kernel, [$($done)* arg], $($rest,)*),
        }
    };
    (@bind $stream:ident, $shape:ident, [$($kernel:tt)+], [$($arg:ident)*],) => {{
        if false {
            $($kernel)+($($arg.param()),*);
        }
        static SITE: $crate::gpu::Site = $crate::gpu::Site::new();
        let path = ::std::any::type_name_of_val(&$($kernel)+);
        $stream.launch_encoded(&SITE, path, $shape, &[$($arg.encode()),*])
    }};
}

/// One use of [`launch!`]. Its number is its place in each device's table of kernels.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Site(OnceLock<usize>);

impl Site {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    fn number(&self) -> usize {
        static SITES: AtomicUsize = AtomicUsize::new(0);
        *self.0.get_or_init(|| SITES.fetch_add(1, Ordering::Relaxed))
    }
}

impl Stream {
    /// # Safety
    /// As for [`launch!`], which is the way to call this.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn launch_encoded<const N: usize>(
        &self,
        site: &Site,
        path: &'static str,
        shape: Shape,
        args: &[Encoded<'_>; N],
    ) -> Result<()> {
        let device = self.device();
        device.run(|| {
            let threads = shape.check(device.properties())?;
            let touches = args.iter().filter_map(Encoded::touch);
            self.require_own(touches.clone())?;
            if shape.is_empty() {
                return Ok(());
            }
            let params = || args.iter().flat_map(Encoded::params);
            let mut pointers = [[std::ptr::null(); 2]; N];
            let pointers = pointers.as_flattened_mut();
            params().enumerate().for_each(|(index, (start, _))| pointers[index] = start);

            let mut ledger = device.ledger();
            let function =
                ledger.kernels.at(site.number(), path, params().map(|(_, size)| size))?;
            function.admit(threads, shape.shared_bytes, device.properties())?;
            let traffic = Traffic { launches: 1, ..Traffic::default() };
            let work = Work { traffic, kernels: &[function.name] };
            let ([gx, gy, gz], [bx, by, bz]) =
                (shape.grid.map(|n| n as u32), shape.block.map(|n| n as u32));
            ledger.submit(self.id(), work, touches, |stream| {
                let (raw, shared) = (function.raw, shape.shared_bytes as u32);
                let (params, extra) = (pointers.as_mut_ptr().cast(), std::ptr::null_mut());
                // SAFETY: each pointer leads to a value of the size that the PTX declares, and the
                // ledger keeps the buffers until the kernel has run. The rest is the caller's promise.
                unsafe {
                    sys::cuLaunchKernel(raw, gx, gy, gz, bx, by, bz, shared, stream, params, extra)
                }
                .check()
            })
        })
    }
}
