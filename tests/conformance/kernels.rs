//! Modules, launches, and calls after a fault.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is one call with valid arguments")]

use std::ffi::CString;

use crate::driver::*;

const ONE: [u32; 3] = [1; 3];

/// Loads [`PTX`] with one change.
fn load_with(old: &str, new: &str) -> u32 {
    let text = CString::new(PTX.to_str().unwrap().replace(old, new)).unwrap();
    unsafe { cuModuleLoadData(&mut null_mut(), text.as_ptr().cast()) }
}

fn shaped(grid: [u32; 3], block: [u32; 3], shared: u32) -> u32 {
    launch(kernel(c"store"), grid, block, shared, buffer())
}

/// Runs a kernel that stores through `to`, and gives the status of the wait.
fn store(to: u64) -> u32 {
    must(launch(kernel(c"store"), ONE, ONE, 0, to));
    unsafe { cuCtxSynchronize() }
}

/// Calls a function with a 2000-byte frame through a pointer, with a stack of `size` bytes.
fn deep_call(size: usize) -> u32 {
    let functions = ".func deep(.param .b64 at) {
            .local .b8 frame[2000];
            .reg .b64 %at, %frame;
            ld.param.b64 %at, [at];
            mov.u64 %frame, frame;
            cvta.local.u64 %frame, %frame;
            st.global.u64 [%at], %frame;
            st.volatile.u8 [%frame], 1;
            ret;
        }
        .func shallow(.param .b64 at) { ret; }
        .visible .global .u64 table[2] = { deep, shallow };";
    let call = "{
        .reg .b64 %callee;
        .param .b64 at;
        ld.global.u64 %callee, [table];
        st.param.b64 [at], %to;
        shape: .callprototype _ (.param .b64 _);
        call %callee, (at), shape;
    }";
    must(unsafe { cuCtxSetLimit(0, size) });
    must(launch(kernel_with(functions, call), ONE, ONE, 0, buffer()));
    unsafe { cuCtxSynchronize() }
}

