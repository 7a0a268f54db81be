//! On the simulator, a panic has the message that the host gives it, and the calls that led to it.

use std::panic::catch_unwind;

use fastrand::Rng;
use fixture_kernels::messages::{attempt, peek, say, sums};
use gpu::launch;

use crate::fixture::{Gpu, in_subprocess, on_simulator, ptx};

const SOURCE: &str = include_str!("gpu/src/messages.rs");
/// The ways in which `attempt` panics in any build, with values that the simulator can show.
const WAYS: usize = 33;

/// A case is a way and a seed.
fn arguments(case: usize) -> (u32, [u32; 3], u32, f32) {
    let mut rng = Rng::with_seed(case as u64);
    let x = rng.i32(..) as f32 / (1 << rng.u32(..31)) as f32;
    (case as u32 % 100, [7, rng.u32(1000..2000), 3000], rng.u32(8..200), x)
}

/// What the simulator prints.
fn finding(ptx: &'static str, case: usize) -> String {
    in_subprocess(&[], case, |case| {
        let (gpu, (way, values, n, x)) = (Gpu::loading(ptx), arguments(case));
        let (values, mut out) = (gpu.put(&values), gpu.put(&[0_u32]));
        launch!(gpu.stream, say(way, &values, n, x, &mut out)).unwrap();
        println!("failed: {}", gpu.stream.synchronize().is_err());
    })
}

/// The host's message, as the last lines of a finding.
fn on_host(case: usize) -> String {
    let (way, values, n, x) = arguments(case);
    let panic = catch_unwind(|| attempt(way, &values, n, x)).unwrap_err();
    let fixed = panic.downcast_ref::<&str>().copied();
    let message = fixed.unwrap_or_else(|| panic.downcast_ref::<String>().unwrap());
    format!("thread (0,0,0)\n  {}\n", message.replace('\n', "\n  "))
}

fn place(comment: &str) -> String {
    let line = 1 + SOURCE.lines().position(|line| line.ends_with(comment)).unwrap();
    format!("tests/kernels/gpu/src/messages.rs:{line}")
}

#[track_caller]
fn assert_says(printed: &str, part: &str) {
    assert!(printed.contains("failed: true"), "{printed}");
    assert!(!on_simulator() || printed.contains(part), "no\n{part}\nin\n{printed}");
}

#[test]
fn each_panic_has_the_hosts_message() {
    for case in (0..3).flat_map(|seed| (0..WAYS).map(move |way| 100 * seed + way)) {
        let expected = match case % 100 {
            // The compiler has found that this check must fail.
            32 => "the len is 8 but the index is 8 or more\n".to_owned(),
            _ => on_host(case),
        };
        assert_says(&finding(ptx("messages"), case), &expected);
    }
}

#[test]
fn a_check_names_its_line_and_its_index_in_whichever_form_it_is_made() {
    let good = Vec::from_iter((0..20).map(|k| k % 3));
    let with =
        |at: usize, id: i32| Vec::from_iter((0..20).map(|k| if k == at { id } else { good[k] }));
    let cases = [
        (vec![0, 9], good.clone(), "launch", "the len is 2 but the index is 2".to_owned()),
        (vec![0, 9, 25], good.clone(), "range", "the len is 20 but the index is 20".to_owned()),
        (vec![0, 9, 20], with(14, 3), "data", "the len is 3 but the index is 3".to_owned()),
        (
            vec![0, 9, 20],
            with(5, -2),
            "data",
            format!("the len is 3 but the index is {}", usize::MAX - 1),
        ),
    ];
    for (case, (.., line, message)) in cases.iter().enumerate() {
        let printed = in_subprocess(&[], case, |case| {
            let (gpu, (ends, ids, ..)) = (Gpu::with("messages"), &cases[case]);
            let (values, mut out) = (gpu.put(&[1, 10, 100]), gpu.put(&[0; 2]));
            launch!(gpu.stream, sums(&gpu.put(&[0, 9, 20]), &gpu.put(&good), &values, &mut out))
                .unwrap();
            assert_eq!(gpu.get(&out), [333, 344]);
            launch!(gpu.stream, sums(&gpu.put(ends), &gpu.put(ids), &values, &mut out)).unwrap();
            println!("failed: {}", gpu.stream.synchronize().is_err());
        });
        assert_says(
            &printed,
            &format!("in kernel `sums`\n  --> {}\n", place(&format!("fails: {line}"))),
        );
        assert_says(&printed, &format!("{message}\n"));
    }
}

#[test]
fn with_debug_checks_overflow_and_debug_assertions_panic_and_each_index_is_exact() {
    for case in 0..WAYS {
        assert_says(&finding(device_tests::CHECKED, case), &on_host(case));
    }
    for (case, what) in (50..).zip(["add", "subtract", "shift left", "add"]) {
        assert_says(
            &finding(device_tests::CHECKED, case),
            &format!("attempt to {what} with overflow\n"),
        );
    }
    assert_says(
        &finding(device_tests::CHECKED, 54),
        &format!(" {} is too many\n", arguments(54).2),
    );
    for (case, comment) in [(50, "fails: addition"), (54, "fails: debug assertion")] {
        assert_says(&finding(device_tests::CHECKED, case), &format!("--> {}\n", place(comment)));
    }
    assert!(device_tests::CHECKED.contains("\n// .debug_checks\n"));
}

#[test]
fn without_debug_checks_integers_wrap() {
    for case in 50..55 {
        assert!(finding(ptx("messages"), case).contains("failed: false"));
    }
    assert!(!ptx("messages").contains(".debug_checks"));
}

#[test]
fn a_value_that_is_not_primitive_is_shown_as_its_type() {
    let unwrapped = "on an `Err` value: <core::num::error::TryFromIntError>\n";
    assert_says(&finding(ptx("messages"), 40), unwrapped);
    assert_says(&finding(ptx("messages"), 41), &format!("<&[u32]> has no {}\n", arguments(41).2));
}

#[test]
fn a_panic_lists_the_calls_that_led_to_it_whether_inlined_or_not() {
    let mut expected = format!("error: panic in kernel `say`\n  --> {}\n", place("fails: inner"));
    for name in ["inner", "outer", "attempt"] {
        expected += &format!("  in `{name}`, called from {}\n", place(&format!("calls: {name}")));
    }
    assert_says(&finding(ptx("messages"), 11), &(expected + "  block (0,0,0)"));
}

#[test]
fn a_librarys_panic_has_its_message_and_the_users_line() {
    let printed = in_subprocess(&[], 0, |_| {
        let gpu = Gpu::with("messages");
        let (image, mut out) = (gpu.put(&[0_u32; 6]), gpu.put(&[0_u32]));
        launch!(gpu.stream, peek(image.view([2, 3]).unwrap(), 1, 3, &mut out)).unwrap();
        println!("failed: {}", gpu.stream.synchronize().is_err());
    });
    let thread = "block (0,0,0), thread (0,0,0)";
    assert_says(
        &printed,
        &format!("{}\n  {thread}\n  the index is outside the view\n", place("fails: view")),
    );
}

#[test]
fn messages_take_no_formatting_code_and_are_plain_ascii() {
    let code = Vec::from_iter(ptx("messages").lines().filter_map(|line| line.split("//").next()));
    assert!(!code.iter().any(|line| line.contains("fmt") || line.contains("__assertfail")));
    assert!(ptx("messages").is_ascii());
}
