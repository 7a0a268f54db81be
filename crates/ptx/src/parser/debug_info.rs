//! `.file` and `.loc`.

use std::collections::HashMap;

use super::{Parser, Result};
use crate::lexer::{Kind, NOTE};
use crate::{Inlined, Location};

/// A file, a line and a column.
type Position = (u32, u32, u32);

#[derive(Default)]
pub(super) struct Locations {
    pub all: Vec<Location>,
    /// The location of the instructions that come next.
    pub current: Option<usize>,
    /// `inlined_at` gives only a position, and means the latest `.loc` there.
    latest: HashMap<Position, usize>,
}

impl Locations {
    fn add(&mut self, position: Position, inlined_at: Option<usize>) -> usize {
        let (file, line, _) = position;
        let index = self.all.len();
        self.all.push(Location { file, line, inlined_at, ..Location::default() });
        self.latest.insert(position, index);
        index
    }

    fn call_site(&mut self, position: Position) -> usize {
        self.latest.get(&position).copied().unwrap_or_else(|| self.add(position, None))
    }

    pub fn start_function(&mut self) {
        self.current = None;
        self.latest = HashMap::new();
    }
}

impl Parser<'_> {
    pub(super) fn loc(&mut self) -> Result<()> {
        let position = self.position()?;
        let mut inlined_at = None;
        while self.tokens.eat(",") {
            if self.tokens.eat("inlined_at") {
                let call_site = self.position()?;
                inlined_at = Some(self.locations.call_site(call_site));
            } else if self.tokens.eat("function_name") {
                // A label in the section of debug strings, or that section itself.
                if !self.tokens.eat(".debug_str") {
                    self.name("a label")?;
                }
                if self.tokens.eat("+") {
                    self.small_number("an offset")?;
                }
            } else {
                return Err(self.tokens.expected("`function_name` or `inlined_at`"));
            }
        }
        let index = self.locations.add(position, inlined_at);
        self.locations.current = Some(index);
        if self.tokens.at(NOTE) && matches!(self.tokens.second().text, "inner" | "in") {
            self.tokens.take();
            self.locations.all[index].is_inner = self.tokens.eat("inner");
            if self.tokens.eat("in") {
                self.locations.all[index].functions = self.separated(Self::inlined)?;
            }
        }
        Ok(())
    }

    fn inlined(&mut self) -> Result<Inlined> {
        let name = self.text()?;
        let file = (self.tokens.next.kind == Kind::Text).then(|| self.text()).transpose()?;
        let has_line = file.is_some() || self.tokens.next.kind == Kind::Number;
        let line = has_line.then(|| self.small_number("a line number")).transpose()?;
        Ok(Inlined { name, file, line })
    }

    pub(super) fn text(&mut self) -> Result<String> {
        Ok(unescape(self.tokens.expect_kind(Kind::Text, "a string")?.text))
    }

    fn position(&mut self) -> Result<Position> {
        let file = self.small_number("a file's number")?;
        Ok((file, self.small_number("a line number")?, self.small_number("a column number")?))
    }

    pub(super) fn file(&mut self) -> Result<()> {
        let number = self.small_number("a file's number")?;
        let mut path = unescape(self.tokens.expect_kind(Kind::Text, "a path in quotes")?.text);
        if self.tokens.next.kind == Kind::Text {
            // LLVM can give the directory first.
            let name = unescape(self.tokens.take().text);
            path = if name.starts_with('/') { name } else { format!("{path}/{name}") };
        }
        while self.tokens.eat(",") {
            self.tokens.expect_kind(Kind::Number, "a time stamp or a size")?;
        }
        self.module.files.insert(number, path);
        Ok(())
    }
}

/// The content of a quoted string. Compilers write bytes outside ASCII as octal escapes.
fn unescape(quoted: &str) -> String {
    let mut input = quoted[1..quoted.len() - 1].bytes().peekable();
    let mut bytes = Vec::new();
    while let Some(byte) = input.next() {
        bytes.push(match (byte == b'\\').then(|| input.next()).flatten() {
            None => byte,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(first @ b'0'..=b'7') => (0..2)
                .map_while(|_| input.next_if(|digit| matches!(digit, b'0'..=b'7')))
                .fold(first - b'0', |value, digit| (value << 3) | (digit - b'0')),
            Some(other) => other,
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
