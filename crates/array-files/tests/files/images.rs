//! JPEG, BMP, GIF, WebP and Netpbm.

use crate::{assert_has, assert_reads, brightness, pack, refusal};

/// A grey JPEG in which every pixel is 129.
pub fn jpeg(height: u16, width: u16) -> Vec<u8> {
    let [rows, columns] = [height, width].map(|pixels| usize::from(pixels.div_ceil(8)));
    jpeg_with_blocks(height, width, rows * columns)
}

pub fn jpeg_with_blocks(height: u16, width: u16, blocks: usize) -> Vec<u8> {
    let segment = |marker, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    // The DC codes 0 and 10 are differences of 0 and 1 bits. The AC code 0 ends a block.
    let mut code = [vec![1, 0, 1, 0], vec![0; 2 * (blocks - 1)]].concat();
    code.resize(code.len().next_multiple_of(8), 1);
    let size = [height, width].map(u16::to_be_bytes).concat();
    [
        vec![0xff, 0xd8],
        segment(0xdb, &[&[0][..], &[8; 64]].concat()),
        segment(0xc0, &[&[8][..], &size, &[1, 1, 0x11, 0]].concat()),
        segment(0xc4, &[&[0, 1, 1][..], &[0; 14], &[0, 1]].concat()),
        segment(0xc4, &[&[0x10, 1][..], &[0; 15], &[0]].concat()),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        pack(&code, 1),
        vec![0xff, 0xd9],
    ]
    .concat()
}

/// `size` is the height and the width, and `extra` is the palette or the masks.
pub fn bmp(size: [i32; 2], bits: i32, method: i32, extra: &[u8], rows: &[u8]) -> Vec<u8> {
    let ([height, width], start, len) = (size, 54 + extra.len() as i32, rows.len() as i32);
    let fields =
        [start + len, 0, start, 40, width, height, bits << 16 | 1, method, len, 0, 0, 0, 0];
    [b"BM", &fields.map(i32::to_le_bytes).concat()[..], extra, rows].concat()
}

/// Each frame is its left, top, width and height, and its indices into the greys 0, 10, 20 and 30.
pub fn gif([height, width]: [u16; 2], frames: &[([u16; 4], &[u8])]) -> Vec<u8> {
    let mut file =
        [&b"GIF89a"[..], &width.to_le_bytes(), &height.to_le_bytes(), &[0x81, 0, 0]].concat();
    file.extend([0, 10, 20, 30].map(|grey| [grey; 3]).concat());
    for (place, indices) in frames {
        let data = weezl::encode::Encoder::new(weezl::BitOrder::Lsb, 2).encode(indices).unwrap();
        let place = place.map(u16::to_le_bytes).concat();
        file.extend([b",", &place[..], &[0, 2, data.len() as u8], &data, &[0]].concat());
    }
    [&file[..], b";"].concat()
}

/// A lossless WebP in which every pixel is (10, 20, 30).
pub fn webp(height: u32, width: u32) -> Vec<u8> {
    // Each of the five prefix codes has one symbol, so the pixels themselves take no bits.
    let codes = [20, 10, 30, 255, 0].map(|symbol| (0b101 | symbol << 3, 11));
    let fields = [&[(0x2f, 8), (width - 1, 14), (height - 1, 14), (0, 7)][..], &codes].concat();
    let bits = fields.iter().flat_map(|&(value, len)| (0..len).map(move |bit| value >> bit & 1));
    let mut data = pack(&bits.collect::<Vec<u32>>(), 1);
    data.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    data.resize(14, 0);
    [&b"RIFF\x1a\0\0\0WEBPVP8L\x0e\0\0\0"[..], &data].concat()
}

#[test]
fn jpeg_is_read_unless_its_data_does_not_fit() {
    assert_reads(&jpeg(9, 20), &[9, 20], &[129; 180]);
    refusal("a.jpg", &jpeg_with_blocks(64, 64, 8));
    let mut long = jpeg(8, 64);
    // More blocks, each a step brighter or darker than the last.
    long.splice(long.len() - 2..long.len() - 2, [0xa8, 0x8a].repeat(40));
    assert_has(&refusal("a.jpg", &long), "more pixels");
    let mut lossless = jpeg(8, 8);
    lossless[72] = 0xc3;
    assert_has(&refusal("a.jpg", &lossless), "lossless JPEG is not supported; convert");
}

#[test]
fn a_second_picture_in_a_jpeg_is_refused_unless_it_is_a_preview() {
    assert_has(&refusal("a.jpg", &[jpeg(16, 16), jpeg(16, 16)].concat()), "several pictures");
    assert_reads(&[jpeg(16, 16), jpeg(8, 8)].concat(), &[16, 16], &[129; 256]);
}

