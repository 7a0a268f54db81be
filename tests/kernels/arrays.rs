//! Every algorithm on every kind of array: slices at any offset, views and counts, directly and in a graph.

use std::iter;

use fastrand::Rng;
use fixture_kernels::algorithms::*;
use gpu::{DeviceBuffer, Plain, Stream};
use gpu_algorithms::*;

use super::algorithms::{affine, bits, many, pairwise, total};
use crate::fixture::{Gpu, assert_refused, in_subprocess};

/// One way to call the algorithms.
struct Case<'a> {
    gpu: &'a Gpu,
    random: Rng,
    len: usize,
    /// How many elements the count leaves.
    taken: usize,
    count: Option<DeviceBuffer<u32>>,
    in_graph: bool,
}

/// An array somewhere in a buffer.
struct Placed<T> {
    buffer: DeviceBuffer<T>,
    skip: usize,
    step: isize,
    /// What it held at first.
    values: Vec<T>,
}

impl<T: Plain> Placed<T> {
    fn view(&self) -> gpu::View<'_, T, 1> {
        let whole = self.buffer.view([self.buffer.len()]).unwrap();
        whole.slice_axis(0, self.skip..).unwrap().step_by(0, self.step).unwrap()
    }

    fn view_mut(&mut self) -> gpu::ViewMut<'_, T, 1> {
        let whole = self.buffer.view_mut([self.buffer.len()]).unwrap();
        whole.slice_axis(0, self.skip..).unwrap().step_by(0, self.step).unwrap()
    }
}

impl Case<'_> {
    fn place<T: Plain>(&mut self, len: usize, mut value: impl FnMut(&mut Rng) -> T) -> Placed<T> {
        let (skip, step): (_, isize) =
            [(0, 1), (0, 1), (0, 1), (1, 1), (2, 2), (0, -1)][self.random.usize(..6)];
        let all = many(skip + len * step.unsigned_abs(), || value(&mut self.random));
        let mut placed = Placed { buffer: self.gpu.put(&all), skip, step, values: Vec::new() };
        placed.values = self.gpu.stream.view_to_vec(placed.view()).unwrap();
        placed
    }

    fn array<T: Plain>(&mut self, value: impl FnMut(&mut Rng) -> T) -> Placed<T> {
        self.place(self.len, value)
    }

    fn first<'b, T, A>(&'b self, array: impl Into<Array<'b, T, A>>) -> Array<'b, T, A> {
        match &self.count {
            Some(count) => counted(array, count),
            None => array.into(),
        }
    }

    /// A graph is replayed twice, so that it must not depend on what the first replay left behind.
    fn run(&self, mut work: impl FnMut(&Stream) -> gpu::Result<()>) {
        if !self.in_graph {
            return work(&self.gpu.stream).unwrap();
        }
        let graph = self.gpu.device.capture(work).unwrap();
        (0..2).for_each(|_| self.gpu.stream.replay(&graph).unwrap());
    }

    /// The array starts with `expected`, and the rest of it is as it was.
    #[track_caller]
    fn check<T: Plain>(&self, array: &Placed<T>, expected: impl IntoIterator<Item = T>) {
        let mut expected = Vec::from_iter(expected);
        expected.extend(&array.values[expected.len()..]);
        let got = self.gpu.stream.view_to_vec(array.view()).unwrap();
        assert!(bits(&got) == bits(&expected), "{} of {}", self.taken, self.len);
    }
}

