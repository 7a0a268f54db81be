//! The run in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Report, ms};

impl Report {
    /// A trace with a track for the host and one for each stream.
    pub fn to_trace(&self) -> Value {
        let track = |stream: Option<usize>| stream.map_or(1, |stream| stream + 2);
        let naming = |kind: &str, stream, name: String| json!({ "ph": "M", "name": kind, "pid": 1, "tid": track(stream), "args": { "name": name } });
        let process = naming("process_name", None, format!("{} ({})", self.backend, self.device));
        let streams: BTreeSet<_> = self.spans.iter().map(|span| span.stream).collect();
        let tracks = streams.into_iter().map(|stream| {
            let name = stream.map_or("host".to_owned(), |stream| format!("stream {stream}"));
            naming("thread_name", stream, name)
        });
        let spans = self.spans.iter().map(|span| {
            json!({
                "ph": "X",
                "name": span.label,
                "cat": span.stage.name(),
                "pid": 1,
                "tid": track(span.stream),
                "ts": ms(span.start) * 1e3,
                "dur": ms(span.end - span.start) * 1e3,
                "args": { "bytes": span.bytes },
            })
        });
        let events: Vec<Value> = std::iter::once(process).chain(tracks).chain(spans).collect();
        json!({ "traceEvents": events, "displayTimeUnit": "ms" })
    }
}
