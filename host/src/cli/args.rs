//! The options that several commands take.

use std::path::PathBuf;

use clap::Args;
use gpu::device::Choice;

/// What every command takes.
#[derive(Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// `auto` takes the simulator only where there is no GPU; `cuda` never does
    #[arg(long, global = true, value_name = "auto|cuda|sim", env = "GPU_BACKEND")]
    #[arg(default_value = "auto", value_parser = backend)]
    pub backend: Choice,
    /// The device's number
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub device: u32,
    /// Run this PTX in place of the built-in kernels
    #[arg(long, global = true, value_name = "FILE")]
    pub ptx: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Write a timeline that Perfetto opens
    #[arg(long, global = true, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}

/// The value of `--devices`.
#[derive(Debug, Clone)]
pub enum Devices {
    All,
    Listed(Vec<u32>),
}

impl std::str::FromStr for Devices {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "all" {
            return Ok(Self::All);
        }
        let listed: Result<Vec<u32>, _> = text.split(',').map(|it| it.trim().parse()).collect();
        let listed = listed.map_err(|_| "write `all`, or numbers such as 0,1")?;
        let repeats = (0..listed.len()).any(|index| listed[..index].contains(&listed[index]));
        if repeats { Err("a device is listed twice") } else { Ok(Self::Listed(listed)) }
    }
}

/// An empty variable counts as unset.
fn backend(text: &str) -> Result<Choice, String> {
    if text.is_empty() { Ok(Choice::Auto) } else { text.parse().map_err(|e| format!("{e}")) }
}

/// The word that stands for `value` on the command line.
pub fn word(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}
