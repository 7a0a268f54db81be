//! One image of a TIFF, from its strips or tiles to interleaved little-endian samples.

use std::borrow::Cow;

use tiff::tags::Tag;

use super::codec::{self, Codec};
use super::directory::Directory;
use crate::Cause;
use crate::colour::Colour;
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::format::image::{Extent, unpack};
use crate::format::kind::Format;

// Values of the PhotometricInterpretation tag.
const WHITE_IS_ZERO: u32 = 0;
const RGB: u32 = 2;
const PALETTE: u32 = 3;
const INKS: u32 = 5;
const YCBCR: u32 = 6;
const LAB: [u32; 3] = [8, 9, 10];

/// How a page's samples are laid out. A chunk is a strip or a tile.
#[derive(Clone, Copy)]
pub(super) struct Page<'a> {
    pub directory: Directory<'a>,
    pub extent: Extent,
    pub element: Element,
    pub bits: u8,
    pub codec: Codec,
    /// With one channel if each has chunks of its own.
    chunk: Extent,
    tiled: bool,
    photometric: u32,
    predictor: u32,
}

/// Where a chunk is in the file, and in its page.
pub(super) struct Chunk {
    pub offset: u64,
    /// 0 if a sparse file leaves it out.
    pub len: u64,
    channel: usize,
    top: usize,
    left: usize,
}

impl<'a> Page<'a> {
    pub fn describe(directory: Directory<'a>) -> Result<Self, Cause> {
        const IMAGE_DEPTH: Tag = Tag::Unknown(32997);
        let tag = |tag: Tag| directory.number(tag, 1);
        let codec = Codec::new(tag(Tag::Compression)?)?;
        if tag(IMAGE_DEPTH)? != 1 {
            return Err(Cause::convert_it("a volume in one directory (ImageDepth)"));
        }
        let (element, bits) = sample_type(directory)?;
        let (photometric, predictor) = (tag(Tag::PhotometricInterpretation)?, tag(Tag::Predictor)?);
        // A predictor belongs to the general-purpose methods, and others ignore the tag.
        let predictor = if matches!(codec, Codec::Jpeg | Codec::Group4) { 1 } else { predictor };
        if !(1..=3).contains(&predictor)
            || (predictor > 1 && usize::from(bits) != 8 * element.bytes())
        {
            return Err(Cause::convert_it(format!("predictor {predictor} on {bits}-bit samples")));
        }
        if codec == Codec::Jpeg && bits != 8 {
            return Err(Cause::convert_it(format!("{bits}-bit JPEG")));
        }
        // Their colour channels are offset or wrap around, so they are not amounts of anything.
        if photometric == YCBCR && codec != Codec::Jpeg {
            return Err(Cause::convert_to_rgb("YCbCr"));
        }
        if LAB.contains(&photometric) {
            return Err(Cause::convert_to_rgb("L*a*b*"));
        }

        let size = |tag: Tag| directory.number(tag, 0);
        let channels = u16::try_from(tag(Tag::SamplesPerPixel)?).unwrap_or(0);
        let extent =
            Extent { height: size(Tag::ImageLength)?, width: size(Tag::ImageWidth)?, channels };
        let tiled = size(Tag::TileWidth)? != 0;
        let (height, width) = match tiled {
            true => (size(Tag::TileLength)?, size(Tag::TileWidth)?),
            false => {
                (directory.number(Tag::RowsPerStrip, u32::MAX)?.min(extent.height), extent.width)
            }
        };
        let channels = if tag(Tag::PlanarConfiguration)? == 2 { 1 } else { channels };
        let chunk = Extent { height, width, channels };
        if extent.samples() == 0 || chunk.samples() == 0 {
            return Err(Format::Tiff.malformed("a size in its header is 0 or missing"));
        }
        Ok(Self { directory, extent, element, bits, codec, chunk, tiled, photometric, predictor })
    }

    /// What its channels mean once decoded.
    pub fn colour(&self) -> Result<Colour, Cause> {
        let channels = usize::from(self.extent.channels);
        let float = self.element.kind() == 'f';
        let full = if float { 1.0 } else { 2_f64.powi(self.bits.into()) - 1.0 };
        let extras = self.directory.numbers(Tag::ExtraSamples)?;
        let bands = channels.saturating_sub(extras.filter(|kind| matches!(kind, 1 | 2)).count());
        Ok(match (self.photometric, channels) {
            // Subtracting these from anything but 0 would round them.
            (WHITE_IS_ZERO, _) if float || self.bits == 64 => Colour::Inverted(0.0),
            (WHITE_IS_ZERO, _) => Colour::Inverted(full),
            (RGB, 3..) | (YCBCR, 3) => Colour::Rgb,
            (PALETTE, _) => self.palette()?,
            (INKS, 4..) => Colour::Cmyk(full),
            (YCBCR, _) => Colour::GREY,
            _ => Colour::Bands(bands.max(1)),
        })
    }

