//! Finds a kernel's hot loop in its machine code, and counts what each item of it costs.
//!
//! A whole kernel's count misleads where two compilers unroll differently. So the baseline's source names
//! a *mark*: an instruction that each item needs a known number of. An *iteration* is the path from a loop's
//! head to its backward branch that has the most marks and, of those, the fewest instructions, which
//! leaves out slow paths. The hot loop is the innermost one whose iteration has the most marks, which
//! leaves out the remainder of an unrolled loop. A kernel with no loop has a *hot path*, which is found in
//! the same way, from its start to an exit, and is one item.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use predict::machine::{Instruction, round_trips};

const HEADING: &str = "// Hot loop ";
const PATH: &str = "// Hot path ";
const BARRIERS: &str = "no more barriers";
const THROUGH: &str = "through ";
const IN_F64: &str = "in f64";

/// What a call costs, so that an iteration goes round one where it can, and is a clear miss where it cannot.
const CALL: usize = 1000;

/// One line of the form `// Hot loop "LABEL"[, within RATIO]: COUNT OPCODE[, CLAUSE]...`, where a clause is
/// `with OPCODE`, `no OPCODE` or `through OPCODE`. It may end in `, no more barriers` or `, in f64`.
#[derive(Debug, PartialEq)]
pub struct HotLoop {
    /// The kernel that the line is in.
    pub kernel: String,
    pub label: String,
    /// The most instructions allowed for each item, as a ratio to the baseline's, if the line says.
    pub limit: Option<f64>,
    /// Whether the kernel may have no more barriers than its baseline.
    pub limits_barriers: bool,
    /// Whether FP64 instructions are its work, and so no mistake.
    pub is_in_f64: bool,
    is_path: bool,
    marks_an_item: usize,
    mark: String,
    /// Opcodes that tell the kernel's other loops from this one, and whether it has each.
    signs: Vec<(String, bool)>,
    /// Opcodes of work that a branch can skip, and that an item usually does.
    through: Vec<String>,
}

/// What one item takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub instructions: f64,
    /// Waits for global memory.
    pub round_trips: f64,
}

/// A path's marks, the instructions that it was to go through, and its length. The better path is the greater.
type Score = (usize, usize, Reverse<usize>);

