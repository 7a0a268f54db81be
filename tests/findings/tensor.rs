//! Asynchronous copies and tensor cores. They need a later architecture than the other kernels.

use cust::error::CudaResult;
use cust::prelude::*;

use crate::child::{self, Argument, Gpu, counting};

/// Runs 64 threads. Each has a word at `%word`, a slot at `%own`, and another warp's at `%other`.
/// The statements start at line 12, and leave the word's new value in `%value`.
fn run(gpu: &Gpu, statements: &[&str]) -> CudaResult<Vec<u32>> {
    let text = format!(
        ".version 7.0
        .target sm_80
        .address_size 64
        .visible .entry stage(.param .u64 words) {{
            .shared .align 4 .b32 slots[64];
            .reg .pred %spare; .reg .b32 %t, %own, %other, %value, %sum; .reg .b64 %word;
            mov.u32 %t, %tid.x; setp.ge.u32 %spare, %t, 40;
            ld.param.u64 %word, [words]; mad.wide.u32 %word, %t, 4, %word;
            mov.u32 %own, slots; xor.b32 %other, %t, 32;
            mad.lo.u32 %other, %other, 4, %own;
            mad.lo.u32 %own, %t, 4, %own;
            {}
            st.global.u32 [%word], %value;
        }}",
        statements.join("\n")
    );
    let (module, words) = (Module::from_ptx(text, &[])?, counting(64)?);
    child::launch(&gpu.streams[0], &module.get_function("stage")?, (1, 64, 0), &[words.bits()])?;
    gpu.streams[0].synchronize()?;
    words.as_host_vec()
}

const WAIT: &str = "cp.async.wait_all;";
const BARRIER: &str = "bar.sync 0;";

fn exchange(gpu: &Gpu, control: bool, instead: &str) -> CudaResult<()> {
    let between = if control { &[WAIT, BARRIER].concat() } else { instead };
    let copy = "cp.async.ca.shared.global [%own], [%word], 4;";
    let words = run(gpu, &[copy, between, "ld.shared.u32 %value, [%other];"])?;
    assert!(!control || words[..2] == [32, 33]);
    Ok(())
}

finding!(read_before_the_wait_for_a_copy, UnderAll, |gpu, control| exchange(gpu, control, BARRIER));

finding!(read_before_the_barrier_after_a_copy, UnderAll, |gpu, control| {
    exchange(gpu, control, WAIT)
});

finding!(mma_in_part_of_a_warp, Always, |gpu, control| {
    let guard =
        if control { "selp.b32 %value, 0, 1, %spare;" } else { "@%spare exit; mov.b32 %value, 1;" };
    let mma = "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%value, %sum}, {%value}, {%value}, {0, 0};";
    assert_eq!(run(gpu, &[guard, mma])?[..2], [4, 4]);
    Ok(())
});
