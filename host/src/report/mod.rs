//! Where the time went: a stage table, a timeline, JSON, and a trace for Perfetto.

mod recorder;
mod stage;
mod summary;
mod text;
mod trace;

use std::time::Duration;

use serde_json::{Value, json};

pub use recorder::Recorder;
pub use stage::{Span, Stage};
pub use summary::{Bottleneck, StageTotal};
pub use text::{Rate, Time};

use crate::gpu::{Backend, Traffic};

/// A finished run.
#[derive(Debug, Clone)]
pub struct Report {
    /// The back end that ran it.
    pub backend: Backend,
    /// The device's name.
    pub device: String,
    /// The elements that were processed.
    pub elements: usize,
    /// Copies, launches and allocations, counted from the calls.
    pub traffic: Traffic,
    /// The wall-clock time, which is not a sum of stages.
    pub total: Duration,
    /// Everything that was timed.
    pub spans: Vec<Span>,
}

impl Report {
    /// The object that `--json` prints, before a command adds its own keys.
    pub fn to_json(&self) -> Value {
        let stages = self.stages().into_iter().map(|total| {
            json!({
                "name": total.stage.name(),
                "ms": ms(total.time),
                "bytes": total.bytes,
                "includes": total.stage.includes(),
            })
        });
        json!({
            "backend": self.backend.to_string(),
            "device": self.device,
            "elements": self.elements,
            "bytes_to_device": self.traffic.bytes_to_device,
            "bytes_to_host": self.traffic.bytes_to_host,
            "launches": self.traffic.launches,
            "allocations": self.traffic.allocations,
            "total_ms": ms(self.total),
            "stages": stages.collect::<Vec<_>>(),
        })
    }
}

/// A time in milliseconds, as JSON has it.
pub fn ms(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
