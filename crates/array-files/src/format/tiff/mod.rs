//! TIFF and BigTIFF.
//!
//! The `tiff` crate writes them. It reads neither SubIFDs, sparse tiles nor 12-bit samples, and does
//! not say when data outruns its header, so here the layout is ours and only the codecs are not.

mod codec;
mod directory;
mod no_data;
mod page;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::header;
