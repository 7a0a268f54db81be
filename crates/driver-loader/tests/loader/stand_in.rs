//! A stand-in `libcuda.so.1`, which the tests build with `rustc`. It is no module of theirs.

#![no_std]

use core::ffi::{c_char, c_int, c_uint, c_void};

#[link(name = "c")]
unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn atoi(text: *const c_char) -> c_int;
    fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}

fn setting(name: &core::ffi::CStr, default: c_int) -> c_int {
    let text = unsafe { getenv(name.as_ptr()) };
    if text.is_null() { default } else { unsafe { atoi(text) } }
}

#[cfg(not(no_init))]
#[unsafe(no_mangle)]
extern "C" fn cuInit(_: c_uint) -> c_int {
    setting(c"STAND_IN_INIT", 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut c_int) -> c_int {
    *count = setting(c"STAND_IN_DEVICES", 7);
    setting(c"STAND_IN_COUNT", 0)
}

/// Returns its flags as its status.
#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(_: *mut c_void, flags: c_uint) -> c_uint {
    flags
}

/// Writes its first ten arguments through the last.
#[unsafe(no_mangle)]
extern "C" fn cuLaunchKernel(
    function: usize,
    gx: c_uint,
    gy: c_uint,
    gz: c_uint,
    bx: c_uint,
    by: c_uint,
    bz: c_uint,
    shared: c_uint,
    stream: usize,
    params: usize,
    seen: &mut [usize; 10],
) -> c_int {
    let [gx, gy, gz, bx, by, bz, shared] = [gx, gy, gz, bx, by, bz, shared].map(|n| n as usize);
    *seen = [function, gx, gy, gz, bx, by, bz, shared, stream, params];
    0
}
