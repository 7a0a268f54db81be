//! A reader for each file format, the writers, and what they share.

pub(crate) mod bmp;
pub(crate) mod gif;
mod image;
pub(crate) mod jpeg;
pub(crate) mod kind;
pub(crate) mod netpbm;
pub(crate) mod npy;
pub(crate) mod npz;
pub(crate) mod png;
pub(crate) mod raw;
pub(crate) mod stored;
pub(crate) mod table;
pub(crate) mod tiff;
pub(crate) mod webp;
