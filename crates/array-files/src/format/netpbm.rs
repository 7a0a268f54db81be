//! Netpbm's PBM, PGM and PPM, as text or binary. Image libraries rescale these by the header's
//! maximum, and here the values stay as stored.

use super::image::{Extent, unpack};
use super::kind::Format;
use super::stored::Stored;
use crate::Cause;
use crate::colour::Colour;
use crate::element::{ByteOrder, Element};

pub(crate) fn read(mut rest: &[u8]) -> Result<Stored, Cause> {
    let (layout @ (extent, element, bitmap), mut samples) = image(&mut rest)?;
    let mut pages = 1;
    while !skip_blanks(&mut rest).is_empty() {
        if Format::from_magic(rest) != Some(Format::Netpbm) {
            return Err(Format::Netpbm.malformed("it holds more than its header says"));
        }
        let (next, more) = image(&mut rest)?;
        pages += 1;
        if next != layout {
            return Err(Cause::Unsupported(format!(
                "its images differ in shape or depth, from number {pages} on; save each alone"
            )));
        }
        samples.extend(more);
    }
    let mut stored = extent.stored(pages, (element, ByteOrder::Big), samples)?;
    if bitmap {
        stored.pixel = Some((Colour::Inverted(1.0), 1));
    }
    Ok(stored)
}

/// An image's size and type, and whether it is a bitmap, in which 0 is white.
type Layout = (Extent, Element, bool);

/// Takes one image off the front of `rest`.
fn image(rest: &mut &[u8]) -> Result<(Layout, Vec<u8>), Cause> {
    let kind = rest[1] - b'0';
    *rest = &rest[2..];
    let (width, height) = (number(rest, usize::MAX)?, number(rest, usize::MAX)?);
    let bitmap = kind % 3 == 1;
    let max = if bitmap { 1 } else { number(rest, usize::MAX)? };
    if width == 0 || height == 0 || !(1..=65535).contains(&max) {
        return Err(Format::Netpbm.malformed("its header's size or maximum is out of range"));
    }
    let extent = Extent { height, width, channels: if kind.is_multiple_of(3) { 3 } else { 1 } };
    let element = if max < 256 { Element::U8 } else { Element::U16 };
    let bits = if bitmap { 1 } else { 8 * element.bytes() as u8 };
    // One blank ends the header.
    *rest = rest.get(1..).unwrap_or_default();
    // As text, a sample can take as little as one digit.
    extent.check_fits(if kind <= 3 { 8 } else { bits }, rest.len() as u64, 1)?;

    let (len, mut samples) = (extent.shape()?.len(), Vec::new());
    let too_large = |value| Format::Netpbm.malformed(format!("{value} is over its maximum"));
    if kind <= 3 {
        for _ in 0..len {
            let value = number(rest, if bitmap { 1 } else { usize::MAX })?;
            if value > max {
                return Err(too_large(value));
            }
            samples.extend(&value.to_be_bytes()[4 - element.bytes()..]);
        }
    } else {
        let row = (len / height as usize * usize::from(bits)).div_ceil(8);
        let packed;
        (packed, *rest) = rest.split_at(row * height as usize);
        samples = if bitmap { unpack(packed, 1, width as usize, 1)? } else { packed.to_vec() };
        let value = |bytes: &[u8]| bytes.iter().fold(0, |high, &low| high << 8 | u32::from(low));
        if let Some(value) = samples.chunks(element.bytes()).map(value).find(|&it| it > max) {
            return Err(too_large(value));
        }
    }
    Ok(((extent, element, bitmap), samples))
}

/// Takes a number of at most `digits` off the front of `rest`.
fn number(rest: &mut &[u8], digits: usize) -> Result<u32, Cause> {
    if skip_blanks(rest).is_empty() {
        return Err(Cause::ends_early());
    }
    let len = rest.iter().take(digits).take_while(|byte| byte.is_ascii_digit()).count();
    let text;
    (text, *rest) = rest.split_at(len);
    let number = String::from_utf8_lossy(text).parse();
    number.map_err(|_| Format::Netpbm.malformed("a number is missing or too large"))
}

/// Skips white space and comments.
fn skip_blanks<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    *rest = rest.trim_ascii_start();
    while rest.starts_with(b"#") {
        let end = rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len());
        *rest = rest[end..].trim_ascii_start();
    }
    rest
}
