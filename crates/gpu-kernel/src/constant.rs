//! Constant memory that the host sets.

use core::cell::UnsafeCell;
use core::ops::Deref;

use plain_data::Plain;

/// Declares a [`Constant`].
///
/// ```
/// gpu_kernel::constant! {
///     /// Set by `device.write_constant(&WEIGHTS, &[0.25, 0.5, 0.25])`.
///     pub static WEIGHTS: [f32; 3] = [0.0, 1.0, 0.0];
/// }
///
/// assert_eq!(WEIGHTS[1], 1.0);
/// ```
#[macro_export]
macro_rules! constant {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr;)*) => {$(
        $(#[$attribute])*
        #[cfg_attr(
            target_os = "cuda",
            unsafe(export_name = ::core::concat!(::core::module_path!(), "::", ::core::stringify!($name))),
            unsafe(link_section = ".constant")
        )]
        $visibility static $name: $crate::Constant<$type> = $crate::Constant::new(
            ::core::concat!(::core::module_path!(), "::", ::core::stringify!($name)),
            $value,
        );
    )*};
}

/// A value in constant memory, which kernels read as a `T`, and the host sets between launches.
/// The host's own copy keeps its first value.
#[derive(Debug)]
pub struct Constant<T> {
    /// A cell, so that the compiler does not take the first value for good.
    value: UnsafeCell<T>,
    #[cfg(not(target_os = "cuda"))]
    name: &'static str,
}

// SAFETY: nothing writes it while a kernel runs.
unsafe impl<T: Plain> Sync for Constant<T> {}

impl<T: Plain> Constant<T> {
    #[doc(hidden)]
    pub const fn new(name: &'static str, value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            #[cfg(not(target_os = "cuda"))]
            name,
        }
    }

    /// Its Rust path.
    #[cfg(not(target_os = "cuda"))]
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl<T: Plain> Deref for Constant<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: nothing writes it while a kernel runs.
        unsafe { &*self.value.get() }
    }
}