    /// The samples are levels if the palette is a ramp of greys, or is only ImageJ's way to
    /// display them.
    fn palette(&self) -> Result<Colour, Cause> {
        let map: Vec<u64> = self.directory.numbers(Tag::ColorMap)?.take(3 << 16).collect();
        if self.element.kind() != 'u' || self.bits > 16 || map.len() < 3 << self.bits {
            return Err(Format::Tiff.malformed("its palette lacks a colour for some indices"));
        }
        let len = map.len() / 3;
        let colours = (0..1 << self.bits).map(|at| [0, 1, 2].map(|rgb| map[rgb * len + at] as f64));
        let colours: Vec<[f64; 3]> = colours.collect();
        let step = colours[1][0];
        let is_ramp = (0..colours.len()).all(|at| colours[at] == [at as f64 * step; 3]);
        let from_imagej = self.directory.text(Tag::ImageDescription)?.starts_with("ImageJ=");
        Ok(if from_imagej || (is_ramp && step > 0.0) {
            Colour::GREY
        } else {
            Colour::Palette(colours)
        })
    }

    /// Its chunks, in the file's order.
    pub fn chunks(&self) -> Result<impl Iterator<Item = Chunk>, Cause> {
        let (whole, chunk) = (self.extent, self.chunk);
        let (offsets, lens) = match self.directory.numbers(Tag::TileOffsets)?.len() {
            0 => (Tag::StripOffsets, Tag::StripByteCounts),
            _ => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let (offsets, lens) = (self.directory.numbers(offsets)?, self.directory.numbers(lens)?);
        let grid = Extent {
            height: whole.height.div_ceil(chunk.height),
            width: whole.width.div_ceil(chunk.width),
            channels: whole.channels / chunk.channels,
        };
        if grid.samples() != offsets.len() as u128 || offsets.len() != lens.len() {
            let (needed, listed) = (grid.samples(), offsets.len().min(lens.len()));
            return Err(Cause::Truncated(format!(
                "it needs {needed} strips or tiles, and lists {listed}"
            )));
        }
        let (down, across) = (grid.height as usize, grid.width as usize);
        Ok(offsets.zip(lens).enumerate().map(move |(index, (offset, len))| Chunk {
            offset,
            len,
            channel: index / across / down,
            top: index / across % down * chunk.height as usize,
            left: index % across * chunk.width as usize,
        }))
    }

    /// The pixels that a chunk stores. The last strip is cut short, but a tile is always whole.
    fn stored(&self, chunk: &Chunk) -> Extent {
        let rows_left = if self.tiled { u32::MAX } else { self.extent.height - chunk.top as u32 };
        Extent { height: self.chunk.height.min(rows_left), ..self.chunk }
    }

    /// Checks that a chunk lies in the file and can hold its pixels, and gives their bytes.
    pub fn check(&self, chunk: &Chunk) -> Result<u128, Cause> {
        if (chunk.offset, chunk.len) != (0, 0) {
            self.directory.slice(chunk.offset, chunk.len)?;
            self.stored(chunk).check_fits(self.bits, chunk.len, self.codec.ratio())?;
        }
        Ok((self.stored(chunk).samples() * u128::from(self.bits)).div_ceil(8))
    }

    /// The bytes of one row of a chunk, before its samples are unpacked.
    fn row_bytes(&self) -> usize {
        let samples = self.chunk.width as usize * usize::from(self.chunk.channels);
        (samples * usize::from(self.bits)).div_ceil(8)
    }

    /// Whether an uncompressed chunk has rows that the header leaves out.
    pub fn has_spare_rows(&self, chunk: &Chunk) -> bool {
        let rows = chunk.len / self.row_bytes() as u64;
        self.codec == Codec::None
            && rows > self.chunk.height.into()
            && chunk.len.is_multiple_of(self.row_bytes() as u64)
    }

    /// Fills `samples`, from chunks that lie `shift` bytes after those listed. `fill` is one sample,
    /// for the chunks that a sparse file leaves out.
    pub fn decode(&self, samples: &mut [u8], shift: u64, fill: &[u8]) -> Result<(), Cause> {
        let size = self.element.bytes();
        let pixel = usize::from(self.extent.channels) * size;
        let chunk_pixel = usize::from(self.chunk.channels) * size;
        let (row, chunk_row) =
            (self.extent.width as usize * pixel, self.chunk.width as usize * chunk_pixel);
        let mut buffer = Vec::new();
        for chunk in self.chunks()? {
            let rows = match chunk.len {
                0 => fill.repeat(self.stored(&chunk).samples() as usize).into(),
                len => {
                    let data = self.directory.slice(chunk.offset + shift, len)?;
                    self.decode_chunk(data, self.stored(&chunk).height as usize, &mut buffer)?
                }
            };
            let width = (self.chunk.width as usize).min(self.extent.width as usize - chunk.left);
            let to = &mut samples[chunk.top * row + chunk.left * pixel + chunk.channel * size..];
            for (from, to) in rows.chunks_exact(chunk_row).zip(to.chunks_mut(row)) {
                let from = &from[..width * chunk_pixel];
                if chunk_pixel == pixel {
                    to[..from.len()].copy_from_slice(from);
                } else {
                    for (from, to) in from.chunks_exact(size).zip(to.chunks_mut(pixel)) {
                        to[..size].copy_from_slice(from);
                    }
                }
            }
        }
        if (self.photometric, self.codec, self.extent.channels) == (YCBCR, Codec::Jpeg, 3) {
            codec::ycbcr_to_rgb(samples);
        }
        Ok(())
    }

    /// A chunk's `rows` at their full width, in whole little-endian bytes a sample.
    fn decode_chunk<'b>(
        &self,
        data: &'b [u8],
        rows: usize,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Cow<'b, [u8]>, Cause> {
        let (size, channels) = (self.element.bytes(), usize::from(self.chunk.channels));
        let (len, padded) =
            (rows * self.row_bytes(), self.chunk.height as usize * self.row_bytes());
        let packed = usize::from(self.bits) != 8 * size;
        let swapped = self.directory.order == ByteOrder::Big && size > 1;
        let reversed = self.directory.number(Tag::FillOrder, 1)? == 2 && self.codec != Codec::Jpeg;
        if self.codec == Codec::None && self.predictor == 1 && !(packed || swapped || reversed) {
            return Ok(data[..len].into());
        }
        let data: Cow<'_, [u8]> = match reversed {
            true => data.iter().map(|byte| byte.reverse_bits()).collect(),
            false => data.into(),
        };

