//! Generated safe kernels, in the forms that their launches choose.

use std::path::Path;

use compiler_fuzz::{SafeKernel, SafeSuite};

/// Between them, these catch each of the planted mistakes that `docs/fuzzer.md` lists.
const SEEDS: [u64; 21] =
    [0, 2, 4, 7, 11, 14, 19, 27, 41, 42, 55, 60, 61, 65, 84, 98, 131, 169, 219, 396, 430];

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
fn a_condition_that_is_too_loose_by_one_is_found() {
    let (suite, ptx) = compiled("loose", [27, 98, 430].map(SafeKernel::generate).into());
    assert!(suite.check(&ptx).unwrap().differences.is_empty());
    let found = |loose: String| suite.check(&loose).unwrap().differences.concat();
    let by_any_clause = found(ptx.replace(" any ", " any 1+"));
    assert!(by_any_clause.contains("out-of-bounds read"), "{by_any_clause}");
    let by_a_limit = found(ptx.replace(" any 21474836", " any 1+21474836"));
    assert!(by_a_limit.contains("the results differ"), "{by_a_limit}");
}
