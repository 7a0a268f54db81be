use std::collections::BTreeMap;

use array_files::{Sink, Source};

use crate::{Folder, assert_has, assert_reads, bits, decode, decode_as, floats, pack};
use crate::{random_samples, read, refusal};

const NONE: u32 = 1;
const LZW: u32 = 5;
const DEFLATE: u32 = 8;
const PACKBITS: u32 = 32773;
const ZSTANDARD: u32 = 50000;

pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
const PHOTOMETRIC: u16 = 262;
pub const ROWS_PER_STRIP: u16 = 278;
pub const TILE_WIDTH: u16 = 322;
const SAMPLE_FORMAT: u16 = 339;

/// A TIFF to be built.
#[derive(Clone, Copy, Debug)]
pub struct Tiff {
    pub dims: [usize; 3],
    pub bits: usize,
    pub compression: u32,
    /// The rows of a strip, or the side of a tile.
    pub chunk: usize,
    pub tiled: bool,
    pub planar: bool,
    pub big_endian: bool,
    pub big_tiff: bool,
    /// A tag that holds text.
    pub text: Option<(u16, &'static str)>,
    /// Whether the first chunk is left out.
    pub sparse: bool,
}

impl Tiff {
    pub const GREY: Self = Self {
        dims: [2, 3, 1],
        bits: 8,
        compression: NONE,
        chunk: 16,
        tiled: false,
        planar: false,
        big_endian: false,
        big_tiff: false,
        text: None,
        sparse: false,
    };

    fn number(self, value: usize, len: usize) -> Vec<u8> {
        let mut bytes = value.to_le_bytes()[..len].to_vec();
        if self.big_endian {
            bytes.reverse();
        }
        bytes
    }

    fn chunk_bytes(self, samples: &[u32], plane: usize, top: usize, left: usize) -> Vec<u8> {
        let [height, width, channels] = self.dims;
        let (bottom, right) = match self.tiled {
            true => (top + self.chunk, left + self.chunk),
            false => (height.min(top + self.chunk), width),
        };
        let planes = if self.planar { plane..plane + 1 } else { 0..channels };
        let rows = (top..bottom).map(|y| {
            let sample = |x, c| match y < height && x < width {
                true => samples[(y * width + x) * channels + c],
                false => 0,
            };
            let row = (left..right).flat_map(|x| planes.clone().map(move |c| sample(x, c)));
            match self.bits {
                bits if bits % 8 != 0 => pack(&row.collect::<Vec<_>>(), self.bits),
                _ => row.flat_map(|v| self.number(v as usize, self.bits / 8)).collect(),
            }
        });
        let plain = rows.collect::<Vec<_>>().concat();
        match self.compression {
            LZW => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8)
                .encode(&plain)
                .unwrap(),
            DEFLATE => miniz_oxide::deflate::compress_to_vec_zlib(&plain, 6),
            PACKBITS => {
                plain.chunks(128).flat_map(|run| [&[run.len() as u8 - 1], run].concat()).collect()
            }
            ZSTANDARD => {
                let level = ruzstd::encoding::CompressionLevel::Fastest;
                ruzstd::encoding::compress_to_vec(&plain[..], level)
            }
            _ => plain,
        }
    }

