//! No false alarms: sound programs get no finding with all checks on.

use cust::prelude::*;

use crate::child::{self, Argument, counting, fresh};

macro_rules! sound {
    ($name:ident, $program:expr) => {
        #[test]
        #[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
        fn $name() {
            if !child::ran_as_child($program) {
                child::assert_clean();
            }
        }
    };
}

sound!(padding_is_copied_and_read_back, |gpu, _| {
    let (made, copied) = (fresh(32 * 4)?, fresh(32 * 4)?);
    run!(gpu.make_padded(1, 32)(made))?;
    run!(gpu.copy_padded(1, 32)(made, copied))?;
    assert_eq!((made.as_host_vec()?[1], copied.as_host_vec()?[1]), (0, 1));
    Ok(())
});

sound!(a_field_is_written_while_the_others_are_read, |gpu, _| {
    let bodies = counting(32 * 4)?;
    run!(gpu.measure_neighbour(1, 32)(bodies))?;
    assert_eq!(bodies.as_host_vec()?[..8], [0, 1, 2, 15, 4, 5, 6, 3]);
    Ok(())
});

sound!(the_payload_of_none_is_undefined, |gpu, _| {
    let (input, options, out) = (counting(64)?, fresh(64 * 2)?, fresh(64)?);
    run!(gpu.make_options(2, 32)(input, options))?;
    run!(gpu.unwrap_options(2, 32)(options, out))?;
    assert_eq!(options.as_host_vec()?[2..4], [1, 1]);
    assert_eq!(out.as_host_vec()?[..4], [100, 1, 100, 3]);
    Ok(())
});

/// What optimisers make of `if t == 0 { 7 } else { 60 / t }`, and of storing an undefined value.
const SPECULATION: &str = "
    .version 6.3
    .target sm_75
    .address_size 64
    .visible .entry speculate(.param .u64 out) {
        .reg .pred %zero;
        .reg .b32 %t, %quotient, %undefined;
        .reg .b64 %slot;
        mov.u32 %t, %tid.x;
        div.u32 %quotient, 60, %t;
        setp.eq.u32 %zero, %t, 0;
        selp.b32 %quotient, 7, %quotient, %zero;
        ld.param.u64 %slot, [out];
        mad.wide.u32 %slot, %t, 8, %slot;
        st.global.v2.b32 [%slot], {%quotient, %undefined};
        ret;
    }";

sound!(dead_division_by_zero_and_undefined_registers, |gpu, _| {
    let (module, out) = (Module::from_ptx(SPECULATION, &[])?, fresh(6)?);
    let kernel = module.get_function("speculate")?;
    child::launch(&gpu.streams[0], &kernel, (1, 3, 0), &[out.bits()])?;
    assert_eq!(out.as_host_vec()?.into_iter().step_by(2).collect::<Vec<_>>(), [7, 60, 30]);
    Ok(())
});

sound!(many_threads_store_one_value, |gpu, _| {
    let (values, found) = (counting(1024)?, counting(1)?);
    run!(gpu.any_odd(8, 128)(values, found))?;
    assert_eq!(found.as_host_vec()?, [1]);
    Ok(())
});

sound!(a_counter_and_fences_order_blocks, |gpu, _| {
    let (parts, finished, total) = (fresh(100)?, counting(1)?, fresh(1)?);
    run!(gpu.sum_parts(100, 1)(parts, finished, total))?;
    assert_eq!(total.as_host_vec()?, [4950]);
    Ok(())
});

sound!(a_lock_orders_threads_and_blocks, |gpu, _| {
    let (lock, count) = (counting(1)?, counting(1)?);
    run!(gpu.count_under_lock(3, 40)(lock, count, true))?;
    assert_eq!(count.as_host_vec()?, [120]);
    Ok(())
});

sound!(unwritten_memory_may_be_moved_on_the_device, |_, _| {
    let (source, mut target) = (fresh(64)?, fresh(64)?);
    source.index(..10).copy_from(&[5; 10])?;
    source.copy_to(&mut target)?;
    assert_eq!(target.index(..10).as_host_vec()?, [5; 10]);
    Ok(())
});

sound!(streams_add_to_one_counter_atomically, |gpu, _| {
    let count = counting(1)?;
    for stream in &gpu.streams {
        queue!(gpu.count_threads(2, 32, 0, stream)(count, true))?;
    }
    gpu.wait()?;
    assert_eq!(count.as_host_vec()?, [128]);
    Ok(())
});
