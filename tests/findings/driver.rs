//! Mistakes in the host's own calls.

use std::mem;

use cust::error::CudaResult;
use cust::memory::{self, DevicePointer};
use cust::prelude::*;

use crate::child::{self, Argument, Gpu, counting, fresh};

finding!(double_free, Always, |_, control| {
    // SAFETY: the memory is never accessed.
    unsafe {
        let address = memory::cuda_malloc::<u32>(100)?;
        memory::cuda_free(address)?;
        if control { Ok(()) } else { memory::cuda_free(address) }
    }
});

finding!(free_of_an_inner_address, Always, |_, control| {
    // SAFETY: the memory is never accessed.
    unsafe {
        let address = memory::cuda_malloc::<u32>(100)?;
        let tried = if control { Ok(()) } else { memory::cuda_free(address.add(4)) };
        tried.and(memory::cuda_free(address))
    }
});

finding!(pinned_memory_freed_as_device_memory, Always, |_, control| {
    // SAFETY: the memory is never accessed.
    unsafe {
        let address = memory::cuda_malloc_locked::<u32>(100)?;
        let mistaken = DevicePointer::<u32>::from_raw(address as u64);
        let tried = if control { Ok(()) } else { memory::cuda_free(mistaken) };
        tried.and(memory::cuda_free_locked(address))
    }
});

finding!(device_memory_freed_as_pinned_memory, Always, |_, control| {
    // SAFETY: the memory is never accessed.
    unsafe {
        let address = memory::cuda_malloc::<u32>(100)?;
        let tried = if control { Ok(()) } else { memory::cuda_free_locked(address.as_mut_ptr()) };
        tried.and(memory::cuda_free(address))
    }
});

/// A view of `buffer` whose length is right, or else one too many.
fn view(buffer: &DeviceBuffer<u32>, control: bool) -> DeviceSlice<u32> {
    // SAFETY: only the simulator follows the pointer, and it checks.
    unsafe {
        DeviceSlice::from_raw_parts(buffer.as_device_ptr(), buffer.len() + usize::from(!control))
    }
}

finding!(copy_in_past_the_end, Always, |_, control| {
    let buffer = fresh(100)?;
    let mut view = view(&buffer, control);
    view.copy_from(&vec![0; view.len()])
});

finding!(copy_out_past_the_end, Always, |_, control| view(&counting(100)?, control)
    .as_host_vec()
    .map(drop));

finding!(memset_past_the_end, Always, |_, control| view(&fresh(100)?, control).set_32(0));

finding!(copy_after_free, Always, |_, control| {
    let buffer = counting(100)?;
    let view = view(&buffer, true);
    let _kept = control.then_some(buffer);
    view.as_host_vec().map(drop)
});

fn launch_as(gpu: &Gpu, grid: (u32, u32), block: (u32, u32), shared: u32) -> CudaResult<()> {
    queue!(gpu.number(grid, block, shared, gpu.streams[0])(0_u64, 0_usize, true))?;
    gpu.streams[0].synchronize()
}

finding!(block_too_large, Always, |gpu, control| {
    launch_as(gpu, (1, 1), if control { (32, 32) } else { (64, 64) }, 0)
});

finding!(empty_grid, Always, |gpu, control| launch_as(gpu, (u32::from(control), 1), (32, 1), 0));

finding!(grid_too_tall, Always, |gpu, control| {
    launch_as(gpu, if control { (2, 2) } else { (1, 65_536) }, (1, 1), 0)
});

finding!(too_much_shared_memory, Always, |gpu, control| {
    launch_as(gpu, (1, 1), (32, 1), 48 * 1024 + u32::from(!control))
});

finding!(leak_when_the_context_goes, UnderAll, |_, control| {
    let buffers = [counting(1000)?, counting(10)?];
    if !control {
        mem::forget(buffers);
    }
    Ok(())
});

finding!(leak_at_exit, UnderAll, |_, control| {
    let kept = (counting(1000)?, cust::quick_init()?);
    if !control {
        mem::forget(kept);
    }
    Ok(())
});

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
#[cfg_attr(not(any(debug_assertions, no_ptx)), ignore = "needs the dev profile's line tables")]
fn a_finding_names_the_line_of_the_hosts_call() {
    let line = line!() + 1;
    if !child::ran_as_child(|_, control| view(&fresh(1)?, control).set_32(0)) {
        let message = child::spawn("buggy", &[("CUDA_SIM_HOST_LINES", "1")]);
        let first = message.lines().find(|text| text.contains("-->")).unwrap_or_default();
        assert!(first.ends_with(&format!("findings/driver.rs:{line}")), "{message}");
    }
}
