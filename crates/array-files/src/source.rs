//! Reading an array, a piece at a time.

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::colour::{Colour, LEVELS};
use crate::convert::{BATCH, Fitter, widen};
use crate::element::{ByteOrder, Element};
use crate::format::kind::Format;
use crate::format::stored::Stored;
use crate::input::{self, Request};
use crate::precision::Numbers;
use crate::{Cause, Dtype, Error, Precision, Result, Shape, Value, escaped, shown};

/// An open input file, which hands out its values in C order.
///
/// Raw and C-order `.npy` files are streamed in constant memory. Other files are decoded when
/// they are opened, and held in their stored type.
pub struct Source {
    path: PathBuf,
    file: Option<PathBuf>,
    format: Format,
    stored: Stored,
    /// How a pixel's channels become one value, if they do, and their number.
    merge: Option<(Colour, usize)>,
    done: usize,
    failed: bool,
    rounding: bool,
    fitter: Fitter,
    /// The type that `fitter` fits values to.
    fitted_to: Precision,
}

impl Source {
    /// Opens a file, and checks its header against its size. `-` is standard input, and
    /// `FILE.npz:NAME` is one array of several.
    ///
    /// `raw_shape` shapes a raw file, which is otherwise a vector. Other formats carry their own
    /// shape, and ignore it.
    pub fn open(path: &Path, raw_shape: Option<&Shape>) -> Result<Self> {
        Self::open_as(path, raw_shape, None)
    }

    /// As [`open`](Self::open), where a raw file holds `raw_type` and not `f32`. With a shape or a
    /// type, an input in no known format is taken as raw.
    pub fn open_as(
        path: &Path,
        raw_shape: Option<&Shape>,
        raw_type: Option<Dtype>,
    ) -> Result<Self> {
        let (file, array) = input::split_name(path);
        let request = Request { shape: raw_shape, dtype: raw_type, array };
        let (format, stored) =
            input::open(file, request).map_err(|cause| Error::reading(path, cause))?;
        Ok(Self {
            path: path.to_owned(),
            file: (file != "-").then(|| file.to_owned()),
            format,
            stored,
            merge: None,
            done: 0,
            failed: false,
            rounding: false,
            fitter: Fitter::default(),
            fitted_to: Precision::F32,
        })
    }

    /// Makes an image give one value a pixel: its brightness, without alpha. Its shape loses the
    /// channels. An array or a table has no channels, and stays as it is.
    ///
    /// # Panics
    /// If values have been read already.
    #[must_use]
    pub fn brightness(mut self) -> Self {
        assert!(self.done == 0, "values have been read already");
        let Stored { shape, pixel, notices, .. } = &mut self.stored;
        match (&*pixel, shape.dims()) {
            _ if self.merge.is_some() => {}
            (Some((Colour::Bands(1), 1)), _) => {}
            (Some((_, 1)), _) => self.merge = pixel.clone(),
            (Some(_), [dims @ .., _]) => {
                self.merge = pixel.clone();
                *shape = Shape::new(dims).expect("part of a shape is a shape");
            }
            (None, [_, _, last @ (3 | 4)]) => notices.push(format!(
                "it is an array and not an image, so its last axis of {last} is not taken as colour"
            )),
            _ => {}
        }
        self
    }

    /// Lets a read give the nearest value where its type cannot hold the file's, as when `f64` or
    /// text is read as `f32`. [`notices`](Self::notices) counts those values.
    #[must_use]
    pub fn rounding(self) -> Self {
        Self { rounding: true, ..self }
    }

    /// The file that it reads, or `None` for standard input.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Whether the file is bare values, whose shape and type are the caller's word.
    pub fn is_raw(&self) -> bool {
        self.format == Format::Raw
    }

    /// The array's shape.
    pub fn shape(&self) -> &Shape {
        &self.stored.shape
    }

    /// Whether it has 64-bit integers, or text with integers that large. `f64` rounds their sums.
    pub fn has_long_integers(&self) -> bool {
        self.stored.numbers.long
    }

