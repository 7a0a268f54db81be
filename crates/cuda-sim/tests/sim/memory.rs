//! Capacity, copies of boxes, registered memory and pools.

use crate::support::*;

const SMALL: (&str, &str) = ("CUDA_SIM_MEMORY", "1000");

#[test]
fn the_device_holds_exactly_its_size_and_no_address_comes_twice() {
    on_device(&[SMALL], || {
        let whole = ok!(cuMemAlloc_v2(_, 1000));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut 0, 1));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocAsync(&mut 0, 1, null_mut()));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuModuleLoadData(&mut null_mut(), PTX.as_ptr().cast()));
        ok!(cuMemAllocHost_v2(&mut null_mut(), 5000));
        ok!(cuMemAllocManaged(&mut 0, 5000, 1));
        ok!(cuMemFree_v2(whole));
        let again = ok!(cuMemAlloc_v2(_, 1000));
        assert_ne!(again, whole);
        assert!(!read(again, 250).contains(&0), "fresh memory is not zero");
    });
}

#[test]
fn absurd_sizes_are_errors() {
    on_device(&[ALL], || {
        let (word, most) = (zeroed(1), usize::MAX);
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut 0, most));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocAsync(&mut 0, most, null_mut()));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocHost_v2(&mut null_mut(), most));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocManaged(&mut 0, most / 4, 1));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocPitch_v2(&mut 0, &mut 0, most / 2, most, 4));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemsetD32_v2(word, 0, most));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemsetD2D8_v2(word, most, 0, 1, most));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemcpyDtoD_v2(word, word, most));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemcpyDtoD_v2(u64::MAX, word, 4));
        ok!(cuCtxSynchronize());
    });
}

#[test]
fn random_boxes_are_copied_as_three_loops_would_copy_them() {
    const SIDE: usize = 8;
    let stderr = on_device(&[ALL], || {
        let mut rng = fastrand::Rng::with_seed(1);
        let device = zeroed(SIDE.pow(3) / 4);
        let mut expected = [0_u8; SIDE.pow(3)];
        for _ in 0..200 {
            let source = [(); SIDE.pow(3)].map(|()| rng.u8(..));
            let size @ [width, height, depth] = [(); 3].map(|()| rng.usize(0..=SIDE));
            let [from, to] = [(); 2].map(|()| {
                let [x, y, z] = size.map(|size| rng.usize(..=SIDE - size));
                Side3D { x, y, z, pitch: SIDE, height: SIDE, ..Side3D::default() }
            });
            for index in 0..width * height * depth {
                let (x, y, z) = (index % width, index / width % height, index / width / height);
                let at = |side: Side3D| ((side.z + z) * SIDE + side.y + y) * SIDE + side.x + x;
                expected[at(to)] = source[at(from)];
            }
            let from = Side3D { kind: 1, host: source.as_ptr() as usize, ..from };
            let to = Side3D { kind: 2, device, ..to };
            ok!(cuMemcpy3DAsync_v2(&CUDA_MEMCPY3D { from, to, width, height, depth }, null_mut()));
            let found = read(device, expected.len() / 4);
            assert_eq!(Vec::from_iter(found.into_iter().flat_map(u32::to_le_bytes)), expected);
        }
    });
    assert_eq!(stderr, "");
}

#[test]
fn kernels_reach_registered_memory_only_while_it_is_registered() {
    on_device(&[], || {
        let (next, mut words) = (Next::load(), [1_u32, 2]);
        let pointer = words.as_mut_ptr().cast();
        ok!(cuMemHostRegister_v2(pointer, 8, 0));
        let address = ok!(cuMemHostGetDevicePointer_v2(_, pointer, 0));
        next.launch(address, address, 2, stream());
        ok!(cuMemHostUnregister(pointer));
        assert_eq!(std::hint::black_box(words), [2, 3]);
        next.launch(address, address, 2, stream());
        fails!(CUDA_ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
    });
}

#[test]
fn a_pool_keeps_freed_memory_up_to_its_threshold_or_until_it_is_needed() {
    on_device(&[SMALL], || {
        let (pool, stream) = (ok!(cuDeviceGetDefaultMemPool(_, 0)), stream());
        ok!(cuMemPoolSetAttribute(pool, 4, [300_u64].as_mut_ptr().cast()));
        for _ in 0..3 {
            let address = ok!(cuMemAllocAsync(_, 800, stream));
            ok!(cuMemFreeAsync(address, stream));
        }
        assert_eq!(free_bytes(), 200);
        ok!(cuStreamSynchronize(stream));
        assert_eq!(free_bytes(), 700);
        ok!(cuMemAlloc_v2(&mut 0, 1000));
    });
}

#[test]
fn pooled_memory_may_cross_streams_by_events() {
    clean(|| {
        let (word, [first, second]) = (Pinned::new(), [stream(), stream()]);
        let address = ok!(cuMemAllocAsync(_, 4, first));
        order(first, second);
        ok!(cuMemsetD32Async(address, 7, 1, second));
        ok!(cuMemcpyDtoHAsync_v2(word.0, address, 4, second));
        order(second, first);
        ok!(cuMemFreeAsync(address, first));
        ok!(cuStreamSynchronize(first));
        assert_eq!(word.get(), 7);
    });
}

#[test]
fn a_queued_free_that_does_not_wait_for_another_stream_fails_under_every_seed() {
    let messages = under_seeds("all", || {
        let [first, second] = [stream(), stream()];
        let address = ok!(cuMemAllocAsync(_, 4, first));
        order(first, second);
        ok!(cuMemsetD32Async(address, 7, 1, second));
        ok!(cuMemFreeAsync(address, first));
        assert_ne!(unsafe { cuCtxSynchronize() }, CUDA_SUCCESS);
    });
    for message in messages {
        assert_has(&message, &["`cuMemsetD32Async`", "`cuMemFreeAsync`"]);
    }
}

#[test]
fn freeing_pooled_memory_under_a_queued_copy_is_named_and_is_not_sticky() {
    let stderr = on_device(&[], || {
        let stream = stream();
        let address = ok!(cuMemAllocAsync(_, 4, stream));
        ok!(cuMemcpyHtoDAsync_v2(address, [1_u32].as_ptr().cast(), 4, stream));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemFree_v2(address));
        ok!(cuStreamSynchronize(stream));
    });
    let parts = ["free of memory that is in use", "`cuMemcpyHtoDAsync`", "`cuMemFreeAsync`"];
    assert_has(&stderr, &parts);
}

#[test]
#[cfg(target_os = "linux")]
fn the_host_is_named_when_it_is_the_one_out_of_memory() {
    let stderr = on_device(&[("CUDA_SIM_MEMORY", "1099511627776")], || {
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut 0, 1 << 40));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAllocAsync(&mut 0, 1 << 40, null_mut()));
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut 0, 1 << 41));
        assert_eq!(free_bytes(), 1 << 40);
    });
    assert_eq!(stderr.matches("error: the host is out of memory").count(), 2, "{stderr}");
}

#[test]
fn a_copy_may_touch_its_source_but_not_overlap_it() {
    let stderr = on_device(&[ALL], || {
        let words = zeroed(8);
        ok!(cuMemcpyDtoD_v2(words + 16, words, 16));
        fails!(CUDA_ERROR_INVALID_VALUE, cuMemcpyDtoD_v2(words, words + 15, 16));
    });
    assert_has(&stderr, &["copy between overlapping ranges", "16 bytes", "15 apart"]);
}
