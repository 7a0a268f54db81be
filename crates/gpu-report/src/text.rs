//! The report for a terminal.

use std::fmt;
use std::time::Duration;

use gpu::Backend;
use gpu::device::Bytes;

use crate::{Bottleneck, Report, Stage, StageTotal};

const BAR_WIDTH: usize = 16;
const TIMELINE_WIDTH: usize = 64;

/// A time that prints in a fitting unit.
#[derive(Debug, Clone, Copy)]
pub struct Time(pub Duration);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0.as_secs_f64() {
            s if s >= 10.0 => format!("{s:.1} s"),
            s if s >= 1e-3 => format!("{:.2} ms", s * 1e3),
            s => format!("{:.2} µs", s * 1e6),
        })
    }
}

/// Bytes in a time, which print as GB/s.
#[derive(Debug, Clone, Copy)]
pub struct Rate(pub usize, pub Duration);

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 == 0 || self.1.is_zero() {
            true => f.pad(""),
            false => f.pad(&format!("{:.2} GB/s", self.0 as f64 / self.1.as_secs_f64() / 1e9)),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let caveat = match self.backend {
            Backend::Cuda => "",
            Backend::Sim => ", simulated on the CPU. These are not a GPU's times.",
        };
        writeln!(f, "Back end: {} ({}){caveat}\n", self.backend, self.device)?;
        let stages = self.stages();
        let (time, bytes, rate, bar) = ("time", "bytes", "rate", "");
        writeln!(f, "stage         {bar:BAR_WIDTH$} {time:>10} {bytes:>11} {rate:>13}  includes")?;
        stages.iter().try_for_each(|stage| self.write_row(f, stage))?;

        let overlap = stages.iter().map(|it| it.time).sum::<Duration>() > self.total;
        let note = if overlap { "wall clock; the stages overlap" } else { "wall clock" };
        writeln!(f, "total         {bar:BAR_WIDTH$} {:>10} {bar:25}  {note}\n", Time(self.total))?;
        writeln!(
            f,
            "Traffic: {} to the device, {} back. Launches: {}.",
            Bytes(self.traffic.bytes_to_device),
            Bytes(self.traffic.bytes_to_host),
            self.traffic.launches
        )?;
        let Bottleneck { stage, best_total } = self.bottleneck();
        writeln!(
            f,
            "Dominant stage: {} ({:.0}%). Removing it could make the run at most {:.2}× as fast.",
            stage.stage.name(),
            100.0 * stage.time.div_duration_f64(self.total),
            self.total.div_duration_f64(best_total)
        )
    }
}

impl Report {
    fn write_row(&self, f: &mut fmt::Formatter<'_>, total: &StageTotal) -> fmt::Result {
        const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
        let StageTotal { stage, time, bytes } = *total;
        let eighths =
            (time.div_duration_f64(self.total).min(1.0) * (8 * BAR_WIDTH) as f64) as usize;
        let bar = "█".repeat(eighths / 8) + PARTS[eighths % 8];
        let size = if bytes == 0 { String::new() } else { Bytes(bytes as u64).to_string() };
        let (name, rate, includes) = (stage.name(), Rate(bytes, time), stage.includes());
        writeln!(
            f,
            "{name:13} {bar:BAR_WIDTH$} {:>10} {size:>11} {rate:>13}  {includes}",
            Time(time)
        )
    }

    /// A line for each stream, showing when it ran what. Empty unless several streams ran.
    pub fn timeline(&self) -> String {
        let spans = || self.spans.iter().filter_map(|span| Some((span.stream?, span)));
        let streams = spans().map(|(stream, _)| stream + 1).max().unwrap_or(0);
        if streams < 2 {
            return String::new();
        }
        let first = spans().map(|(_, span)| span.start).min().unwrap_or_default();
        let length = spans().map(|(_, span)| span.end).max().unwrap_or_default() - first;
        let column = |time: Duration| {
            let place = (time - first).div_duration_f64(length) * TIMELINE_WIDTH as f64;
            (place as usize).min(TIMELINE_WIDTH - 1)
        };
        let mut lines = vec![['·'; TIMELINE_WIDTH]; streams];
        let mut legend = Vec::new();
        // Kernels are drawn last, so that a short one is not hidden by a copy.
        let mut ordered: Vec<_> = spans().collect();
        ordered.sort_by_key(|(_, span)| span.stage == Stage::Kernel);
        for (stream, span) in ordered {
            let letter = match span.stage {
                Stage::CopyIn => '>',
                Stage::CopyOut => '<',
                _ => span.label.chars().next().unwrap_or('#'),
            };
            lines[stream][column(span.start)..=column(span.end)].fill(letter);
            let is_lettered = span.label.starts_with(&format!("{letter}:"));
            let entry = if is_lettered {
                span.label.to_owned()
            } else {
                format!("{letter} {}", span.label)
            };
            if !legend.contains(&entry) {
                legend.push(entry);
            }
        }
        let lines = lines.iter().enumerate().map(|(stream, line)| {
            format!("stream {stream}  {}\n", line.iter().collect::<String>())
        });
        format!("{}{} across:  {}\n", lines.collect::<String>(), Time(length), legend.join("   "))
    }
}
