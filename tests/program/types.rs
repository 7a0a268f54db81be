//! `host add` and `host pipeline` compute in a type that holds their inputs, or fail.

use std::fs;

use array_files::{Precision, Source, Value};
use fastrand::Rng;

use crate::support::{Folder, Test, assert_has};

/// Saves `values` as one row.
fn save<T: Value>(folder: &Folder, name: &str, dtype: &str, values: &[T]) -> Test {
    folder.save(name, &format!("1x{}", values.len()), dtype, values)
}

/// A file's values, which it must store in a type of `T`'s precision.
fn load<T: Value>(folder: &Folder, name: &str) -> anyhow::Result<Vec<T>> {
    let mut source = Source::open(&folder.path(name), None)?;
    assert_eq!(Precision::of(&[&source]), T::PRECISION, "{name}");
    let mut values = host::workloads::zeros(source.shape().len())?;
    source.read_as(&mut values)?;
    Ok(values)
}

#[test]
fn any_two_integer_types_add_exactly() -> Test {
    let unsigned = [("u8", 8_u32), ("u16", 16), ("u32", 32), ("u64", 62)];
    let types = [unsigned, [("i8", 7), ("i16", 15), ("i32", 31), ("i64", 62)]].concat();
    let (folder, mut rng) = (Folder::new(), Rng::with_seed(10));
    for _ in 0..24 {
        let mut input = |stem: &str| {
            let (dtype, bits) = types[rng.usize(..types.len())];
            let least = if dtype.starts_with('i') { -(1 << bits) } else { 0 };
            let values: Vec<i64> = (0..600).map(|_| rng.i64(least..1 << bits)).collect();
            let name = format!("{stem}.{}", if rng.bool() { "npy" } else { "tif" });
            save(&folder, &name, dtype, &values).map(|()| (name, dtype, bits, values))
        };
        let ((a, a_type, a_bits, left), (b, b_type, b_bits, right)) = (input("a")?, input("b")?);
        let out = if rng.bool() { "c.npy" } else { "c.tif" };
        let kernel = if rng.bool() { "tuned" } else { "textbook" };
        folder.run(&format!("add {a} {b} -o {out} --kernel {kernel} --verify")).passed();

        let unsigned = a_type.starts_with('u') && b_type.starts_with('u');
        let found: Vec<i64> = match a_bits.max(b_bits) {
            ..=16 => load::<f32>(&folder, out)?.into_iter().map(|x| x as i64).collect(),
            17..=32 => load::<f64>(&folder, out)?.into_iter().map(|x| x as i64).collect(),
            _ if unsigned => load::<u64>(&folder, out)?.into_iter().map(|x| x as i64).collect(),
            _ => load(&folder, out)?,
        };
        let sums = left.iter().zip(&right).map(|(a, b)| a + b);
        assert!(sums.eq(found), "{a_type} + {b_type} to {out} by the {kernel} kernel");
    }
    Ok(())
}

#[test]
fn text_adds_in_f64_and_its_long_integers_exactly() -> Test {
    let folder = Folder::new();
    folder.write("small.csv", "16777217 1");
    folder.write("tenths.csv", "0.1 0.2");
    folder.write("long.csv", "9007199254740992 -9007199254740995");
    folder.run("add small.csv tenths.csv -o c.npy").passed();
    assert_eq!(load::<f64>(&folder, "c.npy")?, [16_777_217.1, 1.2]);
    folder.run("add small.csv long.csv -o c.npy").passed();
    assert_eq!(load::<i64>(&folder, "c.npy")?, [(1 << 53) + 16_777_217, -(1 << 53) - 2]);
    Ok(())
}

#[test]
fn long_integers_are_exact_or_an_error() -> Test {
    let folder = Folder::new();
    save(&folder, "top.npy", "i64", &[0, i64::MAX])?;
    save(&folder, "round.npy", "i64", &[3, 1_i64 << 60])?;
    save(&folder, "huge.npy", "u64", &[0, 1_u64 << 63])?;
    save(&folder, "one.npy", "i8", &[1.0, 1.0])?;
    save(&folder, "half.npy", "f32", &[0.5, 0.5])?;
    save(&folder, "fits.npy", "f64", &[0.1, 256.0])?;
    folder.run("add round.npy fits.npy -o c.npy").passed();
    for (args, why) in [
        ("top.npy one.npy", "element 1 is 9223372036854775807 + 1, which i64 cannot hold"),
        ("huge.npy huge.npy --clamp", "which u64 cannot hold"),
        ("huge.npy one.npy", "huge.npy: element 1 is 9223372036854775808, which i64 cannot"),
        ("half.npy top.npy", "top.npy: element 1 is 9223372036854775807, which f64 cannot"),
        ("round.npy half.npy", "+ 0.5, which f64 cannot hold exactly"),
    ] {
        folder.run(&format!("add {args} -o c.npy")).failed(1, &[why, "save them as f64"]);
        assert_eq!(load::<f64>(&folder, "c.npy")?, [3.1, ((1_u64 << 60) + 256) as f64]);
    }
    Ok(())
}

