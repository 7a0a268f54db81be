//! A kernel's fault is reported once, by name, and never lost.

use gpu::{Device, DeviceBuffer, ErrorKind, Shape, Stream, launch};
use host::kernels;

use crate::support::{Test, alone, assert_has, assert_refused, device};

/// Queues a kernel whose bounds check fails, after one that is known to have finished.
fn queue_a_fault(device: &Device) -> anyhow::Result<(Stream, [DeviceBuffer<f32>; 2])> {
    let stream = device.stream()?;
    let (a, mut c) = (stream.to_device(&[1.0; 8])?, device.alloc(8)?);
    kernels::add_one(&stream, &a, &mut c)?;
    stream.synchronize()?;
    // SAFETY: `c` is as long as `a`. The short `b` makes the kernel trap.
    unsafe {
        launch!(stream, Shape::covering(8), kernels_gpu::vector_add(&a, a.slice(..4)?, &mut c))?;
    }
    Ok((stream, [a, c]))
}

fn then_all_is_lost(device: Device) -> Test {
    let again = device.synchronize().expect_err("a fault is sticky");
    assert!(matches!(again.kind(), ErrorKind::Lost), "{again}");
    assert_refused(device.alloc::<u8>(1), &["earlier fault"]);
    Ok(())
}

#[test]
fn the_next_wait_names_the_kernel() {
    let run = alone(&[], || {
        let device = device();
        let (stream, _buffers) = queue_a_fault(&device)?;
        let (result, line) = (stream.synchronize(), line!());
        let at = format!("faults.rs:{line}");
        assert_refused(result, &["kernel `vector_add` faulted", "cuStreamSynchronize", &at]);
        then_all_is_lost(device)
    });
    assert!(!run.stderr.contains("faulted"), "it was reported a second time: {run}");
}

#[test]
fn a_fault_that_a_drop_met_comes_at_the_next_wait() {
    let run = alone(&[], || {
        let device = device();
        drop(queue_a_fault(&device)?);
        assert_refused(device.synchronize(), &["kernel `vector_add` faulted"]);
        then_all_is_lost(device)
    });
    assert!(!run.stderr.contains("faulted"), "it was reported a second time: {run}");
}

#[test]
fn a_fault_that_nothing_waits_for_is_printed() {
    let run = alone(&[], || queue_a_fault(&device()).map(drop));
    assert_has(&run.stderr, &["warning: kernel `vector_add` faulted"]);
}

#[test]
fn what_a_fault_kept_from_being_written_is_never_read() {
    alone(&[], || {
        let (device, other) = (device(), device());
        let (mut early, mut late) = (device.alloc_pinned::<u8>(1)?, other.alloc_pinned::<u8>(1)?);
        device.stream()?.fill(&mut early, 1)?;
        let (stream, _buffers) = queue_a_fault(&device)?;
        stream.fill(&mut late, 2)?;
        drop(stream);
        assert_refused(device.synchronize(), &["kernel `vector_add` faulted"]);
        assert!(matches!(late.read().expect_err("it never ran").kind(), ErrorKind::Lost));
        assert_eq!(*early.read()?, [1]);
        Ok(())
    });
}
