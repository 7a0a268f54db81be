//! Tokens, and a cursor over them that counts lines.

use logos::{Lexer, Logos};

use crate::Error;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
pub(crate) enum Kind {
    #[regex(r"[a-zA-Z][a-zA-Z0-9_$]*|[_$%][a-zA-Z0-9_$]+")]
    Name,
    /// A directive, a modifier or a component, with its dot.
    #[regex(r"\.[a-zA-Z0-9_]+(::[a-zA-Z0-9_]+)*")]
    Dotted,
    /// An integer or an exact float. The parser checks the digits.
    #[regex(r"[0-9][0-9a-zA-Z_]*", priority = 2)]
    Number,
    #[regex(r"[0-9]+\.[0-9]*([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", priority = 3)]
    Decimal,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    Text,
    #[regex(r"[-+*/%&|^~!?:;,=<>@_(){}\[\]]|<<|>>|<=|>=|==|!=|&&|\|\|")]
    Punctuation,
    #[token("/*", block_comment)]
    UnclosedComment,
    Invalid,
    End,
}

fn block_comment(lexer: &mut Lexer<'_, Kind>) -> logos::Filter<()> {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    if end.is_some() { logos::Filter::Skip } else { logos::Filter::Emit(()) }
}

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
    let mut shown = String::from("`");
    let mut characters = text.chars();
    for character in characters.by_ref().take(120) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown + if characters.next().is_some() { "...`" } else { "`" }
}

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    lexer: Lexer<'a, Kind>,
    /// The token that [`Cursor::take`] returns next.
    pub next: Token<'a>,
    previous_line: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        let next = Token { kind: Kind::End, text: "", line: 1 };
        let mut cursor = Cursor { lexer: Kind::lexer(text), next, previous_line: 1 };
        cursor.take();
        cursor
    }

    pub fn take(&mut self) -> Token<'a> {
        let taken = self.next;
        let from = self.lexer.span().start;
        self.previous_line = taken.line;
        self.next = match self.lexer.next() {
            None => Token { kind: Kind::End, text: "", line: taken.line },
            Some(kind) => {
                let passed = &self.lexer.source().as_bytes()[from..self.lexer.span().start];
                let lines = passed.iter().filter(|&&byte| byte == b'\n').count() as u32;
                let kind = kind.unwrap_or(Kind::Invalid);
                Token { kind, text: self.lexer.slice(), line: taken.line + lines }
            }
        };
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
