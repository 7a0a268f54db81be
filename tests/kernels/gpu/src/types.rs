//! Enums, odd layouts, const generics and large arrays. The host calls these too.

use cuda_std::glam::{Mat3, Vec3, Vec4};
use cuda_std::{f16, kernel, thread};

use crate::put;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Dot,
    Circle(f32),
    Box { width: u8, height: u64 },
}

impl Shape {
    #[inline(never)]
    pub fn grown(self, by: Option<u8>) -> Result<Self, u16> {
        match (self, by.ok_or(300_u16)?) {
            (Self::Dot, by) => Ok(Self::Circle(by.into())),
            (Self::Circle(radius), by) => Ok(Self::Circle(radius * f32::from(by))),
            (Self::Box { width, height }, by) => {
                Ok(Self::Box { width: width.checked_add(by).ok_or(400_u16)?, height: height << by })
            }
        }
    }

    pub fn size(self) -> f64 {
        match self {
            Self::Dot => 0.0,
            Self::Circle(radius) => radius.into(),
            Self::Box { width, height } => f64::from(width) * height as f64,
        }
    }
}

#[kernel]
pub unsafe fn enums(shapes: &[Shape], extra: Shape, by: Option<u8>, out: *mut f64) {
    let grown = shapes[thread::index() as usize].grown(by);
    put(out, [grown.map_or_else(f64::from, Shape::size) + extra.size()]);
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Packed(pub u8, pub u64, pub i16);

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Aligned(pub i8);

#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn odd_parameters(
    bytes: [u8; 3],
    packed: Packed,
    half: f16,
    aligned: Aligned,
    (small, large): (i16, f64),
    letter: char,
    missing: Option<u32>,
    many: &[Packed],
    out: *mut f64,
) {
    let sum = |Packed(a, b, c)| f64::from(a) + b as f64 + f64::from(c);
    let (letter, missing) = (u32::from(letter), missing.unwrap_or(9));
    let row = [
        bytes[2].into(),
        sum(packed),
        half.into(),
        aligned.0.into(),
        small.into(),
        large,
        letter.into(),
        missing.into(),
        sum(many[1]),
    ];
    put(out, row);
}

/// Floats have `sqrt` and the rest with no import.
pub fn geometry(x: f32) -> Vec4 {
    let turned = Mat3::from_cols(Vec3::Y, Vec3::Z, Vec3::X) * Vec3::new(x, 4.0, 12.0);
    turned.cross(Vec3::X).map(f32::floor).extend(turned.length() + x.powi(2).sqrt())
}

#[kernel]
pub unsafe fn vectors(x: f32, out: *mut Vec4) {
    *out = geometry(x);
}

#[inline(never)]
fn transposed<T: Copy, const R: usize, const C: usize>(rows: [[T; C]; R]) -> [[T; R]; C] {
    core::array::from_fn(|c| core::array::from_fn(|r| rows[r][c]))
}

/// A sieve that is worked out by the compiler: 20 000 bytes of table.
static IS_PRIME: [bool; 20_000] = {
    let (mut table, mut i) = ([true; 20_000], 2);
    while i < 142 {
        let mut multiple = i * i;
        while multiple < table.len() {
            table[multiple] = false;
            multiple += i;
        }
        i += 1;
    }
    table
};

pub fn arrays(t: usize) -> [u64; 4] {
    let bytes: [[u8; 5]; 3] =
        core::array::from_fn(|r| core::array::from_fn(|c| (t + r * 5 + c) as u8));
    let mut large: [u16; 300] = core::array::from_fn(|i| (i * t) as u16);
    large.copy_within(t..t + 100, 20);
    large.rotate_left(t);
    let steps: [fn(u64) -> u64; 3] = [|x| x / 2, |x| 3 * x + 1, u64::reverse_bits];
    [
        transposed(bytes)[t % 5][t % 3].into(),
        large.iter().zip(1..).map(|(&value, i)| u64::from(value) * i).sum(),
        IS_PRIME[t * 300..][..50].iter().filter(|&&prime| prime).count() as u64,
        steps[t % 3](t as u64),
    ]
}

#[kernel]
pub unsafe fn large_arrays(out: *mut u64) {
    put(out, arrays(thread::index() as usize));
}
