//! Each way of moving the data, from inputs in host memory to the sum in host memory.
//!
//! The buffers exist already, as they would in a program that adds more than once.

use anyhow::Result;
use gpu::Stream;
use gpu_bench::{Bench, Case, Kind, OVERLAPPED, Place, clock, expect};

use crate::kernels;
use crate::workloads::add::{CHUNK_BYTES, SLOTS};

const CHUNK: usize = CHUNK_BYTES / size_of::<f32>();

pub(super) fn measure(bench: &mut Bench<'_>, len: usize) -> Result<()> {
    let case = |name| Case { name, kind: Kind::EndToEnd, len, arrays: 3 };
    let sum_in = |place| expect(place, |a, b| a + b);
    if !bench.is_due(case(OVERLAPPED)) && !bench.is_due(case("blocking")) {
        return Ok(());
    }

    clear_inputs(bench)?;
    bench.by_clock(
        case("blocking"),
        |s, it, at| {
            s.upload(&it.host_a[at.clone()], it.a.slice_mut(..len)?)?;
            s.upload(&it.host_b[at.clone()], it.b.slice_mut(..len)?)?;
            kernels::tuned_add(s, it.a.slice(..len)?, it.b.slice(..len)?, it.c.slice_mut(..len)?)?;
            Ok(s.download(it.c.slice(..len)?, &mut it.host_c[at])?)
        },
        sum_in(Place::Host),
    )?;

    let device = bench.stream.device().clone();
    let streams = (0..SLOTS).map(|_| device.stream()).collect::<Result<Vec<_>, _>>()?;
    for (name, streams, chunk) in [("pinned", &streams[..1], len), (OVERLAPPED, &streams, CHUNK)] {
        clear_inputs(bench)?;
        bench.by_clock(
            case(name),
            |_, it, at| {
                for (index, start) in at.clone().step_by(chunk).enumerate() {
                    let (slot, host) = (index % streams.len(), start..at.end.min(start + chunk));
                    let (s, ring) = (&streams[slot], || slot * chunk..slot * chunk + host.len());
                    s.copy(it.pinned_a.slice(host.clone())?, it.a.slice_mut(ring())?)?;
                    s.copy(it.pinned_b.slice(host.clone())?, it.b.slice_mut(ring())?)?;
                    let (a, b) = (it.a.slice(ring())?, it.b.slice(ring())?);
                    kernels::tuned_add(s, a, b, it.c.slice_mut(ring())?)?;
                    s.copy(it.c.slice(ring())?, it.pinned_c.slice_mut(host.clone())?)?;
                }
                Ok(streams.iter().try_for_each(Stream::synchronize)?)
            },
            sum_in(Place::Pinned),
        )?;
    }

    // Other cases need the inputs back.
    let Bench { stream, arrays, .. } = bench;
    stream.copy(&arrays.pinned_a, &mut arrays.a)?;
    stream.copy(&arrays.pinned_b, &mut arrays.b)?;
    if !bench.is_due(case("managed")) {
        return Ok(());
    }
    let alloc = || device.alloc_managed::<f32>(len);
    let (mut a, mut b, mut c) = (alloc()?, alloc()?, alloc()?);
    bench.measure(case("managed"), sum_in(Place::Host), |bench| {
        let at = bench.arrays.next_range(len);
        let Bench { stream: s, arrays: it, timer, .. } = bench;
        // Writing the inputs brings their pages back to the host.
        a.write()?.copy_from_slice(&it.host_a[at.clone()]);
        b.write()?.copy_from_slice(&it.host_b[at.clone()]);
        let time = clock(timer, || {
            [&a, &b, &c].into_iter().try_for_each(|buffer| s.prefetch_to_device(buffer))?;
            kernels::tuned_add(s, &a, &b, &mut c)?;
            s.prefetch_to_host(&c)?;
            Ok(s.synchronize()?)
        })?;
        it.host_c[at.clone()].copy_from_slice(&c.read()?);
        Ok((time, at))
    })
}

/// A mode that left out a copy would then fail its check.
fn clear_inputs(Bench { stream, arrays, .. }: &mut Bench<'_>) -> Result<()> {
    stream.zero(&mut arrays.a)?;
    Ok(stream.zero(&mut arrays.b)?)
}
