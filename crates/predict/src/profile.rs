//! Reads the file that `CUDA_SIM_PROFILE` names.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

/// The simulator's counts of a program's launches.
#[derive(Debug, Default, Deserialize)]
pub struct Profile {
    pub(crate) kernels: Vec<Kernel>,
    #[serde(default)]
    pub(crate) modules: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Kernel {
    pub name: String,
    #[serde(default)]
    pub shapes: Vec<Shape>,
}

impl Kernel {
    /// The name in the PTX of the form that these launches ran.
    pub fn entry(&self, shape: &Shape) -> String {
        format!("{}{}", self.name, if shape.is_compact { "$compact" } else { "" })
    }
}

/// All of a kernel's launches that have about the same shape.
#[derive(Debug, Deserialize)]
pub(crate) struct Shape {
    pub module: usize,
    #[serde(default)]
    pub is_compact: bool,
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub launches: u64,
    /// In all of them.
    pub blocks: u64,
    pub counted_blocks: u64,
    /// The work of the longest block, as a multiple of the mean.
    pub skew: f64,
    pub follows_void: bool,
    pub instructions: Vec<Counts>,
}

/// What a PTX instruction did.
#[derive(Debug, Deserialize)]
pub(crate) struct Counts {
    /// It tells apart the instructions of one line.
    pub number: u32,
    pub ptx_line: u32,
    file: Option<String>,
    line: u32,
    is_users: bool,
    pub warps: f64,
    pub threads: f64,
    pub longest: f64,
    pub global: Option<Traffic>,
    pub shared: Option<Traffic>,
    pub constant: Option<Traffic>,
    /// Only the requests whose threads have different addresses.
    pub local: Option<Traffic>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Traffic {
    pub access: Access,
    pub bytes: f64,
    pub requests: f64,
    pub wavefronts: f64,
    pub least_wavefronts: f64,
    pub sectors: f64,
    pub least_sectors: f64,
    pub collisions: f64,
    pub allocation: u64,
    pub allocation_bytes: f64,
    pub first: f64,
    pub in_block: Vec<f64>,
    pub between_blocks: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Access {
    #[default]
    Load,
    Store,
    Atomic,
}

/// A line of source. With no file it is a line of the PTX.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// As the compiler gave it.
    pub file: Option<String>,
    /// Counted from 1.
    pub number: u32,
}

impl Profile {
    /// Reads a profile's JSON.
    pub fn parse(json: &[u8]) -> Result<Profile> {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        ensure!(
            !json.trim_ascii().is_empty(),
            "it is empty: the simulator writes it as the program ends, unless that is killed"
        );
        let profile: Profile = match serde_json::from_slice(json) {
            Err(error) if error.is_eof() => bail!("it is cut short: profile the program again"),
            parsed => parsed.context("it is not a profile from CUDA_SIM_PROFILE")?,
        };
        for Kernel { name, shapes } in &profile.kernels {
            ensure!(
                !shapes.is_empty(),
                "an older simulator wrote it, with counts for `{name}` but not its PTX: profile the program again"
            );
            let is_possible = |it: &Shape| {
                let threads = it.block.iter().fold(1_u32, |all, &side| all.saturating_mul(side));
                let sizes = (1..=1024).contains(&threads) && it.dynamic_shared <= 1 << 20;
                sizes && (1..=it.blocks).contains(&it.launches) && it.module < profile.modules.len()
            };
            ensure!(
                shapes.iter().all(is_possible),
                "it has a launch of `{name}` that no device allows"
            );
        }
        Ok(profile)
    }

    /// Adds another process's launches.
    pub fn extend(&mut self, other: Profile) {
        let mut place = |ptx: String| {
            self.modules.iter().position(|it| *it == ptx).unwrap_or_else(|| {
                self.modules.push(ptx);
                self.modules.len() - 1
            })
        };
        let places = Vec::from_iter(other.modules.into_iter().map(&mut place));
        for mut kernel in other.kernels {
            kernel.shapes.iter_mut().for_each(|shape| shape.module = places[shape.module]);
            match self.kernels.iter_mut().find(|it| it.name == kernel.name) {
                Some(known) => known.shapes.extend(kernel.shapes),
                None => self.kernels.push(kernel),
            }
        }
    }

    /// The oldest compute capability that can run all of its PTX, such as 75.
    pub fn least_arch(&self) -> u32 {
        let target = |ptx: &String| {
            let target = ptx.lines().find_map(|line| line.trim().strip_prefix(".target"))?;
            target.split(|c: char| !c.is_ascii_digit()).find_map(|number| number.parse().ok())
        };
        self.modules.iter().filter_map(target).max().unwrap_or(0)
    }
}

impl Shape {
    /// In one launch.
    pub fn blocks(&self) -> f64 {
        self.blocks as f64 / self.launches as f64
    }

    /// In one block.
    pub fn warps(&self) -> u32 {
        self.block.iter().product::<u32>().div_ceil(32)
    }
}

impl Traffic {
    /// The sectors that their block had not touched before.
    pub fn new_to_block(&self) -> f64 {
        self.first + self.between_blocks.iter().sum::<f64>()
    }
}

impl Counts {
    pub fn line(&self) -> Line {
        let number = if self.file.is_some() { self.line } else { self.ptx_line };
        Line { file: self.file.clone(), number }
    }

    /// Whether the user can change its line. The builder puts its libraries under these two names.
    pub fn is_users(&self) -> bool {
        let is_library = |file: &String| file.starts_with("/crates/") || file.starts_with("/rust/");
        self.file.as_ref().is_none_or(|file| self.is_users && !is_library(file))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.number),
            None => write!(f, "PTX line {}", self.number),
        }
    }
}
