//! Reads nvdisasm's listing of a kernel's machine code.

use std::collections::HashMap;

/// One machine instruction.
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// With its modifiers, as in `LDG.E.128`.
    pub opcode: String,
    /// Whether a predicate decides if it acts.
    pub conditional: bool,
    /// The index of the instruction that a branch or a call goes to.
    pub target: Option<usize>,
    /// The name of that place.
    pub(crate) label: String,
    /// The line of the PTX that it was made from.
    pub(crate) ptx_line: u32,
    /// The clocks before its warp can issue the next instruction.
    pub(crate) stall: u32,
    /// The scoreboard that is busy until its result is written.
    pub(crate) writes: Option<usize>,
    /// The scoreboard that is busy until its operands are read.
    pub(crate) reads: Option<usize>,
    /// A bit for each scoreboard that it waits for.
    pub(crate) waits: u32,
}

/// Reads lines such as `/*0410*/ @P0 LDG.E.128 R4, [R4.64] ;`, with their labels, PTX lines and
/// encodings. The padding and the closing branch, which never run, are left out.
pub fn read(listing: &str) -> Vec<Instruction> {
    let (mut code, mut labels, mut ptx_line) = (Vec::<Instruction>::new(), HashMap::new(), 0);
    for line in listing.lines().map(str::trim) {
        if let Some(label) = line.strip_suffix(':') {
            labels.insert(label, code.len());
        } else if let Some((_, number)) = line.split_once("\", line ") {
            ptx_line = number.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
        } else if let Some(instruction) = Instruction::read(line) {
            code.push(Instruction { ptx_line, ..instruction });
        } else if let (Some(word), Some(last)) = (line.strip_prefix("/* 0x"), code.last_mut()) {
            last.schedule(u64::from_str_radix(word.trim_end_matches(" */"), 16).unwrap_or(0));
        }
    }
    code.iter_mut().for_each(|it| it.target = labels.get(it.label.as_str()).copied());
    while code.last().is_some_and(|it| it.opcode == "NOP" || it.target == Some(code.len() - 1)) {
        code.pop();
    }
    code
}

/// How often a warp that runs `path` waits for global memory. Each load takes one unit of time and
/// all else takes none, so loads that are in flight together count once, and dependent ones add up.
pub fn round_trips<'a>(path: impl IntoIterator<Item = &'a Instruction>) -> usize {
    let (mut now, mut free) = (0, [0; 6]);
    for instruction in path {
        let awaited = (0..6).filter(|board| instruction.waits >> board & 1 == 1);
        now = awaited.map(|board| free[board]).fold(now, usize::max);
        let is_load = ["LDG", "LD", "ATOMG", "ATOM", "LDGDEPBAR"].contains(&instruction.name());
        if let Some(board) = instruction.writes.filter(|_| is_load) {
            free[board] = now + 1;
        }
    }
    now
}

impl Instruction {
    fn read(line: &str) -> Option<Self> {
        let text = line.strip_prefix("/*")?.split_once("*/")?.1.split_once(';')?.0.trim();
        let words: Vec<&str> = text.split_whitespace().filter(|w| !w.starts_with('@')).collect();
        let (opcode, operands) = words.split_first()?;
        let is_branch = opcode.starts_with("BRA");
        let label = operands.last().filter(|_| is_branch || opcode.starts_with("CALL"));
        // This waits for all asynchronous copies. With a count above 0, some may still be in flight.
        let waits = match operands {
            [board, "0x0"] if opcode.starts_with("DEPBAR") => {
                (0..6).find(|at| *board == format!("SB{at},"))
            }
            _ => None,
        };
        Some(Self {
            opcode: (*opcode).to_owned(),
            // A branch may also take its condition as an operand.
            conditional: text.starts_with('@') || (is_branch && operands.len() > 1),
            label: label.map_or("", |it| it.trim_matches(['`', '(', ')'])).to_owned(),
            waits: waits.map_or(0, |board| 1 << board),
            ..Self::default()
        })
    }

    /// Takes the assembler's scheduling from the upper half of the encoding. The layout is that of
    /// Jia and others, "Dissecting the NVIDIA Volta GPU Architecture via Microbenchmarking".
    fn schedule(&mut self, word: u64) {
        let field = |at: u32, bits: u32| (word >> at) as u32 & ((1 << bits) - 1);
        let board = |at| Some(field(at, 3) as usize).filter(|&board| board < 6);
        (self.stall, self.writes, self.reads) = (field(41, 4), board(46), board(49));
        self.waits |= field(52, 6);
    }

    /// The opcode without its modifiers.
    pub fn name(&self) -> &str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// Whether the opcode is `prefix`, perhaps with more modifiers.
    pub fn is(&self, prefix: &str) -> bool {
        self.opcode
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// How much a load or a store moves.
    pub fn bytes(&self) -> usize {
        let mut modifiers = self.opcode.split('.').skip(1);
        modifiers.find_map(|it| it.trim_start_matches(['U', 'S']).parse().ok()).unwrap_or(32) / 8
    }

    /// Whether it works in double precision.
    pub fn is_fp64(&self) -> bool {
        ["DADD", "DMUL", "DFMA", "DSETP", "DMNMX"].contains(&self.name())
            || self.opcode.contains(".F64")
            || self.opcode.ends_with("64H")
    }

    /// Whether the next instruction can follow this one.
    pub fn falls_through(&self) -> bool {
        self.conditional || !["BRA", "BRX", "EXIT", "RET", "BPT"].contains(&self.name())
    }
}
