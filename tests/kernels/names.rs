//! A launch runs the function that the Rust names, with the constants that it names, or fails.

#![forbid(unsafe_code)]

use fixture_kernels::names::*;
use gpu::{Result, launch};

use crate::fixture::{Gpu, assert_refused, ptx};

const ROOT: &str = "// .crate fixture_kernels root";

/// The module as another kernel crate would have it, which depends on this series of the fixtures.
fn as_dependency(series: &str) -> String {
    ptx("names").replace(ROOT, &format!("// .crate fixture_kernels {series}"))
}

fn steps(gpu: &Gpu) -> Result<Vec<u32>> {
    let mut y = gpu.device.alloc(2)?;
    launch!(gpu.stream, ones::step(y.slice_mut(..1)?))?;
    launch!(gpu.stream, größe::step(y.slice_mut(1..)?))?;
    Ok(gpu.get(&y))
}

#[test]
fn kernels_and_constants_of_one_name_are_kept_apart() -> Result<()> {
    let gpu = Gpu::with("names");
    assert_eq!(steps(&gpu)?, [1, 10]);
    gpu.device.write_constant(&größe::GAIN, &7)?;
    gpu.device.load(ptx("names"))?;
    assert_eq!(steps(&gpu)?, [1, 70]);

    let launched = launch!(gpu.stream, unmarked::step(&mut gpu.put(&[0])));
    assert_refused(launched, "no kernel `step` of `fixture_kernels::names::unmarked`");
    let other = Gpu::with("safe").device.write_constant(&ones::GAIN, &2);
    assert_refused(other, "no constant `fixture_kernels::names::ones::GAIN`");
    Ok(())
}

#[test]
fn a_constant_is_set_in_every_module_whenever_that_is_loaded() -> Result<()> {
    // In the first module, one of the kernels goes by another name.
    let gpu = Gpu::loading(&ptx("names").replace("names::ones::step", "names::ones::spare"));
    gpu.device.write_constant(&ones::GAIN, &5)?;
    gpu.device.load(&as_dependency("0.1"))?;
    assert_eq!(steps(&gpu)?, [5, 10]);
    gpu.device.write_constant(&ones::GAIN, &6)?;
    gpu.device.write_constant(&größe::GAIN, &3)?;
    assert_eq!(steps(&gpu)?, [6, 30]);
    Ok(())
}

#[test]
fn modules_that_could_disagree_are_not_loaded_together() -> Result<()> {
    let another_build = "loaded already, from another build of a crate `fixture_kernels`";
    assert_refused(Gpu::with("names").device.load(&format!("{}\n", ptx("names"))), another_build);
    let gpu = Gpu::loading(&as_dependency("0.1"));
    assert_refused(gpu.device.load(&as_dependency("0.2")), another_build);
    assert_eq!(steps(&gpu)?, [1, 10]);

    let with_statics = ptx("memory").replace(ROOT, "");
    assert_refused(Gpu::with("memory").device.load(&with_statics), "would change its own copy");
    Ok(())
}

#[test]
fn of_several_copies_the_most_exact_one_runs() -> Result<()> {
    // This copy shows that it has run, by multiplying.
    let relaxed = |series: &str, options: &str| {
        let ptx = as_dependency(series).replace("div.rn.f32", "mul.rn.f32");
        format!("{ptx}// .relaxed divide {options}\n")
    };
    let gpu = Gpu::loading(&relaxed("0.1", "fast_div"));
    let quotient = || {
        let mut y = gpu.put(&[2.0]);
        launch!(gpu.stream, divide(&gpu.put(&[6.0]), &mut y)).map(|()| gpu.get(&y)[0])
    };
    assert_eq!(quotient()?, 12.0);
    gpu.device.load(&relaxed("0.1", "ftz"))?;
    assert_refused(quotient(), r#"the float options [["fast_div"], ["ftz"]]"#);
    gpu.device.load(ptx("names"))?;
    assert_eq!(quotient()?, 3.0);
    Ok(())
}

#[test]
fn generic_arguments_may_be_any_tokens() -> Result<()> {
    let gpu = Gpu::with("names");
    let mut y = gpu.put(&[0; 4]);
    macro_rules! through {
        ($type:ty, $number:literal, $block:expr) => {
            launch!(gpu.stream, size_plus::<$type, $number>(y.slice_mut(..1)?))?;
            launch!(gpu.stream, size_plus::<u8, { $block }>(y.slice_mut(1..2)?), threads = 1)?;
        };
    }
    through!(u8, 3, 1 + 2);
    launch!(gpu.stream, size_plus::<(u32, Option<[u16; 1]>), -2>(y.slice_mut(2..)?),)?;
    assert_eq!(gpu.get(&y), [4, 4, 6, 6]);
    Ok(())
}
