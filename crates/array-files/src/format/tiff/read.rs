//! Decoding a TIFF into interleaved samples.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Cursor, Read};

use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::{CompressionMethod, PhotometricInterpretation as Photometric, Tag};

use super::{cause, photometric};
use crate::Cause;
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::format::image::{DEFLATE_RATIO, Extent, unpack};
use crate::format::{Format, Stored};

type Decoder<'a> = tiff::decoder::Decoder<Cursor<&'a [u8]>>;

pub(in crate::format) fn read(mut file: File) -> Result<Stored, Cause> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let label = photometric::relabel(&mut bytes);
    // The other limits stay: they bound the tags, as the samples go into buffers made here.
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = bytes.len();
    let mut decoder = Decoder::new(Cursor::new(&bytes[..])).map_err(cause)?.with_limits(limits);

    check_one_page(&mut decoder)?;
    let page = Page::describe(&mut decoder)?;
    page.check_sizes(&mut decoder, bytes.len() as u64)?;
    let mut samples = page.decode(&mut decoder)?;

    let notice = match label {
        Some(Photometric::YCbCr) if page.compression == CompressionMethod::ModernJPEG => {
            photometric::ycbcr_to_rgb(&mut samples);
            None
        }
        Some(Photometric::YCbCr) => Some("it was read as stored, in YCbCr"),
        Some(Photometric::RGBPalette) => Some("it has a palette, and was read as its indices"),
        Some(Photometric::WhiteIsZero) => Some("it was read as stored, where 0 is white"),
        _ => None,
    };
    // The decoder hands back the host's byte order.
    let stored = Stored::decoded(page.extent.shape()?, page.element, ByteOrder::Little, samples);
    Ok(Stored { notices: notice.into_iter().map(String::from).collect(), ..stored })
}

/// Refuses a stack of pages. Thumbnails, overviews and masks after the first page do not count.
fn check_one_page(decoder: &mut Decoder) -> Result<(), Cause> {
    const REDUCED_OR_MASK: u32 = 0b101;
    let (mut next, mut seen, mut pages) = (decoder.ifd_pointer(), HashSet::new(), 0);
    while let Some(pointer) = next.filter(|pointer| seen.insert(pointer.0)) {
        let directory = decoder.read_directory(pointer).map_err(cause)?;
        let kind = decoder.read_directory_tags(&directory).find_tag_unsigned(Tag::NewSubfileType);
        let kind: u32 = kind.map_err(cause)?.unwrap_or(0);
        pages += usize::from(seen.len() == 1 || kind & REDUCED_OR_MASK == 0);
        if pages > 1 {
            return Err(Cause::Unsupported(
                "it has several pages; save one page, or the stack as .npy".into(),
            ));
        }
        next = directory.next();
    }
    Ok(())
}

/// How a page's samples are laid out. A chunk is a strip or a tile.
struct Page {
    extent: Extent,
    /// With one channel if each has chunks of its own.
    chunk: Extent,
    element: Element,
    bits: u8,
    compression: CompressionMethod,
}

impl Page {
    fn describe(decoder: &mut Decoder) -> Result<Self, Cause> {
        const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
        let (width, height) = decoder.dimensions().map_err(cause)?;
        let (chunk_width, chunk_height) = decoder.chunk_dimensions();
        // All of these tags default to 1.
        let mut tag = |tag: Tag| -> Result<u16, Cause> {
            let values = decoder.find_tag_unsigned_vec(tag).map_err(cause)?;
            Ok(values.and_then(|values| values.first().copied()).unwrap_or(1))
        };
        let unsupported = |what: String| Cause::Unsupported(format!("{what} not supported"));
        if tag(Tag::FillOrder)? != 1 {
            return Err(unsupported("its reversed bit order (FillOrder 2) is".into()));
        }
        if tag(IMAGE_DEPTH)? != 1 {
            return Err(unsupported("it is a volume, and those are".into()));
        }
        let (format, bits) = (tag(Tag::SampleFormat)?, tag(Tag::BitsPerSample)?);
        let (kind, name) = match format {
            1 => ('u', "unsigned"),
            2 => ('i', "signed"),
            3 => ('f', "float"),
            _ => ('?', "complex or untyped"),
        };
        let element = match bits {
            1..8 if kind == 'u' => Some(Element::U8),
            _ if bits % 8 == 0 => Element::new(kind, usize::from(bits / 8)),
            _ => None,
        };
        let element =
            element.ok_or_else(|| unsupported(format!("its {bits}-bit {name} samples are")))?;
        let channels = tag(Tag::SamplesPerPixel)?;
        let chunk_channels = if tag(Tag::PlanarConfiguration)? == 2 { 1 } else { channels };
        Ok(Self {
            extent: Extent { height, width, channels },
            chunk: Extent { height: chunk_height, width: chunk_width, channels: chunk_channels },
            element,
            bits: bits as u8,
            compression: CompressionMethod::from_u16_exhaustive(tag(Tag::Compression)?),
        })
    }

