//! Makes one PTX module of what `llc` wrote for each unit.

use std::collections::HashMap;

/// Only a debugger's sections would refer to the lines that start with these.
const FOR_DEBUGGERS: [&str; 4] = ["$L__tmp", "$L__func_", ".file\t", ".section\t.debug"];

/// The result has the latest of the units' versions, and numbers its files in order of use.
pub fn join(units: &[String], line_info: bool) -> String {
    fn directive<'a>(line: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
        line.trim().strip_prefix(name)?.trim_start().split_once(' ')
    }
    let (mut files, mut text, mut last) = (Vec::<&str>::new(), String::new(), String::new());
    for (at, ptx) in units.iter().enumerate() {
        let paths: HashMap<_, _> = ptx.lines().filter_map(|it| directive(it, ".file\t")).collect();
        let ptx = ptx.split_once(".address_size 64\n").filter(|_| at > 0).map_or(&**ptx, |it| it.1);
        // Flushing is for `f32`, but `llc` gives `.ftz` to its 16-bit instructions too.
        let mut is_assembly = false;
        let flushes_halves = |word: &str| word.contains(".ftz") && word.contains("f16");
        for line in ptx.lines() {
            if matches!(line.trim(), "// begin inline asm" | "// end inline asm") {
                is_assembly ^= true;
            } else if let Some((file, position)) = directive(line, ".loc\t") {
                // Line 0 marks code that the compiler made up. It stays with the line before it.
                let is_wanted = line_info && !position.starts_with("0 ");
                let Some(&path) = paths.get(file).filter(|_| is_wanted) else { continue };
                files.extend((!files.contains(&path)).then_some(path));
                let number = files.iter().take_while(|&&it| it != path).count() + 1;
                let loc = format!("\t.loc\t{number} {position}\n");
                text += if std::mem::replace(&mut last, loc) == last { "" } else { &last };
            } else if !is_assembly && line.split_whitespace().any(flushes_halves) {
                text.extend([&line.replacen(".ftz", "", 1), "\n"]);
            } else if !FOR_DEBUGGERS.iter().any(|it| line.trim_start().starts_with(it)) {
                last.truncate(if line == "}" { 0 } else { last.len() });
                text.extend([line, "\n"]);
            }
        }
    }
    text.extend((1..).zip(files).map(|(number, path)| format!("\t.file\t{number} {path}\n")));
    units.iter().fold(text, |text, unit| with_version(text, version(unit)))
}

/// The PTX's `.version`: 71 for 7.1.
fn version(ptx: &str) -> u32 {
    let stated = ptx.lines().find_map(|line| line.strip_prefix(".version "));
    stated.and_then(|it| it.replace('.', "").parse().ok()).unwrap_or(0)
}

/// Raises it to at least `least`.
pub fn with_version(ptx: String, least: u32) -> String {
    let [old, new] = [version(&ptx), least].map(|it| format!(".version {}.{}", it / 10, it % 10));
    if version(&ptx) < least { ptx.replacen(&old, &new, 1) } else { ptx }
}
