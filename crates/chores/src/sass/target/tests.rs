use super::*;

fn kernel(name: &str, instructions: usize, registers: usize) -> Kernels {
    [(name.into(), Figures { instructions, registers, ..Figures::default() })].into()
}

/// Against 100 instructions and one round trip.
fn ratio(kernel: &str, instructions: f64, round_trips: f64) -> Ratio {
    let sides = [(instructions, round_trips), (100.0, 1.0)];
    let sides = sides.map(|(instructions, round_trips)| Some(Cost { instructions, round_trips }));
    Ratio { kernel: kernel.into(), what: kernel.into(), sides, limit: 1.1 }
}

#[test]
fn the_means_count_each_kernel_once_and_are_held_to_the_targets() {
    let ratios = [ratio("a", 200.0, 4.0), ratio("a", 800.0, 4.0), ratio("b", 100.0, 0.0)];
    let all = |source| Summary::all(&ratios, &Notes::read(source).unwrap());
    let misses = |source| Vec::from_iter(all(source).iter().filter_map(Summary::miss));
    assert_eq!(all("")[0].worst.0, "a");
    assert_eq!([misses(""), misses("// Targets: mean 2.01, round trips 4.01")], [[""; 0]; 2]);
    assert_eq!(
        misses("// Targets: mean 1.9, worst 9, round trips 3.9"),
        [
            "the geometric mean: 2.000 times the instructions, over 1.9",
            "the geometric mean: 4.000 times the round trips, over 3.9"
        ]
    );
    assert!(Notes::read("// Targets: median 1.2").is_err());
}

#[test]
fn occupancy_may_not_be_lower_and_a_general_form_may_only_not_spill() {
    let notes = Notes::read("// Targets: no lower occupancy").unwrap();
    let with = |name: &str, warps, spilled_bytes| {
        (name.to_owned(), Figures { warps, spilled_bytes, ..Figures::default() })
    };
    let misses = |ours: [_; 2]| misses(&ours.into(), &[with("k", 48, 0)].into(), &notes);
    assert_eq!(misses([with("k", 64, 0), with("k (general)", 8, 0)]), [""; 0]);
    assert_eq!(
        misses([with("k", 40, 0), with("k (general)", 8, 4)]),
        [
            "k: 40 resident warps, and its baseline has 48",
            "k (general): 4 bytes spilled, and the limit is 0"
        ]
    );
}

#[test]
fn the_limits_are_exact() {
    let baseline = kernel("k", 40, 16);
    assert_eq!(misses(&kernel("k", 42, 16), &baseline, &Notes::default()), [""; 0]);
    assert_eq!(
        misses(&kernel("k", 43, 17), &baseline, &Notes::default()),
        ["k: 43 instructions, and the limit is 42", "k: 17 registers, and the limit is 16"]
    );
}

#[test]
fn a_kernel_needs_a_baseline_unless_it_is_excused() {
    let (none, square) = (Kernels::new(), kernel("square", 1, 1));
    let notes = Notes::read("// square\r\n// No twin: saxpy, blur_*\r\n").unwrap();
    assert!(notes.excuses("blur_1f") && !notes.excuses("saxpy2"));
    assert_eq!(misses(&kernel("saxpy", 1, 1), &none, &notes), [""; 0]);
    assert!(misses(&square, &none, &notes)[0].starts_with("square: it has no baseline"));
    assert!(misses(&none, &square, &notes)[0].starts_with("square: only the baseline exists"));
}

#[test]
fn a_known_miss_may_not_get_worse() {
    let miss = |instructions: u8, source| {
        ratio("k", instructions.into(), 1.0).miss(&Notes::read(source).unwrap())
    };
    assert_eq!(miss(110, ""), None);
    assert_eq!(miss(111, "").unwrap(), "k: 1.110 times the instructions, over 1.1");
    assert_eq!(miss(120, "// Known miss, at most 1.2: k"), None);
    assert!(miss(121, "// Known miss, at most 1.2: k").is_some());
}
