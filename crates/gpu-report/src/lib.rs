//! Where the time went: a stage table, a timeline, JSON, and a trace for Perfetto.
//! Users name this crate.
//!
//! ```
//! use gpu_report::{Recorder, Stage};
//!
//! let mut timer = Recorder::start();
//! let device = timer.host(Stage::StartUp, 0, || gpu::Device::open(0))?;
//! let (stream, mut buffer) = (device.stream()?, device.alloc::<u8>(1000)?);
//! timer.blocking(&stream, Stage::CopyIn, 1000, || stream.upload(&[7; 1000], &mut buffer))?;
//!
//! let report = timer.close(device, 1000)?;
//! assert_eq!(report.traffic.bytes_to_device, 1000);
//! println!("{report}");
//! # anyhow::Ok(())
//! ```
//!
//! # Invariants
//! - The host's wait counts only time in which no timed work ran, so nothing is counted twice.
//! - Memory stays flat however many spans there are, and each stage keeps its totals.

mod fold;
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

use gpu::Backend;
use gpu::device::Traffic;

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
    /// Everything that was timed. In a run of more than 16,384, those after the first 8,192 are
    /// folded into one for each stage, which keeps its time and bytes.
    pub spans: Vec<Span>,
}

impl Report {
    /// One report for several devices that ran side by side, from recorders that were
    /// [forked](Recorder::fork). Counts are added up, and streams are numbered on.
    ///
    /// # Panics
    /// If there are no reports.
    pub fn merge(reports: Vec<Self>) -> Self {
        let merged = reports.into_iter().reduce(|mut all, next| {
            let streams = all.spans.iter().filter_map(|span| span.stream).max();
            let renumber = |stream| stream + streams.map_or(0, |last| last + 1);
            let moved = |span: Span| Span { stream: span.stream.map(renumber), ..span };
            all.spans.extend(next.spans.into_iter().map(moved));
            if !all.device.split(", ").any(|name| name == next.device) {
                all.device = format!("{}, {}", all.device, next.device);
            }
            all.elements += next.elements;
            all.traffic += next.traffic;
            all.total = all.total.max(next.total);
            all
        });
        merged.expect("there is a report to merge")
    }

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
