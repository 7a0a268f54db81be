//! The file formats, and how to tell them apart.

mod image;
pub(crate) mod npy;
pub(crate) mod png;
mod raw;
pub(crate) mod tiff;

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::element::{ByteOrder, Element};
use crate::{Cause, Shape};

/// How much of a file [`Format::from_magic`] needs.
pub(crate) const MAGIC_LEN: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Raw,
    Npy,
    Png,
    Tiff,
}

impl Format {
    pub fn from_name(path: &Path) -> Option<Self> {
        // `Path::extension` would find none in a file named just ".npy".
        let name = path.file_name()?.as_encoded_bytes();
        let dot = name.iter().rposition(|&byte| byte == b'.')?;
        match &name[dot + 1..].to_ascii_lowercase()[..] {
            b"bin" | b"raw" | b"f32" => Some(Self::Raw),
            b"npy" => Some(Self::Npy),
            b"png" => Some(Self::Png),
            b"tif" | b"tiff" => Some(Self::Tiff),
            _ => None,
        }
    }

    pub fn from_magic(start: &[u8]) -> Option<Self> {
        match start {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Self::Npy),
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Self::Tiff),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw f32",
            Self::Npy => ".npy",
            Self::Png => "PNG",
            Self::Tiff => "TIFF",
        }
    }

    pub fn malformed(self, reason: impl ToString) -> Cause {
        Cause::Malformed { format: self.name(), reason: reason.to_string() }
    }

    /// Reads what comes before the values, from the start of a regular file.
    pub fn read(self, file: File, raw_shape: Option<&Shape>) -> Result<Stored, Cause> {
        let size = file.metadata()?.len();
        match self {
            Self::Raw => raw::read(file, size, raw_shape),
            Self::Npy => npy::read(file, size),
            Self::Png => png::read(file, size),
            Self::Tiff => tiff::read(file),
        }
    }
}

/// An array as its file stores it, but always in C order.
pub(crate) struct Stored {
    pub shape: Shape,
    pub element: Element,
    pub order: ByteOrder,
    pub bytes: Box<dyn Read + Send + Sync>,
    pub notices: Vec<String>,
}

impl Stored {
    fn new(
        shape: Shape,
        element: Element,
        order: ByteOrder,
        bytes: impl Read + Send + Sync + 'static,
    ) -> Self {
        Self { shape, element, order, bytes: Box::new(bytes), notices: Vec::new() }
    }

    fn decoded(shape: Shape, element: Element, order: ByteOrder, bytes: Vec<u8>) -> Self {
        Self::new(shape, element, order, Cursor::new(bytes))
    }
}
