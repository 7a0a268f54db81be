//! Finds the functions that return several closures or items of one name.
//!
//! All closures of a function have one name, and so may items in different blocks of it. If only one
//! of them is compiled, the host could pass another in its place. The module has no trace of the
//! others, so this reads the crates' MIR.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::error::Result;
use crate::files;

const CLOSURE: &str = "{{closure}}";

/// An instance whose Rust name may stand for another as well: that name, the problem, and help.
type Ambiguity = (String, String, &'static str);

/// A closure's name is its function's, and an item's name leaves out the block that it is in.
pub(super) fn collision(label: String) -> Ambiguity {
    let help = "give each closure its own function, and each function or type its own name";
    (label.clone(), format!("two instances are both called `{label}`"), help)
}

/// Finds an instance that names one of several. `labels` are the kernels' Rust names.
pub(super) fn find(labels: &[String], mir: &[PathBuf]) -> Result<Option<Ambiguity>> {
    // Nothing can name what `instances!` holds, but macros often declare items in such a constant.
    let is_anonymous = |label: &&String| label.replace("::_::INSTANCES", "").contains("::_::");
    if let Some(label) = labels.iter().filter(|it| it.contains('<')).find(is_anonymous) {
        let problem = format!("`{label}` names an item of a `const _`, which may not be unique");
        return Ok(Some((label.clone(), problem, "declare it in a module")));
    }
    for file in mir {
        let text = files::read(file)?;
        for (function, result) in text.lines().filter_map(signature) {
            for (name, count) in namesakes(function, result) {
                let taken = |it: &str| parents(it, name).filter(|it| *it == function).count();
                if let Some(label) = labels.iter().find(|it| (1..count).contains(&taken(it))) {
                    let (what, help) = match name {
                        CLOSURE => ("closures".into(), "give each closure a function of its own"),
                        _ => (format!("items `{name}`"), "declare them outside the function"),
                    };
                    let problem = format!(
                        "`{label}` takes one of the {count} {what} that `{function}` returns, and \
                         they all have one name"
                    );
                    return Ok(Some((label.clone(), problem, help)));
                }
            }
        }
    }
    Ok(None)
}

/// From the first line of a function's MIR: its name, and the type of its result.
fn signature(line: &str) -> Option<(&str, &str)> {
    let (path, rest) = line.strip_prefix("fn ")?.split_once('(')?;
    let mut depth = 1;
    let (_, result) = rest.split_once(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some((path.rsplit("::").next()?, result))
}

/// The names of the closures and the function's own items that `result` has several of, with how many.
fn namesakes<'a>(function: &str, result: &'a str) -> Vec<(&'a str, usize)> {
    let places = result.split("{closure@").skip(1).filter_map(|rest| rest.split('}').next());
    let mut counts = vec![(CLOSURE, places.collect::<HashSet<_>>().len())];
    let paths = result.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    let names: HashSet<&str> = paths.filter_map(|path| Some(path.rsplit_once("::")?.1)).collect();
    let own = |name| parents(result, name).filter(|parent| *parent == function).count();
    counts.extend(names.into_iter().filter(|name| !name.is_empty()).map(|name| (name, own(name))));
    counts.retain(|&(_, count)| count > 1);
    counts.sort();
    counts
}

/// The segment before each `name` in a type's name, such as `f` for `a::f<u8>::{{closure}}`.
fn parents<'a>(label: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let ends: Vec<_> = label.match_indices(&format!("::{name}")).collect();
    ends.into_iter().filter_map(move |(at, found)| {
        let mut depth = 0;
        let path = label[..at].trim_end_matches(|c| {
            depth += i32::from(c == '>') - i32::from(c == '<');
            depth > 0 || c == '<'
        });
        let is_whole = !label[at + found.len()..].starts_with(is_part);
        path.trim_end_matches("::").rsplit(|c| !is_part(c)).next().filter(|_| is_whole)
    })
}
