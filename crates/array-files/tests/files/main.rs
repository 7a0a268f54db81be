//! Files are built here byte by byte from each format's specification, and read back.

mod damage;
mod images;
mod memory;
mod npy;
mod npz;
mod output;
mod png;
#[cfg(unix)]
mod signals;
mod source;
mod stacks;
mod table;
mod tiff;
mod types;

use std::path::{Path, PathBuf};

use array_files::{Result, Shape, Sink, Source, Value};

/// A temporary folder.
struct Folder(tempfile::TempDir);

/// All that a source gave.
#[derive(Debug)]
struct Array {
    dims: Vec<usize>,
    values: Vec<f32>,
    notices: Vec<String>,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: impl AsRef<Path>, bytes: &[u8]) -> PathBuf {
        std::fs::write(self.path(&name), bytes).unwrap();
        self.path(name)
    }

    fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect();
        names.sort();
        names
    }
}

/// Reads the nearest `f32`s, in pieces of an awkward size.
fn read(path: &Path) -> Result<Array> {
    let mut source = Source::open(path, None)?.rounding();
    let mut values = vec![0.0; source.shape().len()];
    for piece in values.chunks_mut(20_011) {
        source.read(piece)?;
    }
    Ok(Array { dims: source.shape().dims().to_vec(), values, notices: source.notices() })
}

fn open(name: &str, bytes: &[u8]) -> Result<Source> {
    Source::open(&Folder::new().file(name, bytes), None)
}

/// All of a source's values.
fn values<T: Value>(mut source: Source) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); source.shape().len()];
    source.read_as(&mut values).map(|()| values)
}

/// One value a pixel.
fn brightness(name: &str, bytes: &[u8]) -> Vec<f32> {
    values(open(name, bytes).unwrap().brightness()).unwrap()
}

fn decode(name: &str, bytes: &[u8]) -> Result<Array> {
    read(&Folder::new().file(name, bytes))
}

fn decode_as<T: Value>(name: &str, bytes: &[u8]) -> Result<Vec<T>> {
    values(open(name, bytes)?)
}

/// Checks a file's shape and whole-numbered values, and gives its notices.
#[track_caller]
fn assert_reads(file: &[u8], dims: &[usize], values: &[u32]) -> Vec<String> {
    let array = decode("array", file).unwrap();
    assert_eq!((&array.dims[..], array.values), (dims, floats(values)));
    array.notices
}

/// The error for a file that must be refused as soon as it is opened.
#[track_caller]
fn refusal(name: &str, bytes: &[u8]) -> String {
    let error = open(name, bytes).unwrap_err().to_string();
    assert!(error.starts_with("cannot read ") && error.contains(name), "{error}");
    error
}

/// A source with this shape and NumPy type, to model a sink on.
fn like(dims: &[usize], descr: &str) -> Source {
    let bytes = Shape::new(dims).unwrap().len() * descr[2..].parse::<usize>().unwrap();
    open("like.npy", &npy::file(1, descr, false, dims, &vec![0; bytes])).unwrap()
}

fn write(path: &Path, like: &Source, values: &[f32]) -> Result<Vec<String>> {
    let mut sink = Sink::create(path, like)?;
    for piece in values.chunks(10_007) {
        sink.write(piece)?;
    }
    sink.finish()
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// Packs samples of `bits` each, most significant first, and pads to a whole byte.
fn pack(samples: &[u32], bits: usize) -> Vec<u8> {
    let mut bytes = vec![0; (samples.len() * bits).div_ceil(8)];
    for at in 0..samples.len() * bits {
        let bit = samples[at / bits] >> (bits - 1 - at % bits) & 1;
        bytes[at / 8] |= (bit as u8) << (7 - at % 8);
    }
    bytes
}

fn random_samples(rng: &mut fastrand::Rng, len: usize, bits: usize) -> Vec<u32> {
    (0..len).map(|_| rng.u32(..) >> (32 - bits)).collect()
}

fn floats(samples: &[u32]) -> Vec<f32> {
    samples.iter().map(|&sample| sample as f32).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