#[test]
fn a_sum_that_a_png_cannot_hold_needs_clamp() -> Test {
    let folder = Folder::new();
    for (dtype, value, clamped, how) in [
        ("u8", 200.0, 255.0, "clamped"),
        ("u16", 40_000.0, 65535.0, "clamped"),
        ("i8", -1.0, 0.0, "clamped"),
        ("f32", f64::INFINITY, 65535.0, "clamped"),
        ("f32", f64::NAN, 0.0, "NaN"),
        ("f32", 1.25, 2.0, "rounded"),
        ("f64", 1.0 + f64::EPSILON, 2.0, "rounded"),
        ("i64", 1e15, 65535.0, "clamped"),
    ] {
        save(&folder, "a.npy", dtype, &[1.0, value])?;
        folder.write("c.png", "old");
        let parts = ["cannot write c.png: element 1 is", "--clamp", ".npy", ".tiff"];
        folder.run("add a.npy a.npy -o c.png").failed(1, &parts);
        assert_eq!(folder.list(), ["a.npy", "c.png"]);
        assert_eq!(fs::read(folder.path("c.png"))?, b"old");

        let run = folder.run("add a.npy a.npy -o c.png --clamp").passed();
        assert_has(&run.stderr, &[&format!("note: c.png: 1 of 2 values were {how}")]);
        assert_eq!(load::<f32>(&folder, "c.png")?, [2.0, clamped], "{value} of {dtype}");
    }
    save(&folder, "a.png", "u8", &[1.0, 200.0])?;
    folder.run("add a.png a.png -o c.png --out-dtype u16").passed();
    assert_eq!(load::<f32>(&folder, "c.png")?, [2.0, 400.0]);
    Ok(())
}

#[test]
fn raw_output_is_f32_unless_another_type_is_asked_for() -> Test {
    let folder = Folder::new();
    folder.write("a.csv", "0.25 0.1");
    for out in ["c.bin", "c.f32", "-"] {
        let parts = ["element 1 is 0.2, which raw f32 cannot hold", "--clamp", "--out-dtype"];
        assert_eq!(folder.run(&format!("add a.csv a.csv -o {out}")).failed(1, &parts).stdout, "");
        assert_eq!(folder.list(), ["a.csv"]);
    }
    folder.run("add a.csv a.csv -o c.bin --clamp").passed();
    assert_eq!(folder.read_raw("c.bin"), [0.5, 0.2]);
    let piped = folder.command("add a.csv a.csv -o - --out-dtype f64").output()?;
    assert_eq!(piped.stdout, [0.5, 0.2].map(f64::to_le_bytes).concat());
    Ok(())
}

#[test]
fn the_pipeline_tells_apart_what_f32_would_not() -> Test {
    let folder = Folder::new();
    let ramp = |from: i64| (from..from + 101).collect::<Vec<i64>>();
    save(&folder, "i32.npy", "i32", &ramp(1 << 30))?;
    save(&folder, "f64.tif", "f64", &ramp(1 << 50))?;
    save(&folder, "i64.npy", "i64", &ramp(i64::MIN))?;
    save(&folder, "u64.npy", "u64", &(u64::MAX - 100..=u64::MAX).collect::<Vec<_>>())?;
    let text = |from| ramp(from).iter().map(|x| format!("{x}\n")).collect::<String>();
    folder.write("long.csv", text(1 << 60));
    folder.write("near.csv", "0 1 0.30000000001 0.3");
    for mode in ["naive", "resident", "fused"] {
        for name in folder.list() {
            let args = format!("pipeline {name} --mode {mode} --threshold 0.3 --verify --json");
            let expected = if name == "near.csv" { 2 } else { 70 };
            assert_eq!(folder.run(&args).passed().json()["result"], expected, "{args}");
        }
    }
    save(&folder, "wide.npy", "i64", &[0, i64::MAX])?;
    folder.run("pipeline wide.npy").failed(1, &["element 1", "f64 cannot hold"]);
    Ok(())
}

#[test]
fn an_image_in_which_0_is_white_is_never_taken_for_grey_levels() -> Test {
    let folder = Folder::new();
    folder.write("ink.pbm", "P1 3 1 100");
    folder.write("grey.pgm", "P2 3 1 1 1 0 0");
    folder.run("add ink.pbm grey.pgm -o c.npy").failed(1, &["0 is white", "convert both"]);
    folder.run("add ink.pbm ink.pbm -o c.png --clamp").failed(1, &["0 is white", "write .npy"]);
    folder.run("add ink.pbm ink.pbm -o c.npy").passed();
    assert_eq!(load::<f32>(&folder, "c.npy")?, [2.0, 0.0, 0.0]);
    assert_eq!(folder.run("pipeline ink.pbm --json").passed().json()["result"], 2);
    Ok(())
}
