//! How long a warp would take with a multiprocessor to itself.
//!
//! The assembler says how many clocks each instruction stalls for, and which earlier ones it waits
//! for, through six scoreboards. So only the time that those take is left to the model.

use crate::flow::Graph;
use crate::machine::Instruction;

/// For each scoreboard, the clocks until it is free, and the instruction that keeps it busy.
type Boards = [(f64, usize); 6];

/// The clocks in which an instruction reads its operands.
const READING: f64 = 6.0;

/// For each instruction, the clocks that it costs a warp that runs each block as often as `runs`
/// says. A wait is charged to the instruction that is waited for, which takes `latencies`.
pub(crate) fn clocks(graph: &Graph, runs: &[f64], latencies: &[f64]) -> Vec<f64> {
    let Graph { code, blocks, .. } = graph;
    let (mut after, mut clocks) = (vec![None::<Boards>; blocks.len()], Vec::new());
    // The second pass starts each loop with what its last iteration left in flight.
    for _ in 0..2 {
        clocks = vec![0.0; code.len()];
        for (at, block) in blocks.iter().enumerate().filter(|(at, _)| runs[*at] > 0.0) {
            let sources = block.sources.iter().filter_map(|&from| Some((runs[from], after[from]?)));
            let usual = sources.max_by(|a, b| a.0.total_cmp(&b.0));
            let (mut boards, mut now) = (usual.map(|it| it.1).unwrap_or_default(), 0.0);
            for own in block.range.clone() {
                let Instruction { stall, writes, reads, waits, .. } = code[own];
                let awaited = (0..6).filter(|board| waits >> board & 1 == 1).map(|it| boards[it]);
                if let Some((free, cause)) = awaited.max_by(|a, b| a.0.total_cmp(&b.0)) {
                    clocks[cause] += runs[at] * (free - now).max(0.0);
                    now = free.max(now);
                }
                for (board, takes) in [(reads, READING), (writes, latencies[own])] {
                    if let Some(board) = board.filter(|&board| boards[board].0 < now + takes) {
                        boards[board] = (now + takes, own);
                    }
                }
                let is_wait = ["BAR", "MEMBAR"].contains(&code[own].name());
                let stall = if is_wait { latencies[own] } else { stall.max(1).into() };
                clocks[own] += runs[at] * stall;
                now += stall;
            }
            after[at] = Some(boards.map(|(free, cause)| (free - now, cause)));
        }
    }
    clocks
}
