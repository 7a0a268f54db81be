//! Safe kernels give the right values, and no shape makes the simulator find a fault.

#![forbid(unsafe_code)]

use fixture_kernels::safe::*;
use gpu::kernel::Untyped;
use gpu::launch;

use crate::fixture::{Gpu, assert_refused, in_subprocess, on_simulator, ptx, ptx_of};

#[test]
fn a_launch_needs_no_shape_and_uses_global_loads_and_stores() {
    let gpu = Gpu::with("safe");
    let (x, mut y) = (gpu.put(&[1.5_f32; 300]), gpu.put(&[1.0_f32; 300]));
    launch!(gpu.stream, saxpy(2.0, &x, &mut y)).unwrap();
    launch!(gpu.stream, saxpy(2.0, &x, y.slice_mut(299..).unwrap())).unwrap();
    launch!(gpu.stream, saxpy(2.0, &x, y.slice_mut(..0).unwrap())).unwrap();
    assert_eq!(gpu.get(&y), [&[4.0; 299][..], &[7.0]].concat());
    assert!(ptx_of("saxpy").contains("ld.global.nc") && ptx_of("saxpy").contains("st.global"));
}

#[test]
fn a_lines_checks_share_a_trap_and_the_simulator_tells_which_failed() {
    assert_eq!(ptx_of("add_three").matches("trap;").count(), 1);
    for short in 0..3 {
        let printed = in_subprocess(&[], short, |short| {
            let gpu = Gpu::with("safe");
            let [a, b, c] =
                [0, 1, 2].map(|at| gpu.put(&vec![1; if at == short { 5 + at } else { 9 }]));
            let launched = launch!(gpu.stream, add_three(&a, &b, &c, &mut gpu.put(&[0; 9])));
            println!("failed: {}", launched.and_then(|()| gpu.stream.synchronize()).unwrap_err());
        });
        let says = format!("the len is {0} but the index is {0}\n", 5 + short);
        assert!(printed.contains(if on_simulator() { &says } else { "failed: " }), "{printed}");
    }
}

#[test]
fn every_element_has_exactly_one_thread_in_random_shapes() {
    let (gpu, mut random) = (Gpu::with("safe"), fastrand::Rng::with_seed(8));
    for _ in 0..30 {
        let (width, height) = (random.usize(1..70), random.usize(0..40));
        let [mut a, mut b, mut c, mut d, mut e] =
            [(); 5].map(|()| gpu.put(&vec![0_u32; width * height]));
        let (mut none, mut no_rows) = (gpu.put(&[0_u32; 0]), gpu.put(&[0_u32; 0]));
        launch!(gpu.stream, number_lines(&mut a, &mut none, (&mut c, width))).unwrap();
        let threads = random.usize(1..2000);
        launch!(gpu.stream, number_lines(&mut none, &mut b, (&mut no_rows, 1)), threads = threads)
            .unwrap();
        launch!(gpu.stream, number_pixels((&mut d, width))).unwrap();
        launch!(gpu.stream, number_block_rows((&mut e, width))).unwrap();
        let expected: Vec<u32> = (1..=(width * height) as u32).collect();
        for (way, buffer) in [a, b, c, d, e].iter().enumerate() {
            assert_eq!(gpu.get(buffer), expected, "way {way}, {width}×{height}");
        }
    }
}

#[test]
fn atomics_scatter_in_shared_and_global_memory() {
    let (gpu, mut random) = (Gpu::with("safe"), fastrand::Rng::with_seed(9));
    let values: Vec<u8> = (0..1000).map(|_| random.u8(..)).collect();
    let (input, mut bins) = (gpu.put(&values), gpu.put(&[0_u32; 256]));
    launch!(gpu.stream, histogram(&input, &mut bins)).unwrap();
    launch!(gpu.stream, histogram(&input, &mut bins), threads = 100).unwrap();
    let twice = |bin| 2 * values.iter().filter(|&&value| value == bin).count() as u32;
    assert_eq!(gpu.get(&bins), (0..=255).map(twice).collect::<Vec<_>>());
}

