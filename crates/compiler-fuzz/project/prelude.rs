// The start of every suite's source, for the host and for the GPU.

#[cfg(target_arch = "nvptx64")]
use cuda_std::{GpuFloat, thread::*, warp::*};

use core::cmp::Ordering;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The bytes of each buffer. Results go after those of `memory`.
const BYTES: usize = 512;
/// The threads of a block.
const THREADS: usize = 64;

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Buffer([u8; BYTES]);

const fn pattern(step: usize) -> Buffer {
    let (mut bytes, mut i) = ([0; BYTES], 0);
    while i < BYTES {
        bytes[i] = (i * step + i / 7) as u8;
        i += 1;
    }
    Buffer(bytes)
}

#[cfg_attr(target_arch = "nvptx64", cuda_std::address_space(shared))]
static mut SHARED: MaybeUninit<Buffer> = MaybeUninit::uninit();
#[cfg_attr(target_arch = "nvptx64", cuda_std::address_space(constant))]
static CONSTANT: Buffer = pattern(37);
static TABLE: Buffer = pattern(101);
static mut GLOBAL: MaybeUninit<Buffer> = MaybeUninit::uninit();

/// Shared memory whose size the launch gives.
fn dynamic() -> *mut Buffer {
    #[cfg(target_arch = "nvptx64")]
    return cuda_std::shared::dynamic_shared_mem();
    static mut ON_HOST: MaybeUninit<Buffer> = MaybeUninit::uninit();
    (&raw mut ON_HOST).cast()
}

fn barrier() {
    #[cfg(target_arch = "nvptx64")]
    cuda_std::thread::sync_threads();
}

/// A word of shared memory for each thread.
fn tile() -> *mut u32 {
    (&raw mut SHARED).cast()
}

#[inline(never)]
async unsafe fn from_thread(value: u32, thread: u32) -> u32 {
    *tile().add(thread_idx_x() as usize) = value;
    sync_threads().await;
    let value = *tile().add(thread as usize % THREADS);
    sync_threads().await;
    value
}

#[inline(never)]
async unsafe fn from_next_lane(value: u32) -> u32 {
    warp_shuffle_down(!0, value, 1, 32).await.0
}

unsafe fn put<T>(memory: *mut u8, slot: usize, value: T) {
    memory.add(BYTES + 16 * slot).cast::<T>().write(value)
}

unsafe fn view<T>(input: &[u128], len: usize) -> &[T] {
    core::slice::from_raw_parts(input.as_ptr().cast(), len)
}

/// The index of an item.
unsafe fn place<T>(items: &[T], item: &T) -> usize {
    ptr::from_ref(item).offset_from(items.as_ptr()) as usize
}

// Which NaN arithmetic gives is left open, so these stand wherever its bits could be seen.
fn tame_f32(x: f32) -> f32 {
    if x.is_nan() { 0.75 } else { x }
}

fn tame_f64(x: f64) -> f64 {
    if x.is_nan() { 0.75 } else { x }
}

#[inline(never)]
fn swapped<A, B>(pair: (A, B)) -> (B, A) {
    (pair.1, pair.0)
}

#[inline(never)]
fn rotated<T: Copy>(items: [T; 3]) -> [T; 3] {
    [items[1], items[2], items[0]]
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Shape {
    Empty,
    Byte(i8),
    Pair(i16, u32),
    Wide(u64),
    Real(f32),
    Nested(Option<bool>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
enum Level {
    Low = -128,
    Zero = 0,
    High = 127,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed<T>(u8, T);

#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Quad([u32; 4]);
