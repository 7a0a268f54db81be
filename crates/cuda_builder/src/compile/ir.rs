//! Just enough structure for editing LLVM IR as text, the way LLVM itself prints it.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Variable,
    Definition,
    Declaration,
}

/// A global variable or a function.
#[derive(Clone)]
pub(super) struct Symbol {
    /// Without the `@` or quotes.
    pub name: String,
    pub kind: Kind,
    /// The line that names it.
    pub head: String,
    /// A definition's labels and instructions.
    pub body: Vec<String>,
}

impl Symbol {
    /// The words of the head that come before any type or value.
    pub fn has_keyword(&self, keyword: &str) -> bool {
        let start = if self.kind == Kind::Variable {
            self.head.split_once(" = ").unwrap_or_default().1
        } else {
            &self.head
        };
        start.split(['@', '"']).next().unwrap_or_default().split(' ').any(|word| word == keyword)
    }

    pub fn lines(&self) -> impl Iterator<Item = &String> {
        [&self.head].into_iter().chain(&self.body)
    }

    /// Replaces each `@name` for which `replace` has a text, but for the symbol's own in its head.
    pub fn replace_references(&mut self, replace: impl Fn(&str) -> Option<String>) {
        for (index, line) in [&mut self.head].into_iter().chain(&mut self.body).enumerate() {
            let found: Vec<_> = references(line)
                .skip(usize::from(index == 0))
                .filter_map(|(at, name)| Some((at, replace(name)?)))
                .collect();
            for (at, text) in found.into_iter().rev() {
                line.replace_range(at, &text);
            }
        }
    }

    pub fn rename(&mut self, name: String) {
        let first = references(&self.head).next().map(|(at, _)| at);
        if let Some(at) = first {
            self.head.replace_range(at, &format!("@\"{name}\""));
        }
        self.name = name;
    }
}

#[derive(Clone)]
pub(super) struct Module {
    /// The target, and named types.
    pub preamble: Vec<String>,
    pub symbols: Vec<Symbol>,
    /// The lines `attributes #0 = { .. }`.
    pub attributes: Vec<String>,
    /// The lines `!0 = ..`.
    pub metadata: Vec<String>,
}

impl Module {
    pub fn parse(text: &str) -> Self {
        let mut module =
            Self { preamble: vec![], symbols: vec![], attributes: vec![], metadata: vec![] };
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
        while let Some(line) = lines.next() {
            let kind = match line.split(' ').next().unwrap_or_default() {
                "define" => Kind::Definition,
                "declare" => Kind::Declaration,
                word if word.starts_with('@') => Kind::Variable,
                word => {
                    let list = match word {
                        "attributes" => &mut module.attributes,
                        _ if word.starts_with('!') => &mut module.metadata,
                        _ => &mut module.preamble,
                    };
                    list.push(line.to_owned());
                    continue;
                }
            };
            let body = match kind {
                Kind::Definition => {
                    lines.by_ref().take_while(|&line| line != "}").map(str::to_owned).collect()
                }
                _ => Vec::new(),
            };
            let name = references(line).next().unwrap_or_default().1.to_owned();
            module.symbols.push(Symbol { name, kind, head: line.to_owned(), body });
        }
        module
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.preamble.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        for symbol in &self.symbols {
            symbol.lines().try_for_each(|line| writeln!(f, "{line}"))?;
            if symbol.kind == Kind::Definition {
                f.write_str("}\n")?;
            }
        }
        self.attributes.iter().chain(&self.metadata).try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// Each `@name` or `@"name"` outside string constants: where it is, and the bare name.
pub(super) fn references(line: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    // A quote inside a string is written `\22`, so the next quote always ends it.
    let string_end = |open: usize| line[open + 1..].find('"').map(|length| open + length + 2);
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position + line[position..].find(['@', '"'])?;
            if line[start..].starts_with('"') {
                position = string_end(start)?;
            } else if line[start + 1..].starts_with('"') {
                position = string_end(start + 1)?;
                return Some((start..position, &line[start + 2..position - 1]));
            } else {
                let rest = &line[start + 1..];
                let length = rest
                    .find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c))
                    .unwrap_or(rest.len());
                position = start + 1 + length;
                return Some((start..position, &rest[..length]));
            }
        }
    })
}

/// Splits an instruction from the `, !dbg !7` and the like that end its line.
pub(super) fn split_attachments(line: &str) -> (&str, &str) {
    let after_strings = line.rfind('"').unwrap_or(0);
    line.split_at(line[after_strings..].find(", !").map_or(line.len(), |at| after_strings + at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_skip_strings() {
        let line = r#"@a.1 = constant { [3 x i8] c"@no", ptr @"b c", ptr @d }"#;
        assert_eq!(references(line).map(|(_, name)| name).collect::<Vec<_>>(), ["a.1", "b c", "d"]);
    }

    #[test]
    fn attachments_start_after_inline_assembly() {
        let line = r#"  call void asm "x, !p", ""(), !dbg !1, !srcloc !2"#;
        assert_eq!(split_attachments(line).1, ", !dbg !1, !srcloc !2");
    }
}
