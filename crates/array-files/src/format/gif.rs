//! GIF: each frame as it is shown, over what the earlier ones left.

use gif::{DecodeOptions, Decoder, DecodingError, DisposalMethod};

use super::image::{BYTES, Extent, check_expansion, shrink_rgba};
use super::kind::Format;
use super::stored::Stored;
use crate::Cause;
use crate::error::zeroed;

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    let (mut decoder, mut frames) = (open(file, true)?, 0);
    while decoder.read_next_frame().map_err(cause)?.is_some() {
        frames += 1;
    }
    let extent =
        Extent { height: decoder.height().into(), width: decoder.width().into(), channels: 4 };
    check_expansion(extent.samples() * frames as u128, file.len())?;
    let (width, pixels) = (extent.width as usize, extent.shape()?.len() / 4);
    if pixels * frames == 0 {
        return Err(Format::Gif.malformed("it has no pixels"));
    }

    let mut decoder = open(file, false)?;
    let (mut samples, mut canvas) =
        (zeroed::<u8>(frames * pixels * 4)?, zeroed::<[u8; 4]>(pixels)?);
    for shown in samples.as_chunks_mut::<4>().0.chunks_exact_mut(pixels) {
        let frame =
            decoder.next_frame_info().map_err(cause)?.ok_or_else(Cause::ends_early)?.clone();
        let palette = decoder.palette().map_err(cause)?.as_chunks::<3>().0.to_vec();
        let mut indices = zeroed(decoder.buffer_size())?;
        decoder.read_into_buffer(&mut indices).map_err(cause)?;
        if decoder.fill_buffer(&mut [0]).map_err(cause)? {
            return Err(Format::Gif.malformed("it holds more pixels than its header says"));
        }

        shown.copy_from_slice(&canvas);
        let corner = usize::from(frame.top) * width + usize::from(frame.left);
        for (y, row) in indices.chunks(usize::from(frame.width).max(1)).enumerate() {
            for (at, &index) in (corner + y * width..).zip(row) {
                if frame.transparent != Some(index) {
                    let [r, g, b] = *palette
                        .get(usize::from(index))
                        .ok_or_else(|| Format::Gif.malformed("a pixel is outside its palette"))?;
                    shown[at] = [r, g, b, u8::MAX];
                }
                match frame.dispose {
                    DisposalMethod::Any | DisposalMethod::Keep => canvas[at] = shown[at],
                    DisposalMethod::Background => canvas[at] = [0; 4],
                    DisposalMethod::Previous => {}
                }
            }
        }
    }
    let channels = shrink_rgba(&mut samples);
    Extent { channels, ..extent }.stored(frames, BYTES, samples)
}

fn open(file: &[u8], skip_pixels: bool) -> Result<Decoder<&[u8]>, Cause> {
    let mut options = DecodeOptions::new();
    options.check_frame_consistency(true);
    options.skip_frame_decoding(skip_pixels);
    // `check_expansion` takes the place of the decoder's fixed limit.
    options.set_memory_limit(gif::MemoryLimit::Unlimited);
    options.read_info(file).map_err(cause)
}

fn cause(error: DecodingError) -> Cause {
    match error {
        DecodingError::Io(error) => error.into(),
        DecodingError::UnexpectedEof => Cause::ends_early(),
        other => Format::Gif.malformed(other),
    }
}
