//! Windows bitmaps: a palette, bit fields or run lengths.
//!
//! The light decoders make up what a short file lacks, and `image` would lengthen every first build.

use super::image::{BYTES, Extent, drop_channels, shrink_rgba, unpack};
use super::kind::Format;
use super::stored::Stored;
use crate::Cause;
use crate::error::zeroed;

const PLAIN: u32 = 0;
const RLE8: u32 = 1;
const RLE4: u32 = 2;
const BIT_FIELDS: u32 = 3;
const ALPHA_BIT_FIELDS: u32 = 6;

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    let field = |at: usize, len: usize| {
        file.get(at..at + len).map(little_endian).ok_or_else(Cause::ends_early)
    };
    let (start, header) = (field(10, 4)? as usize, field(14, 4)? as usize);
    let (width, height, bits, method) = match header {
        12 => (field(18, 2)?, field(20, 2)? as i32, field(24, 2)?, PLAIN),
        40.. => (field(18, 4)?, field(22, 4)? as i32, field(28, 2)?, field(30, 4)?),
        _ => return Err(Cause::convert_it("an OS/2 bitmap with a short header")),
    };
    let (extra, data) = file.split_at_checked(start).ok_or_else(Cause::ends_early)?;
    let extent = Extent { height: height.unsigned_abs(), width, channels: 4 };
    if extent.samples() == 0 {
        return Err(Format::Bmp.malformed("it has no pixels"));
    }
    let (width, rows) = (width as usize, extent.height as usize);

    let expanded;
    let (data, bits, stride) = match (method, bits) {
        (RLE8, 8) | (RLE4, 4) => {
            // A run is at most 255 pixels for 2 bytes, but a jump is more.
            Extent { channels: 1, ..extent }.check_fits(8, data.len() as u64, 1024)?;
            expanded = expand_runs(data, bits == 4, width, rows)?;
            (&expanded[..], 8, width)
        }
        (PLAIN, 1 | 2 | 4 | 8 | 24) | (PLAIN | BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 32) => {
            Extent { channels: 1, ..extent }.check_fits(bits as u8, data.len() as u64, 1)?;
            (data, bits as usize, (width * bits as usize).div_ceil(32) * 4)
        }
        (4 | 5, _) => return Err(Cause::convert_it("a JPEG or PNG inside a BMP")),
        _ => return Err(Cause::convert_it(format!("BMP compression {method} at {bits} bits"))),
    };
    let masks = match (method, bits) {
        (BIT_FIELDS | ALPHA_BIT_FIELDS, _) => {
            let alpha = if header >= 56 || method != BIT_FIELDS { field(66, 4)? } else { 0 };
            [field(54, 4)?, field(58, 4)?, field(62, 4)?, alpha]
        }
        (_, 16) => [0x7c00, 0x3e0, 0x1f, 0],
        _ => [0xff_0000, 0xff00, 0xff, 0],
    };
    if masks.iter().any(|mask| mask.count_ones() > 8) {
        return Err(Cause::convert_it("a BMP with channels of over 8 bits"));
    }
    let palette = extra.get(14 + header..).unwrap_or_default();
    let palette: Vec<&[u8]> = palette.chunks_exact(if header == 12 { 3 } else { 4 }).collect();

    let mut samples = zeroed::<u8>(extent.shape()?.len())?;
    for (y, out) in samples.as_chunks_mut::<4>().0.chunks_exact_mut(width).enumerate() {
        // A negative height puts the top row first.
        let from = stride * if height < 0 { y } else { rows - 1 - y };
        let row =
            data.get(from..from + (width * bits).div_ceil(8)).ok_or_else(Cause::ends_early)?;
        if bits > 8 {
            for (out, pixel) in out.iter_mut().zip(row.chunks_exact(bits / 8).map(little_endian)) {
                *out = masks.map(|mask| channel(pixel, mask));
            }
            continue;
        }
        for (out, index) in out.iter_mut().zip(unpack(row, bits as u8, width, 1)?) {
            let Some(&&[b, g, r, ..]) = palette.get(usize::from(index)) else {
                return Err(Format::Bmp.malformed("a pixel is outside its palette"));
            };
            *out = [r, g, b, u8::MAX];
        }
    }
    let channels = match (bits, masks[3]) {
        (..=8, _) => shrink_rgba(&mut samples),
        (_, 0) => {
            drop_channels(&mut samples, 4, 3);
            3
        }
        _ => 4,
    };
    if data.len() >= stride * (rows + 1) + 4 && header < 124 {
        return Err(Format::Bmp.malformed("it holds more pixels than its header says"));
    }
    Extent { channels, ..extent }.stored(1, BYTES, samples)
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u32::from(byte))
}

/// The field under `mask`, from 0 to 255. Fields of unequal widths share no other scale.
fn channel(pixel: u32, mask: u32) -> u8 {
    let Some(full) = mask.checked_shr(mask.trailing_zeros()) else { return u8::MAX };
    let value = (pixel & mask) >> mask.trailing_zeros();
    if full == 255 { value as u8 } else { (u64::from(value) * 255 / u64::from(full)) as u8 }
}

/// One palette index a pixel. Pixels that the runs jump over have index 0.
fn expand_runs(
    mut data: &[u8],
    nibbles: bool,
    width: usize,
    rows: usize,
) -> Result<Vec<u8>, Cause> {
    let mut take = |len: usize| data.split_off(..len).ok_or_else(Cause::ends_early);
    let (mut indices, mut x, mut y) = (zeroed(width * rows)?, 0, 0);
    loop {
        let pair = take(2)?;
        let (len, bytes) = match (usize::from(pair[0]), usize::from(pair[1])) {
            (0, 0) => {
                (x, y) = (0, y + 1);
                continue;
            }
            (0, 1) if y + 1 < rows => return Err(Cause::ends_early()),
            (0, 1) => return Ok(indices),
            (0, 2) => {
                let jump = take(2)?;
                (x, y) = (x + usize::from(jump[0]), y + usize::from(jump[1]));
                continue;
            }
            (0, len) => (len, take(len.div_ceil(1 + usize::from(nibbles)).next_multiple_of(2))?),
            (len, _) => (len, &pair[1..]),
        };
        // Some writers encode each row's padding too.
        if y >= rows || x + len > width.next_multiple_of(if nibbles { 8 } else { 4 }) {
            return Err(Format::Bmp.malformed("it holds more pixels than its header says"));
        }
        for i in 0..len.min(width.saturating_sub(x)) {
            indices[y * width + x + i] = match nibbles {
                true => bytes[i / 2 % bytes.len()] >> (4 - i % 2 * 4) & 15,
                false => bytes[i % bytes.len()],
            };
        }
        x += len;
    }
}