#[test]
fn bmp_is_read_top_row_first() {
    let rows = [3, 2, 1, 0, 6, 5, 4, 0];
    for bits in [24, 32] {
        assert_reads(&bmp([2, 1], bits, 0, &[], &rows), &[2, 1, 3], &[4, 5, 6, 1, 2, 3]);
        assert_reads(&bmp([-2, 1], bits, 0, &[], &rows), &[2, 1, 3], &[1, 2, 3, 4, 5, 6]);
    }
    let masks = [0xf800, 0x7e0, 0x1f].map(u32::to_le_bytes).concat();
    let file = bmp([2, 1], 16, 3, &masks, &[0, 0xf8, 0, 0, 0xff, 7, 0, 0]);
    assert_reads(&file, &[2, 1, 3], &[0, 255, 255, 255, 0, 0]);

    let (greys, colours) = ([7, 7, 7, 0, 9, 9, 9, 0], [3, 2, 1, 0, 6, 5, 4, 0]);
    assert_reads(&bmp([1, 3], 1, 0, &greys, &[0b1010_0000, 0, 0, 0]), &[1, 3], &[9, 7, 9]);
    assert_reads(&bmp([1, 2], 8, 0, &colours, &[1, 0, 0, 0]), &[1, 2, 3], &[4, 5, 6, 1, 2, 3]);
    let runs = [3, 1, 0, 0, 0, 3, 0, 1, 0, 0, 0, 1];
    assert_reads(&bmp([2, 3], 8, 1, &greys, &runs), &[2, 3], &[7, 9, 7, 9, 9, 9]);
    assert_reads(&bmp([1, 3], 4, 2, &greys, &[3, 0x10, 0, 1]), &[1, 3], &[9, 7, 9]);
    assert_has(&refusal("a.bmp", &bmp([1, 3], 8, 1, &greys, &runs)), "more pixels");
    assert_has(&refusal("a.bmp", &bmp([1, 1], 24, 0, &[], &[0; 12])), "more pixels");
}

#[test]
fn gif_frames_are_read_as_shown() {
    let first = ([0, 0, 2, 2], &[0, 1, 2, 3][..]);
    assert_reads(&gif([2, 2], &[first]), &[2, 2], &[0, 10, 20, 30]);
    let file = gif([2, 2], &[first, ([1, 1, 1, 1], &[0])]);
    assert_reads(&file, &[2, 2, 2], &[0, 10, 20, 30, 0, 10, 20, 0]);
    assert_has(&refusal("a.gif", &gif([1, 2], &[([0, 0, 2, 1], first.1)])), "more pixels");
    refusal("a.gif", &gif([3, 2], &[([0, 0, 2, 3], first.1)]));
}

#[test]
fn webp_is_read() {
    assert_reads(&webp(2, 3), &[2, 3, 3], &[10, 20, 30].repeat(6));
}

#[test]
fn netpbm_is_read_as_stored() {
    assert_reads(b"P5\n# a comment\n2 1\n100\n\n\x20", &[1, 2], &[10, 32]);
    assert_reads(b"P5 1 2 4095\n\x0f\xff\x01\x00", &[2, 1], &[4095, 256]);
    assert_reads(b"P2\r\n2 1\r\n1000\r\n7 999\r\n", &[1, 2], &[7, 999]);
    assert_reads(b"P2 2 1 65535 1 2", &[1, 2], &[1, 2]);
    assert_has(&refusal("a.pnm", b"P1 2 1 0 1\nP2 2 1 255 7 200\n"), "differ in shape or depth");
    assert_has(&refusal("a.pgm", b"P5 2 1 15 \x01\xff"), "255 is over its maximum");
    assert_has(&refusal("a.pgm", b"P5 1 1 256 \x01\x01"), "257 is over its maximum");
    assert_reads(b"P3 1 1 255 1 2 3", &[1, 1, 3], &[1, 2, 3]);
    assert_reads(b"P6 1 1 255\nabcP6 1 1 255\ndef", &[2, 1, 1, 3], &[97, 98, 99, 100, 101, 102]);
    assert_reads(b"P4 3 2\n\xa0\x40", &[2, 3], &[1, 0, 1, 0, 1, 0]);
    assert_eq!(brightness("a.pbm", b"P1 3 1 101"), [0.0, 1.0, 0.0]);
    assert_has(&refusal("a.pgm", b"P5 1 1 255\nab"), "more than its header says");
    assert_has(&refusal("a.pgm", b"P5 1 1 255\naP5 2 1 255\nab"), "differ in shape");
}
