//! Kernels with type and const parameters, and closures.

use cuda_std::thread;
use gpu_kernel::{Out, Plain, instances, kernel, shared, uses};

#[kernel]
pub fn map<T, U: Plain, F>(x: &[T], y: Out<U>, map: F)
where
    T: Plain,
    F: Fn(T) -> U + Copy,
{
    if let Some((i, y)) = y.mine() {
        *y = map(x[i]);
    }
}

pub fn affine(a: u8, b: f64) -> impl Fn(f32) -> f64 + Copy {
    move |x| f64::from(a) * f64::from(x) + b
}

pub fn halve() -> impl Fn(u32) -> u32 + Copy {
    |x| x / 2
}

pub fn twice<T>(f: impl Fn(T) -> T + Copy) -> impl Fn(T) -> T + Copy {
    move |x| f(f(x))
}

/// Reverses `N` values in one block.
#[kernel]
pub unsafe fn reverse<T: Copy, const N: usize>(values: *mut T) {
    let (tile, t) = (shared::<[T; N], 0>().cast::<T>(), thread::thread_idx_x() as usize);
    *tile.add(t) = *values.add(t);
    thread::sync_threads();
    *values.add(t) = *tile.add(N - 1 - t);
}

fn reversals<T: Copy>() {
    uses! { reverse::<T, 3>(_); reverse::<(T, u8), 2>(_) }
}

instances! {
    map(_, _, affine(_, _));
    map(_, _, halve());
    map(_, _, twice(halve()));
    map(_, _, i32::abs);
    reversals::<u16>();
    reversals::<f64>();
}
