//! Atomics: `core`'s, and all three layers of `cuda_std`'s.

use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicI32, AtomicU8, AtomicU32, AtomicU64, fence};

use cuda_std::atomic::{AtomicF32, AtomicF64, BlockAtomicF32, SystemAtomicF32, intrinsics, mid};
use cuda_std::{kernel, thread};
use paste::paste;

const ORDERINGS: [Ordering; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];

#[repr(C)]
pub struct Counters {
    pub wide: AtomicU64,
    pub words: [AtomicU32; 6],
    pub least: AtomicI32,
    pub bytes: [AtomicU8; 4],
}

impl Counters {
    /// What thread `t` does. The final values do not depend on the order of the threads.
    pub fn update(&self, t: u32) {
        let order = ORDERINGS[t as usize % 5];
        self.wide.fetch_add(u64::from(t) << 30, order);
        self.words[0].fetch_sub(t, order);
        self.words[1].fetch_or(1 << (t % 20), order);
        self.words[2].fetch_xor(t * t, order);
        self.words[3].fetch_max(t * 7 % 101, order);
        self.words[4].fetch_and(!(1 << (t % 9)), order);
        let _ = self.words[5].fetch_update(order, Relaxed, |old| Some(old.wrapping_mul(3)));
        self.least.fetch_min(50 - t as i32, order);
        self.bytes[t as usize % 4].fetch_add(t as u8, order);
    }
}

#[kernel]
pub unsafe fn core_atomics(counters: &Counters) {
    counters.update(thread::index());
}

/// Each block publishes a value; the last one to arrive sums them.
#[kernel]
pub unsafe fn last_block_sums(values: *mut u32, arrived: &AtomicU32, out: *mut u32) {
    let (block, blocks) = (thread::block_idx_x(), thread::grid_dim_x());
    *values.add(block as usize) = block + 1;
    if arrived.fetch_add(1, AcqRel) == blocks - 1 {
        *out = (0..blocks as usize).map(|i| *values.add(i)).sum();
    }
}

#[kernel]
pub unsafe fn locked_increment(lock: &AtomicU32, total: *mut u32) {
    while lock.swap(1, Acquire) != 0 {}
    *total += 1;
    lock.store(0, Release);
    while lock.compare_exchange(0, 1, Relaxed, Relaxed).is_err() {}
    fence(Acquire);
    *total += 1;
    lock.swap(0, SeqCst);
}

#[kernel]
pub unsafe fn float_sums(device: &AtomicF32, wide: &AtomicF64, block: &BlockAtomicF32) {
    let order = ORDERINGS[thread::index() as usize % 5];
    device.fetch_add(0.5, order);
    wide.fetch_sub(0.25, order);
    block.fetch_add(2.0, order);
}

#[kernel]
pub unsafe fn system_float(cell: &SystemAtomicF32, out: *mut f32) {
    cell.store(-1.5, SeqCst);
    mid::system_thread_fence(AcqRel);
    let row = [
        cell.fetch_and(f32::from_bits(!(1 << 31)), AcqRel),
        cell.fetch_or(-0.0, Release),
        cell.fetch_xor(-0.0, Acquire),
        cell.fetch_add(1.0, SeqCst),
        cell.load(Acquire),
    ];
    crate::put(out, row);
}

/// Applies each raw operation to a cell that holds `a`, and records the old and new values.
macro_rules! raw_operations {
    ($($type:ident: $($unary:ident)*, $($binary:ident)*;)*) => {$(paste! {
        #[kernel]
        pub unsafe fn [<raw_atomics_ $type>](a: $type, b: $type, out: *mut [$type; 2]) {
            let mut row = out;
            let mut record = |operation: &dyn Fn(*mut $type) -> $type| {
                (*row)[1] = a;
                (*row)[0] = operation(&raw mut (*row)[1]);
                row = row.add(1);
            };
            record(&|cell| intrinsics::[<atomic_fetch_cas_acqrel_ $type _device>](cell, a, b));
            $(record(&|cell| mid::[<atomic_fetch_ $binary _ $type _device>](cell, AcqRel, b));)*
            $(record(&|cell| intrinsics::[<atomic_fetch_ $unary _volatile_ $type _block>](cell));)*
        }
    })*};
}

raw_operations! {
    u32: inc dec, exch add sub and or xor min max;
    i32: inc dec, exch add sub and or xor min max;
    u64: inc dec, exch add sub and or xor min max;
    i64: inc dec, exch add sub and or xor min max;
    f32: , exch add sub;
    f64: , exch add sub;
}

/// Counts up through a load, a store and a fence of each scope and ordering.
#[kernel]
pub unsafe fn raw_loads_and_stores(narrow: *mut u32, wide: *mut u64) {
    macro_rules! scopes {
        ($($scope:ident)*) => {$(paste! {
            for (load, store) in [(Relaxed, Relaxed), (Acquire, Release), (SeqCst, SeqCst)] {
                mid::[<atomic_store_32_ $scope>](narrow, store, mid::[<atomic_load_32_ $scope>](narrow, load) + 1);
                mid::[<atomic_store_64_ $scope>](wide, store, mid::[<atomic_load_64_ $scope>](wide, load) + 1);
                mid::[<$scope _thread_fence>](load);
            }
        })*};
    }
    scopes!(block device system);
}