#[test]
fn a_tile_has_a_halo_and_the_host_sets_a_constant() {
    let (gpu, width, height) = (Gpu::with("safe"), 19, 10);
    let image: Vec<i32> = (1..=190).collect();
    let (input, mut out) = (gpu.put(&image), gpu.room::<i32>(190));
    launch!(gpu.stream, convolve(&input, (&mut out, width))).unwrap();
    assert_eq!(gpu.get(&out), image);

    gpu.device.write_constant(&STENCIL, &[[1, 0, 0], [0, 0, 0], [0, 0, 1000]]).unwrap();
    launch!(gpu.stream, convolve(&input, (&mut out, width))).unwrap();
    let at = |x: usize, y: usize| if x < width && y < height { image[y * width + x] } else { 0 };
    for (i, got) in gpu.get(&out).into_iter().enumerate() {
        let (x, y) = (i % width, i / width);
        assert_eq!(got, at(x.wrapping_sub(1), y.wrapping_sub(1)) + 1000 * at(x + 1, y + 1));
    }
}

#[test]
fn reductions_and_scans_keep_the_threads_order() {
    fn check<const N: usize>(gpu: &Gpu) {
        let mut random = fastrand::Rng::with_seed(10);
        let maps: Vec<_> = (0..2 * N).map(|_| [random.u32(..) | 1, random.u32(..)]).collect();
        let mut out = gpu.room::<[[u32; 2]; 4]>(2 * N);
        launch!(gpu.stream, collectives::<N>(&gpu.put(&maps), &mut out)).unwrap();
        for (i, row) in gpu.get(&out).into_iter().enumerate() {
            let (block, t) = (&maps[i / N * N..][..N], i % N);
            let warp = block.chunks(32).nth(t / 32).unwrap();
            let parts = [block, &block[..=t], warp, &warp[..=t % 32]];
            let expected = parts.map(|part| part.iter().copied().reduce(then).unwrap());
            assert_eq!(row, expected, "{i} of {N}");
        }
    }
    let gpu = Gpu::with("safe");
    check::<50>(&gpu);
    check::<256>(&gpu);
}

/// What each of a block's threads leaves, by the kernel `follow`.
fn followed(script: u32, threads: u32) -> Vec<u32> {
    let (mut values, mut tile): (Vec<u32>, _) = ((0..threads).collect(), vec![0; 450]);
    for step in (0..8).map(|i| script >> (4 * i) & 15) {
        let sum = |count: usize| values[..count].iter().copied().fold(0, u32::wrapping_add);
        let is_even = values.iter().max().unwrap() % 2 == 0;
        let each = (0..).zip(&values).map(|(me, &value)| match step {
            4..6 => sum(values.len()),
            6..9 => sum(me + 1),
            _ if step < 4 || (step < 12 && is_even) || me % 3 == 0 => value,
            _ => value ^ tile[value as usize % 450],
        });
        values = each.collect();
        match step {
            0 => return vec![0; values.len()],
            1..4 => tile = (0..450).map(|i| tile[449 - i] + i as u32).collect(),
            _ => {}
        }
    }
    values
}

