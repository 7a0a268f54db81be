//! Code that panics in many ways. The host runs it too, which gives each message as Rust words it.

use gpu_kernel::{Out, View, kernel};

/// Writes what [`attempt`] gives.
#[kernel]
pub fn say(way: u32, values: &[u32], n: u32, x: f32, out: Out<u32>) {
    if let Some((_, out)) = out.mine() {
        *out = attempt(way, values, n, x); // calls: attempt
    }
}

/// Panics in way number `way`, if there are three `values` and `n` is from 8 to 200.
#[inline(always)]
#[allow(clippy::out_of_bounds_indexing, reason = "it is to fail")]
pub fn attempt(way: u32, values: &[u32], n: u32, x: f32) -> u32 {
    let (i, signed) = (n as usize, -(n as i32));
    match way {
        0 => return values[i],
        1 => return values[i % 3] + values[i + 1],
        2 => return values[1..i].len() as u32,
        3 => return values[i..].len() as u32,
        4 => return values[2..i % 2].len() as u32,
        5 => return (0..i).map(|k| values[k] / 256).sum(),
        6 => return *values.get(i).unwrap(),
        7 => return *values.get(i).expect("a \"value\"\n\tfor é, {it} $0 \\ */ 100%;"),
        8 => return n / (values.len() as u32 - 3),
        9 => return values[i % 3] % (n / 256),
        10 => return [n, 2, 3, 4][i],
        11 => return outer(values, i), // calls: outer
        12 => assert!(n < 4),
        13 => assert!(n < 4, "{n} is over {}, and {{{signed}}} is under {0}", 3),
        14 => assert_eq!(n, values[0] / 256 + 256),
        15 => assert_eq!(x, x + 1e30, "at {i} of {}", values.len()),
        16 => assert_ne!(signed as i8, -(n as i64) as i8),
        17 => assert_eq!(n > 3, values.is_empty()),
        18 => unreachable!(),
        19 => unreachable!("{} and {:?}", char::from(n as u8), char::from(n as u8)),
        20 => todo!(),
        21 => panic!("{x} {x:?} {x:.2} {x:e} {x:+09.1} {:8.3}|{:<7?}|", f64::from(x) / 3.0, 0.5),
        22 => panic!("{n:x} {n:#06X} {n:b} {n:#o} {signed:x} {signed:05} {n:*^7} {n:+}"),
        23 => panic!("{} {} {}", u128::from(n) << 90, i128::from(signed) << 70, signed as i16),
        24 => panic!("{0} {0:?} {0:>6}", if n < 100 { "few" } else { "many" }),
        25 => panic!("{:?} {}", &&n, values[i % 3]),
        26 => return values.split_at(i).1.len() as u32,
        27 => [0; 4][..i % 3].copy_from_slice(values),
        28 => return values.binary_search(&n).map(|_| 0).map_err(|_| n).expect("no match"),
        29 => return n.clamp(n + 1, 2),
        30 => return values[i % 3] / (n / 256) + [1, 2][i % 2 + 2],
        31 => return (0..i).map(|k| values[k + 1] / 256).sum(),
        32 => return [n; 8][i % 4 + 8],
        // The GPU has no words for these values.
        40 => return u8::try_from(n + 256).unwrap().into(),
        41 => panic!("{:?} has no {n}", values),
        // These panic only with debug checks.
        50 => return u32::MAX - 3 + n, // fails: addition
        51 => return values.len() as u32 - n,
        52 => return 1 << (n + 28),
        53 => return values.iter().map(|_| u32::MAX / 2 + n).sum(),
        54 => debug_assert!(n < 4, "{n} is too many"), // fails: debug assertion
        _ => {}
    }
    0
}

#[inline(never)]
fn outer(values: &[u32], i: usize) -> u32 {
    inner(values, i + 1) + 1 // calls: inner
}

#[inline(always)]
fn inner(values: &[u32], i: usize) -> u32 {
    values[i] // fails: inner
}

/// Reads an element of a view.
#[kernel]
pub fn peek(image: View<u32, 2>, y: usize, x: usize, out: Out<u32>) {
    if let Some((_, out)) = out.mine() {
        *out = image[[y, x]]; // fails: view
    }
}

/// An index that the launch can bound, a range from memory, and a signed index from memory.
#[kernel]
pub fn sums(ends: &[u32], ids: &[i32], values: &[u32], out: Out<u32>) {
    if let Some((i, out)) = out.mine() {
        let range = ends[i] as usize..ends[i + 1] as usize; // fails: launch
        for k in range {
            let id = ids[k]; // fails: range
            *out += values[id as usize]; // fails: data
        }
    }
}
