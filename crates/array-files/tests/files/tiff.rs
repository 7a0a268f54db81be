use std::collections::BTreeMap;

use crate::{assert_has, bits, decode, floats, pack, random_samples, refusal};

const NONE: u32 = 1;
const LZW: u32 = 5;
const DEFLATE: u32 = 8;
const PACKBITS: u32 = 32773;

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
                ..8 => pack(&row.collect::<Vec<_>>(), self.bits),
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

        for page in pages {
            let mut tags = tags.clone();
            tags.extend(page.iter().map(|&(tag, value)| (tag, vec![value as usize])));
            let mut directory = self.number(tags.len(), if self.big_tiff { 8 } else { 2 });
            for (tag, values) in tags {
                let short = tag > HEIGHT && values.iter().all(|&value| value < 1 << 16);
                let (kind, len) = if short { (3, 2) } else { (4, 4) };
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
            bits: rng.choice([1, 4, 8, 16, 32]).unwrap(),
            compression: rng.choice([NONE, LZW, LZW, DEFLATE, PACKBITS]).unwrap(),
            chunk: if tiled { 16 * rng.usize(1..3) } else { rng.usize(1..50) },
            tiled,
            planar: rng.bool(),
            big_endian: rng.bool(),
            big_tiff: rng.bool(),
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
fn samples_that_are_not_brightness_get_a_notice() {
    for (photometric, notice) in [(0, "0 is white"), (3, "indices")] {
        let file = Tiff::GREY.file(&[1, 2, 3, 4, 5, 6], &[&[(PHOTOMETRIC, photometric)]]);
        let array = decode("a.tif", &file).unwrap();
        assert_eq!(array.values, floats(&[1, 2, 3, 4, 5, 6]));
        assert_has(&array.notices[0], notice);
    }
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
fn a_stack_is_refused_and_a_thumbnail_is_not() {
    assert_has(&refusal("a.tif", &Tiff::GREY.file(&[0; 6], &[&[], &[]])), "several pages");
    let with_thumbnail = Tiff::GREY.file(&[7; 6], &[&[], &[(254, 1), (WIDTH, 1)]]);
    assert_eq!(decode("a.tif", &with_thumbnail).unwrap().values, [7.0; 6]);
}

#[test]
fn what_cannot_be_decoded_is_refused_by_name() {
    for (tag, name) in [
        ((259, 50000), "ZSTD"),
        ((258, 12), "12-bit unsigned"),
        ((SAMPLE_FORMAT, 6), "complex"),
        ((266, 2), "bit order"),
        ((32997, 4), "volume"),
        // The strip is too short for this, though the bytes after it could pass for pixels.
        ((WIDTH, 4), "2×4 pixels cannot fit in 6 bytes"),
    ] {
        assert_has(&refusal("a.tif", &Tiff::GREY.file(&[0; 6], &[&[tag]])), name);
    }
}
