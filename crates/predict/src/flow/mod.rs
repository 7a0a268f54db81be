//! Works out how often each machine instruction runs, from how often each PTX instruction did.
//!
//! The assembler moves, merges, expands and copies instructions, so no single one can be trusted.
//! Each instruction of a basic block votes, and the block takes the median. *Anchors*, which the
//! assembler makes one for one, outvote the rest. Where it has unrolled a loop, a line's runs are
//! shared among its copies: the unrolled loop takes what it can, and its remainder gets the rest.
//! The votes are then changed as little as makes them a flow, in which each warp that enters a block
//! leaves it. That follows He and others, "Profile Inference Revisited".

mod network;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use network::Network;

use crate::machine::Instruction;

/// The assembler's own routines for the rare cases of a division or a root.
const SLOW_PATHS: [&str; 3] = ["slowpath", "mediumpath", "_full"];

/// How a PTX instruction starts, and the machine instructions that are its anchors.
const ANCHORS: [(&str, &[&str]); 11] = [
    ("ld", &["LDG", "LDS", "LD", "LDSM"]),
    ("st", &["STG", "STS", "ST", "STSM"]),
    ("cp.", &["LDGSTS"]),
    ("atom.", &["ATOMG", "ATOMS", "RED", "REDG"]),
    ("red.", &["ATOMS", "RED", "REDG"]),
    ("shfl.", &["SHFL"]),
    ("bar", &["BAR"]),
    ("fma.", &["FFMA", "DFMA"]),
    ("add.", &["FADD", "DADD"]),
    ("sub.", &["FADD", "DADD"]),
    ("mul.", &["FMUL", "DMUL"]),
];

/// What it costs to take a run from a block or to add one, by what its vote rests on. An instruction
/// that is no anchor has more often been moved out of a loop than into one.
const GUESSED: [f64; 2] = [1.0, 2.0];
const UNROLLED: [f64; 2] = [5.0, 5.0];
const ANCHORED: [f64; 2] = [30.0, 30.0];

/// Instructions that run together.
#[derive(Default)]
pub(crate) struct Block {
    pub range: Range<usize>,
    /// The blocks that can come just before it.
    pub sources: Vec<usize>,
    /// The blocks that call it.
    callers: Vec<usize>,
    /// If it is in one of the assembler's own routines, which have no lines, the blocks that call that.
    pub routine_callers: Vec<usize>,
    /// How many loops it is in.
    depth: usize,
    /// False if only a rare case leads to it, or if it traps.
    can_run: bool,
}

/// A kernel's basic blocks.
pub(crate) struct Graph<'a> {
    pub code: &'a [Instruction],
    pub blocks: Vec<Block>,
    /// For each instruction, the opcode of the PTX that it was made from.
    pub ptx_opcodes: Vec<&'a str>,
    is_anchor: Vec<bool>,
}