    /// One page for each list of tags to add or replace. All pages share the samples.
    pub fn file(self, samples: &[u32], pages: &[&[(u16, u32)]]) -> Vec<u8> {
        let [height, width, channels] = self.dims;
        let word = if self.big_tiff { 8 } else { 4 };
        let mut file = if self.big_endian { b"MM" } else { b"II" }.to_vec();
        let version: &[usize] = if self.big_tiff { &[43, 8, 0] } else { &[42] };
        file.extend(version.iter().flat_map(|&part| self.number(part, 2)));
        let mut link = file.len();
        file.extend(self.number(0, word));

        let (mut offsets, mut counts) = (Vec::new(), Vec::new());
        for plane in 0..if self.planar { channels } else { 1 } {
            for top in (0..height).step_by(self.chunk) {
                for left in (0..width).step_by(if self.tiled { self.chunk } else { width }) {
                    let chunk = self.chunk_bytes(samples, plane, top, left);
                    offsets.push(file.len());
                    counts.push(chunk.len());
                    file.extend(chunk);
                }
            }
        }
        if self.sparse {
            (offsets[0], counts[0]) = (0, 0);
        }
        let mut tags = BTreeMap::from([
            (WIDTH, vec![width]),
            (HEIGHT, vec![height]),
            (258, vec![self.bits; channels]),
            (259, vec![self.compression as usize]),
            (PHOTOMETRIC, vec![if channels >= 3 { 2 } else { 1 }]),
            (277, vec![channels]),
            (284, vec![1 + usize::from(self.planar)]),
        ]);
        let side = vec![self.chunk];
        if self.tiled {
            tags.extend([(TILE_WIDTH, side.clone()), (323, side), (324, offsets), (325, counts)]);
        } else {
            tags.extend([(ROWS_PER_STRIP, side), (273, offsets), (279, counts)]);
        }

        tags.extend(
            self.text.map(|(tag, text)| (tag, text.bytes().chain([0]).map(usize::from).collect())),
        );

        for page in pages {
            let mut tags = tags.clone();
            tags.extend(page.iter().map(|&(tag, value)| (tag, vec![value as usize])));
            let mut directory = self.number(tags.len(), if self.big_tiff { 8 } else { 2 });
            for (tag, values) in tags {
                let short = tag > HEIGHT && values.iter().all(|&value| value < 1 << 16);
                let (kind, len) = match self.text {
                    Some((text, _)) if text == tag => (2, 1),
                    _ if short => (3, 2),
                    _ => (4, 4),
                };
                let mut bytes: Vec<u8> = values.iter().flat_map(|&v| self.number(v, len)).collect();
                if bytes.len() > word {
                    let at = self.number(file.len(), word);
                    file.extend(std::mem::replace(&mut bytes, at));
                }
                bytes.resize(word, 0);
                directory.extend(self.number(tag.into(), 2));
                directory.extend(self.number(kind, 2));
                directory.extend([self.number(values.len(), word), bytes].concat());
            }
            let at = self.number(file.len(), word);
            file[link..link + word].copy_from_slice(&at);
            file.extend(directory);
            link = file.len();
            file.extend(self.number(0, word));
        }
        file
    }
}

#[test]
fn every_layout_is_read_as_stored() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let tiled = rng.bool();
        let tiff = Tiff {
            dims: [rng.usize(1..40), rng.usize(1..40), rng.usize(1..6)],
            bits: rng.choice([1, 4, 8, 10, 12, 14, 16, 32]).unwrap(),
            compression: rng.choice([NONE, LZW, LZW, DEFLATE, PACKBITS, ZSTANDARD]).unwrap(),
            chunk: if tiled { 16 * rng.usize(1..3) } else { rng.usize(1..50) },
            tiled,
            planar: rng.bool(),
            big_endian: rng.bool(),
            big_tiff: rng.bool(),
            ..Tiff::GREY
        };
        let samples = random_samples(&mut rng, tiff.dims.iter().product(), tiff.bits);
        let array = decode("a.tif", &tiff.file(&samples, &[&[]]));
        let array = array.unwrap_or_else(|error| panic!("{tiff:?}: {error}"));
        assert_eq!(array.dims, tiff.dims[..2 + usize::from(tiff.dims[2] > 1)]);
        assert!(array.values == floats(&samples), "{tiff:?}");
    }
}

#[test]
fn signed_and_float_samples_are_read() {
    let signed = Tiff { bits: 16, big_endian: true, ..Tiff::GREY };
    let file = signed.file(&[0x8000, 0xffff, 0, 1, 2, 0x7fff], &[&[(SAMPLE_FORMAT, 2)]]);
    assert_eq!(decode("a.tif", &file).unwrap().values, [-32768.0, -1.0, 0.0, 1.0, 2.0, 32767.0]);

    // Where 0 is white, going through `1 - x` and back would lose the small ones.
    let values = bits(&[1e-20, -0.0, 1e-45, f32::NAN, f32::INFINITY, 0.1]);
    for photometric in [0, 1] {
        let tags = [(SAMPLE_FORMAT, 3), (PHOTOMETRIC, photometric)];
        let file = Tiff { bits: 32, ..Tiff::GREY }.file(&values, &[&tags]);
        assert_eq!(bits(&decode("a.tif", &file).unwrap().values), values);
    }
}

