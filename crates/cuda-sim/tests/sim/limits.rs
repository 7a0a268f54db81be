//! Registers, and the other resources that a GPU runs out of.

use std::ffi::CString;

use crate::support::*;

const HEADER: &str = ".version 7.0\n.target sm_75\n.address_size 64\n";

fn module(directive: &str, body: &str) -> String {
    format!(
        "{HEADER}.visible .entry next(.param .u64 to, .param .u64 from) {directive} {{ {body} ret; }}"
    )
}

#[test]
fn registers_limit_a_block_and_its_occupancy() {
    let stderr = on_device(&[], || {
        let kernel = Next::from_text(&module(".maxnreg 255", ""));
        assert_eq!([0, 4].map(|which| ok!(cuFuncGetAttribute(_, which, kernel.0))), [256, 255]);
        let fitting = |size| ok!(cuOccupancyMaxActiveBlocksPerMultiprocessor(_, kernel.0, size, 0));
        assert_eq!([64, 256, 257].map(fitting), [4, 1, 0]);
        assert_eq!([256, 257].map(|size| kernel.try_launch([0; 2], size, null_mut())), [0, 701]);
    });
    assert_has(&stderr, &["255 registers", "at most 256 threads"]);
}

#[test]
fn a_blocks_shared_memory_is_rounded_up_to_a_gpus_unit() {
    on_device(&[], || {
        let kernel = Next::from_text(&module("", "")).0;
        // A third of 100 KiB, in units of 128 bytes, less the driver's 1 KiB.
        assert_eq!(ok!(cuOccupancyAvailableDynamicSMemPerBlock(_, kernel, 3, 128)), 33_024);
        let fitting =
            |bytes| ok!(cuOccupancyMaxActiveBlocksPerMultiprocessor(_, kernel, 128, bytes));
        assert_eq!([33_024, 33_025].map(fitting), [3, 2]);
    });
}

#[test]
fn a_primary_contexts_flags_are_its_devices() {
    on_device(&[], || {
        let primary = ok!(cuDevicePrimaryCtxRetain(_, 0));
        ok!(cuCtxSetCurrent(primary));
        ok!(cuCtxSetFlags(4));
        let mut flags = 0;
        ok!(cuDevicePrimaryCtxGetState(0, &mut flags, &mut 0));
        assert_eq!(flags, 4);
    });
}

#[test]
fn parameters_and_static_shared_memory_end_where_the_compiler_ends_them() {
    on_device(&[], || {
        let load = |text: String| unsafe {
            cuModuleLoadData(&mut null_mut(), CString::new(text).unwrap().as_ptr().cast())
        };
        let params = |size| format!("{HEADER}.entry k(.param .b8 all[{size}]) {{ ret; }}");
        assert_eq!([4352, 4353].map(params).map(load), [0, CUDA_ERROR_INVALID_PTX]);
        assert_eq!(load(params(4353).replace("7.0", "8.1")), 0);
        let shared = |size| module("", &format!(".shared .b8 s[{size}]; st.shared.u8 [s], 1;"));
        assert_eq!([49_152, 49_153].map(shared).map(load), [0, CUDA_ERROR_INVALID_PTX]);
    });
}

#[test]
fn a_cooperative_grid_is_as_large_as_the_occupancy_calls_say_and_all_of_it_meets() {
    // Each block's first thread arrives at a counter, and waits for all the others.
    let meet = ".reg .b32 %seen, %all; .reg .b64 %at; .reg .pred %p;
        mov.u32 %seen, %tid.x; setp.ne.u32 %p, %seen, 0; @%p ret;
        ld.param.u64 %at, [to]; mov.u32 %all, %nctaid.x; red.global.add.u32 [%at], 1;
        again: atom.global.add.u32 %seen, [%at], 0; setp.lt.u32 %p, %seen, %all; @%p bra again;";
    let stderr = on_device(&[], || {
        assert_eq!(ok!(cuDeviceGetAttribute(_, 95, 0)), 1);
        let kernel = Next::from_text(&module("", meet)).0;
        for (threads, shared) in [(32, 0), (1024, 0), (64, 40_000)] {
            let (size, bytes) = (threads as i32, shared as usize);
            let each = ok!(cuOccupancyMaxActiveBlocksPerMultiprocessor(_, kernel, size, bytes));
            let (most, mut word) = ((each * ok!(cuDeviceGetAttribute(_, 16, 0))) as u32, zeroed(1));
            let (arguments, stream) = (&mut [(&raw mut word).cast(); 2], null_mut());
            let arguments = arguments.as_mut_ptr();
            ok!(cuLaunchCooperativeKernel(
                kernel, most, 1, 1, threads, 1, 1, shared, stream, arguments
            ));
            assert_eq!(read(word, 1), [most]);
            let attributes = &CUlaunchAttribute { id: 2, value: [1; 8] };
            let (grid, block) = ([most + 1, 1, 1], [threads, 1, 1]);
            let config =
                CUlaunchConfig { grid, block, shared, stream, attributes, attribute_count: 1 };
            fails!(
                CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
                cuLaunchKernelEx(&config, kernel, arguments, null_mut())
            );
        }
    });
    assert_has(&stderr, &["all 193 blocks resident", "at most 192", "24 on each of 8"]);
}
