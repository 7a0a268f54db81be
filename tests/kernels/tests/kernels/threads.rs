use crate::device::{Buffer, Gpu, ptx_of};

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn every_index_and_size_is_right_in_three_dimensions() {
    let (grid, block) = ([2, 3, 4], [5, 4, 3]);
    let rows: Vec<[[u32; 3]; 11]> = Gpu::new().kernel("indices").shape((2, 3, 4), (5, 4, 3)).rows();
    let unflatten = |i: u32, [x, y, _]: [u32; 3]| [i % x, i / x % y, i / x / y];
    for (i, row) in (0..).zip(rows) {
        let (t, b) = (unflatten(i % 60, block), unflatten(i / 60, grid));
        let at = [0, 1, 2].map(|axis| b[axis] * block[axis] + t[axis]);
        let rest = [(i == 0).into(), 32, i % 60 % 32];
        assert_eq!(row, [t, b, block, grid, t, b, block, grid, at, [at[0], at[1], at[0]], rest]);
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn barriers_count_and_vote() {
    let gpu = Gpu::new();
    for (below, expected) in [(0_u32, [0, 0, 0]), (41, [41, 0, 1]), (96, [96, 1, 1])] {
        let rows: Vec<[u32; 3]> = gpu.kernel("block_votes").shape(2, 96).value(below).rows();
        assert_eq!(rows, [expected; 192]);
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn fences_sleeps_and_counters_run_while_the_clock_advances() {
    let [start, end]: [u64; 2] =
        Gpu::new().kernel("fences_and_clocks").value(3_u32).value(false).row();
    assert!(start < end, "{start} then {end}");
    let ptx = ptx_of("fences_and_clocks");
    assert_eq!([ptx.matches("membar.gl;").count(), ptx.matches("membar.sys;").count()], [2, 1]);
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_barrier_between_branches_stays_one_barrier() {
    let gpu = Gpu::new();
    for kernel in [
        "barrier_between_branches",
        "barrier_in_helper",
        "barrier_behind_pointer",
        "barrier_in_assembly",
    ] {
        let ptx = ptx_of(kernel);
        let waits = ptx
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("bar.sync") || line.starts_with("call"));
        assert_eq!(waits.count(), 1, "{ptx}");

        let out = Buffer::new(&[0_u32; 65]);
        gpu.kernel(kernel).shape(1, 64).pointer(&out).run();
        assert_eq!(out.read(), [40, 1].into_iter().chain(41..104).collect::<Vec<_>>(), "{kernel}");
    }
}