/// Tries lengths round the ends of parts and tiles, and random ones.
fn each_case(seed: u64, check: impl Fn(&mut Case<'_>)) {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(seed));
    let edges = [0, 0, 1, 1, 33, 512, 2048, 2049, 4095, 4608, 6144, 6145];
    let others =
        [100, 100, 3000, 3000, 15_000, 15_000, 30_000, 30_000].map(|most| random.usize(..most));
    for (number, len) in edges.into_iter().chain(others).enumerate() {
        let counts = [0, 1, len / 2048 * 2048, random.usize(..=len), random.usize(..=len), len + 5];
        let count = (number % 2 == 1).then(|| counts[random.usize(..counts.len())]);
        let (taken, in_graph) = (count.unwrap_or(len).min(len), random.bool());
        let count = count.map(|count| gpu.put(&[count as u32]));
        check(&mut Case { gpu: &gpu, random: random.fork(), len, taken, count, in_graph });
    }
}

fn word(random: &mut Rng) -> u32 {
    random.u32(1..)
}

/// Many are equal, and some are not ordinary numbers.
fn float(random: &mut Rng) -> f32 {
    let odd =
        [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, -f32::NAN, f32::from_bits(!0)];
    match random.u16(..3000) {
        0 => odd[random.usize(..odd.len())],
        1..1500 => f32::from(random.i8(..)),
        _ => 200.0 * random.f32() - 100.0,
    }
}

#[test]
fn maps_and_gathers() {
    each_case(1, |case| {
        let (a, b, mut out) = (case.array(word), case.array(word), case.array(word));
        let own = &a.values[..case.taken];
        case.run(|it| {
            zip(it, case.first(a.view()), case.first(b.view()), out.view_mut(), u32::wrapping_sub)
        });
        case.check(&out, iter::zip(own, &b.values).map(|(a, &b)| a.wrapping_sub(b)));

        let mut out = case.array(Rng::f64);
        case.run(|it| map(it, case.first(a.view()), out.view_mut(), scaled(0.5)));
        case.check(&out, own.iter().map(|&a| f64::from(a) / 2.0));

        let (table, indices, mut out) =
            (case.place(50, word), case.array(|it| it.i64(0..50)), case.array(word));
        case.run(|it| gather(it, table.view(), case.first(indices.view()), out.view_mut()));
        case.check(&out, indices.values[..case.taken].iter().map(|&i| table.values[i as usize]));

        let (mut bins, mut expected) = (case.place(9, word), [0; 10]);
        case.run(|it| histogram(it, case.first(a.view()), bins.view_mut(), modulo(10)));
        own.iter().for_each(|&a| expected[a as usize % 10] += 1);
        case.check(&bins, expected.into_iter().take(9));
    });
}

#[test]
fn reductions() {
    each_case(2, |case| {
        let (gpu, a, b) = (case.gpu, case.array(word), case.array(|it| it.u8(..)));
        let (own, mut small, mut large) = (&a.values[..case.taken], gpu.room(1), gpu.room(1));
        case.run(|it| {
            map_reduce(it, case.first(a.view()), &mut small, reciprocal, 0, u32::wrapping_add)
        });
        assert_eq!(
            gpu.get(&small),
            [own.iter().map(|&a| reciprocal(a)).fold(0, u32::wrapping_add)]
        );
        case.run(|it| {
            zip_reduce(
                it,
                case.first(a.view()),
                b.view(),
                &mut large,
                product,
                0,
                u64::wrapping_add,
            )
        });
        assert_eq!(
            gpu.get(&large),
            [iter::zip(own, &b.values).map(|(&a, &b)| product(a, b)).sum::<u64>()]
        );

        let (floats, mut sum) = (case.array(Rng::f32), gpu.room(1));
        case.run(|it| reduce(it, case.first(floats.view()), &mut sum, 0.0, add));
        assert_eq!(gpu.get(&sum), [pairwise(&floats.values[..case.taken])]);

        let (floats, places) = (case.array(float), 0..case.taken as u32);
        case.run(|it| arg_max(it, case.first(floats.view()), &mut small));
        let at = |i: &u32| floats.values[*i as usize];
        let first = places.clone().min_by(|a, b| at(b).total_cmp(&at(a)));
        assert_eq!(gpu.get(&small), [first.unwrap_or(u32::MAX)]);
        let shift = [0, 61, 64][case.random.usize(..3)];
        let longs = case.array(|it| it.i64(..).checked_shl(shift).unwrap_or(i64::MAX));
        case.run(|it| arg_min(it, case.first(longs.view()), &mut small));
        let first = places.min_by_key(|&i| longs.values[i as usize]);
        assert_eq!(gpu.get(&small), [first.unwrap_or(u32::MAX)]);
    });
}

#[test]
fn scans_and_runs() {
    each_case(3, |case| {
        let (maps, mut out) = (case.array(affine), case.array(affine));
        case.run(|it| inclusive_scan(it, case.first(maps.view()), out.view_mut(), SAME, then));
        let step = |all: &mut Affine, &map| {
            *all = then(*all, map);
            Some(*all)
        };
        case.check(&out, maps.values[..case.taken].iter().scan(SAME, step));

        // `join` panics unless it is given neighbours.
        let (mut key, longest) = (0_u8, [1, 3, 100, 20_000][case.random.usize(..4)]);
        let keys = case.array(|it| {
            key = key.wrapping_add(u8::from(it.u32(..longest) == 0));
            key
        });
        let values = Vec::from_iter((5..).take(case.len).map(|at| [at, at + 1]));
        let (mut run_keys, mut totals) =
            (case.array(|it| it.u8(..)), case.array(|it| [word(it); 2]));
        let (values, mut count) = (case.gpu.put(&values), case.gpu.room(1));
        case.run(|it| {
            let (run_keys, totals) = (run_keys.view_mut(), totals.view_mut());
            reduce_by_key(
                it,
                case.first(keys.view()),
                &values,
                run_keys,
                totals,
                &mut count,
                [1, 0],
                join,
            )
        });
        let runs = || keys.values[..case.taken].chunk_by(u8::eq);
        assert_eq!(case.gpu.get(&count), [runs().count() as u32]);
        case.check(&run_keys, runs().map(|run| run[0]));
        let span = |end: &mut u32, run: &[u8]| {
            Some([std::mem::replace(end, *end + run.len() as u32), *end])
        };
        case.check(&totals, runs().scan(5, span));
    });
}

#[test]
fn selections() {
    each_case(4, |case| {
        let (words, mut out, mut count) = (case.array(word), case.array(word), case.gpu.room(1));
        let limit = [0, u32::MAX, word(&mut case.random), 1 << 24][case.random.usize(..4)];
        case.run(|it| {
            select(it, case.first(words.view()), out.view_mut(), &mut count, below(limit))
        });
        let kept = words.values[..case.taken].iter().copied().filter(|&word| word < limit);
        assert_eq!(case.gpu.get(&count), [kept.clone().count() as u32]);
        case.check(&out, kept);

        let (maps, flags, mut out) =
            (case.array(affine), case.array(|it| it.u8(..3)), case.array(affine));
        case.run(|it| {
            select_flagged(it, case.first(maps.view()), flags.view(), out.view_mut(), &mut count)
        });
        let kept = iter::zip(&maps.values[..case.taken], &flags.values).filter(|it| *it.1 != 0);
        assert_eq!(case.gpu.get(&count), [kept.clone().count() as u32]);
        case.check(&out, kept.map(|it| *it.0));

        let k = [0, 1, 10, case.random.usize(..=case.len), case.len][case.random.usize(..5)]
            .min(case.len);
        let (keys, mut top, mut indices) =
            (case.array(float), case.place(k, float), case.place(k, word));
        case.run(|it| top_k(it, case.first(keys.view()), top.view_mut(), indices.view_mut()));
        let (mut order, at) =
            (Vec::from_iter(0..case.taken as u32), |i: &u32| keys.values[*i as usize]);
        order.sort_by(|a, b| at(b).total_cmp(&at(a)));
        order.truncate(k);
        case.check(&top, order.iter().map(at));
        case.check(&indices, order);
    });
}

#[test]
fn sorts() {
    each_case(5, |case| {
        let mut words = case.array(|it| it.u32(..) | [0, !0][usize::from(it.u8(..9) == 0)]);
        case.run(|it| sort(it, case.first(words.view_mut())));
        let mut sorted = words.values[..case.taken].to_vec();
        sorted.sort_unstable();
        case.check(&words, sorted);

        let mut maps = case.array(affine);
        case.run(|it| sort_by_key(it, case.first(maps.view_mut()), tag));
        let mut sorted = maps.values[..case.taken].to_vec();
        sorted.sort_by_key(|&it| tag(it));
        case.check(&maps, sorted);
    });
}

#[test]
fn a_reduction_along_any_axis_has_the_bits_of_a_plain_one() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(6));
    for number in 0..40 {
        let mut shape = [
            random.usize(1..5),
            random.usize(1..40),
            [0, 1, 16, 17, 512, 513, 700, 9000][number % 8],
        ];
        shape[1] = shape[1].min(30_000 / (1 + shape[0] * shape[2])).max(1);
        random.shuffle(&mut shape);
        let (mut order, axis) = ([0, 1, 2], random.usize(..3));
        random.shuffle(&mut order);
        let values = gpu.put(&many(shape.iter().product(), || random.f32() - 0.3));
        let view = values.view(shape).unwrap().permuted_axes(order).unwrap();
        let view = view.step_by(random.usize(..3), [1, 1, -1, 2][random.usize(..4)]).unwrap();
        let mut others = vec![0, 1, 2];
        others.remove(axis);
        let lines = view.permuted_axes([others[0], others[1], axis]).unwrap();
        let [rows, columns, len] = lines.shape();
        let (all, mut sums) = (gpu.stream.view_to_vec(lines).unwrap(), gpu.room(rows * columns));
        let case = Case {
            gpu: &gpu,
            random: random.fork(),
            len,
            taken: len,
            count: None,
            in_graph: number % 3 == 0,
        };
        case.run(|it| reduce_axis(it, view, axis, sums.view_mut([columns, rows])?.t(), 0.0, add));
        let sums = gpu.stream.view_to_vec(sums.view([columns, rows]).unwrap().t()).unwrap();
        let expected = (0..rows * columns).map(|line| pairwise(&all[line * len..][..len]));
        assert!(sums.into_iter().eq(expected), "{view:?} along {axis}");
        assert_eq!(
            total(&gpu, &all[..len.min(all.len())], 0.0, add),
            pairwise(&all[..len.min(all.len())])
        );
    }

    // In order, and only neighbours: along the rows, and down the columns.
    let runs = gpu
        .put(&Vec::from_iter((0..600 * 600).map(|i| i / 600 + i % 600 + 5).map(|at| [at, at + 1])));
    for axis in 0..2 {
        let (view, mut totals) = (runs.view([600, 600]).unwrap(), gpu.room(70));
        reduce_axis(
            &gpu.stream,
            view.slice_axis(1 - axis, ..70).unwrap(),
            axis,
            &mut totals,
            [1, 0],
            join,
        )
        .unwrap();
        assert!(gpu.get(&totals).into_iter().eq((5..75).map(|start| [start, start + 600])));
    }
}