#[test]
fn blocks_that_branch_together_get_the_right_values() {
    let (gpu, mut random) = (Gpu::with("safe"), fastrand::Rng::with_seed(11));
    let scripts: Vec<u32> = (0..60).map(|_| random.u32(..)).collect();
    let [mut line, mut square] = [40, 80].map(|threads| gpu.put(&vec![0_u32; 60 * threads]));
    launch!(gpu.stream, follow::<40, 1>(&gpu.put(&scripts), (&mut line, 40))).unwrap();
    launch!(gpu.stream, follow::<16, 5>(&gpu.put(&scripts), (&mut square, 80))).unwrap();
    for (out, threads) in [(line, 40), (square, 80)] {
        let expected = scripts.iter().flat_map(|&script| followed(script, threads));
        assert_eq!(gpu.get(&out), expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_warps_call_combines_the_lanes_that_have_not_returned() {
    let (gpu, mut random) = (Gpu::with("safe"), fastrand::Rng::with_seed(12));
    let steps: Vec<u32> = (0..190).map(|_| random.u32(..5)).collect();
    let mut values: Vec<u64> = (0..190).map(|_| random.u64(..1000)).collect();
    let mut out = gpu.put(&values);
    launch!(gpu.stream, leave_a_warp(&gpu.put(&steps), &mut out), threads = 190).unwrap();
    let threads: Vec<usize> = (0..190).collect();
    for warp in threads.chunks(40).flat_map(|block| block.chunks(32)) {
        for step in 0..4 {
            let (lanes, mut sum) = (warp.iter().filter(|&&i| steps[i] > step), 0);
            lanes.clone().for_each(|&i| (sum, values[i]) = (sum + values[i], sum + values[i]));
            lanes.for_each(|&i| values[i] ^= sum + u64::from(step));
        }
    }
    assert_eq!(gpu.get(&out), values);
}

#[test]
fn a_fill_sees_the_old_contents_of_a_tile_of_any_size() {
    fn check<const N: usize>(gpu: &Gpu) {
        let mut out = gpu.room::<u16>(N);
        launch!(gpu.stream, reverse::<N>((&mut out, N))).unwrap();
        assert!(gpu.get(&out).into_iter().eq((0..N as u16).rev()), "{N}");
    }
    let gpu = Gpu::with("safe");
    [check::<250>, check::<1000>, check::<8000>, check::<9000>].iter().for_each(|it| it(&gpu));
}

#[test]
fn atomics_work_on_bytes_and_on_a_threads_own_variables() {
    let gpu = Gpu::with("safe");
    // The last word of `bytes` is mostly past its end.
    let (mut words, mut bytes) = (gpu.put(&[5_u32; 201]), gpu.put(&[5_i8; 201]));
    let (mut out, mut sums) = (gpu.put(&[[[0_i8; 12]; 2]; 201]), gpu.put(&[0.0_f32; 201]));
    launch!(gpu.stream, own_atomics(&mut words, &mut bytes, &mut out, &mut sums), threads = 201)
        .unwrap();
    for (i, (got, sum)) in gpu.get(&out).into_iter().zip(gpu.get(&sums)).enumerate() {
        assert_eq!(got, [each_atomic(&5.into(), &5.into(), i as i8); 2], "{i}");
        assert_eq!(sum, [2.5, 3.0][i % 2]);
    }

    let mut bytes = gpu.room::<i8>(100);
    let (count, out) = bytes.slice_mut(..).unwrap().split_at(1).unwrap();
    launch!(gpu.stream, count_beside(count, out)).unwrap();
    assert_eq!(gpu.get(&bytes), [&[99][..], &[1; 99]].concat());
}

#[test]
fn a_launch_that_would_not_be_safe_is_refused() {
    let gpu = Gpu::with("safe");
    let (s, mut image) = (&gpu.stream, gpu.put(&[0_u32; 6]));
    let (mut x, mut y) = (gpu.put(&[0.0_f32; 6]), gpu.put(&[0.0_f32; 6]));
    assert_refused(launch!(s, saxpy(1.0, &x, &mut y), threads = (6, 2)), "along x alone");
    assert_refused(launch!(s, number_pixels((&mut image, 3)), threads = (3, 2, 2)), "no z");
    for width in [0, 4, 7] {
        assert_refused(launch!(s, number_pixels((&mut image, width))), "whole number of rows");
    }
    let too_many = launch!(s, saxpy(1.0, &x, &mut y), threads = (1_usize << 32) + 1);
    assert_refused(too_many, "take an `Out<T, Stride>`");
    assert_refused(launch!(s, saxpy(1.0, Untyped::from(&mut x), &mut y)), "not tracked");
}

#[test]
fn ptx_from_another_build_is_refused() {
    let edits = [
        ("// .safe saxpy", "// saxpy", "not a safe `fn` in the loaded PTX"),
        ("4 4 &[f32]", "8 8 &[f64]", "is `&[f64]`"),
        ("Out<'_, f32>", "Out<'_, f32, gpu_kernel::out::Pixel>", "Pixel>`"),
    ];
    for (old, new, why) in edits {
        let gpu = Gpu::loading(&ptx("safe").replace(old, new));
        let (x, mut y) = (gpu.put(&[0.0_f32]), gpu.put(&[0.0_f32]));
        assert_refused(launch!(gpu.stream, saxpy(1.0, &x, &mut y)), why);
    }
}
