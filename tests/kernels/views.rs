//! Views give what `ndarray` gives, on the host and in kernels.

use fastrand::Rng;
use fixture_kernels::views::*;
use gpu::{View, launch};
use ndarray::{Array, ArrayBase, ArrayD, Axis, Data, IxDyn, Slice, s};

use crate::fixture::{Gpu, assert_refused, in_subprocess, on_simulator, ptx_of};

fn numbered(shape: &[usize]) -> ArrayD<u32> {
    Array::from_iter(1..=shape.iter().product::<usize>() as u32)
        .into_shape_with_order(shape)
        .unwrap()
}

fn order<const N: usize>(random: &mut Rng) -> [usize; N] {
    let mut order = std::array::from_fn(|axis| axis);
    random.shuffle(&mut order);
    order
}

/// Makes the same few random changes to a view and to an array.
fn change<'a, A, S: Data<Elem = u32>, const N: usize>(
    mut view: View<'a, u32, N, A>,
    mut array: ArrayBase<S, IxDyn>,
    random: &mut Rng,
) -> (View<'a, u32, N, A>, ArrayBase<S, IxDyn>) {
    for _ in 0..random.usize(0..4) {
        let axis = random.usize(..N);
        match random.u8(..4) {
            0 => {
                let end = random.usize(view.shape()[axis] / 2..=view.shape()[axis]);
                let range = random.usize(..=end / 2)..end;
                array.slice_axis_inplace(Axis(axis), range.clone().into());
                view = view.slice_axis(axis, range).unwrap();
            }
            1 => {
                let step = [-3, -2, -1, 2, 3, 1 << 40][random.usize(..6)];
                array.slice_axis_inplace(Axis(axis), Slice::new(0, None, step));
                view = view.step_by(axis, step).unwrap();
            }
            2 => (view, array) = (view.t(), array.reversed_axes()),
            _ => {
                let order = order::<N>(random);
                (view, array) =
                    (view.permuted_axes(order).unwrap(), array.permuted_axes(&order[..]));
            }
        }
    }
    (view, array)
}

/// Adds a random view, perhaps broadcast, to a random view of another buffer. Gives its size.
fn add_random_views<const N: usize>(gpu: &Gpu, random: &mut Rng) -> usize {
    let longest = [0, 700, 45, 13, 7][N];
    let shape = [(); N].map(|()| if random.u8(..12) == 0 { 0 } else { random.usize(1..longest) });
    let mut expected = numbered(&shape);
    let mut buffer = gpu.stream.array_to_device(&expected).unwrap();
    let (to, mut target) = change(buffer.view_mut(shape).unwrap(), expected.view_mut(), random);

    // The input is made large enough, changed, and then cut down to the output's shape.
    let wanted = to.shape().map(|len| if random.u8(..5) == 0 { 1 } else { len });
    let (source, input) = loop {
        let shape = [(); N].map(|()| random.usize(longest..2 * longest));
        let source = numbered(&shape);
        let input = gpu.stream.array_to_device(&source).unwrap();
        let seed = random.u64(..);
        let (view, _) =
            change(input.view(shape).unwrap(), source.view(), &mut Rng::with_seed(seed));
        if view.shape().iter().zip(wanted).all(|(&len, wanted)| len >= wanted) {
            break ((source, shape, seed), input);
        }
    };
    let (from, mut array) =
        change(input.view(source.1).unwrap(), source.0.view(), &mut Rng::with_seed(source.2));
    array.slice_each_axis_inplace(|it| (..wanted[it.axis.0]).into());
    let from = from.slice(wanted.map(|len| 0..len)).unwrap().broadcast(to.shape()).unwrap();
    let array = array.broadcast(target.shape()).unwrap();
    assert_eq!(gpu.stream.view_to_vec(from).unwrap(), Vec::from_iter(array.iter().copied()));

    let (len, case) = (to.len(), format!("{from:?} to {to:?}"));
    launch!(gpu.stream, add_view(from, to)).unwrap();
    target += &array;
    assert_eq!(gpu.get(&buffer), expected.as_slice().unwrap(), "{case}");
    len
}

