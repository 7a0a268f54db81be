//! Every type is read and written exactly, or refused.

use std::fs;

use array_files::{Cause, Precision, Sink, Source};

use crate::{Folder, assert_has, decode_as, like, npy, values};

#[test]
fn the_precision_holds_both_inputs() {
    use Precision::{F32, F64, I64, U64};
    let open = |kind: &str| match kind.starts_with('<') {
        true => like(&[1], kind),
        false => crate::open("a.csv", kind.as_bytes()).unwrap(),
    };
    for (a, b, expected) in [
        ("<b1", "<u1", F32),
        ("<i2", "<f2", F32),
        ("<u2", "<f4", F32),
        ("<f4", "<f8", F64),
        ("<u4", "<u1", F64),
        ("<i4", "<f4", F64),
        ("1", "<f4", F64),
        ("4503599627370495", "4503599627370495", F64),
        ("<i8", "<u4", I64),
        ("<u8", "<i1", I64),
        ("<u8", "<u2", U64),
        ("<i8", "7", I64),
        ("<u8", "7", U64),
        ("<u8", "-7", I64),
        ("9007199254740992", "1", I64),
        ("18446744073709551615", "0", U64),
        ("<i8", "<f2", F64),
        ("<i8", "0.5", F64),
    ] {
        let (a, b) = (open(a), open(b));
        let found = [Precision::of(&[&a, &b]), Precision::of(&[&b, &a])];
        assert_eq!(found, [expected; 2], "{a:?}, {b:?}");
    }
}

#[test]
fn a_read_that_would_change_a_value_fails_unless_it_may_round() {
    let folder = Folder::new();
    let data = [0.5, 0.1, 1e300, f64::NAN].map(f64::to_le_bytes).concat();
    let path = folder.file("a.npy", &npy::file(1, "<f8", false, &[4], &data));
    let (mut source, mut values) = (Source::open(&path, None).unwrap(), [0.0; 4]);
    source.read(&mut values[..1]).unwrap();
    let error = source.read(&mut values[1..]).unwrap_err();
    assert!(matches!(error.cause(), Cause::Inexact(_)));
    assert_has(&error.to_string(), "element 1 is 0.1, which f32 cannot hold; read the file in a");

    let mut source = Source::open(&path, None).unwrap().rounding();
    source.read(&mut values).unwrap();
    assert_eq!((&values[..3], values[3].is_nan()), (&[0.5, 0.1, f32::MAX][..], true));
    assert_has(&source.notices()[0], "a.npy: 1 of 4 values were clamped to fit f32");
    assert_has(&source.notices()[1], "a.npy: 1 of 4 values were rounded to fit f32");
}

#[test]
fn long_integers_are_floats_only_where_that_is_exact() {
    let signed = |value: i64| npy::file(1, ">i8", false, &[1], &value.to_be_bytes());
    let unsigned = |value: u64| npy::file(1, "<u8", false, &[1], &value.to_le_bytes());
    for value in [i64::MIN, (1 << 53) + 2, -(1 << 53)] {
        assert_eq!(decode_as::<f64>("a.npy", &signed(value)).unwrap(), [value as f64]);
    }
    for file in [signed(i64::MAX), signed(-(1 << 53) - 1), unsigned(u64::MAX)] {
        assert_has(&decode_as::<f64>("a.npy", &file).unwrap_err().to_string(), "f64 cannot hold");
    }
    assert!(decode_as::<i64>("a.npy", &unsigned(1 << 63)).is_err());
    assert!(decode_as::<u64>("a.npy", &signed(-1)).is_err());
}

/// Each integer type's name and range.
const INTEGERS: [(&str, i128, i128); 8] = [
    ("u8", 0, u8::MAX as i128),
    ("u16be", 0, u16::MAX as i128),
    ("u32", 0, u32::MAX as i128),
    ("u64", 0, u64::MAX as i128),
    ("i8", i8::MIN as i128, i8::MAX as i128),
    ("i16", i16::MIN as i128, i16::MAX as i128),
    ("i32be", i32::MIN as i128, i32::MAX as i128),
    ("i64", i64::MIN as i128, i64::MAX as i128),
];

#[test]
fn a_value_is_written_exactly_or_refused_or_clamped_on_request() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(8));
    let like = like(&[1, 1], "<f8");
    for _ in 0..1000 {
        let (dtype, least, most) = rng.choice(INTEGERS).unwrap();
        let near = rng.choice([least, most, 0, most / 3]).unwrap() as f64;
        let step = rng.choice([0.0, 0.0, 1.0, 0.5, 0.25, 4096.0, f64::INFINITY, f64::NAN]).unwrap();
        let value = near + if rng.bool() { step } else { -step };
        let nearest = (value.round_ties_even() as i128).clamp(least, most);
        let fits = value.fract() == 0.0 && value as i128 == nearest;

        let (name, clamping) = (rng.choice(["a.npy", "a.tif", "a.bin"]).unwrap(), rng.bool());
        let (path, dtype) = (folder.path(name), Some(dtype.parse().unwrap()));
        let case = format!("{value} as {dtype:?} in {name}");
        let sink = Sink::create_as(&path, &[&like], dtype).unwrap();
        let mut sink = if clamping { sink.clamping() } else { sink };
        match sink.write_as(&[value]) {
            Err(error) => {
                assert!(matches!(error.cause(), Cause::DoesNotFit(_)), "{case}");
                assert!(!fits && !clamping, "{case}");
                assert!(sink.finish().is_err() && folder.names().is_empty(), "{case}");
            }
            Ok(()) => {
                assert!((fits || clamping) && sink.finish().unwrap().is_empty() == fits, "{case}");
                let source = Source::open_as(&path, None, dtype).unwrap();
                let found: i128 = match least {
                    0 => values::<u64>(source).unwrap()[0].into(),
                    _ => values::<i64>(source).unwrap()[0].into(),
                };
                assert_eq!(found, nearest, "{case}");
                fs::remove_file(path).unwrap();
            }
        }
    }
}

#[test]
fn a_header_has_the_inputs_type_and_a_raw_file_has_its_names() {
    let (folder, like) = (Folder::new(), like(&[1, 1], "<f8"));
    let save = |name: &str, dtype: Option<&str>, value: f64| {
        let dtype = dtype.map(|it| it.parse().unwrap());
        let mut sink = Sink::create_as(&folder.path(name), &[&like], dtype)?;
        sink.write_as(&[value])?;
        sink.finish().map(|_| fs::read(folder.path(name)).unwrap())
    };
    for name in ["a.npy", "a.tif", "a.F64"] {
        assert_eq!(decode_as::<f64>(name, &save(name, None, 0.1).unwrap()).unwrap(), [0.1]);
    }
    assert_eq!(save("a.bin", None, 0.5).unwrap(), 0.5_f32.to_le_bytes());
    assert_eq!(save("a.bin", Some("f64be"), 0.1).unwrap(), 0.1_f64.to_be_bytes());
    assert_eq!(save("a.bin", Some("f16"), -2.0).unwrap(), [0, 0xc0]);
    for (name, dtype, why) in [
        ("a.bin", None, "0.1, which raw f32 cannot hold; .npy, .tiff and raw files of f64 can"),
        ("a.npy", Some("f16"), "0.1, which f16 cannot hold"),
        ("a.f32", Some("f64"), "its name says f32, not f64"),
        ("a.png", Some("i16"), "a PNG stores u8 or u16, not i16"),
    ] {
        assert_has(&save(name, dtype, 0.1).unwrap_err().to_string(), why);
    }
}
