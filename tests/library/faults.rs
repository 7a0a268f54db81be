//! A kernel's fault is reported once, by name, and never lost.

use std::env;

use gpu::{DeviceBuffer, ErrorKind, Shape, Stream, launch};
use host::kernels;

use super::awaiting::block_on;
use crate::support::{alone, assert_has, assert_refused, device, device_and_stream};

type Buffers = [DeviceBuffer<f32>; 2];

/// Queues a kernel whose bounds check fails, after one that is known to have finished.
fn queue_a_fault(stream: &Stream) -> anyhow::Result<Buffers> {
    let (a, mut c) = (stream.to_device(&[1.0; 8])?, stream.device().alloc(8)?);
    kernels::add_one(stream, &a, &mut c)?;
    stream.synchronize()?;
    // SAFETY: `c` is as long as `a`. The short `b` makes the kernel trap.
    unsafe {
        launch!(stream, Shape::covering(8), kernels_gpu::vector_add(&a, a.slice(..4)?, &mut c))?;
    }
    Ok([a, c])
}

/// Each way to wait for the stream, with the buffers of the kernel that faults.
const WAITS: [fn(&Stream, Buffers) -> gpu::Result<()>; 6] = [
    |stream, _kept| stream.synchronize(),
    |stream, buffers| {
        // The drop meets the fault first, and cannot return it.
        drop(buffers);
        stream.device().synchronize()
    },
    |stream, _kept| block_on(stream.done()),
    |stream, _kept| {
        let mut event = stream.device().event()?;
        stream.record(&mut event)?;
        block_on(event.done())
    },
    |stream, [_a, c]| block_on(stream.to_vec_async(&c)).map(drop),
    |stream, _kept| {
        drop(stream.done());
        stream.synchronize()
    },
];

#[test]
fn the_next_wait_of_any_kind_names_the_kernel_and_then_all_is_lost() {
    for wait in 0..WAITS.len() {
        let run = alone(&[("WAIT", &wait.to_string())], || {
            let (device, stream) = device_and_stream();
            let wait = WAITS[env::var("WAIT")?.parse::<usize>()?];
            let result = wait(&stream, queue_a_fault(&stream)?);
            assert_refused(result, &["kernel `vector_add` faulted", "faults.rs:"]);
            for again in [device.synchronize(), block_on(stream.done())] {
                assert!(matches!(again.expect_err("a fault is sticky").kind(), ErrorKind::Lost));
            }
            assert_refused(device.alloc::<u8>(1), &["earlier fault"]);
            Ok(())
        });
        assert!(!run.stderr.contains("faulted"), "wait {wait} reported it a second time: {run}");
    }
}

#[test]
fn a_fault_that_nothing_waits_for_is_printed() {
    let run = alone(&[], || queue_a_fault(&device().stream()?).map(drop));
    assert_has(&run.stderr, &["warning: kernel `vector_add` faulted"]);
}

#[test]
fn what_a_fault_kept_from_being_written_is_never_read() {
    alone(&[], || {
        let ((device, stream), other) = (device_and_stream(), device());
        let (mut early, mut late) = (device.alloc_pinned::<u8>(1)?, other.alloc_pinned::<u8>(1)?);
        device.stream()?.fill(&mut early, 1)?;
        let _buffers = queue_a_fault(&stream)?;
        stream.fill(&mut late, 2)?;
        let (result, at) = (stream.synchronize(), format!("faults.rs:{}", line!()));
        assert_refused(result, &["kernel `vector_add` faulted", "cuStreamSynchronize", &at]);
        drop(stream);
        assert!(matches!(late.read().expect_err("it never ran").kind(), ErrorKind::Lost));
        assert_eq!(*early.read()?, [1]);
        Ok(())
    });
}
