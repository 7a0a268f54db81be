//! TIFF and BigTIFF: one page, in strips or tiles.

mod photometric;
mod read;
mod write;

use std::io::ErrorKind;

use tiff::TiffError;

use super::Format;
use crate::Cause;
pub(super) use read::read;
pub(crate) use write::header;

/// Files are decoded from memory, so even an I/O error is about their contents.
fn cause(error: TiffError) -> Cause {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => error.into(),
        TiffError::IoError(error) => Format::Tiff.malformed(error),
        TiffError::FormatError(error) => Format::Tiff.malformed(error),
        TiffError::UnsupportedError(error) => {
            Cause::Unsupported(format!("this kind of TIFF is not supported: {error}"))
        }
        TiffError::LimitsExceeded => Format::Tiff.malformed("a tag claims an impossible size"),
        other => Format::Tiff.malformed(other),
    }
}
