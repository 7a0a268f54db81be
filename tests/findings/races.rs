//! Races inside one launch.

use cust::error::CudaResult;

use crate::child::{self, Argument, Gpu, counting, fresh};

const NO_BARRIER: u32 = 0;
const WARP_BARRIER: u32 = 1;
const BLOCK_BARRIER: u32 = 2;

fn exchange(gpu: &Gpu, gap: usize, ordering: u32, control: bool) -> CudaResult<()> {
    let values = counting(64)?;
    run!(gpu.exchange(1, 64)(values, gap, ordering))?;
    assert!(!control || values.as_host_vec()?[0] == gap as u32);
    Ok(())
}

finding!(shared_race_between_warps, UnderAll, |gpu, control| {
    exchange(gpu, 32, if control { BLOCK_BARRIER } else { NO_BARRIER }, control)
});

finding!(shared_race_inside_a_warp, UnderAll, |gpu, control| {
    exchange(gpu, 1, if control { WARP_BARRIER } else { NO_BARRIER }, control)
});

finding!(shared_race_past_a_warp_barrier, UnderAll, |gpu, control| {
    exchange(gpu, 32, if control { BLOCK_BARRIER } else { WARP_BARRIER }, control)
});

fn count_threads(gpu: &Gpu, blocks: u32, threads: u32, control: bool) -> CudaResult<()> {
    let count = counting(1)?;
    run!(gpu.count_threads(blocks, threads)(count, control))?;
    assert!(!control || count.as_host_vec()? == [blocks * threads]);
    Ok(())
}

finding!(global_race_inside_a_warp, UnderAll, |gpu, control| count_threads(gpu, 1, 32, control));

finding!(global_race_between_blocks, UnderAll, |gpu, control| count_threads(gpu, 2, 1, control));

finding!(blocks_write_the_same_elements, UnderAll, |gpu, control| {
    let out = fresh(256)?;
    run!(gpu.number_by_thread(4, 64)(out, control))
});

finding!(shift_in_place, UnderAll, |gpu, control| {
    let (values, apart) = (counting(64)?, counting(64)?);
    let out = if control { &apart } else { &values };
    run!(gpu.shift(1, 64)(values, out, true))
});

finding!(volatile_race_inside_a_warp, UnderAll, |gpu, control| {
    let values = counting(32)?;
    run!(gpu.sum_in_step(1, 32)(values, control))?;
    assert!(!control || values.as_host_vec()? == [496; 32]);
    Ok(())
});

finding!(shuffle_from_an_absent_lane, UnderAll, |gpu, control| {
    let (values, sums) = (counting(40)?, fresh(2)?);
    run!(gpu.sum_by_shuffles(1, 64)(values, values.len(), sums, control))?;
    assert_eq!(sums.as_host_vec()?, [496, 284]);
    Ok(())
});

/// Atomics do not race, so this bug has no finding. It shows as it would on a GPU.
#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_missing_barrier_between_atomics_loses_counts() {
    let is_child = child::ran_as_child(|gpu, control| {
        let total = counting(1)?;
        run!(gpu.count_by_blocks(1, 256)(total, control))?;
        assert_eq!(total.as_host_vec()? == [256], control);
        Ok(())
    });
    if !is_child {
        child::assert_clean();
        assert_eq!(child::spawn("buggy", &[]), "");
    }
}
