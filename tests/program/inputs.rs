//! What the commands make of their inputs, and say about them.

use std::fs::File;

use crate::support::{Folder, Test, assert_has};

#[test]
fn a_pixel_counts_once_and_without_its_alpha() -> Test {
    let folder = Folder::new();
    let pixel =
        |i| if i % 100 == 0 { [250.0, 250.0, 250.0, 255.0] } else { [9.0, 9.0, 9.0, 255.0] };
    let values: Vec<f32> = (0..10_000).flat_map(pixel).collect();
    for (name, dtype) in [("a.png", "u8"), ("a.tif", "f32")] {
        folder.save(name, "100x100x4", dtype, &values)?;
        let run = folder.run(&format!("pipeline {name} --shape 10x10 --verify")).passed();
        assert_has(&run.stdout, &["100 of 10000 pixels"]);
        assert_has(&run.stderr, &["--shape is ignored"]);
    }
    Ok(())
}

#[test]
fn an_option_is_called_ignored_if_and_only_if_it_is() {
    let folder = Folder::new();
    let run = folder.run("pipeline --shape 4x4 --dtype f64").passed();
    assert_has(&run.stderr, &["--dtype is ignored"]);
    folder.write("a.csv", "1.5,2\n3,4");
    let said = folder.run("add a.csv a.csv -o sum.npy --shape 4x1").stderr;
    assert!(said.contains("--shape says") && !said.contains("ignored"), "{said}");
}

#[test]
fn a_pixel_on_the_threshold_is_not_above_it() {
    let folder = Folder::new();
    folder.write("ramp.raw", (0..=255).collect::<Vec<u8>>());
    let command = "pipeline ramp.raw --dtype u8 --threshold 0.8 --repeat 3 --verify";
    assert_has(&folder.run(command).passed().stdout, &["51 of 256 pixels", "Launches: 3"]);
    let run = folder.run(&format!("{command} --json")).passed();
    assert_eq!((&run.json()["result"], &run.json()["threshold"]), (&51.into(), &0.8.into()));
}

#[test]
fn a_raw_file_is_f32_unless_dtype_says_otherwise() {
    let folder = Folder::new();
    folder.write("a.bin", [1.5_f64, -2.0].map(f64::to_le_bytes).concat());
    let run = folder.run("add a.bin a.bin -o c.f32").passed();
    assert_has(&run.stderr, &["a.bin: read as raw little-endian f32", "--dtype"]);
    folder.run("add a.bin a.bin -o c.f32 --dtype f64").passed();
    assert_eq!(folder.read_raw("c.f32"), [3.0, -4.0]);
    folder.run("add a.bin a.bin -o c.f32 --dtype f65").failed(2, &["f16, f32 and f64"]);
}

#[test]
fn a_dash_is_standard_input_or_output() -> Test {
    let folder = Folder::with_raw("a.f32", &[1.0, 2.0, 3.0, 4.0]);
    folder.write("b.csv", "10;20\n30;40\n");
    for (args, input) in [("- b.csv", "a.f32"), ("a.f32 -", "b.csv")] {
        let mut command = folder.command(&format!("add {args} -o - --shape 2x2 --json"));
        let output = command.stdin(File::open(folder.path(input))?).output()?;
        assert_eq!(output.stdout, [11.0_f32, 22.0, 33.0, 44.0].map(f32::to_le_bytes).concat());
        assert_has(&String::from_utf8(output.stderr)?, &["\"shape\":[2,2]"]);
    }
    folder.run("add - - -o c.f32").failed(1, &["only one of the inputs"]);
    folder.run("add a.f32 a.f32 -o - --trace -").failed(1, &["would overwrite"]);
    assert_eq!(folder.list(), ["a.f32", "b.csv"]);
    Ok(())
}
