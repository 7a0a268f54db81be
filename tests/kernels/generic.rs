//! Each listed instance of a generic kernel runs, and any other is refused by name.

use fixture_kernels::generic::*;
use gpu::{Plain, Result, Shape, launch};

use crate::fixture::{Gpu, run};

/// One call site for many instances.
fn mapped<T: Plain, U: Plain>(gpu: &Gpu, x: &[T], f: impl Fn(T) -> U + Copy) -> Result<Vec<U>> {
    let mut out = gpu.device.alloc::<U>(x.len())?;
    launch!(gpu.stream, map(&gpu.put(x), &mut out, f))?;
    gpu.stream.to_vec(&out)
}

#[test]
fn closures_bring_their_captures() {
    let gpu = Gpu::with("generic");
    assert_eq!(mapped(&gpu, &[1.0, 2.5], affine(2, 0.25)).unwrap(), [2.25, 5.25]);
    assert_eq!(mapped(&gpu, &[1.0, 2.5], affine(4, -1.0)).unwrap(), [3.0, 9.0]);
    assert_eq!(mapped(&gpu, &[8, 20], halve()).unwrap(), [4, 10]);
    assert_eq!(mapped(&gpu, &[8, 20], twice(halve())).unwrap(), [2, 5]);
    assert_eq!(mapped(&gpu, &[-8, 20], i32::abs).unwrap(), [8, 20]);
}

#[test]
fn each_instance_has_its_own_types_and_shared_memory() {
    let gpu = Gpu::with("generic");
    let (mut narrow, mut pairs) = (gpu.put(&[1_u16, 2, 3]), gpu.put(&[(0.5_f64, 1_u8), (1.5, 2)]));
    run!(gpu, Shape::new(1, 3), reverse::<u16, 3>(&mut narrow));
    run!(gpu, Shape::new(1, 2), reverse::<(f64, u8), { 1 + 1 }>(&mut pairs));
    assert_eq!((gpu.get(&narrow), gpu.get(&pairs)), (vec![3, 2, 1], vec![(1.5, 2), (0.5, 1)]));
}

#[test]
fn an_instance_that_was_not_compiled_is_named() {
    let gpu = Gpu::with("generic");
    let errors = [mapped(&gpu, &[1], i64::abs), mapped(&gpu, &[1_i64], |x| x + 1)];
    for error in errors.map(|result| result.unwrap_err().to_string()) {
        assert!(error.contains("no kernel `fixture_kernels::generic::map<i64, i64, "), "{error}");
        assert!(error.contains("`instances!`"), "{error}");
    }
}
