//! Two devices, with peer access and without.

use crate::support::*;

const TWO: (&str, &str) = ("CUDA_SIM_DEVICES", "2");
const LINKED: (&str, &str) = ("CUDA_SIM_PEER_ACCESS", "1");

/// The context of device 0, a word of zero in it, and the context of device 1, which is current.
fn two_devices() -> (CUcontext, CUdeviceptr, CUcontext) {
    (ok!(cuCtxGetCurrent(_)), zeroed(1), ok!(cuCtxCreate_v2(_, 0, 1)))
}

#[test]
fn access_goes_one_way_and_lasts_until_it_is_disabled() {
    let stderr = on_device(&[ALL, TWO, LINKED], || {
        let (first, theirs, second) = two_devices();
        assert_eq!([0, 1].map(|peer| ok!(cuDeviceCanAccessPeer(_, 1, peer))), [1, 0]);
        assert_eq!(ok!(cuDeviceGetP2PAttribute(_, 2, 1, 0)), 1);
        fails!(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(first));
        ok!(cuCtxEnablePeerAccess(first, 0));
        fails!(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(first, 0));
        let next = Next::load();
        next.launch(theirs, theirs, 1, null_mut());
        assert_eq!(read(theirs, 1), [1]);

        ok!(cuCtxPushCurrent_v2(first));
        fails!(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(second));
        ok!(cuCtxPopCurrent_v2(null_mut()));
        ok!(cuCtxDisablePeerAccess(first));
        next.launch(theirs, theirs, 1, null_mut());
        fails!(CUDA_ERROR_ILLEGAL_ADDRESS, cuCtxSynchronize());
    });
    assert_has(&stderr, &["another device's memory", "on device 1", "`cuCtxEnablePeerAccess`"]);
}

#[test]
fn a_pool_needs_access_of_its_own() {
    let stderr = on_device(&[ALL, TWO, LINKED], || {
        let (pool, pooled) =
            (ok!(cuDeviceGetMemPool(_, 0)), ok!(cuMemAllocAsync(_, 4, null_mut())));
        let (first, theirs, _) = two_devices();
        ok!(cuCtxEnablePeerAccess(first, 0));
        for (flags, code) in [(3, CUDA_SUCCESS), (0, CUDA_ERROR_ILLEGAL_ADDRESS)] {
            ok!(cuMemPoolSetAccess(pool, [1_i32, 1, flags].as_ptr().cast(), 1));
            let mut location = CUmemLocation { kind: 1, id: 1 };
            assert_eq!(ok!(cuMemPoolGetAccess(_, pool, &mut location)), flags);
            Next::load().launch(pooled, theirs, 1, null_mut());
            fails!(code, cuCtxSynchronize());
        }
    });
    assert_has(&stderr, &["another device's memory", "`cuMemPoolSetAccess`"]);
}

#[test]
fn without_access_copies_events_and_pinned_memory_still_cross() {
    let run = || {
        let (word, upstream) = (Pinned::new(), stream());
        let (first, theirs, second) = two_devices();
        assert_eq!(ok!(cuDeviceCanAccessPeer(_, 1, 0)), 0);
        fails!(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess(first, 0));
        let (ours, downstream) = (zeroed(1), stream());
        ok!(cuCtxPushCurrent_v2(first));
        ok!(cuMemsetD32Async(theirs, 7, 1, upstream));
        let filled = record(upstream);
        ok!(cuCtxPopCurrent_v2(null_mut()));
        ok!(cuStreamWaitEvent(downstream, filled, 0));
        ok!(cuMemcpyPeerAsync(ours, second, theirs, first, 4, downstream));
        Next::load().launch(word.address(), ours, 1, downstream);
        ok!(cuStreamSynchronize(downstream));
        assert_eq!(word.get(), 8);
    };
    for seed in ["0", "1", "2"] {
        assert_eq!(on_device(&[ALL, TWO, ("CUDA_SIM_SEED", seed)], run), "");
    }
}
