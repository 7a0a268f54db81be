//! Loading PTX, and refusing all else.

use std::ffi::CStr;

use crate::support::*;

/// The code and the error log of a load, given `room` bytes for the log.
fn load(image: &[u8], room: usize) -> (u32, String) {
    let (image, mut log) = ([image, &[0]].concat(), vec![b'#'; room + 1]);
    let (mut options, mut values) = ([5, 6], [log.as_mut_ptr().cast(), room as *mut c_void]);
    let (options, image) = (options.as_mut_ptr(), image.as_ptr().cast());
    let code =
        unsafe { cuModuleLoadDataEx(&mut null_mut(), image, 2, options, values.as_mut_ptr()) };
    let text = CStr::from_bytes_until_nul(&log).unwrap().to_string_lossy();
    assert_eq!((values[1] as usize, log[room]), (text.len(), b'#'));
    (code, text.into_owned())
}

fn load_with(old: &str, new: &str) -> (u32, String) {
    load(PTX.to_str().unwrap().replace(old, new).as_bytes(), 1000)
}

#[test]
fn the_log_gives_the_line_and_the_cause() {
    let stderr =
        on_device(&[("CUDA_SIM_ARCH", "80"), ("CUDA_SIM_DRIVER_VERSION", "12000")], || {
            assert_eq!(load_with("", ""), (CUDA_SUCCESS, String::new()));
            for (old, new, code, parts) in [
                ("7.0", "8.1", CUDA_ERROR_UNSUPPORTED_PTX_VERSION, ["line 1", "8.1", "8.0"]),
                ("sm_75", "sm_90", CUDA_ERROR_INVALID_PTX, ["line 2", "sm_90", "sm_80"]),
                ("[%rd1]", "[%rd9]", CUDA_ERROR_INVALID_PTX, ["line 14", "%rd9", ""]),
                ("%r1, 1;", "%r1 1;", CUDA_ERROR_INVALID_PTX, ["line 15", "", ""]),
                ("add.u32", "dad.u32", CUDA_ERROR_INVALID_PTX, ["line 15", "dad", ""]),
            ] {
                let (found, log) = load_with(old, new);
                assert_eq!(found, code, "{log}");
                assert_has(&log, &parts);
            }
            assert_eq!(load(b"nonsense", 5), (CUDA_ERROR_INVALID_PTX, "line".to_owned()));
        });
    assert_eq!(stderr, "");
}

#[test]
fn what_is_unsupported_is_refused_by_name() {
    let stderr = on_device(&[], || {
        let cubin = c"\x7fELF\x02\x01\x01".as_ptr().cast();
        fails!(CUDA_ERROR_NOT_SUPPORTED, cuModuleLoadData(&mut null_mut(), cubin));
        fails!(CUDA_ERROR_NOT_SUPPORTED, cuTexObjectDestroy(1));
        ok!(cuCtxSynchronize());
    });
    let refusals = ["a cubin", "`cuTexObjectDestroy`"];
    let refusals = refusals.map(|what| format!("{what} is unsupported by the simulator"));
    assert_has(&stderr, &refusals.each_ref().map(String::as_str));
}

#[test]
fn a_library_has_its_own_variables_in_each_context() {
    let stderr = on_device(&[ALL], || {
        let (image, none) = (PTX.as_ptr().cast(), null_mut());
        let library = ok!(cuLibraryLoadData(_, image, none, null_mut(), 0, none, null_mut(), 0));
        let kernel = ok!(cuLibraryGetKernel(_, library, c"next".as_ptr()));
        for _ in 0..2 {
            ok!(cuCtxCreate_v2(&mut null_mut(), 0, 0));
            let answer = ok!(cuLibraryGetGlobal(_, null_mut(), library, c"answer".as_ptr()));
            Next(kernel.cast()).launch(answer, answer, 1, null_mut());
            assert_eq!(read(answer, 1), [43]);
        }
        ok!(cuLibraryUnload(library));
    });
    assert_eq!(stderr, "");
}

