//! What is written, and how it gets into place.

use std::fs;

use array_files::{Cause, Sink, write_atomically};

use crate::{Folder, assert_has, bits, floats, like, random_samples, read, write};

#[test]
fn every_format_reads_back_what_was_written() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(5));
    let tall = [1_048_577, 1];
    for dims in
        [&[1, 1][..], &[3, 5, 2], &[700, 129, 3], &[2, 1, 4], &[2, 3, 7], &tall, &[1, 300_000]]
    {
        let (like, len) = (like(dims, "<f4"), dims.iter().product());
        let any: Vec<f32> = (0..len).map(|_| f32::from_bits(rng.u32(..))).collect();
        let whole = floats(&random_samples(&mut rng, len, 16));
        for (name, values) in
            [("a.f32", &any), ("a.npy", &any), ("a.tiff", &any), ("a.png", &whole)]
        {
            if name == "a.png" && dims.get(2) > Some(&4) {
                continue; // Refused, in `an_image_format_refuses_other_shapes_at_once`.
            }
            assert_eq!(write(&folder.path(name), &like, values).unwrap(), [""; 0]);
            let array = read(&folder.path(name)).unwrap();
            assert_eq!(array.dims, if name == "a.f32" { vec![len] } else { dims.to_vec() });
            assert!(bits(&array.values) == bits(values), "{name} of {dims:?}");
        }
    }
}

#[test]
fn an_image_format_refuses_other_shapes_at_once() {
    let folder = Folder::new();
    for (name, dims, why) in [
        ("a.png", &[6][..], "height×width"),
        ("a.tif", &[], "height×width"),
        ("a.tif", &[1, 2, 3, 4], "height×width"),
        ("a.png", &[0, 3], "at least one pixel"),
        ("a.png", &[2, 3, 7], "at most 4 channels"),
        ("a.tif", &[1, 1, 65536], "at most 65535 channels"),
        ("a.jpg", &[2, 2], "unknown file type"),
    ] {
        let error = Sink::create(&folder.path(name), &like(dims, "|u1")).unwrap_err().to_string();
        assert_has(&error, name);
        assert_has(&error, why);
    }
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn an_unfinished_sink_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    for name in ["a.bin", "a.npy", "a.png", "a.tif"] {
        let path = folder.file(name, b"old");
        let start = || {
            let mut sink = Sink::create(&path, &like(&[2, 2], "|u1")).unwrap();
            sink.write(&[1.0; 3]).unwrap();
            sink
        };
        drop(start());
        let error = start().finish().unwrap_err();
        assert!(matches!(error.cause(), Cause::WrongCount { expected: 4, actual: 3 }));
        let error = start().write(&[1.0; 2]).unwrap_err();
        assert!(matches!(error.cause(), Cause::WrongCount { expected: 4, actual: 5 }));
        assert_eq!(fs::read(&path).unwrap(), b"old");
    }
    assert_eq!(folder.names(), ["a.bin", "a.npy", "a.png", "a.tif"]);
}

#[test]
fn a_path_that_cannot_be_a_file_is_refused_at_once() {
    let folder = Folder::new();
    fs::create_dir(folder.path("dir.npy")).unwrap();
    for name in ["dir.npy", "new.npy/", "gone/a.npy", &format!("{}.npy", "x".repeat(300))] {
        let error = Sink::create(&folder.path(name), &like(&[1], "|u1")).unwrap_err();
        assert!(matches!(error.cause(), Cause::Io(_)), "{error}");
        assert_eq!(error.path(), folder.path(name));
    }
    assert!(write_atomically("".as_ref(), b"").is_err());
    let error = array_files::check_output(&folder.path("gone/a.npy")).unwrap_err().to_string();
    assert_has(&error, &format!("in the folder {}: ", folder.path("gone").display()));
    array_files::check_output(&folder.path("a.npy")).unwrap();
    assert_eq!(folder.names(), ["dir.npy"]);
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn any_name_works() {
        let (folder, longest) = (Folder::new(), format!("{}.npy", "x".repeat(251)));
        let names =
            [&b"A.NpY"[..], b".npy", b"-a b\n.png.npy", b"\xff\xfe.npy", longest.as_bytes()];
        for name in names {
            let path = folder.path(OsStr::from_bytes(name));
            write(&path, &like(&[], "|u1"), &[2.0]).unwrap();
            assert_eq!(read(&path).unwrap().dims, [0; 0]);
        }
        assert_eq!(folder.names().len(), names.len());
    }

    #[test]
    fn permissions_are_those_of_the_old_file_or_of_any_new_one() {
        let folder = Folder::new();
        let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
        fs::set_permissions(folder.file("old", b""), PermissionsExt::from_mode(0o640)).unwrap();
        folder.file("plain", b"");
        write_atomically(&folder.path("old"), b"x").unwrap();
        write_atomically(&folder.path("new"), b"x").unwrap();
        assert_eq!((mode("old"), mode("new")), (0o640, mode("plain")));
    }

    #[test]
    fn a_link_stays_and_its_target_is_written() {
        let folder = Folder::new();
        fs::create_dir(folder.path("sub")).unwrap();
        symlink("sub/second", folder.path("first")).unwrap();
        symlink("../target", folder.path("sub/second")).unwrap();
        for text in ["made", "replaced"] {
            write_atomically(&folder.path("first"), text.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(folder.path("target")).unwrap(), text);
            assert!(folder.path("first").is_symlink() && folder.path("sub/second").is_symlink());
        }
        symlink("loop", folder.path("loop")).unwrap();
        assert_has(&write_atomically(&folder.path("loop"), b"").unwrap_err().to_string(), "links");
    }

    #[test]
    fn a_full_disk_is_reported_in_every_format() {
        let folder = Folder::new();
        for name in ["a.bin", "a.npy", "a.png", "a.tif"] {
            symlink("/dev/full", folder.path(name)).unwrap();
            // The small one fails only when its buffer is flushed.
            for side in [1, 300] {
                let values = vec![1.0; side * side];
                let error = write(&folder.path(name), &like(&[side, side], "|u1"), &values);
                assert_has(&error.unwrap_err().to_string(), &format!("{name}: No space left"));
            }
        }
    }
}
