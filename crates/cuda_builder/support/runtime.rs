//! The runtime functions that compiled Rust calls, and the report of a panic.

use core::fmt::{self, Write};
use core::panic::PanicInfo;

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, len: usize) -> i32 {
    for i in 0..len {
        // SAFETY: the caller passes `len` bytes on each side.
        let (a, b) = unsafe { (*a.add(i), *b.add(i)) };
        if a != b {
            return i32::from(a) - i32::from(b);
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    // SAFETY: the caller passes a string that ends in NUL.
    (0..).take_while(|&i| unsafe { *text.add(i) } != 0).count()
}

/// `x as u128`, from two 64-bit conversions. Each step is exact.
#[unsafe(export_name = "__cuda_builder.fptoui.sat.i128.f64")]
fn f64_to_u128(x: f64) -> u128 {
    const TWO_TO_64: f64 = 2.0 * (1_u64 << 63) as f64;
    let high = (x * (1.0 / TWO_TO_64)) as u64;
    let low = if high == u64::MAX { u64::MAX } else { (x - high as f64 * TWO_TO_64) as u64 };
    u128::from(high) << 64 | u128::from(low)
}

#[unsafe(export_name = "__cuda_builder.fptosi.sat.i128.f64")]
fn f64_to_i128(x: f64) -> i128 {
    let size = f64_to_u128(x.abs());
    if x < 0.0 { 0_i128.saturating_sub_unsigned(size) } else { 0_i128.saturating_add_unsigned(size) }
}

#[unsafe(export_name = "__cuda_builder.fptoui.sat.i128.f32")]
fn f32_to_u128(x: f32) -> u128 {
    f64_to_u128(x.into())
}

#[unsafe(export_name = "__cuda_builder.fptosi.sat.i128.f32")]
fn f32_to_i128(x: f32) -> i128 {
    f64_to_i128(x.into())
}

/// A C string that cuts off what does not fit. A panic may mean that the heap is full.
struct Message {
    bytes: [u8; 256],
    len: usize,
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let last = self.bytes.len() - 1;
        for (slot, byte) in self.bytes[..last].iter_mut().skip(self.len).zip(text.bytes()) {
            *slot = byte;
            self.len += 1;
        }
        Ok(())
    }
}

/// Reached only with panic messages on. Otherwise rustc makes each panic a `trap`.
#[unsafe(no_mangle)]
extern "C" fn __cuda_builder_panic(info: &PanicInfo) -> ! {
    let mut message = Message { bytes: [0; 256], len: 0 };
    let _ = write!(message, "{}", info.message());
    let (file, line) = info.location().map_or((c"", 0), |at| (at.file_as_c_str(), at.line()));
    // SAFETY: all three strings end in NUL.
    unsafe {
        cuda_std::io::__assertfail(
            message.bytes.as_ptr(),
            file.as_ptr().cast(),
            line,
            c"kernel".as_ptr().cast(),
            1,
        );
    }
    core::intrinsics::abort()
}
