//! Each rule gives each element of any view to one thread, and tiles and scatter do as they say.

use fixture_kernels::sharing::*;
use gpu::{Shape, ViewMut, launch};

use crate::fixture::{Gpu, assert_refused, ptx_of};

/// Has `launch` mark a part of a buffer, which may be turned about, and checks the whole buffer.
fn check_marks<const N: usize>(
    gpu: &Gpu,
    (shape, is_turned): ([usize; N], bool),
    launch: impl FnOnce(ViewMut<'_, u32, N>) -> gpu::Result<()>,
) -> gpu::Result<()> {
    let whole = shape.map(|len| len + 6);
    let mut buffer = gpu.put(&vec![0; whole.iter().product()]);
    let part = buffer
        .view_mut(whole)?
        .slice(whole.map(|len| if N > 2 { 1..len - 5 } else { 4..len - 2 }))?;
    let mut part = if is_turned { part.t().step_by(0, -1)? } else { part };
    launch(part.view_mut())?;
    let indices = ndarray::indices(&part.shape()[..]).into_iter();
    let expected =
        Vec::from_iter(indices.map(|it| code::<N>(std::array::from_fn(|axis| it[axis]))));
    assert_eq!(gpu.stream.view_to_vec(part.view())?, expected, "{shape:?}, {is_turned}");
    assert_eq!(gpu.get(&buffer).iter().filter(|&&it| it != 0).count(), expected.len());
    Ok(())
}

#[test]
fn each_element_of_any_view_has_one_thread() -> gpu::Result<()> {
    let (gpu, mut random) = (Gpu::with("sharing"), fastrand::Rng::with_seed(22));
    for case in 0..24 {
        let shape = [0, 1].map(|axis| if case == axis { 0 } else { random.usize(1..75) });
        let flat = (shape, case % 3 == 2);
        check_marks(&gpu, flat, |out| launch!(gpu.stream, mark_pixels(out)))?;
        check_marks(&gpu, (shape, false), |out| launch!(gpu.stream, mark_rows(out)))?;
        check_marks(&gpu, flat, |out| launch!(gpu.stream, mark_warp_rows(out)))?;
        check_marks(&gpu, flat, |out| launch!(gpu.stream, mark_block_rows(out)))?;
        check_marks(&gpu, flat, |out| launch!(gpu.stream, store_patches(out)))?;
        let batched = [random.usize(0..4), random.usize(1..4), shape[0] / 3, shape[1] / 2];
        check_marks(&gpu, (batched, flat.1), |out| launch!(gpu.stream, mark_patches(out)))?;
        check_marks(&gpu, (batched, flat.1), |out| launch!(gpu.stream, mark_deep_rows(out)))?;
    }
    // Here the first element and each row are aligned to 16 bytes, so whole patches take wide stores.
    check_marks(&gpu, ([9, 14], false), |out| launch!(gpu.stream, store_patches(out)))?;
    assert!(ptx_of("store_patches").contains("st.global.v"));
    Ok(())
}

#[test]
fn a_grid_past_a_launchs_limits_runs_in_parts() -> gpu::Result<()> {
    let (gpu, long) = (Gpu::with("sharing"), 65_535 + 9);
    for shape @ [_, ny, nx] in [[long, 1, 2], [2, long, 1]] {
        let mut out = gpu.room(2 * long);
        launch!(gpu.stream, places(out.view_mut(shape)?))?;
        let place = |i: usize| [i, i / nx / ny, i / nx % ny].map(|it| it as u32);
        assert!(gpu.get(&out).into_iter().eq((0..2 * long).map(place)), "{shape:?}");
    }
    let mut image = gpu.room(long);
    let graph = gpu.device.capture(|stream| launch!(stream, tall_pixels((&mut image, 1))))?;
    gpu.stream.replay(&graph)?;
    assert!(gpu.get(&image).into_iter().eq(0..long as u32));
    // The hardware's own numbers would start again in each part.
    assert_refused(launch!(gpu.stream, raw_place((&mut image, 1))), "65544 blocks along y");
    Ok(())
}

#[test]
fn a_launch_in_which_threads_would_share_an_element_is_refused() -> gpu::Result<()> {
    let gpu = Gpu::with("sharing");
    let (mut a, mut b) = (gpu.put(&[0; 8]), gpu.put(&[0; 8]));
    let launched = launch!(gpu.stream, two_rules(a.view_mut([2, 2, 2])?, (&mut b, 4)));
    assert_refused(launched, "along x and y alone, and the launch is 3D");
    assert_refused(launch!(gpu.stream, mark_pixels((&mut a, 2)), threads = (2, 4, 2)), "has no z");
    assert_refused(launch!(gpu.stream, split_warps((&mut a, 2))), "a multiple of 32");
    assert_refused(launch!(gpu.stream, mark_rows(a.view_mut([2, 4])?.t())), "lie apart");
    // SAFETY: it is refused.
    let deep =
        unsafe { launch!(gpu.stream, Shape::new(4, (16, 2, 2)), mark_block_rows((&mut a, 2))) };
    assert_refused(deep, "the launch's blocks are 16×2×2");
    assert_eq!([gpu.get(&a), gpu.get(&b)], [[0; 8]; 2]);
    Ok(())
}

#[test]
fn a_launch_covers_all_the_work_or_is_refused() -> gpu::Result<()> {
    let gpu = Gpu::with("sharing");
    let (stream, mut a, mut b) = (&gpu.stream, gpu.put(&[0; 33 * 40]), gpu.put(&[0; 33 * 40]));
    launch!(stream, cells_and_rows((&mut a, 40), (&mut b, 40)))?;
    assert_eq!([gpu.get(&a), gpu.get(&b)], [[1; 33 * 40]; 2]);
    assert_refused(launch!(stream, mark_pixels((&mut a, 40)), threads = 33 * 40), "(40, 33, 1)");
    let cells = a.view_mut([3, 11, 40])?;
    assert_refused(
        launch!(stream, two_rules(cells, (&mut b, 40)), threads = (40, 33)),
        "fewer axes",
    );

    let (x, mut few, mut counts) = (gpu.put(&[0; 150]), gpu.room(2), gpu.room(4));
    let (line, matrix) = (x.view([150])?, x.view([10, 15])?);
    assert_refused(launch!(stream, count_in_a_line(line, (&mut few, 1))), "work for 3 blocks");
    launch!(stream, count_in_a_line(line, (&mut counts, 1)))?;
    assert_eq!(gpu.get(&counts), [64, 64, 22, 0]);
    assert_refused(launch!(stream, count_in_a_product(matrix, (&mut few, 1))), "threads = n");
    assert_refused(
        launch!(stream, count_in_a_product(matrix, (&mut few, 1)), threads = 150),
        "for 3",
    );
    assert_refused(launch!(stream, count_in_squares(matrix, (&mut counts, 1))), "threads = (x, y)");
    assert_refused(
        launch!(stream, count_in_squares(matrix, (&mut few, 1)), threads = (15, 10)),
        "for 4",
    );
    launch!(stream, count_in_squares(matrix, (&mut counts, 1)), threads = (15, 10))?;
    assert_eq!(gpu.get(&counts), [64, 56, 16, 14]);
    Ok(())
}

#[test]
fn a_thread_goes_over_its_share_three_times() -> gpu::Result<()> {
    let (gpu, mut random) = (Gpu::with("sharing"), fastrand::Rng::with_seed(23));
    for width in [1, 31, 100] {
        let values = Vec::from_iter((0..7 * width).map(|_| random.u32(..1000)));
        let mut rows = gpu.put(&values);
        launch!(gpu.stream, above_least((&mut rows, width)))?;
        let above =
            |row: &[u32]| Vec::from_iter(row.iter().map(|it| 2 * (it - row.iter().min().unwrap())));
        assert_eq!(gpu.get(&rows), Vec::from_iter(values.chunks(width).flat_map(above)));
    }
    Ok(())
}

#[test]
fn a_graph_search_scatters_with_no_atomic_and_no_race() -> gpu::Result<()> {
    let (gpu, mut random) = (Gpu::with("sharing"), fastrand::Rng::with_seed(24));
    let edges = Vec::from_iter((0..900).map(|_| [random.u32(..300), random.u32(..300)]));
    let mut expected = [0; 300];
    expected[0] = 1;
    let (on_device, mut levels) = (gpu.put(&edges), gpu.put(&expected));
    for level in 1.. {
        let mut found = gpu.put(&[0]);
        launch!(gpu.stream, visit(&on_device, level, &mut levels, &mut found))?;
        for &[from, to] in &edges {
            if expected[from as usize] == level && expected[to as usize] == 0 {
                expected[to as usize] = level + 1;
            }
        }
        if gpu.get(&found) == [0] {
            assert!(level > 3 && gpu.get(&levels) == expected);
            break;
        }
    }
    let ptx = ptx_of("visit");
    assert!(
        ["atom", ".sys", "volatile", "fence", "membar"].iter().all(|it| !ptx.contains(it)),
        "{ptx}"
    );

    let (to, mut halves, mut doubles) = (gpu.put(&[2, 0, 1]), gpu.room(3), gpu.put(&[0.5; 3]));
    launch!(gpu.stream, scatter_widths(&to, &mut halves, &mut doubles))?;
    assert_eq!((gpu.get(&halves), gpu.get(&doubles)), (vec![-1, -2, 0], vec![-0.5, -1.5, 0.5]));
    Ok(())
}

#[test]
fn tiles_are_filled_together_with_one_pair_of_barriers() -> gpu::Result<()> {
    let gpu = Gpu::with("sharing");
    let mut out = gpu.room(50);
    launch!(gpu.stream, rotate_tiles(&mut out))?;
    assert!(gpu.get(&out).into_iter().eq((0..50).map(|i| [149 - i, 7 + i, 49 - i])));
    assert_eq!(ptx_of("rotate_tiles").matches("bar.sync").count(), 3);

    let (from, mut to) = (gpu.put(&Vec::from_iter(0..45 * 70)), gpu.room(45 * 70));
    launch!(gpu.stream, transpose(from.view([45, 70])?, (&mut to, 45)))?;
    assert_eq!(gpu.get(&to), gpu.stream.view_to_vec(from.view([45, 70])?.t())?);
    Ok(())
}

#[test]
fn tiles_may_pass_48_kib_up_to_what_the_device_has() -> gpu::Result<()> {
    let gpu = Gpu::with("sharing");
    let mut out = gpu.room(300);
    launch!(gpu.stream, large_tiles(&mut out))?;
    assert!(gpu.get(&out).into_iter().eq((0..300).map(|i| 256 + 8191 - i + 3 * 7167)));
    assert!(gpu.device.kernel(large_tiles)?.static_shared_bytes() >= 60 << 10);
    assert_refused(
        launch!(gpu.stream, too_large_a_tile(&mut out)),
        "needs 400000 bytes of shared memory",
    );
    let shape = Shape::new(1, 256).with_shared_bytes(16);
    // SAFETY: it is refused.
    assert_refused(
        unsafe { launch!(gpu.stream, shape, large_tiles(&mut out)) },
        "can give it no more",
    );
    Ok(())
}

#[test]
fn an_unsafe_kernel_has_outputs_and_tiles_beside_its_pointers() -> gpu::Result<()> {
    let gpu = Gpu::with("sharing");
    let x = gpu.put(&Vec::from_iter(0..128));
    for shape in [None, Some(Shape::new(2, 64))] {
        let (mut sums, mut y) = (gpu.room(2), gpu.room(128));
        // SAFETY: there is a sum for each block.
        unsafe {
            match shape {
                None => launch!(gpu.stream, with_a_pointer(&x, &mut sums, &mut y))?,
                Some(shape) => launch!(gpu.stream, shape, with_a_pointer(&x, &mut sums, &mut y))?,
            }
        }
        assert_eq!(gpu.get(&sums), [2016, 6112]);
        assert!(gpu.get(&y).into_iter().eq((0..64).rev().chain((64..128).rev())));
    }
    Ok(())
}
