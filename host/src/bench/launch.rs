//! The host's cost of a typed launch, beside a bare `cuLaunchKernel` as the baseline.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, anyhow, ensure};
use cust::module::Module;
use cust::sys::{CUresult, cuLaunchKernel};

use super::{Bench, Case, Kind, clock};
use crate::gpu::{Shape, Slice, launch};

pub(super) const TYPED: &str = "typed launch";
pub(super) const RAW: &str = "raw cuLaunchKernel";

/// Few enough to fit the driver's queue, so that the host never waits for the device.
const BATCH: u32 = 100;

/// One block's worth.
const LEN: usize = Shape::BLOCK;

pub(super) fn measure(bench: &mut Bench<'_>, ptx: &str) -> Result<()> {
    let mut method = bench.method;
    // The target is a difference of about a tenth of a microsecond, which takes more samples.
    method.samples *= 5;
    let Bench { stream, arrays, timer, .. } = bench;
    let failed = |error| anyhow!("cannot load the baseline's kernel: {error:?}");
    let module = Module::from_ptx(ptx, &[]).map_err(failed)?;
    let function = module.get_function("vector_add").map_err(failed)?.to_raw();

    let (host_a, host_b) = (&arrays.host_a[..LEN], &arrays.host_b[..LEN]);
    let (a, b) = (stream.to_device(host_a)?, stream.to_device(host_b)?);
    let (mut typed_c, raw_c) = (stream.to_device(&[-1.0; LEN])?, stream.to_device(&[-1.0; LEN])?);
    let [at_a, at_b, at_c] = [&a, &b, &raw_c].map(|it| Slice::from(it).address());
    let mut values = [at_a, LEN as u64, at_b, LEN as u64, at_c];
    let mut params = values.each_mut().map(|value| (&raw mut *value).cast::<c_void>());
    let (raw_stream, block) = (stream.as_raw(), LEN as u32);

    let mut batch = |launch: &mut dyn FnMut() -> Result<()>| {
        let time = clock(timer, || (0..BATCH).try_for_each(|_| launch()));
        stream.synchronize()?;
        anyhow::Ok(time? / BATCH)
    };
    // The two take turns, so that a change in the clock's speed meets both. The typed launch goes
    // first, and checks the kernel's parameters for both.
    let times = method.repeat(|| {
        let typed = batch(&mut || {
            let shape = Shape::covering(LEN);
            // SAFETY: the three buffers have the same length.
            Ok(unsafe { launch!(stream, shape, kernels_gpu::vector_add(&a, &b, &mut typed_c)) }?)
        })?;
        let raw = batch(&mut || {
            let (params, extra) = (params.as_mut_ptr(), null_mut());
            // SAFETY: the same launch as above, and the batch's wait keeps its memory alive.
            let result = unsafe {
                cuLaunchKernel(function, 1, 1, 1, block, 1, 1, 0, raw_stream, params, extra)
            };
            ensure!(result == CUresult::CUDA_SUCCESS, "cuLaunchKernel failed with {result:?}");
            Ok(())
        })?;
        Ok((typed, raw))
    })?;

    let sums: Vec<f32> = host_a.iter().zip(host_b).map(|(a, b)| a + b).collect();
    let (typed, raw) = times.into_iter().unzip();
    for (name, c, times) in [(RAW, &raw_c, raw), (TYPED, &typed_c, typed)] {
        ensure!(bench.stream.to_vec(c)? == sums, "`{name}` gave other sums than the CPU");
        bench.record(Case { name, kind: Kind::Launch, len: LEN, arrays: 0 }, times);
    }
    Ok(())
}
