//! Heat diffusing through a plate whose top edge is held at 100 and whose other edges at 0.
//!
//! Each MPI rank has a device and a band of rows. In each step, neighbours exchange their edge rows
//! while the devices compute the rest.

mod ranks;
mod slab;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use gpu::Device;
use ranks::{Ranks, Stopped};
use slab::Slab;

const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));
const TOP: f32 = 100.0;

/// Heat diffusion over MPI, one rank for each device: `mpiexec -n 4 heat -o plate.f32`
#[derive(Parser)]
struct Args {
    /// The plate's height, at least the number of ranks
    #[arg(long, default_value_t = 101)]
    rows: usize,
    /// Its width
    #[arg(long, default_value_t = 64)]
    columns: usize,
    /// The most steps to take
    #[arg(long, default_value_t = 50)]
    steps: usize,
    /// Stop once no cell changes by more than this in a step
    #[arg(long, default_value_t = 0.0)]
    tolerance: f32,
    /// The last temperatures, as raw little-endian f32. It appears only when complete
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn main() -> ExitCode {
    // Unwinding would wait in MPI_Finalize for ranks that wait for this one. A rank that dies makes
    // the launcher end the rest.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort()
    }));
    let universe = mpi::initialize().expect("MPI starts once");
    run(&Ranks(universe.world())).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(ranks: &Ranks) -> Result<(), Stopped> {
    let Some(args) = ranks.agree(arguments(ranks))? else { return Ok(()) };
    let (own, width) = (ranks.share(ranks.own(), args.rows), args.columns);
    let device = ranks.agree(open(ranks.local()))?;
    // The plate starts with a pattern, so that every rank has heat to move from the first step.
    let first = |row: usize, column: usize| (((own.start + row) ^ column) % 32) as f32;
    let mut slab = ranks.agree(Slab::new(&device, own.len(), width, first))?;

    let mut edges = vec![0.0; 2 * width];
    let mut halos = [vec![TOP; width], vec![0.0; width]].concat();
    let (mut steps, mut residual) = (0, f32::INFINITY);
    while steps < args.steps && residual > args.tolerance {
        let begun = slab.begin_step(&mut edges);
        ranks.exchange(&edges, &mut halos);
        residual = ranks.max(ranks.agree(begun.and_then(|()| slab.finish_step(&halos)))?);
        steps += 1;
    }

    // Nothing is written until the last driver call of every rank has succeeded.
    let name = device.to_string();
    let cells = slab.into_cells();
    let cells = ranks.agree(cells.and_then(|cells| Ok(device.close().map(|()| cells)?)))?;
    if let Some(path) = &args.output {
        let plate = ranks.gather(&cells, args.rows, width);
        ranks.agree(plate.map_or(Ok(()), |plate| save(path, &plate)))?;
    }
    if ranks.own() == 0 {
        println!("{}×{width} cells; ranks: {}; rank 0 ran on {name}", args.rows, ranks.count());
        println!("residual {residual} after {steps} steps");
    }
    Ok(())
}

/// `None` if they ask only for help.
fn arguments(ranks: &Ranks) -> Result<Option<Args>> {
    let args = match Args::try_parse() {
        Ok(args) => args,
        Err(error) if error.use_stderr() => {
            return Err(anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end()));
        }
        Err(help) if ranks.own() == 0 => return Ok(help.print().map(|()| None)?),
        Err(_) => return Ok(None),
    };
    let Args { rows, columns, .. } = args;
    ensure!(rows >= ranks.count(), "{rows} rows are too few for {} ranks", ranks.count());
    // MPI counts in an `i32`.
    let cells = 1..=i32::MAX as usize;
    ensure!(cells.contains(&rows.saturating_mul(columns)), "a plate has 1 to {} cells", i32::MAX);
    ensure!(args.tolerance.is_finite(), "the tolerance is not a finite number");
    Ok(Some(args))
}

/// The ranks of a machine take its devices in turn.
fn open(local_rank: u32) -> Result<Device> {
    let mut device = Device::open(0)?;
    let ordinal = local_rank % device.count()?;
    if ordinal != 0 {
        device.close()?;
        device = Device::open(ordinal)?;
    }
    device.load(PTX)?;
    Ok(device)
}

fn save(path: &Path, plate: &[f32]) -> Result<()> {
    let special = path.metadata().is_ok_and(|found| !found.is_file());
    ensure!(!special, "cannot write {}: it is not an ordinary file", path.display());
    let partial = path.with_added_extension(format!("partial-{}", std::process::id()));
    fs::write(&partial, bytemuck::cast_slice(plate))
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}
