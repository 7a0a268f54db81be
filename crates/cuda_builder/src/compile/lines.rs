//! Makes each `.loc` name the user's own file and line.
//!
//! PTX records no chain of inlined calls, so a `ptr::write` or a failed bounds check would be
//! credited to `core`.

use std::collections::HashMap;

use super::ir::Module;

pub(super) fn credit_user_code(module: &mut Module) {
    let mut credited = HashMap::new();
    for it in module.functions.iter_mut().flat_map(|function| &mut function.instructions) {
        it.location =
            *credited.entry(it.location).or_insert_with(|| module.metadata.users(it.location));
    }
}

/// Numbers the files in order of use, and drops what only a debugger's sections would refer to.
pub(super) fn tidy(ptx: &str, line_info: bool) -> String {
    let directive = |line: &'_ str, name: &str| -> Option<(String, String)> {
        let (number, rest) = line.trim().strip_prefix(name)?.trim_start().split_once(' ')?;
        Some((number.to_owned(), rest.to_owned()))
    };
    let paths: HashMap<String, String> =
        ptx.lines().filter_map(|line| directive(line, ".file\t")).collect();
    let (mut used, mut text, mut last) = (Vec::<&str>::new(), String::new(), String::new());
    for line in ptx.lines() {
        if let Some((file, position)) = directive(line, ".loc\t") {
            // Line 0 marks code that the compiler made up. It stays with the line before it.
            let Some(path) = paths.get(&file).filter(|_| line_info && !position.starts_with("0 "))
            else {
                continue;
            };
            let index = used.iter().position(|known| known == path).unwrap_or_else(|| {
                used.push(path);
                used.len() - 1
            });
            let loc = format!("\t.loc\t{} {position}\n", index + 1);
            if loc != last {
                text += &loc;
                last = loc;
            }
        } else if !is_debug_only(line) {
            if line == "}" {
                last.clear();
            }
            text += line;
            text.push('\n');
        }
    }
    for (index, path) in used.iter().enumerate() {
        text += &format!("\t.file\t{} {path}\n", index + 1);
    }
    text
}

fn is_debug_only(line: &str) -> bool {
    let line = line.trim();
    let is_label =
        ["$L__tmp", "$L__func_begin", "$L__func_end"].iter().any(|start| line.starts_with(start));
    is_label || line.starts_with(".file\t") || line.starts_with(".section\t.debug")
}
