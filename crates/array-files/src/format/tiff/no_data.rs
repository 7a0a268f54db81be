//! GDAL's nodata value, which marks the samples that are missing.

use tiff::tags::Tag;

use super::page::Page;
use crate::convert::{Fitter, widen};
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::format::kind::Format;
use crate::{Cause, Precision};

/// The bytes of the sample that stands for a missing one.
pub(super) struct NoData {
    pub sample: Vec<u8>,
    element: Element,
}

impl NoData {
    /// `None` if the page names no value, or one that no sample can have.
    pub fn of(page: &Page<'_>) -> Result<Option<Self>, Cause> {
        let (text, element) = (page.directory.text(Tag::GdalNodata)?, page.element);
        let (from, bytes) = match (text.parse::<i64>(), text.parse::<u64>(), text.parse::<f64>()) {
            (Ok(value), ..) => (Precision::I64, value.to_le_bytes()),
            (_, Ok(value), _) => (Precision::U64, value.to_le_bytes()),
            (.., Ok(value)) => (Precision::F64, value.to_le_bytes()),
            _ if text.is_empty() => return Ok(None),
            _ => return Err(Format::Tiff.malformed(format!("its nodata value is `{text:.40}`"))),
        };
        let (mut fitter, mut sample) = (Fitter::default(), vec![0; element.bytes()]);
        fitter.fit(from, &bytes, element, &mut sample);
        if element.kind() != 'f' && fitter.misfit("a sample").is_some() {
            return Ok(None);
        }
        // The usual value for f32 is its least, which some writers give to only six digits.
        if element == Element::F32 && text.trim_start_matches('-').starts_with("3.40282e+") {
            let extreme = if text.starts_with('-') { f32::MIN } else { f32::MAX };
            sample = extreme.to_le_bytes().into();
        }
        Ok(Some(Self { sample, element }))
    }

    /// Makes each missing sample NaN. Gives their number, and the type that `samples` now has.
    pub fn replace(&self, samples: &mut Vec<u8>) -> Result<(usize, Element), Cause> {
        let (size, own) = (self.element.bytes(), self.element.precision());
        let missing: Vec<bool> = samples.chunks_exact(size).map(|it| *it == self.sample).collect();
        let count = missing.iter().filter(|&&missing| missing).count();
        if count == 0 {
            return Ok((0, self.element));
        }
        let mark = |values: &mut [u8], mark: &[u8]| {
            let values = values.chunks_exact_mut(mark.len()).zip(&missing);
            values.filter(|(_, missing)| **missing).for_each(|(to, _)| to.copy_from_slice(mark));
        };
        let mut wide = zeroed(missing.len() * own.element().bytes())?;
        widen(self.element, ByteOrder::Little, samples, &mut wide);
        if own == Precision::F32 {
            mark(&mut wide, &f32::NAN.to_le_bytes());
            *samples = wide;
            return Ok((count, Element::F32));
        }
        // Only a float holds NaN, and the marker itself need not fit one.
        mark(&mut wide, &[0; 8]);
        let mut fitter = Fitter::default();
        *samples = zeroed(wide.len())?;
        fitter.fit(own, &wide, Element::F64, samples);
        if let Some(misfit) = fitter.misfit("f64") {
            return Err(Cause::Unsupported(format!("its nodata samples need NaN, and {misfit}")));
        }
        mark(samples, &f64::NAN.to_le_bytes());
        Ok((count, Element::F64))
    }
}