#[test]
fn a_linked_module_lists_its_kernel_which_takes_packed_arguments() {
    on_device(&[], || {
        let (mut link, text) = (null_mut(), PTX.to_bytes());
        ok!(cuLinkCreate_v2(0, null_mut(), null_mut(), &mut link));
        let data = text.as_ptr().cast_mut().cast();
        ok!(cuLinkAddData_v2(link, 1, data, text.len(), null(), 0, null_mut(), null_mut()));
        let mut image = null_mut();
        ok!(cuLinkComplete(link, &mut image, null_mut()));
        let module = ok!(cuModuleLoadData(_, image));
        assert_eq!(ok!(cuModuleGetFunctionCount(_, module)), 1);
        let kernel = ok!(cuModuleEnumerateFunctions(_, 1, module));

        let word = zeroed(1);
        let (packed, size) = ([word, word], 16_usize);
        let mut extra = [1, packed.as_ptr() as usize, 2, &raw const size as usize, 0];
        let extra = extra.as_mut_ptr().cast();
        ok!(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, null_mut(), null_mut(), extra));
        assert_eq!(read(word, 1), [1]);
    });
}

#[test]
fn the_compiler_can_be_missing_or_disabled() {
    for (setting, code) in [
        (("CUDA_SIM_JIT", "missing"), "221"),
        (("CUDA_SIM_JIT", "disabled"), "223"),
        (("CUDA_DISABLE_PTX_JIT", "1"), "223"),
    ] {
        assert_eq!(on_device(&[setting], || eprint!("{}", load_with("", "").0)), code);
    }
}

#[test]
fn a_kernel_is_loaded_at_its_first_use_and_timing_that_is_warned_of() {
    let run = || {
        let module = ok!(cuModuleLoadData(_, PTX.as_ptr().cast()));
        let kernel = ok!(cuModuleEnumerateFunctions(_, 1, module));
        for _ in 0..2 {
            eprintln!("loaded: {}", ok!(cuFuncIsLoaded(_, kernel)));
            let start = record(null_mut());
            ok!(cuModuleGetFunction(&mut null_mut(), module, c"next".as_ptr()));
            let end = record(null_mut());
            ok!(cuEventSynchronize(end));
            ok!(cuEventElapsedTime(&mut 0.0, start, end));
        }
    };
    let lazy = on_device(&[ALL], run);
    assert!(lazy.starts_with("loaded: 0\nwarning: kernel `next` was loaded between"), "{lazy}");
    assert!(lazy.ends_with("loaded: 1\n"), "{lazy}");
    assert_eq!(on_device(&[ALL, ("CUDA_MODULE_LOADING", "EAGER")], run), "loaded: 1\n".repeat(2));
}

#[test]
fn a_private_table_is_refused_in_silence_unless_the_runtime_asks() {
    let stderr = on_device(&[], || {
        fails!(CUDA_ERROR_NOT_SUPPORTED, cuGetExportTable(&mut null(), &CUuuid { bytes: [7; 16] }));
    });
    assert_eq!(stderr, "");
}

#[test]
fn an_unsupported_kernel_fails_at_its_launch_and_its_neighbour_runs() {
    let stderr = on_device(&[], || {
        let textured = ".visible .entry textured() { .reg .b32 %r; .reg .b64 %t;
            tex.1d.v4.u32.s32 {%r, %r, %r, %r}, [%t, {%r}]; ret; }";
        let next = Next::from_text(&(PTX.to_str().unwrap().to_owned() + textured));
        let module = ok!(cuFuncGetModule(_, next.0));
        let kernel = ok!(cuModuleGetFunction(_, module, c"textured".as_ptr()));
        assert_eq!(Next(kernel).try_launch([0; 2], 1, null_mut()), CUDA_ERROR_NOT_SUPPORTED);
        let word = zeroed(1);
        next.launch(word, word, 1, null_mut());
        assert_eq!(read(word, 1), [1]);
    });
    assert_has(&stderr, &["`textured`", "tex", "unsupported by the simulator"]);
}
