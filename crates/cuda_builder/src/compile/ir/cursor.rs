//! Splits a line of LLVM IR into tokens.

use std::ops::Range;

use super::{Text, intern};

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn eat(&mut self, start: &str) -> bool {
        self.0.strip_prefix(start).map(|rest| self.0 = rest).is_some()
    }

    /// Takes what comes before a space, a comma or a closing bracket that is outside brackets and
    /// strings, and skips the space.
    pub fn token(&mut self) -> Option<&'a str> {
        let (bytes, mut at, mut depth, mut quoted) = (self.0.as_bytes(), 0, 0, false);
        while at < bytes.len() {
            match bytes[at] {
                b'"' => quoted = !quoted,
                _ if quoted => {}
                b' ' | b',' | b')' | b']' if depth == 0 => break,
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        let (token, rest) = self.0.split_at(at);
        self.0 = rest.trim_ascii_start();
        (at > 0).then_some(token)
    }

    pub fn tokens(mut self) -> Vec<Text> {
        std::iter::from_fn(|| self.token().map(intern)).collect()
    }

    /// Takes a token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(ahead.token()?).inspect(|_| *self = ahead)
    }

    /// Takes tokens for as long as they pass `test`.
    pub fn words(&mut self, test: impl Fn(&str) -> bool) -> Text {
        let start = self.0;
        while let Some(word) = self.take(|it| test(it).then_some(it)) {
            if word == "align" {
                self.token();
            }
        }
        intern(start[..start.len() - self.0.len()].trim_ascii_end())
    }

    /// Takes a string, in which a quote is written `\22`, or a name that needs no quotes.
    pub fn name(&mut self) -> Option<&'a str> {
        let is_end = |c: u8| !c.is_ascii_alphanumeric() && !matches!(c, b'-' | b'$' | b'.' | b'_');
        let name;
        (name, self.0) = match self.eat("\"") {
            true => self.0.split_once('"')?,
            false => self.0.split_at(self.0.bytes().position(is_end).unwrap_or(self.0.len())),
        };
        Some(name)
    }
}

/// Each `@name` or `@"name"` in a constant, outside its strings: where it is, and the bare name.
pub(super) fn symbols(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut cursor = Cursor(text);
    std::iter::from_fn(move || {
        loop {
            cursor.0 = &cursor.0[cursor.0.find(['@', '"'])?..];
            let (start, is_symbol) = (text.len() - cursor.0.len(), cursor.eat("@"));
            let name = cursor.name()?;
            if is_symbol {
                return Some((start..text.len() - cursor.0.len(), name));
            }
        }
    })
}

/// Bytes, as LLVM writes them between quotes.
pub fn escape(bytes: &[u8]) -> String {
    let one = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:02X}"),
    };
    bytes.iter().map(one).collect()
}

/// The bytes that such a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let text = text.replace("\\\\", "\\5C");
    let mut parts = text.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for (code, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(code, 16).into_iter().chain(rest.bytes()));
    }
    bytes
}