#[test]
fn samples_that_are_not_levels_are_written_to_no_image() {
    // Each byte is a colour's level: red 99, 98, green and blue 0, and the text's end is a 0 too.
    let palette = Tiff { dims: [1, 2, 1], bits: 1, text: Some((320, "cb\0\0\0")), ..Tiff::GREY };
    let inks = Tiff { dims: [1, 1, 4], ..Tiff::GREY };
    let folder = Folder::new();
    for (tiff, samples, photometric, model) in [
        (Tiff::GREY, &[1, 2, 3, 4, 5, 6][..], 0, "0 is white"),
        (palette, &[0, 1], 3, "palette indices"),
        (inks, &[1, 2, 3, 4], 5, "CMYK"),
    ] {
        let path = folder.file("a.tif", &tiff.file(samples, &[&[(PHOTOMETRIC, photometric)]]));
        assert_eq!(read(&path).unwrap().values, floats(samples));
        let source = Source::open(&path, None).unwrap();
        for name in ["b.png", "b.tif"] {
            assert_has(&Sink::create(&folder.path(name), &source).unwrap_err().to_string(), model);
        }
        Sink::create(&folder.path("b.npy"), &source).unwrap();
        Sink::create(&folder.path("b.png"), &source.brightness()).unwrap();
    }
    let file = palette.file(&[0, 1], &[&[(PHOTOMETRIC, 3)]]);
    assert_eq!(crate::brightness("a.tif", &file), [29.601, 29.302]);
    let ramp = Tiff { text: Some((320, "\0c\0c\0")), ..palette };
    let mut file = ramp.file(&[0, 1], &[&[(PHOTOMETRIC, 3)]]);
    let map = file.windows(6).position(|bytes| bytes == b"\0c\0c\0\0").unwrap();
    file[map + 5] = b'c';
    assert_eq!(crate::brightness("a.tif", &file), [0.0, 1.0]);
}

#[test]
fn jpeg_is_read_as_rgb() {
    // 16×16 pixels of one colour, written by tifffile as subsampled YCbCr.
    let array = decode("a.tif", include_bytes!("jpeg.tif")).unwrap();
    assert_eq!(array.dims, [16, 16, 3]);
    for (value, expected) in array.values.iter().zip([200.0, 100.0, 30.0].iter().cycle()) {
        assert!((value - expected).abs() <= 2.0, "{value} is not near {expected}");
    }
}

#[test]
fn a_jpeg_strip_may_be_17000_wide() {
    let jpeg = crate::images::jpeg(8, 17_000);
    let carrier = Tiff { dims: [1, jpeg.len(), 1], ..Tiff::GREY };
    let bytes: Vec<u32> = jpeg.into_iter().map(u32::from).collect();
    let file = |width| carrier.file(&bytes, &[&[(259, 7), (WIDTH, width), (HEIGHT, 8)]]);
    assert_reads(&file(17_000), &[8, 17_000], &vec![129; 8 * 17_000]);
    assert_has(&refusal("a.tif", &file(8500)), "not the one in the header");
}

#[test]
fn predictors_and_reversed_bits_are_undone() {
    let words =
        Tiff { dims: [1, 3, 1], bits: 16, big_endian: true, compression: LZW, ..Tiff::GREY };
    let file = words.file(&[255, 1, 65535], &[&[(317, 2)]]);
    assert_eq!(decode("a.tif", &file).unwrap().values, [255.0, 256.0, 255.0]);

    // 1.0 and 2.0 are 3f800000 and 40000000: sorted, 3f 40 80 00 00 00 00 00.
    let bytes = Tiff { dims: [1, 8, 1], compression: DEFLATE, ..Tiff::GREY };
    let tags = [(WIDTH, 2), (258, 32), (SAMPLE_FORMAT, 3), (317, 3)];
    let file = bytes.file(&[0x3f, 1, 0x40, 0x80, 0, 0, 0, 0], &[&tags]);
    assert_eq!(decode("a.tif", &file).unwrap().values, [1.0, 2.0]);

    let file = Tiff::GREY.file(&[128, 64, 192, 1, 0, 255], &[&[(266, 2)]]);
    assert_eq!(decode("a.tif", &file).unwrap().values, floats(&[1, 2, 3, 128, 0, 255]));
}

#[test]
fn group_4_is_read() {
    // A row coded as 2 white and 3 black pixels, the rest white, and then the same row again.
    let code = "001 0111 10 1  1 1 1  000000000001 000000000001";
    let code: Vec<u32> = code.chars().filter_map(|bit| bit.to_digit(2)).collect();
    let bytes: Vec<u32> = pack(&code, 1).into_iter().map(u32::from).collect();
    let carrier = Tiff { dims: [1, bytes.len(), 1], ..Tiff::GREY };
    let file = carrier.file(&bytes, &[&[(259, 4), (258, 1), (WIDTH, 7), (HEIGHT, 2)]]);
    assert_eq!(decode("a.tif", &file).unwrap().values, floats(&[0, 0, 1, 1, 1, 0, 0].repeat(2)));
}

