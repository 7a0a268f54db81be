//! The programs, one to a file.

mod add;
mod algorithms;
mod blur;
mod cg;
mod gemm;
mod gpt2;
mod heat;
mod histogram;
mod matmul;
mod monte_carlo;
mod nbody;
mod rows;
mod sort;
mod tensor_matmul;

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgAction::Set;

use crate::run::Run;

#[derive(clap::Subcommand)]
pub enum Program {
    /// Add two vectors
    Add,
    /// Follow a spinning disc of stars, and draw their trails
    Nbody {
        /// Draw the trails in this file, as a PNG
        #[arg(short, long)]
        output: Option<PathBuf>,
    },
    /// Blur an image file, in f32
    Blur {
        /// The image [default: a test card]
        image: Option<PathBuf>,
        /// Write the blurred image to this file
        #[arg(short, long)]
        output: Option<PathBuf>,
    },
    /// Count the bytes of some random data
    Histogram,
    /// Softmax and layer norm over the rows of a matrix
    #[command(alias = "layer-norm")]
    Softmax,
    /// Price an option from random paths
    MonteCarlo,
    /// Sum, select, count and sort numbers, with no kernel of its own
    Sort,
    /// Map, gather, reduce by key and along an axis, and find the largest, with no kernel of its own
    Algorithms,
    /// Multiply two matrices: in tiles, and then on tensor cores
    Matmul {
        /// The rows of the first, its columns, and the columns of the second
        #[arg(long, action = Set, num_args = 3, value_names = ["M", "K", "N"], value_parser = clap::value_parser!(u16).range(1..=8192))]
        size: Option<Vec<u16>>,
    },
    /// Multiply a batch of matrices, with a patch of a product in each thread's registers
    Gemm {
        /// The products, the rows of each first matrix, its columns, and the columns of each second
        #[arg(long, action = Set, num_args = 4, value_names = ["BATCH", "M", "K", "N"], value_parser = clap::value_parser!(u16).range(..=8192))]
        size: Option<Vec<u16>>,
    },
    /// Let heat spread through a 3D grid
    Heat,
    /// Solve a sparse system by conjugate gradients, in a graph
    Cg,
    /// Run GPT-2 from its published files, and generate tokens
    Gpt2(gpt2::Args),
}

impl Program {
    /// Runs and checks the program, and says what it found.
    pub fn run(&self, run: &Run) -> Result<String> {
        match self {
            Self::Add => add::run(run),
            Self::Nbody { output } => nbody::run(run, output.as_deref()),
            Self::Blur { image, output } => blur::run(run, image.as_deref(), output.as_deref()),
            Self::Histogram => histogram::run(run),
            Self::Softmax => rows::run(run),
            Self::MonteCarlo => monte_carlo::run(run),
            Self::Sort => sort::run(run),
            Self::Algorithms => algorithms::run(run),
            Self::Heat => heat::run(run),
            Self::Cg => cg::run(run),
            Self::Gpt2(args) => gpt2::run(run, args),
            Self::Gemm { size } => gemm::run(
                run,
                match size.as_deref() {
                    Some(&[batch, m, k, n]) => [batch, m, k, n].map(usize::from),
                    _ => run.size([3, 67, 45, 130], [4, 2048, 2048, 2048]),
                },
            ),
            Self::Matmul { size } => {
                let size = match size.as_deref() {
                    Some(&[m, k, n]) => [m, k, n].map(usize::from),
                    _ => run.size([131, 77, 150], [4096; 3]),
                };
                Ok(format!("{}\n{}", matmul::run(run, size)?, tensor_matmul::run(run, size)?))
            }
        }
    }
}
