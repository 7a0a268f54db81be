//! What loading does besides compiling, its errors, and what a loaded kernel can be asked.

use std::sync::atomic::AtomicU32;

use gpu::{Device, Shape, launch, read_static, write_static};

use crate::support::{Folder, Test, alone, assert_refused, device};

/// `through_pointer` reaches a frame of 3,000 bytes by a pointer. `unrelated` has a larger one, but
/// no call can reach it.
const PTX: &str = "
.version 6.3
.target sm_75
.address_size 64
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
    let run = alone(&[], || {
        let device = device();
        assert_eq!(device.stack_size()?, 1024, "our own kernels need no more than the default");
        device.load(PTX)?;
        assert!((3000..=4096).contains(&device.stack_size()?), "{}", device.stack_size()?);
        let (stream, mut out) = (device.stream()?, device.alloc(1)?);
        // SAFETY: the kernel writes one value.
        unsafe { launch!(stream, Shape::new(1, 1), through_pointer(&mut out))? };
        stream.synchronize()?;

        device.set_stack_size(8192)?;
        self::device().load(PTX)?;
        assert_eq!(device.stack_size()?, 8192, "a load never lowers it");
        Ok(())
    });
    run.passed();
}

#[test]
fn statics_are_read_and_written_as_their_own_types() -> Test {
    let device = device();
    device.load(PTX)?;
    let (stream, mut out) = (device.stream()?, device.alloc(1)?);
    write_static!(device, self::WEIGHTS, &[0.5, 2.5])?;
    // SAFETY: the kernel writes one value.
    unsafe { launch!(stream, Shape::new(1, 1), through_pointer(&mut out))? };
    assert_eq!(read_static!(device, WEIGHTS)?, [0.5, 2.5]);
    assert_eq!((read_static!(device, CALLS)?, stream.to_vec(&out)?), (8, vec![2.5]));
    Ok(())
}

#[test]
fn no_kernel_is_loaded_while_the_tour_is_timing() {
    let folder = Folder::new();
    let log = folder.path("calls").display().to_string();
    folder.simulate("", &[("CUDA_SIM_CALL_LOG", &log), ("CUDA_MODULE_LOADING", "LAZY")]).passed();
    let calls = std::fs::read_to_string(log).expect("the log");
    let (before, after) = calls.split_once("cuEventRecord").expect("a timing");
    assert!(before.contains("cuModuleGetFunction") && !after.contains("cuModuleGetFunction"));
}

fn refused_without_a_compiler(jit: &str, parts: &[&str]) {
    alone(&[("GPU_BACKEND", "sim"), ("CUDA_SIM_JIT", jit)], || {
        let error = Device::open(0)?.load(host::PTX).expect_err("nothing can compile it");
        assert!(!error.to_string().contains("mend the line"), "{error}");
        assert_refused(Err::<(), _>(error), parts);
        Ok(())
    });
}

#[test]
fn a_missing_jit_library_is_named() {
    refused_without_a_compiler("missing", &["JIT library is missing", "ptxjitcompiler", "(221)"]);
}

#[test]
fn a_disabled_jit_is_named() {
    refused_without_a_compiler("disabled", &["is disabled", "CUDA_DISABLE_PTX_JIT", "(223)"]);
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
    let device = device();
    let most = device.kernel(kernels_gpu::add_one)?.occupancy(256, 0)?.resident_blocks;
    let stream = device.stream()?;
    let (x, mut y) = (stream.to_device(&[1.0])?, device.alloc(1)?);
    let mut run = |blocks: usize| {
        // SAFETY: both buffers have one element.
        unsafe {
            launch!(stream, Shape::new(blocks, 256).cooperative(), kernels_gpu::add_one(&x, &mut y))
        }
    };
    assert_refused(run(most + 1), &["cooperative", &format!("holds {most} such blocks")]);
    run(2)?;
    assert_eq!(stream.to_vec(&y)?, [2.0]);
    Ok(())
}

#[test]
fn scratch_memory_can_be_captured() -> Test {
    let device = device();
    let (stream, mut total) = (device.stream()?, device.to_pinned(&[0.0])?);
    let mut add_one = |stream: &gpu::Stream| {
        let mut scratch = stream.alloc_scratch(1)?;
        host::kernels::add_one(stream, &total, &mut scratch)?;
        anyhow::Ok(stream.copy(&scratch, &mut total)?)
    };
    add_one(&stream)?;
    let graph = device.capture(add_one)?;
    stream.replay(&graph)?;
    stream.replay(&graph)?;
    assert_eq!(*total.read()?, [3.0]);
    Ok(())
}
