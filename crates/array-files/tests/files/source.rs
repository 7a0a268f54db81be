//! Shapes, raw files, and telling the formats apart.

use array_files::{Cause, Shape, ShapeError, Sink, Source};

use crate::{Folder, assert_has, decode, npy, read, refusal};

#[test]
fn shapes_are_parsed_and_shown() {
    for text in ["1080x1920", "1080X1920", "1080×1920", " 1080 x 1920 "] {
        assert_eq!(text.parse::<Shape>().unwrap().to_string(), "1080×1920");
    }
    assert_eq!("2x3x4".parse::<Shape>().unwrap().len(), 24);
    for text in ["", "x", "3x", "-1x2", "1.5x2", "3,4"] {
        assert_eq!(text.parse::<Shape>(), Err(ShapeError::Syntax(text.into())));
    }
    for text in ["4294967296x4294967296", "99999999999999999999"] {
        assert!(matches!(text.parse::<Shape>(), Err(ShapeError::TooLarge(_))));
    }
    assert_eq!(Shape::new([1; 65]), Err(ShapeError::TooManyDimensions(65)));
}

#[test]
fn a_raw_file_must_fit_its_shape() {
    let folder = Folder::new();
    let path = folder.file("a.f32", &[0; 24]);
    assert_eq!(read(&path).unwrap().dims, [6]);
    let open = |shape: &str| Source::open(&path, Some(&shape.parse().unwrap()));
    assert_eq!(open("2x3").unwrap().shape().dims(), [2, 3]);
    assert_has(&open("2x2").unwrap_err().to_string(), "16 bytes of f32, and the file has 24");
    assert_has(&refusal("a.raw", &[0; 7]), "7 bytes are not a multiple of 4");
    assert_eq!(decode("a.bin", &[]).unwrap().dims, [0]);
}

#[test]
fn a_raw_file_holds_the_type_that_is_named() {
    let folder = Folder::new();
    for (dtype, bytes, expected) in [
        ("f64", [1.5_f64, -2.0].map(f64::to_le_bytes).concat(), [1.5, -2.0]),
        ("float32be", [1.5_f32, -2.0].map(f32::to_be_bytes).concat(), [1.5, -2.0]),
        ("uint8", b"12".to_vec(), [49.0, 50.0]),
        ("i16be", vec![1, 2, 255, 254], [258.0, -2.0]),
    ] {
        for name in ["a.bin", "a.dat"] {
            let source =
                Source::open_as(&folder.file(name, &bytes), None, dtype.parse().ok()).unwrap();
            assert_eq!((source.is_raw(), source.shape().dims()), (true, &[2][..]));
            assert_eq!(crate::values::<f32>(source).unwrap(), expected);
        }
    }
    assert_has(&"f8".parse::<array_files::Dtype>().unwrap_err(), "f16, f32 and f64");
}

#[test]
fn contents_decide_the_format_unless_name_and_type_say_raw() {
    let file = npy::file(1, "|u1", false, &[3], &[1, 2, 3]);
    for name in ["a.NPY", "a.png", "a.dat", "a"] {
        assert_eq!(decode(name, &file).unwrap().values, [1.0, 2.0, 3.0]);
    }
    assert_has(&refusal("a.BIN", &file[..16]), "begins like a .npy file");
    assert_has(&refusal("a.raw", b"\x1f\x8b\x08\0"), "gzip");
    let raw = Source::open_as(&Folder::new().file("a.bin", &file[..16]), None, "f32".parse().ok());
    assert_eq!(raw.unwrap().shape().dims(), [4]);
    assert_has(&refusal("a.xyz", b"\x01\x02\x03\x04"), "unknown file type");
    assert_has(&refusal("a.h5", b"\x89HDF\r\n\x1a\n"), "HDF5, is not supported; load");
    assert_has(&refusal("a.png", b"<html>"), "not a valid PNG file");
    assert_has(&refusal("a.tif", b""), "empty");
}

#[test]
fn what_is_not_a_file_is_named() {
    let folder = Folder::new();
    let error = read(&folder.path("gone.npy")).unwrap_err();
    assert_eq!(error.path(), folder.path("gone.npy"));
    assert!(matches!(error.cause(), Cause::Io(e) if e.kind() == std::io::ErrorKind::NotFound));
    std::fs::create_dir(folder.path("dir.bin")).unwrap();
    assert!(matches!(read(&folder.path("dir.bin")).unwrap_err().cause(), Cause::Io(_)));
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_an_error() {
    let folder = Folder::new();
    let mut source = Source::open(&folder.file("a.bin", &[0; 16]), None).unwrap();
    let error = source.read(&mut [0.0; 5]).unwrap_err();
    assert!(matches!(error.cause(), Cause::WrongCount { expected: 4, actual: 5 }));
    folder.file("a.bin", &[0; 8]);
    assert!(matches!(source.read(&mut [0.0; 4]).unwrap_err().cause(), Cause::Truncated(_)));
    assert!(matches!(source.read(&mut [0.0; 1]).unwrap_err().cause(), Cause::EarlierFailure));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read() {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&npy::file(1, "|u1", false, &[2], &[4, 5])).unwrap();
    drop(writer);
    let path = format!("/dev/fd/{}", reader.as_raw_fd());
    assert_eq!(read(path.as_ref()).unwrap().values, [4.0, 5.0]);
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<(Source, Sink, array_files::Error)>();
};
