use array_files::{Precision, Sink};

use crate::{Folder, assert_has, assert_reads, decode, floats, like, open, pack};
use crate::{random_samples, read, refusal, write};

/// A PNG to be built.
#[derive(Clone, Copy, Debug)]
pub struct Png {
    pub height: usize,
    pub width: usize,
    pub bits: usize,
    pub colour_type: u8,
    pub interlaced: bool,
}

impl Png {
    pub const GREY: Self = Self { height: 5, width: 3, bits: 8, colour_type: 0, interlaced: false };

    /// The rows of each pass, with no filter.
    pub fn rows(self, samples: &[u32]) -> Vec<u8> {
        let channels = samples.len() / (self.height * self.width);
        // Adam7's passes: the first pixel of each, and its steps down and across.
        let starts = [(0, 0), (0, 4), (4, 0), (0, 2), (2, 0), (0, 1), (1, 0)];
        let steps = [(8, 8), (8, 8), (8, 4), (4, 4), (4, 2), (2, 2), (2, 1)];
        let steps = if self.interlaced { &steps[..] } else { &[(1, 1)] };
        let mut rows = Vec::new();
        for ((top, left), &(down, across)) in starts.into_iter().zip(steps) {
            for row in samples.chunks(self.width * channels).skip(top).step_by(down) {
                let pixels = row.chunks(channels).skip(left).step_by(across);
                let row: Vec<u32> = pixels.flatten().copied().collect();
                if !row.is_empty() {
                    rows.push(0);
                    rows.extend(pack(&row, self.bits));
                }
            }
        }
        rows
    }

    pub fn file(self, extra: &[(&[u8; 4], &[u8])], rows: &[u8]) -> Vec<u8> {
        let mut header = pack(&[self.width as u32, self.height as u32], 32);
        header.extend([self.bits as u8, self.colour_type, 0, 0, self.interlaced.into()]);
        let data = miniz_oxide::deflate::compress_to_vec_zlib(rows, 6);
        let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
        for (name, body) in
            [&[(b"IHDR", &header[..])], extra, &[(b"IDAT", &data), (b"IEND", &[])]].concat()
        {
            let chunk = [name, body].concat();
            file.extend((body.len() as u32).to_be_bytes());
            file.extend(&chunk);
            file.extend(crc32fast::hash(&chunk).to_be_bytes());
        }
        file
    }
}

#[test]
fn every_colour_type_and_depth_is_read_as_stored() {
    let mut rng = fastrand::Rng::with_seed(2);
    let kinds =
        [(0, 1, &[1, 2, 4, 8, 16][..]), (4, 2, &[8, 16]), (2, 3, &[8, 16]), (6, 4, &[8, 16])];
    for (colour_type, channels, depths) in kinds {
        for (&bits, interlaced) in depths.iter().flat_map(|bits| [(bits, false), (bits, true)]) {
            let (height, width) = (rng.usize(1..20), rng.usize(1..20));
            let png = Png { height, width, bits, colour_type, interlaced };
            let samples = random_samples(&mut rng, height * width * channels, bits);
            let array = decode("a.png", &png.file(&[], &png.rows(&samples))).unwrap();
            assert_eq!(array.dims, [height, width, channels][..2 + usize::from(channels > 1)]);
            assert_eq!((array.values, array.notices), (floats(&samples), vec![]), "{png:?}");
        }
    }
}

#[test]
fn a_palette_gives_its_colours() {
    let png = Png { height: 1, width: 2, bits: 2, colour_type: 3, interlaced: false };
    let (palette, rows) = ((b"PLTE", &[1, 2, 3, 4, 5, 6][..]), png.rows(&[1, 0]));
    let notices = assert_reads(&png.file(&[palette], &rows), &[1, 2, 3], &[4, 5, 6, 1, 2, 3]);
    assert_has(&notices[0], "palette");
    let clear = png.file(&[palette, (b"tRNS", &[9])], &rows);
    assert_reads(&clear, &[1, 2, 4], &[4, 5, 6, 255, 1, 2, 3, 9]);
}

