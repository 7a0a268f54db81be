//! What PNG and TIFF have in common.

use super::Format;
use crate::{Cause, Shape};

/// The most bytes that one byte of a deflate stream can stand for.
pub(super) const DEFLATE_RATIO: u64 = 1032;

/// The size of an image.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub height: u32,
    pub width: u32,
    pub channels: u16,
}

impl Extent {
    /// The image with this shape, if `format` can hold one.
    pub fn of(shape: &Shape, format: Format, max_channels: u16) -> Result<Self, Cause> {
        let refuse = |holds: String| Cause::WrongShape {
            shape: shape.clone(),
            reason: format!("a {} holds {holds}; .npy holds any shape", format.name()),
        };
        let (height, width, channels) = match *shape.dims() {
            [height, width] => (height, width, 1),
            [height, width, channels] => (height, width, channels),
            _ => return Err(refuse("height×width or height×width×channels".into())),
        };
        if shape.is_empty() {
            return Err(refuse("at least one pixel".into()));
        }
        if channels > max_channels.into() {
            return Err(refuse(format!("at most {max_channels} channels")));
        }
        if height.max(width) > i32::MAX as usize {
            return Err(refuse(format!("at most {} pixels a side", i32::MAX)));
        }
        Ok(Self { height: height as u32, width: width as u32, channels: channels as u16 })
    }

    pub fn shape(self) -> Result<Shape, Cause> {
        let dims = [self.height as usize, self.width as usize, self.channels.into()];
        Ok(Shape::new(&dims[..if self.channels == 1 { 2 } else { 3 }])?)
    }

    /// Refuses an extent that `bytes` could not hold even when they expand `ratio` times.
    pub fn check_fits(self, bits: u8, bytes: u64, ratio: u64) -> Result<(), Cause> {
        let row_bits = u128::from(self.width) * u128::from(self.channels) * u128::from(bits);
        if row_bits.div_ceil(8) * u128::from(self.height) <= u128::from(bytes) * u128::from(ratio) {
            return Ok(());
        }
        let Self { height, width, .. } = self;
        Err(Cause::Truncated(format!("{height}×{width} pixels cannot fit in {bytes} bytes")))
    }
}

/// Spreads samples of 1 to 7 bits over a byte each. Each row of `row_len` starts on a new byte.
pub(super) fn unpack(packed: &[u8], bits: u8, row_len: usize) -> Result<Vec<u8>, Cause> {
    let bits = usize::from(bits);
    let rows = packed.chunks_exact((row_len * bits).div_ceil(8));
    let mut samples = crate::error::zeroed(rows.len() * row_len)?;
    for (row, out) in rows.zip(samples.chunks_exact_mut(row_len)) {
        for (index, sample) in out.iter_mut().enumerate() {
            let (byte, bit) = (index * bits / 8, index * bits % 8);
            let pair = u16::from_be_bytes([row[byte], row.get(byte + 1).copied().unwrap_or(0)]);
            *sample = (pair << bit >> (16 - bits)) as u8;
        }
    }
    Ok(samples)
}
