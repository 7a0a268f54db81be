//! From a table's text to its rows of cells.

use std::io::{self, Cursor, SeekFrom};

use csv::{Position, ReaderBuilder, StringRecord};

/// The text of a line, and its number.
pub(super) type Line<'a> = (&'a str, usize);

/// Lines and their cells, which share one buffer.
pub(super) struct Split<'a> {
    lines: Vec<Line<'a>>,
    cells: StringRecord,
    /// The index of each line's first cell, and last the number of cells.
    starts: Vec<usize>,
}

impl<'a> Split<'a> {
    /// A space as `separator` stands for any run of blanks.
    pub fn new(lines: Vec<Line<'a>>, separator: u8) -> io::Result<Self> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(Cursor::new(String::new()));
        let (mark, spaces) = (char::from(separator), separator == b' ');
        let (mut record, mut cells, mut starts) =
            (StringRecord::new(), StringRecord::new(), vec![0]);
        for (text, _) in &lines {
            // `csv` sees a quote only at the very start of a cell, so blanks around cells go first.
            let pieces = text.split(|c| c == mark || (spaces && c == '\t'));
            let line = reader.get_mut().get_mut();
            line.clear();
            for piece in pieces.filter(|piece| !(spaces && piece.is_empty())) {
                line.push_str(piece.trim());
                line.push(mark);
            }
            line.pop();
            // Each line is read alone, so that a stray quote in a title cannot swallow rows.
            reader.seek_raw(SeekFrom::Start(0), Position::new())?;
            reader.read_record(&mut record)?;
            cells.extend(record.iter().map(str::trim));
            starts.push(cells.len());
        }
        Ok(Self { lines, cells, starts })
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        (0..self.lines.len()).map(|index| Row { split: self, index }).collect()
    }
}

/// One line of a [`Split`].
pub(super) struct Row<'a> {
    split: &'a Split<'a>,
    index: usize,
}

impl<'a> Row<'a> {
    pub fn text(&self) -> &'a str {
        self.split.lines[self.index].0
    }

    pub fn number(&self) -> usize {
        self.split.lines[self.index].1
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let Split { cells, starts, .. } = self.split;
        (starts[self.index]..starts[self.index + 1]).map(|index| &cells[index])
    }
}

/// Whether a line is an empty row or a comment. A spreadsheet's `#N/A` and `#DIV/0!` are neither,
/// and a lone `""` is a missing value.
pub(super) fn is_blank((text, _): &Line<'_>) -> bool {
    let text = text.trim();
    match text.strip_prefix('#') {
        Some(rest) => !rest.starts_with(|c: char| c.is_ascii_uppercase()),
        None => text != "\"\"" && text.chars().all(|c| ",;\"\x1a".contains(c) || c.is_whitespace()),
    }
}

/// Goes by the rows of numbers, since a title can hold anything. The comma comes last, as beside
/// another separator it is part of a number.
pub(super) fn separator(lines: &[Line<'_>]) -> io::Result<u8> {
    let numeric =
        |(text, _): &&Line<'_>| !text.contains(|c: char| c.is_alphabetic() && !"eE".contains(c));
    let sample = lines.last().into_iter().chain(lines.iter().rev().filter(numeric).take(100));
    let sample: Vec<Line<'_>> = sample.copied().collect();
    for separator in *b";\t," {
        let splits = |row: &Row<'_>| {
            let cells = || row.cells().filter(|cell| !cell.is_empty());
            match separator {
                // A tab may also just indent a row, or follow a comma.
                b'\t' => cells().count() > 1 && !cells().any(|cell| cell.ends_with(',')),
                _ => row.cells().len() > 1,
            }
        };
        if Split::new(sample.clone(), separator)?.rows().iter().any(splits) {
            return Ok(separator);
        }
    }
    Ok(b' ')
}
