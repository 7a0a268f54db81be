//! Which images of a TIFF make its array.

use tiff::tags::Tag;

use super::codec::Codec;
use super::directory::{Directory, families};
use super::no_data::NoData;
use super::page::Page;
use crate::Cause;
use crate::element::ByteOrder;
use crate::error::zeroed;
use crate::format::image::check_expansion;
use crate::format::kind::Format;
use crate::format::stored::Stored;
use crate::precision::Numbers;

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    let mut notices = Vec::new();
    let pages = pages(file, &mut notices)?;
    let first = pages[0];
    let layout = |page: &Page<'_>| (page.extent, page.element);
    if let Some(index) = pages.iter().position(|page| layout(page) != layout(&first)) {
        let text = |page: &Page<'_>| {
            Ok::<_, Cause>(format!("{} of {}", page.extent.shape()?, page.element.name()))
        };
        return Err(Cause::Unsupported(format!(
            "its pages differ in shape or type, so they make no stack: page 1 is {}, and page {} \
             is {}; split them, as with `tiffsplit`",
            text(&first)?,
            index + 1,
            text(&pages[index])?,
        )));
    }
    let colour = first.colour()?;
    for (page, number) in pages.iter().zip(1..) {
        if page.colour()? != colour {
            return Err(Cause::Unsupported(format!(
                "its pages 1 and {number} differ in colour model or palette, so they make no \
                 stack; split them, as with `tiffsplit`"
            )));
        }
    }

    // Chunks can share their bytes, so their sum is checked as well as each.
    let (mut decoded, mut least_size, mut absent, mut spare) = (0, 0, 0, false);
    for page in &pages {
        for chunk in page.chunks()? {
            let bytes = page.check(&chunk)?;
            decoded += bytes;
            least_size +=
                if chunk.len == 0 { 1 } else { bytes.div_ceil(page.codec.ratio().into()) };
            absent += usize::from(chunk.len == 0);
            spare |= page.has_spare_rows(&chunk);
        }
        if least_size > file.len() as u128 {
            return Err(Cause::Truncated(format!("its pixels cannot fit in {} bytes", file.len())));
        }
    }
    check_expansion(decoded, file.len())?;

    let mut frames: Vec<(Page<'_>, u64)> = pages.iter().map(|&page| (page, 0)).collect();
    match promised_frames(&first)? {
        promised if promised <= pages.len() as u64 => {}
        promised if pages.len() == 1 && first.codec == Codec::None && absent == 0 => {
            let start = first.chunks()?.map(|chunk| chunk.offset).min().unwrap_or(0);
            let step: u64 = first.chunks()?.map(|chunk| chunk.len).sum();
            first.directory.slice(start, step.saturating_mul(promised))?;
            frames = (0..promised).map(|frame| (first, frame * step)).collect();
        }
        promised => {
            let found = pages.len();
            return Err(Cause::Truncated(format!("it lists {promised} frames, and holds {found}")));
        }
    }
    if spare && frames.len() == pages.len() {
        return Err(Format::Tiff.malformed("it holds more pixels than its header says"));
    }

    // A sparse file leaves out the chunks that are all nodata, or all 0 if it has no such value.
    let (no_data, zero) = (NoData::of(&first)?, vec![0; first.element.bytes()]);
    let fill = no_data.as_ref().map_or(&zero, |no_data| &no_data.sample);
    let frame_len = first.extent.shape()?.len() * first.element.bytes();
    let mut samples = zeroed(frame_len.saturating_mul(frames.len()))?;
    for ((page, shift), samples) in frames.iter().zip(samples.chunks_exact_mut(frame_len)) {
        page.decode(samples, *shift, fill)?;
    }
    let (missing, element) =
        no_data.map_or(Ok((0, first.element)), |no_data| no_data.replace(&mut samples))?;

    let stored = first.extent.stored(frames.len(), (element, ByteOrder::Little), samples)?;
    if missing > 0 {
        notices
            .push(format!("{missing} of {} values are nodata, and became NaN", stored.shape.len()));
    }
    let numbers = Numbers { long: Numbers::of(first.element).long, ..stored.numbers };
    Ok(Stored { pixel: Some((colour, first.extent.channels.into())), numbers, notices, ..stored })
}

/// The images at full size: of a directory and its SubIFDs, those that are largest. There is at
/// least one, even if all are marked as reduced.
fn pages<'a>(file: &'a [u8], notices: &mut Vec<String>) -> Result<Vec<Page<'a>>, Cause> {
    const REDUCED: u32 = 0b001;
    const MASK: u32 = 0b100;
    // Whether it is an image in its own right, and its area.
    let rank = |it: Directory<'a>| {
        let kind = it.number(Tag::NewSubfileType, 0)?;
        if kind & MASK != 0 {
            return Err(Cause::Unsupported(
                "it has a mask of the pixels that are missing, which is not supported; make it an \
                 alpha channel, as with `gdalwarp -dstalpha FILE out.tif`"
                    .into(),
            ));
        }
        let full = kind & REDUCED == 0 && it.number(Tag::SubfileType, 1)? != 2;
        let (height, width) = (it.number(Tag::ImageLength, 0)?, it.number(Tag::ImageWidth, 0)?);
        Ok((full, u64::from(height) * u64::from(width), it))
    };
    let (mut all, mut chosen) = (Vec::new(), Vec::new());
    for family in families(file)? {
        let ranked = family.into_iter().map(rank).collect::<Result<Vec<_>, _>>()?;
        let largest = ranked.iter().filter(|it| it.0).map(|it| it.1).max();
        chosen.extend(ranked.iter().filter(|it| it.0 && Some(it.1) == largest).map(|it| it.2));
        all.extend(ranked);
    }
    if chosen.is_empty() {
        let largest = all.iter().rev().max_by_key(|it| it.1);
        chosen.push(largest.ok_or_else(|| Format::Tiff.malformed("it has no image"))?.2);
    }
    if all.len() > chosen.len() {
        let skipped = all.len() - chosen.len();
        notices.push(format!("its thumbnails and overviews were skipped: {skipped}"));
    }
    chosen.into_iter().map(Page::describe).collect()
}

/// ImageJ, tifffile and MetaMorph can put a whole stack behind one directory, frame after frame.
fn promised_frames(page: &Page<'_>) -> Result<u64, Cause> {
    const METAMORPH_PLANES: Tag = Tag::Unknown(33629);
    let text = page.directory.text(Tag::ImageDescription)?;
    let frames = if text.starts_with("ImageJ=") || text.starts_with("SCIFIO=") {
        text.lines().find_map(|line| line.strip_prefix("images=")?.trim().parse().ok())
    } else if let Some(rest) = text.strip_prefix("{\"shape\": [") {
        let dims = rest.split(']').next().unwrap_or_default().split(',');
        let samples = dims.map(|dim| dim.trim().parse().unwrap_or(0)).fold(1, u64::saturating_mul);
        let frames = (u128::from(samples) / page.extent.samples()) as u64;
        text.contains("\"truncated\": true").then_some(frames)
    } else {
        Some(page.directory.numbers(METAMORPH_PLANES)?.len() as u64)
    };
    Ok(frames.unwrap_or(1))
}
