//! Reads the text of inline assembly.

use crate::compile::ir::MATHS_NOTE;

/// The instructions and special registers in assembly, given as LLVM writes it.
pub fn mnemonics(assembly: &str) -> Vec<String> {
    let lines = assembly.split("\\0A").map(|line| line.split("//").next().unwrap_or_default());
    let text = lines.collect::<Vec<_>>().join(" ").replace("\\09", " ").replace("\\0D", " ");
    let text: String = (text.split("/*").enumerate())
        .map(|(at, part)| if at == 0 { part } else { part.split_once("*/").unwrap_or_default().1 })
        .collect();
    let mut found = Vec::new();
    for statement in text.split(';') {
        let mut words = statement.split([' ', '{', '}', ',', '$', '(', ')']).filter(|word| {
            !word.is_empty() && !word.ends_with(':') && !word.starts_with(['@', '!'])
        });
        // A guard's operand, as in `@$0`, is a number.
        let first = words.find(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
        found.extend(first.filter(|word| !word.starts_with('.')).map(str::to_owned));
        found.extend(words.filter(|word| word.starts_with('%')).map(str::to_owned));
    }
    found
}

/// Whether assembly is known to do the same whichever other threads run it too.
pub fn involves_one_thread(assembly: &str) -> bool {
    const OPCODES: &str = "abs add and atom bfe bfi brev clz copysign cos cvt cvta div ex2 fma ld \
        lg2 lop3 mad max min mov mul neg not or popc prmt rcp red rem rsqrt selp set setp shf shl shr \
        sin sqrt st sub tanh xor";
    let is_known =
        |mnemonic: &String| OPCODES.split(' ').any(|it| mnemonic.split('.').next() == Some(it));
    let mnemonics = mnemonics(assembly);
    (!mnemonics.is_empty() || assembly.starts_with(MATHS_NOTE)) && mnemonics.iter().all(is_known)
}

/// The words of the mnemonic, if assembly is one store, load or atomic at its first operand's address.
pub fn access(assembly: &str) -> Option<Vec<&str>> {
    let (mnemonic, operands) = assembly.trim().strip_suffix(';')?.split_once(' ')?;
    let words: Vec<&str> = mnemonic.split('.').collect();
    let address = if matches!(words[0], "ld" | "atom") { "${0}, [${1}]" } else { "[${0}]" };
    let is_one = matches!(words[0], "ld" | "st" | "atom" | "red") && !operands.contains(';');
    (is_one && operands.starts_with(address)).then_some(words)
}

#[test]
fn guards_labels_and_comments_are_not_instructions() {
    let text = r"{ .reg .pred p; // a; redux\0A L: @!p bra L; @${1} mov.u32 ${0}, %clusterid.x; /* ; cp */ }";
    assert_eq!(mnemonics(text), ["bra", "mov.u32", "%clusterid.x"]);
}
