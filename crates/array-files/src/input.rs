//! From an input's name to its format and its array.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use crate::format::kind::{Format, foreign};
use crate::format::stored::Stored;
use crate::format::{bmp, gif, jpeg, netpbm, npy, npz, png, raw, table, tiff, webp};
use crate::{Cause, Dtype, Shape, shown};

/// How much of a file tells its format.
const START: u64 = 512;

/// What the caller said about an input.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The shape of a raw file.
    pub shape: Option<&'a Shape>,
    /// The type of a raw file.
    pub dtype: Option<Dtype>,
    /// The name of one array in an `.npz`.
    pub array: Option<&'a str>,
}

/// Splits `FILE:ARRAY`, unless a file has that whole name.
pub(crate) fn split_name(path: &Path) -> (&Path, Option<&str>) {
    let text = path.to_str().filter(|_| !path.exists()).unwrap_or_default();
    let splits = text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    let mut splits = splits.filter(|(file, _)| *file == "-" || (file.exists() && !file.is_dir()));
    splits.next().map_or((path, None), |(file, array)| (file, Some(array)))
}

pub(crate) fn open(path: &Path, request: Request<'_>) -> Result<(Format, Stored), Cause> {
    let identify = |input: &mut dyn Read| {
        let mut start = Vec::new();
        input.take(START).read_to_end(&mut start)?;
        choose(Format::from_name(path), &start, request).map(|format| (format, start))
    };
    let spool = |pipe: &mut dyn Read| {
        let (format, start) = identify(pipe)?;
        Ok::<_, Cause>((format, copy_to_file(&mut start.chain(pipe))?))
    };
    let (format, mut file) = if path == "-" {
        spool(&mut io::stdin())?
    } else {
        let mut file = File::open(path)?;
        match file.metadata()?.file_type() {
            kind if kind.is_dir() => return Err(Cause::Io(io::ErrorKind::IsADirectory.into())),
            kind if kind.is_file() => (identify(&mut file)?.0, file),
            kind if is_pipe(kind) => spool(&mut file)?,
            _ => {
                let text = "it is a device, and an input is a file or a pipe";
                return Err(Cause::Unsupported(text.into()));
            }
        }
    };
    file.rewind()?;

    let dtype = request.dtype.or_else(|| raw::named_type(path));
    Ok((format, read(format, file, Request { dtype, ..request })?))
}

/// Reads what comes before the values, from the start of a regular file.
fn read(format: Format, mut file: File, request: Request<'_>) -> Result<Stored, Cause> {
    let size = file.metadata()?.len();
    let decode = match format {
        Format::Npz => return npz::read(file, size, request.array),
        _ if request.array.is_some() => {
            return Err(Cause::Unsupported("only an .npz has arrays to pick by name".into()));
        }
        Format::Raw => return raw::read(file, size, request.shape, request.dtype),
        Format::Npy => return npy::read(Box::new(file), size),
        Format::Table => table::read,
        Format::Png => png::read,
        Format::Tiff => tiff::read,
        Format::Jpeg => jpeg::read,
        Format::Bmp => bmp::read,
        Format::Gif => gif::read,
        Format::WebP => webp::read,
        Format::Netpbm => netpbm::read,
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    decode(&bytes)
}

/// The contents decide. But raw values can begin with any bytes, so a raw name on a file with
/// another format's signature needs a type to confirm it.
fn choose(by_name: Option<Format>, start: &[u8], request: Request<'_>) -> Result<Format, Cause> {
    const IF_RAW: &str = "if it is raw, give its type with --dtype";
    let described = request.shape.is_some() || request.dtype.is_some();
    Ok(match (by_name, Format::from_magic(start), foreign(start)) {
        (Some(Format::Raw), Some(other), _) if request.dtype.is_none() => {
            let other = other.name();
            return Err(Cause::Unsupported(format!(
                "its name says raw, but it begins like a {other} file; rename it, or {IF_RAW}"
            )));
        }
        (Some(Format::Raw), _, Some(refusal)) if request.dtype.is_none() => {
            return Err(Cause::Unsupported(format!("{refusal}; or {IF_RAW}")));
        }
        (Some(Format::Raw), ..) => Format::Raw,
        (_, Some(format), _) => format,
        (None, ..) if request.dtype.is_some() => Format::Raw,
        (.., Some(refusal)) => return Err(refusal),
        (None, ..) if table::looks_like(start) => Format::Table,
        (None, ..) if described => Format::Raw,
        _ if start.is_empty() => return Err(Cause::Truncated("it is empty".into())),
        (None, ..) => return Err(Cause::UnknownType),
        (Some(Format::Table), ..) => Format::Table,
        (Some(format), ..) => return Err(format.malformed("its signature is missing")),
    })
}

/// Only a pipe's end tells its size, and every check needs that first.
fn copy_to_file(pipe: &mut dyn Read) -> io::Result<File> {
    let copy = tempfile::tempfile().and_then(|mut copy| {
        io::copy(&mut BufReader::with_capacity(64 << 10, pipe), &mut copy).map(|_| copy)
    });
    copy.map_err(|error| {
        let folder = shown(&std::env::temp_dir());
        let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
        let text = format!(
            "a pipe is first copied to the temporary folder, {folder}, and that failed: {error}; \
             set {variable} to another folder"
        );
        io::Error::new(error.kind(), text)
    })
}

#[cfg(unix)]
fn is_pipe(kind: std::fs::FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&kind)
}

#[cfg(not(unix))]
fn is_pipe(_: std::fs::FileType) -> bool {
    false
}
