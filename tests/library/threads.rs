//! Host threads and `Device`s that share one GPU do not spoil or hold up each other's work.

use std::ffi::c_void;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use cust::sys;
use gpu::{PinnedBuffer, Stream};
use host::kernels;

use super::graphs::counting_graph;
use crate::support::{SIM, Test, alone, assert_refused, device, everywhere, module, passes_alone};

const PTX: &str = ".visible .global .align 4 .u32 VALUE; .visible .entry nothing() { ret; }";

#[test]
fn a_capture_and_another_threads_waits_both_succeed() -> Test {
    everywhere(4, |capturing| {
        let waiting = device();
        waiting.load(&module(PTX))?;
        let mut values = capturing.to_pinned(&[0_u32])?;
        let graph = capturing.capture(|stream| {
            stream.fill(&mut values, 5)?;
            let wait = || {
                let (stream, mut own) = (waiting.stream()?, waiting.alloc_pinned(1)?);
                stream.fill(&mut own, 3_u32)?;
                waiting.synchronize()?;
                waiting.write_static("VALUE", &own.read()?[0])?;
                waiting.read_static::<u32>("VALUE")
            };
            assert_eq!(thread::scope(|scope| scope.spawn(wait).join().expect("no panic"))?, 3);
            capturing.synchronize()
        })?;
        capturing.stream()?.replay(&graph)?;
        assert_eq!(*values.read()?, [5]);
        Ok(())
    })
}

#[test]
fn threads_capture_replay_and_wait_at_random_moments() -> Test {
    let device = device();
    let (graph, total) = counting_graph(&device)?;
    let work = || {
        let (stream, mut own) = (device.stream()?, device.alloc::<u8>(1)?);
        for _ in 0..25 {
            stream.replay(&graph)?;
            stream.replay(&device.capture(|stream| stream.zero(&mut own))?)?;
            device.synchronize()?;
        }
        anyhow::Ok(())
    };
    thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        threads.into_iter().try_for_each(|thread| thread.join().expect("no panic"))
    })?;
    assert_eq!(*total.read()?, [100.0]);
    Ok(())
}

#[test]
fn a_replay_waits_for_another_threads_download() -> Test {
    let device = device();
    let mut values = device.stream()?.to_device(&[0_u32; 64])?;
    let graph = device.capture(|stream| stream.fill(&mut values, 7))?;
    let (replaying, reading) = (device.stream()?, device.stream()?);
    thread::scope(|scope| {
        let replays = scope.spawn(|| (0..300).try_for_each(|_| replaying.replay(&graph)));
        for _ in 0..300 {
            let got = reading.to_vec(&values)?;
            assert!(got == [0; 64] || got == [7; 64]);
        }
        Ok(replays.join().expect("no panic")?)
    })
}

#[test]
fn a_guard_of_managed_memory_holds_up_only_that_buffer() {
    passes_alone(&[("CUDA_SIM_CONCURRENT_MANAGED", "0")], |device| {
        let stream = device.stream()?;
        let (x, mut y) = (stream.to_device(&[1.0])?, device.alloc(1)?);
        let (mut managed, forgotten) = (device.alloc_managed(1)?, device.alloc_managed::<u8>(1)?);
        std::mem::forget(forgotten.read()?);

        kernels::add_one(&stream, &x, &mut y)?;
        let mut guard = managed.write()?;
        kernels::times_two(&stream, &x, &mut y)?;
        guard[0] = 5.0;
        drop(guard);

        // The memory stays the host's until the last guard has gone.
        let (first, second) = (managed.read()?, managed.read()?);
        drop(first);
        kernels::add_one(&stream, &x, &mut y)?;
        assert_eq!(*second, [5.0]);
        if !device.properties().concurrent_managed_access {
            assert_refused(kernels::add_one(&stream, &managed, &mut y), &["still has a guard"]);
        }
        drop(second);
        kernels::add_one(&stream, &managed, &mut y)?;
        assert_eq!(stream.to_vec(&y)?, [6.0]);
        Ok(())
    });
}

/// Holds up `stream` until the result is dropped. Says so if that takes until it gives up.
pub fn hold(stream: &Stream) -> mpsc::Sender<()> {
    unsafe extern "C" fn wait(receiver: *mut c_void) {
        // SAFETY: this is the box from below, and the function runs once.
        let receiver = unsafe { Box::from_raw(receiver.cast::<mpsc::Receiver<()>>()) };
        if receiver.recv_timeout(Duration::from_secs(60)) == Err(mpsc::RecvTimeoutError::Timeout) {
            eprintln!("error: the stream was never let go");
        }
    }
    let (sender, receiver) = mpsc::channel();
    let receiver = Box::into_raw(Box::new(receiver)).cast();
    // SAFETY: the stream is alive, and `wait` takes the box.
    let queued =
        stream.lend([], |raw, []| unsafe { sys::cuLaunchHostFunc(raw, Some(wait), receiver) });
    assert_eq!(queued.expect("a usable stream"), sys::CUresult::CUDA_SUCCESS);
    sender
}

/// Has one thread block inside the driver on a stream that is held up, while this one works.
fn others_go_on(
    variables: &[(&str, &str)],
    block: fn(&Stream, &mut [PinnedBuffer<u8>; 2]) -> Test,
) {
    passes_alone(variables, |device| {
        let (held, free) = (device.stream()?, device.stream()?);
        let (x, mut y) = (device.to_pinned(&[1.0])?, device.alloc_pinned(1)?);
        let mut pair = [device.alloc_pinned(1)?, device.alloc_pinned(1)?];
        kernels::add_one(&free, &x, &mut y)?;
        let release = hold(&held);
        thread::scope(|scope| {
            let blocked = scope.spawn(|| block(&held, &mut pair));
            for _ in 0..10 {
                thread::sleep(Duration::from_millis(30));
                kernels::add_one(&free, &x, &mut y)?;
                assert_eq!(*y.read()?, [2.0]);
            }
            assert!(!blocked.is_finished());
            drop(release);
            blocked.join().expect("no panic")
        })
    });
}

#[test]
fn a_copy_between_pinned_buffers_holds_up_no_other_thread() {
    others_go_on(&[], |stream, [from, to]| Ok(stream.copy(&*from, to)?));
}

#[test]
fn a_full_queue_holds_up_no_other_thread() {
    // A GPU does not say how long its queues are.
    others_go_on(&[SIM], |stream, [_, to]| Ok((0..1100).try_for_each(|_| stream.zero(&mut *to))?));
}

#[test]
#[cfg(target_os = "linux")]
fn the_hosts_own_shortage_is_named() {
    alone(&[SIM, ("CUDA_SIM_MEMORY", "1099511627776")], || {
        let device = device();
        // Some hosts promise any amount of memory, unless a process is limited.
        let limit = libc::rlimit { rlim_cur: 1 << 38, rlim_max: 1 << 38 };
        // SAFETY: `limit` outlives the call.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        assert_refused(device.alloc::<u8>(1 << 39), &["out of host memory", "512 GiB"]);
        Ok(())
    });
}
