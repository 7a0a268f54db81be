//! NumPy's `.npy`: a Python dictionary, then the values.

use std::io::{BufReader, Read, Seek, SeekFrom};

use serde_json::Value;

use super::kind::Format;
use super::stored::Stored;
use crate::element::{ByteOrder, Element};
use crate::error::zeroed;
use crate::{Cause, Shape};

/// The most that version 1 allows. The largest shape needs under 2 KiB.
const MAX_HEADER: usize = u16::MAX as usize;

/// The bytes of the signature, the version and the length, in version 1.
const PREAMBLE: usize = 10;

/// A file, or an array's bytes in memory.
pub(crate) trait Bytes: Read + Seek + Send + Sync {}
impl<T: Read + Seek + Send + Sync> Bytes for T {}

pub(crate) fn read(file: Box<dyn Bytes>, size: u64) -> Result<Stored, Cause> {
    let mut file = BufReader::new(file);
    let (shape, element, order, fortran_order) = read_header(&mut file)?;
    let start = file.stream_position()?;
    let (needed, found) = (shape.len() * element.bytes(), size.saturating_sub(start));
    let sizes = format!(
        "shape {shape} of {} takes {needed} bytes, and {found} follow the header",
        element.name()
    );
    if found < needed as u64 {
        return Err(Cause::Truncated(sizes));
    }
    if found > needed as u64 {
        // Calling `numpy.save` again on an open file appends another array.
        let mut magic = Vec::new();
        file.seek(SeekFrom::Start(start + needed as u64))?;
        (&mut file).take(8).read_to_end(&mut magic)?;
        if Format::from_magic(&magic) != Some(Format::Npy) {
            return Err(Format::Npy.malformed(sizes));
        }
        return Err(Cause::Unsupported(
            "it holds several arrays, one after another; save each alone, or all with `numpy.savez`".into(),
        ));
    }

    let dims: Vec<usize> = shape.dims().iter().copied().filter(|&dim| dim != 1).collect();
    Ok(if fortran_order && dims.len() > 1 && needed > 0 {
        let (mut fortran, mut c) = (zeroed(needed)?, zeroed(needed)?);
        file.read_exact(&mut fortran)?;
        match element.bytes() {
            1 => to_c_order::<1>(&dims, &fortran, &mut c),
            2 => to_c_order::<2>(&dims, &fortran, &mut c),
            4 => to_c_order::<4>(&dims, &fortran, &mut c),
            _ => to_c_order::<8>(&dims, &fortran, &mut c),
        }
        Stored::decoded(shape, element, order, c)
    } else {
        Stored::new(shape, element, order, file)
    })
}

/// Reads up to the first value. The flag says that the values are in Fortran order.
pub(super) fn read_header(file: &mut dyn Read) -> Result<(Shape, Element, ByteOrder, bool), Cause> {
    let header = parse(&read_header_text(file)?)?;
    let damaged = |key: &str| Format::Npy.malformed(format!("its header has no valid `{key}`"));
    let (element, order) = element_of(header["descr"].as_str().ok_or_else(|| damaged("descr"))?)?;
    let fortran = header["fortran_order"].as_bool().ok_or_else(|| damaged("fortran_order"))?;
    let dims: Vec<usize> =
        serde_json::from_value(header["shape"].clone()).map_err(|_| damaged("shape"))?;
    Ok((Shape::new(dims)?, element, order, fortran))
}

/// Reads the dictionary's text, without allocating whatever length the file claims for it.
fn read_header_text(file: &mut dyn Read) -> Result<Vec<u8>, Cause> {
    let (mut magic, mut len) = ([0; 8], [0; 4]);
    file.read_exact(&mut magic)?;
    match magic[6..] {
        [1, 0] => file.read_exact(&mut len[..2])?,
        [2 | 3, 0] => file.read_exact(&mut len)?,
        _ => {
            let [.., major, minor] = magic;
            return Err(Cause::Unsupported(format!(
                "it is .npy version {major}.{minor}, and the known ones are 1.0, 2.0 and 3.0"
            )));
        }
    }
    let len = u32::from_le_bytes(len) as usize;
    // Only padding can make the header of a plain array longer, and that need not be kept.
    let mut text = vec![0; len.min(MAX_HEADER)];
    file.read_exact(&mut text)?;
    let mut padding = BufReader::new(file.take((len - text.len()) as u64)).bytes();
    for _ in text.len()..len {
        if !padding.next().ok_or_else(Cause::ends_early)??.is_ascii_whitespace() {
            return Err(Format::Npy.malformed(format!("its header claims {len} bytes")));
        }
    }
    Ok(text)
}

