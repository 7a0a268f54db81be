//! Races between streams are found by happens-before, and so under every seed.

use crate::support::*;

/// `body` ends in a race under every seed, and its message has each of `parts`.
fn racy(parts: &[&str], body: impl Fn()) {
    let messages = under_seeds("all", || {
        body();
        fails!(CUDA_ERROR_LAUNCH_FAILED, cuCtxSynchronize());
    });
    for message in messages {
        assert_has(&message, parts);
        assert_eq!(message.matches("error: ").count(), 1, "{message}");
    }
}

#[test]
fn one_shared_byte_is_a_race() {
    racy(&["race between streams", "bytes 99..100", "stream 1", "stream 2"], || {
        let buffer = zeroed(100);
        ok!(cuMemsetD8Async(buffer, 1, 100, stream()));
        ok!(cuMemsetD8Async(buffer + 99, 1, 100, stream()));
    });
}

#[test]
fn neighbouring_ranges_interleaved_rows_and_shared_reads_are_no_race() {
    clean(|| {
        let (next, input, output, rows) = (Next::load(), zeroed(33), zeroed(66), zeroed(64));
        for half in 0..2 {
            let stream = stream();
            next.launch(output + half * 4 * 33, input, 33, stream);
            ok!(cuMemsetD2D8Async(rows + half * 3, 16, 1, 3, 16, stream));
        }
        ok!(cuCtxSynchronize());
        assert_eq!(read(output, 66), [1; 66]);
    });
}

#[test]
fn an_event_orders_only_what_came_before_it() {
    racy(&["race between streams", "kernel `next`", "PTX line", "`cuMemsetD32Async`"], || {
        let (next, word, [first, second]) = (Next::load(), zeroed(1), [stream(), stream()]);
        order(first, second);
        next.launch(word, word, 1, first);
        ok!(cuMemsetD32Async(word, 1, 1, second));
    });
}

#[test]
fn a_non_blocking_stream_races_with_the_legacy_stream() {
    racy(&["on the default stream", "on stream 1"], || {
        let word = zeroed(1);
        ok!(cuMemsetD32Async(word, 1, 1, null_mut()));
        ok!(cuMemsetD32Async(word, 2, 1, stream()));
    });
}

#[test]
fn a_copy_that_reads_too_early_is_a_race_and_not_an_uninitialised_read() {
    racy(&["race between streams", "read by `cuMemcpyDtoHAsync`"], || {
        let (fresh, word) = (ok!(cuMemAlloc_v2(_, 4)), Pinned::new());
        ok!(cuMemsetD32Async(fresh, 1, 1, stream()));
        ok!(cuMemcpyDtoHAsync_v2(word.0, fresh, 4, stream()));
    });
}

#[test]
fn a_read_that_nothing_would_have_preceded_stays_uninitialised() {
    racy(&["uninitialised", "byte 4"], || {
        let (fresh, word) = (ok!(cuMemAlloc_v2(_, 8)), Pinned::new());
        ok!(cuMemsetD32Async(fresh, 1, 1, stream()));
        let stream = stream();
        ok!(cuMemcpyDtoHAsync_v2(word.0, fresh + 4, 4, stream));
        ok!(cuMemsetD32Async(fresh + 4, 1, 1, stream));
    });
}

#[test]
fn an_old_use_is_not_forgotten_while_something_can_still_race_with_it() {
    racy(&["bytes 0..4"], || {
        let (buffer, [busy, late]) = (zeroed(100), [stream(), stream()]);
        ok!(cuMemsetD32Async(buffer, 1, 1, late));
        ok!(cuMemsetD32Async(buffer, 1, 1, busy));
        for step in 0..400 {
            ok!(cuMemsetD32Async(buffer + 4 + 4 * (step % 99), 1, 1, busy));
        }
    });
}

/// One step of a random program on three streams.
#[derive(Clone, Copy)]
enum Step {
    Copy { stream: usize, to: u64, from: u64 },
    Order(usize, usize),
    Wait(usize),
}

/// Whether two copies conflict with no order between them, from the sets of what each comes after.
fn has_race(steps: &[Step]) -> bool {
    let (mut after, mut host, mut copies) = ([0_u64; 3], 0, Vec::new());
    for &step in steps {
        match step {
            Step::Order(first, second) => after[second] |= after[first],
            Step::Wait(stream) => host |= after[stream],
            Step::Copy { stream, to, from } => {
                after[stream] |= host;
                let races = |(index, &(old_to, old_from)): (usize, &(u64, u64))| {
                    after[stream] >> index & 1 == 0
                        && (old_to == to || old_to == from || old_from == to)
                };
                if copies.iter().enumerate().any(races) {
                    return true;
                }
                after[stream] |= 1 << copies.len();
                copies.push((to, from));
            }
        }
    }
    false
}

fn random_program(seed: u64) -> Vec<Step> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let step = |_| match rng.u8(..8) {
        0..3 => {
            let to = rng.u64(..8);
            Step::Copy { stream: rng.usize(..3), to, from: (to + rng.u64(1..8)) % 8 }
        }
        3..7 => Step::Order(rng.usize(..3), rng.usize(..3)),
        _ => Step::Wait(rng.usize(..3)),
    };
    (0..16).map(step).collect()
}

#[test]
fn random_programs_are_judged_as_a_plain_model_judges_them() {
    let run = || {
        let (words, streams) = (zeroed(8), [(); 3].map(|()| stream()));
        let event = ok!(cuEventCreate(_, 0));
        // Any of these calls may be the one that reports the race.
        for step in random_program(std::env::var("CUDA_SIM_SEED").unwrap().parse().unwrap()) {
            unsafe {
                match step {
                    Step::Copy { stream, to, from } => {
                        cuMemcpyDtoDAsync_v2(words + 4 * to, words + 4 * from, 4, streams[stream])
                    }
                    Step::Order(first, second) => {
                        cuEventRecord(event, streams[first]);
                        cuStreamWaitEvent(streams[second], event, 0)
                    }
                    Step::Wait(stream) => cuStreamSynchronize(streams[stream]),
                }
            };
        }
        unsafe { cuCtxSynchronize() };
    };
    let mut races = 0;
    for seed in 0..120 {
        let stderr = on_device(&[ALL, ("CUDA_SIM_SEED", &seed.to_string())], run);
        let expected = has_race(&random_program(seed));
        assert_eq!(stderr.contains("race between"), expected, "program {seed}: {stderr}");
        races += u32::from(expected);
    }
    assert!((20..100).contains(&races), "{races} programs race, so one verdict is barely tried");
}

#[test]
fn two_contexts_default_streams_are_two_streams() {
    racy(&["race between streams", "stream of context 1", "stream of context 2"], || {
        let word = Pinned::new();
        ok!(cuMemsetD32Async(word.address(), 1, 1, null_mut()));
        let done = record(null_mut());
        ok!(cuCtxCreate_v2(&mut null_mut(), 0, 0));
        ok!(cuMemsetD32Async(word.address(), 2, 1, null_mut()));
        unsafe { cuEventSynchronize(done) };
    });
}

#[test]
fn a_host_function_that_has_run_orders_later_work_as_a_wait_does() {
    clean(|| {
        let (word, [first, second]) = (zeroed(1), [stream(), stream()]);
        let (sender, receiver) = std::sync::mpsc::channel();
        ok!(cuMemsetD32Async(word, 1, 1, first));
        call_back(first, move || sender.send(()).unwrap());
        receiver.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
        ok!(cuMemsetD32Async(word, 2, 1, second));
        ok!(cuCtxSynchronize());
    });
}
