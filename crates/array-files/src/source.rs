//! Reading an array, a piece at a time.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::element::{ByteOrder, Element, Losses};
use crate::format::{Format, MAGIC_LEN, Stored};
use crate::{Cause, Error, Result, Shape};

/// Values converted at a time: few enough that their bytes stay in the cache.
const BATCH: usize = 16 * 1024;

/// An open input file, which hands out its values as `f32` in C order.
///
/// Raw and C-order `.npy` files are streamed in constant memory. Images and Fortran-order arrays
/// are decoded when they are opened, and held in their stored type.
pub struct Source {
    path: PathBuf,
    stored: Stored,
    scratch: Vec<u8>,
    done: usize,
    failed: bool,
    losses: Losses,
}

impl Source {
    /// Opens a file, and checks its header against its size.
    ///
    /// `raw_shape` shapes a raw file, which is otherwise a vector. Other formats carry their own
    /// shape, and ignore it.
    pub fn open(path: &Path, raw_shape: Option<&Shape>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            stored: open(path, raw_shape).map_err(|cause| Error::reading(path, cause))?,
            scratch: Vec::new(),
            done: 0,
            failed: false,
            losses: Losses::default(),
        })
    }

    /// The array's shape.
    pub fn shape(&self) -> &Shape {
        &self.stored.shape
    }

    /// The bytes that one value takes in the file, at least 1. Of several inputs, pass the widest
    /// to [`Sink::create`](crate::Sink::create).
    pub fn value_bytes(&self) -> usize {
        self.stored.element.bytes()
    }

    pub(crate) fn element(&self) -> Element {
        self.stored.element
    }

    /// Fills `values` with the next values. Little-endian `f32` goes straight into it.
    pub fn read(&mut self, values: &mut [f32]) -> Result<()> {
        self.fill(values).map_err(|cause| Error::reading(&self.path, cause))
    }

    fn fill(&mut self, values: &mut [f32]) -> Result<(), Cause> {
        let Stored { ref shape, element, order, ref mut bytes, .. } = self.stored;
        let (expected, actual) = (shape.len(), self.done + values.len());
        if actual > expected {
            return Err(Cause::WrongCount { expected, actual });
        }
        if std::mem::replace(&mut self.failed, true) {
            return Err(Cause::EarlierFailure);
        }
        if (element, order) == (Element::F32, ByteOrder::Little) {
            bytes.read_exact(bytemuck::cast_slice_mut(values))?;
        } else {
            for batch in values.chunks_mut(BATCH) {
                self.scratch.resize(batch.len() * element.bytes(), 0);
                bytes.read_exact(&mut self.scratch)?;
                element.convert(order, &self.scratch, batch, &mut self.losses);
            }
        }
        (self.done, self.failed) = (actual, false);
        Ok(())
    }

    /// What the user should know about this file, a sentence each. Ask after the last
    /// [`read`](Self::read), as narrowed values are counted on the way.
    pub fn notices(&self) -> Vec<String> {
        let Losses { inexact, overflowed } = self.losses;
        let mut notices = self.stored.notices.clone();
        if inexact > 0 || (self.element() == Element::F64 && self.done > 0) {
            let (from, of) = (self.element().name(), self.done);
            let mut notice =
                format!("{from} was narrowed to f32, which changed {inexact} of {of} values");
            if overflowed > 0 {
                notice += &format!(" ({overflowed} became infinite)");
            }
            notices.push(notice);
        }
        notices.iter().map(|notice| format!("{}: {notice}", self.path.display())).collect()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?}, {} of {})", self.path, self.shape(), self.element().name())
    }
}

fn open(path: &Path, raw_shape: Option<&Shape>) -> Result<Stored, Cause> {
    let mut file = File::open(path)?;
    let kind = file.metadata()?.file_type();
    if kind.is_dir() {
        return Err(Cause::Io(io::ErrorKind::IsADirectory.into()));
    }
    if !kind.is_file() && !is_pipe(kind) {
        return Err(Cause::Unsupported("it is a device, and an input is a file or a pipe".into()));
    }

    let mut magic = Vec::new();
    (&mut file).take(MAGIC_LEN).read_to_end(&mut magic)?;
    let (by_name, by_magic) = (Format::from_name(path), Format::from_magic(&magic));
    // Raw values can begin with any bytes, so there the name decides. Elsewhere the contents do.
    let format = match (by_name, by_magic) {
        (Some(Format::Raw), _) => Format::Raw,
        (_, Some(format)) => format,
        (None, None) => return Err(Cause::UnknownType),
        (Some(_), None) if magic.is_empty() => return Err(Cause::Truncated("it is empty".into())),
        (Some(format), None) => return Err(format.malformed("its signature is missing")),
    };

    if !kind.is_file() {
        // Only a pipe's end tells its size, and every check needs that first.
        let mut copy = tempfile::tempfile()?;
        copy.write_all(&magic)?;
        io::copy(&mut file, &mut copy)?;
        file = copy;
    }
    file.rewind()?;

    let mut stored = format.read(file, raw_shape)?;
    if let (Format::Raw, Some(other)) = (format, by_magic) {
        let other = other.name();
        stored.notices.push(format!(
            "read as raw f32 because of its name, but it begins like a {other} file"
        ));
    }
    Ok(stored)
}

#[cfg(unix)]
fn is_pipe(kind: std::fs::FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&kind)
}

#[cfg(not(unix))]
fn is_pipe(_: std::fs::FileType) -> bool {
    false
}