        // One spare byte shows data that goes on. Some writers pad the last strip to a whole one.
        if buffer.is_empty() {
            *buffer = zeroed(padded + 1)?;
        }
        let tables = self.directory.values(Tag::JPEGTables)?.0;
        let made = self.codec.decode(&data, buffer, self.chunk, tables)?;
        if made < len {
            return Err(Cause::Truncated(format!("a strip or tile has {made} bytes of {len}")));
        }
        if made != len && made != padded && self.codec != Codec::None {
            return Err(Format::Tiff.malformed("it holds more pixels than its header says"));
        }
        let bytes = &mut buffer[..len];
        if packed {
            return Ok(unpack(bytes, self.bits, self.chunk.width as usize * channels, size)?.into());
        }
        if swapped && self.predictor != 3 {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        for row in bytes.chunks_exact_mut(self.row_bytes()) {
            match self.predictor {
                2 => codec::add_up(row, size, channels),
                3 => codec::gather_floats(row, size, channels),
                _ => break,
            }
        }
        Ok(Cow::Borrowed(bytes))
    }
}

/// The type that holds a sample, and the bits that the file gives it.
fn sample_type(directory: Directory<'_>) -> Result<(Element, u8), Cause> {
    let uniform = |tag: Tag| {
        let first = directory.number(tag, 1)?;
        match directory.numbers(tag)?.take(1 << 16).all(|value| value == u64::from(first)) {
            true => Ok(first),
            false => Err(Cause::convert_it("a TIFF whose channels differ in type or depth")),
        }
    };
    let (format, bits) = (uniform(Tag::SampleFormat)?, uniform(Tag::BitsPerSample)?);
    let (kind, name) = match format {
        1 => ('u', "unsigned"),
        2 => ('i', "signed"),
        3 => ('f', "float"),
        _ => ('?', "complex or untyped"),
    };
    let element = match bits {
        // Writers disagree on the byte order of 24-bit samples.
        1..=23 | 25..=31 if kind == 'u' => {
            Element::new(kind, bits.div_ceil(8).next_power_of_two() as usize)
        }
        _ if bits % 8 == 0 => Element::new(kind, bits as usize / 8),
        _ => None,
    };
    let refusal = || Cause::convert_it(format!("a TIFF of {bits}-bit {name} samples"));
    Ok((element.ok_or_else(refusal)?, bits as u8))
}
