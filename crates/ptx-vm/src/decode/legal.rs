//! What has a clear meaning, and yet is refused by NVIDIA's assembler and so by a GPU's driver.

use ptx::{Base, Instruction, Operand, Symbol};

use super::modifiers::lists;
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
    ("ld st", "L1", 70),
    ("wmma", "", 70),
    ("wmma", "s32", 72),
    ("cvt", "pack", 72),
    ("tanh ldmatrix mma", "", 75),
    ("ex2", "f16 f16x2", 75),
    ("ld", "L2", 75),
    ("redux cp", "", 80),
    ("mma wmma", "f64", 80),
    ("prefetch", "L2::evict_last L2::evict_normal", 80),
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
    ("ld", "release acq_rel"),
    ("st", "acquire acq_rel param::entry"),
    ("ldu", "shared local const param weak volatile cta cluster gpu sys"),
    ("ldu", ORDERINGS),
    ("atom red", "volatile weak"),
    ("cvta isspacep", "param::func"),
    ("prefetch", "shared"),
    ("red", "acquire acq_rel"),
    ("tanh copysign", "ftz"),
];

const ORDERINGS: &str = "relaxed acquire release acq_rel";
const SCOPES: &str = "cta cluster gpu sys";
const CACHING: &str = "ca cg cs lu cv wb wt";

/// Opcodes, and two lists of modifiers that they do not take together.
const EXCLUSIVE: &[(&str, &str, &str)] = &[
    ("ld st", "volatile relaxed acquire release", "local const param nc"),
    ("ld st", "volatile relaxed acquire release", CACHING),
    ("ld", "nc", "lu cv weak"),
    ("ld st", "L1 L2", "shared local const param"),
    ("ld st", "L1", "volatile"),
    ("ld st", "L1", CACHING),
    ("prefetch", "L2::evict_last L2::evict_normal", "local const"),
    ("cvt", "rna", "relu f16x2 bf16x2"),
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
    ("min max", "xorsign", "abs"),
];

/// Opcodes, and the order of some of their modifiers. `*` stands for all the others.
const ORDERS: &[(&str, &str)] = &[
    ("bar barrier", "cta warp arrive red *"),
    ("cp", "async commit_group wait_group wait_all *"),
    ("cp", "shared shared::cta global"),
    ("cvt cvta div", "pack to full *"),
    ("cvt", "tf32 e4m3x2 e5m2x2 f32"),
    ("mul mad mul24 mad24 madc dp2a shf", "lo hi wide l r *"),
    ("mma", "row col"),
    ("wmma", "load store mma a b c d *"),
];

/// The first of an instruction's modifiers that is in a list. `L1` fits `L1::evict_last` too.
fn find<'a>(instruction: &'a Instruction, list: &str) -> Option<&'a String> {
    let stem_fits = |name: &str| name.split_once("::").is_some_and(|(stem, _)| lists(list, stem));
    instruction.modifiers.iter().find(|name| lists(list, name) || stem_fits(name))
}

impl Decoder<'_> {
    /// The number of the architecture that the module is for.
    pub(super) fn target(&self) -> u32 {
        self.symbols.target
    }

    /// Whether the instruction was written with one of these modifiers.
    pub(super) fn has(&self, list: &str) -> bool {
        find(self.instruction, list).is_some()
    }

    pub(super) fn require_target(&self, least: u32) -> Result {
        if self.target() < least {
            return Err(self.malformed(format_args!("it needs `.target sm_{least}` or later")));
        }
        Ok(())
    }

    /// Checks an instruction that has been decoded.
    pub(super) fn check_legal(&self) -> Result {
        let Instruction { opcode, operands, is_note, .. } = self.instruction;
        if let [Operand::Address(Base::Symbol(Symbol::Param(_)), _), ..] = operands[..]
            && opcode == "st"
        {
            return Err(self.malformed("a function's own parameters cannot be written"));
        } else if !is_note && let Some(what) = operands.iter().find_map(|it| self.misfit(it)) {
            return Err(self.malformed(format_args!("it cannot take {what}")));
        }
        let is_new = self.symbols.legal.borrow_mut().insert(self.instruction.mnemonic());
        if is_new { self.check_mnemonic() } else { Ok(()) }
    }

    /// Names an operand that only other instructions take.
    fn misfit(&self, operand: &Operand) -> Option<&'static str> {
        let is = |list| lists(list, &self.instruction.opcode);
        let is_packed = || self.has("f32x2 e4m3x2 e5m2x2");
        let (what, fits) = match operand {
            Operand::Special(_) => {
                ("a special register", is("mov cvt") && !self.has("pack") && !is_packed())
            }
            Operand::Symbol(symbol, None) if !matches!(symbol, Symbol::Function(_)) => {
                ("a variable's name", is("mov cvta") && !self.has("to"))
            }
            Operand::Sink => (
                "`_`",
                is("setp lop3")
                    || (is("atom") && !self.has("bf16x2"))
                    || (is("match") && self.has("all")),
            ),
            Operand::Pair(first, _) if is("shfl") => ("`_`", **first != Operand::Sink),
            Operand::Pair(..) if is("match") => ("a second result", self.has("all")),
            Operand::Pair(..) => ("a second result", is("setp") && !self.has("f16 bf16")),
            Operand::Int(_) => ("an integer", !is_packed()),
            Operand::F64(_) => ("a float", !self.has("f32x2")),
            Operand::Vector(elements) => {
                let size = |element: &Operand| match element {
                    Operand::Reg(register) => Some(self.types[register.0 as usize].size()),
                    _ => None,
                };
                let sizes = elements.iter().filter_map(size);
                ("a vector of mixed sizes", sizes.clone().min() == sizes.max())
            }
            Operand::Address(Base::Absolute, _) => ("a constant address", self.has("local")),
            _ => return None,
        };
        (!fits).then_some(what)
    }

    fn check_mnemonic(&self) -> Result {
        let instruction = self.instruction;
        let is = |list: &str| list.is_empty() || lists(list, &instruction.opcode);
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
        for &(_, order) in ORDERS.iter().filter(|rule| is(rule.0)) {
            let place = |name: &str| order.split(' ').position(|listed| listed == name);
            let places = instruction.modifiers.iter().filter_map(|it| place(it).or(place("*")));
            if !places.is_sorted() {
                return refuse("its modifiers are in the wrong order".into());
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
