//! A TIFF's directories: the tags of each image, and where the next one is.

use std::collections::HashSet;

use tiff::tags::Tag;

use crate::Cause;
use crate::element::ByteOrder;
use crate::format::kind::Format;

/// One image's tags.
#[derive(Clone, Copy)]
pub(super) struct Directory<'a> {
    pub file: &'a [u8],
    pub order: ByteOrder,
    /// The bytes of an offset: 4, or 8 in BigTIFF.
    word: usize,
    /// Each is a tag and a type of two bytes, then a count and a value or offset of a word each.
    entries: &'a [u8],
}

/// Each directory of the main chain, followed by its SubIFDs.
pub(super) fn families(file: &[u8]) -> Result<Vec<Vec<Directory<'_>>>, Cause> {
    let order = if file.starts_with(b"II") { ByteOrder::Little } else { ByteOrder::Big };
    let word = if file[2..4].contains(&43) { 8 } else { 4 };
    let root = Directory { file, order, word, entries: &[] };
    let (mut seen, mut room) = (HashSet::new(), file.len());
    let mut chain = |mut at: u64| {
        let mut found = Vec::new();
        while at != 0 && seen.insert(at) {
            let count_len = if word == 8 { 8 } else { 2 };
            let len = root.unsigned(root.slice(at, count_len)?).saturating_mul(4 + 2 * word as u64);
            let entries = root.slice(at + count_len, len)?;
            // Directories that overlap could make the work grow as the square of the file's size.
            room = room
                .checked_sub(entries.len())
                .ok_or_else(|| Format::Tiff.malformed("its directories overlap"))?;
            found.push(Directory { entries, ..root });
            at = root.unsigned(root.slice(at + count_len + len, word as u64)?);
        }
        Ok::<_, Cause>(found)
    };
    let (mut families, mut links) = (Vec::new(), 0);
    for parent in chain(root.unsigned(root.slice(word as u64, word as u64)?))? {
        let mut family = vec![parent];
        for child in parent.numbers(Tag::SubIfd)? {
            links += 1;
            if links > file.len() {
                return Err(Format::Tiff.malformed("its directories overlap"));
            }
            family.extend(chain(child)?);
        }
        families.push(family);
    }
    Ok(families)
}

impl<'a> Directory<'a> {
    pub fn slice(&self, at: u64, len: u64) -> Result<&'a [u8], Cause> {
        let (end, size) = (at.saturating_add(len), self.file.len());
        let found = self.file.get(at as usize..end as usize).filter(|_| end <= size as u64);
        found.ok_or_else(|| Cause::Truncated(format!("it runs to byte {end}, and has {size}")))
    }

    fn unsigned(&self, bytes: &[u8]) -> u64 {
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match self.order {
            ByteOrder::Little => bytes.iter().rfold(0, push),
            ByteOrder::Big => bytes.iter().fold(0, push),
        }
    }

    /// A tag's bytes, and the size of each of its values. One that is absent has none.
    pub fn values(&self, tag: Tag) -> Result<(&'a [u8], usize), Cause> {
        let mut entries = self.entries.chunks_exact(4 + 2 * self.word);
        let wanted = u64::from(tag.to_u16());
        let Some(entry) = entries.find(|entry| self.unsigned(&entry[..2]) == wanted) else {
            return Ok((&[], 1));
        };
        let size = match self.unsigned(&entry[2..4]) {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        };
        let (count, value) = entry[4..].split_at(self.word);
        let len = self.unsigned(count).saturating_mul(size as u64);
        match len <= self.word as u64 {
            true => Ok((&value[..len as usize], size)),
            false => Ok((self.slice(self.unsigned(value), len)?, size)),
        }
    }

    pub fn numbers(self, tag: Tag) -> Result<impl ExactSizeIterator<Item = u64> + Clone, Cause> {
        let (bytes, size) = self.values(tag)?;
        Ok(bytes.chunks_exact(size).map(move |value| self.unsigned(value)))
    }

    /// A tag's first number, or `default`.
    pub fn number(self, tag: Tag, default: u32) -> Result<u32, Cause> {
        let number = self.numbers(tag)?.next().map_or(Ok(default), u32::try_from);
        number.map_err(|_| Format::Tiff.malformed(format!("its {tag:?} is out of range")))
    }

    pub fn text(self, tag: Tag) -> Result<String, Cause> {
        Ok(String::from_utf8_lossy(self.values(tag)?.0).trim_end_matches('\0').trim().to_owned())
    }
}
