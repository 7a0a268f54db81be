//! Streaming takes constant memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use array_files::{Sink, Source};

use crate::{Folder, npy};

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The most bytes that `work` asked for at once.
pub fn largest_allocation(work: impl FnOnce()) -> usize {
    LARGEST.set(0);
    work();
    LARGEST.get()
}

#[test]
fn streamed_formats_hold_no_copy_of_the_values() {
    const DIMS: [usize; 2] = [1024, 1024];
    let (folder, data) = (Folder::new(), vec![0; 8 << 20]);
    let mut values = vec![0.0; 1 << 20];
    for (input, file, output) in [
        ("a.bin", data[..4 << 20].to_vec(), "out.npy"),
        ("a.npy", npy::file(1, "<f4", false, &DIMS, &data[..4 << 20]), "out.tif"),
        ("b.npy", npy::file(1, ">f8", false, &DIMS, &data), "out.raw"),
    ] {
        let input = folder.file(input, &file);
        let largest = largest_allocation(|| {
            let mut source = Source::open(&input, None).unwrap();
            let mut sink = Sink::create(&folder.path(output), &source).unwrap();
            source.read(&mut values).unwrap();
            sink.write(&values).unwrap();
            sink.finish().unwrap();
        });
        assert!(largest <= 128 << 10, "{input:?} allocated {largest} bytes");
    }
}
