//! The makings of two 4096×4096 files in `f32` and in `f64`, and the checksums of their sums on
//! this CPU.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{BufWriter, Write};
use std::ops::Add;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use fs_err as fs;

use crate::run;

const SIDE: usize = 4096;
/// Both are prime, so no pair of values comes twice.
const TILE_LENGTHS: [u32; 2] = [16_381, 16_411];

/// Makes a folder for each type in `dir`.
pub fn place(dir: &Path) -> Result<()> {
    let single = |key| f32::from_bits(float_bits(key, 8, 23) as u32);
    place_type(&dir.join("f32"), single, f32::to_le_bytes)?;
    place_type(&dir.join("f64"), |key| f64::from_bits(float_bits(key, 11, 52)), f64::to_le_bytes)
}

/// A finite float of either sign, with fields of these widths. A quarter are subnormal, a quarter
/// of any size, and the rest close enough in size for their sums to be rounded.
fn float_bits(key: (u32, u32), exponent_bits: u32, fraction_bits: u32) -> u64 {
    let random = |part: u8| BuildHasherDefault::<DefaultHasher>::default().hash_one((key, part));
    let not_finite = (1 << exponent_bits) - 1;
    let exponent = match random(0) % 4 {
        0 => 0,
        1 => random(1) % not_finite,
        _ => not_finite / 2 - 7 + random(1) % 16,
    };
    let sign = random(2) % 2;
    ((sign << exponent_bits | exponent) << fraction_bits) | (random(3) % (1 << fraction_bits))
}

fn place_type<T: Copy + Add<Output = T>, const BYTES: usize>(
    dir: &Path,
    value: impl Fn((u32, u32)) -> T,
    bytes: impl Fn(T) -> [u8; BYTES],
) -> Result<()> {
    fs::create_dir_all(dir)?;
    let shape =
        format!("{{'descr': '<f{BYTES}', 'fortran_order': False, 'shape': ({SIDE}, {SIDE}), }}");
    let header = [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{shape:117}\n").as_bytes()].concat();
    fs::write(dir.join("header"), header)?;
    let [a, b] = TILE_LENGTHS.map(|len| (0..len).map(|at| value((len, at))).collect::<Vec<T>>());
    for (name, tile) in [("a.tile", &a), ("b.tile", &b)] {
        fs::write(dir.join(name), tile.iter().flat_map(|&x| bytes(x)).collect::<Vec<u8>>())?;
    }

    let sum = tempfile::NamedTempFile::new()?;
    let mut out = BufWriter::new(&sum);
    for (&a, &b) in a.iter().cycle().zip(b.iter().cycle()).take(SIDE * SIDE) {
        out.write_all(&bytes(a + b))?;
    }
    out.flush()?;
    let checksum = run::captured(Command::new("cksum").stdin(sum.reopen()?))?;
    Ok(fs::write(dir.join("sum.cksum"), checksum)?)
}
