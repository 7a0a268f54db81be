//! The `CUDA_SIM_*` variables.

use crate::support::*;

#[test]
fn a_bad_value_is_named_with_what_is_allowed() {
    for (name, value, allowed) in [
        ("CUDA_SIM_CHECKS", "ALL!", "`bounds` or `all`"),
        ("CUDA_SIM_HOST_LINES", "no", "from 0 to 1"),
        ("CUDA_SIM_SEED", "-1", "a whole number from 0"),
        ("CUDA_SIM_MEMORY", "1G", "a whole number from 1 to 1099511627776"),
        ("CUDA_SIM_MEMORY", "0", "a whole number from 1"),
        ("CUDA_SIM_DEVICES", "65", "from 0 to 64"),
        ("CUDA_SIM_ARCH", "sm_76", "75, 80"),
        ("CUDA_SIM_DRIVER_VERSION", "12.4", "from 9000"),
        ("CUDA_SIM_CONCURRENT_MANAGED", "no", "from 0 to 1"),
        ("CUDA_SIM_PEER_ACCESS", "2", "from 0 to 1"),
        ("CUDA_SIM_MEMORY_POOLS", "2", "from 0 to 1"),
        ("CUDA_SIM_JIT", "off", "`missing` or `disabled`"),
        ("CUDA_SIM_MAX_STEPS", "1e9", "a whole number"),
        ("CUDA_SIM_FAIL_CALL", "0", "from 1"),
        ("CUDA_SIM_PROFILE", "no/such/folder/profile", "cannot write"),
        ("CUDA_SIM_SAMPLE", "0", "`auto` or from 1"),
        ("CUDA_SIM_MULTIPROCESSORS", "0", "from 1 to 1024"),
        ("CUDA_SIM_TRAP", "inf", "`nan`"),
        ("CUDA_SIM_CALL_LOG", "no/such/folder/log", "cannot write"),
    ] {
        let stderr = alone(&[(name, value)], || fails!(CUDA_ERROR_INVALID_VALUE, cuInit(0)));
        assert_has(&stderr, &[name, value, allowed]);
    }
}

#[test]
fn the_device_is_what_they_say_and_an_empty_one_is_unset() {
    let settings = [
        ("CUDA_SIM_MEMORY", "12345"),
        ("CUDA_SIM_DEVICES", "3"),
        ("CUDA_SIM_ARCH", "sm_86"),
        ("CUDA_SIM_MULTIPROCESSORS", "40"),
        ("CUDA_SIM_SEED", ""),
    ];
    on_device(&settings, || {
        assert_eq!((ok!(cuDeviceGetCount(_)), ok!(cuDeviceTotalMem_v2(_, 2))), (3, 12_345));
        assert_eq!([75, 76, 16].map(|part| ok!(cuDeviceGetAttribute(_, part, 2))), [8, 6, 40]);
    });
}

#[test]
fn a_sample_needs_a_profile() {
    let stderr = alone(&[("CUDA_SIM_SAMPLE", "8")], || fails!(CUDA_ERROR_INVALID_VALUE, cuInit(0)));
    assert_has(&stderr, &["set CUDA_SIM_PROFILE too"]);
}

#[test]
fn a_device_may_have_no_pools() {
    on_device(&[("CUDA_SIM_MEMORY_POOLS", "0")], || {
        assert_eq!(ok!(cuDeviceGetAttribute(_, 115, 0)), 0);
        fails!(CUDA_ERROR_NOT_SUPPORTED, cuDeviceGetDefaultMemPool(&mut null_mut(), 0));
        fails!(CUDA_ERROR_NOT_SUPPORTED, cuMemAllocAsync(&mut 0, 4, null_mut()));
    });
}

#[test]
fn a_debug_build_makes_all_checks_unless_told_otherwise() {
    for (value, all) in [("", cfg!(debug_assertions)), ("bounds", false), ("all", true)] {
        let stderr = on_device(&[("CUDA_SIM_CHECKS", value)], || {
            let start = ok!(cuMemAlloc_v2(_, 8));
            // SAFETY: both ranges are inside the allocation.
            unsafe { cuMemcpyDtoD_v2(start, start + 1, 4) };
        });
        assert_eq!(stderr.contains("overlap"), all, "{stderr}");
    }
}

#[test]
fn no_devices_is_a_driver_without_a_gpu() {
    alone(&[("CUDA_SIM_DEVICES", "0")], || fails!(CUDA_ERROR_NO_DEVICE, cuInit(0)));
}

#[test]
fn one_call_can_be_failed_and_all_are_logged() {
    // The child makes a file of its own here, which nothing would delete.
    let log = std::env::var_os("CUDA_SIM_FAIL_CALL").is_none().then(tempfile::NamedTempFile::new);
    let path = log.as_ref().map_or("", |log| log.as_ref().unwrap().path().to_str().unwrap());
    on_device(&[("CUDA_SIM_FAIL_CALL", "3"), ("CUDA_SIM_CALL_LOG", path)], || {
        fails!(CUDA_ERROR_OUT_OF_MEMORY, cuMemAlloc_v2(&mut 0, 4));
        ok!(cuMemAlloc_v2(&mut 0, 4));
    });
    let expected = "cuInit 0\ncuCtxCreate_v2 0\ncuMemAlloc_v2 2\ncuMemAlloc_v2 0\n";
    assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
}
