//! Tokens, and a cursor over them that counts lines.

mod scanner;

use std::ops::Range;

use crate::Error;
pub(crate) use scanner::{Kind, NOTE};

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
}

impl Token<'_> {
    /// An error on this token's line, whose message starts with the token.
    pub fn error(&self, complaint: &str) -> Error {
        Error::new(self.line, format!("{} {complaint}", quote(self.text)))
    }
}

/// Input as an error shows it: short, and with no control characters.
pub(crate) fn quote(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    let shown: String = text.chars().take(120).map(escape).collect();
    format!("`{shown}{}`", if text.chars().nth(120).is_some() { "..." } else { "" })
}

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    /// Where `next` is in the text.
    span: Range<usize>,
    /// The token that [`Cursor::take`] returns next.
    pub next: Token<'a>,
    previous_line: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        let next = Token { kind: Kind::End, text: "", line: 1 };
        let mut cursor = Cursor { text, span: 0..0, next, previous_line: 1 };
        cursor.take();
        cursor
    }

    pub fn take(&mut self) -> Token<'a> {
        let taken = self.next;
        self.previous_line = taken.line;
        let (kind, span) = scanner::scan(self.text, self.span.end);
        // The end is on the last token's line. Most tokens are on the line of the one before.
        let passed = if kind == Kind::End { "" } else { &self.text[self.span.end..span.start] };
        let count = || passed.bytes().filter(|&byte| byte == b'\n').count() as u32;
        let lines = if matches!(passed, "" | " ") { 0 } else { count() };
        self.next = Token { kind, text: &self.text[span.clone()], line: taken.line + lines };
        self.span = span;
        taken
    }

    /// The token after the next.
    pub fn second(&self) -> Token<'a> {
        let mut ahead = self.clone();
        ahead.take();
        ahead.next
    }

    pub fn at(&self, text: &str) -> bool {
        self.next.text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.expected(&quote(text));
        if text == ";" {
            error.line = self.previous_line;
        }
        Err(error)
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'a>, Error> {
        if self.next.kind == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.next.kind {
            Kind::End => "the end of the text".into(),
            Kind::UnclosedComment => "a comment that is never closed".into(),
            _ => quote(self.next.text),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.next.line, message)
    }

    /// Passes over a bracketed group, whatever it holds.
    pub fn skip_group(&mut self, open: &str, close: &str) -> Result<(), Error> {
        let opening = self.next;
        self.expect(open)?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.take() {
                Token { kind: Kind::End, .. } => return Err(opening.error("is never closed")),
                token if token.text == open => depth += 1,
                token if token.text == close => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}
