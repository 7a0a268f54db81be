//! Values with no header.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::kind::{Format, extension};
use super::stored::Stored;
use crate::element::Element;
use crate::{Cause, Dtype, Shape};

pub(crate) fn read(
    file: File,
    size: u64,
    shape: Option<&Shape>,
    dtype: Option<Dtype>,
) -> Result<Stored, Cause> {
    const HINT: &str = "it is truncated, or holds another type, which --dtype names";
    let Dtype { element, order } = dtype.unwrap_or_default();
    let (each, name) = (element.bytes() as u64, element.name());
    let shape = match shape {
        Some(shape) if shape.len() as u64 * each == size => shape.clone(),
        Some(shape) => {
            let bytes = shape.len() as u64 * each;
            let mut reason = format!("that is {bytes} bytes of {name}, and the file has {size}");
            if [1, 2, 4, 8].iter().any(|each| shape.len() as u64 * each == size) {
                reason += "; --dtype names another type";
            }
            return Err(Cause::WrongShape { shape: shape.clone(), reason });
        }
        None if size.is_multiple_of(each) => Shape::new([(size / each) as usize])?,
        None => {
            let reason = format!("its {size} bytes are not a multiple of {each}, so {HINT}");
            return Err(Format::Raw.malformed(reason));
        }
    };
    Ok(Stored::new(shape, element, order, BufReader::new(file)))
}

/// The type that a name such as `sum.f64` gives.
pub(crate) fn named_type(path: &Path) -> Option<Dtype> {
    match &extension(path)?[..] {
        b"f32" => Some(Dtype::little_endian(Element::F32)),
        b"f64" => Some(Dtype::little_endian(Element::F64)),
        _ => None,
    }
}

/// The type to write. No header records it, so the name must not say another.
pub(crate) fn output_type(path: &Path, asked: Option<Dtype>) -> Result<Dtype, Cause> {
    match (named_type(path), asked) {
        (Some(named), Some(asked)) if named.element != asked.element => {
            let (named, asked) = (named.element.name(), asked.element.name());
            Err(Cause::Unsupported(format!("its name says {named}, not {asked}; name it .bin")))
        }
        (named, asked) => Ok(asked.or(named).unwrap_or_default()),
    }
}
