//! Sums, selects, counts and sorts numbers, by the device-wide algorithms.

#![forbid(unsafe_code)]

use anyhow::Result;
use gallery_kernels::sort::{BINS, add, bin, is_high};
use gpu_algorithms::{histogram, inclusive_scan, reduce, select, sort};

use crate::run::Run;

pub fn run(run: &Run) -> Result<String> {
    let stream = &run.stream;
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<f32> = (0..run.size(100_003, 1 << 26)).map(|_| random.f32()).collect();
    let input = stream.to_device(&values)?;
    let (mut output, mut total) = (stream.alloc_pooled(values.len())?, stream.alloc_pooled(1)?);

    let add_on = |sum: &mut f64, &value: &f32| {
        *sum += f64::from(value);
        Some(*sum)
    };
    let sums: Vec<f64> = values.iter().scan(0.0, add_on).collect();
    run.kernel("reduce", || reduce(stream, &input, &mut total, 0.0, add))?;
    run.check("the total", &stream.to_vec(&total)?, 1e-5, |_| sums[sums.len() - 1])?;
    run.kernel("scan", || inclusive_scan(stream, &input, &mut output, 0.0, add))?;
    run.check("the running total", &stream.to_vec(&output)?, 1e-4, |i| sums[i])?;

    let mut count = stream.alloc_pooled(1)?;
    run.kernel("select", || select(stream, &input, &mut output, &mut count, is_high))?;
    let kept = stream.to_vec(output.slice(..stream.to_vec(&count)?[0] as usize)?)?;
    run.check_equal("the selection", &kept, values.iter().copied().filter(|&x| is_high(x)))?;

    let (mut counts, mut expected) = (stream.alloc_pooled(BINS)?, [0; BINS]);
    run.kernel("count_bins", || histogram(stream, &input, &mut counts, bin))?;
    values.iter().for_each(|&x| expected[bin(x)] += 1);
    run.check_equal("the counts", &stream.to_vec(&counts)?, expected)?;

    let mut keys: Vec<u32> = values.iter().map(|_| random.u32(..)).collect();
    let (unsorted, mut sorted) = (stream.to_device(&keys)?, stream.alloc_pooled(keys.len())?);
    run.kernel("sort", || {
        stream.copy(&unsorted, &mut sorted)?;
        sort(stream, &mut sorted)
    })?;
    keys.sort_unstable();
    run.check_equal("the sorted keys", &stream.to_vec(&sorted)?, keys)?;
    let len = values.len();
    Ok(format!("{len} numbers: the sums, the selection, the counts and the order match the CPU's."))
}
