//! Finds a kernel's hot loop in its machine code, and counts its instructions for each item.
//!
//! A whole kernel's count misleads where two compilers unroll differently. So the baseline's source names
//! a *mark*: an instruction that each item needs a known number of. An *iteration* is the path from a loop's
//! head to its backward branch that has the most marks and, of those, the fewest instructions, which
//! leaves out slow paths. The hot loop is the innermost one whose iteration has the most marks, which
//! leaves out the remainder of an unrolled loop. A kernel with no loop has a *hot path*, which is found in
//! the same way, from its start to an exit.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use predict::machine::Instruction;

const HEADING: &str = "// Hot loop ";
const PATH: &str = "// Hot path ";
const BARRIERS: &str = "no more barriers";
const IN_F64: &str = "in f64";

/// It is looser than a whole kernel's, since here the baseline is free to leave out Rust's checks.
const USUAL_LIMIT: f64 = 1.25;

/// What a call costs, so that an iteration goes round one where it can, and is a clear miss where it cannot.
const CALL: usize = 1000;

/// One line of the form `// Hot loop "LABEL"[, within RATIO]: COUNT OPCODE[, with OPCODE | no OPCODE]...`, which
/// may end in `, no more barriers` or `, in f64`.
#[derive(Debug, PartialEq)]
pub struct HotLoop {
    /// The kernel that the line is in.
    pub kernel: String,
    pub label: String,
    /// The most instructions allowed for each item, as a ratio to the baseline's.
    pub limit: f64,
    /// Whether the kernel may have no more barriers than its baseline.
    pub limits_barriers: bool,
    /// Whether FP64 instructions are its work, and so no mistake.
    pub is_in_f64: bool,
    is_path: bool,
    marks_an_item: usize,
    mark: String,
    /// Opcodes that tell the kernel's other loops from this one, and whether it has each.
    signs: Vec<(String, bool)>,
}

/// A path's marks and instructions, ordered so that the better path is the greater.
type Iteration = (usize, Reverse<usize>);

impl HotLoop {
    pub fn all_in(source: &str) -> Result<Vec<Self>> {
        let (mut loops, mut kernel) = (Vec::new(), "");
        for (line, number) in source.lines().zip(1..) {
            if let Some((_, rest)) = line.split_once("__global__ void ") {
                kernel = rest.split('(').next().unwrap_or(rest).trim();
            } else if let Some(text) =
                [HEADING, PATH].iter().find_map(|it| line.trim().strip_prefix(it))
            {
                loops.push(Self::read(kernel, text, line.contains(PATH)).with_context(|| {
                    format!(
                        "line {number} of the baselines should be inside a kernel, and read like \
                         `{HEADING}\"sum\": 1 LDG, no STG`"
                    )
                })?);
            }
        }
        Ok(loops)
    }

    fn read(kernel: &str, text: &str, is_path: bool) -> Option<Self> {
        let (label, rest) = text.strip_prefix('"')?.split_once('"')?;
        let (limit, rest) = match rest.split_once(':')? {
            ("", rest) => (USUAL_LIMIT, rest),
            (limit, rest) => (limit.strip_prefix(", within ")?.parse().ok()?, rest),
        };
        let mut clauses =
            rest.split(',').map(str::trim).filter(|it| ![BARRIERS, IN_F64].contains(it));
        let (count, mark) = clauses.next()?.split_once(' ')?;
        let sign = |clause: &str| match clause.split_once(' ')? {
            (word @ ("with" | "no"), opcode) => Some((opcode.to_owned(), word == "with")),
            _ => None,
        };
        Some(Self {
            kernel: Some(kernel).filter(|name| !name.is_empty())?.to_owned(),
            label: label.to_owned(),
            limit,
            limits_barriers: rest.contains(BARRIERS),
            is_in_f64: rest.contains(IN_F64),
            is_path,
            marks_an_item: count.parse().ok().filter(|&count| count > 0)?,
            mark: mark.to_owned(),
            signs: clauses.map(sign).collect::<Option<_>>()?,
        })
    }

    /// Instructions for each item, if `code` has such a loop.
    pub fn cost(&self, code: &[Instruction]) -> Option<f64> {
        let loops = code.iter().enumerate().filter_map(|(end, branch)| {
            let head = match self.is_path {
                true => (branch.is("EXIT") && !branch.conditional).then_some(0)?,
                false => branch.target.filter(|&head| head <= end && branch.is("BRA"))?,
            };
            Some((
                head,
                end,
                self.iteration(&code[head..=end], head).filter(|iteration| iteration.0 > 0)?,
            ))
        });
        let loops: Vec<(usize, usize, Iteration)> = loops.collect();
        let fitting = loops.iter().filter(|&&(head, end, _)| {
            let is_outer = loops.iter().any(|inner| head < inner.0 && inner.1 < end);
            let has = |opcode: &str| code[head..=end].iter().any(|it| it.is(opcode));
            !is_outer && self.signs.iter().all(|(opcode, wanted)| has(opcode) == *wanted)
        });
        let (marks, Reverse(instructions)) = fitting.map(|found| found.2).max()?;
        Some((instructions * self.marks_an_item) as f64 / marks as f64)
    }

