//! Safe code cannot free, read or overwrite what queued work still uses.
//!
//! Each test runs on the device under test, and then under many of the simulator's schedules, where
//! a missing wait is a finding.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use fastrand::Rng;
use gpu::{PinnedBuffer, Stream};
use host::kernels;

use crate::support::{
    LOG_CALLS, SIM, Test, alone, assert_refused, device, everywhere, passes_alone,
};

const SCHEDULES: u32 = 16;

#[test]
fn a_buffer_dropped_at_once_outlives_its_use_on_another_stream() -> Test {
    everywhere(SCHEDULES, |device| {
        let (home, other) = (device.stream()?, device.stream()?);
        for pooled in [true, false] {
            let mut result = device.alloc_pinned(1 << 16)?;
            let mut x = if pooled { home.alloc_pooled(1 << 16) } else { device.alloc(1 << 16) }?;
            other.fill(&mut x, 1.0)?;
            kernels::add_one(&other, &x, &mut result)?;
            drop(x);
            // If the memory were free already, this would take it and overwrite it.
            home.fill(&mut home.alloc_pooled::<f32>(1 << 16)?, 9.0)?;
            home.synchronize()?;
            assert!(result.read()?.iter().all(|&x| x == 2.0));
        }
        Ok(device.close()?)
    })
}

#[test]
fn dropping_a_pooled_buffer_does_not_block_the_host() {
    let run = passes_alone(&[SIM, LOG_CALLS, ("CUDA_SIM_MEMORY_POOLS", "1")], |device| {
        let (home, other) = (device.stream()?, device.stream()?);
        Ok(other.fill(&mut home.alloc_pooled::<u32>(8)?, 1)?)
    });
    let (before, _) = run.calls.split_once("cuMemFreeAsync").expect("a free in stream order");
    assert!(before.contains("cuStreamWaitEvent") && !before.contains("Synchronize"), "{before}");
}

/// Queues a copy out of buffers that die with this call, and then ends as `leave` does.
fn abandon(stream: &Stream, result: &mut PinnedBuffer<u32>, leave: impl FnOnce() -> Test) -> Test {
    let source = stream.device().to_pinned(&[5; 1024])?;
    let mut middle = stream.device().alloc(1024)?;
    stream.copy(&source, &mut middle)?;
    stream.copy(&middle, result)?;
    leave()
}

#[test]
fn an_early_return_or_a_panic_frees_nothing_in_flight() -> Test {
    everywhere(SCHEDULES, |device| {
        let (stream, mut result) = (device.stream()?, device.alloc_pinned(1024)?);
        assert!(abandon(&stream, &mut result, || anyhow::bail!("early")).is_err());
        assert_eq!(*result.read()?, [5; 1024]);

        result.write()?.fill(0);
        let unwind = || std::panic::resume_unwind(Box::new(()));
        assert!(catch_unwind(AssertUnwindSafe(|| abandon(&stream, &mut result, unwind))).is_err());
        assert_eq!(*result.read()?, [5; 1024]);
        Ok(())
    })
}

#[test]
fn forgetting_things_only_leaks() {
    let body = || {
        let device = device();
        let (stream, mut source) = (device.stream()?, device.to_pinned(&[1_u32; 64])?);
        let mut target = device.alloc_pinned(64)?;
        stream.copy(&source, &mut target)?;
        std::mem::forget(stream);
        source.write()?.fill(2);
        drop(source);
        assert_eq!(*target.read()?, [1; 64]);

        std::mem::forget(target.read()?);
        assert_refused(device.stream()?.zero(&mut target), &["still has a guard"]);
        Ok(())
    };
    for seed in 0..SCHEDULES {
        let run = alone(&[SIM, ("CUDA_SIM_SEED", &seed.to_string())], body);
        assert!(!run.stderr.contains("error"), "{run}");
    }
}

#[test]
fn random_work_on_many_streams_acts_as_if_in_program_order() -> Test {
    const LEN: usize = 400;
    everywhere(SCHEDULES, |device| {
        let mut rng = Rng::with_seed(6);
        let streams = [device.stream()?, device.stream()?, device.stream()?];
        let mut buffers = [device.to_pinned(&[0.0; LEN])?, device.to_pinned(&[1.0; LEN])?];
        let mut models = [[0.0_f32; LEN], [1.0; LEN]];
        let mut event = device.event()?;
        for step in 0..1500 {
            if rng.bool() {
                buffers.swap(0, 1);
                models.swap(0, 1);
            }
            let (stream, [from, to]) = (&streams[rng.usize(..3)], &mut buffers);
            let len = rng.usize(1..LEN) >> (3 * rng.u32(..3));
            let [source, target] = [(); 2].map(|()| rng.usize(..LEN - len)).map(|i| i..i + len);
            let values = models[0][source.clone()].to_vec();
            let model = &mut models[1][target.clone()];
            match rng.u8(..200) {
                0 => assert_eq!(from.read()?[source], values),
                1 => assert_eq!(stream.to_vec(from.slice(source)?)?, values),
                2..10 => {
                    stream.record(&mut event)?;
                    streams[rng.usize(..3)].wait(&event)?;
                }
                10..80 => {
                    stream.fill(to.slice_mut(target)?, step as f32)?;
                    model.fill(step as f32);
                }
                80..140 => {
                    stream.copy(from.slice(source)?, to.slice_mut(target)?)?;
                    model.copy_from_slice(&values);
                }
                _ => {
                    kernels::add_one(stream, from.slice(source)?, to.slice_mut(target)?)?;
                    model.iter_mut().zip(values).for_each(|(out, x)| *out = x + 1.0);
                }
            }
        }
        assert_eq!(*buffers[0].read()?, models[0]);
        assert_eq!(*buffers[1].read()?, models[1]);
        Ok(())
    })
}

#[test]
fn host_threads_share_a_device_and_its_buffers() -> Test {
    everywhere(SCHEDULES, |device| {
        let common = device.stream()?;
        let (mut input, mut output) = (device.alloc(100)?, device.alloc(400)?);
        common.fill(&mut input, 1.0)?;
        let (front, back) = output.slice_mut(..)?.split_at(200)?;
        let quarters = [front.split_at(100)?, back.split_at(100)?].map(<[_; 2]>::from);
        thread::scope(|scope| {
            let spawn = |(index, quarter)| {
                let (device, common, input) = (&device, &common, &input);
                scope.spawn(move || {
                    let own = device.stream()?;
                    let mut scratch = common.alloc_pooled(100)?;
                    own.fill(&mut scratch, index as f32)?;
                    kernels::tuned_add(common, input, &scratch, quarter)
                })
            };
            let threads: Vec<_> = quarters.into_iter().flatten().enumerate().map(spawn).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("no panic"))
        })?;
        let expected: Vec<f32> = (0..400).map(|i| (1 + i / 100) as f32).collect();
        assert_eq!(common.to_vec(&output)?, expected);
        // The last owner may be a thread that has never touched the device.
        thread::spawn(move || drop((input, output, common, device))).join().expect("no panic");
        Ok(())
    })
}
