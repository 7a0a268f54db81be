//! How `launch!` ties each argument to its parameter.
//!
//! A host reference is `Copy`, yet must never be passed as it is. So references and pointers have
//! inherent `bind` methods, which rule out [`ByValue`](super::arg::ByValue), and which the compiler
//! prefers to the trait's.

#![allow(missing_docs, reason = "only `launch!` names these")]

use std::marker::PhantomData;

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
}

/// An argument as the caller wrote it.
pub struct Given<A>(pub A);

pub trait Bind<A> {
    fn bind<P, Via>(self, _: &Param<P>) -> Bound<A>
    where
        A: Arg<P, Via>;
}

impl<A> Bind<A> for Given<A> {
    #[inline]
    fn bind<P, Via>(self, _: &Param<P>) -> Bound<A>
    where
        A: Arg<P, Via>,
    {
        Bound { argument: self.0, encode: A::encode }
    }
}

macro_rules! never_by_value {
    ($([$($lifetime:lifetime)?] $pointer:ty),*) => {$(
        impl<$($lifetime,)? T: ?Sized> Given<$pointer> {
            #[inline]
            pub fn bind<P>(self, param: &Param<P>) -> Bound<$pointer>
            where
                $pointer: Arg<P>,
            {
                Bind::bind::<P, ()>(self, param)
            }
        }
    )*};
}

never_by_value!(['a] &'a T, [] *const T, [] *mut T);

/// An argument, tied to its parameter. It has no bounds, so a wrong argument is reported once.
pub struct Bound<A> {
    argument: A,
    encode: for<'a> fn(&'a A) -> Encoded<'a>,
}

impl<A> Bound<A> {
    #[inline]
    pub fn encode(&self) -> Encoded<'_> {
        (self.encode)(&self.argument)
    }
}
