//! A failure names the user's own file and line.

use cust::error::CudaError;
use driver_loader::Backend;

use crate::device::{Buffer, Gpu, backend, in_subprocess};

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
    let output = in_subprocess(way, |way| {
        let gpu = Gpu::with(ptx);
        let out = Buffer::new(&[0_u32]);
        let launch =
            gpu.kernel("fail").value(way as u32).slice(&[1_u32, 2, 3]).value(5_u32).pointer(&out);
        println!("result: {:?}", launch.try_run());
    });
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

fn assert_names_its_line(printed: &str, way: usize) {
    let comment = format!("// fails: {}", WAYS[way].0);
    let line = 1 + include_str!("../../panics/src/lib.rs")
        .lines()
        .position(|line| line.ends_with(&comment))
        .unwrap();
    let place = format!("tests/kernels/panics/src/lib.rs:{line}");
    let mut rests = printed.split(&place).skip(1);
    assert!(
        rests.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())),
        "no {place} in:\n{printed}"
    );
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn a_panic_fails_the_launch_and_the_simulator_names_its_line() {
    let on_simulator = backend() == Backend::Sim;
    // A GPU does not notice a write just past a buffer, and knows no line for a trap.
    for way in 0..if on_simulator { WAYS.len() } else { WRITE } {
        let printed = failure(kernel_tests::TRAPS, way);
        assert!(printed.contains("result: Err"), "{printed}");
        if on_simulator || way == CUDA_STD_ASSERTION {
            assert_names_its_line(&printed, way);
        }
    }
}

#[test]
#[cfg_attr(no_ptx, ignore = "needs the kernel compiler: run `cargo xtask test`")]
fn with_panic_messages_any_device_prints_the_message_and_line() {
    for (way, (_, message)) in WAYS.iter().enumerate().take(WRITE) {
        let printed = failure(kernel_tests::MESSAGES, way);
        assert!(
            printed.contains(&format!("result: Err({:?})", CudaError::AssertError)),
            "{printed}"
        );
        assert!(printed.contains(message), "no {message:?} in:\n{printed}");
        assert_names_its_line(&printed, way);
    }
}
