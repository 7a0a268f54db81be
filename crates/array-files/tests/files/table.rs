use crate::{assert_has, bits, decode, decode_as, refusal};

const ROWS: [[&str; 3]; 2] = [["1.5", "-2", "3e2"], ["+4", ".25", "6"]];

#[test]
fn every_way_of_saving_a_table_reads_the_same() {
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..600 {
        let separator = rng.choice([",", ", ", ";", "\t", " ", "   "]).unwrap();
        let quote = rng.choice(["", "\""]).unwrap();
        let end = rng.choice(["\n", "\r\n", "\r"]).unwrap();
        let [before, after] = [(); 2].map(|()| rng.choice(["", separator]).unwrap());
        let row = |cells: [&str; 3]| {
            let cells = cells.map(|it| format!("{quote}{it}{quote}")).join(separator);
            format!("{before}{cells}{after}")
        };
        let title =
            rng.choice(["Run 7; heights, in µm", "Report 2024", "# 1 2 3", "sep=;"]).unwrap();
        let mut lines = Vec::new();
        for line in [title.into(), row([""; 3]), row(["x", "y1", "höhe"])] {
            lines.extend(rng.bool().then_some(line));
        }
        for (cells, empty) in ROWS.into_iter().zip([String::new(), row([""; 3])]) {
            lines.push(row(cells));
            lines.extend(rng.bool().then_some(empty));
        }
        let text = lines.join(end) + rng.choice(["", end]).unwrap();
        let marked = format!("\u{feff}{text}");
        let bytes = match rng.u8(..5) {
            0 => marked.into_bytes(),
            1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            3 => text.chars().map(|c| c as u8).collect(),
            _ => text.clone().into_bytes(),
        };
        let array = decode("a.csv", &bytes).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(array.dims, [2, 3], "{text:?}");
        assert_eq!(array.values, [1.5, -2.0, 300.0, 4.0, 0.25, 6.0], "{text:?}");
    }
}

#[test]
fn what_is_skipped_or_assumed_gets_a_notice() {
    const NAN: f32 = f32::NAN;
    for (text, dims, values, notice) in [
        ("a,b\n1,2\n3,4", &[2, 2][..], &[1.0, 2.0, 3.0, 4.0][..], "line 1, `a,b`, was skipped"),
        ("Title\n\"\"\na\n1\n2", &[2], &[1.0, 2.0], "line 3, `a`, was skipped"),
        ("\"Open title\n1,2\n\"3\",4", &[2, 2], &[1.0, 2.0, 3.0, 4.0], "line 1, `\"Open title`"),
        ("1.5,2\n,\n3,4", &[3, 2], &[1.5, 2.0, NAN, NAN, 3.0, 4.0], "2 of 6 values are missing"),
        ("Title,,\n,1,2\n,3,4", &[2, 2], &[1.0, 2.0, 3.0, 4.0], "was skipped"),
        ("a,b\n,1\n,2", &[2, 2], &[NAN, 1.0, NAN, 2.0], "2 of 4 values are missing"),
        ("1,,3\nNA,5,", &[2, 3], &[1.0, NAN, 3.0, NAN, 5.0, NAN], "3 of 6 values are missing"),
        ("a\n1\n\"\"\n3", &[3], &[1.0, NAN, 3.0], "1 of 3 values are missing"),
        (",a,b\n0,1,2\n1,3,4", &[2, 2], &[1.0, 2.0, 3.0, 4.0], "row labels"),
        (",0,1\n0,1,2\n1,3,4", &[2, 2], &[1.0, 2.0, 3.0, 4.0], "row labels"),
        ("0,1,2\n3,4,5", &[2, 3], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0], "first row was read as data"),
        ("1,5\n2,25", &[2, 2], &[1.0, 5.0, 2.0, 25.0], "decimal commas"),
    ] {
        let array = decode("table", text.as_bytes()).unwrap();
        assert_eq!((&array.dims[..], bits(&array.values)), (dims, bits(values)), "{text:?}");
        assert_has(&array.notices.concat(), notice);
    }
}

#[test]
fn what_is_ambiguous_or_not_a_number_is_named() {
    for (text, cause) in [
        ("a;b\r\n1,5;2\r\n3;4", "on line 2, `1,5` has a decimal comma"),
        ("1,5\t2,5\n3,5\t4,5", "decimal comma"),
        ("1,5 2,5\n3,5 4,5", "decimal comma"),
        ("\"1,234.5\",2\n3,4", "groups thousands"),
        ("1,5\n2\n3,5", "decimal commas"),
        ("1,5\n2,05", "line 2, `2,05`, could be one number or two"),
        ("1;20\n5;6.000", "on line 2, the point in `6.000` could be decimal or group"),
        ("1.125;2", "the point in `1.125` could be decimal or group"),
        ("0,1\n0.5,2.0", "line 1 counts from 0 above floats"),
        ("1\n-1e999", "on line 2, `-1e999` is too large for f64"),
        ("0.5\n9007199254740993", "on line 2, f64 would round the integer `9007199254740993`"),
        ("-1 18446744073709551615", "would round the integer"),
        ("18446744073709551617", "would round the integer"),
        ("a\n#DIV/0!\n4", "on line 2, `#DIV/0!`"),
        ("1 2 3\n4 5", "line 2 has 2 values, and line 1 has 3"),
        ("1,x,3\n4,5,6", "on line 1, `x` is not a plain number"),
        ("1,2\n#DIV/0!,4", "on line 2, `#DIV/0!`"),
        ("1,2\n3,4\nTotal,6", "on line 3, `Total`"),
        ("\"1\"2,3\n4,5", "on line 1, a quote is not around a whole cell"),
        ("1,2\n3,\"4\n", "on line 2, a quote is not around"),
        ("1.5,2\n\"\"3,4\n", "on line 2, a quote is not around"),
        ("1.5 2\n3\"\" 4\n", "on line 2, a quote is not around"),
        ("1, \"2,5\"\n3, 4", "on line 1, `2,5` has a decimal comma"),
        ("a,b\n", "no row of numbers"),
    ] {
        assert_has(&refusal("a.csv", text.as_bytes()), cause);
    }
}

#[test]
fn numbers_of_any_size_are_read_exactly() {
    fn check<T: array_files::Value + std::fmt::Debug>(values: [T; 3], cell: fn(&T) -> String) {
        let text = values.each_ref().map(cell).join("\n");
        assert_eq!(decode_as::<T>("a.csv", text.as_bytes()).unwrap(), values);
    }
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let signed = [(); 3].map(|()| rng.i64(..) >> rng.u32(..20));
        let unsigned = [(); 3].map(|()| rng.u64(..) >> rng.u32(..20));
        let floats = [(); 3].map(|()| (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-300..300)));
        check(signed, i64::to_string);
        check(unsigned, |x| format!("+{x}.0"));
        check(floats, |x| format!("{x:e}"));
    }
    let text = format!("{} 9007199254740994 -inf", 1e300);
    let expected = [1e300, 9_007_199_254_740_994.0, f64::NEG_INFINITY];
    assert_eq!(decode_as::<f64>("a.csv", text.as_bytes()).unwrap(), expected);
}
