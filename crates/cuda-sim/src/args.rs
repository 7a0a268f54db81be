//! Turns a C caller's raw arguments into values that the rest of the crate can use safely.

use std::ffi::{CStr, c_char};
use std::ptr::{self, NonNull};

use driver_api::codes::CUDA_ERROR_INVALID_VALUE;

use crate::handle::Handle;

/// A value, or the driver code to return.
pub(crate) type Status<T = ()> = Result<T, u32>;

pub(crate) fn fail_if(condition: bool, code: u32) -> Status {
    if condition { Err(code) } else { Ok(()) }
}

/// `CUDA_ERROR_INVALID_VALUE` unless `condition` holds.
pub(crate) fn valid(condition: bool) -> Status {
    fail_if(!condition, CUDA_ERROR_INVALID_VALUE)
}

/// Checks some flags, or a value of an enumeration that counts from 0.
pub(crate) fn at_most<T: Default + PartialOrd>(last: T, value: T) -> Status {
    valid((T::default()..=last).contains(&value))
}

/// A parameter type of a function in `api`, made from the table's raw type `R`.
pub(crate) trait FromRaw<R>: Sized {
    /// # Safety
    /// A pointer is null or valid for what `Self` does with it, until the driver call returns.
    unsafe fn from_raw(raw: R) -> Status<Self>;
}

impl<T> FromRaw<T> for T {
    unsafe fn from_raw(raw: T) -> Status<T> {
        Ok(raw)
    }
}

impl<T> FromRaw<*mut T> for Handle {
    unsafe fn from_raw(raw: *mut T) -> Status<Self> {
        Ok(raw.into())
    }
}

impl<T> FromRaw<*const T> for &T {
    unsafe fn from_raw(raw: *const T) -> Status<Self> {
        // SAFETY: the caller's promise.
        unsafe { raw.as_ref() }.ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}

impl FromRaw<*const c_char> for &CStr {
    unsafe fn from_raw(raw: *const c_char) -> Status<Self> {
        valid(!raw.is_null())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(raw) })
    }
}

/// Where a call puts a result. Null is refused before the call has any effect.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> FromRaw<*mut T> for Out<T> {
    unsafe fn from_raw(raw: *mut T) -> Status<Self> {
        NonNull::new(raw).map(Self).ok_or(CUDA_ERROR_INVALID_VALUE)
    }
}

impl<T> FromRaw<*mut T> for Option<Out<T>> {
    unsafe fn from_raw(raw: *mut T) -> Status<Self> {
        Ok(NonNull::new(raw).map(Out))
    }
}

/// [`Out::set`], for a place whose type is yet to be inferred.
pub(crate) fn give<T>(out: Out<T>, value: T) -> Status {
    out.set(value)
}

impl<T> Out<T> {
    /// Always succeeds, so that it can end a function.
    pub fn set(&self, value: T) -> Status {
        // SAFETY: `from_raw`'s promise.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    /// # Safety
    /// The caller of the driver has put a value there.
    pub unsafe fn get(&self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0.read_unaligned() }
    }

    /// Sets a result that the caller may not have asked for.
    pub fn offer(out: Option<Self>, value: T) -> Status {
        out.map_or(Ok(()), |out| out.set(value))
    }

    /// # Safety
    /// The place is the first of `values.len()`.
    pub unsafe fn set_all(&self, values: &[T])
    where
        T: Copy,
    {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy(values.as_ptr(), self.0.as_ptr(), values.len()) };
    }
}

impl Out<c_char> {
    /// Writes as much of `text` as fits before a NUL, and returns how much that was.
    ///
    /// # Safety
    /// The place has room for `room` bytes.
    pub unsafe fn set_text(&self, text: &str, room: usize) -> usize {
        let Some(most) = room.checked_sub(1) else { return 0 };
        let bytes: Vec<_> = text.bytes().take(most).chain([0]).map(|byte| byte as c_char).collect();
        // SAFETY: there are at most `room` bytes.
        unsafe { self.set_all(&bytes) };
        bytes.len() - 1
    }
}

/// A C array, which may be null if it is empty.
///
/// # Safety
/// `start` is null or points at `count` values.
pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize) -> Status<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    valid(!start.is_null())?;
    // SAFETY: the caller's promise.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}
