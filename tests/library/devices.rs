//! Several devices in one program, with peer access and without.

use fastrand::Rng;
use gpu::Device;
use host::kernels;

use super::awaiting::block_on;
use crate::support::{LOG_CALLS, NO_HOST_LINES, SIM, Test, alone, assert_refused};

const THREE: (&str, &str) = ("CUDA_SIM_DEVICES", "3");
const PEER_ACCESS: &str = "CUDA_SIM_PEER_ACCESS";

fn open(ordinal: u32) -> anyhow::Result<Device> {
    let device = Device::open(ordinal)?;
    device.load(host::PTX)?;
    Ok(device)
}

/// Runs `body` on three simulated devices, under several schedules.
fn on_three_devices(body: impl Fn([Device; 3]) -> Test) {
    for (seed, peers) in [("0", "0"), ("0", "1"), ("1", "0"), ("2", "1"), ("3", "0"), ("4", "1")] {
        let variables = [SIM, THREE, ("CUDA_SIM_SEED", seed), (PEER_ACCESS, peers)];
        alone(&variables, || body([open(0)?, open(1)?, open(2)?])).passed();
    }
}

#[test]
fn random_work_on_three_devices_acts_as_if_in_program_order() {
    const LEN: usize = 16;
    on_three_devices(|devices| {
        let mut rng = Rng::with_seed(15);
        let [a, b, c] = &devices;
        let streams = [a.stream()?, b.stream()?, c.stream()?];
        let mut buffers = [a.alloc(LEN)?, streams[1].alloc_pooled(LEN)?, c.alloc(LEN)?];
        let mut pinned = a.alloc_pinned::<f32>(LEN)?;
        let (mut models, mut pinned_model) = ([[0.0_f32; LEN]; 3], [0.0; LEN]);
        streams.iter().zip(&mut buffers).try_for_each(|(s, buffer)| s.zero(buffer))?;
        for step in 0..300 {
            let (i, start) = (rng.usize(..3), rng.usize(..LEN));
            let (j, range) = ((i + rng.usize(1..3)) % 3, start..rng.usize(start..=LEN));
            let [own, other] = buffers.get_disjoint_mut([i, j])?;
            let (stream, mut own) = (&streams[i], own.slice_mut(range.clone())?);
            match rng.u8(..20) {
                0 => assert_eq!(*pinned.read()?, pinned_model),
                1..4 => {
                    stream.fill(own, step as f32)?;
                    models[i][range].fill(step as f32);
                }
                4..8 => {
                    kernels::add_one(stream, &own, pinned.slice_mut(range.clone())?)?;
                    range.for_each(|k| pinned_model[k] = models[i][k] + 1.0);
                }
                8..12 => {
                    stream.copy(pinned.slice(range.clone())?, &mut own)?;
                    range.for_each(|k| models[i][k] = pinned_model[k]);
                }
                _ => {
                    streams[rng.usize(..3)].copy(other.slice(range.clone())?, own)?;
                    range.for_each(|k| models[i][k] = models[j][k]);
                }
            }
        }
        for ((stream, buffer), model) in streams.iter().zip(&buffers).zip(models) {
            assert_eq!(stream.to_vec(buffer)?, model);
        }
        Ok(())
    });
}

#[test]
fn a_buffer_outlives_another_devices_copy_and_events_cross_over() {
    on_three_devices(|[a, b, _]| {
        let (on_a, on_b, mut filled) = (a.stream()?, b.stream()?, a.event()?);
        let (mut source, mut target) = (on_a.alloc_pooled(8)?, b.alloc(8)?);
        on_a.fill(&mut source, 4_u32)?;
        on_a.record(&mut filled)?;
        on_b.wait(&filled)?;
        on_b.copy(&source, &mut target)?;
        drop(source);
        on_a.fill(&mut on_a.alloc_pooled(8)?, 9_u32)?;
        drop((on_a, filled));
        a.close()?;
        assert_eq!(on_b.to_vec(&target)?, [4; 8]);
        Ok(())
    });
}

#[test]
fn only_copies_reach_another_devices_memory() {
    on_three_devices(|[a, b, _]| {
        let (stream, x, mut y) = (a.stream()?, b.alloc(1)?, a.alloc(1)?);
        assert_refused(kernels::add_one(&stream, &x, &mut y), &["another `Device`", "stream.copy"]);
        assert_refused(stream.record(&mut b.event()?), &["event belongs to another"]);
        assert_refused(stream.copy(&x, &mut a.alloc_pinned(1)?), &["that device's stream"]);
        assert_refused(a.capture(|stream| stream.copy(&x, &mut y)), &["cannot be captured"]);
        Ok(())
    });
}