#[test]
fn random_shapes_steps_and_transposes_match_ndarray() {
    let (gpu, mut random) = (Gpu::with("views"), Rng::with_seed(22));
    let cases = [
        add_random_views::<1>,
        add_random_views::<2>,
        add_random_views::<3>,
        add_random_views::<4>,
    ];
    for case in cases {
        let sizes = Vec::from_iter((0..60).map(|_| case(&gpu, &mut random)));
        assert!(sizes.contains(&0) && sizes.iter().any(|&len| len > 256), "{sizes:?}");
    }
}

#[test]
fn a_kernels_own_steps_and_transposes_match_ndarray() {
    let (gpu, mut random) = (Gpu::with("views"), Rng::with_seed(23));
    let source = numbered(&[7, 9, 11]);
    let input = gpu.stream.array_to_device(&source).unwrap();
    for _ in 0..80 {
        let (from, mut array) = change(input.view([7, 9, 11]).unwrap(), source.view(), &mut random);
        let [cut, stepped, indexed] = [(); 3].map(|()| random.usize(..3));
        let end = random.usize(array.shape()[cut] / 2..=array.shape()[cut]);
        let (start, step, order) =
            (random.usize(..=end / 2), [-2, -1, 1, 3][random.usize(..4)], order(&mut random));
        array.slice_axis_inplace(Axis(cut), (start..end).into());
        array.slice_axis_inplace(Axis(stepped), Slice::new(0, None, step));
        let array = array.permuted_axes(&order[..]);
        let Some(index) = random.choice(0..array.shape()[indexed]) else { continue };
        let array = array.index_axis_move(Axis(indexed), index).reversed_axes();
        let shape = [2, array.shape()[0], array.shape()[1]];

        let recipe = Recipe {
            range: (cut, start, end),
            step: (stepped, step),
            order,
            index: (indexed, index),
        };
        let mut out = gpu.room(2 * array.len());
        launch!(gpu.stream, rearrange(from, recipe, out.view_mut(shape).unwrap())).unwrap();
        let got = gpu.stream.view_to_array(out.view(shape).unwrap()).unwrap();
        assert_eq!(got, array.broadcast(shape).unwrap(), "{recipe:?}");
    }
}

#[test]
#[expect(clippy::reversed_empty_ranges, reason = "in `s!`, a negative end counts from the last")]
fn a_stencil_is_right_on_a_whole_grid_and_on_its_inside() -> gpu::Result<()> {
    let (gpu, shape) = (Gpu::with("views"), [6, 7, 40]);
    let grid =
        numbered(&shape).mapv(|it| it * it % 1009).into_dimensionality::<ndarray::Ix3>().unwrap();
    let u = gpu.stream.array_to_device(&grid)?;
    for (edge, step) in [(0, 1), (1, 1), (1, -1)] {
        let (mut next, inside) = (gpu.room(u.len()), shape.map(|len| edge..len - edge));
        let from = u.view(shape)?.slice(inside.clone())?.step_by(1, step)?;
        launch!(gpu.stream, smooth(from, next.view_mut(shape)?.slice(inside.clone())?))?;
        let [z, y, x] = inside.clone();
        let part = grid.slice(s![z, y;step, x]);
        let expected = &part.slice(s![..-2, 1..-1, 1..-1])
            + 2 * &part.slice(s![1..-1, 2.., 1..-1])
            + 4 * &part.slice(s![2.., ..-2, ..-2])
            + 8 * &part.slice(s![1..-1, 1..-1, 2..]);
        let written = next.view(shape)?.slice(inside.map(|it| it.start + 1..it.end - 1))?;
        assert_eq!(gpu.stream.view_to_array(written)?, expected);
        assert_eq!(gpu.get(&next).iter().sum::<u32>(), expected.sum());
    }
    // The launch has compared the shapes, so no index needs a check.
    let compact = ptx_of("smooth$compact");
    assert!(!compact.contains("trap;") && !compact.contains("setp.eq.b64"));
    Ok(())
}

