//! The tag that says what a TIFF's samples mean.

use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

/// Relabels the first page as plain samples, and returns the label that it had.
///
/// Going by this tag, the decoder inverts some images, drops the extra channels of others, and
/// refuses palettes. Under the plain label it returns every sample as stored. YCbCr keeps its
/// label, which also says how the samples are laid out. `None` leaves a damaged directory for the
/// decoder to describe.
pub(super) fn relabel(file: &mut [u8]) -> Option<Photometric> {
    let little = file.starts_with(b"II");
    let number = |at: usize, len: usize| {
        let bytes = file.get(at..at.checked_add(len)?)?.iter();
        let push = |number: usize, &byte: &u8| number << 8 | usize::from(byte);
        Some(if little { bytes.rfold(0, push) } else { bytes.fold(0, push) })
    };
    // An entry is a tag and a type of two bytes each, then a count and a value of one word each.
    let (word, count_len) = if number(2, 2)? == 43 { (8, 8) } else { (4, 2) };
    let directory = number(word, word)?;
    let entry = (0..number(directory, count_len)?)
        .map(|index| directory + count_len + index * (4 + 2 * word))
        .map_while(|entry| Some((entry, number(entry, 2)?)))
        .find(|&(_, tag)| tag == Tag::PhotometricInterpretation.to_u16().into())?
        .0;
    let len = match number(entry + 2, 2)? {
        3 => 2, // SHORT
        4 => 4, // LONG
        _ => return None,
    };
    let at = entry + 4 + word;
    let label = Photometric::from_u16(number(at, len)?.try_into().ok()?)?;
    if label != Photometric::YCbCr {
        file[at..at + len].fill(0);
        file[if little { at } else { at + len - 1 }] = Photometric::BlackIsZero.to_u16() as u8;
    }
    Some(label)
}

/// Undoes the colour transform that is part of JPEG compression (ITU-T T.871).
pub(super) fn ycbcr_to_rgb(samples: &mut [u8]) {
    for pixel in samples.as_chunks_mut::<3>().0 {
        let [y, cb, cr] = pixel.map(f32::from);
        let (cb, cr) = (cb - 128.0, cr - 128.0);
        let rgb = [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb];
        *pixel = rgb.map(|value| (value + 0.5) as u8);
    }
}
