//! The route to a real driver, tried on a stand-in `libcuda.so.1`.
//!
//! A process selects once and reads its library path at start, so each case runs in a child.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::{null_mut, without_provenance_mut as handle};
use std::sync::LazyLock;
use std::{env, fs, thread};

use cust::{CudaFlags, device::Device, error::CudaError, sys};
#[cfg(feature = "sim")]
use driver_loader::Fallback;
use driver_loader::{Backend, Choice, Failure, select, take_last_failure};

/// Makes a folder whose `libcuda.so.1` is written by `make`.
fn folder(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in").join(name);
    fs::create_dir_all(&folder).unwrap();
    // Renamed into place, since other test processes may be using the folder.
    let partial = folder.join(format!("partial{}", std::process::id()));
    make(&partial);
    fs::rename(partial, folder.join("libcuda.so.1")).unwrap();
    folder
}

fn build(output: &Path, extra: &[&std::ffi::OsStr]) {
    let status = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=cdylib", "-O", "-Cpanic=abort", "-o"])
        .arg(output)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/loader/stand_in.rs"))
        .args(extra)
        .status();
    assert!(status.unwrap().success());
}

static WORKING: LazyLock<PathBuf> = LazyLock::new(|| folder("working", |file| build(file, &[])));

/// Runs `body` in a child, once for each set of variables, and returns the last one's stderr.
fn in_child(library: impl Fn() -> PathBuf, runs: &[&[(&str, &str)]], body: fn()) -> String {
    if env::var_os("STAND_IN_CHILD").is_some() {
        body();
        std::process::exit(42);
    }
    let mut stderr = String::new();
    for variables in runs {
        let output = Command::new(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact", "--nocapture"])
            .env("STAND_IN_CHILD", "1")
            .env("LD_LIBRARY_PATH", library())
            .env_remove("GPU_BACKEND")
            .env_remove("CUDA_SIM_DEVICES")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(42), "with {variables:?}: {stderr}");
    }
    stderr
}

fn on_stand_in(runs: &[&[(&str, &str)]], body: fn()) -> String {
    in_child(|| WORKING.clone(), runs, body)
}

#[track_caller]
fn refused(choice: Choice, words: &str) {
    let text = select(choice).unwrap_err().to_string();
    assert!(text.contains(words), "{text}");
}

#[test]
fn calls_are_forwarded_with_all_their_arguments() {
    let stderr = on_stand_in(&[&[("GPU_BACKEND", "cuda")], &[]], || {
        cust::init(CudaFlags::empty()).unwrap();
        assert_eq!(Device::num_devices(), Ok(7));
        let mut seen = [0_usize; 10];
        let out = seen.as_mut_ptr().cast();
        // SAFETY: the stand-in only writes ten words through its last argument.
        unsafe { sys::cuLaunchKernel(handle(1), 2, 3, 4, 5, 6, 7, 8, handle(9), handle(10), out) };
        assert_eq!(seen, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
        assert_eq!(select(Choice::Auto).unwrap().backend, Backend::Cuda);
        refused(Choice::Sim, "already uses the `cuda` back end");
    });
    assert_eq!(stderr, "");
}

#[test]
fn every_code_reaches_cust_as_one_that_it_knows() {
    on_stand_in(&[&[]], || {
        // SAFETY: the stand-in returns the flags and touches nothing.
        let answer = |code| unsafe { sys::cuEventCreate(null_mut(), code) as u32 };
        for (code, folded) in [(2, 2), (803, 803), (46, 999), (916, 999), (u32::MAX, 999)] {
            assert_eq!(answer(code), folded);
            assert_eq!(thread::spawn(take_last_failure).join().unwrap(), None);
            assert_eq!(take_last_failure(), Some(Failure { call: "cuEventCreate", code }));
        }
        assert_eq!((answer(0), take_last_failure()), (0, None));
    });
}

#[test]
fn a_missing_symbol_fails_only_its_own_call() {
    on_stand_in(&[&[]], || {
        assert!(Device::get_device(0).is_err());
        assert_eq!(take_last_failure(), Some(Failure { call: "cuDeviceGet", code: 36 }));
        assert_eq!(Device::num_devices(), Ok(7));
        assert_eq!(CudaError::OutOfMemory.to_string(), "\"out of memory\"");
    });
}

#[cfg(feature = "sim")]
#[test]
fn auto_passes_over_the_link_stub() {
    on_stand_in(&[&[("STAND_IN_INIT", "34")], &[("STAND_IN_INIT", "-1")]], || {
        refused(Choice::Cuda, "`stubs` folder");
        let selection = select(Choice::Auto).unwrap();
        assert_eq!((selection.backend, selection.fallback), (Backend::Sim, Some(Fallback::Stub)));
        refused(Choice::Cuda, "already uses the `sim` back end");
    });
}

#[cfg(feature = "sim")]
#[test]
fn auto_passes_over_a_driver_with_no_device_and_says_so() {
    let stderr = on_stand_in(&[&[("STAND_IN_INIT", "100")], &[("STAND_IN_DEVICES", "0")]], || {
        cust::init(CudaFlags::empty()).unwrap();
        assert_eq!(select(Choice::Auto).unwrap().fallback, Some(Fallback::NoDevice));
    });
    assert_eq!(stderr, "note: running on the simulated device: the NVIDIA driver sees no device\n");
}

#[test]
fn cuda_never_falls_back_even_if_its_error_is_ignored() {
    on_stand_in(&[&[("STAND_IN_INIT", "100")]], || {
        refused(Choice::Cuda, "sees no device");
        assert_eq!(cust::init(CudaFlags::empty()), Err(CudaError::NoDevice));
    });
}

#[test]
fn a_driver_that_fails_to_start_is_an_error() {
    let stderr = on_stand_in(&[&[("STAND_IN_INIT", "803")]], || {
        assert!(cust::init(CudaFlags::empty()).is_err());
        assert_eq!(take_last_failure().unwrap().code, 803);
        refused(Choice::Auto, "cuInit returned CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)");
    });
    assert!(stderr.contains("help: reboot"), "{stderr}");
}

#[test]
fn a_driver_that_cannot_count_its_devices_is_an_error() {
    on_stand_in(&[&[("STAND_IN_COUNT", "4242")]], || {
        refused(Choice::Auto, "cuDeviceGetCount returned an unknown code (4242)");
        assert_eq!(cust::init(CudaFlags::empty()), Err(CudaError::UnknownError));
    });
}

#[test]
fn a_library_that_is_no_driver_is_an_error() {
    let library = || folder("no-init", |file| build(file, &["--cfg=no_init".as_ref()]));
    in_child(library, &[&[]], || refused(Choice::Auto, "has no `cuInit`"));
}

/// A system's own driver cannot be hidden, so this holds the loader to whatever the machine has.
#[cfg(feature = "sim")]
#[test]
fn auto_says_that_there_is_no_driver_exactly_when_there_is_none() {
    in_child(PathBuf::new, &[&[]], || {
        // SAFETY: a library of this name is the CUDA driver.
        let opens = |name| unsafe { libloading::Library::new(name) }.is_ok();
        let fallback = select(Choice::Auto).ok().and_then(|selection| selection.fallback);
        let installed = opens("libcuda.so.1") || opens("libcuda.so");
        assert_eq!(fallback == Some(Fallback::NoLibrary), !installed);
    });
}

#[cfg(feature = "sim")]
#[test]
fn threads_that_start_together_select_once() {
    let stderr = on_stand_in(&[&[("STAND_IN_INIT", "34")]], || {
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| cust::init(CudaFlags::empty()).unwrap());
            }
        });
        assert_eq!(Device::num_devices(), Ok(1));
    });
    assert_eq!(stderr.matches("note: running on the simulated device").count(), 1, "{stderr}");
}

