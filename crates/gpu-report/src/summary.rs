//! Adds spans up into stages, counting no moment twice.

use std::time::Duration;

use crate::{Report, Span, Stage};

/// One row of the stage table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StageTotal {
    /// The stage.
    pub stage: Stage,
    /// How long any of its work was running.
    pub time: Duration,
    /// The bytes that it moved or allocated.
    pub bytes: usize,
}

/// The longest stage, and the best that a run without it could do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bottleneck {
    /// The stage.
    pub stage: StageTotal,
    /// The run cannot lose more than the stage's time, nor end before its next longest stage.
    pub best_total: Duration,
}

impl Report {
    /// The stages in order. A wait counts only while no stream runs timed work, whose own stage
    /// has that time already.
    pub fn stages(&self) -> Vec<StageTotal> {
        let total = |&stage: &Stage| total(&self.spans, stage);
        let shown = |it: &StageTotal| it.stage != Stage::RoundTrip || !it.time.is_zero();
        Stage::ALL.iter().map(total).filter(shown).collect()
    }

    /// The stage to improve first.
    pub fn bottleneck(&self) -> Bottleneck {
        let mut stages = self.stages();
        stages.sort_by_key(|it| std::cmp::Reverse(it.time));
        let best_total = self.total.saturating_sub(stages[0].time).max(stages[1].time);
        Bottleneck { stage: stages[0], best_total }
    }
}

/// One stage's row, for these spans.
pub(crate) fn total(spans: &[Span], stage: Stage) -> StageTotal {
    let (own, on_device) = (|it: &Span| it.stage == stage, |it: &Span| it.stream.is_some());
    let time = match stage {
        Stage::Wait => covered(spans, |it| own(it) || on_device(it)) - covered(spans, on_device),
        _ => covered(spans, own),
    };
    let bytes = spans.iter().filter(|span| own(span)).map(|span| span.bytes).sum();
    StageTotal { stage, time, bytes }
}

/// How long at least one of the chosen spans was running.
pub(crate) fn covered(spans: &[Span], chosen: impl Fn(&Span) -> bool) -> Duration {
    let mut spans: Vec<&Span> = spans.iter().filter(|span| chosen(span)).collect();
    spans.sort_by_key(|span| span.start);
    let (mut sum, mut reached) = (Duration::ZERO, Duration::ZERO);
    for span in spans {
        sum += span.end.saturating_sub(span.start.max(reached));
        reached = reached.max(span.end);
    }
    sum
}
