//! The time that `cargo build` takes after a one-line edit of a kernel crate, as ratios in one run.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use fs_err as fs;

use super::user::{self, User};
use crate::setup;

/// The release to compare with.
const RELEASE: &str = "6e1c8dc";
const TARGET: f64 = 0.5;
/// How much longer each instance or line may take in a crate that has four times as many.
const GROWTH: f64 = 1.5;

/// With the gallery's kernels, these make 35 kernels and instances.
const INSTANCES: &str = "use gpu_algorithm_kernels::*;
pub fn odd(x: u32) -> bool { x & 1 == 1 }
pub fn key(x: f64) -> u32 { x as u32 }
gpu_kernel::instances! {
    gpu_algorithm_kernels::sort::<f32>(); gpu_algorithm_kernels::sort::<u64>();
    sort_pairs::<u32, u32>(); sort_by_key(key); select(odd);
    reduce(u32::wrapping_add); reduce(f64::max); reduce(f32::max); reduce(u32::min);
    scan(u32::wrapping_add); scan(f64::max); zip(u32::wrapping_add); zip(f64::max);
    map(f32::sqrt); map(f32::abs); map(i32::abs); map(f64::abs);
}";

pub fn compare(away: &Path) -> Result<()> {
    setup::compiler()?;
    let (old, new) = (project(RELEASE, away)?, project("HEAD", away)?);
    let mixed = format!("{}\n{INSTANCES}", old.read("kernels-gpu/src/lib.rs")?);
    let (before, now) = (rebuild(&old, &mixed, 5)?, rebuild(&new, &mixed, 5)?);
    let ratio = now / before;
    let mut report = format!(
        "35 kernels and instances: {now:.2} s, and {before:.2} s at {RELEASE}: {ratio:.2}\n"
    );
    let mut holds = ratio <= TARGET;
    let kinds = [("instances", 2000, instances as fn(usize) -> String), ("lines", 4000, lines)];
    for (what, most, source) in kinds {
        let (few, many) = (rebuild(&new, &source(most / 4), 1)?, rebuild(&new, &source(most), 1)?);
        let growth = many / few / 4.0;
        report += &format!(
            "{most} {what}: {many:.1} s, and {few:.1} s for a quarter: {growth:.2} times as long for each\n"
        );
        holds &= growth <= GROWTH;
    }
    println!("\n{report}");
    ensure!(
        holds,
        "the targets are {TARGET:.2} of the time, and {GROWTH:.2} times as long for each"
    );
    Ok(())
}

/// A new project of this commit's, with the kernels of the release's gallery.
fn project(commit: &str, away: &Path) -> Result<User> {
    let at = |name: &str| {
        let dir = away.join(commit).join(name);
        User { target_dir: dir.join("target"), dir, plain_rust: false }
    };
    let (template, project) = (at("template"), at("project"));
    user::check_out(commit, &template.dir)?;
    template.run("cargo xtask new ../project", "")?;
    for file in fs::read_dir(away.join(RELEASE).join("template/gallery/kernels/src"))? {
        let file = file?;
        project.write(
            &format!("kernels-gpu/src/{}", file.file_name().display()),
            &fs::read_to_string(file.path())?,
        )?;
    }
    for name in ["cuda_maths", "gpu-algorithm-kernels", "plain-data"] {
        project.run(&format!("cargo add --offline -p kernels-gpu --path crates/{name}"), "")?;
    }
    let ptx = r#"include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"))"#;
    project
        .write("src/main.rs", &format!("fn main() {{ assert!({ptx}.contains(\".entry\")) }}"))?;
    Ok(project)
}

/// The median of the seconds that some edits take to build, after a first build.
fn rebuild(project: &User, source: &str, edits: usize) -> Result<f64> {
    let mut seconds = Vec::new();
    for edit in 0..=edits {
        let edited = format!(
            "pub fn edited(y: gpu_kernel::Out<u32>) {{ if let Some((_, y)) = y.mine() {{ *y = {edit} }} }}"
        );
        project.write(
            "kernels-gpu/src/lib.rs",
            &format!("{source}\n#[gpu_kernel::kernel] {edited}"),
        )?;
        let start = Instant::now();
        project.run("cargo build", "")?;
        seconds.extend((edit > 0).then(|| start.elapsed().as_secs_f64()));
    }
    seconds.sort_by(f64::total_cmp);
    Ok(seconds[edits / 2])
}

/// Instances of a kernel that has a loop and a block's call.
fn instances(count: usize) -> String {
    let list: String = (0..count).map(|n| format!("sums::<{n}>(_, _, _);\n")).collect();
    format!(
        "#![no_std] use gpu_kernel::*;
        #[kernel] pub fn sums<const N: u32>(x: &[u32], n: usize, y: Out<u32>, block: Block<32>) {{
            let sum = block.reduce((0..n).map(|i| x[i + index()] ^ N).sum(), u32::wrapping_add);
            if let Some((_, y)) = y.mine() {{ *y = sum }}
        }}
        instances! {{ {list} }}"
    )
}

/// One kernel with this many lines of arithmetic, indexing, branches and loops.
fn lines(count: usize) -> String {
    let line = |n: usize| match n % 20 {
        0 => format!("for k in 0..n {{ sum = sum.rotate_left(1) ^ x[k + {n}] }}\n"),
        1..4 => format!("if sum % 7 == {} {{ sum ^= x[i + {n}] }}\n", n % 7),
        4..10 => format!("sum = sum.wrapping_add(x[i + {n}]);\n"),
        _ => format!("sum = sum.wrapping_mul({}) ^ (sum >> {});\n", 2 * n + 1, n % 31 + 1),
    };
    format!(
        "#![no_std] use gpu_kernel::*;
        #[kernel] pub fn long(x: &[u32], n: usize, y: Out<u32>, block: Block<64>) {{
            let (i, mut sum) = (index(), 0_u32);
            {}
            sum = block.reduce(sum, u32::wrapping_add);
            if let Some((_, y)) = y.mine() {{ *y = sum }}
        }}",
        (0..count).map(line).collect::<String>()
    )
}
