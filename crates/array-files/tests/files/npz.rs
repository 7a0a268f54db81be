use crate::{Folder, assert_has, assert_reads, npy, read, refusal};

/// A ZIP archive.
pub fn file(members: &[(&str, &[u8])], deflate: bool) -> Vec<u8> {
    let (short, long) = (|n: usize| (n as u16).to_le_bytes(), |n: usize| (n as u32).to_le_bytes());
    let (mut file, mut list) = (Vec::new(), Vec::new());
    for &(name, plain) in members {
        let data = if deflate { &miniz_oxide::deflate::compress_to_vec(plain, 6) } else { plain };
        let mut fields = [20, 0, if deflate { 8 } else { 0 }, 0, 33].map(short).concat();
        fields
            .extend([crc32fast::hash(plain) as usize, data.len(), plain.len()].map(long).concat());
        fields.extend([name.len(), 0].map(short).concat());
        let name = name.as_bytes();
        let offset = long(file.len());
        list.extend([&b"PK\x01\x02\x14\0"[..], &fields, &[0; 10], &offset, name].concat());
        file.extend([b"PK\x03\x04", &fields[..], name, data].concat());
    }
    let (count, place) = (short(members.len()), [list.len(), file.len()].map(long).concat());
    [&file[..], &list, b"PK\x05\x06\0\0\0\0", &count, &count, &place, &[0; 2]].concat()
}

#[test]
fn one_array_reads_as_that_array() {
    let array = npy::file(1, "|u1", true, &[2, 3], &[1, 4, 2, 5, 3, 6]);
    for deflate in [false, true] {
        let archive = file(&[("arr_0.npy", &array)], deflate);
        assert_eq!(assert_reads(&archive, &[2, 3], &[1, 2, 3, 4, 5, 6]), [""; 0]);
    }
}

#[test]
fn several_are_listed_and_one_can_be_picked() {
    let [x, y] = [7, 9].map(|value| npy::file(1, "|u1", false, &[1], &[value]));
    let archive = file(&[("x.npy", &x), ("y:z.npy", &y)], false);
    let error = refusal("a.npz", &archive);
    assert_has(&error, "2 arrays: x, y:z; pick one by adding its name, as in FILE.npz:x");

    let folder = Folder::new();
    folder.file("a.npz", &archive);
    assert_eq!(read(&folder.path("a.npz:x")).unwrap().values, [7.0]);
    assert_eq!(read(&folder.path("a.npz:y:z")).unwrap().values, [9.0]);
    assert_has(&read(&folder.path("a.npz:w")).unwrap_err().to_string(), "only: x, y:z");
    assert_has(&refusal("a.xlsx", &file(&[("sheet.xml", b"")], false)), "as CSV");
}

#[test]
fn a_changed_value_fails_the_checksum() {
    let mut archive = file(&[("x.npy", &npy::file(1, "|u1", false, &[1], &[0xee]))], false);
    let at = archive.iter().rposition(|&byte| byte == 0xee).unwrap();
    archive[at] = 0;
    assert_has(&refusal("a.npz", &archive), "checksum");
}
