//! Launch shapes, the types of arguments, and questions about a loaded kernel.
//!
//! A safe kernel needs nothing from here: [`launch!`](crate::launch) works out its shape. A raw kernel
//! takes a [`Shape`]. [`Arg`] lists what may be passed for each parameter, and
//! [`Device::kernel`](crate::Device::kernel) gives a kernel's registers and [`Occupancy`].

pub(crate) mod arg;
mod atomic;
mod bare;
mod bind;
mod forms;
mod launch;
mod load;
mod lookup;
mod occupancy;
mod outputs;
mod safe;
mod shape;
mod statics;
mod threads;

pub use arg::{Arg, Untyped};
pub(crate) use arg::{Region, Special, memory_args};
pub use atomic::Atomic;
pub use occupancy::{Kernel, Occupancy};
pub use shape::{Dim, Shape};
#[doc(hidden)]
pub use {bind::Param, launch::Site, statics::Static};
