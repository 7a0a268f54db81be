//! Generated safe kernels, in the forms that their launches choose.

use std::path::Path;

use compiler_fuzz::{SafeKernel, SafeSuite};

/// With `RARE`, these catch each of the planted mistakes that `docs/fuzzer.md` lists.
const SEEDS: [u64; 21] =
    [0, 2, 4, 7, 11, 14, 19, 27, 41, 42, 55, 60, 61, 65, 84, 98, 131, 169, 219, 396, 430];

/// Statements for the proofs that the grammar seldom reaches. `ADD` folds a value into the result.
/// `docs/fuzzer.md` refers to them by their place.
const RARE: [&str; 11] = [
    "for k in w[i] as usize..w[i + 1] as usize {\nADD y[k] as u64;\n}",
    "for k in 0..a {\nif k <= i {\nADD y[k] as u64;\n}\n}",
    "for l in 0..a {\nfor k in 0..b {\nfor j in 0..b {\n\
     if k + i >= 1 && j + i < c as usize {\nADD y[l + k + j] as u64;\n}\n}\n}\n}",
    "for (k, &it) in x.iter().enumerate() {\nADD it as u64 + w[k + i] as u64;\n}",
    "let mut k = i + a;\nwhile k >= b {\nADD k as u64;\nk -= b;\n}",
    "let (l, k) = (i / a, i % a);\nADD w[l] as u64 + x[k] as u64;\n\
     if l != 0 {\nADD y[l - 2] as u64;\n}",
    "let (l, k) = (i / a, i % a);\nADD w[l] as u64 + x[k] as u64;\n\
     if l * a != i + 1 {\nADD y[k - 1] as u64;\n}",
    "let (l, k) = (i / a, i % a);\nADD w[l] as u64 + x[k] as u64;\n\
     if l * a + 1 != i {\nADD y[k - 1] as u64;\n}",
    "ADD y[((i as i32 - 1) % d) as usize] as u64;",
    "ADD ((i as isize - 1) / a as isize) as u64;",
    "ADD x[(w[i] | 1 << 31) as usize + 1] as u64;",
];

fn rare((number, statement): (usize, &str)) -> SafeKernel {
    let statement = statement.replace("ADD", "sum = sum * 31 +").replace("{\n", "{\ntick();\n");
    let start = "let Some((i, out)) = out.mine() else { return };\nlet mut sum = 0_u64;";
    let body = format!("{start}\n{statement}\n*out = sum;");
    SafeKernel { name: format!("rare{number}"), body, is_2d: false, block: None }
}

fn compiled(name: &str, kernels: Vec<SafeKernel>) -> (SafeSuite, String) {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let suite = SafeSuite::new(target, name, kernels).unwrap();
    let ptx = suite.compile(|builder| builder).unwrap();
    (suite, ptx)
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn safe_kernels_agree_with_the_host_in_both_forms() {
    let seeds = SEEDS.into_iter().chain((1..6).map(|it| 8 * it));
    let (suite, ptx) = compiled("safe", seeds.map(SafeKernel::generate).collect());
    let report = suite.check(&ptx).unwrap();
    assert!(report.differences.is_empty(), "{}", report.differences.concat());

    // A compact form fails only at a check that it has kept, so that is the least common.
    let [[general, general_fails], [compact, compact_fails]] = report.launches;
    let all = general + general_fails + compact + compact_fails;
    assert!(all > 1500 && compact > all / 4 && general_fails > all / 8, "{report:?}");
    assert!(general > all / 16 && compact_fails > all / 32, "{report:?}");
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn kernels_of_rare_shapes_agree_with_the_host() {
    let (suite, ptx) = compiled("rare", RARE.into_iter().enumerate().map(rare).collect());
    let report = suite.check(&ptx).unwrap();
    assert!(report.differences.is_empty(), "{}", report.differences.concat());
    let [[_, general_fails], [compact, _]] = report.launches;
    assert!(compact > 100 && general_fails > 100, "{report:?}");
}

#[test]
#[ignore = "needs the kernel compiler: run `cargo xtask test`"]
fn a_condition_that_is_too_loose_by_one_is_found() {
    let (suite, ptx) = compiled("loose", [27, 98, 430].map(SafeKernel::generate).into());
    assert!(suite.check(&ptx).unwrap().differences.is_empty());
    let found = |loose: String| suite.check(&loose).unwrap().differences.concat();
    let by_any_clause = found(ptx.replace(" any ", " any 1+"));
    assert!(by_any_clause.contains("out-of-bounds read"), "{by_any_clause}");
    let by_a_limit = found(ptx.replace(" any 21474836", " any 1+21474836"));
    assert!(by_a_limit.contains("the results differ"), "{by_a_limit}");
}
