//! What the memory and the link can do with no kernel at all.

use anyhow::Result;
use gpu_report::Stage;

use crate::{Bench, Case, Kind, Place, expect};

/// The case of a copy within device memory, which is the ceiling of a kernel.
pub const DEVICE_COPY: &str = "device copy";
/// The case of a copy from pinned memory to the device.
pub const PINNED_IN: &str = "pinned in";
/// The case of a copy from the device to pinned memory.
pub const PINNED_OUT: &str = "pinned out";
pub(crate) const CPU_ADD: &str = "add on one CPU core";

pub(crate) fn measure(bench: &mut Bench<'_>, len: usize) -> Result<()> {
    let case = |name, arrays| Case { name, kind: Kind::Copy, len, arrays };
    let copied_to = |place| expect(place, |a, _| a);
    bench.by_events(
        case(DEVICE_COPY, 2),
        Stage::Kernel,
        |s, it, at| Ok(s.copy(it.a.slice(at.clone())?, it.c.slice_mut(at)?)?),
        copied_to(Place::Device),
    )?;
    bench.by_events(
        case(PINNED_IN, 1),
        Stage::CopyIn,
        |s, it, at| Ok(s.copy(it.pinned_a.slice(at.clone())?, it.c.slice_mut(at)?)?),
        copied_to(Place::Device),
    )?;
    bench.by_events(
        case(PINNED_OUT, 1),
        Stage::CopyOut,
        |s, it, at| Ok(s.copy(it.a.slice(at.clone())?, it.pinned_c.slice_mut(at)?)?),
        copied_to(Place::Pinned),
    )?;
    // An overlapped add's traffic, with no kernel. Links differ in how well they carry both ways.
    let back = bench.stream.device().stream()?;
    bench.by_clock(
        case("pinned, two in while one out", 3),
        |s, it, at| {
            s.copy(it.pinned_a.slice(at.clone())?, it.c.slice_mut(at.clone())?)?;
            back.copy(it.a.slice(at.clone())?, it.pinned_c.slice_mut(at.clone())?)?;
            s.copy(it.pinned_b.slice(at.clone())?, it.c.slice_mut(at)?)?;
            Ok(s.synchronize().and(back.synchronize())?)
        },
        copied_to(Place::Pinned),
    )?;
    // The host does part of a pageable copy itself, and waits for the rest.
    bench.by_clock(
        case("pageable in", 1),
        |s, it, at| Ok(s.upload(&it.host_a[at.clone()], it.c.slice_mut(at)?)?),
        copied_to(Place::Device),
    )?;
    bench.by_clock(
        case("pageable out", 1),
        |s, it, at| Ok(s.download(it.a.slice(at.clone())?, &mut it.host_c[at])?),
        copied_to(Place::Host),
    )?;
    bench.by_clock(
        Case { kind: Kind::Cpu, ..case(CPU_ADD, 3) },
        |_, it, at| {
            let inputs = it.host_a[at.clone()].iter().zip(&it.host_b[at.clone()]);
            it.host_c[at].iter_mut().zip(inputs).for_each(|(c, (a, b))| *c = a + b);
            Ok(())
        },
        expect(Place::Host, |a, b| a + b),
    )
}
