//! What has a clear meaning, and yet is refused by NVIDIA's assembler and so by a GPU's driver.

use ptx::{Base, Instruction, Operand, Symbol};

use super::{Decoder, Result};

/// Opcodes, a modifier that they have, and the first architecture that takes them. Each is a list
/// of choices, and an empty one fits everything.
const ARCHITECTURES: &[(&str, &str, u32)] = &[
    ("add sub mul fma neg abs set setp", "f16 f16x2", 53),
    ("atom red", "f64 f16x2 cta gpu sys", 60),
    ("dp2a dp4a", "", 61),
    ("match nanosleep fence bmsk szext", "", 70),
    ("atom red", "f16 b16", 70),
    ("", "relaxed acquire release acq_rel", 70),
    ("wmma", "", 70),
    ("wmma", "s32", 72),
    ("cvt", "pack", 72),
    ("tanh ldmatrix mma", "", 75),
    ("ex2", "f16 f16x2", 75),
    ("redux cp", "", 80),
    ("mma wmma", "f64", 80),
    ("mma", "m16n8k16 m16n8k32", 80),
    ("min max", "f16 f16x2 NaN", 80),
    ("", "bf16 bf16x2 tf32 relu L2::256B", 80),
    ("", "xorsign", 86),
    ("add sub mul set setp atom red ex2 tanh", "bf16 bf16x2", 90),
    ("cvt", "e4m3x2 e5m2x2", 89),
    ("stmatrix", "", 90),
    ("min max", "relu", 90),
    ("", "u16x2 s16x2 cluster", 90),
    ("", "f32x2", 100),
];

/// Opcodes, and modifiers that they never take.
const FORBIDDEN: &[(&str, &str)] = &[
    ("ld ldu", "release acq_rel wb wt"),
    ("st", "acquire acq_rel nc ca lu cv"),
    ("atom red", "volatile weak nc ca cg cs lu cv wb wt"),
    ("red", "acquire acq_rel"),
    ("tanh copysign", "ftz"),
];

const ORDERINGS: &str = "relaxed acquire release acq_rel";
const SCOPES: &str = "cta cluster gpu sys";
const CACHING: &str = "ca cg cs lu cv wb wt";

/// Opcodes, and two lists of modifiers that they do not take together.
const EXCLUSIVE: &[(&str, &str, &str)] = &[
    ("ld st", "volatile relaxed acquire release", "local const param nc weak"),
    ("ld st", "volatile relaxed acquire release", CACHING),
    ("ld", "nc", "lu cv weak"),
    ("atom red", "add", "s64"),
    ("fma", "relu", "f32 f64 sat"),
    ("add sub mul fma neg abs min max set setp", "bf16 bf16x2", "ftz sat"),
    ("min max", "f64", "NaN xorsign"),
    ("set setp", "f64", "ftz"),
    ("div sqrt", "f64", "approx"),
    ("ex2", "f16 f16x2", "ftz"),
];

/// Opcodes, modifiers, and others of which those need one.
const DEPENDENT: &[(&str, &str, &str)] = &[
    ("ld", "nc", "global"),
    ("ld st", ORDERINGS, SCOPES),
    ("ld st", SCOPES, ORDERINGS),
    ("atom red", "f16 f16x2 bf16 bf16x2", "noftz"),
    ("atom red", "noftz", "f16 f16x2 bf16 bf16x2"),
    ("ex2", "bf16 bf16x2", "ftz"),
    ("cvt", "ftz", "f32"),
];

/// The first of an instruction's modifiers that is in a list.
fn find<'a>(instruction: &'a Instruction, list: &str) -> Option<&'a String> {
    instruction.modifiers.iter().find(|name| list.split(' ').any(|listed| listed == *name))
}

impl Decoder<'_> {
    /// The number of the architecture that the module is for.
    pub(super) fn target(&self) -> u32 {
        self.symbols.target
    }

    pub(super) fn require_target(&self, least: u32) -> Result {
        if self.target() < least {
            return Err(self.malformed(format_args!("it needs `.target sm_{least}` or later")));
        }
        Ok(())
    }

    /// Checks an instruction that has been decoded.
    pub(super) fn check_legal(&self) -> Result {
        let Instruction { opcode, operands, .. } = self.instruction;
        let is_special = |operand| matches!(operand, &Operand::Special(_));
        if operands.iter().any(is_special) && opcode != "mov" && opcode != "cvt" {
            return Err(self.malformed("only `mov` and `cvt` can read a special register"));
        } else if let [Operand::Address(Base::Symbol(Symbol::Param(_)), _), ..] = operands[..]
            && opcode == "st"
        {
            return Err(self.malformed("a function's own parameters cannot be written"));
        }
        let is_new = self.symbols.legal.borrow_mut().insert(self.instruction.mnemonic());
        if is_new { self.check_mnemonic() } else { Ok(()) }
    }

    fn check_mnemonic(&self) -> Result {
        let instruction = self.instruction;
        let is = |list: &str| list.is_empty() || list.split(' ').any(|op| op == instruction.opcode);
        let has = |list: &str| find(instruction, list);
        let refuse = |text: String| Err(self.malformed(text));

        for &(_, modifiers, least) in ARCHITECTURES.iter().rev().filter(|rule| is(rule.0)) {
            if modifiers.is_empty() || has(modifiers).is_some() {
                self.require_target(least)?;
            }
        }
        if let Some(name) = FORBIDDEN.iter().filter(|rule| is(rule.0)).find_map(|rule| has(rule.1))
        {
            return refuse(format!("`.{name}` is not allowed here"));
        }
        let mut exclusive = EXCLUSIVE.iter().filter(|rule| is(rule.0));
        if let Some((one, other)) = exclusive.find_map(|rule| Some((has(rule.1)?, has(rule.2)?))) {
            return refuse(format!("`.{one}` does not go with `.{other}`"));
        }
        for &(_, these, needed) in DEPENDENT.iter().filter(|rule| is(rule.0)) {
            if let (Some(name), None) = (has(these), has(needed)) {
                return refuse(format!("`.{name}` needs one of .{}", needed.replace(' ', ", .")));
            }
        }
        Ok(())
    }

    /// Checks what stands between a function's parameters and its body.
    pub(super) fn check_directives(&self) -> Result {
        let source = self.source;
        for name in ["maxntid", "reqntid", "maxnreg"] {
            let problem = match source.directive(name) {
                Some(_) if !source.is_kernel => "is only for kernels",
                Some(values) if values.contains(&0) => "cannot be 0",
                Some(_) if name == "maxntid" && source.directive("reqntid").is_some() => {
                    "does not go with `.reqntid`"
                }
                _ => continue,
            };
            return Err(self.malformed(format_args!("`.{name}` {problem}")));
        }
        Ok(())
    }
}
