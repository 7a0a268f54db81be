//! Deferred work, schedules, events and host functions.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;

use crate::support::*;

#[test]
fn work_runs_only_when_it_is_waited_for() {
    on_device(&[], || {
        let (next, word, stream) = (Next::load(), Pinned::new(), stream());
        next.launch(word.address(), word.address(), 1, stream);
        let halfway = record(stream);
        next.launch(word.address(), word.address(), 1, stream);
        assert_eq!(word.get(), 0);
        ok!(cuEventSynchronize(halfway));
        assert_eq!(word.get(), 1);
        ok!(cuStreamSynchronize(stream));
        assert_eq!(word.get(), 2);
    });
}

#[test]
fn a_pinned_source_is_read_when_the_copy_runs_and_a_pageable_one_at_the_call() {
    on_device(&[], || {
        let (buffer, word, stream) = (zeroed(1 << 16), Pinned::new(), stream());
        ok!(cuMemcpyHtoDAsync_v2(buffer, word.0, 4, stream));
        word.set(7);
        ok!(cuStreamSynchronize(stream));
        assert_eq!(read(buffer, 1), [7]);

        for words in [1, 1 << 16] {
            let mut source = vec![words as u32; words];
            ok!(cuMemcpyHtoDAsync_v2(buffer, source.as_ptr().cast(), 4 * words, stream));
            source.fill(0);
            ok!(cuStreamSynchronize(stream));
            assert_eq!(read(buffer, words), vec![words as u32; words]);
        }
    });
}

#[test]
fn polling_alone_finishes_the_work() {
    clean(|| {
        let (word, streams) = (Pinned::new(), [stream(), stream()]);
        for value in 1..=10 {
            ok!(cuMemsetD32Async(word.address(), value, 1, streams[0]));
        }
        order(streams[0], streams[1]);
        let polls = (0..100).position(|_| unsafe { cuStreamQuery(streams[1]) } == CUDA_SUCCESS);
        assert!(matches!(polls, Some(1..)) && word.get() == 10, "{polls:?}");
    });
}

#[test]
fn a_seed_picks_a_schedule_repeatably() {
    // Each stream raises a counter, and then notes what the counter has become.
    let body = || {
        let (next, counter, notes) = (Next::load(), zeroed(1), zeroed(4));
        for (note, stream) in [0, 4, 8, 12].map(|offset| (notes + offset, stream())) {
            next.launch(counter, counter, 1, stream);
            ok!(cuMemcpyDtoDAsync_v2(note, counter, 4, stream));
        }
        ok!(cuCtxSynchronize());
        eprint!("{:?}", read(notes, 4));
    };
    let schedules = under_seeds("bounds", body);
    assert_eq!(schedules, under_seeds("bounds", body));
    assert_eq!(schedules[0], "[4, 3, 2, 1]");
    assert!(schedules.iter().collect::<BTreeSet<_>>().len() > 8, "{schedules:?}");
    assert!(!schedules.concat().contains('0'), "a stream ran out of order: {schedules:?}");
}

#[test]
fn the_legacy_stream_is_ordered_with_blocking_streams() {
    clean(|| {
        let (next, word) = (Next::load(), zeroed(1));
        let blocking = [(); 2].map(|()| ok!(cuStreamCreate(_, 0)));
        let per_thread = 2 as CUstream;
        for stream in [blocking[0], blocking[1], per_thread] {
            next.launch(word, word, 1, stream);
            next.launch(word, word, 1, null_mut());
        }
        assert_eq!(read(word, 1), [6]);
    });
}

#[test]
fn a_wait_keeps_the_record_that_the_event_had_at_the_call() {
    on_device(&[], || {
        let (word, [first, second]) = (Pinned::new(), [stream(), stream()]);
        ok!(cuMemsetD32Async(word.address(), 1, 1, first));
        let event = record(first);
        ok!(cuStreamWaitEvent(second, event, 0));
        ok!(cuMemsetD32Async(word.address(), 2, 1, first));
        ok!(cuEventRecord(event, first));
        ok!(cuEventDestroy_v2(event));
        ok!(cuStreamSynchronize(second));
        assert_eq!(word.get(), 1);
    });
}

