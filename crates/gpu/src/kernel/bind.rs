//! How `launch!` ties each argument to its parameter.
//!
//! Two steps depend on an argument's type. For each, some types have a method of their own, which the
//! compiler prefers to the one behind `Deref`. `infer` gives the parameter's type to a value that has
//! none yet, as from `parse`. `encode` refuses a host reference or pointer, although it is `Copy`.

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
    pub fn bind<A: Arg<P, Via>, Via>(&self, argument: A) -> Given<A, P, Via> {
        Given(Bound(Argument { argument, encode: A::encode }, PhantomData), PhantomData)
    }
}

pub struct Given<A, P, Via>(Bound<A, Via>, PhantomData<P>);

/// `Default` keeps a `&Buffer` from being taken for the `&T` of a generic kernel.
impl<T: Default, Via> Given<T, T, Via> {
    #[inline]
    pub fn infer(&self) -> &Bound<T, Via> {
        &self.0
    }
}

impl<A, Via> Bound<A, Via> {
    #[inline]
    pub fn infer(&self) -> &Self {
        self
    }
}

impl<A, P, Via> Deref for Given<A, P, Via> {
    type Target = Bound<A, Via>;

    #[inline]
    fn deref(&self) -> &Bound<A, Via> {
        &self.0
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
    message = "a kernel cannot take this `{Self}`: its references and pointers must come from buffers",
    label = "an argument of this launch has that type",
    note = "a kernel cannot reach ordinary host memory: copy it with `stream.to_device(..)`, and pass that buffer"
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
