//! Runs the gallery as a user would, under all of the simulator's checks.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use array_files::Source;

const PROGRAMS: [&str; 12] = [
    "add",
    "sort",
    "algorithms",
    "nbody",
    "blur",
    "histogram",
    "softmax",
    "monte-carlo",
    "matmul",
    "gemm",
    "heat",
    "cg",
];

/// What `bench/algorithms.cu` times.
fn algorithms() -> impl Iterator<Item = &'static str> {
    let calls = include_str!("../../bench/algorithms.cu").split("measure(\"").skip(1);
    calls.map(|rest| rest.split_once('"').unwrap().0)
}

/// What the program printed. If it failed, its error follows that. `args` is split at spaces.
fn gallery(folder: &Path, seed: u32, args: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gallery"));
    command.current_dir(folder).args(args.split(' '));
    if args.contains("--size") {
        command.env("CUDA_SIM_PROFILE", folder.join("profile.json"));
    }
    command.env("CUDA_SIM_CHECKS", "all").env("CUDA_SIM_SEED", seed.to_string());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let said = text(output.stdout);
    if output.status.success() { Ok(said) } else { Err(said + &text(output.stderr)) }
}

fn image(path: &Path) -> (Vec<usize>, Vec<f32>) {
    let mut source = Source::open(path, None).unwrap();
    let mut values = vec![0.0; source.shape().len()];
    source.read(&mut values).unwrap();
    (source.shape().dims().to_vec(), values)
}

#[test]
fn each_program_matches_the_cpu_on_several_seeds_and_writes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..3 {
        for name in PROGRAMS {
            let said = gallery(folder.path(), seed, name).unwrap();
            assert!(said.contains("the CPU's."), "{name}: {said}");
        }
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_picture_is_written_where_it_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    for (name, dims) in [("nbody", [512, 512, 3]), ("blur", [203, 301, 3])] {
        gallery(folder.path(), 0, &format!("{name} -o out.png")).unwrap();
        let (found, values) = image(&folder.path().join("out.png"));
        assert_eq!(found, dims);
        assert!(values.iter().any(|&v| v > 200.0) && values.iter().any(|&v| v < 50.0), "{name}");
    }
}

/// The geometric average has a closed form, 5.64 here, and the arithmetic one is about 0.22 above it.
#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn the_option_has_its_known_price() {
    let said = gallery(tempfile::tempdir().unwrap().path(), 0, "monte-carlo --fused").unwrap();
    let price = said.split("price is ").nth(1).unwrap().split(' ').next().unwrap();
    assert!((price.parse::<f64>().unwrap() - 5.86).abs() < 0.2, "{said}");
}

#[test]
fn a_blurred_point_keeps_its_light_and_spreads_evenly() {
    let folder = tempfile::tempdir().unwrap();
    let mut pixels = [0; 31 * 41];
    pixels[15 * 41 + 20] = 200;
    let mut encoder =
        png::Encoder::new(fs::File::create(folder.path().join("in.png")).unwrap(), 41, 31);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();

    gallery(folder.path(), 0, "blur in.png").unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    gallery(folder.path(), 0, "blur in.png -o out.npy").unwrap();
    let (dims, values) = image(&folder.path().join("out.npy"));
    assert_eq!(dims, [31, 41]);
    assert!((values.iter().sum::<f32>() - 200.0).abs() < 0.01);
    // Four pixels are one standard deviation.
    for neighbour in [15 * 41 + 24, 11 * 41 + 20] {
        assert!((values[neighbour] / values[15 * 41 + 20] - (-0.5_f32).exp()).abs() < 1e-5);
    }

    // A PNG would lose nearly all of these fractions.
    let error = gallery(folder.path(), 0, "blur out.npy -o again.png").unwrap_err();
    assert!(error.contains("which a PNG cannot hold"), "{error}");
    assert!(!folder.path().join("again.png").exists());
}

