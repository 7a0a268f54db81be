//! How `launch!` ties each argument to its parameter.
//!
//! A host reference is `Copy`, yet must never be passed as it is. So a bound reference or pointer has
//! an `encode` of its own that rules this out, which the compiler prefers to the one behind `Deref`.

#![allow(missing_docs, reason = "only `launch!` names these")]

use std::marker::PhantomData;
use std::ops::Deref;

use crate::kernel::Arg;
use crate::kernel::arg::Encoded;

/// A kernel parameter, whose type `P` the compiler infers before it looks at the argument.
pub struct Param<P>(PhantomData<fn() -> P>);

impl<P> Param<P> {
    pub const NEW: Self = Self(PhantomData);

    /// Stands for the argument in a call of the kernel that is type-checked and never made.
    pub fn value(&self) -> P {
        unreachable!("kernels are not called on the host")
    }

    #[inline]
    pub fn bind<A: Arg<P, Via>, Via>(&self, argument: A) -> Bound<A, Via> {
        Bound(Argument { argument, encode: A::encode }, PhantomData)
    }
}

/// An argument, tied to its parameter. It has no bounds, so a wrong argument is reported once.
pub struct Bound<A, Via>(Argument<A>, PhantomData<Via>);

pub struct Argument<A> {
    argument: A,
    encode: for<'a> fn(&'a A) -> Encoded<'a>,
}

impl<A> Argument<A> {
    #[inline]
    pub fn encode(&self) -> Encoded<'_> {
        (self.encode)(&self.argument)
    }
}

impl<A, Via> Deref for Bound<A, Via> {
    type Target = Argument<A>;

    #[inline]
    fn deref(&self) -> &Argument<A> {
        &self.0
    }
}

/// An argument that is not passed [`ByValue`](super::arg::ByValue).
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`, which points to ordinary host memory",
    label = "an argument of this launch has that type",
    note = "copy the values with `stream.to_device(..)`, and pass that buffer"
)]
pub trait OnDevice<Via> {}

#[diagnostic::do_not_recommend]
impl<A> OnDevice<()> for A {}

macro_rules! never_by_value {
    ($([$($lifetime:lifetime)?] $pointer:ty),*) => {$(
        impl<$($lifetime,)? T: ?Sized, Via> Bound<$pointer, Via> {
            #[inline]
            pub fn encode(&self) -> Encoded<'_> where $pointer: OnDevice<Via> {
                self.0.encode()
            }
        }
    )*};
}

never_by_value!(['a] &'a T, [] *const T, [] *mut T);
