//! Times the simulator against native one-core loops: `cargo run --release -p sim-bench`.
//!
//! Each figure is the median of several launches, alternating with the native loop, and each
//! result is compared with that loop's. An argument picks the rows whose name ends with it.

mod cases;

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use cases::Case;
use ptx_vm::{Checks, Launch, Memory, MemoryKind, Program};

const MIB: usize = 1 << 20;
const RUNS: usize = 9;

const SHIPPED: &str = include_str!("../../../kernels-gpu/kernels.ptx");
const PRODUCT: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

/// Medians, and the memory that launching took beyond the buffers.
struct Timing {
    native: Duration,
    simulated: Duration,
    extra_bytes: Option<usize>,
}

fn main() -> Result<()> {
    ensure!(!cfg!(debug_assertions), "the native loops are not optimised; add --release");
    ensure!(!cfg!(no_ptx), "the matrix product needs the kernel compiler: run `cargo xtask setup`");
    let filter = env::args().nth(1).unwrap_or_default();
    let rows: [(&str, &dyn Fn() -> Case); 6] = [
        ("tuned add, 64 MiB", &|| cases::add("tuned_add", 4, 64 * MIB)),
        ("textbook add, 64 MiB", &|| cases::add("vector_add", 1, 64 * MIB)),
        ("image add, 4096×4096", &|| cases::image_add(4096)),
        ("reduction, 64 MiB", &|| cases::count(64 * MIB)),
        ("tiled matrix product, 512×512", &|| cases::product(512)),
        ("tuned add, 640 MiB", &|| cases::add("tuned_add", 4, 640 * MIB)),
    ];
    println!(
        "| Kernel | Native, one core | Simulator | On one core | With all checks | Extra memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, make) in rows.into_iter().filter(|(name, _)| name.ends_with(&filter)) {
        let case = make();
        let default = measure(&case, Checks::Bounds, 0)?;
        let others = [measure(&case, Checks::Bounds, 1)?, measure(&case, Checks::All, 0)?];
        print!("| {name} | {:.1} ms |", milliseconds(default.native));
        for Timing { native, simulated, .. } in [&default].into_iter().chain(&others) {
            print!(
                " {:.1} ms, {:.1}× |",
                milliseconds(*simulated),
                simulated.div_duration_f64(*native)
            );
        }
        match default.extra_bytes {
            Some(bytes) => println!(" {:.1} MiB |", bytes as f64 / MIB as f64),
            None => println!(" not known |"),
        }
    }
    Ok(())
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn measure(case: &Case, checks: Checks, workers: usize) -> Result<Timing> {
    let memory = Memory::new(checks);
    let load = |text| anyhow::Ok(Program::load(&ptx::parse(text)?, &memory, u64::MAX)?);
    let programs = [load(SHIPPED)?, load(PRODUCT)?];
    let kernel =
        programs.iter().find_map(|program| program.kernel(case.kernel)).context(case.kernel)?;

    let mut buffers = Vec::new();
    let mut expected = vec![1.0; case.output_len];
    for values in case.inputs.iter().chain([&expected]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let buffer =
            memory.allocate(MemoryKind::Device, bytes.len() as u64).context("out of memory")?;
        buffer.write(0, bytes);
        buffers.push(buffer);
    }
    let addresses: Vec<u64> = buffers.iter().map(|buffer| buffer.address()).collect();
    let mut params = vec![0; kernel.params_size()];
    for (param, value) in kernel.params().iter().zip((case.arguments)(&addresses)) {
        params[param.offset..][..param.size].copy_from_slice(&value.to_le_bytes()[..param.size]);
    }
    let mut launch = Launch::new(case.grid, case.block, params);
    launch.workers = workers;

    // Linux resets its record of the peak to what is in use now.
    let before = fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_memory());
    let (output, mut native, mut simulated) = (&buffers[case.inputs.len()], Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let start = Instant::now();
        (case.native)(&case.inputs, &mut expected);
        native.push(start.elapsed());

        output.fill(0, &[0; 4], case.output_len as u64);
        let start = Instant::now();
        let outcome = kernel.launch(&memory, &launch);
        simulated.push(start.elapsed());
        if let Some(finding) = outcome.finding {
            bail!(finding);
        }
    }
    let extra_bytes = peak_memory().zip(before).map(|(after, before)| after.saturating_sub(before));

    let mut found = vec![0; 4 * case.output_len];
    output.read(0, &mut found);
    ensure!(
        found == bytemuck::cast_slice::<f32, u8>(&expected),
        "`{}` gave a wrong result",
        case.kernel
    );
    let [native, simulated] =
        [native, simulated].map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    Ok(Timing { native, simulated, extra_bytes })
}

fn peak_memory() -> Option<usize> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim_end_matches("kB").trim().parse::<usize>().ok()? * 1024)
}
