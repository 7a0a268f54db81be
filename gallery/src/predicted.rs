//! `--predicted`: the times that the GPU bundle predicted for a program, to show beside measured ones.

use std::path::Path;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use gpu::Device;

/// Each kernel's predicted time on one GPU.
pub struct Predicted {
    gpu: String,
    pub is_the_device: bool,
    kernels: Vec<(String, Duration)>,
}

impl Predicted {
    /// Takes the times for the device, or else for the file's first GPU.
    pub fn read(path: &Path, device: &Device) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
        let line = |line: &str| {
            let [gpu, kernel, seconds] = Vec::from_iter(line.split_whitespace())[..] else {
                return None;
            };
            Some((
                gpu.to_owned(),
                (kernel.to_owned(), Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?),
            ))
        };
        let lines = text.lines().map(line).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty());
        let lines =
            lines.with_context(|| format!("{path:?} should have lines of `GPU KERNEL SECONDS`"))?;
        let name = device.properties().name.to_lowercase().replace("rtx ", "rtx");
        // A T400 is no T4.
        let is_in_name =
            |gpu| name.split_once(gpu).is_some_and(|it| !it.1.starts_with(char::is_numeric));
        let own = lines.iter().find(|(gpu, _)| is_in_name(gpu));
        let (gpu, is_the_device) = (own.unwrap_or(&lines[0]).0.clone(), own.is_some());
        let kernels = lines.into_iter().filter(|it| it.0 == gpu).map(|it| it.1).collect();
        Ok(Self { gpu, is_the_device, kernels })
    }

    /// That of the work called `name`, among all that the program times. A kernel belongs to the work
    /// whose name it starts with, or else to the last.
    pub fn time(&self, name: &str, all: &[&str]) -> Duration {
        let owner =
            |kernel: &str| all.iter().find(|it| kernel.starts_with(*it)).or(all.last()).copied();
        self.kernels.iter().filter(|it| owner(&it.0) == Some(name)).map(|it| it.1).sum()
    }
}

impl fmt::Display for Predicted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = if self.is_the_device { "" } else { ", which is not this device" };
        write!(
            f,
            "The predicted times are of the kernels alone, at a GPU's sizes, on the {}{device}.",
            self.gpu
        )
    }
}
