//! The simulator's own records stay bounded, however long a program runs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::support::*;

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
/// All the bytes ever asked for, which measures work where a clock could not.
static TOTAL: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let pointer = unsafe { System.alloc(layout) };
        if !pointer.is_null() {
            TOTAL.fetch_add(layout.size(), Relaxed);
            PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        }
        pointer
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The second half of the rounds needs hardly more memory than the first.
fn bounded(rounds: u64, mut round: impl FnMut(u64)) {
    (0..rounds / 2).for_each(&mut round);
    let halfway = PEAK.load(Relaxed);
    (rounds / 2..rounds).for_each(&mut round);
    let growth = PEAK.load(Relaxed) - halfway;
    assert!(growth < 64 << 10, "{growth} bytes more than the {halfway} at halfway");
    ok!(cuCtxSynchronize());
}

#[test]
fn launches_that_are_never_waited_for() {
    on_device(&[ALL], || {
        let (next, words, stream) = (Next::load(), zeroed(100), stream());
        bounded(100_000, |round| {
            let word = words + 4 * (round % 100);
            next.launch(word, word, 1, stream);
        });
        assert_eq!(read(words, 100), [1000; 100]);
    });
}

#[test]
fn two_streams_that_wait_only_for_each_other() {
    on_device(&[ALL], || {
        let (words, streams) = (zeroed(50), [stream(), stream()]);
        bounded(20_000, |round| {
            let [this, other] = [round, round + 1].map(|index| streams[index as usize % 2]);
            ok!(cuMemsetD32Async(words + 4 * (round / 2 % 50), 1, 1, this));
            order(this, other);
        });
    });
}

#[test]
fn objects_that_come_and_go() {
    on_device(&[ALL, ("CUDA_SIM_HOST_LINES", "1")], || {
        // The first half fills the list of freed allocations.
        bounded(20_000, |_| {
            let (stream, word) = (stream(), ok!(cuMemAlloc_v2(_, 4)));
            let pooled = ok!(cuMemAllocAsync(_, 4, stream));
            ok!(cuMemcpyDtoDAsync_v2(word, pooled, 4, stream));
            ok!(cuMemFreeAsync(pooled, stream));
            ok!(cuStreamDestroy_v2(stream));
            ok!(cuMemFree_v2(word));
        });
    });
}

#[test]
fn streams_that_are_destroyed_with_their_work_still_queued() {
    on_device(&[], || {
        let word = zeroed(1);
        bounded(4000, |_| {
            let stream = stream();
            ok!(cuMemsetD32Async(word, 1, 1, stream));
            ok!(cuStreamDestroy_v2(stream));
        });
    });
}

#[test]
fn replays_of_a_graph_with_branches() {
    on_device(&[ALL], || {
        let (words, [origin, fork]) = (zeroed(2), [stream(), stream()]);
        let graph = capture(origin, || {
            order(origin, fork);
            ok!(cuMemsetD32Async(words, 1, 1, origin));
            ok!(cuMemsetD32Async(words + 4, 1, 1, fork));
            order(fork, origin);
        });
        let executable = ok!(cuGraphInstantiateWithFlags(_, graph, 0));
        bounded(20_000, |_| ok!(cuGraphLaunch(executable, origin)));
    });
}

#[test]
fn short_threads_on_their_own_default_streams() {
    on_device(&[ALL], || {
        let (context, words) = (ok!(cuCtxGetCurrent(_)) as usize, zeroed(10_000));
        bounded(10_000, |round| {
            let work = move || {
                ok!(cuCtxSetCurrent(context as CUcontext));
                ok!(cuMemsetD32Async(words + 4 * round, 1, 1, 2 as CUstream));
                if round % 2 == 0 {
                    ok!(cuStreamSynchronize(2 as CUstream));
                }
            };
            std::thread::spawn(work).join().unwrap();
        });
        assert_eq!(read(words, 10_000), [1; 10_000]);
    });
}

#[test]
fn four_times_the_live_streams_are_four_times_the_work() {
    let cost = |count: usize| {
        let (next, words, before) = (Next::load(), zeroed(count), TOTAL.load(Relaxed));
        let streams: Vec<_> = (0..count).map(|_| stream()).collect();
        for _ in 0..2 {
            for (word, &stream) in (words..).step_by(4).zip(&streams) {
                next.launch(word, word, 1, stream);
            }
            ok!(cuCtxSynchronize());
        }
        assert_eq!(read(words, count), vec![2; count]);
        TOTAL.load(Relaxed) - before
    };
    for settings in [[("CUDA_SIM_SEED", "0")], [("CUDA_SIM_SEED", "1")], [ALL]] {
        on_device(&settings, || {
            let (few, many) = (cost(500), cost(2000));
            assert!(many < 5 * few, "{few} bytes for 500 streams, and {many} for 2000");
        });
    }
}