#[test]
fn an_index_past_its_own_axis_fails_even_inside_the_buffer() {
    for reach in 0..6 {
        let printed = in_subprocess(&[], reach, |reach| {
            let gpu = Gpu::with("views");
            let (u, mut next) = (gpu.put(&[1; 30]), gpu.room(9));
            let inside = u.view([5, 6]).unwrap().slice([1..4, 2..5]).unwrap();
            launch!(gpu.stream, neighbour(inside, reach as u32, (&mut next, 3))).unwrap();
            println!("{:?}", gpu.stream.synchronize().map_err(|error| error.to_string()));
        });
        let fails = if on_simulator() { "src/views.rs:" } else { "Err(" };
        assert!(
            printed.contains(if reach % 2 == 1 { fails } else { "Ok(())" }),
            "{reach}: {printed}"
        );
    }
}

#[test]
fn a_key_value_cache_grows_in_place() -> gpu::Result<()> {
    let (gpu, shape @ [heads, _, d]) = (Gpu::with("views"), [3, 8, 5]);
    let mut cache = gpu.room(shape.iter().product());
    let queries = gpu.put(&Vec::from_iter(0..(heads * d) as u32));
    for t in 0..4 {
        let (key, mut out) = (gpu.put(&[t as u32 + 1]), gpu.room(heads * (t + 1)));
        launch!(
            gpu.stream,
            add_view(
                key.view([1])?.broadcast([heads, d])?,
                cache.view_mut(shape)?.index_axis(1, t)?
            )
        )?;
        let keys = cache.view(shape)?.slice_axis(1, ..=t)?;
        launch!(gpu.stream, scores(queries.view([heads, d])?, keys, (&mut out, t + 1)))?;
        let expected = [10, 35, 60].map(|sum| (1..=t as u32 + 1).map(move |key| sum * key));
        assert_eq!(gpu.get(&out), Vec::from_iter(expected.into_iter().flatten()));
    }
    Ok(())
}

