//! Each kernel, on data that is already on the device.

use std::ops::Range;

use anyhow::{Result, ensure};
use gpu::{Slice, SliceMut, Stream};
use gpu_bench::{Arrays, Bench, Case, Kind, Place, Run, TUNED_ADD, expect};
use gpu_report::Stage;

use crate::kernels::{self, Levels, Tuning, Variant};

const LEVELS: Levels = Levels { low: 0.0, scale: 1.0 / 256.0 };
const THRESHOLD: f32 = 0.5;

/// Every size is a whole number of such rows.
const WIDTH: usize = 256;

/// Queues a kernel that makes `c` from `a` and `b`.
type Launch<'a> = &'a dyn Fn(&Stream, [Slice<'_, f32>; 2], SliceMut<'_, f32>) -> Result<()>;

pub(super) fn measure(bench: &mut Bench<'_>, len: usize) -> Result<()> {
    let mut map = |name: &str, arrays, launch: Launch<'_>, expected: fn(f32, f32) -> f32| {
        let run = |s: &Stream, it: &mut Arrays, at: Range<usize>| {
            launch(s, [it.a.slice(at.clone())?, it.b.slice(at.clone())?], it.c.slice_mut(at)?)
        };
        let case = Case { name, kind: Kind::Kernel, len, arrays };
        bench.by_events(case, Stage::Kernel, run, expect(Place::Device, expected))
    };
    let sum = |a, b| a + b;
    map(TUNED_ADD, 3, &|s, [a, b], mut c| kernels::tuned_add(s, a, b, &mut c), sum)?;
    for variant in [Variant::X1, Variant::X2, Variant::PlainLoads] {
        for block in [128, 256, 512, 1024] {
            let (tuning, name) = (Tuning { variant, block }, format!("tuned {variant:?}, {block}"));
            if tuning != Tuning::DEFAULT {
                map(&name, 3, &|s, [a, b], mut c| tuning.add(s, a, b, &mut c), sum)?;
            }
        }
    }
    map("vector_add", 3, &|s, [a, b], mut c| kernels::vector_add(s, a, b, &mut c), sum)?;
    map("add_images", 3, &|s, [a, b], mut c| kernels::add_images(s, a, b, &mut c, WIDTH), sum)?;
    map("add_one", 2, &|s, [a, _], mut c| kernels::add_one(s, a, &mut c), |a, _| a + 1.0)?;
    map("times_two", 2, &|s, [a, _], mut c| kernels::times_two(s, a, &mut c), |a, _| 2.0 * a)?;
    map("square", 2, &|s, [a, _], mut c| kernels::square(s, a, &mut c), |a, _| a * a)?;
    let normalised = |a, _| LEVELS.apply(a);
    map("normalise", 2, &|s, [a, _], mut c| kernels::normalise(s, a, &mut c, LEVELS), normalised)?;

    let case = |name| Case { name, kind: Kind::Kernel, len, arrays: 1 };
    bench.by_events(
        case("count_above"),
        Stage::Kernel,
        |s, it, at| kernels::count_above(s, it.a.slice(at)?, 100.0, &mut it.count),
        expect_count(|a| a > 100.0),
    )?;
    bench.by_events(
        case("normalise_and_count"),
        Stage::Kernel,
        |s, it, at| {
            kernels::normalise_and_count(s, it.a.slice(at)?, LEVELS, THRESHOLD, &mut it.count)
        },
        expect_count(|a| LEVELS.apply(a) > THRESHOLD),
    )
}

fn expect_count(counts: fn(f32) -> bool) -> impl Run {
    move |stream: &Stream, it: &mut Arrays, at: Range<usize>| {
        let found = stream.to_vec(&it.count)?[0] as usize;
        let wanted = it.host_a[at].iter().filter(|&&a| counts(a)).count();
        ensure!(found == wanted, "it counted {found} where the CPU has {wanted}");
        Ok(())
    }
}