#[test]
fn bad_input_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let error = |args| gallery(folder.path(), 0, args).unwrap_err();
    fs::write(folder.path().join("line.f32"), [0; 40]).unwrap();
    assert!(error("blur line.f32").contains("its shape, 10, is not an image's"));
    assert!(error("blur absent.png").contains("absent.png"));
}

#[test]
fn the_librarys_products_are_right_on_odd_sizes_with_no_bank_conflict() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, size) in (0..).zip(["1 1 1", "129 33 7", "17 136 264"]) {
        let args = format!("matmul --size {size}");
        assert!(gallery(folder.path(), seed, &args).unwrap().contains("tensor cores: the"));
    }
    let profile = fs::read_to_string(folder.path().join("profile.json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&profile).unwrap();
    for kernel in profile["kernels"].as_array().unwrap() {
        let instructions = kernel["shapes"][0]["instructions"].as_array().unwrap();
        let shared = Vec::from_iter(instructions.iter().filter_map(|it| it.get("shared")));
        let is_free = shared.iter().all(|it| it["wavefronts"] == it["least_wavefronts"]);
        assert!(!shared.is_empty() && is_free, "{}", kernel["name"]);
    }
}

#[test]
fn the_batched_product_is_right_on_any_size_with_no_bank_conflict() {
    let folder = tempfile::tempdir().unwrap();
    for (seed, size) in (0..).zip(["0 3 3 3", "2 0 3 3", "2 3 0 5", "1 1 1 1", "2 65 17 129"]) {
        assert!(
            gallery(folder.path(), seed, &format!("gemm --size {size}")).unwrap().contains("match")
        );
    }
    let profile = fs::read_to_string(folder.path().join("profile.json")).unwrap();
    let profile: serde_json::Value = serde_json::from_str(&profile).unwrap();
    let instructions = profile["kernels"][0]["shapes"][0]["instructions"].as_array().unwrap();
    let shared = Vec::from_iter(instructions.iter().filter_map(|it| it.get("shared")));
    assert!(
        !shared.is_empty() && shared.iter().all(|it| it["wavefronts"] == it["least_wavefronts"])
    );
}

#[test]
#[ignore = "needs the CUDA tools: run `cargo xtask test`"]
fn the_profile_advises_the_plain_product_and_leaves_the_others_alone() {
    let (folder, gpu) = (tempfile::tempdir().unwrap(), predict::Gpu::named("a100").unwrap());
    for arguments in ["matmul --size 1024 256 1024", "gemm --size 4 1024 256 1024", "softmax"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gallery"));
        command.args(arguments.split(' ')).arg("--full-size");
        let output =
            chores::profile::profiled(&mut command, &gpu, "6", folder.path()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success() && said.contains("results are void"), "{said}");
    }
    let (profile, bin) =
        (chores::profile::read(folder.path()).unwrap(), chores::setup::cuda_bin().unwrap());
    let mut kernels = predict::Prediction::new(&profile, gpu, &bin).unwrap().kernels;
    // This size is too small for the library's kernels.
    kernels.retain(|kernel| !kernel.rust_name.starts_with("gpu_algorithm_kernels"));
    let advice = kernels
        .iter()
        .flat_map(|kernel| kernel.advice.iter().map(|it| (&*kernel.rust_name, it.problem)));
    assert_eq!(Vec::from_iter(advice), [("gallery_kernels::matmul::matmul", "repeated loads")]);
    assert_eq!(kernels.len(), 4);
}

#[test]
fn predicted_times_stand_beside_the_work_that_they_are_for() {
    let folder = tempfile::tempdir().unwrap();
    let lines =
        "h100 reduce_tiles_1 1e-3\nh100 count_digits 2e-3\nh100 sort_pass 4e-3\nt4 sort_pass 1\n";
    fs::write(folder.path().join("times"), lines).unwrap();
    let said = gallery(folder.path(), 0, "sort --time --predicted times").unwrap();
    for (name, time) in [("reduce", "1.000ms"), ("sort", "6.000ms")] {
        let line = said.lines().find(|line| line.starts_with(name)).unwrap();
        assert!(line.contains(&format!("predicted    {time}")), "{said}");
    }
}

#[test]
#[ignore = "needs nvcc: run `cargo xtask test`"]
fn the_baselines_pass_the_same_checks_and_a_wrong_one_stops_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let (dir, main) = (folder.path(), include_str!("../kernels/twins.cu"));
    fs::write(dir.join("twins.cu"), main).unwrap();
    let mut nvcc = Command::new(Path::new(&env::var_os("CUDA_BIN").unwrap()).join("nvcc"));
    nvcc.current_dir(dir).args(["-O3", "-ptx", "-arch=sm_80", "-fmad=true", "twins.cu"]);
    assert!(nvcc.status().unwrap().success());
    fs::copy(dir.join("twins.ptx"), dir.join("twins-fused.ptx")).unwrap();
    let times = r#""kind": "kernel", "array_bytes": 4, "min_ms": 1, "median_ms": 2, "max_ms": 3"#;
    let peers = algorithms().map(|name| format!("{{\"name\": \"{name}\", {times}}}\n"));
    fs::write(dir.join("peers"), String::from_iter(peers)).unwrap();
    let time = |args: &str| gallery(dir, 0, &format!("{args} --time --twins . --peers peers"));
    let both = |name| time(name).unwrap() + &time(&format!("{name} --fused")).unwrap();
    let said = PROGRAMS.map(both).concat();
    let kernels = main.split("__global__ void ").skip(1).map(|it| it.split('(').next().unwrap());
    let count = |said: &str, name: &str, mark: &str| {
        said.lines().filter(|line| line.starts_with(name) && line.contains(mark)).count()
    };
    // The kernels of conjugate gradients are timed together.
    let steps = ["spmv", "dot", "total", "advance", "turn"];
    for name in kernels.filter(|it| !steps.contains(it)).chain(["cg"]) {
        assert_eq!(count(&said, name, "  C++ "), 2, "{name} in: {said}");
    }
    let timed = algorithms().map(|name| count(&said, &format!("{name} "), "CUB    2.000ms"));
    assert_eq!(Vec::from_iter(timed), [2; 14], "{said}");

    // The first of a program's two kernels gives wrong values, and another program faults.
    let mut ptx = fs::read_to_string(dir.join("twins.ptx")).unwrap();
    for (name, right, wrong) in
        [("blur_rows", "0f00000000", "0f3F800000"), ("monte_carlo", "ret;", "trap;")]
    {
        let (before, rest) = ptx.split_at(ptx.find(&format!(".entry {name}(")).unwrap());
        let (kernel, after) = rest.split_at(rest.find("\n}\n").unwrap());
        ptx = [before, &kernel.replace(right, wrong), after].concat();
    }
    fs::write(dir.join("twins.ptx"), ptx).unwrap();
    let said = time("blur").unwrap_err();
    assert!(said.contains("error: these failed:\n  blur_rows, in C++: element"), "{said}");
    assert_eq!(["blur_rows", "blur_columns"].map(|name| count(&said, name, "  C++ ")), [0, 1]);
    let said = time("monte-carlo").unwrap_err();
    assert!(said.contains("the program, in C++: "), "{said}");
    assert_eq!(count(&said, "monte_carlo", "s"), 1, "{said}");
}

#[test]
fn options_that_cannot_all_hold_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (args, cause) in [
        ("matmul --size 2 2 2 --size 3 3 3", "cannot be used multiple times"),
        ("gemm --size 1 2 2 2 --size 1 3 3 3", "cannot be used multiple times"),
        ("gpt2 --model . --tokens 1 --time", "takes no --model"),
    ] {
        let said = gallery(folder.path(), 0, args).unwrap_err();
        assert!(said.contains(cause), "{args}: {said}");
    }
}

#[test]
fn a_reader_that_has_left_causes_no_panic() {
    for args in [&["add"][..], &["add", "--time"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gallery"));
        let said = command.args(args).stdout(writer).output().unwrap().stderr;
        assert!(!String::from_utf8_lossy(&said).contains("panicked"), "{args:?}");
    }
}
