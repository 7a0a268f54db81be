//! Typed launches, shapes and loading. What must not compile is in `tests/misuse`.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use gpu::{Device, Shape, launch};

use crate::support::{Test, assert_refused, device, module, passes_alone};

/// Stores its launch's shape. The Rust function below gives only the signature.
const SHAPE_PTX: &str = "
.visible .entry store_shape(.param .u64 out) {
    .reg .b32 %r<7>;
    .reg .b64 %rd<1>;
    ld.param.u64 %rd0, [out];
    cvta.to.global.u64 %rd0, %rd0;
    mov.u32 %r0, %nctaid.x; mov.u32 %r1, %nctaid.y; mov.u32 %r2, %nctaid.z;
    mov.u32 %r3, %ntid.x; mov.u32 %r4, %ntid.y; mov.u32 %r5, %ntid.z;
    mov.u32 %r6, %dynamic_smem_size;
    st.global.v4.u32 [%rd0], {%r0, %r1, %r2, %r3};
    st.global.v2.u32 [%rd0+16], {%r4, %r5};
    st.global.u32 [%rd0+24], %r6;
    ret;
}";

unsafe fn store_shape(_out: *mut u32) {}

fn shape_seen(device: &Device, shape: Shape) -> gpu::Result<Vec<u32>> {
    let stream = device.stream()?;
    let mut out = stream.to_device(&[0; 7])?;
    // SAFETY: the kernel writes seven words, the same from every thread.
    unsafe { launch!(stream, shape, store_shape(&mut out))? };
    stream.to_vec(&out)
}

#[test]
fn an_argument_takes_its_type_from_its_parameter() -> Test {
    let stream = device().stream()?;
    let (x, mut y) = (stream.to_device(&[1.0, 5.0])?, stream.to_device(&[0.0])?);
    let (one, x, scale) = (Shape::covering(1), x.slice(1..)?, "2.5".parse()?);
    // SAFETY: both slices have one element.
    unsafe { launch!(stream, one, kernels_gpu::normalise(&x, &mut y, 3_u8.into(), scale))? };
    assert_eq!(stream.to_vec(&y)?, [5.0]);
    Ok(())
}

#[test]
fn shapes_reach_the_kernel_and_zero_work_launches_nothing() -> Test {
    let device = device();
    device.load(&module(SHAPE_PTX))?;
    assert_eq!(shape_seen(&device, Shape::covering(257))?, [2, 1, 1, 256, 1, 1, 0]);
    assert_eq!(shape_seen(&device, Shape::tiled((17, 33), (16, 8)))?, [2, 5, 1, 16, 8, 1, 0]);
    let cube = Shape::new((2, 3, 4), (5, 6, 7)).with_shared_bytes(60 << 10);
    assert_eq!(shape_seen(&device, cube)?, [2, 3, 4, 5, 6, 7, 60 << 10]);
    assert_eq!(shape_seen(&device, Shape::covering(0))?, [0; 7]);
    assert_eq!(shape_seen(&device, Shape::tiled((5, 0), (4, 4)))?, [0; 7]);
    assert_eq!(device.traffic().launches, 3);
    Ok(())
}

#[test]
fn shapes_past_the_limits_are_refused() -> Test {
    let device = device();
    device.load(&module(SHAPE_PTX))?;
    for (shape, message) in [
        (Shape::new(1, 1025), "1025 threads along x"),
        (Shape::tiled(10, 0), "0 threads along x"),
        (Shape::new(1, (1, 1, 65)), "65 threads along z"),
        (Shape::new(1, (32, 32, 2)), "2048 threads"),
        (Shape::new((1, 65536), 1), "65536 blocks along y"),
        (Shape::new((1 << 32) + 1, 1), "4294967297 blocks along x"),
        (Shape::new(1, 1).with_shared_bytes(1 << 32), "4294967296 bytes of shared memory"),
    ] {
        assert_refused(shape_seen(&device, shape), &[message, "launches.rs:"]);
    }
    assert_eq!(device.traffic().launches, 0);
    Ok(())
}

#[test]
fn the_ptx_must_match_the_signature() -> Test {
    let (device, one, ptx) = (device(), Shape::covering(1), module(SHAPE_PTX));
    assert_refused(shape_seen(&device, one), &["no kernel `store_shape`"]);
    device.load(&ptx.replace(".u64 out)", ".u64 out, .param .u32 more)"))?;
    assert_refused(shape_seen(&device, one), &["[8, 4] bytes in the PTX, but [8] in Rust"]);
    assert_refused(device.load(&ptx), &["`store_shape` is loaded already"]);
    assert_refused(device.load("a\0b"), &["not PTX"]);
    assert_refused(device.load(&ptx.replace("ret;", "rot;")), &["JIT log", "line 16"]);
    Ok(())
}

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

/// The simulator allocates for each launch, so the yardstick is the same launch in plain cust.
#[test]
fn a_typed_launch_allocates_nothing_of_its_own() {
    passes_alone(&[("CUDA_SIM_CHECKS", "bounds")], |device| {
        let stream = device.stream()?;
        let (x, mut out) = (stream.to_device(&[1.0])?, device.alloc(1)?);
        let loaded = cust::module::Module::from_ptx(host::PTX, &[])?;
        let kernel = loaded.get_function("add_one")?;
        let plain = cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None)?;
        let (from, to) = (x.slice(..)?.address(), out.slice(..)?.address());
        let mut counts = [0; 2];
        for _ in 0..3 {
            ALLOCATIONS.set(0);
            // SAFETY: both buffers have one element.
            unsafe { launch!(stream, Shape::new(1, 1), kernels_gpu::add_one(&x, &mut out))? };
            counts[0] = ALLOCATIONS.get();
            stream.synchronize()?;
            ALLOCATIONS.set(0);
            // SAFETY: as above, and the wait follows.
            unsafe { cust::launch!(kernel<<<1, 1, 0, plain>>>(from, 1_usize, to))? };
            counts[1] = ALLOCATIONS.get();
            plain.synchronize()?;
        }
        assert_eq!(counts[0], counts[1]);
        Ok(())
    });
}
