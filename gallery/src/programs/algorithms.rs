//! The device-wide algorithms that `sort` leaves out, on the same kind of data as `bench/algorithms.cu`.

#![forbid(unsafe_code)]

use anyhow::Result;
use gallery_algorithm_kernels::{add, multiply};
use gpu_algorithms::{
    arg_max, gather, map, reduce_axis, reduce_by_key, select_flagged, top_k, zip, zip_reduce,
};

use crate::run::{Run, noise};

/// The elements in a row, those in a run of equal keys, and the largest ones that are wanted.
const ROW: usize = 1024;
const RUN: usize = 100;
const TOP: usize = 100;

pub fn run(run: &Run) -> Result<String> {
    let (stream, len) = (&run.stream, run.size(37 * ROW, 1 << 26));
    stream.device().load(crate::modules::ALGORITHMS)?;
    let (x, y) = (noise(1, len), noise(2, len));
    let (a, b, mut out) = (stream.to_device(&x)?, stream.to_device(&y)?, stream.alloc_pooled(len)?);
    let (mut places, mut count) = (stream.alloc_pooled(len)?, stream.alloc_pooled(1)?);

    run.kernel("map", || map(stream, &a, &mut out, f32::abs))?;
    run.check_equal("the magnitudes", &stream.to_vec(&out)?, x.iter().map(|x| x.abs()))?;
    let products = || x.iter().zip(&y).map(|(x, y)| x * y);
    run.kernel("zip", || zip(stream, &a, &b, &mut out, multiply))?;
    run.check_equal("the products", &stream.to_vec(&out)?, products())?;
    let mut random = fastrand::Rng::with_seed(3);
    let indices = Vec::from_iter((0..len).map(|_| random.u32(..len as u32)));
    let on_device = stream.to_device(&indices)?;
    run.kernel("gather", || gather(stream, &a, &on_device, &mut out))?;
    run.check_equal("the gather", &stream.to_vec(&out)?, indices.iter().map(|&i| x[i as usize]))?;

    let mut dot = stream.alloc_pooled(1)?;
    run.kernel("zip_reduce", || zip_reduce(stream, &a, &b, &mut dot, multiply, 0.0, add))?;
    run.check("the dot product", &stream.to_vec(&dot)?, 1e-4, |_| products().map(f64::from).sum())?;
    let sum = |size, i| x.chunks(size).skip(i).take(1).flatten().map(|&x| f64::from(x)).sum();
    let (rows, mut sums) = (a.view([len / ROW, ROW])?, stream.alloc_pooled(len / ROW)?);
    run.kernel("reduce_axis", || reduce_axis(stream, rows, 1, &mut sums, 0.0, add))?;
    run.check("the rows' sums", &stream.to_vec(&sums)?, 1e-5, |i| sum(ROW, i))?;
    let keys = stream.to_device(&Vec::from_iter((0..len).map(|i| (i / RUN) as u32)))?;
    run.kernel("reduce_by_key", || {
        reduce_by_key(stream, &keys, &a, &mut places, &mut out, &mut count, 0.0, add)
    })?;
    let runs = len.div_ceil(RUN);
    run.check_equal("the count", &stream.to_vec(&count)?, [runs as u32])?;
    run.check("the runs' sums", &stream.to_vec(out.slice(..runs)?)?, 1e-5, |i| sum(RUN, i))?;

    let flags = stream.to_device(&Vec::from_iter(y.iter().map(|&y| u8::from(y > 0.0))))?;
    run.kernel("select_flagged", || select_flagged(stream, &a, &flags, &mut out, &mut count))?;
    let kept = stream.to_vec(out.slice(..stream.to_vec(&count)?[0] as usize)?)?;
    let flagged = x.iter().zip(&y).filter(|it| *it.1 > 0.0).map(|it| *it.0);
    run.check_equal("the selection", &kept, flagged)?;

    let mut best = Vec::from_iter(0..len as u32);
    let order = |i: &u32, j: &u32| x[*j as usize].total_cmp(&x[*i as usize]).then(i.cmp(j));
    let best = best.select_nth_unstable_by(TOP, order).0;
    best.sort_by(order);
    run.kernel("arg_max", || arg_max(stream, &a, &mut count))?;
    run.check_equal("the largest's place", &stream.to_vec(&count)?, [best[0]])?;
    run.kernel("top_k", || top_k(stream, &a, out.slice_mut(..TOP)?, places.slice_mut(..TOP)?))?;
    run.check_equal("the top's places", &stream.to_vec(places.slice(..TOP)?)?, best.to_vec())?;
    Ok(format!("{len} numbers: the results of nine algorithms match the CPU's."))
}
