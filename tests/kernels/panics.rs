//! A failure names the user's own file and line.

use fixture_kernels::panics::fail;
use gpu::{Shape, launch};

use crate::fixture::{Gpu, in_subprocess, on_simulator, ptx};

/// Each way to fail, in the kernel's order: the comment on its line, and its message.
const WAYS: [(&str, &str); 9] = [
    ("index", "index out of bounds: the len is 3 but the index is 5"),
    ("second index", "the len is 3 but the index is 6"),
    ("range", "range end index 5 out of range for slice of length 3"),
    ("unwrap", "called `Option::unwrap()` on a `None` value"),
    ("division", "attempt to divide by zero"),
    ("helper", "the len is 3 but the index is 6"),
    ("assertion", "5 is too many"),
    ("cuda_std assertion", "(n == 4)\nleft : 5\nright: 4"),
    ("write", ""),
];
const CUDA_STD_ASSERTION: usize = 7;
const WRITE: usize = 8;

/// Launches the kernel so that it fails in the given way, and returns all that was printed.
fn failure(ptx: &'static str, way: usize) -> String {
    in_subprocess(&[], way, |way| {
        let gpu = Gpu::loading(ptx);
        let (values, mut out) = (gpu.put(&[1_u32, 2, 3]), gpu.put(&[0_u32]));
        let one = Shape::new(1, 1);
        // SAFETY: none; the launch is to fail.
        let launched = unsafe { launch!(gpu.stream, one, fail(way as u32, &values, 5, &mut out)) };
        let error = launched.and_then(|()| gpu.stream.synchronize()).unwrap_err();
        println!("the launch failed: {error}");
    })
}

fn assert_names_its_line(printed: &str, way: usize) {
    let comment = format!("// fails: {}", WAYS[way].0);
    let mut lines = include_str!("gpu/src/panics.rs").lines();
    let line = 1 + lines.position(|line| line.ends_with(&comment)).unwrap();
    let place = format!("tests/kernels/gpu/src/panics.rs:{line}");
    let mut rests = printed.split(&place).skip(1);
    assert!(rests.any(|it| !it.starts_with(char::is_numeric)), "no {place} in:\n{printed}");
}

#[test]
fn a_panic_fails_the_launch_and_the_simulator_names_its_line() {
    // A GPU does not notice a write just past a buffer, and knows no line for a trap.
    for way in 0..if on_simulator() { WAYS.len() } else { WRITE } {
        let printed = failure(ptx("panics"), way);
        assert!(printed.contains("the launch failed"), "{printed}");
        if on_simulator() || way == CUDA_STD_ASSERTION {
            assert_names_its_line(&printed, way);
        }
    }
}

#[test]
fn with_panic_messages_any_device_prints_the_message_and_line() {
    for (way, (_, message)) in WAYS.iter().enumerate().take(WRITE) {
        let printed = failure(device_tests::MESSAGES, way);
        assert!(printed.contains("CUDA_ERROR_ASSERT"), "{printed}");
        assert!(printed.contains(message), "no {message:?} in:\n{printed}");
        assert_names_its_line(&printed, way);
    }
}
