//! Refuses PTX that a driver would refuse only when the program loads or launches it.

use std::collections::{BTreeMap, HashMap};

use super::analysis::closure;
use crate::error::{CudaBuilderError, Result};

const PARAMETER_BYTES: u64 = 4 << 10;
const SHARED_BYTES: u64 = 48 << 10;
const CONSTANT_BYTES: u64 = 64 << 10;
const LOCAL_BYTES: u64 = 512 << 10;

/// A function or a module's variable, with the bytes that it declares in each space.
#[derive(Default)]
struct Item {
    is_kernel: bool,
    parameters: u64,
    shared: u64,
    constant: u64,
    local: u64,
}

pub(super) fn check(ptx: &str) -> Result<()> {
    let (items, words) = items(ptx);
    let within = |bytes: u64, limit: u64, who: &str, what: &str, help: &str| {
        let message = format!("{who} {bytes} bytes of {what}, and a GPU allows {limit}: {help}");
        if bytes <= limit { Ok(()) } else { Err(CudaBuilderError::Unsupported(message)) }
    };
    let constant = items.values().map(|item| item.constant).sum();
    let help = "a static with no `#[address_space]` can be of any size";
    within(constant, CONSTANT_BYTES, "the statics take", "constant memory", help)?;

    for (name, kernel) in items.iter().filter(|(_, item)| item.is_kernel) {
        let who = format!("the kernel `{name}` has");
        let used = closure([*name], |it| words.get(it).cloned().unwrap_or_default());
        let used = || used.iter().filter_map(|it| items.get(it));
        within(kernel.parameters, PARAMETER_BYTES, &who, "parameters", "pass a pointer")?;
        let shared = used().map(|item| item.shared).sum();
        within(shared, SHARED_BYTES, &who, "static shared memory", "use smaller tiles")?;
        let local = used().map(|item| item.local).max().unwrap_or(0);
        within(local, LOCAL_BYTES, &who, "local variables", "pass in a buffer")?;
    }
    Ok(())
}

/// Reads PTX as LLVM prints it: only an item's first line starts with a directive in column 0.
/// Among each item's words are the items that it uses.
fn items(ptx: &str) -> (BTreeMap<&str, Item>, HashMap<&str, Vec<&str>>) {
    let (mut items, mut words) = (BTreeMap::<_, Item>::new(), HashMap::<_, Vec<_>>::new());
    let (mut current, mut in_signature) = ("", false);
    for line in ptx.lines().filter_map(|line| line.split("// ").next()) {
        if line.starts_with('.') {
            let head = line.split(" = ").next().unwrap_or(line);
            current = names(head).last().unwrap_or_default();
            in_signature = line.contains(".entry ");
        }
        in_signature &= line != "{";
        let item = items.entry(current).or_default();
        item.is_kernel |= in_signature;
        words.entry(current).or_default().extend(names(line));
        match declaration(line) {
            Some((".param", align, size)) if in_signature => {
                item.parameters = item.parameters.next_multiple_of(align) + size;
            }
            Some((".shared", _, size)) => item.shared += size,
            Some((".const", _, size)) => item.constant += size,
            Some((".local", _, size)) => item.local += size,
            _ => {}
        }
    }
    (items, words)
}

/// The identifiers in a line, and a few opcodes: no directives, registers or numbers.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"_$%.".contains(c));
    let starts = |c: char| c.is_ascii_alphabetic() || "_$".contains(c);
    words.filter(move |word| word.starts_with(starts) && !word.contains('.'))
}

/// The space, alignment and size in a line such as `.shared .align 4 .b8 tile[1024];`.
fn declaration(line: &str) -> Option<(&str, u64, u64)> {
    let line = line.trim_start().trim_start_matches(".visible ");
    let head = line.starts_with('.').then(|| line.split(" = ").next())??;
    let (space, rest) = head.split_once(' ')?;
    let bits = |word: &str| word.strip_prefix('.')?.get(1..)?.parse::<u64>().ok();
    let element = rest.split_whitespace().find_map(bits)? / 8;
    let number_after = |mark: &str| {
        rest.split_once(mark)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok()
    };
    // After `.ptr`, the alignment is that of what is pointed to.
    let align = number_after(".align ").filter(|_| !rest.contains(".ptr")).unwrap_or(element);
    Some((space, align.max(1), element * number_after("[").unwrap_or(1)))
}
