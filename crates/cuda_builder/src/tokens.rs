//! Reduces Rust source to what the compiler acts on, so that the build script can hash it.
//!
//! Comments, doc comments and spacing are left out. So is what rustfmt adds when it breaks a line:
//! a list's last comma, and the braces round the body of a closure or a match arm.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Source that cannot be split into tokens stays as it is, for rustc to report.
pub(crate) fn canonical(source: &str) -> String {
    source.parse().map_or(source.to_owned(), |tokens| words(tokens).join(" "))
}

/// One word for each token. A group in brackets is one word.
fn words(tokens: TokenStream) -> Vec<String> {
    let (mut found, mut is_joined) = (Vec::<String>::new(), false);
    let mut trees = tokens.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let last = found.last().cloned().unwrap_or_default();
        if let TokenTree::Group(group) = &tree {
            let ends_expression = match trees.peek() {
                Some(TokenTree::Punct(next)) => matches!(next.as_char(), ',' | ';'),
                next => next.is_none(),
            };
            let is_body = last == "=>" || (last == "|" && ends_expression);
            add_group(&mut found, group.delimiter(), words(group.stream()), is_body);
        } else {
            let word = tree.to_string();
            match (last.as_str(), word.as_str()) {
                // `a && b` is not `a & &b`, and these arrows do not close a list of types.
                ("&", "&") | ("=" | "-", ">") if is_joined => {
                    found.pop();
                    found.push(last + &word);
                }
                (",", "," | ">") => {
                    found.pop();
                    found.push(word);
                }
                _ => found.push(word),
            }
        }
        is_joined = matches!(tree, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
    }
    found
}

fn add_group(
    found: &mut Vec<String>,
    delimiter: Delimiter,
    mut inside: Vec<String>,
    is_body: bool,
) {
    let last = found.last().cloned().unwrap_or_default();
    let count = |words: &[String], mark: &str| words.iter().filter(|it| *it == mark).count();
    // The last comma does count in `(a,)`, and in a macro's `$(a, b,)*`.
    let needs_comma = last == "$" || (count(&inside, ",") == 1 && !takes_arguments(&last));
    inside.pop_if(|it| it == "," && !(delimiter == Delimiter::Parenthesis && needs_comma));
    let [open, close] = match (delimiter, inside.first().map_or("", String::as_str)) {
        // A doc comment arrives as `#[doc = ".."]` or `#![doc = ".."]`.
        (Delimiter::Bracket, "doc") if count(&inside, "=") == 1 && matches!(&*last, "#" | "!") => {
            found.pop_if(|it| it == "!");
            found.pop();
            return;
        }
        (Delimiter::Brace, first) => {
            // `{ return }` is `{ return; }`.
            let only_leaves = matches!(first, "return" | "break" | "continue");
            inside.pop_if(|it| only_leaves && it == ";");
            if is_body && !inside.is_empty() && count(&inside, ";") == 0 {
                found.extend(inside);
                found.extend((last == "=>").then(|| ",".to_owned()));
                return;
            }
            ["{", "}"]
        }
        (Delimiter::Bracket, _) => ["[", "]"],
        _ => ["(", ")"],
    };
    found.push(format!("{open}{}{close}", inside.join(" ")));
}

/// Whether parentheses after this word hold arguments, and not a tuple.
fn takes_arguments(word: &str) -> bool {
    let is_keyword = "as break for in let match mut return".split(' ').any(|it| it == word);
    word == ">"
        || (word.ends_with(|c: char| c.is_alphanumeric() || "_)]!".contains(c)) && !is_keyword)
}

#[cfg(test)]
#[path = "tokens/tests.rs"]
mod tests;
