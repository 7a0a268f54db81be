//! The report's arithmetic, on spans with known times.

use std::time::Duration;

use gpu::Backend;
use gpu::device::Traffic;
use gpu_report::{Report, Span, Stage};

use crate::support::assert_has;

const MS: Duration = Duration::from_millis(1);

/// Two copies that overlap, a kernel, and a host that waits through all three and a little more.
fn report(backend: Backend) -> Report {
    let span = |stage: Stage, stream, start, end| Span {
        stage,
        label: stage.name(),
        stream,
        start: start * MS,
        end: end * MS,
        bytes: 1 << 20,
    };
    let spans = vec![
        span(Stage::Input, None, 0, 10),
        span(Stage::CopyIn, Some(0), 10, 50),
        span(Stage::CopyIn, Some(1), 30, 70),
        span(Stage::Kernel, Some(0), 50, 90),
        span(Stage::Wait, None, 10, 95),
    ];
    let (device, traffic) = ("a \"device\"".to_owned(), Traffic::default());
    Report { backend, device, elements: 1, traffic, total: 100 * MS, spans }
}

#[test]
fn no_moment_is_counted_twice() {
    let report = report(Backend::Cuda);
    let time = |stage| report.stages().iter().find(|it| it.stage == stage).map(|it| it.time);
    assert_eq!(time(Stage::CopyIn), Some(60 * MS));
    assert_eq!(time(Stage::Kernel), Some(40 * MS));
    assert_eq!(time(Stage::Wait), Some(5 * MS));
    assert_eq!(time(Stage::CopyOut), Some(Duration::ZERO));
    assert_eq!(report.to_json()["total_ms"], 100.0);
}

#[test]
fn the_table_names_the_dominant_stage_and_the_back_end() {
    let text = report(Backend::Cuda).to_string();
    assert_has(&text, &["copy in (60%)", "at most 2.50×", "the stages overlap"]);
    assert_has(&text, &["60.00 ms", "2 MiB"]);
    assert!(!text.contains("simulated"));
    assert_has(&report(Backend::Sim).to_string(), &["not a GPU's times"]);
}

#[test]
fn the_timeline_places_each_span_on_its_stream() {
    let first = format!("stream 0  {}{}", ">".repeat(32), "k".repeat(32));
    let second = format!("stream 1  {}{}{}", "·".repeat(16), ">".repeat(33), "·".repeat(15));
    assert_has(&report(Backend::Sim).timeline(), &[&first, &second, "80.00 ms across"]);
}
