//! Tables of numbers as text, with commas, semicolons, tabs or spaces between them.

mod rows;
mod values;

use self::rows::{Row, Split, is_blank, separator};
use self::values::Values;
use super::stored::Stored;
use crate::{Cause, Shape};

/// What statistics programs and spreadsheets write for a missing value.
const MISSING: [&str; 7] = ["", "NA", "N/A", "n/a", "#N/A", "null", "NULL"];

/// Whether a file with no telling name begins like a table.
pub(crate) fn looks_like(start: &[u8]) -> bool {
    let text = decode(start);
    let odd = |c: char| c.is_control() && !c.is_ascii_whitespace();
    let unreadable = text.matches(char::REPLACEMENT_CHARACTER).count();
    text.contains(|c: char| c.is_ascii_digit())
        && !text.contains(odd)
        && unreadable * 8 < text.len() / 3 + 1
}

fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(crate) fn read(file: &[u8]) -> Result<Stored, Cause> {
    let text = decode(file);
    if text.contains('\0') {
        return Err(refuse("it is binary, or UTF-16 with no byte-order mark; save it as UTF-8"));
    }
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    let (blanks, lines): (Vec<_>, Vec<_>) =
        lines.filter(|(text, _)| !text.is_empty()).partition(is_blank);
    let separator = separator(&lines)?;
    let (lines, blanks) = (Split::new(lines, separator)?, Split::new(blanks, separator)?);
    let (lines, blanks) = (lines.rows(), blanks.rows());
    let (above, rows) = lines.split_at(first_row(&lines)?);
    let mut notices = Vec::new();
    if let Some((line, text)) = above.last().map(|last| (last.number(), last.text())) {
        notices.push(format!("the text up to line {line}, `{text:.40}`, was skipped as a header"));
    }

    // Spreadsheets save the empty columns around a table too.
    let (mut left, mut right, mut widest) = (usize::MAX, 0, &rows[0]);
    for row in rows {
        for (column, _) in row.cells().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            left = left.min(column);
            if column >= right {
                (right, widest) = (column + 1, row);
            }
        }
    }
    let names: Vec<&str> = above.last().into_iter().flat_map(|it| it.cells()).collect();
    if left == 0 && has_row_labels(&names, right) {
        left = 1;
        notices.push("its first column has no name, and was skipped as row labels".into());
    }
    // A named column counts even if all its values are missing.
    if names.len() == widest.cells().len() {
        right = right.max(filled(names.iter().copied()));
        // A title beside the table is no name, so only names that run on into it count.
        while left > 0 && names.get(left - 1..=left).is_some_and(|two| !two.contains(&"")) {
            left -= 1;
        }
    }
    if left >= right {
        return Err(refuse("it holds no numbers"));
    }

    // Between two rows, a line of empty cells is a row of missing values.
    let inside = rows[0].number()..rows[rows.len() - 1].number();
    let gaps = blanks.iter().filter(|line| {
        inside.contains(&line.number())
            && line.cells().all(str::is_empty)
            && line.cells().len() >= right.max(2)
            && separator != b' '
    });
    let mut with_gaps: Vec<&Row<'_>> = rows.iter().chain(gaps).collect();
    with_gaps.sort_by_key(|row| row.number());

    let (mut values, mut missing) = (Values::default(), 0);
    for row in &with_gaps {
        check_quotes(row)?;
        let before = values.len();
        for cell in row.cells().take(right).skip(left) {
            missing += usize::from(MISSING.contains(&cell));
            let value = number(cell).ok_or_else(|| not_a_number(row, cell, separator))?;
            values.push(row.number(), cell, value)?;
        }
        if values.len() - before < right - left {
            let hint = if separator == b',' { COMMAS } else { "" };
            return Err(refuse(format!(
                "its rows differ in length: line {} has {} values, and line {} has {}{hint}",
                row.number(),
                values.len() - before,
                widest.number(),
                right - left,
            )));
        }
    }
    if missing > 0 {
        notices.push(format!("{missing} of {} values are missing, and became NaN", values.len()));
    }
    if separator == b',' && right == 2 && filled(names.iter().copied()) != 2 {
        notices.extend(check_pairs(rows)?);
    }
    if separator == b';' {
        check_points(rows)?;
    }
    let columns = right - left;
    let counts_up = rows[0].cells().zip(0..).all(|(cell, i)| cell == i.to_string());
    if above.is_empty() && rows.len() > 1 && columns > 1 && counts_up {
        // pandas heads unnamed columns so, and writes each float with a point or an exponent.
        let mut below = rows[1..].iter().flat_map(|row| row.cells());
        if below.all(|cell| cell.parse::<i64>().is_err()) {
            return Err(refuse(format!(
                "line {} counts from 0 above floats, so it could be a header or data; start it \
                 with `# ` if it is a header, or with `0.0` if it is data",
                rows[0].number()
            )));
        }
        notices.push("its first row was read as data, but counts from 0 as a header can".into());
    }

    // As in NumPy's `loadtxt`, one row or one column is a vector.
    let height = with_gaps.len();
    let dims = if height.min(columns) == 1 { vec![values.len()] } else { vec![height, columns] };
    Ok(Stored { notices, ..values.stored(Shape::new(dims)?)? })
}

const COMMAS: &str = "; if its commas are decimal commas or group thousands, save it with decimal \
                      points and no grouping";