impl<'a> Graph<'a> {
    /// `ptx` is the lines of the module that `code` was made from.
    pub fn new(code: &'a [Instruction], ptx: &[&'a str]) -> Graph<'a> {
        let ends =
            |it: &Instruction| ["BRA", "BRX", "EXIT", "RET", "BPT", "CALL"].contains(&it.name());
        let mut starts = BTreeSet::from([0, code.len()]);
        for (at, it) in code.iter().enumerate() {
            starts.extend(it.target.into_iter().chain(ends(it).then_some(at + 1)));
        }
        let starts = Vec::from_iter(starts.into_iter().filter(|&start| start <= code.len()));
        let new = |it: &[usize]| Block { range: it[0]..it[1], ..Block::default() };
        let (mut blocks, mut latches) =
            (Vec::from_iter(starts.windows(2).map(new)), HashMap::new());
        let (mut stack, count) = (vec![0], blocks.len());
        while let Some(from) = stack.pop() {
            let last = &code[blocks[from].range.end - 1];
            let is_slow = SLOW_PATHS.iter().any(|name| last.label.contains(name));
            let is_rare = (is_slow || last.is("BPT")) && !last.conditional;
            if is_rare || std::mem::replace(&mut blocks[from].can_run, true) {
                continue;
            }
            // `BRA.DIV` leads to a copy of the code, for a warp that arrives in parts.
            let target = last.target.filter(|_| !is_slow && !last.is("BRA.DIV"));
            let target = target.and_then(|to| starts[..count].binary_search(&to).ok());
            // A jump through a table may go to any later block that the one before does not lead to.
            let is_cut_off = |to: &usize| !code[starts[*to] - 1].falls_through();
            let cases = (from + 1..count).filter(|_| last.is("BRX")).filter(is_cut_off);
            let next = Some(from + 1).filter(|&next| next < count && last.falls_through());
            for to in target.into_iter().chain(next).chain(cases) {
                let is_call =
                    last.is("CALL") && Some(to) == target && !last.label.starts_with(".L");
                if is_call { &mut blocks[to].callers } else { &mut blocks[to].sources }.push(from);
                if to <= from && !is_call {
                    latches.entry(to).and_modify(|latch| *latch = from.max(*latch)).or_insert(from);
                }
                stack.push(to);
            }
        }
        for (header, latch) in latches {
            blocks[header..=latch].iter_mut().for_each(|block| block.depth += 1);
        }
        let mut routine_callers = Vec::new();
        for block in blocks.iter_mut().filter(|block| block.can_run) {
            if let Some(&caller) = block.callers.first() {
                let is_own = code[starts[caller + 1] - 1].label.contains("__internal");
                routine_callers = if is_own { block.callers.clone() } else { Vec::new() };
            }
            block.routine_callers.clone_from(&routine_callers);
        }
        let opcode = |it: &Instruction| {
            let text = ptx.get((it.ptx_line as usize).wrapping_sub(1)).unwrap_or(&"");
            text.split_whitespace().find(|word| !word.starts_with(['@', '{'])).unwrap_or("")
        };
        let ptx_opcodes = Vec::from_iter(code.iter().map(opcode));
        let is_anchor = |(it, opcode): (&Instruction, &&str)| {
            ANCHORS
                .iter()
                .any(|(start, names)| opcode.starts_with(start) && names.contains(&it.name()))
        };
        let is_anchor = code.iter().zip(&ptx_opcodes).map(is_anchor).collect();
        Graph { code, blocks, ptx_opcodes, is_anchor }
    }

    /// How often each block runs, if `entries` warps start and each PTX line runs as `counts` says.
    pub fn runs(&self, counts: &HashMap<u32, f64>, entries: f64) -> Vec<f64> {
        let (votes, end) = (self.votes(counts), 2 * self.blocks.len());
        // A block is an entrance and an exit. Its vote is taken to pass from one to the other already.
        let mut network = Network::new(end + 1);
        network.supply(0, entries);
        network.supply(end, -entries);
        let mut changes = Vec::new();
        for (at, (block, &(vote, costs))) in self.blocks.iter().zip(&votes).enumerate() {
            let (entrance, exit, room) =
                (2 * at, 2 * at + 1, if block.can_run { f64::INFINITY } else { 0.0 });
            network.supply(entrance, -vote);
            network.supply(exit, vote);
            changes.push([
                network.arc(exit, entrance, vote, costs[0]),
                network.arc(entrance, exit, room, costs[1]),
            ]);
            for &from in &block.sources {
                network.arc(2 * from + 1, entrance, room, 0.0);
            }
            if !block.callers.is_empty() {
                network.arc(end, entrance, room, 0.0);
            }
            if ["EXIT", "RET"].contains(&self.code[block.range.end - 1].name()) {
                network.arc(exit, end, room, 0.0);
            }
        }
        network.balance();
        let runs = |(&(vote, _), [less, more]): (&(f64, _), [usize; 2])| {
            Some(vote + network.flow(more) - network.flow(less))
                .filter(|&runs| runs > 1e-9 * entries)
                .unwrap_or(0.0)
        };
        votes.iter().zip(changes).map(runs).collect()
    }

    /// Each block's vote, and the costs of going against it.
    fn votes(&self, counts: &HashMap<u32, f64>) -> Vec<(f64, [f64; 2])> {
        let voters = Vec::from_iter((0..self.blocks.len()).map(|at| self.voters(at)));
        let mut order = Vec::from_iter((0..voters.len()).filter(|&at| self.blocks[at].can_run));
        order.sort_by_key(|&at| {
            Reverse((self.blocks[at].depth, voters[at].0.values().sum::<u32>()))
        });
        let (mut votes, mut left) = (vec![(0.0, GUESSED); voters.len()], counts.clone());
        for at in order {
            let (lines, costs) = &voters[at];
            let counts = if *costs == GUESSED { counts } else { &left };
            let vote = |(line, &copies): (&u32, &u32)| {
                counts.get(line).unwrap_or(&0.0) / f64::from(copies)
            };
            let mut all = Vec::from_iter(lines.iter().map(vote));
            all.sort_by(f64::total_cmp);
            votes[at] = (all[all.len() / 2], *costs);
            for (line, &copies) in lines.iter().filter(|_| *costs != GUESSED) {
                left.entry(*line)
                    .and_modify(|left| *left = (*left - votes[at].0 * f64::from(copies)).max(0.0));
            }
        }
        for (at, block) in
            self.blocks.iter().enumerate().filter(|it| !it.1.routine_callers.is_empty())
        {
            votes[at] = (block.routine_callers.iter().map(|&from| votes[from].0).sum(), GUESSED);
        }
        votes
    }

    /// The PTX lines that vote for a block, each with its copies there, and what their vote rests on.
    fn voters(&self, at: usize) -> (BTreeMap<u32, u32>, [f64; 2]) {
        let block = &self.blocks[at];
        let copies = |is_wanted: &dyn Fn(usize) -> bool| {
            let (mut by_opcode, mut lines) =
                (HashMap::<_, u32>::new(), BTreeMap::<u32, u32>::new());
            for it in block.range.clone().filter(|&own| is_wanted(own)).map(|own| &self.code[own]) {
                *by_opcode.entry((it.ptx_line, it.name())).or_default() += 1;
            }
            for ((line, _), count) in by_opcode {
                lines.entry(line).and_modify(|least| *least = count.min(*least)).or_insert(count);
            }
            lines
        };
        let anchors = copies(&|own| self.is_anchor[own] && !self.code[own].conditional);
        if !anchors.is_empty() {
            return (anchors, ANCHORED);
        }
        // An anchor under a predicate may run less often than its block, but shows how far that is unrolled.
        let (guarded, all) = (copies(&|own| self.is_anchor[own]), copies(&|_| true));
        let is_loop = block.sources.contains(&at);
        let mut times =
            Vec::from_iter(if is_loop && guarded.is_empty() { &all } else { &guarded }.values());
        times.sort();
        let (times, costs) =
            times.get(times.len() / 2).map_or((1, GUESSED), |&&times| (times, UNROLLED));
        (all.into_keys().map(|line| (line, times)).collect(), costs)
    }
}
