//! What the launches of one shape demand of a GPU, instruction by instruction.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use crate::caches::{self, Misses, SECTOR};
use crate::flow::Graph;
use crate::gpu::{Gpu, Room};
use crate::limit::{Demand, Limit};
use crate::machine::{Code, Instruction};
use crate::profile::{Counts, Shape, Traffic};
use crate::{latency, pipes};

/// The clocks that a load takes from each level. They are estimates for an A100, and serve for all.
const SHARED: f64 = 23.0;
const L1: f64 = 33.0;
const L2: f64 = 200.0;
const DRAM: f64 = 470.0;
/// The seconds that an empty kernel takes among others in a stream.
const LAUNCH: f64 = 2e-6;

/// One machine instruction's demand, or else the traffic past L1 of one PTX instruction.
#[derive(Clone)]
pub(crate) struct Cost<'a> {
    pub counts: Option<&'a Counts>,
    pub instruction: Option<&'a Instruction>,
    /// Whether it is a step of an integer division.
    pub divides: bool,
    /// How often warps run it.
    pub runs: f64,
    pub demand: Demand,
}

/// The launches of one shape, on one GPU.
pub(crate) struct Model<'a> {
    pub shape: &'a Shape,
    pub code: &'a Code,
    pub gpu: &'a Gpu,
    /// The blocks that fit on a multiprocessor, and why no more do.
    pub room: (u32, Room),
    pub costs: Vec<Cost<'a>>,
}

