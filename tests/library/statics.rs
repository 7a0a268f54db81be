//! A module's statics, and the kernels' heap.

use gpu::{Shape, launch};

use crate::support::{Test, alone, assert_refused, device};

/// The Rust functions below give only the signatures.
const PTX: &str = "
.version 6.3
.target sm_75
.address_size 64
.extern .func (.param .b64 block) malloc(.param .b64 size);
.visible .const .align 4 .u32 STEPS[2];
.visible .global .align 4 .u32 TOTAL = 100;
.visible .entry count() {
    .reg .b32 %step;
    ld.const.u32 %step, [STEPS+4];
    red.global.add.u32 [TOTAL], %step;
    ret;
}
.visible .entry reserve(.param .u64 bytes, .param .u64 out) {
    .reg .b64 %rd<2>;
    .param .b64 size;
    .param .b64 block;
    ld.param.u64 %rd0, [bytes];
    st.param.b64 [size], %rd0;
    call.uni (block), malloc, (size);
    ld.param.b64 %rd0, [block];
    ld.param.u64 %rd1, [out];
    st.u64 [%rd1], %rd0;
    ret;
}";

unsafe fn count() {}

unsafe fn reserve(_bytes: usize, _out: *mut u64) {}

#[test]
fn statics_are_written_and_read_between_launches() -> Test {
    let device = device();
    device.load(PTX)?;
    let stream = device.stream()?;
    for step in [1_u32, 20] {
        device.write_static("STEPS", &[0, step])?;
        // SAFETY: the kernel touches only its statics.
        unsafe { launch!(stream, Shape::new(1, 3), count())? };
    }
    assert_eq!(device.read_static::<u32>("TOTAL")?, 163);
    assert_refused(device.read_static::<u64>("TOTAL"), &["`TOTAL` has 4 bytes, not 8"]);
    assert_refused(device.write_static("MISSING", &0), &["no static `MISSING`"]);
    Ok(())
}

#[test]
fn the_heap_can_be_raised() {
    alone(&[], || {
        let device = device();
        device.set_stack_size(4 << 10)?;
        device.set_heap_size(64 << 20)?;
        device.load(PTX)?;
        let (stream, mut block) = (device.stream()?, device.alloc::<u64>(1)?);
        for (bytes, fits) in [(128_usize << 20, false), (16 << 20, true)] {
            // SAFETY: the kernel writes one address.
            unsafe { launch!(stream, Shape::new(1, 1), reserve(bytes, &mut block))? };
            assert_eq!(stream.to_vec(&block)? != [0], fits);
        }
        Ok(())
    });
}
