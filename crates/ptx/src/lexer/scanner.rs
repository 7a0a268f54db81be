//! Cuts text into tokens, taking the longest one each time.
//!
//! It is written out because a lexer generator added a tenth to every project's first build.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    /// A directive, a modifier or a component, with its dot.
    Dotted,
    /// An integer or an exact float. The parser checks the digits.
    Number,
    Decimal,
    Text,
    Punctuation,
    UnclosedComment,
    Invalid,
    End,
}

/// The start of a comment that is meant for the simulator. The rest of it is cut up as code is.
pub(crate) const NOTE: &str = "// sim: ";

/// The first token at or after the byte `from`, past white space and comments.
pub(crate) fn scan(text: &str, from: usize) -> (Kind, Range<usize>) {
    let bytes = text.as_bytes();
    let mut start = from;
    loop {
        let rest = &bytes[start..];
        let (kind, len) = match rest {
            [] => (Kind::End, 0),
            [b' ' | b'\t' | b'\r' | b'\n' | b'\x0c', ..] => {
                start += 1;
                continue;
            }
            [b'/', ..] if rest.starts_with(NOTE.as_bytes()) => (Kind::Punctuation, NOTE.len()),
            [b'/', b'/', ..] => {
                start = run(bytes, start, |byte| byte != b'\n');
                continue;
            }
            [b'/', b'*', ..] => match text[start + 2..].find("*/") {
                Some(inside) => {
                    start += inside + 4;
                    continue;
                }
                None => (Kind::UnclosedComment, rest.len()),
            },
            [b'a'..=b'z' | b'A'..=b'Z', ..] => (Kind::Name, run(rest, 1, in_name)),
            [b'_' | b'$' | b'%', next, ..] if in_name(*next) => (Kind::Name, run(rest, 1, in_name)),
            [b'.', next, ..] if in_word(*next) => (Kind::Dotted, dotted(rest)),
            [b'0'..=b'9', ..] => number(rest),
            [b'"', ..] => quoted(rest),
            [b'<', b'<' | b'=', ..] | [b'>', b'>' | b'=', ..] | [b'=' | b'!', b'=', ..] => {
                (Kind::Punctuation, 2)
            }
            [b'&', b'&', ..] | [b'|', b'|', ..] => (Kind::Punctuation, 2),
            [byte, ..] if b",;[]{}()+-*/%&|^~!?:=<>@_".contains(byte) => (Kind::Punctuation, 1),
            _ => (Kind::Invalid, text.ceil_char_boundary(start + 1) - start),
        };
        return (kind, start..start + len);
    }
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn in_name(byte: u8) -> bool {
    in_word(byte) || byte == b'$'
}

/// Where the bytes that pass `test` end, starting at `at`.
fn run(bytes: &[u8], mut at: usize, test: impl Fn(u8) -> bool) -> usize {
    while at < bytes.len() && test(bytes[at]) {
        at += 1;
    }
    at
}

/// The length of a token such as `.shared::cta`.
fn dotted(bytes: &[u8]) -> usize {
    let mut end = run(bytes, 1, in_word);
    while matches!(bytes[end..], [b':', b':', next, ..] if in_word(next)) {
        end = run(bytes, end + 2, in_word);
    }
    end
}

/// A decimal has a point or an exponent, and wins a tie, as in `1e5`.
fn number(bytes: &[u8]) -> (Kind, usize) {
    let digits = |at| run(bytes, at, |byte| byte.is_ascii_digit());
    let whole = digits(0);
    let mantissa = if bytes.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    let decimal = match bytes[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            digits(mantissa + 2)
        }
        _ => mantissa,
    };
    let word = run(bytes, whole, in_word);
    if decimal > whole && decimal >= word { (Kind::Decimal, decimal) } else { (Kind::Number, word) }
}

/// A string ends on its own line.
fn quoted(bytes: &[u8]) -> (Kind, usize) {
    let mut at = 1;
    loop {
        match bytes[at..] {
            [b'"', ..] => return (Kind::Text, at + 1),
            [] | [b'\n', ..] => return (Kind::Invalid, at),
            [b'\\', next, ..] if next != b'\n' => at += 2,
            _ => at += 1,
        }
    }
}
