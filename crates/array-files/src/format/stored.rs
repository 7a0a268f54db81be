//! What each format's reader gives.

use std::io::{Cursor, Read};

use crate::Shape;
use crate::colour::Colour;
use crate::element::{ByteOrder, Element};
use crate::precision::Numbers;

/// An array as its file stores it, but always in C order.
pub(crate) struct Stored {
    pub shape: Shape,
    pub element: Element,
    pub order: ByteOrder,
    pub numbers: Numbers,
    /// What an image's channels mean, and their number. More than one make the last axis.
    pub pixel: Option<(Colour, usize)>,
    pub bytes: Box<dyn Read + Send + Sync>,
    pub notices: Vec<String>,
}

impl Stored {
    pub fn new(
        shape: Shape,
        element: Element,
        order: ByteOrder,
        bytes: impl Read + Send + Sync + 'static,
    ) -> Self {
        let (numbers, bytes) = (Numbers::of(element), Box::new(bytes));
        Self { shape, element, order, numbers, pixel: None, bytes, notices: Vec::new() }
    }

    pub fn decoded(shape: Shape, element: Element, order: ByteOrder, bytes: Vec<u8>) -> Self {
        Self::new(shape, element, order, Cursor::new(bytes))
    }
}
