//! A prediction as text, as JSON and as a page.

mod html;

use std::fmt::{self, Display};

use serde_json::{Value, json};

use crate::advice::Advice;
use crate::limit::Limit;
use crate::prediction::{Kernel, Prediction};
use crate::profile::Line;

/// How far the model was from other people's measurements. `docs/prediction.md` has the method.
const ERROR: &str = "The model's median error on 96 measured convolutions was 6 to 8%, given the clock, and its worst a factor of 1.9.";

impl Prediction {
    fn heading(&self) -> String {
        let (name, clock) = (self.gpu.name, self.gpu.megahertz);
        format!("Predicted for the {name} at {clock} MHz: {} in kernels.", time(self.seconds()))
    }

    /// One object, whose `kernels` each have a `name`, `predicted_seconds` and a `limit`.
    pub fn to_json(&self) -> String {
        let line = |line: &Line| json!({"file": line.file, "line": line.number});
        let advice = |it: &Advice| {
            json!({
                "problem": it.problem, "detail": it.detail, "fix": it.fix,
                "lines": Value::from_iter(it.lines.iter().map(line)), "predicted_seconds_saved": it.saves,
            })
        };
        let kernel = |it: &Kernel| {
            let busiest = it.busiest_lines().into_iter();
            json!({
                "name": it.name, "rust_name": it.rust_name, "launches": it.launches, "sampled": it.is_sampled,
                "debug_checks": it.has_debug_checks, "follows_void": it.follows_void,
                "predicted_seconds": it.seconds, "limit": it.limit().names().0,
                "limits": Value::from_iter(Limit::ALL.map(|limit| (limit.names().0, it.demand[limit]))),
                "lines": Value::from_iter(busiest.map(|(at, share)| json!({"file": at.file, "line": at.number, "share": share}))),
                "registers": it.registers, "occupancy": it.occupancy, "spilled_bytes": it.spilled_bytes,
                "advice": Value::from_iter(it.advice.iter().map(advice)), "not_checked_on": it.unchecked,
            })
        };
        let kernels = Value::from_iter(self.kernels.iter().map(kernel));
        let all = json!({"gpu": self.gpu.name, "megahertz": self.gpu.megahertz, "model_error": ERROR, "kernels": kernels});
        format!("{all:#}")
    }
}

impl Kernel {
    fn summary(&self) -> String {
        let (launches, plural) = (self.launches, if self.launches == 1 { "" } else { "es" });
        let sampled = if self.is_sampled { ", sampled" } else { "" };
        format!("predicted {} in {launches} launch{plural}{sampled}", time(self.seconds))
    }

    fn resources(&self) -> String {
        let spills = match self.spilled_bytes {
            0 => "no spills".into(),
            bytes => format!("{bytes} bytes spilled"),
        };
        format!("{} registers, {:.0}% occupancy, {spills}", self.registers, 100.0 * self.occupancy)
    }

    fn binding(&self) -> String {
        let limit = self.limit();
        format!(
            "limited by {}, which alone would take {}",
            limit.names().1,
            time(self.demand[limit])
        )
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let all = Vec::from_iter(self.unchecked.iter().copied()).join("; ");
        let unchecked = (!all.is_empty()).then(|| format!("the model was not checked on {all}"));
        let checks = "it has debug checks, which `--release` and `cargo xtask profile` leave out";
        let void = "it ran on void results, which matters if its work depends on its data";
        let facts = [(self.has_debug_checks, checks), (self.follows_void, void)].into_iter();
        facts.filter(|it| it.0).map(|it| it.1.to_owned()).chain(unchecked)
    }

    fn help(&self, advice: &Advice) -> String {
        format!(
            "{} (predicted: {:.1} times as fast)",
            advice.fix,
            self.seconds / (self.seconds - advice.saves)
        )
    }
}

impl Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kernels.is_empty() {
            return writeln!(f, "The program launched no kernel.");
        }
        writeln!(f, "{}\n{ERROR}", self.heading())?;
        for kernel in &self.kernels {
            writeln!(f, "\n{}: {}", kernel.rust_name, kernel.summary())?;
            writeln!(f, "  {}\n  {}", kernel.resources(), kernel.binding())?;
            for (line, share) in kernel.busiest_lines() {
                writeln!(f, "    {:3.0}% at {line}", 100.0 * share)?;
            }
            for advice in &kernel.advice {
                writeln!(f, "  {}: {}", advice.problem, advice.detail)?;
                advice.lines.iter().try_for_each(|line| writeln!(f, "    --> {line}"))?;
                writeln!(f, "    help: {}", kernel.help(advice))?;
            }
            kernel.notes().try_for_each(|note| writeln!(f, "  note: {note}"))?;
        }
        Ok(())
    }
}

/// To three figures, which is more than the model knows.
fn time(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..0.9995e-3 => (1e6 * seconds, "µs"),
        ..0.9995 => (1e3 * seconds, "ms"),
        _ => (seconds, "s"),
    };
    format!("{value:.*} {unit}", usize::from(value < 9.995) + usize::from(value < 99.95))
}