#[cfg(feature = "sim")]
#[test]
fn a_bad_setting_matters_only_on_the_simulator() {
    on_stand_in(&[&[("CUDA_SIM_SEED", "x")]], || {
        refused(Choice::Sim, "CUDA_SIM_SEED must be a whole number");
        assert_eq!(select(Choice::Auto).unwrap().backend, Backend::Cuda);
    });
}

#[cfg(not(feature = "sim"))]
#[test]
fn without_the_simulator_no_gpu_is_an_error() {
    on_stand_in(&[&[("STAND_IN_INIT", "100")]], || {
        refused(Choice::Auto, "sees no device");
        refused(Choice::Sim, "built without the simulator");
    });
}

#[test]
fn a_library_that_is_not_one_is_an_error() {
    let library = || folder("garbage", |file| fs::write(file, "not a library").unwrap());
    in_child(library, &[&[]], || refused(Choice::Auto, "installed but cannot be loaded"));
}

#[test]
fn a_library_whose_dependency_is_missing_is_an_error() {
    let library = || {
        folder("orphan", |file| {
            let gone = file.with_extension("gone");
            fs::copy(WORKING.join("libcuda.so.1"), &gone).unwrap();
            let mut needs = std::ffi::OsString::from("-Clink-arg=");
            needs.push(&gone);
            build(file, &["-Clink-arg=-Wl,--no-as-needed".as_ref(), &needs]);
            fs::remove_file(gone).unwrap();
        })
    };
    in_child(library, &[&[]], || refused(Choice::Auto, ".gone: cannot open"));
}

#[cfg(feature = "sim")]
#[test]
fn sim_does_not_open_a_broken_driver() {
    let stderr = on_stand_in(&[&[("STAND_IN_INIT", "999"), ("GPU_BACKEND", "sim")]], || {
        cust::init(CudaFlags::empty()).unwrap();
        assert_eq!(select(Choice::Sim).unwrap().fallback, None);
    });
    assert_eq!(stderr, "");
}

#[test]
fn an_unknown_back_end_is_named() {
    let stderr = on_stand_in(&[&[("GPU_BACKEND", "gpu")]], || {
        assert_eq!(cust::init(CudaFlags::empty()), Err(CudaError::InvalidValue));
    });
    assert_eq!(stderr, "error: GPU_BACKEND must be `auto`, `cuda` or `sim`, not \"gpu\"\n");
}
