//! Kernels that panic, never end, or split at a barrier.

use cust::context::{CurrentContext, ResourceLimit};
use cust::prelude::*;

use crate::child::{self, Argument, counting, fresh};

finding!(failed_bounds_check, Always, |gpu, control| {
    let (table, out) = (counting(if control { 64 } else { 50 })?, fresh(64)?);
    run!(gpu.look_up(2, 32)(table, table.len(), out))
});

finding!(failed_assertion, Always, |gpu, control| {
    let values = DeviceBuffer::from_slice(&[5, 6, u32::from(control), 8])?;
    run!(gpu.require_positive(1, 4)(values))
});

/// The links `1, 2, 3, 0`, or else a cycle.
fn links(control: bool) -> cust::error::CudaResult<DeviceBuffer<u32>> {
    DeviceBuffer::from_slice(&[0, 2, 3, u32::from(!control)])
}

finding!(endless_loop, Always, |gpu, control| {
    let (next, out) = (links(control)?, fresh(1)?);
    run!(gpu.follow(1, 1)(next, out))?;
    assert_eq!(out.as_host_vec()?, [3]);
    Ok(())
});

finding!(endless_recursion, Always, |gpu, control| {
    let (next, out) = (links(control)?, counting(1)?);
    queue!(gpu.follow_recursively(1, 1, 0, gpu.streams[0])(next, out))?;
    // A launch that is queued keeps the stack that it had.
    CurrentContext::set_resource_limit(ResourceLimit::StackSize, 1 << 10)?;
    gpu.wait()?;
    assert_eq!(out.as_host_vec()?, [3]);
    Ok(())
});

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn the_step_limit_can_be_raised() {
    let long_chain: child::Program = |gpu, _| {
        let next = DeviceBuffer::from_slice(&(1..20_000).chain([0]).collect::<Vec<u32>>())?;
        let out = fresh(1)?;
        run!(gpu.follow(1, 1)(next, out))
    };
    if !child::ran_as_child(long_chain) {
        let stopped = child::spawn("control", &[("CUDA_SIM_MAX_STEPS", "10000")]);
        assert!(
            stopped.contains("10000 steps") && stopped.contains("CUDA_SIM_MAX_STEPS"),
            "{stopped}"
        );
        assert_eq!(child::spawn("control", &[("CUDA_SIM_MAX_STEPS", "100000000")]), "");
    }
}

finding!(lock_never_released, Always, |gpu, control| {
    let (lock, count) = (counting(1)?, counting(1)?);
    for _ in 0..2 {
        run!(gpu.count_under_lock(1, 1)(lock, count, control))?;
    }
    assert_eq!(count.as_host_vec()?, [2]);
    Ok(())
});

finding!(deadlock, Always, |gpu, control| {
    run!(gpu.meet(1, 32)(if control { 0xffff } else { u32::MAX }))
});

finding!(return_before_a_barrier, UnderAll, |gpu, control| {
    let values = counting(50)?;
    run!(gpu.rotate(1, 64)(values, values.len(), control))?;
    assert_eq!(values.as_host_vec()?[48..], [49, 0]);
    Ok(())
});

finding!(barrier_in_an_uneven_loop, UnderAll, |gpu, control| {
    let values = counting(64)?;
    run!(gpu.rounds(1, 64)(values, 2_usize, control))
});

finding!(recursion_past_the_stack_size, Always, |gpu, control| {
    if control {
        CurrentContext::set_resource_limit(ResourceLimit::StackSize, 8 << 10)?;
    }
    let next = DeviceBuffer::from_slice(&(1..=100).chain([0]).collect::<Vec<u32>>())?;
    let out = counting(1)?;
    run!(gpu.follow_recursively(1, 1)(next, out))?;
    assert_eq!(out.as_host_vec()?, [100]);
    Ok(())
});