#[test]
fn nodata_is_nan_and_fills_sparse_tiles() {
    let sparse = Tiff { dims: [1, 18, 1], bits: 16, tiled: true, sparse: true, ..Tiff::GREY };
    for (text, fill) in [(None, 0.0), (Some((42113, "-9999")), f32::NAN)] {
        let file = Tiff { text, ..sparse }.file(&[5; 18], &[&[(SAMPLE_FORMAT, 2)]]);
        let array = decode("a.tif", &file).unwrap();
        assert_eq!(bits(&array.values), bits(&[&[fill; 16][..], &[5.0; 2]].concat()));
        assert_eq!(array.notices.concat().contains("16 of 18 values are nodata"), text.is_some());
    }
    for (bits, format, text, samples, expected) in [
        (8, 1, "0", [0, 7], "[NaN, 7.0]"),
        (8, 1, "-9999", [0, 241], "[0.0, 241.0]"),
        (32, 1, "4294967295", [u32::MAX, u32::MAX - 1], "[NaN, 4294967294.0]"),
        (64, 2, "9", [9, 8], "[NaN, 8.0]"),
        (32, 3, "-3.40282e+38", [f32::MIN.to_bits(), 0], "[NaN, 0.0]"),
        (32, 3, "0.1", [0.1_f32.to_bits(), 0], "[NaN, 0.0]"),
    ] {
        let tiff = Tiff { dims: [1, 2, 1], bits, text: Some((42113, text)), ..Tiff::GREY };
        let values = decode_as::<f64>("a.tif", &tiff.file(&samples, &[&[(SAMPLE_FORMAT, format)]]));
        assert_eq!(format!("{:?}", values.unwrap()), expected, "{text}");
    }
}

#[test]
fn data_that_does_not_fit_the_header_is_refused() {
    for compression in [LZW, DEFLATE, PACKBITS, ZSTANDARD] {
        let file = |tag| Tiff { compression, ..Tiff::GREY }.file(&[1, 2, 3, 4, 5, 6], &[&[tag]]);
        for tag in [(WIDTH, 2), (WIDTH, 4), (HEIGHT, 1), (HEIGHT, 3)] {
            assert_has(&refusal("a.tif", &file(tag)), "header");
        }
    }
    assert_has(&refusal("a.tif", &Tiff::GREY.file(&[0; 6], &[&[(HEIGHT, 1)]])), "more pixels");
}

#[test]
fn brightness_follows_the_colour_model() {
    let of = |samples: &[u32], tags: &[(u16, u32)]| {
        let file = Tiff { dims: [1, 1, samples.len()], ..Tiff::GREY }.file(samples, &[tags]);
        crate::brightness("a.tif", &file)
    };
    assert_eq!(of(&[55], &[(PHOTOMETRIC, 0)]), [200.0]);
    assert_eq!(of(&[10, 255], &[(338, 2)]), [10.0]);
    assert_eq!(of(&[10, 20, 60], &[(PHOTOMETRIC, 1)]), [30.0]);
    assert_eq!(of(&[0, 100, 0, 255], &[(338, 2)]), [58.7]);
    assert_eq!(of(&[0, 0, 0, 55], &[(PHOTOMETRIC, 5)]), [200.0]);
}

#[test]
fn what_cannot_be_decoded_is_refused_by_name() {
    for (tag, name) in [
        ((259, 34925), "LZMA, is not supported; convert it"),
        ((259, 3), "Group 3 fax, is not supported; convert it"),
        ((259, 12345), "method 12345"),
        ((258, 24), "24-bit unsigned samples is not supported; convert"),
        ((PHOTOMETRIC, 6), "YCbCr, which is not supported; convert"),
        ((PHOTOMETRIC, 8), "L*a*b*"),
        ((PHOTOMETRIC, 3), "its palette lacks a colour"),
        ((SAMPLE_FORMAT, 6), "complex"),
        ((32997, 4), "volume"),
        // The strip is too short for this, though the bytes after it could pass for pixels.
        ((WIDTH, 4), "2×4 pixels cannot fit in 6 bytes"),
    ] {
        assert_has(&refusal("a.tif", &Tiff::GREY.file(&[0; 6], &[&[tag]])), name);
    }
}
