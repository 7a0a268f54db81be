//! Typed launches.

use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cust::sys;

use crate::error::{Check, ErrorKind, Fallible, Result, require};
use crate::kernel::arg::{Encoded, MOST_PARAMS};
use crate::kernel::{Dim, Shape, forms, safe, threads};
use crate::module::Function;
use crate::stream::{Stream, Work};
use crate::traffic::Traffic;

/// Queues a kernel.
///
/// | Form | Launches |
/// |---|---|
/// | `launch!(stream, saxpy(2.0, &x, &mut y))` | A safe kernel, with enough threads for all its work. If it cannot tell how many that is, it fails. |
/// | `launch!(stream, count(&x, &mut bins), threads = n)` | A safe kernel, with `n` or `(x, y)` threads rounded up to whole blocks |
/// | `unsafe { launch!(stream, shape, vector_add(&a, &b, &mut c)) }` | Any kernel, in a [`Shape`] |
///
/// An `unsafe fn` kernel that takes an `Out` or a `Block` has the first two forms too, in an `unsafe` block.
///
/// The compiler checks the arguments against the kernel's Rust signature; [`Arg`](crate::kernel::Arg)
/// lists what goes with what. The first launch from each place also checks that signature against
/// the loaded PTX. Later ones allocate nothing and look nothing up by name.
///
/// # Safety
/// With a shape, the launch meets the kernel's own conditions. The kernel stays inside the buffers
/// that it is given, writes only those passed mutably, and writes only valid values. It reads no
/// unwritten element, and leaves none in an output that is read later: where it might, call
/// [`zero_unwritten`](Stream::zero_unwritten) first. cust's own buffers are not tracked: until the
/// kernel has run, they stay alive and nothing else writes them. The kernel follows no host address
/// that is inside a value or an element.
#[macro_export]
macro_rules! launch {
    (@path $stream:expr, $how:tt, $kernel:tt, ($($args:tt)*) $(,)?) => {
        $crate::launch!(@args $stream, $how, $kernel, $($args)*)
    };
    (@path $stream:expr, [safe], $kernel:tt, ($($args:tt)*), threads = $threads:expr $(,)?) => {
        $crate::launch!(@args $stream, [safe $threads], $kernel, $($args)*)
    };
    // Generic arguments are taken a token at a time, up to the `>` before the call's own.
    (@path $stream:expr, $how:tt, [$($kernel:tt)+], $next:tt $($rest:tt)+) => {
        $crate::launch!(@path $stream, $how, [$($kernel)+ $next], $($rest)+)
    };
    (@args $stream:expr, $how:tt, $kernel:tt, $($arg:expr),* $(,)?) => {
        $crate::launch!(@name $stream, $how, $kernel, [], $($arg,)*)
    };
    // Each step of the recursion makes a new `param`.
    (@name $stream:expr, $how:tt, $kernel:tt, [$($done:tt)*], $next:expr, $($rest:expr,)*) => {
        $crate::launch!(@name $stream, $how, $kernel, [$($done)* (param $next)], $($rest,)*)
    };
    (@name $stream:expr, $how:tt, [$($kernel:tt)+], [$(($param:ident $arg:expr))*],) => {{
        let kernel = $($kernel)+;
        $(let $param = $crate::kernel::Param::NEW;)*
        if false {
            kernel($($param.value()),*);
        }
        let site = {
            static SITE: $crate::kernel::Site = $crate::kernel::Site::new();
            &SITE
        };
        let path = ::std::any::type_name_of_val(&kernel);
        $crate::launch!(@call $stream, $how, site, path, [$($param.bind($arg).infer().encode()),*])
    }};
    (@call $stream:expr, [shape $shape:expr], $site:ident, $path:ident, $args:expr) => {
        (&$stream).launch_encoded($site, $path, $shape, &$args)
    };
    (@call $stream:expr, [safe $($threads:expr)?], $site:ident, $path:ident, $args:expr) => {
        match (&$stream, None$(.or(Some($crate::kernel::Dim::from($threads))))?, &$args) {
            // SAFETY: `site` is used here alone, with these types.
            (stream, threads, args) => unsafe { stream.launch_safe($site, $path, threads, args) },
        }
    };
    ($stream:expr, $($kernel:ident)::+ ($($args:tt)*) $(, threads = $threads:expr)? $(,)?) => {
        $crate::launch!(@path $stream, [safe], [$($kernel)::+], ($($args)*) $(, threads = $threads)?)
    };
    ($stream:expr, $shape:expr, $($kernel:ident)::+ ($($args:tt)*) $(,)?) => {
        $crate::launch!(@path $stream, [shape $shape], [$($kernel)::+], ($($args)*))
    };
    ($stream:expr, $shape:expr, $($kernel:ident)::+ ::<$($rest:tt)+) => {
        $crate::launch!(@path $stream, [shape $shape], [$($kernel)::+ ::<], $($rest)+)
    };
    ($stream:expr, $($kernel:ident)::+ ::<$($rest:tt)+) => {
        $crate::launch!(@path $stream, [safe], [$($kernel)::+ ::<], $($rest)+)
    };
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
            shape.check(device.properties())?;
            self.require_reachable(args.iter().filter_map(Encoded::touch))?;
            if shape.is_empty() {
                return Ok(());
            }
            let function = device.function_at(site.number(), path, args)?;
            safe::check_axes(&function, args)?;
            self.queue_kernel(&function, shape, args)
        })
    }

    /// # Safety
    /// `site` is used with no other parameter types for this `path`. [`launch!`] sees to that.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn launch_safe<const N: usize>(
        &self,
        site: &Site,
        path: &'static str,
        threads: Option<Dim>,
        args: &[Encoded<'_>; N],
    ) -> Result<()> {
        let (device, caller) = (self.device(), Location::caller());
        device.run(|| {
            let function = device.function_at(site.number(), path, args)?;
            safe::check_arguments(&function, args)?;
            // First, since shapes that differ are the likelier cause of anything else.
            safe::check_axes(&function, args)?;
            let limits = device.properties();
            let shape = threads::shape(&function, args, threads, limits)?;
            let is_split = !shape.fits(limits)
                && forms::can_split(&function, args, shape.grid[0] > limits.max_grid[0]);
            if is_split { Shape { grid: [1; 3], ..shape } } else { shape }.check(limits)?;
            self.require_reachable(args.iter().filter_map(Encoded::touch))?;
            for (number, arg) in (1..).zip(args) {
                let Some((span, writes)) = arg.contents() else { continue };
                // Nothing need have written the gaps between a view's elements.
                if !writes && arg.layout().is_none_or(|it| it.elements() == span.len) {
                    let what = format_args!("parameter {number} of kernel `{}`", function.name);
                    self.note_unwritten(span, what, caller);
                }
                self.queue_zeroing(span)?;
            }
            self.queue_kernel(&function, shape, args)
        })
    }

    /// `function` has been checked against `args`, and `shape` against the device.
    #[inline]
    fn queue_kernel<const N: usize>(
        &self,
        function: &Function,
        shape: Shape,
        args: &[Encoded<'_>; N],
    ) -> Fallible {
        for (index, arg) in args.iter().enumerate() {
            if let Some(flaw) = arg.flaw(function.signature.safe.is_some()) {
                return Err(refusal(function.name, index, arg, flaw));
            }
        }
        if shape.is_empty() {
            return Ok(());
        }
        let (limits, threads) = (self.device().properties(), shape.block.iter().product());
        safe::check_shape(function, args, &shape)?;
        let form = forms::choose(function, args, &shape, limits);
        let shared = shape.shared_bytes.saturating_add(function.signature.tile_bytes);
        form.admit(function.name, threads, shared, limits)?;
        if shape.cooperative {
            let each = form.blocks_per_multiprocessor(threads, shared)?;
            let most = each * limits.multiprocessors;
            let blocks = shape.grid.into_iter().fold(1, usize::saturating_mul);
            require!(
                blocks <= most,
                "a cooperative grid has {blocks} blocks, and the device holds {most} such \
                 blocks of kernel `{}` at a time",
                function.name
            );
        }

        let ([bx, by, bz], raw, shared) = (shape.block.map(|n| n as u32), form.raw, shared as u32);
        forms::parts(shape.grid, limits.max_grid).try_for_each(|(part, [gx, gy, gz])| {
            let mut pointers = [[std::ptr::null(); MOST_PARAMS]; N];
            let pointers = pointers.as_flattened_mut();
            let params = args.iter().flat_map(|it| it.params(&part));
            params.enumerate().for_each(|(index, (start, _))| pointers[index] = start);
            let traffic = Traffic { launches: 1, ..Traffic::default() };
            let work = Work { traffic, kernels: &[function.name] };
            self.submit(work, args.iter().filter_map(Encoded::touch), |stream| {
                let (params, extra) = (pointers.as_mut_ptr().cast(), std::ptr::null_mut());
                // SAFETY: each pointer leads to a value of the size that the PTX declares, and the
                // ledger keeps the buffers until the kernel has run. The rest is the promise of the
                // kernel, if it is safe, or else of the caller.
                unsafe {
                    match shape.cooperative {
                        true => sys::cuLaunchCooperativeKernel(
                            raw, gx, gy, gz, bx, by, bz, shared, stream, params,
                        ),
                        false => sys::cuLaunchKernel(
                            raw, gx, gy, gz, bx, by, bz, shared, stream, params, extra,
                        ),
                    }
                }
                .check()
            })
        })
    }
}

#[cold]
fn refusal(kernel: &str, index: usize, arg: &Encoded<'_>, flaw: &str) -> ErrorKind {
    let (number, parameter) = (index + 1, (arg.describe)().name);
    ErrorKind::Invalid(format!(
        "parameter {number} of kernel `{kernel}` is a `{parameter}`, and the buffer {flaw}"
    ))
}