/// The dictionary of a plain array is JSON but for its spelling.
fn parse(text: &[u8]) -> Result<Value, Cause> {
    const SPELLINGS: [(&str, &str); 7] = [
        ("'", "\""),
        ("(", "["),
        (")", "]"),
        ("True", "true"),
        ("False", "false"),
        // Python 2 wrote a long integer as `3L`.
        ("L,", ","),
        ("L]", "]"),
    ];
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        return Err(not_numbers("records, dates or times"));
    }
    let python = String::from_utf8_lossy(text).into_owned();
    let json = SPELLINGS.iter().fold(python, |text, (from, to)| text.replace(from, to));
    // JSON allows no comma after the last item.
    let pieces = json.split_inclusive(',').map(str::trim);
    let json = pieces.collect::<String>().replace(",]", "]").replace(",}", "}");
    serde_json::from_str(&json).map_err(|_| Format::Npy.malformed("its header is damaged"))
}

/// The type that NumPy names by a byte order, a letter and a size, as in `<f4`.
fn element_of(descr: &str) -> Result<(Element, ByteOrder), Cause> {
    let mut rest = descr.chars();
    let (order, kind) = (rest.next(), rest.next().unwrap_or_default());
    let element = rest.as_str().parse().ok().and_then(|bytes| Element::new(kind, bytes));
    let what = match (order, element, kind) {
        (Some('<'), Some(element), _) => return Ok((element, ByteOrder::Little)),
        (Some('>'), Some(element), _) => return Ok((element, ByteOrder::Big)),
        (Some('|'), Some(element), _) if element.bytes() == 1 => {
            return Ok((element, ByteOrder::Little));
        }
        (_, Some(_), _) => return Err(Format::Npy.malformed("its header gives no byte order")),
        (.., 'c') => "complex numbers",
        (.., 'f') => "long doubles",
        (.., 'O') => "Python objects",
        _ => "text or other data",
    };
    Err(not_numbers(&format!("{what} ({descr:.40})")))
}

fn not_numbers(what: &str) -> Cause {
    Cause::Unsupported(format!(
        "it holds {what}; the supported types are bool, integers and floats of up to 64 bits, so \
         save the part that you need with `.astype(\"float64\")`"
    ))
}

/// Reorders values of `N` bytes from first axis fastest to last axis fastest.
fn to_c_order<const N: usize>(dims: &[usize], fortran: &[u8], c: &mut [u8]) {
    // Moving several rows together uses each cache line of the input whole.
    const ROWS: usize = 16;
    let (fortran, c) = (fortran.as_chunks::<N>().0, c.as_chunks_mut::<N>().0);
    let row_len = c.len() / dims[0];
    let strides: Vec<usize> = (0..dims.len()).map(|axis| dims[..axis].iter().product()).collect();
    let mut index = vec![0; dims.len()];
    for (band, rows) in c.chunks_mut(ROWS * row_len).enumerate() {
        let (mut from, height) = (band * ROWS, rows.len() / row_len);
        for column in 0..row_len {
            for (row, &value) in fortran[from..from + height].iter().enumerate() {
                rows[row * row_len + column] = value;
            }
            for axis in (1..dims.len()).rev() {
                index[axis] += 1;
                from += strides[axis];
                if index[axis] < dims[axis] {
                    break;
                }
                index[axis] = 0;
                from -= dims[axis] * strides[axis];
            }
        }
    }
}

/// What comes before the values of a C-order array of little-endian `element`.
pub(crate) fn header(shape: &Shape, element: Element) -> Vec<u8> {
    let order = if element.bytes() == 1 { '|' } else { '<' };
    let descr = format!("{order}{}{}", element.kind(), element.bytes());
    let dims: Vec<String> = shape.dims().iter().map(usize::to_string).collect();
    let tuple = dims.join(", ") + if dims.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({tuple}), }}");
    // The values start at a multiple of 64 bytes, so that the file can be mapped.
    let width = (PREAMBLE + text.len() + 1).next_multiple_of(64) - PREAMBLE - 1;
    let text = format!("{text:width$}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}
