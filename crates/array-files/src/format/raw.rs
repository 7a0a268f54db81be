//! Little-endian `f32` with no header.

use std::fs::File;
use std::io::BufReader;

use super::{Format, Stored};
use crate::element::{ByteOrder, Element};
use crate::{Cause, Shape};

pub(super) fn read(file: File, size: u64, shape: Option<&Shape>) -> Result<Stored, Cause> {
    let shape = match shape {
        Some(shape) if shape.len() as u64 * 4 == size => shape.clone(),
        Some(shape) => {
            let reason =
                format!("that is {} bytes of f32, and the file has {size}", shape.len() * 4);
            return Err(Cause::WrongShape { shape: shape.clone(), reason });
        }
        None if size.is_multiple_of(4) => Shape::new([(size / 4) as usize])?,
        None => {
            return Err(Format::Raw.malformed(format!(
                "its {size} bytes are not a multiple of 4, so it is truncated or holds another type"
            )));
        }
    };
    Ok(Stored::new(shape, Element::F32, ByteOrder::Little, BufReader::new(file)))
}