#[test]
fn a_chain_follows_its_counts_at_each_replay() {
    let (gpu, mut random) = (Gpu::with("algorithms"), Rng::with_seed(7));
    let [mut words, mut kept, mut sums, mut count, mut sum] =
        [9000, 9000, 9000, 1, 1].map(|len| gpu.room(len));
    let graph = gpu.device.capture(|stream| {
        select(stream, &words, &mut kept, &mut count, below(1000))?;
        sort(stream, counted(&mut kept, &count))?;
        inclusive_scan(stream, counted(&kept, &count), &mut sums, 0, u32::wrapping_add)?;
        reduce(stream, counted(&sums, &count), &mut sum, 0, u32::wrapping_add)
    });
    let graph = graph.unwrap();
    for range in [0..1100, 1000..2000, 0..50_000, 0..1000] {
        let mut values = many(9000, || random.u32(range.clone()));
        gpu.stream.upload(&values, &mut words).unwrap();
        gpu.stream.replay(&graph).unwrap();
        values.retain(|&it| it < 1000);
        values.sort_unstable();
        let weighted = iter::zip(values.iter().rev(), 1_u32..).map(|(&it, times)| it * times);
        assert_eq!(gpu.get(&sum), [weighted.fold(0, u32::wrapping_add)]);
    }
}

