//! PNG: unsigned samples of up to 16 bits.

use std::fs::File;
use std::io::{BufReader, Write};

use png::{BitDepth, ColorType, DecodingError, EncodingError, Transformations};

use super::image::{DEFLATE_RATIO, Extent, unpack};
use super::{Format, Stored};
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::{Cause, Shape};

pub(super) fn read(file: File, size: u64) -> Result<Stored, Cause> {
    // The check against the file's size below takes the place of the decoder's fixed limit.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = png::Decoder::new_with_limits(BufReader::new(file), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);

    let info = decoder.read_header_info().map_err(decoding)?;
    let channels = info.color_type.samples() as u16;
    let extent = Extent { height: info.height, width: info.width, channels };
    extent.check_fits(info.bit_depth as u8, size, DEFLATE_RATIO)?;
    // Expanding anything but a palette would rescale the values.
    let palette = info.color_type == ColorType::Indexed;
    if palette {
        decoder.set_transformations(Transformations::EXPAND);
    }

    let mut reader = decoder.read_info().map_err(decoding)?;
    if let Some(frames @ 2..) = reader.info().animation_control.map(|a| a.num_frames) {
        return Err(Cause::Unsupported(format!(
            "it is an animation of {frames} frames; save one frame, or the stack as .npy"
        )));
    }
    let (colour, depth) = reader.output_color_type();
    let shape = Extent { channels: colour.samples() as u16, ..extent }.shape()?;
    let mut samples = zeroed(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    let frame = reader.next_frame(&mut samples).map_err(decoding)?;
    if (frame.height, frame.width) != (extent.height, extent.width) {
        return Err(Format::Png.malformed("its first frame does not fill the image"));
    }
    reader.finish().map_err(decoding)?;

    if (depth as u8) < 8 {
        samples = unpack(&samples, depth as u8, extent.width as usize)?;
    }
    let element = if depth == BitDepth::Sixteen { Element::U16 } else { Element::U8 };
    let mut stored = Stored::decoded(shape, element, ByteOrder::Big, samples);
    if palette {
        stored.notices.push("it has a palette, and was read as its colours, not indices".into());
    }
    Ok(stored)
}

fn decoding(error: DecodingError) -> Cause {
    match error {
        DecodingError::IoError(error) => error.into(),
        other => Format::Png.malformed(other),
    }
}

/// Gathers an image, since its depth may rest on its largest value.
#[derive(Debug)]
pub(crate) struct Writer {
    extent: Extent,
    /// `None` picks the least depth that holds the values.
    depth: Option<BitDepth>,
    samples: Vec<u16>,
    clamped: usize,
    rounded: usize,
    nans: usize,
}

impl Writer {
    pub fn new(shape: &Shape, like: Element) -> Result<Self, Cause> {
        let extent = Extent::of(shape, Format::Png, 4)?;
        let depth = match like {
            Element::Bool | Element::U8 | Element::I8 => Some(BitDepth::Eight),
            Element::U16 | Element::I16 => Some(BitDepth::Sixteen),
            _ => None,
        };
        Ok(Self { extent, depth, samples: zeroed(shape.len())?, clamped: 0, rounded: 0, nans: 0 })
    }

    /// Stores `values` from sample `start` on.
    pub fn put(&mut self, start: usize, values: &[f32]) {
        // Adding 2²³ leaves no bits for a fraction, so it rounds to nearest, ties to even. Unlike
        // `round_ties_even`, this vectorises on every x86-64.
        const NO_FRACTION: f32 = 8_388_608.0;
        let max = if self.depth == Some(BitDepth::Eight) { 255.0 } else { 65535.0 };
        let (mut clamped, mut rounded, mut nans) = (0, 0, 0);
        for (sample, &value) in self.samples[start..].iter_mut().zip(values) {
            let in_range = if value > 0.0 { value.min(max) } else { 0.0 };
            let shifted = in_range + NO_FRACTION;
            *sample = shifted.to_bits() as u16;
            clamped += usize::from((value < 0.0) | (value > max));
            rounded += usize::from(shifted - NO_FRACTION != in_range);
            nans += usize::from(value.is_nan());
        }
        self.clamped += clamped;
        self.rounded += rounded;
        self.nans += nans;
    }

    /// Writes the file, and says which values it could not keep.
    pub fn encode(mut self, out: impl Write) -> Result<Vec<String>, Cause> {
        let len = self.samples.len();
        let depth = self.depth.unwrap_or_else(|| match self.samples.iter().max() {
            Some(256..) => BitDepth::Sixteen,
            _ => BitDepth::Eight,
        });
        let bytes: &[u8] = if depth == BitDepth::Sixteen {
            self.samples.iter_mut().for_each(|sample| *sample = sample.to_be());
            bytemuck::cast_slice(&self.samples)
        } else {
            let bytes = bytemuck::cast_slice_mut(&mut self.samples);
            (0..len).for_each(|index| bytes[index] = bytes[2 * index]);
            &bytes[..len]
        };

        let mut encoder = png::Encoder::new(out, self.extent.width, self.extent.height);
        encoder.set_depth(depth);
        encoder.set_color(match self.extent.channels {
            1 => ColorType::Grayscale,
            2 => ColorType::GrayscaleAlpha,
            3 => ColorType::Rgb,
            _ => ColorType::Rgba,
        });
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(encoding)?;
        writer.write_image_data(bytes).map_err(encoding)?;
        writer.finish().map_err(encoding)?;

        let (bits, max) = (depth as u8, (1u32 << depth as u8) - 1);
        let changes = [
            (self.clamped, format!("clamped to the {bits}-bit range, 0 to {max}")),
            (self.rounded, "rounded to whole numbers".into()),
            (self.nans, "NaN, and became 0".into()),
        ];
        let changes = changes.iter().filter(|(count, _)| *count > 0);
        Ok(changes
            .map(|(count, how)| {
                format!("{count} of {len} values were {how}; .tiff and .npy keep them")
            })
            .collect())
    }
}

fn encoding(error: EncodingError) -> Cause {
    match error {
        EncodingError::IoError(error) => error.into(),
        other => Cause::Unsupported(other.to_string()),
    }
}
