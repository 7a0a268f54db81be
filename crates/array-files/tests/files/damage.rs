//! Damaged files get an error, and never a panic or a huge allocation.

use crate::memory::largest_allocation;
use crate::png::Png;
use crate::tiff::{HEIGHT, ROWS_PER_STRIP, TILE_WIDTH, Tiff, WIDTH};
use crate::{Folder, assert_has, images, npy, npz, read, refusal};

fn good_files() -> Vec<(&'static str, Vec<u8>)> {
    let samples: Vec<u32> = (0..60).collect();
    let strips = Tiff { dims: [4, 5, 3], chunk: 2, ..Tiff::GREY };
    let tiles = Tiff { tiled: true, planar: true, chunk: 16, compression: 5, ..strips };
    vec![
        ("a.npy", npy::file(1, "<f4", false, &[2, 3], &[1; 24])),
        ("b.npy", npy::file(2, ">i2", true, &[2, 3], &[1; 12])),
        ("a.png", Png::GREY.file(&[], &Png::GREY.rows(&samples[..15]))),
        ("a.tif", strips.file(&samples, &[&[]])),
        ("b.tif", Tiff { big_tiff: true, ..tiles }.file(&samples, &[&[]])),
        ("c.tif", include_bytes!("jpeg.tif").to_vec()),
    ]
}

fn other_good_files() -> Vec<(&'static str, Vec<u8>)> {
    let array = npy::file(1, "<f4", false, &[2, 3], &[1; 24]);
    let zstandard = Tiff { compression: 50000, bits: 12, ..Tiff::GREY };
    vec![
        ("a.npz", npz::file(&[("a.npy", &array)], true)),
        ("a.jpg", images::jpeg(16, 24)),
        ("a.bmp", images::bmp([2, 2], 32, 0, &[], &[7; 16])),
        ("b.bmp", images::bmp([2, 2], 8, 1, &[1; 8], &[2, 1, 0, 0, 2, 0, 0, 1])),
        ("a.gif", images::gif([2, 2], &[([0, 0, 2, 2], &[0, 1, 2, 3])])),
        ("a.webp", images::webp(2, 3)),
        ("a.pgm", b"P5 2 2 255 abcd".to_vec()),
        ("d.tif", zstandard.file(&[9; 6], &[&[]])),
    ]
}

#[test]
fn no_format_makes_up_what_a_cut_file_lacks() {
    let folder = Folder::new();
    for (name, file) in other_good_files() {
        let whole = read(&folder.file(name, &file)).unwrap().values;
        for len in 0..file.len() {
            if let Ok(cut) = read(&folder.file(name, &file[..len])) {
                assert!(cut.values == whole && len + 2 >= file.len(), "{name} cut to {len}");
            }
        }
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_when_opened() {
    for (name, file) in good_files() {
        for len in 6..file.len() {
            assert_has(&refusal(name, &file[..len]), "truncated");
        }
    }
}

#[test]
fn random_damage_is_survived() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(4));
    let table = ("a.csv", b"a,b\n1,2.5\n\"3\",\n".to_vec());
    for (name, good) in [good_files(), other_good_files(), vec![table]].concat() {
        for _ in 0..400 {
            let mut file = good.clone();
            for _ in 0..rng.usize(1..4) {
                let choices = [0, 1, 2, 6, 255, b'9', rng.u8(..)];
                file[rng.usize(..good.len())] = rng.choice(choices).unwrap();
            }
            if let Err(error) = read(&folder.file(name, &file)) {
                assert_has(&error.to_string(), name);
            }
        }
    }
}

#[test]
fn a_lying_header_causes_no_large_allocation() {
    let mut long_header = npy::file(2, "<f4", false, &[0], &[]);
    long_header[8..12].fill(255);
    let png = |height, width| Png { height, width, ..Png::GREY }.file(&[], &[0; 20]);
    let tiff = |tiff: Tiff, tags| tiff.file(&[0; 6], &[tags]);
    let npz = |len, data| npz::file(&[("a.npy", &npy::file(1, "<f4", false, &[len], data))], true);
    let huge = [(WIDTH, 100_000), (HEIGHT, 100_000), (ROWS_PER_STRIP, 100_000)];
    for (name, file) in [
        ("c.npy", npy::file(1, "<f4", false, &[1 << 40], &[0; 4])),
        ("fortran.npy", npy::file(1, "<f4", true, &[1 << 15, 1 << 15], &[0; 4])),
        ("overflow.npy", npy::file(1, "<f4", false, &[1 << 32, 1 << 32], &[])),
        ("empty.npy", npy::file(1, "<f4", false, &[1 << 40, 0, 1 << 40], &[])),
        ("header.npy", long_header),
        ("square.png", png(100_000, 100_000)),
        ("wide.png", png(1, i32::MAX as usize)),
        ("a.npz", npz(1 << 30, &[])),
        ("bomb.npz", npz(1, &[0; 2 << 20])),
        ("a.bmp", images::bmp([50_000, 50_000], 24, 0, &[], &[0; 16])),
        ("runs.bmp", images::bmp([50_000, 50_000], 8, 1, &[0; 4], &[0, 1])),
        ("a.gif", images::gif([60_000, 60_000], &[([0, 0, 1, 1], &[0])])),
        ("a.webp", images::webp(16_000, 16_000)),
        ("a.jpg", images::jpeg_with_blocks(60_000, 60_000, 1)),
        ("a.pgm", b"P2 100000 100000 255 1 2 3".to_vec()),
        ("zstandard.tif", tiff(Tiff { compression: 50000, ..Tiff::GREY }, &huge)),
        ("sparse.tif", tiff(Tiff { sparse: true, ..Tiff::GREY }, &huge)),
        ("plain.tif", tiff(Tiff::GREY, &huge)),
        ("deflate.tif", tiff(Tiff { compression: 8, ..Tiff::GREY }, &huge)),
        ("tile.tif", tiff(Tiff { tiled: true, ..Tiff::GREY }, &[(TILE_WIDTH, 1 << 31)])),
    ] {
        let largest = largest_allocation(|| assert_has(&refusal(name, &file), "header"));
        assert!(largest < 1 << 20, "{name} allocated {largest} bytes");
    }
}