#[test]
fn events_time_the_work_between_them() {
    on_device(&[], || {
        let stream = stream();
        let start = record(stream);
        let (release, released) = mpsc::channel();
        call_back(stream, move || std::thread::sleep(released.recv().unwrap()));
        let end = record(stream);
        fails!(CUDA_ERROR_NOT_READY, cuEventElapsedTime(&mut 0.0, start, end));
        release.send(Duration::from_millis(20)).unwrap();
        ok!(cuEventSynchronize(end));
        let forwards = ok!(cuEventElapsedTime(_, start, end));
        assert!(forwards >= 20.0, "{forwards}");
        assert_eq!(ok!(cuEventElapsedTime(_, end, start)), -forwards);
    });
}

#[test]
fn a_blocked_host_function_holds_up_only_its_own_stream() {
    on_device(&[], || {
        let (word, [held, free]) = (Pinned::new(), [stream(), stream()]);
        let (release, released) = mpsc::channel();
        call_back(held, move || released.recv().unwrap());
        ok!(cuMemsetD32Async(word.address(), 1, 1, held));
        for _ in 0..3 {
            fails!(CUDA_ERROR_NOT_READY, cuStreamQuery(held));
        }
        assert_eq!(word.get(), 0);
        call_back(free, move || release.send(()).unwrap());
        ok!(cuCtxSynchronize());
        assert_eq!(word.get(), 1);
    });
}

#[test]
fn a_fault_is_printed_once_drops_later_work_and_fails_every_later_wait() {
    let stderr = on_device(&[], || {
        let (next, word, [first, second]) = (Next::load(), Pinned::new(), [stream(), stream()]);
        next.launch(0, word.address(), 1, first);
        next.launch(0, word.address(), 1, first);
        ok!(cuMemsetD32Async(word.address(), 1, 1, first));
        call_back(first, || eprintln!("error: a host function ran"));
        for stream in [first, first, second] {
            fails!(CUDA_ERROR_ILLEGAL_ADDRESS, cuStreamSynchronize(stream));
        }
        assert_eq!(word.get(), 0);
    });
    assert_eq!(stderr.matches("error: ").count(), 1, "{stderr}");
}

#[test]
fn a_pinned_to_pinned_copy_and_a_full_queue_block_only_their_caller() {
    on_device(&[], || {
        let (to, from) = (Pinned::new().address(), Pinned::new().address());
        let copy = |held| ok!(cuMemcpyAsync(to, from, 4, held));
        let flood = |held| (0..2000).for_each(|_| ok!(cuMemsetD32Async(to, 1, 1, held)));
        let context = ok!(cuCtxGetCurrent(_)) as usize;
        for blocks in [&copy as &(dyn Fn(CUstream) + Sync), &flood] {
            let (held, (release, released)) = (stream() as usize, mpsc::channel());
            let (start, started) = mpsc::channel();
            call_back(held as CUstream, move || {
                start.send(()).unwrap();
                released.recv().unwrap()
            });
            std::thread::scope(|scope| {
                let caller = scope.spawn(|| {
                    ok!(cuCtxSetCurrent(context as CUcontext));
                    blocks(held as CUstream);
                });
                started.recv().unwrap();
                std::thread::sleep(Duration::from_millis(150));
                assert_eq!(read(zeroed(1), 1), [0]);
                assert!(!caller.is_finished());
                release.send(()).unwrap();
            });
        }
    });
}

#[test]
fn awaited_host_functions_run_past_a_blocked_one_and_leave_other_work_undone() {
    on_device(&[], || {
        let (forgotten, (_release, released)) = (Pinned::new(), mpsc::channel::<()>());
        ok!(cuMemsetD32Async(forgotten.address(), 1, 1, stream()));
        call_back(stream(), move || _ = released.recv());
        let (sender, receiver) = mpsc::channel();
        for _ in 0..1000 {
            let (stream, sender) = (stream(), sender.clone());
            call_back(stream, move || sender.send(()).unwrap());
            ok!(cuStreamDestroy_v2(stream));
        }
        // The driver is never quiet for long meanwhile.
        let mut left = 1000;
        while left > 0 {
            free_bytes();
            left -= receiver.try_iter().count();
            std::thread::yield_now();
        }
        assert_eq!(forgotten.get(), 0);
    });
}
