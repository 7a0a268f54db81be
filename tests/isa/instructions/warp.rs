//! Shuffles, votes and the other instructions that combine threads' operands.

use super::harness::{Cases, Row};
use super::values::Ty::{Amount, I32, I64, Pred};

/// The rows of a thread's warp, and its lane.
fn warp(rows: &[Row], thread: usize) -> (&[Row], usize) {
    (&rows[thread / 32 * 32..][..32], thread % 32)
}

fn lanes_where(rows: &[Row], test: impl Fn(&Row) -> bool) -> u32 {
    rows.iter().enumerate().map(|(lane, row)| u32::from(test(row)) << lane).sum()
}

/// The lane that a shuffle reads, if it is in range.
fn source_lane(mode: &str, lane: usize, b: u64, c: u64) -> Option<usize> {
    let [lane, step, clamp, segment] = [lane as u64, b, c, c >> 8].map(|bits| bits as i32 & 31);
    let limit = lane & segment | clamp & !segment;
    let source = match mode {
        "up" => lane - step,
        "down" => lane + step,
        "bfly" => lane ^ step,
        _ => lane & segment | step & !segment,
    };
    (if mode == "up" { source >= limit } else { source <= limit }).then_some(source as usize)
}

pub fn shuffles(cases: &mut Cases) {
    for mode in ["up", "down", "bfly", "idx"] {
        // The settings of CUDA's `width`, then any at all.
        let of_width = |width: u64| Some((32 - width) << 8 | if mode == "up" { 0 } else { 31 });
        for fixed in [of_width(32), of_width(8), of_width(1), None] {
            let c = fixed.map_or("%c".into(), |c| c.to_string());
            let source = move |rows: &[Row], lane: usize| {
                source_lane(mode, lane, rows[lane][1], fixed.unwrap_or(rows[lane][2]))
            };
            let value = move |rows: &[Row], thread| {
                let (rows, lane) = warp(rows, thread);
                rows[source(rows, lane).unwrap_or(lane)][0]
            };
            let in_range = move |rows: &[Row], thread| {
                let (rows, lane) = warp(rows, thread);
                source(rows, lane).is_some()
            };
            let (name, operands) = (format!("shfl.sync.{mode}.b32"), [I32, Amount, I32]);
            cases.collective(format!("{name} %d, %a, %b, {c}, -1;"), I32, &operands, value);
            let code = format!("mov.b32 %d, %a; {name} %d|%p, %d, %b, {c}, -1;");
            cases.collective(code, I32, &operands, value);
            cases.collective(format!("{name} %w|%d, %a, %b, {c}, -1;"), Pred, &operands, in_range);
        }
    }
}

pub fn votes(cases: &mut Cases) {
    // The whole warp votes, or each half of it votes alone, or each pair of lanes does.
    for group in [32_u32, 16, 2] {
        let first = u32::MAX >> (32 - group);
        let members = move |lane: usize| first << (lane as u32 / group * group);
        let set_up = format!("and.b32 %w, %thread32, {}; shl.b32 %w, {first}, %w;", 32 - group);
        for (not, wanted) in [("", 1), ("!", 0)] {
            for (name, ty) in
                [("all.pred", Pred), ("any.pred", Pred), ("uni.pred", Pred), ("ballot.b32", I32)]
            {
                let code = format!("{set_up} vote.sync.{name} %d, {not}%a, %w;");
                cases.collective(code, ty, &[Pred], move |rows, thread| {
                    let (rows, lane) = warp(rows, thread);
                    let ayes = lanes_where(rows, |row| row[0] == wanted) & members(lane);
                    match name {
                        "all.pred" => (ayes == members(lane)).into(),
                        "any.pred" => (ayes != 0).into(),
                        "uni.pred" => (ayes == 0 || ayes == members(lane)).into(),
                        _ => ayes,
                    }
                });
            }
        }
        for ty in [I32, I64] {
            let bits = ty.bits();
            let matching = move |rows: &[Row], thread| {
                let (rows, lane) = warp(rows, thread);
                lanes_where(rows, |row| row[0] == rows[lane][0]) & members(lane)
            };
            let agreed = move |rows: &[Row], thread| matching(rows, thread) == members(thread % 32);
            let code = format!("{set_up} match.any.sync.b{bits} %d, %a, %w;");
            cases.collective(code, I32, &[ty], matching);
            let code = format!("{set_up} match.all.sync.b{bits} %w|%d, %a, %w;");
            cases.collective(code, Pred, &[ty], agreed);
            let code = format!("{set_up} match.all.sync.b{bits} %d, %a, %w;");
            cases.collective(code, I32, &[ty], move |rows, thread| {
                if agreed(rows, thread) { members(thread % 32) } else { 0 }
            });
        }
    }
    let count = |rows: &[Row]| rows.iter().map(|row| row[0]).sum::<u64>();
    cases.collective("bar.red.popc.u32 %d, 0, %a;", I32, &[Pred], move |rows, _| count(rows));
    let any = move |rows: &[Row], _| count(rows) > 0;
    cases.collective("bar.red.and.pred %d, 1, !%a;", Pred, &[Pred], move |rows, at| !any(rows, at));
    cases.collective("barrier.red.or.pred %d, 2, 64, %a;", Pred, &[Pred], any);
    cases.collective("mov.u32 %d, %laneid;", I32, &[], |_, thread| thread as u64 % 32);
    type Relation = fn(&usize, &usize) -> bool;
    let relations: [(&str, Relation); 5] = [
        ("eq", usize::eq),
        ("lt", usize::lt),
        ("le", usize::le),
        ("gt", usize::gt),
        ("ge", usize::ge),
    ];
    for (name, relation) in relations {
        cases.collective(format!("mov.u32 %d, %lanemask_{name};"), I32, &[], move |_, thread| {
            (0..32).map(|lane| u32::from(relation(&lane, &(thread % 32))) << lane).sum::<u32>()
        });
    }
}