impl<'a> Model<'a> {
    pub fn new(shape: &'a Shape, code: &'a Code, graph: &Graph, gpu: &'a Gpu) -> Result<Model<'a>> {
        let shared = code.shared_bytes as u32 + shape.dynamic_shared;
        let room = gpu.arch.resident(shape.warps(), code.registers as u32, shared);
        ensure!(
            room.0 > 0,
            "a block of {} warps, with {} registers a thread and {shared} bytes of shared memory, does not fit on it",
            shape.warps(),
            code.registers
        );
        let mut model = Model { shape, code, gpu, room, costs: Vec::new() };
        let l1 =
            (gpu.arch.l1_kibibytes << 10) - model.resident() as u32 * gpu.arch.shared_taken(shared);
        let misses = caches::misses(shape, gpu, model.resident(), l1.into());
        let frames = model.resident() * f64::from(32 * shape.warps()) * code.stack_bytes as f64;
        let all_frames = frames * shape.blocks().min(gpu.multiprocessors.into());
        let spilled = Misses {
            l2: caches::evicted(frames, l1.into()),
            dram: caches::evicted(all_frames, (gpu.l2_mebibytes << 20).into()),
        };
        // Where a warp's atomics are sure to have one address, the assembler votes and makes just one.
        let votes = code.instructions.iter().filter(|it| it.is("VOTEU") || it.is("ATOMS.POPC"));
        let combined = HashSet::from_iter(votes.map(|it| it.ptx_line));
        model.add_traffic(&misses, &combined);
        model.add_instructions(graph, &misses, spilled, &combined);
        Ok(model)
    }

    /// The blocks of a launch that its busiest multiprocessor runs.
    pub fn blocks_each(&self) -> f64 {
        (self.shape.blocks() / f64::from(self.gpu.multiprocessors)).ceil()
    }

    /// The blocks that a multiprocessor holds at once.
    pub fn resident(&self) -> f64 {
        self.blocks_each().min(self.room.0.into())
    }

    /// Whether a launch has fewer blocks than the GPU holds at once.
    pub fn is_underfilled(&self) -> bool {
        self.blocks_each() < self.room.0.into()
            || self.shape.blocks() < self.gpu.multiprocessors.into()
    }

    /// The share of a multiprocessor's warps that are resident.
    pub fn occupancy(&self) -> f64 {
        self.resident() * f64::from(self.shape.warps()) / f64::from(self.gpu.arch.warps)
    }

    /// The whole demand, with each cost as `change` leaves it.
    pub fn demand(&self, change: impl Fn(&Cost, &mut Demand)) -> Demand {
        let mut all = Demand::default();
        all[Limit::Launch] = LAUNCH * self.shape.launches as f64;
        for cost in &self.costs {
            let mut demand = cost.demand;
            change(cost, &mut demand);
            all.add(&demand);
        }
        all
    }

    /// How often warps run the machine instructions that have these names.
    pub fn runs(&self, names: &[&str]) -> f64 {
        let is_named = |cost: &&Cost| cost.instruction.is_some_and(|it| names.contains(&it.name()));
        self.costs.iter().filter(is_named).map(|cost| cost.runs).sum()
    }

    fn clock(&self) -> f64 {
        1e-6 / f64::from(self.gpu.megahertz)
    }

    /// The seconds for sectors between multiprocessors and L2. Each of those takes two in a clock.
    fn l2_seconds(&self, sectors: f64) -> f64 {
        let each = self.busiest() / 2.0;
        sectors * self.clock() * each.max(SECTOR / f64::from(self.gpu.l2_bytes_a_clock))
    }

    fn dram_seconds(&self, sectors: f64) -> f64 {
        sectors * SECTOR / 1e9 / f64::from(self.gpu.dram_gigabytes_a_second)
    }

    /// The share of a launch's work that its busiest multiprocessor does.
    fn busiest(&self) -> f64 {
        self.blocks_each().max(self.shape.skew) / self.shape.blocks()
    }

    fn add_traffic(&mut self, misses: &[Misses], combined: &HashSet<u32>) {
        for (counts, misses) in self.shape.instructions.iter().zip(misses) {
            let Some(global) = &counts.global else { continue };
            let mut demand = Demand::default();
            demand[Limit::Dram] = self.dram_seconds(misses.dram);
            // L2 makes one atomic update of a sector in a clock.
            let launches = self.shape.launches as f64;
            let targets =
                (global.first / launches).clamp(1.0, (global.allocation_bytes / SECTOR).max(1.0));
            let is_combined = combined.contains(&counts.ptx_line);
            let turns = if is_combined {
                global.collisions.min(global.requests)
            } else {
                global.collisions
            };
            let turns = turns * global.sectors / global.requests.max(1.0);
            demand[Limit::L2] =
                self.l2_seconds(misses.l2.max(turns)).max(turns / targets * self.clock());
            let (counts, runs) = (Some(counts), global.requests);
            self.costs.push(Cost { counts, instruction: None, divides: false, runs, demand });
        }
    }

    /// `spilled` is the share of the resident threads' stack frames that each cache cannot hold.
    fn add_instructions(
        &mut self,
        graph: &Graph,
        misses: &[Misses],
        spilled: Misses,
        combined: &HashSet<u32>,
    ) {
        let (shape, code) = (self.shape, &self.code.instructions);
        // A function's instruction is counted apart for each line that calls it.
        let mut by_line = HashMap::<u32, Vec<(&Counts, Misses)>>::new();
        for (counts, &misses) in shape.instructions.iter().zip(misses) {
            by_line.entry(counts.ptx_line).or_default().push((counts, misses));
        }
        let (blocks, launched) = (&graph.blocks, shape.blocks as f64);
        let runs = |count: fn(&Counts) -> f64, entries| {
            let most = |all: &[(&Counts, Misses)]| {
                let each = all.chunk_by(|a, b| a.0.number == b.0.number);
                each.map(|callers| callers.iter().map(|it| count(it.0)).sum()).fold(0.0, f64::max)
            };
            let sums = by_line.iter().map(|(&line, all)| (line, most(all)));
            graph.runs(&sums.collect(), entries)
        };
        let runs_by_warps = runs(|it| it.warps, launched * f64::from(shape.warps()));
        let longest = runs(|it| it.longest, launched);

        let clock = self.clock() * self.busiest();
        let (mut costs, mut latencies) = (Vec::new(), Vec::new());
        for (block, &runs) in blocks.iter().zip(&runs_by_warps) {
            let calls = block.routine_callers.iter().copied();
            let call = calls.max_by(|&a, &b| runs_by_warps[a].total_cmp(&runs_by_warps[b]));
            for (at, it) in block.range.clone().zip(&code[block.range.clone()]) {
                let origin = call.map_or(at, |call| blocks[call].range.end - 1);
                let callers = by_line.get(&code[origin].ptx_line).map_or(&[][..], Vec::as_slice);
                let (mut demand, pipe) = (Demand::default(), pipes::pipe(it, &self.gpu.arch));
                demand[Limit::Issue] = runs * clock / 4.0;
                let mut latency = match it.name() {
                    "MEMBAR" => L2,
                    "LDGDEPBAR" => DRAM,
                    _ => SHARED,
                };
                if let Some((pipe, clocks)) = pipe {
                    demand[pipe] = runs * clock * clocks;
                }
                if pipes::LOAD_STORE.contains(&it.name()) {
                    let mut request = Request::of(it, callers, spilled);
                    if it.is("ATOMS") && combined.contains(&it.ptx_line) {
                        request.wavefronts = 1.0;
                    }
                    let clocks = request.wavefronts.max(32.0 / self.gpu.arch.load_store);
                    let is_constant = it.is("LDC") && request.wavefronts <= 1.0;
                    demand[Limit::L1] =
                        if is_constant { 0.0 } else { runs * request.share * clock * clocks };
                    demand[Limit::L2] = self.l2_seconds(runs * request.local_sectors * spilled.l2);
                    demand[Limit::Dram] =
                        self.dram_seconds(runs * request.local_sectors * spilled.dram);
                    latency = request.latency + request.wavefronts - 1.0;
                }
                let counts =
                    callers.iter().map(|it| it.0).max_by(|a, b| a.warps.total_cmp(&b.warps));
                let divides = ["div.u", "div.s", "rem."]
                    .iter()
                    .any(|it| graph.ptx_opcodes[origin].starts_with(it));
                costs.push(Cost { counts, instruction: Some(it), divides, runs, demand });
                latencies.push(latency);
            }
        }
        // A block lasts as long as its slowest warp, and the resident blocks wait at the same time.
        let waves = (self.blocks_each() / self.resident()).ceil().max(shape.skew);
        for (cost, clocks) in costs.iter_mut().zip(latency::clocks(graph, &longest, &latencies)) {
            cost.demand[Limit::Latency] = clocks / shape.blocks() * waves * self.clock();
        }
        self.costs.extend(costs.into_iter().filter(|cost| cost.runs > 0.0));
    }
}

/// A machine instruction's usual access to memory.
struct Request {
    /// The share of its runs in which any thread takes part.
    share: f64,
    wavefronts: f64,
    latency: f64,
    /// Those of the stack.
    local_sectors: f64,
}

impl Request {
    fn of(it: &Instruction, callers: &[(&Counts, Misses)], spilled: Misses) -> Request {
        let words = it.bytes().div_ceil(4) as f64;
        let sum = |value: &dyn Fn(&Counts, &Misses) -> f64| {
            callers.iter().map(|it| value(it.0, &it.1)).sum::<f64>()
        };
        if it.is("LDL") || it.is("STL") {
            // For each word, a request whose threads agree takes one wavefront and four sectors.
            let mean = |value: fn(&Traffic) -> f64, usual: f64| {
                let more = sum(&|it, _| {
                    it.local.as_ref().map_or(0.0, |it| value(it) - usual * it.requests)
                });
                words * (usual + more / sum(&|it, _| it.warps).max(1.0))
            };
            let (wavefronts, local_sectors) =
                (mean(|it| it.wavefronts, 1.0), mean(|it| it.sectors, 4.0));
            return Request {
                share: 1.0,
                wavefronts,
                latency: load_latency(spilled),
                local_sectors,
            };
        }
        let most = |value: fn(&Traffic) -> f64| {
            sum(&|it, _| {
                [&it.global, &it.shared, &it.constant]
                    .into_iter()
                    .flatten()
                    .map(value)
                    .fold(0.0, f64::max)
            })
        };
        let (requests, sectors) = (most(|it| it.requests), most(|it| it.sectors));
        if requests == 0.0 {
            return Request { share: 1.0, wavefronts: 1.0, latency: SHARED, local_sectors: 0.0 };
        }
        // Accesses that the assembler merges take the wavefronts of one of them, and L1 hands back
        // two words a thread in a clock.
        let wavefronts = (most(|it| it.wavefronts) / requests).max(words / 2.0);
        let past = |level: fn(&Misses) -> f64| (sum(&|_, misses| level(misses)) / sectors).min(1.0);
        let shares = Misses { l2: past(|it| it.l2), dram: past(|it| it.dram) };
        let latency = if sectors > 0.0 { load_latency(shares) } else { SHARED };
        let share = if it.conditional { (requests / sum(&|it, _| it.warps)).min(1.0) } else { 1.0 };
        Request { share, wavefronts, latency, local_sectors: 0.0 }
    }
}

/// The mean clocks of a load, if these shares of its sectors miss.
fn load_latency(shares: Misses) -> f64 {
    L1 + shares.l2 * (L2 - L1) + shares.dram * (DRAM - L2)
}
