use fixture_kernels::warps::*;
use gpu::Shape;

use crate::fixture::{Gpu, ptx_of, rows, run};

#[test]
fn shuffles_read_the_right_lane_at_every_width() {
    let gpu = Gpu::with("warps");
    let widths = [1_u32, 2, 8, 16, 32].into_iter();
    for (width, b) in widths.flat_map(|width| [0_u32, 1, 5, 16, 31].map(|b| (width, b))) {
        let rows: Vec<[[u32; 2]; 4]> = rows!(gpu, Shape::new(1, 64), shuffles(b, width));
        for (t, row) in (0_u32..).zip(rows) {
            let (first, end) = (t / width * width, (t / width + 1) * width);
            let sources = [
                Some(first + b % width),
                t.checked_sub(b).filter(|&source| source >= first),
                Some(t + b).filter(|&source| source < end),
                // A butterfly may read an earlier group, but not a later one.
                Some(t ^ b).filter(|&source| source < end),
            ];
            let expected =
                sources.map(|source| [100 + source.unwrap_or(t), source.is_some().into()]);
            assert_eq!(row, expected, "thread {t}, b {b}, width {width}");
        }
    }
}

#[test]
fn shuffles_carry_every_bit_of_each_type() {
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<u128> = (0..32).map(|_| random.u128(..)).collect();
    let gpu = Gpu::with("warps");
    let rows: Vec<[u128; 7]> = rows!(gpu, Shape::new(1, 32), shuffle_types(&gpu.put(&values)));
    for (t, row) in rows.into_iter().enumerate() {
        let low_bits = |bits: u32| values[t ^ 1] & u128::MAX >> (128 - bits);
        assert_eq!(row, [8, 16, 16, 32, 64, 64, 128].map(low_bits));
    }
}

#[test]
fn votes_count_only_the_lanes_in_the_mask() {
    let gpu = Gpu::with("warps");
    let all = u32::MAX;
    for (mask, ayes) in [(all, all), (all, 0), (all, 0x8000_0401), (0xF0F0, 0xFFFF), (0xFF, 0xF00)]
    {
        let rows: Vec<[u32; 4]> = rows!(gpu, Shape::new(1, 32), votes(mask, ayes));
        let ballot: u32 = mask & ayes;
        for (lane, row) in rows.into_iter().enumerate() {
            let voted = [(ballot == mask).into(), (ballot != 0).into(), ballot, 1 << lane];
            assert_eq!(row, if mask >> lane & 1 == 1 { voted } else { [0; 4] });
        }
    }
}

#[test]
fn a_shuffle_between_branches_stays_one_shuffle() {
    assert_eq!(ptx_of("shuffle_between_branches").matches("shfl.sync").count(), 1);
    let gpu = Gpu::with("warps");
    let mut out = gpu.put(&[70_u32; 32]);
    run!(gpu, Shape::new(1, 32), shuffle_between_branches(&mut out));
    assert_eq!(gpu.get(&out), [1].into_iter().chain(71..102).collect::<Vec<_>>());
}

#[test]
fn reductions_and_matches_take_only_the_lanes_in_the_mask() {
    let (gpu, mut random) = (Gpu::with("warps"), fastrand::Rng::with_seed(7));
    for mask in [u32::MAX, 0x8000_0000, 0x0F00_00F1, random.u32(..)] {
        let values: Vec<i32> = (0..32).map(|_| random.i32(..)).collect();
        let rows: Vec<[u32; 12]> =
            rows!(gpu, Shape::new(1, 32), reductions_and_matches(mask, &gpu.put(&values)));
        let lanes = || (0..32).filter(|lane| mask >> lane & 1 == 1);
        let fold =
            |op: fn(u32, u32) -> u32| lanes().map(|at| values[at] as u32).reduce(op).unwrap();
        for lane in lanes() {
            let same =
                lanes().filter(|&at| values[at] & 3 == values[lane] & 3).map(|at| 1 << at).sum();
            let expected = [
                fold(u32::wrapping_add),
                fold(u32::min),
                fold(u32::max),
                fold(|a, b| a & b),
                fold(|a, b| a | b),
                fold(|a, b| a ^ b),
                fold(|a, b| (a as i32).min(b as i32) as u32),
                fold(|a, b| (a as i32).max(b as i32) as u32),
                same,
                same,
                if mask.is_power_of_two() { mask } else { 0 },
                mask,
            ];
            assert_eq!(rows[lane], expected, "lane {lane} of {mask:#x}");
        }
    }
}