impl HotLoop {
    pub fn all_in(source: &str) -> Result<Vec<Self>> {
        let (mut loops, mut kernel) = (Vec::new(), "");
        for (line, number) in source.lines().zip(1..) {
            if let Some((_, rest)) = line.split_once("__global__ void ") {
                // The name follows any attributes, such as `__launch_bounds__(256)`.
                let mut called =
                    rest.split('(').filter_map(|it| it.trim_end().rsplit([' ', ')']).next());
                kernel = called.find(|name| !name.starts_with("__")).unwrap_or_default();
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
            ("", rest) => (None, rest),
            (limit, rest) => (Some(limit.strip_prefix(", within ")?.parse().ok()?), rest),
        };
        let mut clauses =
            rest.split(',').map(str::trim).filter(|it| ![BARRIERS, IN_F64].contains(it));
        let (count, mark) = clauses.next()?.split_once(' ')?;
        let (through, signs): (Vec<_>, Vec<_>) = clauses.partition(|it| it.starts_with(THROUGH));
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
            signs: signs.into_iter().map(sign).collect::<Option<_>>()?,
            through: through.iter().map(|clause| clause[THROUGH.len()..].to_owned()).collect(),
        })
    }

    /// The cost of each item, if `code` has such a loop.
    pub fn cost(&self, code: &[Instruction]) -> Option<Cost> {
        let loops = (0..code.len()).filter_map(|end| {
            let head = if self.is_path { is_end(code, end).then_some(0) } else { head(code, end) }?;
            Some((head, end, self.iteration(code, head, end).filter(|it| it.0.0 > 0)?))
        });
        let loops: Vec<(usize, usize, (Score, Vec<usize>))> = loops.collect();
        let fitting = loops.iter().filter(|&&(head, end, _)| {
            let is_outer = loops.iter().any(|inner| head < inner.0 && inner.1 < end);
            let has = |opcode: &str| code[head..=end].iter().any(|it| it.is(opcode));
            !is_outer && self.signs.iter().all(|(opcode, wanted)| has(opcode) == *wanted)
        });
        let ((marks, ..), path) = fitting.map(|found| &found.2).max()?;
        let path = if self.is_path { &self.unrolled(code, path, *marks) } else { path };
        let trips = |times| round_trips(path.repeat(times).iter().map(|&at| &code[at])) as f64;
        let instructions = path.iter().map(|&at| length(&code[at])).sum::<usize>() as f64;
        if self.is_path {
            return Some(Cost { instructions, round_trips: trips(1) });
        }
        // An iteration may wait for the loads of the one before, so the first is not counted.
        let (items, round_trips) =
            (*marks as f64 / self.marks_an_item as f64, (trips(3) - trips(1)) / 2.0);
        Some(Cost { instructions: instructions / items, round_trips: round_trips / items })
    }

    /// The best path by forward edges from `head` to `end`, as indices of `code`.
    fn iteration(
        &self,
        code: &[Instruction],
        head: usize,
        end: usize,
    ) -> Option<(Score, Vec<usize>)> {
        // For each instruction, the best score before it, and the last step of that path.
        let mut before: Vec<Option<(Score, usize)>> = vec![None; end + 2];
        before[head] = Some(((0, 0, Reverse(0)), head));
        for (at, instruction) in (head..).zip(&code[head..=end]) {
            let Some(((marks, passed, Reverse(count)), _)) = before[at] else { continue };
            let passed = passed + usize::from(self.through.iter().any(|it| instruction.is(it)));
            let after =
                (marks + self.marks_in(instruction), passed, Reverse(count + length(instruction)));
            let next = (instruction.falls_through() || at == end).then_some(at + 1);
            let jump =
                instruction.target.filter(|&to| instruction.is("BRA") && at < to && to <= end);
            next.into_iter()
                .chain(jump)
                .for_each(|to| before[to] = before[to].max(Some((after, at))));
        }
        let back = |&at: &usize| before[at].filter(|_| at > head).map(|it| it.1);
        let mut path = Vec::from_iter(std::iter::successors(Some(end), back));
        path.reverse();
        Some((before[end + 1]?.0, path))
    }

    /// A compiler may leave a short loop on a hot path. It goes round until the item has all its marks.
    fn unrolled(&self, code: &[Instruction], path: &[usize], mut marks: usize) -> Vec<usize> {
        let mut whole = Vec::new();
        for (step, &at) in path.iter().enumerate() {
            whole.push(at);
            let Some(head) = head(code, at) else { continue };
            let body = &path[path.partition_point(|&it| it < head)..=step];
            let each: usize = body.iter().map(|&it| self.marks_in(&code[it])).sum();
            while each > 0 && marks < self.marks_an_item {
                whole.extend(body);
                marks += each;
            }
        }
        whole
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

/// Where the loop starts, if the instruction at `end` closes one.
fn head(code: &[Instruction], end: usize) -> Option<usize> {
    code[end].target.filter(|&head| head <= end && code[end].is("BRA"))
}

/// Whether a thread that comes to this instruction exits, unless it is about to trap.
fn is_end(code: &[Instruction], at: usize) -> bool {
    code[at].is("EXIT")
        && (!code[at].conditional || code.get(at + 1).is_some_and(|it| it.is("BPT")))
}

/// Under a predicate, a call is a way out of the loop or into a slow path.
fn length(instruction: &Instruction) -> usize {
    if instruction.is("CALL") && !instruction.conditional { CALL } else { 1 }
}

#[cfg(test)]
mod tests;
