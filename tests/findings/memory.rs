//! Kernels that use memory which is not theirs, or which nothing wrote.

use cust::memory::LockedBuffer;
use cust::prelude::*;

use crate::child::{Argument, counting, fresh};

finding!(write_past_the_end, Always, |gpu, control| {
    let out = fresh(1000)?;
    run!(gpu.number(4, 256)(out, out.len(), control))?;
    assert_eq!(out.as_host_vec()?[999], 999);
    Ok(())
});

finding!(read_before_the_start, Always, |gpu, control| {
    let (input, out) = (counting(64)?, counting(64)?);
    run!(gpu.shift(2, 32)(input, out, control))?;
    assert_eq!(out.as_host_vec()?[..3], [0, 0, 1]);
    Ok(())
});

finding!(shared_out_of_bounds, Always, |gpu, control| {
    let n = if control { 64 } else { 128 };
    let values = counting(n)?;
    run!(gpu.reverse(1, n)(values, values.len()))?;
    assert_eq!(values.as_host_vec()?[..2], [63, 62]);
    Ok(())
});

finding!(dynamic_shared_too_small, Always, |gpu, control| {
    let (values, bytes) = (counting(64)?, if control { 64 * 4 } else { 64 });
    queue!(gpu.reverse_dynamic(1, 64, bytes, gpu.streams[0])(values, values.len()))?;
    assert_eq!(values.as_host_vec()?[..2], [63, 62]);
    Ok(())
});

finding!(local_out_of_bounds, Always, |gpu, control| {
    let (digits, out) =
        (DeviceBuffer::from_slice(&[7, 7, if control { 9 } else { 10_u32 }])?, fresh(1)?);
    run!(gpu.count_digits(1, 1)(digits, digits.len(), 7_usize, out))?;
    assert_eq!(out.as_host_vec()?, [2]);
    Ok(())
});

finding!(misaligned, Always, |gpu, control| {
    let (input, out) = (counting(8)?, fresh(1)?);
    let start = input.bits() + if control { 16 } else { 4 };
    run!(gpu.sum_four(1, 1)(start, out))?;
    assert_eq!(out.as_host_vec()?, [4 + 5 + 6 + 7]);
    Ok(())
});

finding!(use_after_free, Always, |gpu, control| {
    let (input, out) = (counting(32)?, fresh(32)?);
    let address = input.bits();
    let _kept = control.then_some(input);
    // On a GPU this is likely to take the place of the freed buffer.
    let _newcomer = counting(32)?;
    run!(gpu.double(1, 32)(address, out))?;
    assert_eq!(out.as_host_vec()?[31], 62);
    Ok(())
});

finding!(host_pointer, Always, |gpu, control| {
    let (ordinary, pinned, out) = (vec![4_u32; 32], LockedBuffer::new(&4_u32, 32)?, fresh(32)?);
    let input = if control { pinned.as_ptr() } else { ordinary.as_ptr() };
    run!(gpu.double(1, 32)(input as u64, out))?;
    assert_eq!(out.as_host_vec()?, [8; 32]);
    Ok(())
});

finding!(null_pointer, Always, |gpu, control| {
    let out = fresh(usize::from(control))?;
    run!(gpu.number(1, 1)(out, 1_usize, true))
});

finding!(heap_double_free, Always, |gpu, control| {
    let address = fresh(2)?;
    run!(gpu.allocate(1, 1)(address))?;
    for _ in 0..if control { 1 } else { 2 } {
        run!(gpu.release(1, 1)(address, false))?;
    }
    Ok(())
});

finding!(heap_use_after_free, Always, |gpu, control| {
    let address = fresh(2)?;
    for round in 0..2 {
        if round == 0 || control {
            run!(gpu.allocate(1, 1)(address))?;
        }
        run!(gpu.release(1, 1)(address, true))?;
    }
    Ok(())
});

finding!(uninitialised_global, UnderAll, |gpu, control| {
    let (input, out) = (fresh(64)?, fresh(64)?);
    let filled = if control { 64 } else { 60 };
    input.index(..filled).copy_from(&[1; 64][..filled])?;
    run!(gpu.double(2, 32)(input, out))
});

finding!(uninitialised_shared, UnderAll, |gpu, control| {
    let values = counting(64)?;
    run!(gpu.reverse(1, if control { 64 } else { 32 })(values, values.len()))
});

finding!(uninitialised_accumulator, UnderAll, |gpu, control| {
    let count = if control { counting(1)? } else { fresh(1)? };
    run!(gpu.count_threads(1, 32)(count, true))
});

finding!(output_partly_filled, UnderAll, |gpu, control| {
    let out = fresh(1000)?;
    let blocks = if control { 1000_u32.div_ceil(256) } else { 1000 / 256 };
    run!(gpu.number(blocks, 256)(out, out.len(), true))?;
    assert_eq!(out.as_host_vec()?[999] == 999, control);
    Ok(())
});

finding!(output_lacks_its_last_element, UnderAll, |gpu, control| {
    let out = fresh(1000)?;
    run!(gpu.number(4, 256)(out, out.len() - usize::from(!control), true))?;
    assert_eq!(out.as_host_vec()?[999] == 999, control);
    Ok(())
});
