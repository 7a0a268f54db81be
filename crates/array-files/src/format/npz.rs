//! NumPy's `.npz`: a ZIP archive of `.npy` files.

use std::fs::File;
use std::io::{self, Cursor, Read};

use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

use super::image::DEFLATE_RATIO;
use super::kind::Format;
use super::npy;
use super::stored::Stored;
use crate::Cause;
use crate::error::zeroed;

pub(crate) fn read(file: File, size: u64, wanted: Option<&str>) -> Result<Stored, Cause> {
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipArchive::from_file(file, &mut buffer)
        .map_err(|error| Cause::Truncated(format!("its list of arrays is unreadable: {error}")))?;
    let (mut entries, mut arrays, mut others) = (archive.entries(&mut buffer), Vec::new(), 0);
    while let Some(entry) = entries.next_entry().map_err(malformed)? {
        let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
        match name.strip_suffix(".npy") {
            Some(name) => {
                arrays.push((name.to_owned(), entry.wayfinder(), entry.compression_method()));
            }
            None => others += usize::from(!entry.is_dir()),
        }
    }
    let names: Vec<&str> = arrays.iter().map(|(name, ..)| name.as_str()).collect();
    let (_, place, method) = arrays[pick(&names, wanted)?];

    let ratio = match method {
        CompressionMethod::STORE => 1,
        CompressionMethod::DEFLATE => DEFLATE_RATIO,
        _ => {
            return Err(Cause::Unsupported(format!(
                "its compression, {method:?}, is not supported; save it again with `numpy.savez`"
            )));
        }
    };
    let entry = archive.get_entry(place).map_err(malformed)?;
    let contents = || -> Box<dyn Read> {
        match ratio {
            1 => Box::new(entry.reader()),
            _ => Box::new(flate2::read::DeflateDecoder::new(entry.reader())),
        }
    };

    // The archive, the array's header and the file's size must agree before anything is allocated.
    let (len, packed) = (place.uncompressed_size_hint(), place.compressed_size_hint().min(size));
    let mut header = contents().take(len.min(1 << 20));
    let (shape, element, ..) = npy::read_header(&mut header)?;
    let needed =
        (len.min(1 << 20) - header.limit()).saturating_add((shape.len() * element.bytes()) as u64);
    if needed != len || len > packed.saturating_mul(ratio) {
        return Err(Cause::Truncated(format!(
            "shape {shape} takes {needed} bytes, and the archive lists {len}, packed into {packed}"
        )));
    }
    let mut bytes = zeroed(len as usize)?;
    let mut checked = entry.verifying_reader(contents());
    let read = checked
        .read_exact(&mut bytes)
        .and_then(|()| io::copy(&mut checked.take(1), &mut io::sink()));
    if read.map_err(malformed)? > 0 {
        return Err(malformed("its array is longer than its header says"));
    }
    let mut stored = npy::read(Box::new(Cursor::new(bytes)), len)?;
    if others > 0 && wanted.is_none() {
        stored.notices.push(format!("files in it that are not arrays were skipped: {others}"));
    }
    Ok(stored)
}

/// The index of the wanted array, or of the only one.
fn pick(names: &[&str], wanted: Option<&str>) -> Result<usize, Cause> {
    const LISTED: usize = 40;
    let more = if names.len() > LISTED { ", …" } else { "" };
    let list = names[..names.len().min(LISTED)].join(", ") + more;
    Err(Cause::Unsupported(match (names, wanted) {
        ([], _) => "it is a ZIP archive with no .npy array in it; save a spreadsheet as CSV".into(),
        ([_], None) => return Ok(0),
        ([first, ..], None) => format!(
            "it holds {} arrays: {list}; pick one by adding its name, as in FILE.npz:{first}",
            names.len()
        ),
        // Of two with one name, NumPy reads the later.
        (_, Some(wanted)) => match names.iter().rposition(|name| *name == wanted) {
            Some(index) => return Ok(index),
            None => format!("it has no array `{wanted}`, only: {list}"),
        },
    }))
}

fn malformed(error: impl ToString) -> Cause {
    Format::Npz.malformed(error)
}
