//! The host's cost of a typed launch, beside a bare `cuLaunchKernel` as the baseline.

use anyhow::{Result, ensure};
use gpu::{Shape, Slice, launch};
use gpu_bench::{Bench, Case, Kind, RAW_LAUNCH, TYPED_LAUNCH, clock};

/// Few enough to fit the driver's queue, so that the host never waits for the device.
const BATCH: u32 = 100;

/// One block's worth.
const LEN: usize = Shape::BLOCK;

pub(super) fn measure(bench: &mut Bench<'_>) -> Result<()> {
    let case = |name| Case { name, kind: Kind::Launch, len: LEN, arrays: 0 };
    if !bench.is_due(case(TYPED_LAUNCH)) {
        return Ok(());
    }
    let mut method = bench.method;
    // The target is a difference of about a tenth of a microsecond, which takes more samples.
    method.samples *= 5;
    let Bench { stream, arrays, timer, .. } = bench;
    let (kernel, shape) = (stream.device().kernel(kernels_gpu::vector_add)?, Shape::covering(LEN));

    let (host_a, host_b) = (&arrays.host_a[..LEN], &arrays.host_b[..LEN]);
    let (a, b) = (stream.to_device(host_a)?, stream.to_device(host_b)?);
    let (mut typed_c, raw_c) = (stream.to_device(&[-1.0; LEN])?, stream.to_device(&[-1.0; LEN])?);
    let [at_a, at_b, at_c] = [&a, &b, &raw_c].map(|it| Slice::from(it).address());
    let words = [at_a, LEN as u64, at_b, LEN as u64, at_c];

    let mut batch = |launches: &mut dyn FnMut() -> gpu::Result<()>| {
        let time = clock(timer, || Ok(launches()?));
        stream.synchronize()?;
        anyhow::Ok(time? / BATCH)
    };
    // The two take turns, so that a change in the clock's speed meets both. The typed launch goes
    // first, and checks the kernel's parameters for both.
    let times = method.repeat(|| {
        // SAFETY: the three buffers have the same length.
        let mut one =
            || unsafe { launch!(stream, shape, kernels_gpu::vector_add(&a, &b, &mut typed_c)) };
        let typed = batch(&mut || (0..BATCH).try_for_each(|_| one()))?;
        // SAFETY: the same launch as above, and the batch's wait keeps its memory alive.
        let raw = batch(&mut || unsafe { kernel.launch_bare(stream, shape, &words, BATCH) })?;
        Ok((typed, raw))
    })?;

    let sums: Vec<f32> = host_a.iter().zip(host_b).map(|(a, b)| a + b).collect();
    let (typed, raw) = times.into_iter().unzip();
    for (name, c, times) in [(RAW_LAUNCH, &raw_c, raw), (TYPED_LAUNCH, &typed_c, typed)] {
        ensure!(bench.stream.to_vec(c)? == sums, "`{name}` gave other sums than the CPU");
        bench.record(case(name), times);
    }
    Ok(())
}
