//! Capture and replay.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gpu::{Device, Graph, PinnedBuffer};
use host::kernels;

use crate::support::{Test, assert_refused, device, device_and_stream, passes_alone};

/// A graph that adds 1 to a total, by way of a buffer that only the graph keeps.
pub fn counting_graph(device: &Device) -> anyhow::Result<(Graph, PinnedBuffer<f32>)> {
    let (mut total, mut scratch) = (device.to_pinned(&[0.0])?, device.alloc(1)?);
    let graph = device.capture(|stream| {
        kernels::add_one(stream, &total, &mut scratch)?;
        anyhow::Ok(stream.copy(&scratch, &mut total)?)
    })?;
    Ok((graph, total))
}

#[test]
fn a_graph_runs_only_when_replayed_and_keeps_its_buffers() -> Test {
    let (device, stream) = device_and_stream();
    let (other, (graph, total)) = (device.stream()?, counting_graph(&device)?);
    assert_eq!((total.read()?[0], device.traffic().launches), (0.0, 0));

    for stream in [&stream, &other, &stream] {
        stream.replay(&graph)?;
    }
    drop(graph);
    assert_eq!((total.read()?[0], device.traffic().launches), (3.0, 3));
    Ok(())
}

#[test]
fn a_replay_cannot_write_under_a_guard() -> Test {
    let device = device();
    let (stream, mut values) = (device.stream()?, device.to_pinned(&[1_u32])?);
    let graph = device.capture(|stream| stream.fill(&mut values, 2))?;
    let guard = values.read()?;
    assert_refused(stream.replay(&graph), &["still has a guard"]);
    assert_eq!(*guard, [1]);
    drop(guard);
    stream.replay(&graph)?;
    assert_eq!(*values.read()?, [2]);
    Ok(())
}

#[test]
fn a_blocking_copy_cannot_pass_a_forgotten_guard() -> Test {
    let device = device();
    let (stream, mut values) = (device.stream()?, device.to_pinned(&[1_u32])?);
    std::mem::forget(values.write()?);
    assert_refused(stream.upload(&[2], &mut values), &["still has a guard"]);
    assert_refused(stream.to_vec(&values), &["still has a guard"]);
    Ok(())
}

#[test]
fn a_capture_that_is_cut_short_leaves_nothing_behind() {
    passes_alone(&[], |device| {
        let (mut buffer, mut event) = (device.alloc::<u8>(1)?, device.event()?);
        let refusal = ["cannot be captured"];
        assert_refused(device.capture(|stream| stream.synchronize()), &refusal);
        assert_refused(device.capture(|stream| stream.upload(&[1], &mut buffer)), &refusal);
        assert_refused(device.capture(|stream| stream.record(&mut event)), &refusal);
        assert_refused(device.capture(|stream| stream.alloc_pooled::<u8>(1).map(drop)), &refusal);
        let unwind = |stream: &gpu::Stream| -> Test {
            stream.fill(&mut buffer, 1)?;
            std::panic::resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| device.capture(unwind))).is_err());
        drop((buffer, event));
        Ok(device.close()?)
    });
}
