//! What a launch takes for each kind of parameter, and the check of types against the PTX.

use std::sync::atomic::{AtomicI64, AtomicU32};

use cuda_std::atomic::AtomicF32;
use gpu::kernel::Untyped;
use gpu::{Shape, launch};

use crate::support::{Test, assert_refused, device_and_stream, everywhere, module};

/// A kernel in which each thread adds `step` to the value at its first parameter.
fn adder(name: &str, more_params: &str, ty: &str, step: &str) -> String {
    format!(
        ".visible .entry {name}(.param .u64 at{more_params}) {{
            .reg .b64 %at;
            ld.param.u64 %at, [at];
            red.add.{ty} [%at], {step};
            ret;
        }}\n"
    )
}

#[repr(C)]
struct Counters {
    _first: AtomicU32,
    _second: AtomicU32,
}

// These give only the signatures.
unsafe fn by_reference(_: &AtomicU32) {}
unsafe fn by_slice(_: &[AtomicU32]) {}
unsafe fn by_pointer(_: *mut AtomicI64) {}
unsafe fn by_array(_: &[AtomicU32; 2]) {}
unsafe fn of_float(_: &AtomicF32) {}
unsafe fn of_struct(_: &Counters) {}
unsafe fn of_plain(_: &u32) {}

fn adders() -> String {
    let words = ["by_reference", "by_array", "of_struct", "of_plain"];
    let mut text = words.map(|name| adder(name, "", "u32", "1")).concat();
    text += &adder("by_slice", ", .param .u64 len", "u32", "1");
    text += &adder("by_pointer", "", "u64", "1");
    module(&(text + &adder("of_float", "", "f32", "0f3F000000")))
}

#[test]
fn atomic_parameters_take_plain_buffers_and_are_ordered_as_writes() -> Test {
    everywhere(4, |device| {
        device.load(&adders())?;
        let (s, other, ten) = (device.stream()?, device.stream()?, Shape::new(2, 5));
        let (mut words, mut pair) = (s.to_device(&[0_u32; 2])?, s.to_device(&[[0_u32; 2]])?);
        let (mut wide, mut float) = (s.to_device(&[-1_i64])?, s.to_device(&[0.0_f32])?);
        // SAFETY: each kernel adds to the first value that it is given.
        unsafe {
            launch!(s, ten, by_reference(&mut words))?;
            launch!(s, ten, by_slice(words.slice_mut(1..)?))?;
            launch!(s, ten, of_struct(Untyped::from(&mut words)))?;
            launch!(s, ten, by_array(&mut pair))?;
            launch!(s, ten, by_pointer(&mut wide))?;
            launch!(s, ten, of_float(&mut float))?;
        }
        assert_eq!(other.to_vec(&words)?, [20, 10]);
        assert_eq!(other.to_vec(&pair)?, [[10, 0]]);
        assert_eq!((other.to_vec(&wide)?, other.to_vec(&float)?), (vec![9], vec![5.0]));
        Ok(())
    })
}

#[test]
fn a_reference_needs_a_whole_aligned_value() -> Test {
    let ((device, s), one) = (device_and_stream(), Shape::new(1, 1));
    device.load(&adders())?;
    let (mut words, mut bytes) = (s.to_device(&[0_u32; 2])?, s.to_device(&[0_u8; 12])?);
    // SAFETY: none of these is launched.
    unsafe {
        let empty = launch!(s, one, of_plain(words.slice(..0)?));
        assert_refused(empty, &["parameter 1 of kernel `of_plain` is a `&u32`", "no value"]);
        assert_refused(launch!(s, one, by_reference(words.slice_mut(1..1)?)), &["no value"]);
        let short = Untyped::from(words.slice_mut(1..)?);
        assert_refused(launch!(s, one, of_struct(short)), &["no value"]);
        let odd = Untyped::from(bytes.slice_mut(1..)?);
        assert_refused(launch!(s, one, of_struct(odd)), &["not aligned"]);
    }
    assert_eq!(device.traffic().launches, 0);
    Ok(())
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Range<T>(T, T);

unsafe fn typed(_: &[f32], _: Range<u32>, _: &AtomicU32) {}

/// Launches `typed` from PTX in which one parameter has the given comment.
fn launch_with_comment(comment: &str) -> gpu::Result<()> {
    let params = ".param .u64 a, .param .u64 n, .param .align 4 .b8 b[8], .param .u64 c";
    let (device, s) = device_and_stream();
    let kernel = format!(".visible .entry typed({params}) {{ ret; }}");
    device.load(&module(&format!("// .signature typed {comment}\r\n{kernel}")))?;
    let (values, mut count) = (s.to_device(&[1.0])?, s.to_device(&[0])?);
    // SAFETY: the kernel does nothing.
    unsafe { launch!(s, Shape::new(1, 1), typed(&values, Range(0, 1), &mut count)) }
}

#[test]
fn the_first_launch_compares_types_with_the_ptx() {
    for (comment, parts) in [
        ("0 16 8 8 8 &[f64]", ["parameter 1", "`&[f64]` (elements of 8 bytes", "`&[f32]`"]),
        ("0 16 8 4 4 &[u32]", ["kernel `typed`", "`&[u32]`", "feature"]),
        ("1 8 4 0 0 kernels::Range<i32>", ["parameter 2", "Range<i32>", "Range<u32>"]),
        ("1 8 8 0 0 kernels::Range<u32>", ["parameter 2", "aligned to 8", "aligned to 4"]),
        ("2 8 8 4 4 &core::sync::atomic::AtomicI32", ["parameter 3", "in the PTX", "on the host"]),
    ] {
        assert_refused(launch_with_comment(comment), &parts);
    }
}

#[test]
fn other_spellings_of_a_type_raise_no_alarm() -> Test {
    for comment in [
        "0 16 8 4 4 &[f32]",
        "0 16 8 4 4 &'static [f32]",
        "1 8 4 0 0 kernels::sse2::Range<'_, u32>",
        "2 8 8 4 4 &core::sync::atomic::AtomicU32",
        "2 8 8 4 4 &core::sync::atomic::Atomic<u32>",
        "in some other format",
    ] {
        launch_with_comment(comment)?;
    }
    Ok(())
}
