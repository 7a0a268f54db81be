//! Writing an array, a piece at a time.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use crate::colour::LEVELS;
use crate::convert::{BATCH, Fitter};
use crate::element::{ByteOrder, Element};
use crate::format::kind::Format;
use crate::format::{npy, png, raw, tiff};
use crate::names::is_stream;
use crate::output::Output;
use crate::{Cause, Dtype, Error, Precision, Result, Source, Value, shown};

/// An output file in the making. It appears under its name only at [`finish`](Self::finish);
/// dropped before that, it leaves nothing behind, and an existing file stays whole.
///
/// A value that the file cannot hold is an error, unless it is [`clamping`](Self::clamping).
/// Raw, `.npy` and TIFF files are streamed in constant memory. A PNG is gathered in memory.
#[derive(Debug)]
pub struct Sink {
    path: PathBuf,
    /// `None` once a write has failed.
    output: Option<Output>,
    png: Option<png::Writer>,
    stored: Dtype,
    /// What messages call the stored type, such as "an 8-bit PNG".
    holder: String,
    clamping: bool,
    fitter: Fitter,
    len: usize,
    done: usize,
}

impl Sink {
    /// Starts a file for `f32` values with the shape of `like`, in the format that its name gives.
    ///
    /// A PNG's depth follows `like`: 8 bits for 8-bit values, 16 for 16-bit integers, and
    /// otherwise the least that holds the values. A device or pipe whose name gives no format
    /// gets raw values, and so does `-`, which is standard output.
    pub fn create(path: &Path, like: &Source) -> Result<Self> {
        Self::start(path, &[like], Precision::F32, None).map_err(|it| Error::writing(path, it))
    }

    /// As [`create`](Self::create), for values that are made from `inputs`. It has the first one's
    /// shape, and stores `dtype`. With no `dtype`, `.npy` and TIFF store [`Precision::of`] the
    /// inputs, and a raw file, which has no header, stores `f32` unless it is named `.f64`.
    ///
    /// # Panics
    /// If there is no input.
    pub fn create_as(path: &Path, inputs: &[&Source], dtype: Option<Dtype>) -> Result<Self> {
        Self::start(path, inputs, Precision::of(inputs), dtype)
            .map_err(|cause| Error::writing(path, cause))
    }

    fn start(
        path: &Path,
        inputs: &[&Source],
        precision: Precision,
        dtype: Option<Dtype>,
    ) -> Result<Self, Cause> {
        let format = match Format::from_name(path) {
            Some(format @ (Format::Raw | Format::Npy | Format::Tiff | Format::Png)) => format,
            _ if is_stream(path) => Format::Raw,
            _ => return Err(Cause::UnknownType),
        };
        let mut models = inputs.iter().filter_map(|input| input.colour_model());
        if let (Format::Tiff | Format::Png, Some(model)) = (format, models.find(|&it| it != LEVELS))
        {
            return Err(Cause::Unsupported(format!(
                "its input holds {model}, which it would show as {LEVELS}; write .npy, or convert \
                 the input to grey or RGB first"
            )));
        }

        let (shape, asked) = (inputs[0].shape(), dtype.map(|dtype| dtype.element));
        let mut stored = Dtype::little_endian(asked.unwrap_or(precision.element()));
        let (mut header, mut png, mut holder) = (Vec::new(), None, stored.element.name());
        match format {
            Format::Npy => header = npy::header(shape, stored.element),
            Format::Tiff => header = tiff::header(shape, stored.element)?,
            Format::Png => {
                let depth = png::depth(asked, inputs.iter().map(|it| it.element()))?;
                stored.element = depth.unwrap_or(Element::U16);
                holder = match stored.element {
                    Element::U8 => "an 8-bit PNG (whole numbers from 0 to 255)".into(),
                    _ => "a PNG (whole numbers from 0 to 65535)".into(),
                };
                png = Some(png::Writer::new(shape, depth)?);
            }
            _ => {
                stored = raw::output_type(path, dtype)?;
                holder = format!("raw {}", stored.element.name());
            }
        }
        let mut output = Output::create(path)?;
        if output.file.get_ref().is_terminal() {
            return Err(Cause::Unsupported("it is a terminal, and the data is binary".into()));
        }
        if png.is_none() {
            output.reserve((header.len() + shape.len() * stored.element.bytes()) as u64)?;
        }
        output.file.write_all(&header)?;
        Ok(Self {
            path: path.to_owned(),
            output: Some(output),
            png,
            stored,
            holder,
            clamping: false,
            fitter: Fitter::default(),
            len: shape.len(),
            done: 0,
        })
    }

    /// Lets values be clamped or rounded (ties to even) to fit the file. As an integer, NaN is 0.
    #[must_use]
    pub fn clamping(self) -> Self {
        Self { clamping: true, ..self }
    }

    /// Appends the next values, in C order.
    pub fn write(&mut self, values: &[f32]) -> Result<()> {
        self.write_as(values)
    }

    /// As [`write`](Self::write), for values of any [`Precision`].
    pub fn write_as<T: Value>(&mut self, values: &[T]) -> Result<()> {
        self.append(T::PRECISION, bytemuck::cast_slice(values))
            .map_err(|cause| Error::writing(&self.path, cause))
    }

    fn append(&mut self, from: Precision, values: &[u8]) -> Result<(), Cause> {
        let (size, Dtype { element, order }) = (from.element().bytes(), self.stored);
        let actual = self.done + values.len() / size;
        if actual > self.len {
            return Err(Cause::WrongCount { expected: self.len, actual });
        }
        let mut output = self.output.take().ok_or(Cause::EarlierFailure)?;
        if self.stored == Dtype::little_endian(from.element()) {
            output.file.write_all(values)?;
        } else {
            let mut fitted = Vec::new();
            for batch in values.chunks(BATCH * size) {
                fitted.resize(batch.len() / size * element.bytes(), 0);
                self.fitter.fit(from, batch, element, &mut fitted);
                self.check_fit(from)?;
                if order == ByteOrder::Big {
                    fitted.chunks_exact_mut(element.bytes()).for_each(<[u8]>::reverse);
                }
                match &mut self.png {
                    Some(png) => png.append(&fitted),
                    None => output.file.write_all(&fitted)?,
                }
            }
        }
        (self.done, self.output) = (actual, Some(output));
        Ok(())
    }

    fn check_fit(&self, from: Precision) -> Result<(), Cause> {
        let Some(misfit) = self.fitter.misfit(&self.holder).filter(|_| !self.clamping) else {
            return Ok(());
        };
        Err(Cause::DoesNotFit(format!("{misfit}; .npy, .tiff and raw files of {from} can")))
    }

    /// Puts the file in place, and returns a sentence for each way in which
    /// [`clamping`](Self::clamping) changed values.
    pub fn finish(mut self) -> Result<Vec<String>> {
        self.complete().map_err(|cause| Error::writing(&self.path, cause))?;
        let notices = self.fitter.notices(&self.holder);
        Ok(notices.iter().map(|notice| format!("{}: {notice}", shown(&self.path))).collect())
    }

    fn complete(&mut self) -> Result<(), Cause> {
        let mut output = self.output.take().ok_or(Cause::EarlierFailure)?;
        if self.done != self.len {
            return Err(Cause::WrongCount { expected: self.len, actual: self.done });
        }
        if let Some(png) = self.png.take() {
            png.encode(&mut output.file)?;
        }
        Ok(output.commit()?)
    }
}
