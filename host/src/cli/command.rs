//! The command line.

use clap::{Parser, Subcommand};

use super::args::Options;

const EXAMPLES: &str = "\
Examples:
  host                                    the tour: vector add, image add and streams
  host add a.npy b.npy -o sum.npy         add two arrays or images
  host streams --values 1,2,3,4           two streams and an event
  host pipeline --mode naive              see what needless copies cost
  host bench --json                       measure this machine
  host doctor                             find out why the GPU is not used

Exit status: 0 right, 1 failed, 2 wrong usage.";

/// Runs Rust CUDA kernels on a GPU, or on a simulated device where there is none.
#[derive(Debug, Parser)]
#[command(name = "host", version, after_help = EXAMPLES)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Add two arrays or images
    Add(super::add::Args),
    /// Run A, then B on another stream after an event, beside an independent C
    Streams(super::streams::Args),
    /// Normalise an image, and count the pixels above a threshold
    Pipeline(super::pipeline::Args),
    /// Time the kernels, transfers and modes against measured ceilings
    Bench(super::bench::Args),
    /// Show the driver, the devices and the PTX, and the fix for whatever is wrong
    Doctor,
}
