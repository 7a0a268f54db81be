//! Single instructions at their edge values, against references that follow the PTX ISA document.

mod bits;
mod compare;
mod convert;
mod float;
mod harness;
mod integer;
mod memory;
mod runner;
mod values;
mod warp;

use harness::{Case, Cases};

fn collect(groups: &[fn(&mut Cases)]) -> Vec<Case> {
    let mut cases = Cases::default();
    groups.iter().for_each(|add| add(&mut cases));
    cases.0
}

macro_rules! groups {
    ($($test:ident: $cases:path,)*) => {
        $(#[test]
        fn $test() {
            runner::check(collect(&[$cases]));
        })*

        fn all_cases() -> Vec<Case> {
            collect(&[$($cases),*])
        }
    };
}

groups! {
    integer_arithmetic: integer::arithmetic,
    integer_products: integer::products,
    carries: integer::carries,
    logic_and_shifts: bits::logic,
    bit_fields: bits::fields,
    bit_permutations: bits::permutations,
    rounded_arithmetic: float::rounded,
    signs_and_extremes: float::exact,
    approximations: float::approximate,
    comparisons: compare::comparisons,
    selections: compare::selections,
    conversions_from_integers: convert::from_integers,
    conversions_from_floats: convert::from_floats,
    narrow_loads_and_stores: memory::narrow,
    atomics: memory::atomics,
    shuffles: warp::shuffles,
    votes: warp::votes,
}

/// All of the cases, a few to a module.
pub fn small_modules() -> Vec<String> {
    all_cases().chunks(4).map(harness::all_in_one).collect()
}

#[test]
#[ignore = "needs ptxas: run `cargo xtask test`"]
fn every_case_is_legal_ptx() {
    crate::tools::assemble("cases", &harness::all_in_one(&all_cases())).unwrap();
}
