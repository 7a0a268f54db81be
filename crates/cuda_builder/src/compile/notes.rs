//! *Notes*: comments in the PTX that the simulator reads, and that ptxas ignores.
//!
//! | Note | Meaning |
//! |---|---|
//! | `// sim: panic "{u32 Debug} is odd", %r1;` | The `trap` after it is a panic with this message |
//! | `// sim: maths.f32.f32 "exp", %r2, %r1;` | `%r2` is what the maths library made of `%r1` |
//! | `.loc 1 9 5 // sim: in "f" 20, "g" "b.rs" 7` | It is in `f`, inlined at line 20 in `g`, inlined at `b.rs:7` |
//! | `.loc 1 9 5 // sim: inner` | It is an inner step of the maths library. `in` may follow. |
//!
//! A `panic` may have a guard, where several checks share a trap. In its template, `{}` stands for
//! a `{`. A placeholder has a type, a trait of `core::fmt`, and perhaps that module's flags, width
//! and precision. A `str` takes two operands, as does a 128-bit integer. A `range` takes the start,
//! the end and the length of a slicing that failed. An `index` takes only a length: the simulator
//! finds the index in the comparison before the panic.
//!
//! The last function after `in` has no line if it was not inlined, and is left out if it is the kernel.

use std::collections::HashMap;

use super::ir::*;

/// How each note starts.
pub const NOTE: &str = "// sim: ";

/// The starts of the paths of the code whose inner steps may overflow on the way to a right result.
const MATHS: [&str; 2] = ["/crates/cuda_builder/support/maths/", "/crates/libm-"];

/// A string of PTX, in printable ASCII. Assembly gives `$` a meaning, so that is escaped too.
pub fn quote(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' if !b"\"\\$".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}

/// What follows the line in each `.loc`: a column, and perhaps a note.
///
/// `llc` writes no chain of inlined calls. So each instruction's column becomes an index of this list.
pub struct Columns(Vec<String>);

impl Columns {
    /// Also credits inlined library code to the user's line that called it.
    pub fn take(module: &mut Module) -> Self {
        let (metadata, mut columns) = (&mut module.metadata, vec!["0".to_owned()]);
        let (mut credited, mut indexes) = (HashMap::new(), HashMap::new());
        for function in &mut module.functions {
            for location in function.instructions.iter_mut().flat_map(|it| &mut it.location) {
                *location = *credited.entry(*location).or_insert_with(|| {
                    let own = metadata.users(Some(*location)).unwrap_or(*location);
                    let note = describe(metadata, *location, function.is_kernel);
                    let column = format!("{}{note}", metadata.field(own, "column").unwrap_or("0"));
                    let index = *indexes.entry(column.clone()).or_insert(columns.len());
                    columns.extend((index == columns.len()).then_some(column));
                    metadata.with_column(own, index.try_into().unwrap_or(0))
                });
            }
        }
        Self(columns)
    }

    /// Puts them into what `llc` wrote.
    pub fn restore(&self, ptx: &str) -> String {
        let restored = |line: &str| {
            let (start, index) = line.rsplit_once(' ').filter(|it| it.0.starts_with("\t.loc\t"))?;
            Some(format!("{start} {}\n", self.0.get(index.parse::<usize>().ok()?)?))
        };
        ptx.lines().map(|line| restored(line).unwrap_or_else(|| format!("{line}\n"))).collect()
    }
}

/// The note for a location, with a space before it, if it needs one.
fn describe(metadata: &Metadata, location: Node, is_kernel: bool) -> String {
    let (frames, file) = (|| metadata.frames(Some(location)), |it| metadata.file(it).unwrap_or(""));
    // `#[kernel]` wraps the user's function in this one.
    let is_written = |&it: &Node| metadata.is_users(it) && metadata.name(it) != Some("__entry");
    let users = Vec::from_iter(frames().filter(is_written));
    let text = |it: &str| quote(&String::from_utf8_lossy(&unescape(it)));
    let name = |frame| text(metadata.name(frame).unwrap_or_default());
    let call = |pair: &[Node]| {
        let other = (file(pair[0]) != file(pair[1])).then(|| text(file(pair[1])) + " ");
        let line = metadata.field(pair[1], "line").unwrap_or("0");
        format!("{} {}{line}", name(pair[0]), other.unwrap_or_default())
    };
    let outermost = users.last().filter(|_| !is_kernel).map(|&it| name(it));
    let calls = Vec::from_iter(users.windows(2).map(call).chain(outermost)).join(", ");
    let is_inner = frames().any(|it| MATHS.iter().any(|start| file(it).starts_with(start)));
    match (is_inner, calls.is_empty()) {
        (false, true) => String::new(),
        (true, true) => format!(" {NOTE}inner"),
        _ => format!(" {NOTE}{}in {calls}", if is_inner { "inner " } else { "" }),
    }
}
