//! Keeps a long run's spans few, by folding the later ones into one for each stage.

use std::time::Duration;

use crate::summary::{covered, total};
use crate::{Span, Stage, StageTotal};

/// The spans that always stay as they are. Folding starts at twice as many.
const KEPT: usize = 8192;

/// Each stage keeps its time and bytes, and the folded spans lie within the time of the old ones.
pub(crate) fn fold_if_many(spans: &mut Vec<Span>) {
    if spans.len() < 2 * KEPT {
        return;
    }
    let old = spans.split_off(KEPT);
    let first = old.iter().map(|span| span.start).min().unwrap_or_default();
    let busy = covered(&old, |span| span.stream.is_some());
    let mut busy_so_far = Duration::ZERO;
    for &stage in Stage::ALL {
        let streams = old.iter().filter(|span| span.stage == stage).map(|span| span.stream);
        let Some(stream) = streams.max() else { continue };
        let StageTotal { time, bytes, .. } = total(&old, stage);
        // The device's stages fill its busy time, and a wait counts only outside that.
        let offset = match (stage, stream) {
            (Stage::Wait, _) => busy,
            (_, None) => Duration::ZERO,
            (_, Some(_)) => {
                let offset = busy_so_far.min(busy.saturating_sub(time));
                busy_so_far += time;
                offset
            }
        };
        let start = first + offset;
        spans.push(Span { stage, label: "folded", stream, start, end: start + time, bytes });
    }
}
