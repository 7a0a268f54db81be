//! Awaiting streams, events and downloads. `faults.rs` awaits them after a fault.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Waker};
use std::time::Duration;

use host::kernels;
use tokio::runtime::Builder;

use super::threads::hold;
use crate::support::{NO_HOST_LINES, SIM, Test, assert_refused, everywhere, passes_alone};

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    Builder::new_current_thread().enable_time().build().expect("a runtime").block_on(future)
}

#[test]
fn a_stream_an_event_and_a_download_can_be_awaited() -> Test {
    everywhere(4, |device| {
        let (stream, other, mut event) = (device.stream()?, device.stream()?, device.event()?);
        let (mut x, mut y) = (stream.alloc_pooled(3)?, device.alloc_pinned(3)?);
        assert_refused(block_on(event.done()), &["never recorded", "awaiting.rs"]);
        stream.fill(&mut x, 1.0)?;
        stream.record(&mut event)?;
        let (filled, early) = (event.done(), other.to_vec_async(&x));
        kernels::add_one(&stream, &x, &mut y)?;
        stream.fill(&mut x, 5.0)?;
        let (late, none) = (other.to_vec_async(x.slice(1..)?), other.to_vec_async(x.slice(..0)?));
        drop((x, event));
        block_on(async {
            filled.await?;
            assert_eq!((late.await?, early.await?), (vec![5.0; 2], vec![1.0; 3]));
            assert!(none.await?.is_empty());
            stream.done().await
        })?;
        assert_eq!(*y.read()?, [2.0; 3]);
        assert_refused(device.capture(|it| block_on(it.done())), &["cannot be captured"]);
        Ok(())
    })
}

#[test]
fn a_thousand_awaits_share_one_thread_with_a_timer() {
    passes_alone(&[SIM, NO_HOST_LINES], |device| {
        let (gate, mut open) = (device.stream()?, device.event()?);
        let numbers = gate.to_device(&Vec::from_iter(0..1000_usize))?;
        let streams = (0..8).map(|_| device.stream()).collect::<Result<Vec<_>, _>>()?;
        let release = hold(&gate);
        gate.record(&mut open)?;
        streams.iter().try_for_each(|stream| stream.wait(&open))?;

        block_on(async {
            let mut tasks = Vec::new();
            for n in 0..1000 {
                let mut download = streams[n % 8].to_vec_async(numbers.slice(n..=n)?);
                tasks.push(tokio::spawn(async move {
                    let mut polls = 0;
                    let counted = poll_fn(|context| {
                        polls += 1;
                        Pin::new(&mut download).poll(context)
                    });
                    (counted.await, polls)
                }));
            }
            // Only the timer lets the work go, so it must tick while they all wait.
            for _ in 0..20 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            assert!(!tasks.iter().any(|task| task.is_finished()));
            drop(release);
            for (n, task) in tasks.into_iter().enumerate() {
                let (values, polls) = task.await?;
                assert_eq!(values?, [n]);
                assert!(polls <= 2, "{polls} polls");
            }
            Ok(())
        })
    });
}

#[test]
fn a_dropped_future_does_not_block_or_lend_out_memory_in_use() {
    for seed in ["0", "1", "2"] {
        passes_alone(&[SIM, ("CUDA_SIM_SEED", seed)], |device| {
            let (held, free, mut event) = (device.stream()?, device.stream()?, device.event()?);
            let (ones, twos) = (free.to_device(&[1; 8])?, free.to_device(&[2; 8])?);
            let release = hold(&held);
            held.record(&mut event)?;
            let mut polled = held.to_vec_async(&ones);
            let context = &mut Context::from_waker(Waker::noop());
            assert!(Pin::new(&mut polled).poll(context).is_pending());
            drop((polled, held.done(), event.done()));

            let next = free.to_vec_async(&twos);
            drop(release);
            held.synchronize()?;
            assert_eq!(block_on(next)?, [2; 8]);
            assert_eq!(block_on(free.to_vec_async(&ones))?, [1; 8]);
            drop((ones, twos, held, free, event));
            Ok(device.close()?)
        });
    }
}