#[test]
fn gamma_and_a_colour_key_change_nothing() {
    let png = Png { height: 1, width: 2, bits: 4, ..Png::GREY };
    let extra = [(b"gAMA", &[0, 0, 177, 143][..]), (b"tRNS", &[0, 3])];
    assert_reads(&png.file(&extra, &png.rows(&[3, 15])), &[1, 2], &[3, 15]);
}

#[test]
fn data_that_does_not_fit_the_header_is_refused() {
    for interlaced in [false, true] {
        let png = Png { interlaced, ..Png::GREY };
        let rows = png.rows(&[0; 15]);
        assert_has(&refusal("a.png", &Png { height: 4, ..png }.file(&[], &rows)), "more pixels");
        refusal("a.png", &Png { height: 6, ..png }.file(&[], &rows));
    }
}

#[test]
fn brightness_is_luma_and_leaves_alpha_out() {
    let of = |colour_type, samples: &[u32]| {
        let png = Png { height: 1, width: 2, colour_type, ..Png::GREY };
        crate::brightness("a.png", &png.file(&[], &png.rows(samples)))
    };
    assert_eq!(of(0, &[7, 9]), [7.0, 9.0]);
    assert_eq!(of(4, &[7, 255, 9, 0]), [7.0, 9.0]);
    assert_eq!(of(2, &[100, 0, 0, 0, 100, 200]), [29.9, 81.5]);
    let deep = Png { height: 1, width: 1, bits: 16, colour_type: 2, ..Png::GREY };
    let file = deep.file(&[], &deep.rows(&[65535, 65535, 65534]));
    let source = open("a.png", &file).unwrap().brightness();
    assert_eq!(Precision::of(&[&source]), Precision::F64);
    assert_eq!(crate::values::<f64>(source).unwrap(), [65534.886]);
    assert_eq!(of(6, &[204, 204, 204, 255, 3, 3, 3, 0]), [204.0, 3.0]);
}

#[test]
fn an_animation_is_refused() {
    let file = Png::GREY.file(&[(b"acTL", &pack(&[3, 0], 32))], &Png::GREY.rows(&[0; 15]));
    assert_has(&refusal("a.png", &file), "3 frames");
}

#[test]
fn the_depth_follows_the_input_and_no_value_changes_unasked() {
    let folder = Folder::new();
    let save = |descr: &str, values: &[f32]| {
        let path = folder.path("out.png");
        let like = like(&[1, values.len()], descr);
        let strict = write(&path, &like, values);
        let mut sink = Sink::create(&path, &like).unwrap().clamping();
        sink.write(values).unwrap();
        let notices = sink.finish().unwrap();
        assert_eq!(strict.is_ok(), notices.is_empty(), "{values:?}");
        (std::fs::read(&path).unwrap()[24], read(&path).unwrap().values, notices.join("\n"))
    };
    for (descr, top, depth) in
        [("|u1", 255.0, 8), ("<u2", 1.0, 16), ("<f4", 255.0, 8), ("<f4", 256.0, 16)]
    {
        assert_eq!(save(descr, &[-0.0, top]), (depth, vec![0.0, top], String::new()));
    }

    let odd = [300.0, -1.0, f32::INFINITY, 0.5, 1.5, 254.7, 1e-30, f32::NAN];
    let (depth, values, notices) = save("|u1", &odd);
    assert_eq!((depth, values), (8, floats(&[255, 0, 255, 0, 2, 255, 0, 0])));
    assert_has(&notices, "out.png: 3 of 8 values were clamped to fit an 8-bit PNG");
    assert_has(&notices, "4 of 8 values were rounded");
    assert_has(&notices, "1 of 8 values were NaN");

    let (depth, values, notices) = save("<f4", &[300.0, 70_000.0]);
    assert_eq!((depth, values), (16, vec![300.0, 65535.0]));
    assert_has(&notices, "1 of 2 values were clamped to fit a PNG (whole numbers from 0 to 65535)");
}

#[test]
fn the_most_compressible_image_is_not_taken_for_a_lie() {
    let png = Png { height: 4096, width: 4096, ..Png::GREY };
    let file = png.file(&[], &vec![0; 4096 * 4097]);
    assert_eq!(open("a.png", &file).unwrap().shape().dims(), [4096, 4096]);
}
