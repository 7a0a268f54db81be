use fixture_kernels::threads::*;
use gpu::Shape;

use crate::fixture::{Gpu, ptx_of, row, rows, run};

#[test]
fn every_index_and_size_is_right_in_three_dimensions() {
    let (grid, block) = ([2, 3, 4], [5, 4, 3]);
    let gpu = Gpu::with("threads");
    let rows: Vec<[[u32; 3]; 11]> = rows!(gpu, Shape::new((2, 3, 4), (5, 4, 3)), indices());
    let unflatten = |i: u32, [x, y, _]: [u32; 3]| [i % x, i / x % y, i / x / y];
    for (i, row) in (0..).zip(rows) {
        let (t, b) = (unflatten(i % 60, block), unflatten(i / 60, grid));
        let at = [0, 1, 2].map(|axis| b[axis] * block[axis] + t[axis]);
        let rest = [(i == 0).into(), 32, i % 60 % 32];
        assert_eq!(row, [t, b, block, grid, t, b, block, grid, at, [at[0], at[1], at[0]], rest]);
    }
}

#[test]
fn barriers_count_and_vote() {
    let gpu = Gpu::with("threads");
    for (below, expected) in [(0_u32, [0, 0, 0]), (41, [41, 0, 1]), (96, [96, 1, 1])] {
        let rows: Vec<[u32; 3]> = rows!(gpu, Shape::new(2, 96), block_votes(below));
        assert_eq!(rows, [expected; 192]);
    }
}

#[test]
fn fences_sleeps_and_counters_run_while_the_clock_advances() {
    let gpu = Gpu::with("threads");
    let [start, end]: [u64; 2] = row!(gpu, fences_and_clocks(3, false));
    assert!(start < end, "{start} then {end}");
    let ptx = ptx_of("fences_and_clocks");
    assert_eq!([ptx.matches("membar.gl;").count(), ptx.matches("membar.sys;").count()], [2, 1]);
}

#[test]
fn a_barrier_between_branches_stays_one_barrier() {
    let gpu = Gpu::with("threads");
    macro_rules! check {
        ($($kernel:ident)*) => {$(
            let ptx = ptx_of(stringify!($kernel));
            let waits = |line: &&str| line.starts_with("bar.sync") || line.starts_with("call");
            assert_eq!(ptx.lines().map(str::trim).filter(waits).count(), 1, "{ptx}");

            let mut out = gpu.put(&[0_u32; 65]);
            run!(gpu, Shape::new(1, 64), $kernel(&mut out));
            assert_eq!(gpu.get(&out), [40, 1].into_iter().chain(41..104).collect::<Vec<_>>());
        )*};
    }
    check!(barrier_between_branches barrier_in_helper barrier_behind_pointer barrier_in_assembly);
}
