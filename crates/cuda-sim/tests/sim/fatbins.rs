//! Fatbins, as NVIDIA's own tools write them.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::support::*;

/// A fatbin of [`PTX`]. Each image is `kind=ptx` or `kind=elf` for an architecture, and its kernel
/// adds the number of that architecture.
fn fatbin(mode: &str, images: &[(&str, u32)]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let run = |tool: &str, arguments: &[String]| {
        let tool = Path::new(&env::var_os("CUDA_BIN").expect("CUDA_BIN is set")).join(tool);
        let status = Command::new(tool).args(arguments).current_dir(&folder).status();
        assert!(status.unwrap().success());
    };
    let mut arguments = vec!["--create=out".to_owned(), format!("--compress-mode={mode}")];
    for (kind, arch) in images {
        let text = PTX.to_str().unwrap().replace("7.0", "8.0").replace("75", &arch.to_string());
        let source = format!("{arch}.ptx");
        fs::write(folder.path().join(&source), text.replace("%r1, 1;", &format!("%r1, {arch};")))
            .unwrap();
        if *kind == "elf" {
            run("ptxas", &[format!("-arch=sm_{arch}"), source, format!("-o={arch}.elf")]);
        }
        arguments.push(format!("--image3=kind={kind},sm={arch},file={arch}.{kind}"));
    }
    run("fatbinary", &arguments);
    fs::read(folder.path().join("out")).unwrap()
}

/// What the kernel of an image adds.
fn added(image: *const c_void) -> u32 {
    let (module, word) = (ok!(cuModuleLoadFatBinary(_, image)), zeroed(1));
    Next(ok!(cuModuleGetFunction(_, module, c"next".as_ptr()))).launch(word, word, 1, null_mut());
    read(word, 1)[0]
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn the_latest_ptx_that_the_device_can_run_is_loaded_however_it_is_compressed() {
    on_device(&[("CUDA_SIM_ARCH", "86")], || {
        let images = [("elf", 86), ("ptx", 75), ("ptx", 90), ("ptx", 80)];
        let fatbins = ["none", "speed", "size"].map(|mode| fatbin(mode, &images));
        assert!(fatbins[0].len() > fatbins[1].len() && fatbins[1].len() > fatbins[2].len());
        for image in fatbins {
            assert_eq!(added(image.as_ptr().cast()), 80);
            let wrapper = [1 << 32 | 0x4662_43b1, image.as_ptr() as u64, 0];
            assert_eq!(added(wrapper.as_ptr().cast()), 80);
        }
    });
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn one_without_usable_ptx_is_refused() {
    let stderr = on_device(&[("CUDA_SIM_ARCH", "86")], || {
        for (image, code) in
            [(("elf", 86), CUDA_ERROR_NOT_SUPPORTED), (("ptx", 90), CUDA_ERROR_NO_BINARY_FOR_GPU)]
        {
            let image = fatbin("none", &[image]);
            fails!(code, cuModuleLoadData(&mut null_mut(), image.as_ptr().cast()));
        }
    });
    assert_has(&stderr, &["a fatbin with no PTX", "-gencode arch=compute_75,code=compute_75"]);
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn damage_is_an_error_of_that_load_alone() {
    on_device(&[], || {
        let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
        for whole in ["speed", "size"].map(|mode| fatbin(mode, &[("ptx", 75)])) {
            for _ in 0..500 {
                let mut image = whole.clone();
                // The outer header says how much memory there is, which only a file can dispute.
                image[rng.usize(16..whole.len())] = rng.u8(..);
                let code = unsafe { cuModuleLoadData(&mut null_mut(), image.as_ptr().cast()) };
                refused += u32::from(code == CUDA_ERROR_INVALID_IMAGE);
                ok!(cuCtxSynchronize());
            }
        }
        assert!(refused > 50, "{refused}");
    });
}
