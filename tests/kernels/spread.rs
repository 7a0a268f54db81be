//! A launch with no size covers all its work and loses none, or is refused.

#![forbid(unsafe_code)]

use fixture_kernels::spread::*;
use gpu::{DeviceBuffer, Result, launch};

use crate::fixture::{Gpu, assert_refused};

/// The sum of a new buffer of `len` elements, once `launch` has written it.
fn total(
    gpu: &Gpu,
    len: usize,
    launch: impl FnOnce(&mut DeviceBuffer<u32>) -> Result<()>,
) -> Result<u32> {
    let mut sums = gpu.device.alloc(len)?;
    launch(&mut sums)?;
    Ok(gpu.get(&sums).iter().sum())
}

#[test]
fn every_element_counts_once_however_the_work_is_shared() -> Result<()> {
    let (gpu, mut random) = (Gpu::with("spread"), fastrand::Rng::with_seed(19));
    let (s, one) = (&gpu.stream, gpu.put(&[1_u32]));
    let limits = gpu.device.properties();
    let resident = limits.multiprocessors * limits.threads_per_multiprocessor;
    let lens: Vec<_> = (0..8).map(|_| random.usize(2..3000)).collect();
    for len in lens.into_iter().chain([0, 1, 256, 257, resident + 77]) {
        let values: Vec<u32> = (0..len).map(|_| random.u32(1..9)).collect();
        let (mut x, mut flag, sum) = (gpu.put(&values), gpu.put(&[0]), values.iter().sum::<u32>());
        let (few, enough) = (random.usize(1..50), len.div_ceil(64) + random.usize(..3));
        let totals = [
            total(&gpu, 1, |it| launch!(s, by_index(&one, &x, it)))?,
            total(&gpu, 1, |it| launch!(s, by_index_beside_an_output(&x, it, &mut flag)))?,
            total(&gpu, 1, |it| launch!(s, up_to(&one, sum as i32, it)))?,
            total(&gpu, 1, |it| launch!(s, by_stride(&one, &x, it)))?,
            total(&gpu, 1, |it| launch!(s, by_halves(&one, &x, it)))?,
            total(&gpu, 1, |it| launch!(s, by_fours(&x, it)))?,
            total(&gpu, 1, |it| launch!(s, from_one_to(sum, it)))?,
            total(&gpu, 1, |it| launch!(s, by_block(&x, it)))?,
            total(&gpu, few, |it| launch!(s, thread_sums(&x, it), threads = few))?,
            total(&gpu, few, |it| launch!(s, strided_thread_sums(&x, it)))?,
            total(&gpu, few, |it| launch!(s, thread_sums_by_hand(&x, it)))?,
            total(&gpu, enough, |it| launch!(s, block_sums_by_hand(&x, len, (it, 1))))?,
            total(&gpu, 1, |it| launch!(s, in_one_block(&x, it)))?,
            total(&gpu, few, |it| launch!(s, thread_sums(&x, it)))?,
            total(&gpu, 100 * few, |it| launch!(s, thread_sums(&x, it)))?,
            total(&gpu, few, |it| launch!(s, block_sums_by_stride(&mut x, (it, 1))))?,
            total(&gpu, enough, |it| launch!(s, block_sums_by_element(&mut x, (it, 1))))?,
            total(&gpu, enough, |it| launch!(s, block_sums_by_index(&x, (it, 1))))?,
        ];
        assert_eq!(totals, [sum; 18], "{len} elements, {few} or {enough} sums");
    }
    assert_eq!(total(&gpu, 1, |it| launch!(s, up_to(&one, -5, it)))?, 0);

    // Each block adds 1 of its own, and the image needs 3×2 of them.
    let mut image = gpu.put(&[2_u32; 20 * 9]);
    for rows in [6, 7, 20] {
        let sum =
            total(&gpu, rows, |it| launch!(s, block_sums_by_pixel((&mut image, 20), (it, 1))));
        assert_eq!(sum?, 360 + rows as u32);
    }
    Ok(())
}

#[test]
fn a_launch_that_would_lose_or_repeat_work_is_refused() -> Result<()> {
    let gpu = Gpu::with("spread");
    let (s, mut x, mut sums) = (&gpu.stream, gpu.put(&[1_u32; 200]), gpu.put(&[0_u32; 3]));
    let too_few = "work for 4 blocks, and an output has room for the results of 3";
    assert_refused(launch!(s, block_sums_by_element(&mut x, (&mut sums, 1))), too_few);
    assert_refused(launch!(s, block_sums_by_index(&x, (&mut sums, 1))), too_few);
    let many_threads = launch!(s, block_sums_by_stride(&mut x, (&mut sums, 1)), threads = 999);
    assert_refused(many_threads, too_few);
    assert_refused(launch!(s, block_sums_by_pixel((&mut x, 25), (&mut sums, 1))), too_few);
    let no_rows = sums.slice_mut(..0)?;
    assert_refused(
        launch!(s, block_sums_by_stride(&mut x, (no_rows, 1))),
        "room for the results of 0",
    );
    let mut prime = gpu.device.alloc(1031)?;
    assert_refused(launch!(s, thread_sums(&x, &mut prime)), "a part for only 1031");

    assert_refused(launch!(s, by_stride_in_2d(&x, &mut sums)), "`stride`, which goes along x");
    assert_refused(launch!(s, by_stride(&x, &x, &mut sums), threads = (4, 4)), "the launch is 2D");
    assert_refused(launch!(s, by_index_in_2d(&x, &mut sums)), "`index`, which goes along x");
    assert_refused(launch!(s, pairs(&x, &mut sums)), "threads = n");
    assert_refused(launch!(s, by_rows(&x, 2, &mut sums, &mut prime)), "threads = n");
    assert_refused(launch!(s, block_sums_by_hand(&x, 193, (&mut sums, 1))), too_few);
    assert_refused(launch!(s, one_sum(&x, sums.slice_mut(..1)?)), "has work for 4 blocks");
    assert_eq!(gpu.device.traffic().launches, 0);

    assert_eq!(total(&gpu, 1, |it| launch!(s, pairs(&x, it), threads = 200 * 200))?, 200 * 200);
    assert_eq!(total(&gpu, 3, |it| launch!(s, block_sums_by_hand(&x, 192, (it, 1))))?, 192);
    Ok(())
}

#[test]
fn debug_checks_do_not_change_how_a_kernel_shares_out_its_work() {
    let [checked, plain] = [device_tests::CHECKED_SPREAD, crate::fixture::ptx("spread")]
        .map(|ptx| Vec::from_iter(ptx.lines().filter(|line| line.starts_with("// .spread "))));
    assert!(device_tests::CHECKED_SPREAD.contains("with overflow") && plain.len() > 5);
    assert_eq!(checked, plain);
}
