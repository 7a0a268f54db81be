//! JPEG, alone or inside a TIFF.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::image::{BYTES, Extent, side_by_side};
use super::kind::Format;
use super::stored::Stored;
use crate::Cause;
use crate::error::zeroed;

/// More bytes than one byte of a JPEG can stand for.
pub(super) const RATIO: u64 = 4096;

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    // The decoder ignores data after the last pixel. There is some if the end is not missed.
    let cut_short = || decode(&without_last_data(file)?).ok();
    let (whole, cut_short) = side_by_side(|| decode(file), cut_short);
    let (extent, inks, samples) = whole?;
    if cut_short.is_some_and(|(.., same)| same == samples) {
        return Err(Format::Jpeg.malformed("it holds more pixels than its header says"));
    }
    let mut stored = extent.stored(1, BYTES, samples)?;
    if inks {
        stored.notices.push("it is in CMYK, and was read as RGB".into());
    }
    let (pixels, later) =
        (u64::from(extent.height) * u64::from(extent.width), later_pictures(file));
    if later.iter().any(|&other| other >= pixels) {
        return Err(Cause::Unsupported(
            "it holds several pictures, as a stereo pair or a film does; save each alone".into(),
        ));
    }
    if !later.is_empty() {
        stored.notices.push(format!("its previews and gain maps were skipped: {}", later.len()));
    }
    Ok(stored)
}

/// The pixels in each picture after the first. Coded data never has a picture's start marker.
fn later_pictures(file: &[u8]) -> Vec<u64> {
    /// More than any header has. It bounds the search where other data has such a marker.
    const SEGMENTS: usize = 256;
    let pixels = |picture| {
        segments(picture).take(SEGMENTS).find_map(|segment| match segment {
            (0xc0..=0xc3, &[_, a, b, c, d, ..]) => {
                Some(u64::from(u16::from_be_bytes([a, b])) * u64::from(u16::from_be_bytes([c, d])))
            }
            _ => None,
        })
    };
    let rest = (first_scan(file)..file.len()).map(|at| &file[at..]);
    rest.filter(|rest| rest.starts_with(&[0xff, 0xd8, 0xff])).filter_map(pixels).collect()
}

/// Where the header's segments end.
fn first_scan(file: &[u8]) -> usize {
    2 + segments(file).map(|(_, body)| 4 + body.len()).sum::<usize>()
}

/// Its size, whether it is in CMYK, and its pixels as grey or RGB.
fn decode(file: &[u8]) -> Result<(Extent, bool, Vec<u8>), Cause> {
    let mut jpeg = Jpeg::open(file)?;
    let inks = jpeg.extent.channels == 4;
    if jpeg.extent.channels > 1 {
        jpeg.convert_to(ColorSpace::RGB);
    }
    Ok((jpeg.extent, inks, jpeg.decode()?))
}

/// The file without the last bytes of its last scan, unless they look like padding.
fn without_last_data(file: &[u8]) -> Option<Vec<u8>> {
    const END: [u8; 2] = [0xff, 0xd9];
    const CUT: usize = 32;
    let start = first_scan(file);
    let len = file[start..].windows(2).position(|pair| pair == END)?;
    let (kept, cut) = file[..start + len].split_at(start + len.checked_sub(CUT)?);
    let data = cut.iter().any(|&byte| byte != cut[0])
        && !cut.windows(2).any(|it| matches!(it, [0xff, 0xc0..=0xcf | 0xda..]));
    data.then(|| [kept, &END].concat())
}

/// A JPEG whose header has been read. It gives its channels as stored, unless told otherwise.
pub(super) struct Jpeg<'a> {
    decoder: JpegDecoder<ZCursor<&'a [u8]>>,
    pub extent: Extent,
}

impl<'a> Jpeg<'a> {
    pub fn open(file: &'a [u8]) -> Result<Self, Cause> {
        for (marker, body) in segments(file) {
            let feature = match (marker, body) {
                (0xc0..=0xc2, [bits @ (12 | 16), ..]) => format!("{bits}-bit JPEG"),
                (0xc3, _) => "lossless JPEG".into(),
                (0xc5..=0xc7, _) => "hierarchical JPEG".into(),
                (0xc9..=0xcf, _) => "JPEG with arithmetic coding".into(),
                (0xf7, _) => "JPEG-LS".into(),
                _ => continue,
            };
            return Err(Cause::convert_it(feature));
        }
        // Unless it is strict, the decoder makes up the pixels that a damaged file lacks.
        let options = DecoderOptions::default().set_strict_mode(true);
        let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
        decoder.decode_headers().map_err(cause)?;
        let (Some(info), Some(stored)) = (decoder.info(), decoder.input_colorspace()) else {
            return Err(Format::Jpeg.malformed("it has no frame"));
        };
        let extent = Extent { height: info.height.into(), width: info.width.into(), channels: 0 };
        let mut jpeg = Self { decoder, extent };
        jpeg.convert_to(stored);
        jpeg.extent.check_fits(8, file.len() as u64, RATIO)?;
        Ok(jpeg)
    }

    fn convert_to(&mut self, colours: ColorSpace) {
        self.decoder.set_options(self.decoder.options().jpeg_set_out_colorspace(colours));
        self.extent.channels = colours.num_components() as u16;
    }

    pub fn decode(mut self) -> Result<Vec<u8>, Cause> {
        let mut samples = zeroed(self.extent.shape()?.len())?;
        self.decoder.decode_into(&mut samples).map_err(cause)?;
        Ok(samples)
    }
}

/// The marker and body of each segment before the first scan.
fn segments(file: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = file.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let &[0xff, marker, high, low, ..] = rest else { return None };
        let end = 2 + usize::from(u16::from_be_bytes([high, low]));
        let body = rest.get(4..end).filter(|_| marker != 0xda)?;
        rest = &rest[end..];
        Some((marker, body))
    })
}

fn cause(error: DecodeErrors) -> Cause {
    match error {
        DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => Cause::ends_early(),
        DecodeErrors::Unsupported(scheme) => Cause::convert_it(format_args!("JPEG's {scheme:?}")),
        other => Format::Jpeg.malformed(other.to_string().trim()),
    }
}
