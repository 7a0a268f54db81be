//! The header of an uncompressed TIFF.

use std::io::Cursor;

use tiff::TiffResult;
use tiff::encoder::{Rational, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{
    CompressionMethod, ExtraSamples, PhotometricInterpretation as Photometric, ResolutionUnit,
    SampleFormat, Tag,
};

use crate::element::Element;
use crate::format::image::Extent;
use crate::format::kind::Format;
use crate::{Cause, Shape};

/// Readers hold a strip at a time.
const STRIP_BYTES: u64 = 1 << 20;

/// Everything but the values, which follow it in C order. As the directory comes first, the file
/// can be streamed, even into a pipe.
pub(crate) fn header(shape: &Shape, element: Element) -> Result<Vec<u8>, Cause> {
    let extent = Extent::of(shape, Format::Tiff, u16::MAX)?;
    // Not every reader knows BigTIFF, so it is used only when 32-bit offsets overflow.
    sized::<TiffKindStandard>(extent, element)
        .or_else(|_| sized::<TiffKindBig>(extent, element))
        .map_err(|error| Cause::Unsupported(error.to_string()))
}

/// The directory says where the values start, which a first pass finds out.
fn sized<K: TiffKind>(extent: Extent, element: Element) -> TiffResult<Vec<u8>> {
    let start = directory::<K>(extent, element, 0)?.len().next_multiple_of(64);
    let mut header = directory::<K>(extent, element, start as u64)?;
    header.resize(start, 0);
    Ok(header)
}

fn directory<K: TiffKind>(extent: Extent, element: Element, start: u64) -> TiffResult<Vec<u8>> {
    let Extent { height, width, channels } = extent;
    let row = u64::from(width) * u64::from(channels) * element.bytes() as u64;
    let rows_per_strip = (STRIP_BYTES / row).clamp(1, height.into());
    let (strip, end) = (rows_per_strip * row, start + u64::from(height) * row);
    K::convert_offset(end)?;
    let (mut offsets, mut counts) = (Vec::new(), Vec::new());
    for offset in (start..end).step_by(strip as usize) {
        offsets.push(K::convert_offset(offset)?);
        counts.push(K::convert_offset(strip.min(end - offset))?);
    }

    let (photometric, colours, extra) = match channels {
        2 => (Photometric::BlackIsZero, 1, ExtraSamples::UnassociatedAlpha),
        3 | 4 => (Photometric::RGB, 3, ExtraSamples::UnassociatedAlpha),
        _ => (Photometric::BlackIsZero, 1, ExtraSamples::Unspecified),
    };
    let format = match element.kind() {
        'f' => SampleFormat::IEEEFP,
        'i' => SampleFormat::Int,
        _ => SampleFormat::Uint,
    };
    let repeat = |value: u16, times: u16| vec![value; times.into()];

    let mut header = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::<_, K>::new_generic(&mut header)?;
    let mut tags = encoder.image_directory()?;
    tags.write_tag(Tag::ImageWidth, width)?;
    tags.write_tag(Tag::ImageLength, height)?;
    tags.write_tag(Tag::SamplesPerPixel, channels)?;
    tags.write_tag(Tag::BitsPerSample, &repeat(8 * element.bytes() as u16, channels)[..])?;
    tags.write_tag(Tag::SampleFormat, &repeat(format.to_u16(), channels)[..])?;
    tags.write_tag(Tag::PhotometricInterpretation, photometric.to_u16())?;
    if channels > colours {
        tags.write_tag(Tag::ExtraSamples, &repeat(extra.to_u16(), channels - colours)[..])?;
    }
    tags.write_tag(Tag::Compression, CompressionMethod::None.to_u16())?;
    tags.write_tag(Tag::RowsPerStrip, rows_per_strip as u32)?;
    tags.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    tags.write_tag(Tag::StripByteCounts, K::convert_slice(&counts))?;
    tags.write_tag(Tag::XResolution, Rational { n: 1, d: 1 })?;
    tags.write_tag(Tag::YResolution, Rational { n: 1, d: 1 })?;
    tags.write_tag(Tag::ResolutionUnit, ResolutionUnit::None.to_u16())?;
    tags.finish()?;
    Ok(header.into_inner())
}