cases! {
    Assumed "loading a null image" => "INVALID_VALUE" { cuModuleLoadData(&mut null_mut(), null()) }
    Assumed "loading an empty image" => "INVALID_IMAGE" { cuModuleLoadData(&mut null_mut(), c"".as_ptr().cast()) }
    Documented "loading a missing file" => "FILE_NOT_FOUND" { cuModuleLoad(&mut null_mut(), c"missing.ptx".as_ptr()) }
    Documented "PTX with an unknown instruction" => "INVALID_PTX" { load_with("trap", "tarp") }
    Documented "PTX with an undeclared register" => "INVALID_PTX" { load_with("[%to]", "[%from]") }
    Documented "PTX from a later release" => "UNSUPPORTED_PTX_VERSION" { load_with("7.0", "99.0") }
    Assumed "PTX for a later GPU" => "INVALID_PTX" { load_with("sm_75", "sm_990") }
    Documented "a missing kernel and a missing variable" => "NOT_FOUND NOT_FOUND" {
        let name = c"missing".as_ptr();
        [cuModuleGetFunction(&mut null_mut(), module(), name), cuModuleGetGlobal_v2(&mut 0, &mut 0, module(), name)]
    }
    Documented "a variable's address and size both into null" => "INVALID_VALUE" {
        cuModuleGetGlobal_v2(null_mut(), null_mut(), module(), c"counter".as_ptr())
    }
    Assumed "unloading a null module" => "INVALID_HANDLE" { cuModuleUnload(null_mut()) }

    Assumed "launching a null kernel" => "INVALID_HANDLE" { launch(null_mut(), ONE, ONE, 0, 0) }
    Assumed "launching a kernel of an unloaded module" => "INVALID_HANDLE" {
        taint();
        let module = module();
        let kernel = made!(cuModuleGetFunction(module, c"store".as_ptr()));
        must(cuModuleUnload(module));
        launch(kernel, ONE, ONE, 0, buffer())
    }
    Assumed "launching another context's kernel" => "INVALID_HANDLE" {
        let kernel = kernel(c"store");
        other_context();
        launch(kernel, ONE, ONE, 0, buffer())
    }
    Assumed "a launch with no arguments" => "INVALID_VALUE" {
        cuLaunchKernel(kernel(c"store"), 1, 1, 1, 1, 1, 1, 0, null_mut(), null_mut(), null_mut())
    }
    Assumed "an empty grid, an empty block, and then waiting" => "INVALID_VALUE INVALID_VALUE SUCCESS" {
        [shaped([0, 1, 1], ONE, 0), shaped(ONE, [1, 0, 1], 0), cuCtxSynchronize()]
    }
    Assumed "blocks of 32 by 32 and of 32 by 33" => "SUCCESS INVALID_VALUE" {
        [32, 33].map(|y| shaped(ONE, [32, y, 1], 0))
    }
    Assumed "blocks 64 and 65 deep" => "SUCCESS INVALID_VALUE" { [64, 65].map(|z| shaped(ONE, [1, 1, z], 0)) }
    Assumed "a grid 65,536 high" => "INVALID_VALUE" { shaped([1, 65_536, 1], ONE, 0) }
    Assumed "48 KiB of shared memory, and a byte more" => "SUCCESS INVALID_VALUE" {
        [0, 1].map(|more| shaped(ONE, ONE, (48 << 10) + more))
    }
    Documented "a cooperative grid that just fits, and one block more" => "SUCCESS COOPERATIVE_LAUNCH_TOO_LARGE" {
        let (kernel, mut to) = (kernel(c"store"), buffer());
        let each = made!(cuOccupancyMaxActiveBlocksPerMultiprocessor(kernel, 256, 0));
        let most = (each * made!(cuDeviceGetAttribute(16, 0))) as u32;
        let arguments = &mut (&raw mut to).cast();
        [most, most + 1].map(|blocks| cuLaunchCooperativeKernel(kernel, blocks, 1, 1, 256, 1, 1, 0, null_mut(), arguments))
    }
    Documented "opting in to 1 MiB of shared memory" => "INVALID_VALUE" {
        cuFuncSetAttribute(kernel(c"store"), 8, 1 << 20)
    }

    Documented "a 2000-byte frame behind a function pointer, with a stack of 4096" => "SUCCESS" { deep_call(4096) }
    Stricter "a 2000-byte frame behind a function pointer, with a stack of 1024" => "HARDWARE_STACK_ERROR" { deep_call(1024) }
    Documented "resizing the heap and printf's buffer after a kernel that uses the heap" => "INVALID_VALUE SUCCESS" {
        let malloc = ".extern .func (.param .b64 out) malloc(.param .b64 size);";
        let call = "{ .reg .b64 %got; .param .b64 size; .param .b64 out; st.param.b64 [size], 4;
            call (out), malloc, (size); ld.param.b64 %got, [out]; st.global.u64 [%to], %got; }";
        let kernel = kernel_with(malloc, call);
        must(cuCtxSetLimit(2, 12 << 20));
        must(launch(kernel, ONE, ONE, 0, buffer()));
        [cuCtxSetLimit(2, 16 << 20), cuCtxSetLimit(1, 2 << 20)]
    }

    Documented "a store to device and to pinned memory" => "SUCCESS SUCCESS" { [buffer(), pinned() as u64].map(store) }
    Documented "a store through null" => "ILLEGAL_ADDRESS" { store(0) }
    Documented "a misaligned store" => "MISALIGNED_ADDRESS" { store(buffer() + 1) }
    Stricter "a store just past the end, which a GPU may miss" => "ILLEGAL_ADDRESS" { store(buffer() + 1024) }
    Stricter "a store to ordinary memory, which some GPUs reach" => "ILLEGAL_ADDRESS" { store(pageable() as u64) }
    Assumed "a trap: the launch, and the wait" => "SUCCESS LAUNCH_FAILED" {
        [launch(kernel(c"stop"), ONE, ONE, 0, 0), cuCtxSynchronize()]
    }
    Documented "after a fault: a second wait, a copy and a launch" => "ILLEGAL_ADDRESS ILLEGAL_ADDRESS ILLEGAL_ADDRESS" {
        let (kernel, buffer) = (kernel(c"store"), buffer());
        store(0);
        [cuCtxSynchronize(), cuMemcpyHtoD_v2(buffer, pageable(), 4), launch(kernel, ONE, ONE, 0, buffer)]
    }
    Assumed "after a fault: an allocation and a free" => "ILLEGAL_ADDRESS ILLEGAL_ADDRESS" {
        let buffer = buffer();
        store(0);
        [cuMemAlloc_v2(&mut 0, 4), cuMemFree_v2(buffer)]
    }
    Assumed "after a fault: destroying a stream and an event" => "ILLEGAL_ADDRESS ILLEGAL_ADDRESS" {
        let (stream, event) = (stream(), event());
        store(0);
        [cuStreamDestroy_v2(stream), cuEventDestroy_v2(event)]
    }
    Assumed "after a fault: a device attribute and the current context" => "SUCCESS SUCCESS" {
        store(0);
        [cuDeviceGetAttribute(&mut 0, 1, 0), cuCtxGetCurrent(&mut null_mut())]
    }
    Assumed "after a fault: destroying the context, and making another" => "SUCCESS ILLEGAL_ADDRESS" {
        taint();
        store(0);
        [cuCtxDestroy_v2(made!(cuCtxGetCurrent())), cuCtxCreate_v2(&mut null_mut(), 0, 0)]
    }
}
