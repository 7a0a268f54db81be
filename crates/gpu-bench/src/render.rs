//! The results as a table and as JSON.

use std::fmt;

use gpu::Backend;
use gpu::device::Bytes;
use gpu_report::{Rate, Time, ms};
use serde_json::{Value, json};

use crate::ceilings::CPU_ADD;
use crate::measurement::{MEDIAN, Measurement, Verdict};
use crate::{Results, TUNED_ADD, Target};

impl Results {
    /// The keys that `host bench --json` adds.
    pub fn to_json(&self) -> Value {
        let object = |it: &Measurement| {
            json!({
                "name": it.name,
                "kind": it.kind.name(),
                "array_bytes": it.array_bytes,
                "bytes_moved": it.bytes_moved,
                "median_ms": ms(it.median),
                "min_ms": ms(it.min),
                "max_ms": ms(it.max),
                "share_of_ceiling": self.share_of_ceiling(it),
            })
        };
        let targets = self.targets().into_iter().map(|it| {
            json!({
                "name": it.name,
                "ratio": it.ratio,
                "range": it.range,
                "goal": it.goal,
                "verdict": it.verdict.map(Verdict::name),
                "met": it.verdict.filter(|&it| it != Verdict::TooClose).map(|it| it == Verdict::Met),
            })
        });
        json!({
            "measurements": self.measurements.iter().map(object).collect::<Vec<_>>(),
            "peers": self.peers.iter().map(object).collect::<Vec<_>>(),
            "targets": targets.collect::<Vec<_>>(),
            "left_out": self.left_out,
        })
    }

    fn write_targets(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.target_size();
        let title = format!("Speed ratios at {} an array", Bytes(size as u64));
        write!(f, "{title:44} ratio {:>16}  target", "spread")?;
        for Target { name, ratio, range, goal, verdict, .. } in self.targets() {
            let verdict = match (ratio, verdict) {
                (None, _) => "needs --peers",
                (_, Some(Verdict::Met)) => "met",
                (_, Some(Verdict::Missed)) => "MISSED",
                (_, Some(Verdict::TooClose)) => "too close to call",
                _ if self.backend == Backend::Sim => "not judged: this is the simulator",
                _ => "not judged: the target is for 256 MiB",
            };
            let ratio = ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.3}"));
            let range = range.map(|[least, most]| format!("{least:.3} to {most:.3}"));
            let range = range.unwrap_or_default();
            write!(f, "\n  {name:41} {ratio:>6} {range:>16} {goal:>7.3}  {verdict}")?;
        }
        match (self.backend, self.find(TUNED_ADD, size), self.find(CPU_ADD, size)) {
            (Backend::Sim, Some(simulated), Some(native)) => {
                let ratio = MEDIAN(simulated) / MEDIAN(native);
                write!(f, "\n\nThe simulated tuned add takes {ratio:.2}× the time of one CPU core.")
            }
            _ => Ok(()),
        }
    }

    fn write_row(&self, f: &mut fmt::Formatter<'_>, name: &str, it: &Measurement) -> fmt::Result {
        let share = self.share_of_ceiling(it).map(|share| format!("{:.0}%", 100.0 * share));
        let row = format!(
            "{name:30} {:>10} {:>10} {:>10} {:>13} {:>10}",
            Time(it.median),
            Time(it.min),
            Time(it.max),
            Rate(it.bytes_moved, it.median),
            share.unwrap_or_default()
        );
        writeln!(f, "{}", row.trim_end())
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sizes: Vec<usize> = self.measurements.iter().map(|it| it.array_bytes).collect();
        sizes.sort_unstable();
        sizes.dedup();
        for size in sizes {
            let title = format!("{} an array ({})", Bytes(size as u64), self.backend);
            let (median, min, max, rate) = ("median", "min", "max", "rate");
            writeln!(f, "{title:30} {median:>10} {min:>10} {max:>10} {rate:>13} of ceiling")?;
            for (prefix, cases) in [("", &self.measurements), ("peer: ", &self.peers)] {
                for case in cases.iter().filter(|it| it.array_bytes == size) {
                    self.write_row(f, &format!("  {prefix}{}", case.name), case)?;
                }
            }
            writeln!(f)?;
        }
        self.write_targets(f)?;
        self.left_out.iter().try_for_each(|what| write!(f, "\nLeft out: {what}."))
    }
}