    /// Checks that every chunk lies in the file, and is large enough for its pixels.
    fn check_sizes(&self, decoder: &mut Decoder, size: u64) -> Result<(), Cause> {
        // The most that each method can shrink data by.
        let ratio = match self.compression {
            CompressionMethod::None => 1,
            CompressionMethod::PackBits => 64,
            CompressionMethod::Deflate | CompressionMethod::OldDeflate => DEFLATE_RATIO,
            CompressionMethod::LZW | CompressionMethod::ModernJPEG => 4096,
            CompressionMethod::Fax4 => 65536,
            other => {
                return Err(Cause::Unsupported(format!(
                    "its compression, {other:?}, is not supported; \
                     use none, LZW, deflate, PackBits, JPEG or Group 4"
                )));
            }
        };
        self.extent.check_fits(self.bits, size, ratio)?;

        let tiled = decoder.get_chunk_type() == ChunkType::Tile;
        let (offsets, counts) = match tiled {
            true => (Tag::TileOffsets, Tag::TileByteCounts),
            false => (Tag::StripOffsets, Tag::StripByteCounts),
        };
        let offsets = decoder.get_tag_u64_vec(offsets).map_err(cause)?;
        let counts = decoder.get_tag_u64_vec(counts).map_err(cause)?;
        for ((offset, count), (_, top, _)) in offsets.into_iter().zip(counts).zip(self.chunks()) {
            if (offset, count) == (0, 0) {
                return Err(Cause::Unsupported("it is sparse: some pixels are not stored".into()));
            }
            let end = offset.saturating_add(count);
            if end > size {
                return Err(Cause::Truncated(format!(
                    "its pixels run to byte {end}, and it has {size}"
                )));
            }
            // The last strip is cut short, but a tile is always whole.
            let rows_left = if tiled { u32::MAX } else { self.extent.height - top as u32 };
            let chunk = Extent { height: self.chunk.height.min(rows_left), ..self.chunk };
            chunk.check_fits(self.bits, count, ratio)?;
        }
        Ok(())
    }

    /// The first channel, row and column of each chunk, in the file's order.
    fn chunks(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let starts = |end: u32, step: u32| (0..end as usize).step_by(step as usize);
        let (whole, chunk) = (self.extent, self.chunk);
        starts(whole.channels.into(), chunk.channels.into()).flat_map(move |channel| {
            starts(whole.height, chunk.height).flat_map(move |top| {
                starts(whole.width, chunk.width).map(move |left| (channel, top, left))
            })
        })
    }

    /// Goes chunk by chunk, because the decoder's whole-image calls neither interleave planes nor
    /// clip the bottom tiles of any plane but the first.
    fn decode(&self, decoder: &mut Decoder) -> Result<Vec<u8>, Cause> {
        let value = self.element.bytes();
        let pixel = usize::from(self.extent.channels) * value;
        let chunk_pixel = usize::from(self.chunk.channels) * value;
        let row = self.extent.width as usize * pixel;
        let mut samples = zeroed(self.extent.shape()?.len() * value)?;

        for (index, (channel, top, left)) in (0..).zip(self.chunks()) {
            let layout = decoder.image_chunk_buffer_layout(index).map_err(cause)?;
            let (width, height) = decoder.chunk_data_dimensions(index);
            let chunk_row = width as usize * chunk_pixel;
            let samples = &mut samples[top * row + left * pixel + channel * value..];
            if self.bits >= 8 && layout.len != chunk_row * height as usize {
                return Err(Format::Tiff.malformed("its channels do not match its colour model"));
            }
            if self.bits >= 8 && chunk_row == row && width == self.chunk.width {
                decoder.read_chunk_bytes(index, &mut samples[..layout.len]).map_err(cause)?;
                continue;
            }
            let rows = self.read_chunk(decoder, index, layout.len)?;
            let rows = rows.chunks_exact(self.chunk.width as usize * chunk_pixel);
            for (from, to) in rows.zip(samples.chunks_mut(row)) {
                let from = &from[..chunk_row];
                if chunk_pixel == pixel {
                    to[..chunk_row].copy_from_slice(from);
                } else {
                    for (from, to) in from.chunks_exact(value).zip(to.chunks_mut(pixel)) {
                        to[..value].copy_from_slice(from);
                    }
                }
            }
        }
        Ok(samples)
    }

    /// A chunk's rows at their full width, padding included, in whole bytes a sample.
    fn read_chunk(&self, decoder: &mut Decoder, index: u32, len: usize) -> Result<Vec<u8>, Cause> {
        let row_len = self.chunk.width as usize * usize::from(self.chunk.channels);
        let rows = if decoder.chunk_data_dimensions(index).0 == self.chunk.width {
            let mut rows = zeroed(len)?;
            decoder.read_chunk_bytes(index, &mut rows).map_err(cause)?;
            rows
        } else {
            // Left to drop the padding itself, the decoder reads row by row, and then its LZW
            // reader can mistake the last codes of a tile for a premature end.
            let stride = (row_len * usize::from(self.bits)).div_ceil(8);
            let mut rows = DecodingResult::U8(Vec::new());
            decoder.read_chunk_to_buffer(&mut rows, index, stride).map_err(cause)?;
            rows.as_buffer(0).as_bytes().to_vec()
        };
        if self.bits < 8 { unpack(&rows, self.bits, row_len) } else { Ok(rows) }
    }
}
