//! What loading does besides compiling, its errors, statics, the heap, and occupancy.

use std::sync::atomic::AtomicU32;

use gpu::{Shape, launch, read_static, write_static};

use crate::support::{
    Folder, LOG_CALLS, Test, alone, assert_refused, device, device_and_stream, module, passes_alone,
};

/// `through_pointer` reaches a frame of 3,000 bytes by a pointer. `unrelated` has a larger one, but
/// no call can reach it.
const PTX: &str = "
.visible .const .align 4 .f32 WEIGHTS[2];
.visible .global .align 4 .u32 CALLS = 7;
.func deep(.param .u64 out) {
    .local .align 4 .b8 frame[3000];
    .reg .b32 %value;
    .reg .b64 %out;
    ld.const.u32 %value, [WEIGHTS+4];
    st.local.u32 [frame+2996], %value;
    ld.local.u32 %value, [frame+2996];
    ld.param.u64 %out, [out];
    st.u32 [%out], %value;
    red.global.add.u32 [CALLS], 1;
    ret;
}
.func unrelated() {
    .local .align 4 .b8 frame[90000];
    ret;
}
.visible .global .align 8 .u64 TABLE[2] = {deep, unrelated};
.visible .entry through_pointer(.param .u64 out) {
    .reg .b64 %rd<2>;
    .param .u64 argument;
    ld.param.u64 %rd0, [out];
    st.param.u64 [argument], %rd0;
    ld.global.u64 %rd1, [TABLE];
    prototype: .callprototype _ (.param .u64 _);
    call %rd1, (argument), prototype;
    ret;
}";

unsafe fn through_pointer(_out: *mut f32) {}
static mut WEIGHTS: [f32; 2] = [0.0; 2];
static CALLS: AtomicU32 = AtomicU32::new(0);

#[test]
fn loading_raises_the_stack_as_far_as_calls_through_pointers_need() {
    passes_alone(&[], |device| {
        assert_eq!(device.stack_size()?, 1024, "our own kernels need no more than the default");
        device.load(&module(PTX))?;
        assert!((3000..=4096).contains(&device.stack_size()?), "{}", device.stack_size()?);
        let (stream, mut out) = (device.stream()?, device.alloc(1)?);
        // SAFETY: the kernel writes one value.
        unsafe { launch!(stream, Shape::new(1, 1), through_pointer(&mut out))? };
        stream.synchronize()?;

        device.set_stack_size(8192)?;
        self::device().load(&module(PTX))?;
        assert_eq!(device.stack_size()?, 8192, "a load never lowers it");
        Ok(())
    });
}

#[test]
fn statics_are_written_and_read_between_launches_by_path_or_by_name() -> Test {
    let ((device, stream), one) = (device_and_stream(), Shape::new(1, 1));
    device.load(&module(PTX))?;
    let mut out = device.alloc(2)?;
    write_static!(device, self::WEIGHTS, &[0.5, 2.5])?;
    // SAFETY: the kernel writes one value.
    unsafe { launch!(stream, one, through_pointer(out.slice_mut(..1)?))? };
    device.write_static("WEIGHTS", &[1.5_f32, 4.0])?;
    // SAFETY: as above.
    unsafe { launch!(stream, one, through_pointer(out.slice_mut(1..)?))? };
    assert_eq!((read_static!(device, CALLS)?, device.read_static::<u32>("CALLS")?), (9, 9));
    assert_eq!(read_static!(device, WEIGHTS)?, [1.5, 4.0]);
    assert_eq!(stream.to_vec(&out)?, [2.5, 4.0]);
    assert_refused(device.read_static::<u64>("CALLS"), &["`CALLS` has 4 bytes, not 8"]);
    assert_refused(device.write_static("MISSING", &0), &["no static `MISSING`"]);
    Ok(())
}

/// Stores the address that `malloc` gives.
const HEAP_PTX: &str = "
.extern .func (.param .b64 block) malloc(.param .b64 size);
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

unsafe fn reserve(_bytes: usize, _out: *mut u64) {}

#[test]
fn the_heap_can_be_raised() {
    alone(&[], || {
        let (device, stream) = device_and_stream();
        device.set_stack_size(4 << 10)?;
        device.set_heap_size(64 << 20)?;
        device.load(&module(HEAP_PTX))?;
        let mut block = device.alloc::<u64>(1)?;
        for (bytes, fits) in [(128_usize << 20, false), (16 << 20, true)] {
            // SAFETY: the kernel writes one address.
            unsafe { launch!(stream, Shape::new(1, 1), reserve(bytes, &mut block))? };
            assert_eq!(stream.to_vec(&block)? != [0], fits);
        }
        Ok(())
    });
}

#[test]
fn no_kernel_is_loaded_while_the_tour_is_timing() {
    let run = Folder::new().simulate("", &[LOG_CALLS, ("CUDA_MODULE_LOADING", "LAZY")]).passed();
    let (before, after) = run.calls.split_once("cuEventRecord").expect("a timing");
    assert!(before.contains("cuModuleGetFunction") && !after.contains("cuModuleGetFunction"));
}

#[test]
fn a_missing_or_disabled_jit_is_named() {
    for (jit, parts) in [
        ("missing", ["JIT library is missing", "ptxjitcompiler", "(221)"]),
        ("disabled", ["is disabled", "CUDA_DISABLE_PTX_JIT", "(223)"]),
    ] {
        let run = Folder::new().simulate("", &[("CUDA_SIM_JIT", jit)]).failed(1, &parts);
        assert!(!run.stderr.contains("mend the line"), "{run}");
    }
}

#[test]
fn occupancy_follows_from_threads_and_shared_memory() -> Test {
    let device = device();
    let (limits, kernel) = (device.properties(), device.kernel(kernels_gpu::vector_add)?);
    let full = kernel.occupancy(256, 0)?;
    assert_eq!(full.blocks_per_multiprocessor, limits.threads_per_multiprocessor / 256);
    assert_eq!(full.resident_blocks, full.blocks_per_multiprocessor * limits.multiprocessors);
    assert_eq!((full.fraction, kernel.best_block(0)?.fraction), (1.0, 1.0));

    let most = limits.max_shared_per_block;
    assert_eq!(kernel.occupancy(256, most)?.blocks_per_multiprocessor, 1);
    assert_eq!(kernel.best_block(most)?.block, kernel.max_threads());
    assert_refused(kernel.occupancy(2048, 0), &["takes at most 1024"]);
    assert_refused(kernel.occupancy(0, 0), &["at least one thread"]);
    assert_refused(kernel.best_block(most + 1), &["bytes of shared memory"]);
    assert_refused(device.kernel(through_pointer), &["no kernel `through_pointer`"]);
    Ok(())
}

#[test]
fn a_cooperative_grid_must_be_resident() -> Test {
    let (device, stream) = device_and_stream();
    let most = device.kernel(kernels_gpu::add_one)?.occupancy(256, 0)?.resident_blocks;
    let (x, mut y) = (stream.to_device(&[1.0])?, device.alloc(1)?);
    let mut run = |blocks: usize| {
        let shape = Shape::new(blocks, 256).cooperative();
        // SAFETY: both buffers have one element.
        unsafe { launch!(stream, shape, kernels_gpu::add_one(&x, &mut y)) }
    };
    assert_refused(run(most + 1), &["cooperative", &format!("holds {most} such blocks")]);
    run(2)?;
    assert_eq!(stream.to_vec(&y)?, [2.0]);
    Ok(())
}