#[test]
fn one_launch_reads_and_writes_the_two_parts_of_a_split_view() -> gpu::Result<()> {
    let gpu = Gpu::with("views");
    let mut buffer = gpu.put(&[1, 2, 30, 40, 5, 6, 70, 80]);
    let (left, right) = buffer.view_mut([2, 4])?.split_at(1, 2)?;
    launch!(gpu.stream, add_view(left.view().t(), right))?;
    assert_eq!(gpu.get(&buffer), [1, 2, 31, 45, 5, 6, 72, 86]);

    let (rows, columns, mut counts) =
        (gpu.put(&[0, 1, 1]), gpu.put(&[2, 0, 0]), gpu.room::<u32>(6));
    launch!(gpu.stream, count_pairs(&rows, &columns, counts.view_mut([3, 2])?.t()))?;
    assert_eq!(gpu.get(&counts), [0, 2, 0, 0, 1, 0]);
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_refused_and_both_are_named() -> gpu::Result<()> {
    let gpu = Gpu::with("views");
    let (u, mut next) = (gpu.put(&[1; 24]), gpu.put(&[7; 24]));
    let (view, huge) = (u.view([2, 3, 4])?, usize::MAX);
    assert_refused(
        launch!(gpu.stream, smooth(view, next.view_mut([2, 4, 3])?)),
        "kernel `smooth` is given shapes that differ in `x`: `u` is [z, y, x] = [2, 3, 4], and \
         `next` is [z, y, x] = [2, 4, 3]",
    );
    assert_refused(
        launch!(gpu.stream, count_pairs(&u, u.slice(1..)?, next.view_mut([4, 6])?)),
        "`rows` is [n] = [24], and `columns` is [n] = [23]",
    );
    assert_refused(u.view([5, 5]), "24 elements do not make a view of shape [5, 5]");
    assert_refused(u.view([huge, huge, 24]), "24 elements do not make a view");
    assert_refused(
        view.broadcast([2, 6, 4]),
        "shape [2, 3, 4] cannot be broadcast to the shape [2, 6, 4]",
    );
    assert_refused(view.broadcast([huge, 2, 3, 4]), "cannot be broadcast");
    assert_refused(
        view.slice([0..2, 1..4, 0..4]),
        "shape [2, 3, 4] has no part [0..2, 1..4, 0..4]",
    );
    assert_refused(view.slice_axis(3, ..), "has no range .. along axis 3");
    assert_refused(view.slice_axis(0, ..=huge), "has no range");
    assert_refused(view.step_by(1, 0), "cannot step by 0 along axis 1");
    assert_refused(view.permuted_axes([0, 1, 1]), "axes in the order [0, 1, 1]");
    assert_refused(view.permuted_axes([0, 1, huge]), "axes in the order");
    assert_refused(view.index_axis(2, 4), "has no index 4 along axis 2");
    assert_refused(
        next.view_mut([4, 6])?.split_at(1, 7),
        "shape [4, 6] has no range ..7 along axis 1",
    );
    assert_eq!(view.step_by(2, isize::MIN)?.shape(), [2, 3, 1]);
    assert_eq!(gpu.get(&next), [7; 24]);
    Ok(())
}

#[test]
fn a_view_of_more_than_2_to_the_32_elements_is_right() {
    // The simulator's other checks would keep several times the buffer's 4 GiB.
    let printed = in_subprocess(&[("CUDA_SIM_CHECKS", "bounds")], 0, |_| {
        let run = || {
            let (gpu, shape @ [rows, columns]) = (Gpu::with("views"), [(1 << 16) + 1, 1 << 16]);
            let (small, mut large, mut out) =
                (gpu.put(&[1, 2, 3, 4]), gpu.room(rows * columns), gpu.room(4));
            let far = large.view_mut(shape)?.step_by(0, 1 << 16)?.slice_axis(1, 5..7)?;
            launch!(gpu.stream, copy_bytes(small.view([2, 2])?, [0, 0], far))?;
            assert_eq!(
                gpu.stream.to_vec(large.slice((1 << 32) + 4..(1 << 32) + 8)?)?,
                [0, 3, 4, 0]
            );
            launch!(gpu.stream, copy_bytes(large.view(shape)?, [1 << 16, 5], (&mut out, 2)))?;
            assert_eq!(gpu.get(&out), [3, 4, 255, 255]);
            let column = large.view(shape)?.step_by(0, -(1 << 16))?.index_axis(1, 6)?;
            assert_eq!(gpu.stream.view_to_vec(column)?, [4, 2]);

            let repeated = small.view([4])?.broadcast([1 << 40, 4])?;
            launch!(gpu.stream, copy_bytes(repeated, [(1 << 40) - 1, 1], (&mut out, 2)))?;
            assert_eq!(gpu.get(&out), [2, 3, 255, 255]);
            gpu::Result::Ok(())
        };
        println!("{:?}", run());
    });
    assert!(printed.contains("Ok(())"), "{printed}");
}

#[test]
fn a_buffer_seen_as_fours_moves_16_bytes_at_a_time() -> gpu::Result<()> {
    let gpu = Gpu::with("views");
    let (x, mut y) = (gpu.put(&[0.0_f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]), gpu.room::<f32>(8));
    launch!(gpu.stream, reverse_fours(x.cast()?, y.cast_mut()?))?;
    assert_eq!(gpu.get(&y), [3.0, 2.0, 1.0, 1.0, 7.0, 6.0, 5.0, 5.0]);
    let ptx = ptx_of("reverse_fours");
    assert_eq!(["ld.global", "st.global"].map(|it| ptx.matches(it).count()), [1, 1], "{ptx}");
    assert_refused(
        x.slice(..7)?.cast::<[f32; 4]>(),
        "cannot see 7 elements of `f32` as `[f32; 4]`",
    );
    assert_refused(x.slice(1..5)?.cast::<[f32; 4]>(), "do not start at a multiple of 16 bytes");
    Ok(())
}
