//! Holds the model against measured times of a convolution's variants:
//! `cargo run -p predict --example convolution -- FILE.csv GPU[@MHZ]...`
//!
//! The file's first six columns are the parameters in `MACROS`, and it has a column `GPU_ms` for
//! each GPU. Profiles are kept in `target/tmp/convolution`, so delete that after a change to them.

#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::fs;
use std::path::Path;

use harness::Argument::Bytes;
use predict::Gpu;

const MACROS: [&str; 6] = ["BX", "BY", "TX", "TY", "READ_ONLY", "PADDING"];

fn profile(parameters: &[&str]) -> String {
    let path = Path::new("target/tmp/convolution").join(parameters.join("-"));
    fs::read_to_string(&path).unwrap_or_else(|_| {
        let flags = MACROS.iter().zip(parameters).map(|(name, value)| format!("-D{name}={value}"));
        let ptx = harness::compile("convolution.cu", &Vec::from_iter(flags));
        let [bx, by, tx, ty] = [0, 1, 2, 3].map(|at| parameters[at].parse::<u32>().unwrap());
        let shape = [[4096_u32.div_ceil(bx * tx), 4096_u32.div_ceil(by * ty), 1], [bx, by, 1]];
        let profile = harness::profile(
            &ptx,
            "convolution",
            shape,
            &[Bytes(4 << 24), Bytes(4 * 4110 * 4110)],
            ptx_vm::Sample::Blocks(32),
        );
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, &profile).unwrap();
        profile
    })
}

/// Spearman's, for values with no ties.
fn rank_correlation(pairs: &[[f64; 2]]) -> f64 {
    let rank =
        |of: &[f64; 2], side: usize| pairs.iter().filter(|it| it[side] < of[side]).count() as f64;
    let (squares, count) =
        (pairs.iter().map(|it| (rank(it, 0) - rank(it, 1)).powi(2)), pairs.len() as f64);
    1.0 - 6.0 * squares.sum::<f64>() / (count * (count * count - 1.0))
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let (file, gpus) = arguments.split_first().expect("usage: convolution FILE.csv GPU[@MHZ]...");
    let table = fs::read_to_string(file).unwrap();
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    for choice in gpus {
        let (name, clock) =
            choice.split_once('@').map_or((choice.as_str(), None), |it| (it.0, Some(it.1)));
        let mut gpu = Gpu::named(name).unwrap();
        gpu.megahertz = clock.map_or(gpu.megahertz, |clock| clock.parse().unwrap());
        let column = rows[0]
            .iter()
            .position(|it| *it == format!("{name}_ms"))
            .expect("a column for the GPU");
        let mut pairs = Vec::new();
        for row in &rows[1..] {
            let kernel = harness::predict(&profile(&row[..6]), gpu).kernels.remove(0);
            let pair @ [predicted, measured] = [1e3 * kernel.seconds, row[column].parse().unwrap()];
            let (variant, limit, spilled) =
                (row[..6].join(" "), kernel.limit(), kernel.spilled_bytes);
            eprintln!(
                "{choice} {variant}: {predicted:.2} ms for {measured:.2}, {limit:?}, {spilled} bytes spilled"
            );
            pairs.push(pair);
        }
        let mut errors = Vec::from_iter(
            pairs.iter().map(|[predicted, measured]| (predicted / measured - 1.0).abs()),
        );
        errors.sort_by(f64::total_cmp);
        let [median, most] = [errors.len() / 2, errors.len() * 9 / 10].map(|at| 100.0 * errors[at]);
        let factor = pairs.iter().map(|[a, b]| (a / b).max(b / a)).fold(1.0, f64::max);
        println!(
            "{choice}: {} variants, rank correlation {:.3}, median error {median:.1}%, nine in ten within {most:.0}%, the worst off by {factor:.2} times",
            pairs.len(),
            rank_correlation(&pairs)
        );
    }
}
