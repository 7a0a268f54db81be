use crate::{Folder, assert_has, assert_reads, bits, decode, like, refusal, write};

pub fn with_header(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let len = (header.len() as u32).to_le_bytes();
    let len = &len[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, header.as_bytes(), data].concat()
}

pub fn file(version: u8, descr: &str, fortran: bool, dims: &[usize], data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let dims: String = dims.iter().map(|dim| format!("{dim}, ")).collect();
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({dims}), }}\n");
    with_header(version, &header, data)
}

#[test]
fn every_type_is_read_in_either_byte_order_and_every_version() {
    macro_rules! extremes {
        ($descr:literal, $type:ty) => {{
            let values = [<$type>::MIN, 1 as $type, <$type>::MAX];
            let nearest = values.map(|v| (v as f32).clamp(f32::MIN, f32::MAX));
            ($descr, values.map(<$type>::to_le_bytes).concat(), nearest)
        }};
    }
    let halves = [0xfbff_u16, 1, 0x7c00].map(u16::to_le_bytes).concat();
    let cases = [
        ("b1", vec![0, 1, 255], [0.0, 1.0, 1.0]),
        ("f2", halves, [-65504.0, 1.0 / 16_777_216.0, f32::INFINITY]),
        extremes!("u1", u8),
        extremes!("u2", u16),
        extremes!("u4", u32),
        extremes!("u8", u64),
        extremes!("i1", i8),
        extremes!("i2", i16),
        extremes!("i4", i32),
        extremes!("i8", i64),
        extremes!("f4", f32),
        extremes!("f8", f64),
    ];
    for (descr, little, expected) in cases {
        let big = little.chunks(little.len() / 3).flat_map(|v| v.iter().rev()).copied().collect();
        for (order, data) in [('<', little), ('>', big)] {
            for version in 1..=3 {
                let file = file(version, &format!("{order}{descr}"), false, &[3], &data);
                let values = decode("a.npy", &file).unwrap().values;
                assert_eq!(bits(&values), bits(&expected), "{order}{descr}, version {version}");
            }
        }
    }
}

#[test]
fn fortran_order_is_read_in_c_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let rank = rng.usize(0..5);
        let dims: Vec<usize> = (0..rank).map(|_| rng.usize(0..80 / (rank * rank))).collect();
        let (len, size) = (dims.iter().product(), 1 << rng.usize(0..4));
        let values: Vec<u64> = (0..len).map(|_| rng.u64(..256)).collect();
        let mut data = vec![0; len * size];
        for (c_index, value) in values.iter().enumerate() {
            let (mut rest, mut at) = (c_index, 0);
            for dim in dims.iter().rev() {
                (at, rest) = (at * dim + rest % dim, rest / dim);
            }
            data[at * size..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        let array = decode("a.npy", &file(1, &format!("<u{size}"), true, &dims, &data)).unwrap();
        assert_eq!(array.dims, dims);
        assert!(array.values.iter().map(|&v| v as u64).eq(values), "{dims:?}");
    }
}

#[test]
fn headers_from_other_writers_are_read() {
    let usual = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2), }";
    for header in [
        usual.replace("(1, 2)", "(1L, 2L)"),
        r#"{"shape":(1,2),"fortran_order":False,"descr":"<u1"}"#.to_owned(),
        format!("{usual}{}\n", " ".repeat(100_000)),
    ] {
        assert_reads(&with_header(2, &header, &[7, 9]), &[1, 2], &[7, 9]);
    }
}

#[test]
fn a_damaged_header_is_refused() {
    let usual = "{'descr': '<u2', 'fortran_order': False, 'shape': (12,), }";
    for (good, bad) in [("12", "1 2"), ("12", "-12"), ("False", "0"), ("<", "?"), ("}", "")] {
        let file = with_header(1, &usual.replace(good, bad), &[0; 24]);
        assert_has(&refusal("a.npy", &file), "its header");
    }
}

#[test]
fn the_size_must_match_the_header() {
    let short = refusal("a.npy", &file(1, "<f4", false, &[2, 3], &[0; 23]));
    assert_has(&short, "truncated");
    assert_has(&short, "shape 2×3 of f32 takes 24 bytes, and 23 follow");
    assert_has(&refusal("a.npy", &file(1, "<f4", false, &[2, 3], &[0; 28])), "and 28 follow");

    let two = [1, 2].map(|value| file(1, "|u1", false, &[], &[value])).concat();
    assert_has(&refusal("a.npy", &two), "several arrays");
}

#[test]
fn what_is_not_real_numbers_is_refused_by_name() {
    let kinds = [("<c8", "complex"), ("|O", "objects"), ("<U3", "text"), ("<M8[s]", "dates")];
    for (descr, name) in kinds {
        assert_has(&refusal("a.npy", &file(1, descr, false, &[0], &[])), name);
    }
    let records = "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (0,)}";
    assert_has(&refusal("a.npy", &with_header(1, records, &[])), "records");
    assert_has(&refusal("a.npy", &with_header(1, &"(".repeat(60_000), &[])), "records");
    assert_has(&refusal("a.npy", &file(4, "<f4", false, &[0], &[])), "version 4.0");
}

#[test]
fn output_has_the_header_that_numpy_writes() {
    let folder = Folder::new();
    for (dims, tuple) in [(&[][..], "()"), (&[1], "(1,)"), (&[1, 1], "(1, 1)")] {
        write(&folder.path("out.npy"), &like(dims, "|u1"), &[1.5]).unwrap();
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {tuple}, }}");
        let expected = with_header(1, &format!("{header:117}\n"), &1.5_f32.to_le_bytes());
        assert_eq!(std::fs::read(folder.path("out.npy")).unwrap(), expected);
    }
}
