//! A TIFF's compression methods and predictors.

use std::convert::Infallible;

use fax::decoder::{DecodeStatus, Group4Decoder, pels};
use ruzstd::decoding::FrameDecoder;
use ruzstd::decoding::errors::FrameDecoderError;

use crate::Cause;
use crate::format::image::{DEFLATE_RATIO, Extent};
use crate::format::jpeg::{self, Jpeg};
use crate::format::kind::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Codec {
    None,
    PackBits,
    Lzw,
    Deflate,
    Zstandard,
    Jpeg,
    Group4,
}

impl Codec {
    /// The method with this number in the Compression tag.
    pub fn new(number: u32) -> Result<Self, Cause> {
        let name = match number {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Group4),
            5 => return Ok(Self::Lzw),
            7 => return Ok(Self::Jpeg),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34926 | 50000 => return Ok(Self::Zstandard),
            2 | 32771 => "CCITT run-length",
            3 => "Group 3 fax",
            6 => "old-style JPEG",
            32809 => "ThunderScan",
            32909 => "PixarLog",
            33003..=33005 | 34712 => "JPEG 2000",
            34661 => "JBIG",
            34676 | 34677 => "SGI LogLuv",
            34887 => "LERC",
            34892 => "DNG's lossy JPEG",
            34925 => "LZMA",
            34927 | 50001 => "WebP",
            34933 => "PNG",
            22610 | 34934 => "JPEG XR",
            50002 | 52546 => "JPEG XL",
            _ => &format!("method {number}"),
        };
        Err(Cause::Unsupported(format!(
            "its compression, {name}, is not supported; \
             convert it, as with `tiffcp -c zip FILE out.tif` or Python's tifffile"
        )))
    }

    /// The most that it can shrink data by.
    pub fn ratio(self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => DEFLATE_RATIO,
            Self::Lzw => 4096,
            Self::Jpeg => jpeg::RATIO,
            Self::Zstandard | Self::Group4 => 65536,
        }
    }

    /// Decodes `data` into `out`, and gives the bytes that it made: more than `out` has if they do
    /// not fit. `chunk` is the size of a strip or tile, and `tables` is what its JPEGs share.
    pub fn decode(
        self,
        data: &[u8],
        out: &mut [u8],
        chunk: Extent,
        tables: &[u8],
    ) -> Result<usize, Cause> {
        let damaged = |error: &dyn std::fmt::Display| {
            Format::Tiff.malformed(format!("its {self:?} data is damaged: {error}"))
        };
        match self {
            Self::None => Ok(copy(data, out)),
            Self::PackBits => unpack_bits(data, out),
            Self::Lzw => {
                // Early writers packed the codes from the bottom.
                let mut decoder = match data {
                    [0, second, ..] if second & 1 == 1 => {
                        weezl::decode::Decoder::new(weezl::BitOrder::Lsb, 8)
                    }
                    _ => weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8),
                };
                let (mut read, mut made) = (0, 0);
                while made < out.len() {
                    let step = decoder.decode_bytes(&data[read..], &mut out[made..]);
                    (read, made) = (read + step.consumed_in, made + step.consumed_out);
                    if !matches!(step.status.map_err(|e| damaged(&e))?, weezl::LzwStatus::Ok) {
                        break;
                    }
                }
                Ok(made)
            }
            Self::Deflate => {
                let mut inflater = flate2::Decompress::new(true);
                let status = inflater.decompress(data, out, flate2::FlushDecompress::Finish);
                status.map_err(|error| damaged(&error))?;
                Ok(inflater.total_out() as usize)
            }
            Self::Zstandard => match FrameDecoder::new().decode_all(data, out) {
                Err(FrameDecoderError::TargetTooSmall) => Ok(usize::MAX),
                made => made.map_err(|error| damaged(&error)),
            },
            Self::Jpeg => {
                // The tables are a JPEG of their own, whose end gives way to the chunk's start.
                let whole = match (tables, data) {
                    ([tables @ .., _, _], [_, _, data @ ..]) => &[tables, data].concat(),
                    _ => data,
                };
                let jpeg = Jpeg::open(whole)?;
                let Extent { width, channels, .. } = jpeg.extent;
                if (width, channels) != (chunk.width, chunk.channels)
                    || jpeg.extent.samples() > out.len() as u128
                {
                    return Err(damaged(&"its size is not the one in the header"));
                }
                Ok(copy(&jpeg.decode()?, out))
            }
            Self::Group4 => {
                let width = u16::try_from(chunk.width)
                    .map_err(|_| Cause::convert_it("Group 4 over 65535 pixels wide"))?;
                let bytes = data.iter().copied().map(Ok::<u8, Infallible>);
                let Ok(mut decoder) = Group4Decoder::new(bytes, width);
                let (mut made, row_len) = (0, usize::from(width).div_ceil(8));
                // The end mark is optional, so what cannot be decoded ends the data too.
                while let Ok(DecodeStatus::Incomplete) = decoder.advance() {
                    let Some(row) = out.get_mut(made..made + row_len) else {
                        return Ok(usize::MAX);
                    };
                    row.fill(0);
                    for (x, colour) in pels(decoder.transition(), width).enumerate() {
                        row[x / 8] |= u8::from(colour == fax::Color::Black) << (7 - x % 8);
                    }
                    made += row_len;
                }
                Ok(made)
            }
        }
    }
}

