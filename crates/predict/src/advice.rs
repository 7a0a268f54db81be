//! Advice. Each usual fix is tried on the model, and offered only if the predicted time falls.

use std::collections::BTreeMap;

use crate::caches::SECTOR;
use crate::gpu::Room;
use crate::limit::{Demand, Limit};
use crate::model::{Cost, Model};
use crate::profile::{Access, Counts, Line, Traffic};

/// A change to a kernel that the model says is worth making.
#[derive(Clone, Debug)]
pub struct Advice {
    /// What is wrong, in a word or two.
    pub problem: &'static str,
    /// The figures that show it.
    pub detail: String,
    /// The user's lines that it is about, the costliest first.
    pub lines: Vec<Line>,
    /// What to do.
    pub fix: &'static str,
    /// The predicted gain, in seconds.
    pub saves: f64,
}

impl Model<'_> {
    /// Every fix that applies, however little it gains.
    pub(crate) fn advice(&self) -> Vec<Advice> {
        let runs = |only_users: bool| -> f64 {
            let counts = self.shape.instructions.iter();
            counts.filter(|it| !only_users || it.is_users()).map(|it| it.warps).sum()
        };
        let mut advice = vec![
            self.scattered(Access::Load),
            self.scattered(Access::Store),
            self.conflicts(),
            self.collisions(),
            self.doubles(),
            self.wide_conversions(),
            self.divisions(),
            self.idle_threads(),
        ];
        // A library chooses its own kernels' shapes and registers.
        if 2.0 * runs(true) > runs(false) {
            advice.extend([
                self.reloads(),
                self.stack(),
                self.few_warps(),
                self.unequal_blocks(),
                self.few_loads(),
                self.unfused(),
            ]);
        }
        advice.into_iter().flatten().collect()
    }

    /// Tries a fix on those costs of the user's lines for which `change` returns `Some`.
    fn attempt(
        &self,
        (problem, fix): (&'static str, &'static str),
        change: impl Fn(&Cost, &Counts, &mut Demand) -> Option<String>,
    ) -> Option<Advice> {
        let apply = |cost: &Cost, demand: &mut Demand| {
            change(cost, cost.counts.filter(|it| it.is_users())?, demand)
        };
        let before = self.demand(|_, _| {});
        let mut lines = Vec::<(Line, f64, String)>::new();
        for cost in &self.costs {
            let mut demand = cost.demand;
            let (Some(detail), Some(counts)) = (apply(cost, &mut demand), cost.counts) else {
                continue;
            };
            let (line, gain) =
                (counts.line(), before.seconds_of(&cost.demand) - before.seconds_of(&demand));
            match lines.iter_mut().find(|it| it.0 == line) {
                Some(known) => known.1 += gain,
                None => lines.push((line, gain, detail)),
            }
        }
        lines.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (_, most, detail) = lines.first()?.clone();
        let lines =
            lines.into_iter().filter(|it| 4.0 * it.1 >= most).take(3).map(|it| it.0).collect();
        let saves =
            before.seconds() - self.demand(|cost, demand| drop(apply(cost, demand))).seconds();
        Some(Advice { problem, detail, lines, fix, saves })
    }

    fn scattered(&self, access: Access) -> Option<Advice> {
        let words = match access {
            Access::Load => (
                "scattered loads",
                "let neighbouring threads read neighbouring elements: go through a tile, split structs or sort indices",
            ),
            _ => (
                "scattered stores",
                "let neighbouring threads write neighbouring elements: go through a tile, split structs or sort indices",
            ),
        };
        // What one instruction leaves of a sector, another may use. Only the rest is wasted.
        let mut allocations = BTreeMap::<u64, (f64, f64)>::new();
        let all = self.shape.instructions.iter().filter_map(|it| it.global.as_ref());
        for it in all.filter(|it| it.access == access) {
            let (needed, moved) = allocations.entry(it.allocation).or_default();
            (*needed, *moved) = (*needed + it.least_sectors, *moved + it.new_to_block());
        }
        self.attempt(words, |cost, counts, demand| {
            let it = counts.global.as_ref().filter(|it| it.access == access)?;
            let least = it.least_sectors * widened(cost, it);
            (it.sectors >= 1.5 * least + it.requests).then_some(())?;
            let (needed, moved) = allocations[&it.allocation];
            let used = (needed / moved.max(1.0)).min(1.0);
            demand.scale(&[Limit::Dram], used);
            demand.scale(
                &[Limit::L2],
                if access == Access::Load { used } else { least / it.sectors },
            );
            self.fewer_wavefronts(cost, it, demand);
            Some(each(it, it.sectors, least, "sectors"))
        })
    }

    fn conflicts(&self) -> Option<Advice> {
        let fix =
            "pad each row of the shared array, so that a warp's accesses fall in different banks";
        self.attempt(("bank conflicts", fix), |cost, counts, demand| {
            let it = counts.shared.as_ref().filter(|it| it.access != Access::Atomic)?;
            let least = it.least_wavefronts * widened(cost, it);
            (it.wavefronts >= 1.5 * least && cost.demand[Limit::L1] > 0.0).then_some(())?;
            self.fewer_wavefronts(cost, it, demand);
            Some(each(it, it.wavefronts, least, "wavefronts"))
        })
    }

    fn fewer_wavefronts(&self, cost: &Cost, it: &Traffic, demand: &mut Demand) {
        let floor = it.requests * 32.0 / self.gpu.arch.load_store;
        let least = (it.least_wavefronts * widened(cost, it)).max(floor);
        demand.scale(&[Limit::L1], (least / it.wavefronts.max(floor)).min(1.0));
    }

    fn collisions(&self) -> Option<Advice> {
        let fix = "combine the values in each block first, with `block.reduce` or in shared memory, and make one update for the block";
        self.attempt(("contended atomics", fix), |_, counts, demand| {
            let it = counts.global.as_ref().filter(|it| it.access == Access::Atomic)?;
            let repeats = counts.threads / it.new_to_block().max(1.0) / (32.0 / it.bytes);
            (repeats >= 2.0).then_some(())?;
            demand.scale(&[Limit::L2], 1.0 / repeats);
            Some(
                "a block's threads update the same addresses in global memory, one after another"
                    .into(),
            )
        })
    }

    fn doubles(&self) -> Option<Advice> {
        let arch = &self.gpu.arch;
        self.attempt(
            ("f64 arithmetic", "use `f32` where its precision is enough"),
            |cost, _, demand| {
                cost.instruction.filter(|it| it.is_fp64())?;
                demand[Limit::Fp32] =
                    std::mem::take(&mut demand[Limit::Fp64]) * arch.fp64 / arch.fp32;
                Some(format!("this GPU does it {} times as slowly as `f32`", arch.fp32 / arch.fp64))
            },
        )
    }

    fn wide_conversions(&self) -> Option<Advice> {
        let fix = "convert through 32 bits, as in `x as u32 as usize`";
        self.attempt(("64-bit conversions", fix), |cost, _, demand| {
            cost.instruction
                .filter(|it| !it.is_fp64() && !cost.divides && demand[Limit::Fp64] > 0.0)?;
            demand[Limit::Special] =
                std::mem::take(&mut demand[Limit::Fp64]) * self.gpu.arch.fp64.min(16.0) / 16.0;
            Some("those between floats and 64-bit integers use the FP64 pipe".into())
        })
    }

    fn divisions(&self) -> Option<Advice> {
        let fix = "divide by a constant or a power of two, or else in 32 bits and outside loops";
        self.attempt(("integer division", fix), |cost, _, demand| {
            cost.divides.then(|| demand.scale(&Limit::ALL, 0.25))?;
            Some("a GPU has no instruction for it, so each takes twenty or more".into())
        })
    }

    fn idle_threads(&self) -> Option<Advice> {
        let fix = match self.shape.block.iter().product::<u32>() % 32 {
            0 => {
                "let a warp's threads branch alike, as by giving like work to neighbouring threads"
            }
            _ => "use blocks whose threads are a multiple of 32",
        };
        // Lines are judged whole, since a library's call, such as a reduction, may have steps for one lane.
        let mut lines = BTreeMap::<Line, (f64, f64)>::new();
        for counts in &self.shape.instructions {
            let (threads, warps) = lines.entry(counts.line()).or_default();
            (*threads, *warps) = (*threads + counts.threads, *warps + counts.warps);
        }
        self.attempt(("idle threads", fix), |cost, counts, demand| {
            let (threads, warps) = lines[&counts.line()];
            let active = threads / warps;
            (active <= 16.0 && cost.instruction.is_some()).then_some(())?;
            demand.scale(&Limit::ALL, active / 32.0);
            Some(format!("{active:.1} of a warp's 32 are active"))
        })
    }

    /// A thread that makes a 4×4 patch of a product loads a quarter as much for each result.
    fn reloads(&self) -> Option<Advice> {
        let fix = "let each thread make several outputs, such as a `Patch`, so that it uses each value that it loads several times";
        let (mut loaded, mut distinct) = (0.0, 0.0);
        for counts in &self.shape.instructions {
            for it in loads(counts) {
                loaded += counts.threads * it.bytes;
                distinct += SECTOR * it.new_to_block();
            }
        }
        // A kernel that has a patch already does several operations for each word that it loads.
        let operations =
            32.0 * self.runs(&["FFMA", "FADD", "FMUL", "DFMA", "DADD", "DMUL", "HFMA2"]);
        let (times, is_patched) = (loaded / distinct, operations > loaded / 2.0);
        let has_tensors = self.runs(&["HMMA", "IMMA", "DMMA", "QMMA"]) > 0.0;
        (times.is_finite() && times >= 8.0 && !is_patched && !has_tensors).then_some(())?;
        self.attempt(("repeated loads", fix), |cost, counts, demand| {
            cost.instruction.and(loads(counts).next())?;
            demand.scale(&[Limit::L1, Limit::Issue], 0.25);
            Some(format!("a block loads each of its values {times:.0} times"))
        })
    }

    fn stack(&self) -> Option<Advice> {
        let words = match self.code.spilled_bytes {
            0 => (
                "local memory",
                "a small array stays in registers if unrolled loops index it; put a large one in a tile",
            ),
            _ => (
                "spills",
                "keep fewer values alive at once, or allow more registers with a smaller block",
            ),
        };
        self.attempt(words, |cost, _, demand| {
            cost.instruction.filter(|it| it.is("LDL") || it.is("STL"))?;
            *demand = Demand::default();
            Some(format!("each thread keeps {} bytes in memory", self.code.stack_bytes))
        })
    }

    fn few_warps(&self) -> Option<Advice> {
        let (blocks, multiprocessors) = (self.shape.blocks(), f64::from(self.gpu.multiprocessors));
        let mut detail =
            format!("{:.0}% of a multiprocessor's warps are resident", 100.0 * self.occupancy());
        let fix = match self.room.1 {
            _ if self.is_underfilled() => {
                detail = format!(
                    "the grid has {blocks} blocks, and the GPU has room for {}",
                    multiprocessors * f64::from(self.room.0)
                );
                "share the work among more blocks"
            }
            Room::Blocks => "use larger blocks, of 128 threads or more",
            Room::Warps => "use a block size that divides a multiprocessor's threads, such as 256",
            Room::Shared => "use less shared memory for each thread",
            Room::Registers => {
                "use fewer registers, as with `#[kernel(max_registers = N)]`, if that spills none"
            }
        };
        let busy = (blocks / multiprocessors).min(1.0);
        let after = self.demand(|_, demand| {
            demand.scale(&Limit::ALL[Limit::L1 as usize..], busy);
            demand.scale(&[Limit::Latency], self.occupancy());
        });
        let before = self.demand(|_, _| {});
        // More warps would cost registers or shared memory that a kernel may be making good use of.
        let (limit, is_free) = (before.tightest(&Limit::ALL), self.room.1 <= Room::Blocks);
        let is_starved = self.shape.skew < 2.0
            && (limit == Limit::Latency || (limit != Limit::Launch && (is_free || busy < 1.0)));
        let saves = before.seconds() - after.seconds();
        is_starved.then_some(Advice {
            problem: "low occupancy",
            detail,
            lines: Vec::new(),
            fix,
            saves,
        })
    }

    fn unequal_blocks(&self) -> Option<Advice> {
        let (skew, each) = (self.shape.skew, self.blocks_each());
        let even = self.demand(|_, demand| {
            demand.scale(
                &Limit::ALL[Limit::L2 as usize..Limit::Latency as usize],
                (each / skew).min(1.0),
            );
            demand.scale(&[Limit::Latency], ((each / self.resident()).ceil() / skew).min(1.0));
        });
        (skew >= 2.0).then(|| Advice {
            problem: "unequal blocks",
            detail: format!(
                "the longest has {skew:.0} times the mean work, and the GPU waits for it"
            ),
            lines: Vec::new(),
            fix: "split the longest pieces of work among several blocks",
            saves: self.demand(|_, _| {}).seconds() - even.seconds(),
        })
    }

    fn few_loads(&self) -> Option<Advice> {
        let fix = "let each thread load several values before it uses any, as an array or in an unrolled loop";
        let all = self.demand(|_, _| {});
        self.attempt(("few loads in flight", fix), |cost, _, demand| {
            cost.instruction
                .filter(|it| it.is("LDG") && all.tightest(&Limit::ALL) == Limit::Latency)?;
            demand.scale(&[Limit::Latency], 0.25);
            Some("warps spend most of their time waiting for global memory".into())
        })
    }

    fn unfused(&self) -> Option<Advice> {
        let (products, fused) = (self.runs(&["FMUL", "DMUL"]), self.runs(&["FFMA", "DFMA"]));
        let paired = (self.runs(&["FADD", "DADD"]) / products).min(1.0);
        let fix = "write `a.mul_add(b, c)`, or allow `#[kernel(fma_contraction)]`; either rounds once instead of twice";
        self.attempt(("unfused products", fix), |cost, _, demand| {
            cost.instruction
                .filter(|it| (it.is("FMUL") || it.is("DMUL")) && fused < products / 4.0)?;
            demand.scale(&Limit::ALL, 1.0 - paired);
            Some("each `a * b + c` takes two instructions".into())
        })
    }
}

fn loads(counts: &Counts) -> impl Iterator<Item = &Traffic> {
    [&counts.global, &counts.shared].into_iter().flatten().filter(|it| it.access == Access::Load)
}

/// How many PTX accesses the assembler has merged into this one.
fn widened(cost: &Cost, it: &Traffic) -> f64 {
    cost.instruction.map_or(1.0, |machine| (machine.bytes() as f64 / it.bytes).max(1.0))
}

fn each(it: &Traffic, cost: f64, least: f64, unit: &str) -> String {
    format!("{:.1} {unit} a request, where {:.1} would do", cost / it.requests, least / it.requests)
}