#[test]
fn peer_access_is_turned_on_once_where_it_exists() {
    for (peers, times) in [("0", 0), ("1", 1)] {
        let variables =
            [SIM, THREE, LOG_CALLS, (PEER_ACCESS, peers), ("CUDA_SIM_MEMORY_POOLS", "1")];
        let run = alone(&variables, || {
            let (a, b) = (Device::open(0)?, Device::open(1)?);
            let (from, mut to) = (a.stream()?.to_device(&[1])?, b.alloc(1)?);
            (0..2).try_for_each(|_| b.stream()?.copy(&from, &mut to))?;
            // The pool needs a grant of its own. Nothing has written this buffer.
            let pooled = a.stream()?.alloc_pooled(1)?;
            (0..2).try_for_each(|_| b.stream()?.copy(&pooled, &mut to))?;
            assert_eq!(b.stream()?.to_vec(&to)?, [0]);
            println!("direct: {}", b.has_peer_access(&a)?);
            Ok(())
        });
        let grants = ["cuCtxEnablePeerAccess 0", "cuMemPoolSetAccess 0"];
        assert_eq!(grants.map(|call| run.calls.matches(call).count()), [times; 2]);
        assert!(run.passed().stdout.contains(&format!("direct: {}", times == 1)));
    }
}

#[test]
fn a_fault_is_blamed_on_the_device_that_ran_the_kernel() {
    after_another_devices_fault(|_, out| out.read().map(drop));
}

#[test]
fn a_download_blames_a_fault_on_the_device_that_ran_the_kernel() {
    after_another_devices_fault(|device, out| device.stream()?.to_vec(out).map(drop));
}

fn after_another_devices_fault(read: fn(&Device, &gpu::PinnedBuffer<f32>) -> gpu::Result<()>) {
    alone(&[SIM, THREE], || {
        let (a, b) = (open(0)?, open(1)?);
        let (stream, mut out) = (b.stream()?, a.alloc_pinned(8)?);
        let (x, shape) = (stream.to_device(&[1.0; 8])?, gpu::Shape::covering(8));
        let short = x.slice(..4)?;
        // SAFETY: `out` is as long as `x`. The short second input makes the kernel trap.
        unsafe { gpu::launch!(stream, shape, kernels_gpu::vector_add(&x, short, &mut out))? };
        assert_refused(read(&a, &out), &["kernel `vector_add` faulted"]);
        Ok(())
    });
}

#[test]
fn any_call_may_fail_with_no_hang_and_no_misuse_of_memory() {
    let work = || {
        let (a, b) = (Device::open(0)?, Device::open(1)?);
        let (on_a, on_b, mut event) = (a.stream()?, b.stream()?, a.event()?);
        let (mut x, mut y, mut pinned) = (on_a.alloc_pooled(4)?, b.alloc(4)?, a.alloc_pinned(4)?);
        on_a.fill(&mut x, 3_u32)?;
        on_a.record(&mut event)?;
        on_b.copy(&x, &mut y)?;
        on_b.copy(&y, &mut pinned)?;
        let (filled, download) = (event.done(), on_b.to_vec_async(&y));
        drop((x, y, pinned, event));
        block_on(filled)?;
        assert_eq!(block_on(download)?, [3; 4]);
        drop((on_a, on_b));
        a.close().and(b.close())
    };
    let run = |more: (&str, &str)| {
        alone(&[SIM, THREE, (PEER_ACCESS, "1"), NO_HOST_LINES, more], || {
            work().unwrap_or_else(|error| println!("refused: {error}"));
            Ok(())
        })
    };
    let whole = run(LOG_CALLS).passed();
    assert!(!whole.stdout.contains("refused"));
    let opening = |&(call, _): &(&str, _)| call.starts_with("cuDeviceGetAttribute");
    for (call, number) in whole.calls.lines().zip(1_usize..).filter(|it| !opening(it)) {
        let run = run(("CUDA_SIM_FAIL_CALL", &number.to_string()));
        let clean = !run.stderr.lines().any(|line| line.starts_with("error"));
        assert!(clean && run.stdout.contains("refused: "), "call {number}, {call}: {run}");
    }
}
