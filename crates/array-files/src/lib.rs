//! Reads arrays of numbers from raw files, NumPy's files, images and tables, and writes them as
//! raw, `.npy`, PNG and TIFF files. Users name this crate in their own programs, so what it exports
//! is a public API.
//!
//! No value changes on the way unless the caller allows it: one that does not fit is an error.
//! A damaged file gives an error that names the file and the cause, and never a panic. The sizes in
//! a header are checked before memory is allocated for them. An output file appears whole or not
//! at all, so a failure leaves an existing file as it was.
//!
//! A [`Source`] hands out a file's values in C order, a piece at a time, and a [`Sink`] takes them
//! the same way. So one loop serves files of any size:
//!
//! ```
//! use array_files::{Sink, Source};
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("in.f32"), folder.path().join("out.npy"));
//! # std::fs::write(&input, [0; 24])?;
//!
//! let mut source = Source::open(&input, Some(&"2x3".parse()?))?;
//! let mut sink = Sink::create(&output, &source)?;
//! let mut row = [0.0; 3];
//! for _ in 0..2 {
//!     source.read(&mut row)?;
//!     sink.write(&row)?;
//! }
//! sink.finish()?; // Only now does `output` appear.
//! assert_eq!(Source::open(&output, None)?.shape().dims(), [2, 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For files that `f32` cannot hold, [`Precision::of`] gives the type for [`Source::read_as`] and
//! [`Sink::write_as`].

#[cfg(target_endian = "big")]
compile_error!("values are read and written in place, which needs a little-endian host");

mod colour;
mod convert;
mod element;
mod error;
mod format;
mod input;
mod names;
mod output;
mod precision;
mod shape;
mod signal;
mod sink;
mod source;

pub use element::Dtype;
pub use error::{Cause, Error, Result};
pub use names::{escaped, is_stdout, same_file, shown};
pub use output::{check_output, write_atomically};
pub use precision::{Precision, Value};
pub use shape::{Shape, ShapeError};
pub use signal::remove_partial_outputs_on_signal;
pub use sink::Sink;
pub use source::Source;
