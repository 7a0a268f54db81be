//! WebP: lossy, lossless or animated.

use std::io::Cursor;

use image_webp::{DecodingError, WebPDecoder};

use super::image::{BYTES, Extent, check_expansion};
use super::kind::Format;
use super::stored::Stored;
use crate::Cause;
use crate::error::zeroed;

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    let promised = 8 + u64::from(u32::from_le_bytes([file[4], file[5], file[6], file[7]]));
    if promised > file.len() as u64 {
        return Err(Cause::Truncated(format!("it has {} bytes of {promised}", file.len())));
    }
    let mut decoder = WebPDecoder::new(Cursor::new(file)).map_err(cause)?;
    let (width, height) = decoder.dimensions();
    let extent = Extent { height, width, channels: 3 + u16::from(decoder.has_alpha()) };
    let frames = if decoder.is_animated() { decoder.num_frames() as usize } else { 1 };
    check_expansion(extent.samples() * frames as u128, file.len())?;
    let frame_len = extent.shape()?.len();
    if frame_len * frames == 0 {
        return Err(Format::WebP.malformed("it has no pixels"));
    }

    let mut samples = zeroed(frame_len * frames)?;
    for frame in samples.chunks_exact_mut(frame_len) {
        match decoder.is_animated() {
            true => decoder.read_frame(frame).map(drop),
            false => decoder.read_image(frame),
        }
        .map_err(cause)?;
    }
    extent.stored(frames, BYTES, samples)
}

fn cause(error: DecodingError) -> Cause {
    match error {
        DecodingError::IoError(error) => error.into(),
        other => Format::WebP.malformed(other),
    }
}
