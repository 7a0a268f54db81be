//! What the launches of one shape demand of a GPU, instruction by instruction.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::caches::{self, Misses, SECTOR};
use crate::flow::Graph;
use crate::gpu::{Gpu, Room};
use crate::limit::{Demand, Limit};
use crate::machine::{Code, Instruction};
use crate::profile::{Counts, Shape, Traffic};
use crate::{latency, pipes};

/// The clocks that a load takes from each level. The first three are as Abdelkhalik and others measured
/// them on an A100, in "Demystifying the Nvidia Ampere Architecture through Microbenchmarking".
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
        model.add_traffic(&misses);
        let frames = model.resident() * f64::from(32 * shape.warps()) * code.stack_bytes as f64;
        model.add_instructions(graph, &misses, caches::evicted(frames, l1.into()));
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
        let each = self.blocks_each() / self.shape.blocks() / 2.0;
        sectors * self.clock() * each.max(SECTOR / f64::from(self.gpu.l2_bytes_a_clock))
    }

    fn add_traffic(&mut self, misses: &[Misses]) {
        for (counts, misses) in self.shape.instructions.iter().zip(misses) {
            let Some(global) = &counts.global else { continue };
            let mut demand = Demand::default();
            demand[Limit::Dram] =
                misses.dram * SECTOR / 1e9 / f64::from(self.gpu.dram_gigabytes_a_second);
            // L2 makes one atomic update of a sector in a clock.
            let launches = self.shape.launches as f64;
            let targets =
                (global.first / launches).clamp(1.0, (global.allocation_bytes / SECTOR).max(1.0));
            let turns = global.collisions * global.sectors / global.requests.max(1.0);
            demand[Limit::L2] =
                self.l2_seconds(misses.l2.max(turns)).max(turns / targets * self.clock());
            let (counts, runs) = (Some(counts), global.requests);
            self.costs.push(Cost { counts, instruction: None, runs, demand });
        }
    }

    /// `spilled` is the share of the resident threads' stack frames that L1 cannot hold.
    fn add_instructions(&mut self, graph: &Graph, misses: &[Misses], spilled: f64) {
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

        let clock = self.clock() * self.blocks_each() / shape.blocks();
        let (mut costs, mut latencies) = (Vec::new(), Vec::new());
        for (block, &runs) in blocks.iter().zip(&runs_by_warps) {
            for it in &code[block.range.clone()] {
                let callers = by_line.get(&it.ptx_line).map_or(&[][..], Vec::as_slice);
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
                    let request = Request::of(it, callers, spilled);
                    let clocks = request.wavefronts.max(32.0 / self.gpu.arch.load_store);
                    let is_constant = it.is("LDC") && request.wavefronts <= 1.0;
                    demand[Limit::L1] =
                        if is_constant { 0.0 } else { runs * request.share * clock * clocks };
                    demand[Limit::L2] = self.l2_seconds(runs * request.local_sectors);
                    latency = request.latency + request.wavefronts - 1.0;
                }
                let counts =
                    callers.iter().map(|it| it.0).max_by(|a, b| a.warps.total_cmp(&b.warps));
                costs.push(Cost { counts, instruction: Some(it), runs, demand });
                latencies.push(latency);
            }
        }
        // A block lasts as long as its slowest warp, and the resident blocks wait at the same time.
        let waves = (self.blocks_each() / self.resident()).ceil();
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
    /// Those of the stack that go to L2.
    local_sectors: f64,
}

impl Request {
    fn of(it: &Instruction, callers: &[(&Counts, Misses)], spilled: f64) -> Request {
        let words = it.bytes().div_ceil(4) as f64;
        if it.is("LDL") || it.is("STL") {
            let (latency, local_sectors) = (L1 + spilled * (L2 - L1), spilled * 4.0 * words);
            return Request { share: 1.0, wavefronts: words, latency, local_sectors };
        }
        let sum = |value: &dyn Fn(&Counts, &Misses) -> f64| {
            callers.iter().map(|it| value(it.0, &it.1)).sum::<f64>()
        };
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
        let latency = match sectors > 0.0 {
            true => L1 + past(|it| it.l2) * (L2 - L1) + past(|it| it.dram) * (DRAM - L2),
            false => SHARED,
        };
        let share = if it.conditional { (requests / sum(&|it, _| it.warps)).min(1.0) } else { 1.0 };
        Request { share, wavefronts, latency, local_sectors: 0.0 }
    }
}