#[test]
fn arrays_that_do_not_fit_together_are_refused() {
    let gpu = Gpu::with("algorithms");
    let (stream, words, mut out) = (&gpu.stream, gpu.put(&[1_u32; 6]), gpu.put(&[9_u32; 6]));
    let (one, other, floats) = (gpu.put(&[1]), gpu.put(&[1]), gpu.put(&[1.0; 6]));
    let (wide, tall) = (words.view([2, 3]).unwrap(), words.view([3, 2]).unwrap());
    let mut sub =
        |a: Input<'_, u32>, b: Input<'_, u32>| zip(stream, a, b, &mut out, u32::wrapping_sub);
    assert_refused(
        sub(wide.into(), tall.into()),
        "the second input has the shape [3, 2], and needs [2, 3]",
    );
    assert_refused(sub(counted(wide, &one), counted(wide, &other)), "has another count");
    assert_refused(
        sub(counted(wide, &words), wide.into()),
        "the count has 6 elements, and needs 1",
    );
    assert_refused(
        histogram(stream, &words, counted(&mut out, &one), modulo(2)),
        "cannot have a count",
    );
    assert_refused(
        top_k(stream, floats.slice(..5).unwrap(), &mut gpu.room(6), &mut out),
        "the input has only 5",
    );
    let (view, sums) = (floats.view([2, 3]).unwrap(), &mut gpu.room(3));
    assert_refused(reduce_axis(stream, view, 2, &mut *sums, 0.0, add), "[2, 3] has no axis 2");
    assert_refused(reduce_axis(stream, view, 1, sums, 0.0, add), "has 3 elements, and needs 2");
    let huge = one.view([1]).unwrap().broadcast([1 << 32]).unwrap();
    assert_refused(
        histogram(stream, huge, &mut out, modulo(2)),
        "takes at most 4294967295 elements",
    );
    assert_eq!(gpu.get(&out), [9; 6]);
}

#[test]
fn an_index_outside_the_source_fails_the_launch() {
    for case in 0..3 {
        in_subprocess(&[], case, |case| {
            let gpu = Gpu::with("algorithms");
            let (source, count) = (gpu.put(&[1_u32, 2, 3]), gpu.put(&[2]));
            let (indices, mut out) = (gpu.put(&[0_i64, [-1, 2, 1 << 32][case]]), gpu.room(2));
            let queued = gather(&gpu.stream, counted(&source, &count), &indices, &mut out);
            assert!(queued.and_then(|()| gpu.stream.synchronize()).is_err());
        });
    }
}