/// The index of the first line that is not a title or a header. A line as wide as the table with a
/// number in it is a row, so that a fault in the first row is not taken for a header.
fn first_row(lines: &[Row<'_>]) -> Result<usize, Cause> {
    let last = lines.last().ok_or_else(|| refuse("it holds no numbers"))?;
    let width = filled(last.cells());
    let numeric = |cell: &str| {
        let digits = cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic);
        let spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']);
        digits || spreadsheet_error || (!MISSING.contains(&cell) && number(cell).is_some())
    };
    let is_row = |(index, line): (usize, &Row<'_>)| {
        let cells: Vec<&str> = line.cells().collect();
        // pandas heads unnamed columns `,0,1,2`, and numbers the rows below from 0.
        let counts_up = cells.iter().skip(1).zip(0..).all(|(cell, i)| *cell == i.to_string());
        let next = lines.get(index + 1).and_then(|next| next.cells().next());
        // Between a title and a header, `""` is an empty row.
        if cells == [""] && next.is_some_and(|next| number(next).is_none()) {
            return false;
        }
        if counts_up && has_row_labels(&cells, width) && next == Some("0") {
            return false;
        }
        cells.iter().all(|cell| number(cell.trim_matches('"')).is_some())
            || (filled(cells.iter().copied()) == width && cells.iter().any(|cell| numeric(cell)))
    };
    lines.iter().enumerate().position(is_row).ok_or_else(|| {
        refuse(format!("it has no row of numbers; line {} is `{:.60}`", last.number(), last.text()))
    })
}

/// The number of cells up to the last that is not empty.
fn filled<'a>(cells: impl Iterator<Item = &'a str>) -> usize {
    cells.zip(1..).filter(|(cell, _)| !cell.is_empty()).last().map_or(0, |(_, count)| count)
}

/// Whether a header names every column but the first, as pandas and R do above row labels.
fn has_row_labels(names: &[&str], width: usize) -> bool {
    width > 1 && names.len() >= width && names[0].is_empty() && !names[1..width].contains(&"")
}

fn number(cell: &str) -> Option<f64> {
    let parsed = cell.parse().or_else(|_| cell.replace('\u{2212}', "-").parse());
    parsed.ok().or_else(|| MISSING.contains(&cell).then_some(f64::NAN))
}

/// Quotes must be around whole cells. `csv` would read `"1"2` as 12, and `"4` as 4.
fn check_quotes(row: &Row<'_>) -> Result<(), Cause> {
    let (quotes, is_gap) =
        (row.text().matches('"').count(), |c: char| c.is_whitespace() || ",;".contains(c));
    let is_stray = |(before, text): (usize, &str)| {
        let (follows_quote, leads_to_quote) = (before > 0, before < quotes);
        (follows_quote && !text.starts_with(is_gap)) || (leads_to_quote && !text.ends_with(is_gap))
    };
    let outside = row.text().split('"').enumerate().step_by(2);
    if quotes % 2 == 1 || outside.filter(|(_, text)| !text.is_empty()).any(is_stray) {
        return Err(refuse(format!(
            "on line {}, a quote is not around a whole cell",
            row.number()
        )));
    }
    Ok(())
}

/// Two unnamed columns of whole numbers could be one column with decimal commas. A leading zero
/// after the comma makes that too likely to go on.
fn check_pairs(rows: &[Row<'_>]) -> Result<Option<String>, Cause> {
    let whole = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut padded = None;
    for row in rows {
        match row.text().trim().trim_start_matches('-').split_once(',') {
            Some((a, b)) if whole(a) && whole(b) => {
                padded = padded
                    .or((b.len() > 1 && b.starts_with('0')).then(|| (row.number(), row.text())));
            }
            _ => return Ok(None),
        }
    }
    match padded {
        Some((number, text)) => Err(refuse(format!(
            "line {number}, `{text:.40}`, could be one number or two; if two, add a header that \
             names both{COMMAS}"
        ))),
        None => Ok(Some(format!("it was read as two columns{COMMAS}"))),
    }
}

/// Semicolons come from places where a point groups thousands. That is possible if every point
/// has three digits after it, and then either reading could be wrong by a factor of 1000.
fn check_points(rows: &[Row<'_>]) -> Result<(), Cause> {
    let mut grouped = None;
    for (row, cell) in rows.iter().flat_map(|row| row.cells().map(move |cell| (row, cell))) {
        match cell.trim_start_matches('-').split_once('.') {
            None => {}
            Some((a, b)) if (1..=3).contains(&a.len()) && !a.starts_with('0') && b.len() == 3 => {
                grouped = grouped.or(Some((row.number(), cell)));
            }
            Some(_) => return Ok(()),
        }
    }
    grouped.map_or(Ok(()), |(line, cell)| {
        Err(refuse(format!(
            "on line {line}, the point in `{cell}` could be decimal or group thousands; \
             save the table with no grouping, or with commas between its values"
        )))
    })
}

fn not_a_number(row: &Row<'_>, cell: &str, separator: u8) -> Cause {
    let digits: String =
        cell.chars().filter(|c| !",.'’\"".contains(*c) && !c.is_whitespace()).collect();
    let why = match digits.parse::<f64>() {
        Ok(_) if cell.contains(',') => {
            "has a decimal comma or groups thousands; save the table with decimal points and no grouping"
        }
        Ok(_) if separator == b',' => &format!("is not one number{COMMAS}"),
        _ => {
            "is not a plain number; remove labels, units and totals, or start such a line with `# `"
        }
    };
    refuse(format!("on line {}, `{cell:.40}` {why}", row.number()))
}

fn refuse(reason: impl Into<String>) -> Cause {
    Cause::Unsupported(reason.into())
}
