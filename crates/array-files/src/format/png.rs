//! PNG: unsigned samples of up to 16 bits.

use std::io::{Cursor, Write};

use png::{BitDepth, ColorType, DecodingError, EncodingError, Transformations};

use super::image::{DEFLATE_RATIO, Extent, drop_channels, side_by_side, unpack};
use super::kind::Format;
use super::stored::Stored;
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::{Cause, Shape};

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    // The check against the file's size below takes the place of the decoder's fixed limit.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);

    let info = decoder.read_header_info().map_err(decoding)?;
    let channels = info.color_type.samples() as u16;
    let extent = Extent { height: info.height, width: info.width, channels };
    extent.check_fits(info.bit_depth as u8, file.len() as u64, DEFLATE_RATIO)?;
    let filtered = filtered_len(info);
    // Expanding anything but a palette would rescale the values.
    let palette = info.color_type == ColorType::Indexed;
    if palette {
        decoder.set_transformations(Transformations::EXPAND);
    }

    let mut reader = decoder.read_info().map_err(decoding)?;
    if let Some(frames @ 2..) = reader.info().animation_control.map(|a| a.num_frames) {
        return Err(Cause::convert_it(format_args!("an animated PNG, of {frames} frames,")));
    }
    let (colour, depth) = reader.output_color_type();
    let extent = Extent { channels: colour.samples() as u16, ..extent };
    let mut samples = zeroed(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    // The decoder stops at the last row and ignores any more, so they are measured apart.
    let (frame, too_long) =
        side_by_side(|| reader.next_frame(&mut samples), || inflates_past(file, filtered));
    let frame = frame.map_err(decoding)?;
    if too_long {
        return Err(Format::Png.malformed("it holds more pixels than its header says"));
    }
    if (frame.height, frame.width) != (extent.height, extent.width) {
        return Err(Format::Png.malformed("its first frame does not fill the image"));
    }
    reader.finish().map_err(decoding)?;

    if (depth as u8) < 8 {
        samples = unpack(&samples, depth as u8, extent.width as usize, 1)?;
    }
    let element = if depth == BitDepth::Sixteen { Element::U16 } else { Element::U8 };
    let mut stored = extent.stored(1, (element, ByteOrder::Big), samples)?;
    if palette {
        stored.notices.push("it has a palette, and was read as its colours, not indices".into());
    }
    Ok(stored)
}

/// The bytes of all rows of all passes, each with its filter's byte.
fn filtered_len(info: &png::Info<'_>) -> u64 {
    // The first row and column of each Adam7 pass, and its steps down and across.
    const ADAM7: [[u32; 4]; 7] = [
        [0, 0, 8, 8],
        [0, 4, 8, 8],
        [4, 0, 8, 4],
        [0, 2, 4, 4],
        [2, 0, 4, 2],
        [0, 1, 2, 2],
        [1, 0, 2, 1],
    ];
    let passes = if info.interlaced { &ADAM7[..] } else { &[[0, 0, 1, 1]] };
    let pass_len = |&[top, left, down, across]: &[u32; 4]| {
        let rows = info.height.saturating_sub(top).div_ceil(down);
        match info.width.saturating_sub(left).div_ceil(across) {
            0 => 0,
            width => u64::from(rows) * info.raw_row_length_from_width(width) as u64,
        }
    };
    passes.iter().map(pass_len).sum()
}

/// Whether the image data inflates to more than `len` bytes. Damage is left to the decoder.
fn inflates_past(file: &[u8], len: u64) -> bool {
    let (mut inflater, mut scratch) = (flate2::Decompress::new(true), vec![0; 64 << 10]);
    let mut rest = &file[8..];
    while let Some((&[a, b, c, d, ref name @ ..], after)) = rest.split_first_chunk::<8>() {
        let size = u32::from_be_bytes([a, b, c, d]) as usize;
        let Some((mut data, after)) = after.split_at_checked(size) else { break };
        while name == b"IDAT" && inflater.total_out() <= len {
            let before = (inflater.total_in(), inflater.total_out());
            let status = inflater.decompress(data, &mut scratch, flate2::FlushDecompress::None);
            data = &data[(inflater.total_in() - before.0) as usize..];
            if status.is_err() || before == (inflater.total_in(), inflater.total_out()) {
                break;
            }
        }
        rest = after.get(4..).unwrap_or_default();
    }
    inflater.total_out() > len
}

fn decoding(error: DecodingError) -> Cause {
    match error {
        DecodingError::IoError(error) => error.into(),
        other => Format::Png.malformed(other),
    }
}

/// The type of the samples to write: the one that was `asked` for, or else one as wide as the widest
/// input. `None` is the least that holds the values.
pub(crate) fn depth(
    asked: Option<Element>,
    inputs: impl Iterator<Item = Element>,
) -> Result<Option<Element>, Cause> {
    let widest = inputs.map(|it| if it.kind() == 'f' { 4 } else { it.bytes() }).max();
    match (asked, widest) {
        (None, Some(bytes @ (1 | 2))) => Ok(Element::new('u', bytes)),
        (None | Some(Element::U8 | Element::U16), _) => Ok(asked),
        (Some(other), _) => Err(Cause::Unsupported(format!(
            "a PNG stores u8 or u16, not {}; .npy, .tiff and raw files store any type",
            other.name()
        ))),
    }
}

/// Gathers an image, since its depth may rest on its largest value.
#[derive(Debug)]
pub(crate) struct Writer {
    extent: Extent,
    depth: Option<Element>,
    samples: Vec<u8>,
}

impl Writer {
    pub fn new(shape: &Shape, depth: Option<Element>) -> Result<Self, Cause> {
        let extent = Extent::of(shape, Format::Png, 4)?;
        let mut samples = zeroed(shape.len() * depth.unwrap_or(Element::U16).bytes())?;
        samples.clear();
        Ok(Self { extent, depth, samples })
    }

    /// Takes the next samples, which are little-endian and of the depth's type, or else `u16`.
    pub fn append(&mut self, samples: &[u8]) {
        self.samples.extend_from_slice(samples);
    }

    pub fn encode(mut self, out: impl Write) -> Result<(), Cause> {
        let pairs = self.samples.as_chunks_mut::<2>().0;
        let depth = match self.depth {
            Some(Element::U8) => BitDepth::Eight,
            None if pairs.iter().all(|&[_, high]| high == 0) => {
                drop_channels(&mut self.samples, 2, 1);
                BitDepth::Eight
            }
            _ => {
                pairs.iter_mut().for_each(|pair| pair.reverse());
                BitDepth::Sixteen
            }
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
        writer.write_image_data(&self.samples).map_err(encoding)?;
        writer.finish().map_err(encoding)
    }
}

fn encoding(error: EncodingError) -> Cause {
    match error {
        EncodingError::IoError(error) => error.into(),
        other => Cause::Unsupported(other.to_string()),
    }
}
