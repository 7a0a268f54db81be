//! From a folder's name to a package's.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

/// What crates.io allows, less room for an affix.
const MAX_CHARS: usize = 60;

/// Rust's keywords and own crates, cargo's folders beside the program, and Windows' devices.
const RESERVED: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield alloc core proc_macro std test build deps examples incremental aux con nul prn";

/// The folder's words in lower case, joined by hyphens.
pub fn from_folder(folder: &str) -> Result<String> {
    // Cargo asks for the one and rustc for the other.
    let fits = |c: char| unicode_ident::is_xid_continue(c) && (c.is_alphanumeric() || c == '_');
    let lower = folder.to_lowercase();
    let words = lower.split(|c| !fits(c)).flat_map(|word| word.split("__"));
    let words = words.map(|word| word.trim_matches('_')).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    ensure!(!name.is_empty(), "the package is named after it, and its name has no letter or digit");
    ensure!(
        name.chars().count() <= MAX_CHARS,
        "the package is named after it, and its name is longer than {MAX_CHARS} characters"
    );
    Ok(if name.starts_with(unicode_ident::is_xid_start) { name } else { format!("app-{name}") })
}

/// `name`, with a suffix if it is reserved or is that of one of `packages`.
pub fn avoiding(name: &str, packages: &BTreeSet<String>) -> String {
    let mut taken = RESERVED.split(' ').chain(packages.iter().map(String::as_str));
    let clashes = taken.any(|taken| taken.replace('-', "_") == name.replace('-', "_"));
    if clashes { avoiding(&format!("{name}-app"), packages) } else { name.to_owned() }
}

#[cfg(test)]
mod tests;