    /// The best path by forward edges through `body`, which starts at the index `head`.
    fn iteration(&self, body: &[Instruction], head: usize) -> Option<Iteration> {
        let mut before: Vec<Option<Iteration>> = vec![None; body.len() + 1];
        before[0] = Some((0, Reverse(0)));
        for (at, instruction) in body.iter().enumerate() {
            let Some((marks, Reverse(count))) = before[at] else { continue };
            // Under a predicate, a call is a way out of the loop or into a slow path.
            let calls = instruction.is("CALL") && !instruction.conditional;
            let cost = if calls { CALL } else { 1 };
            let after = Some((marks + self.marks_in(instruction), Reverse(count + cost)));
            let next = (instruction.falls_through() || at + 1 == body.len()).then_some(at + 1);
            let jump = instruction
                .target
                .filter(|_| instruction.is("BRA"))
                .and_then(|to| to.checked_sub(head));
            let jump = jump.filter(|&to| to > at && to < body.len());
            next.into_iter().chain(jump).for_each(|to| before[to] = before[to].max(after));
        }
        before[body.len()]
    }

    /// A wide load or store counts once for each 32-bit word.
    fn marks_in(&self, instruction: &Instruction) -> usize {
        match instruction.name() {
            _ if !instruction.is(&self.mark) => 0,
            "LDG" | "STG" | "LDS" | "STS" => instruction.bytes().div_ceil(4),
            _ => 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost(rule: &str, code: &str) -> Option<f64> {
        cost_of(&format!("loop \"x\": {rule}"), code)
    }

    /// The instructions have the labels 0x0, 0x1 and so on.
    fn cost_of(rule: &str, code: &str) -> Option<f64> {
        let lines =
            code.split(';').enumerate().map(|(at, text)| format!("{at:#x}:\n/*0*/ {text};\n"));
        let source = format!("__global__ void k() {{\n  // Hot {rule}\n");
        HotLoop::all_in(&source).unwrap()[0]
            .cost(&predict::machine::read(&lines.collect::<String>()))
    }

    #[test]
    fn the_unrolled_loop_is_the_hot_one() {
        let code =
            "LDG.E.64; LDG.E; FADD; @P0 BRA 0x0; LDG.E; FADD; @P0 BRA 0x4; @P1 BRA 0x0; EXIT";
        assert_eq!(cost("1 LDG", code), Some(4.0 / 3.0));
        assert_eq!(cost("3 LDG", code), Some(4.0));
        assert_eq!(cost("1 STG", code), None);
    }

    #[test]
    fn a_turn_takes_the_work_and_avoids_slow_paths() {
        let guarded = "@P0 BRA 0x3; LDG.E; FADD; @P0 BRA 0x0; EXIT";
        assert_eq!(cost("1 LDG", guarded), Some(4.0));
        let slow = "MUFU.RSQ; @P0 BRA 0x4; CALL.REL 0x9; BRA 0x7; FMUL; FFMA; FFMA; @P0 BRA 0x0";
        assert_eq!(cost("1 MUFU.RSQ", slow), Some(6.0));
        assert_eq!(cost("1 LDG", "LDG.E; CALL.REL 0x9; @P0 BRA 0x0"), Some(1002.0));
    }

    #[test]
    fn a_path_runs_from_the_start_to_the_exit_after_the_work() {
        let code =
            "S2R; @P0 EXIT; @P0 BRA 0x7; LDG.E; @P1 BRA 0x9; STG.E; EXIT; STG.E; EXIT; BPT.TRAP";
        assert_eq!(cost_of("path \"x\": 1 LDG, no more barriers", code), Some(7.0));
    }

    #[test]
    fn other_opcodes_tell_loops_apart() {
        let code = "LDG.E; FADD; @P0 BRA 0x0; LDG.E.128; STG.E.128; @P0 BRA 0x3";
        assert_eq!(cost("1 LDG, no STG", code), Some(3.0));
        assert_eq!(cost("1 LDG, with FADD", code), Some(3.0));
        assert_eq!(cost("1 STG", code), Some(0.75));
    }

    #[test]
    fn a_malformed_line_is_named() {
        for line in ["\"x\": 0 LDG", "x: 1 LDG", "\"x\": 1 LDG, and STG"] {
            let error =
                HotLoop::all_in(&format!("__global__ void k(\n{HEADING}{line}")).unwrap_err();
            assert!(error.to_string().starts_with("line 2 of the baselines"), "{error}");
        }
    }
}