    /// What an image's values are, such as "grey or RGB levels" or "CMYK inks". An array or a table
    /// has none. Values of two different models cannot be combined.
    pub fn colour_model(&self) -> Option<&'static str> {
        let (colour, _) = self.stored.pixel.as_ref()?;
        Some(if self.merge.is_some() { LEVELS } else { colour.model() })
    }

    pub(crate) fn element(&self) -> Element {
        self.stored.element
    }

    fn numbers(&self) -> Numbers {
        Numbers { whole: self.stored.numbers.whole && self.merge.is_none(), ..self.stored.numbers }
    }

    /// The type that holds the values that it hands out.
    fn precision(&self) -> Precision {
        match &self.merge {
            Some((colour, _)) if colour.mixes() => Precision::F64,
            _ => self.element().precision(),
        }
    }

    /// Fills `values` with the next values. One that `f32` cannot hold is an error, unless the
    /// source is [`rounding`](Self::rounding).
    pub fn read(&mut self, values: &mut [f32]) -> Result<()> {
        self.read_as(values)
    }

    /// As [`read`](Self::read), in any [`Precision`]. A file that stores `T` in little-endian
    /// order goes straight into `values`.
    pub fn read_as<T: Value>(&mut self, values: &mut [T]) -> Result<()> {
        self.fill(T::PRECISION, bytemuck::cast_slice_mut(values))
            .map_err(|cause| Error::reading(&self.path, cause))
    }

    fn fill(&mut self, to: Precision, out: &mut [u8]) -> Result<(), Cause> {
        let (expected, actual) = (self.shape().len(), self.done + out.len() / to.element().bytes());
        if actual > expected {
            return Err(Cause::WrongCount { expected, actual });
        }
        if std::mem::replace(&mut self.failed, true) {
            return Err(Cause::EarlierFailure);
        }
        match self.merge.clone() {
            Some((colour, channels)) => self.read_brightness(&colour, channels, to, out)?,
            None => self.read_samples(to, out)?,
        }
        (self.done, self.failed) = (actual, false);
        Ok(())
    }

    /// A brightness is computed, so it is given to the nearest `to` if that holds the samples.
    fn read_brightness(
        &mut self,
        colour: &Colour,
        channels: usize,
        to: Precision,
        out: &mut [u8],
    ) -> Result<(), Cause> {
        let (size, mut samples) = (to.element().bytes(), Vec::new());
        for out in out.chunks_mut(BATCH.div_ceil(channels) * size) {
            samples.resize(out.len() / size * channels, 0.0);
            self.read_samples(Precision::F64, bytemuck::cast_slice_mut(&mut samples))?;
            let pixels = samples.chunks_exact(channels);
            let levels: Vec<f64> = pixels.map(|pixel| colour.brightness(pixel)).collect();
            let levels = bytemuck::cast_slice(&levels);
            if to == Precision::F64 || to == self.element().precision() {
                Fitter::default().fit(Precision::F64, levels, to.element(), out);
            } else {
                self.fit(Precision::F64, levels, to, out)?;
            }
        }
        Ok(())
    }

    fn read_samples(&mut self, to: Precision, out: &mut [u8]) -> Result<(), Cause> {
        let Stored { element, order, .. } = self.stored;
        if (element, order) == (to.element(), ByteOrder::Little) {
            return Ok(self.stored.bytes.read_exact(out)?);
        }
        let (size, own) = (to.element().bytes(), element.precision());
        let (mut stored, mut widened) = (Vec::new(), Vec::new());
        for out in out.chunks_mut(BATCH * size) {
            stored.resize(out.len() / size * element.bytes(), 0);
            self.stored.bytes.read_exact(&mut stored)?;
            if own == to {
                widen(element, order, &stored, out);
            } else {
                widened.resize(out.len() / size * own.element().bytes(), 0);
                widen(element, order, &stored, &mut widened);
                self.fit(own, &widened, to, out)?;
            }
        }
        Ok(())
    }

    fn fit(
        &mut self,
        from: Precision,
        values: &[u8],
        to: Precision,
        out: &mut [u8],
    ) -> Result<(), Cause> {
        self.fitted_to = to;
        self.fitter.fit(from, values, to.element(), out);
        let misfit = self.fitter.misfit(&to.to_string()).filter(|_| !self.rounding);
        misfit.map_or(Ok(()), |misfit| Err(Cause::Inexact(misfit)))
    }

    /// What the user should know about this file, a sentence each. Ask after the last
    /// [`read`](Self::read), as rounded values are counted on the way.
    pub fn notices(&self) -> Vec<String> {
        let rounded = self.fitter.notices(&self.fitted_to.to_string());
        let notices = self.stored.notices.iter().chain(&rounded);
        notices.map(|notice| format!("{}: {}", shown(&self.path), escaped(notice))).collect()
    }
}

impl Precision {
    /// The narrowest type for the values of all `sources`.
    ///
    /// No type holds 64-bit integers beside floats, which give `F64`, or `u64` beside signed
    /// integers, which give `I64`. Reading a value that does not fit is then an error.
    pub fn of(sources: &[&Source]) -> Self {
        let any = |test: fn(&Source) -> bool| sources.iter().any(|source| test(source));
        if any(|it| it.numbers().long) && !any(|it| !it.numbers().whole) {
            let unsigned = !any(|it| it.numbers().signed);
            if unsigned && any(|it| it.element() == Element::U64) { Self::U64 } else { Self::I64 }
        } else if any(|it| it.precision() != Self::F32) {
            Self::F64
        } else {
            Self::F32
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?}, {} of {})", self.path, self.shape(), self.element().name())
    }
}
