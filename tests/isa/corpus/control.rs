//! The kernels of `control.cu`.

use cust::memory::CopyDestination;

use super::{File, numbers};
use crate::device::{Arg, Kernels};

pub const FILE: File =
    File { arch: 75, name: "control", source: include_str!("../cuda/control.cu") };

/// Checks a kernel that maps each of 100 values in place. The reference gets the index too.
fn check_map(
    kernels: &Kernels<'_>,
    name: &str,
    mut value: impl FnMut() -> i32,
    reference: fn(i32, usize) -> i32,
) {
    let mut values: Vec<i32> = (0..100).map(|_| value()).collect();
    let expected: Vec<i32> =
        values.iter().enumerate().map(|(i, &value)| reference(value, i)).collect();
    kernels.run(name, (2, 50, 0), &mut [(&mut values).into()]).unwrap();
    assert_eq!(values, expected);
}

corpus_test!(recursion, |kernels, rng| {
    let input = || rng.i32(0..11);
    check_map(kernels, "recursion", input, |n, _| (0..n).fold((0, 1), |(a, b), _| (b, a + b)).0);
});

corpus_test!(stack_frames, |kernels, rng| {
    let input = || rng.i32(0..99_999) >> rng.u8(..14);
    check_map(kernels, "stack_frames", input, |n, _| {
        n.to_string().chars().rev().collect::<String>().parse().unwrap()
    });
});

corpus_test!(function_pointers, |kernels, rng| {
    check_map(kernels, "function_pointers", || rng.i32(-99..99), |x, i| [-x, x * x, x / 2][i % 3]);
});

corpus_test!(virtual_calls, |kernels, rng| {
    check_map(kernels, "virtual_calls", || rng.i32(0..99), |side, _| side * side / (1 + side % 2));
});

fn interpret(code: u32) -> u32 {
    let mut state = 1_u32;
    for rest in (0..8).map(|digit| code >> (4 * digit)).take_while(|&rest| rest != 0) {
        state = match rest & 15 {
            0 => state.wrapping_add(7),
            1 => state.wrapping_mul(3),
            2 => state ^ 0x5a5a,
            3 => (state << 1).wrapping_sub(11),
            4 => state.wrapping_sub(11),
            5 => state.reverse_bits(),
            6 => state.wrapping_add(state.count_ones()),
            7 => state / 5,
            8 => state % 1000,
            9 => state.swap_bytes(),
            10 => state.rotate_left(5),
            11 => state + state.leading_zeros(),
            12 => continue,
            13 => break,
            _ => !state,
        }
        .wrapping_add(1);
    }
    state
}

corpus_test!(interpreter, |kernels, rng| {
    let program = || (rng.u32(..) >> rng.u8(..24)) as i32;
    check_map(kernels, "interpreter", program, |code, _| interpret(code as u32) as i32);
});

corpus_test!(collatz, |kernels, rng| {
    let input = || rng.i32(0..5000);
    check_map(kernels, "collatz", input, |start, _| {
        let next = |&n: &i32| (n != 1).then(|| if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        std::iter::successors(Some(start + 1), next).count() as i32 - 1
    });
});

corpus_test!(padded_structs, |kernels, _| {
    // A `Padded` is three words: the tag, the weight and the count, each at the start of its own.
    let first = Arg::Value([5, 1.5_f64.to_bits(), 300].map(u64::to_le_bytes).concat());
    let mut out = vec![[0_u64; 3]; 32];
    launch!(kernels.fill_structs(1, 32)(3_i8, first, 20_i16, &mut out));
    for (thread, [tag, weight, count]) in (0_u8..).zip(out) {
        let red = 20 + (thread ^ 3);
        let expected = (5 + red, 1.5 * f64::from(red + 1), 300 - i16::from(red + 2));
        assert_eq!((tag as u8, f64::from_bits(weight), count as i16), expected);
    }
});

corpus_test!(module_variables, |kernels, _| {
    for launches in [10, 11] {
        let mut out = vec![0; 4];
        launch!(kernels.module_variables(1, 4)(&mut out));
        let terms = [(2, b'a', 0), (3, b'b', 1), (5, b'c', 8), (7, b'a', 27)];
        assert_eq!(
            out,
            terms.map(|(prime, name, cube)| launches + 5 * prime + 11 * i32::from(name) + cube)
        );
    }
    let mut launches = 0;
    kernels.module.get_global::<i32>(c"launches").unwrap().copy_to(&mut launches).unwrap();
    assert_eq!(launches, 12);
});

corpus_test!(generic_pointers, |kernels, _| {
    let mut out = vec![0; 40];
    launch!(kernels.generic_pointers(1, 40)(&vec![0, 9], &mut out));
    let expected = (0..40).map(|t| [9 * 4 + 1, 77 * 4 + 2, -t * 4, 2000 * 4][t as usize % 4]);
    assert_eq!(out, expected.collect::<Vec<_>>());
});

corpus_test!(barrier_in_a_call, |kernels, rng| {
    let mut values = numbers::<i32>(rng, 64);
    let expected = [&values[2..], &values[..2]].concat();
    launch!(kernels.barrier_in_a_call(1, 64)(&mut values));
    assert_eq!(values, expected);
});
