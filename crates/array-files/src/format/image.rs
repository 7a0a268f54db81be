//! What the image formats have in common.

use super::kind::Format;
use super::stored::Stored;
use crate::colour::Colour;
use crate::element::{ByteOrder, Element};
use crate::{Cause, Shape};

/// The most bytes that one byte of a deflate stream can stand for.
pub(super) const DEFLATE_RATIO: u64 = 1032;

/// Samples of one byte each.
pub(super) const BYTES: (Element, ByteOrder) = (Element::U8, ByteOrder::Little);

/// The size of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// The number of samples, which no header can make overflow.
    pub fn samples(self) -> u128 {
        u128::from(self.height) * u128::from(self.width) * u128::from(self.channels)
    }

    /// `pages` such images, grey or RGB, with or without alpha. Several make a first axis.
    pub fn stored(
        self,
        pages: usize,
        (element, order): (Element, ByteOrder),
        samples: Vec<u8>,
    ) -> Result<Stored, Cause> {
        let mut dims = self.shape()?.dims().to_vec();
        if pages != 1 {
            dims.insert(0, pages);
        }
        let colour = if self.channels < 3 { Colour::GREY } else { Colour::Rgb };
        let stored = Stored::decoded(Shape::new(dims)?, element, order, samples);
        Ok(Stored { pixel: Some((colour, self.channels.into())), ..stored })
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

/// Refuses a decompression bomb, in formats where a few bytes can stand for any number of pixels.
pub(super) fn check_expansion(decoded: u128, file_size: usize) -> Result<(), Cause> {
    const ALWAYS_ALLOWED: u128 = 256 << 20;
    const RATIO: u128 = 4096;
    if decoded <= ALWAYS_ALLOWED.max(file_size as u128 * RATIO) {
        return Ok(());
    }
    Err(Cause::Unsupported(format!(
        "its header asks for {decoded} bytes, over {RATIO} times the file's {file_size}; \
         if that is right, save it uncompressed"
    )))
}

/// Spreads samples of up to 32 bits, packed from the top, over `size` little-endian bytes each.
/// Each row of `row_len` starts on a new byte.
pub(super) fn unpack(
    packed: &[u8],
    bits: u8,
    row_len: usize,
    size: usize,
) -> Result<Vec<u8>, Cause> {
    let rows = packed.chunks_exact((row_len * usize::from(bits)).div_ceil(8));
    let mut samples = crate::error::zeroed(rows.len() * row_len * size)?;
    for (row, out) in rows.zip(samples.chunks_exact_mut(row_len * size)) {
        let (mut bytes, mut window, mut held) = (row.iter(), 0_u64, 0);
        for sample in out.chunks_exact_mut(size) {
            while held < bits {
                window = window << 8 | u64::from(*bytes.next().unwrap_or(&0));
                held += 8;
            }
            held -= bits;
            let value = window >> held & ((1 << bits) - 1);
            sample.iter_mut().zip(value.to_le_bytes()).for_each(|(to, byte)| *to = byte);
        }
    }
    Ok(samples)
}

/// Keeps the first `to` bytes of each pixel of `from`.
pub(super) fn drop_channels(samples: &mut Vec<u8>, from: usize, to: usize) {
    let pixels = samples.len() / from;
    for pixel in 0..pixels {
        samples.copy_within(pixel * from..pixel * from + to, pixel * to);
    }
    samples.truncate(pixels * to);
}

/// Colours from a palette as the fewest channels that hold them: alpha goes if all is opaque, and
/// then the colours if all is grey. Gives the channels that are left.
pub(super) fn shrink_rgba(samples: &mut Vec<u8>) -> u16 {
    let pixels = samples.as_chunks::<4>().0;
    if pixels.iter().any(|pixel| pixel[3] != u8::MAX) {
        return 4;
    }
    let channels = if pixels.iter().all(|[r, g, b, _]| r == g && g == b) { 1 } else { 3 };
    drop_channels(samples, 4, channels.into());
    channels
}

/// Runs `check` on a second thread during `decode`, or after it if no thread can be had.
pub(super) fn side_by_side<D, C: Send>(
    decode: impl FnOnce() -> D,
    check: impl Fn() -> C + Sync,
) -> (D, C) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, &check);
        (decode(), thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(&check))
    })
}
