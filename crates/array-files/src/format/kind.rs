//! The file formats, and how to tell them apart.

use std::path::Path;

use crate::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Raw,
    Npy,
    Npz,
    Table,
    Png,
    Tiff,
    Jpeg,
    Bmp,
    Gif,
    WebP,
    Netpbm,
}

impl Format {
    pub fn from_name(path: &Path) -> Option<Self> {
        Some(match &extension(path)?[..] {
            b"bin" | b"raw" | b"f32" | b"f64" => Self::Raw,
            b"npy" => Self::Npy,
            b"npz" => Self::Npz,
            b"csv" | b"tsv" | b"txt" => Self::Table,
            b"png" => Self::Png,
            b"tif" | b"tiff" => Self::Tiff,
            b"jpg" | b"jpeg" => Self::Jpeg,
            b"bmp" => Self::Bmp,
            b"gif" => Self::Gif,
            b"webp" => Self::WebP,
            b"pbm" | b"pgm" | b"ppm" | b"pnm" => Self::Netpbm,
            _ => return None,
        })
    }

    pub fn from_magic(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Npz,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [0xff, 0xd8, 0xff, 0xc0..=0xff, ..] => Self::Jpeg,
            [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12..=124, 0, 0, 0, ..] => Self::Bmp,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            _ if is_netpbm(start) => Self::Netpbm,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Npy => ".npy",
            Self::Npz => ".npz",
            Self::Table => "table",
            Self::Png => "PNG",
            Self::Tiff => "TIFF",
            Self::Jpeg => "JPEG",
            Self::Bmp => "BMP",
            Self::Gif => "GIF",
            Self::WebP => "WebP",
            Self::Netpbm => "Netpbm",
        }
    }

    pub fn malformed(self, reason: impl ToString) -> Cause {
        Cause::Malformed { format: self.name(), reason: reason.to_string() }
    }
}

/// Whether a file begins with a Netpbm signature, and not with a table's column `P1`.
fn is_netpbm(start: &[u8]) -> bool {
    let [b'P', b'1'..=b'6', space, rest @ ..] = start else { return false };
    let next = rest.trim_ascii_start().first();
    space.is_ascii_whitespace() && matches!(next, Some(b'0'..=b'9' | b'#'))
}

/// In lower case. `Path::extension` would find none in a file named just ".npy".
pub(super) fn extension(path: &Path) -> Option<Vec<u8>> {
    let name = path.file_name()?.as_encoded_bytes();
    let dot = name.iter().rposition(|&byte| byte == b'.')?;
    Some(name[dot + 1..].to_ascii_lowercase())
}

/// The refusal for a well-known format that is not read, if `start` has its signature.
pub(crate) fn foreign(start: &[u8]) -> Option<Cause> {
    const UNPACK: &str = "unpack it first, or pipe it in as `-`";
    const IMAGE: &str = "convert it to TIFF or PNG, as with `magick FILE out.tiff`";
    const ARRAY: &str = "load the array in Python, and write it with `numpy.save`";
    const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
        (0, b"\x1f\x8b\x08", "gzip", UNPACK),
        (0, b"\xfd7zXZ", "xz", UNPACK),
        (0, b"\x28\xb5\x2f\xfd", "Zstandard", UNPACK),
        (4, b"1AY&SY", "bzip2", UNPACK),
        (4, b"jP  \r\n", "JPEG 2000", IMAGE),
        (0, b"\xff\x4f\xff\x51", "JPEG 2000", IMAGE),
        (4, b"JXL \r\n", "JPEG XL", IMAGE),
        (4, b"ftyp", "AVIF, HEIF or MP4", IMAGE),
        (0, b"\x76\x2f\x31\x01", "OpenEXR", IMAGE),
        (0, b"8BPS", "Photoshop", IMAGE),
        (0, b"qoif", "QOI", IMAGE),
        (0, b"P7\nWIDTH", "PAM", IMAGE),
        (0, b"Pf\n", "PFM", IMAGE),
        (0, b"PF\n", "PFM", IMAGE),
        (0, b"\x89HDF", "HDF5", ARRAY),
        (0, b"CDF\x01", "NetCDF", ARRAY),
        (0, b"MATLAB 5.0", "MATLAB", ARRAY),
        (0, b"SIMPLE  =", "FITS", ARRAY),
        (0, b"PAR1\x15", "Parquet", ARRAY),
        (128, b"DICM", "DICOM", ARRAY),
        (0, b"\xd0\xcf\x11\xe0", "Microsoft Office", "save the sheet as CSV"),
    ];
    let has = |at: usize, magic| start.get(at..).is_some_and(|rest| rest.starts_with(magic));
    let (.., name, fix) = SIGNATURES.iter().find(|&&(at, magic, ..)| has(at, magic))?;
    Some(Cause::Unsupported(format!("its format, {name}, is not supported; {fix}")))
}