fn copy(data: &[u8], out: &mut [u8]) -> usize {
    let len = data.len().min(out.len());
    out[..len].copy_from_slice(&data[..len]);
    data.len()
}

fn unpack_bits(mut data: &[u8], out: &mut [u8]) -> Result<usize, Cause> {
    let mut made = 0;
    // A lone last byte is padding.
    while let ([head, rest @ ..], true) = (data, data.len() > 1 && made < out.len()) {
        let (len, stored) = match *head {
            0..128 => (usize::from(*head) + 1, usize::from(*head) + 1),
            128 => (0, 0),
            _ => (257 - usize::from(*head), 1),
        };
        let run;
        (run, data) = rest.split_at_checked(stored).ok_or_else(Cause::ends_early)?;
        match (out.get_mut(made..made + len), run) {
            (None, _) => return Ok(usize::MAX),
            (Some(out), &[byte]) => out.fill(byte),
            (Some(out), _) => out.copy_from_slice(run),
        }
        made += len;
    }
    Ok(made)
}

/// Undoes predictor 2, in which each little-endian sample is a difference from the pixel before.
pub(super) fn add_up(row: &mut [u8], size: usize, channels: usize) {
    fn sized<const N: usize>(row: &mut [u8], channels: usize) {
        let row = row.as_chunks_mut::<N>().0;
        let wide = |bytes: [u8; N]| bytes.iter().rfold(0, |n: u64, &byte| n << 8 | u64::from(byte));
        for at in channels..row.len() {
            let sum = wide(row[at]).wrapping_add(wide(row[at - channels]));
            row[at].copy_from_slice(&sum.to_le_bytes()[..N]);
        }
    }
    match size {
        1 => sized::<1>(row, channels),
        2 => sized::<2>(row, channels),
        4 => sized::<4>(row, channels),
        _ => sized::<8>(row, channels),
    }
}

/// Undoes predictor 3, which sorts a row's bytes by significance and stores their differences.
pub(super) fn gather_floats(row: &mut [u8], size: usize, channels: usize) {
    add_up(row, 1, channels);
    let planes = row.to_vec();
    for (byte, plane) in planes.chunks_exact(row.len() / size).rev().enumerate() {
        row.chunks_exact_mut(size).zip(plane).for_each(|(sample, &value)| sample[byte] = value);
    }
}

/// Undoes the colour transform that is part of JPEG compression (ITU-T T.871).
pub(super) fn ycbcr_to_rgb(samples: &mut [u8]) {
    for pixel in samples.as_chunks_mut::<3>().0 {
        let [y, cb, cr] = pixel.map(f32::from);
        let (cb, cr) = (cb - 128.0, cr - 128.0);
        let rgb = [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb];
        *pixel = rgb.map(|value| (value + 0.5) as u8);
    }
}
