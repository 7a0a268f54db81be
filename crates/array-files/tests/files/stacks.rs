//! TIFFs with more than one image.

use crate::tiff::{HEIGHT, Tiff, WIDTH};
use crate::{assert_has, assert_reads, floats, refusal};

const REDUCED: (u16, u32) = (254, 1);
const DESCRIPTION: u16 = 270;
const OFFSET: u16 = 273;
const BYTES: u16 = 279;

/// Stores the values 0 to 29 from byte 8 on, for pages to point into.
const CARRIER: Tiff = Tiff { dims: [10, 3, 1], ..Tiff::GREY };

fn ramp(len: u32) -> Vec<u32> {
    (0..len).collect()
}

/// The tags of a 2×3 page that starts at the value `first`.
fn page(first: u32) -> [(u16, u32); 3] {
    [(HEIGHT, 2), (OFFSET, 8 + first), (BYTES, 6)]
}

#[test]
fn pages_become_a_first_axis() {
    let file = CARRIER.file(&ramp(30), &[&page(0), &page(6), &page(12)]);
    assert_eq!(assert_reads(&file, &[3, 2, 3], &ramp(18)), [""; 0]);
    assert_eq!(crate::brightness("a.tif", &file), floats(&ramp(18)));
}

#[test]
fn unequal_pages_and_masks_are_refused() {
    let error = refusal("a.tif", &CARRIER.file(&ramp(30), &[&page(0), &page(6), &[]]));
    assert_has(&error, "pages differ in shape");
    assert_has(&error, "page 1 is 2×3 of u8, and page 3 is 10×3 of u8");
    let inverted = [&page(6)[..], &[(262, 0)]].concat();
    assert_has(&refusal("a.tif", &CARRIER.file(&ramp(30), &[&page(0), &inverted])), "colour model");
    assert_has(&refusal("a.tif", &CARRIER.file(&ramp(30), &[&[], &[(254, 4)]])), "has a mask");
}

#[test]
fn a_stack_behind_one_directory_is_read_whole() {
    for text in [
        (DESCRIPTION, "ImageJ=1.54f\nimages=5\nslices=5\n"),
        (DESCRIPTION, r#"{"shape": [5, 2, 3], "truncated": true}"#),
        (33629, "four"), // MetaMorph's tag has an item for each plane.
    ] {
        let file = Tiff { text: Some(text), ..CARRIER }.file(&ramp(30), &[&page(0)]);
        assert_reads(&file, &[5, 2, 3], &ramp(30));
    }
    let lying = Tiff { text: Some((DESCRIPTION, "ImageJ=1\nimages=9999999999999")), ..CARRIER };
    assert_has(&refusal("a.tif", &lying.file(&ramp(30), &[&page(0)])), "truncated");
    let short = refusal("a.tif", &lying.file(&ramp(30), &[&page(0), &page(6)]));
    assert_has(&short, "9999999999999 frames, and holds 2");
}

#[test]
fn a_thumbnail_is_skipped_wherever_it_is() {
    let small = [(WIDTH, 1), (HEIGHT, 1), (BYTES, 1)];
    let marked = [&small[..], &[REDUCED]].concat();
    let mut files = vec![
        CARRIER.file(&ramp(30), &[&page(6), &marked]),
        CARRIER.file(&ramp(30), &[&marked, &page(6)]),
    ];
    for thumbnail in [&marked[..], &small] {
        // The image's directory follows the thumbnail's, and moves from the chain to a SubIFD.
        let parent = |image| [thumbnail, &[(330, image)]].concat();
        let image = CARRIER.file(&ramp(30), &[&parent(0)]).len();
        let mut file = CARRIER.file(&ramp(30), &[&parent(image as u32), &page(6)]);
        file[image - 4..image].fill(0);
        files.push(file);
    }
    for file in files {
        assert_has(&assert_reads(&file, &[2, 3], &ramp(12)[6..])[0], "thumbnails");
    }
}
