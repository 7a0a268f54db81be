//! The run in the Trace Event format, which Perfetto and `chrome://tracing` open.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{Report, ms};

impl Report {
    /// A trace with a track for the host and one for each stream.
    pub fn to_trace_text(&self) -> String {
        let events: Vec<String> = self.trace_events().map(|event| event.to_string()).collect();
        format!(r#"{{"displayTimeUnit":"ms","traceEvents":[{}]}}"#, events.join(","))
    }

    fn trace_events(&self) -> impl Iterator<Item = Value> {
        let track = |stream: Option<usize>| stream.map_or(1, |stream| stream + 2);
        let naming = move |kind: &str, stream, name: String| json!({ "ph": "M", "name": kind, "pid": 1, "tid": track(stream), "args": { "name": name } });
        let process = naming("process_name", None, format!("{} ({})", self.backend, self.device));
        let streams: BTreeSet<_> = self.spans.iter().map(|span| span.stream).collect();
        let tracks = streams.into_iter().map(move |stream| {
            let name = stream.map_or("host".to_owned(), |stream| format!("stream {stream}"));
            naming("thread_name", stream, name)
        });
        let spans = self.spans.iter().map(move |span| {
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
        std::iter::once(process).chain(tracks).chain(spans)
    }
}
