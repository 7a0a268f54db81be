//! The host's cost of a typed launch, beside a bare `cuLaunchKernel` as the baseline.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Result, anyhow, ensure};
use cust::module::Module;
use cust::sys::{CUresult, cuLaunchKernel};

use super::{Bench, Case, Kind, Place, clock};
use crate::gpu::{Shape, Slice, launch};

pub(super) const TYPED: &str = "typed launch";
pub(super) const RAW: &str = "raw cuLaunchKernel";

/// Few enough to fit the driver's queue, so that the host never waits for the device.
const BATCH: u32 = 100;

/// One block's worth.
const LEN: usize = Shape::BLOCK;

pub(super) fn measure(bench: &mut Bench<'_>, ptx: &str) -> Result<()> {
    let Bench { stream, arrays, timer, samples, .. } = bench;
    let failed = |error| anyhow!("cannot load the baseline's kernel: {error:?}");
    let module = Module::from_ptx(ptx, &[]).map_err(failed)?;
    let function = module.get_function("vector_add").map_err(failed)?.to_raw();
    let [a, b, c] = [&arrays.a, &arrays.b, &arrays.c].map(|it| Slice::from(it).address());
    let mut values = [a, LEN as u64, b, LEN as u64, c];
    let mut params = values.each_mut().map(|value| (&raw mut *value).cast::<c_void>());
    let (raw_stream, block) = (stream.as_raw(), LEN as u32);
    arrays.clear_outputs(stream)?;

    // The two take turns, so that a change in the clock's speed meets both. The typed launch goes
    // first, and checks the kernel's parameters for both.
    let (mut typed, mut raw) = (Vec::new(), Vec::new());
    for _ in 0..=5 * *samples {
        let (a, b, mut c) =
            (arrays.a.slice(..LEN)?, arrays.b.slice(..LEN)?, arrays.c.slice_mut(..LEN)?);
        let time = clock(timer, || {
            for _ in 0..BATCH {
                // SAFETY: the three ranges have the same length.
                unsafe {
                    launch!(stream, Shape::covering(LEN), kernels_gpu::vector_add(a, b, &mut c))?;
                }
            }
            Ok(())
        });
        stream.synchronize()?;
        typed.push(time? / BATCH);

        let time = clock(timer, || {
            for _ in 0..BATCH {
                let (params, extra) = (params.as_mut_ptr(), null_mut());
                // SAFETY: the same launch as above, and the wait below keeps its memory alive.
                let result = unsafe {
                    cuLaunchKernel(function, 1, 1, 1, block, 1, 1, 0, raw_stream, params, extra)
                };
                ensure!(result == CUresult::CUDA_SUCCESS, "cuLaunchKernel failed with {result:?}");
            }
            Ok(())
        });
        stream.synchronize()?;
        raw.push(time? / BATCH);
    }
    arrays.check(stream, Place::Device, 0..LEN, |a, b| a + b)?;

    for (name, times) in [(RAW, raw), (TYPED, typed)] {
        let after_warm_up = times[1..].to_vec();
        bench.record(Case { name, kind: Kind::Launch, len: LEN, arrays: 0 }, after_warm_up);
    }
    Ok(())
}
