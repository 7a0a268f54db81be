//! A profile as JSON, in the format that the manual's `prediction.md` gives. A crate for this
//! would lengthen every project's first build.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Counts, Launches, Place, Recorded, Shape, Traffic};
use crate::Access;

/// The counts that are given for a kernel, and for each of its lines.
const TOTALS: [&str; 8] = [
    "warp_instructions",
    "thread_instructions",
    "global_load_requests",
    "global_load_sectors",
    "global_store_requests",
    "global_store_sectors",
    "shared_requests",
    "shared_wavefronts",
];

type Totals = [u64; TOTALS.len()];

pub(super) fn profile(recorded: &Recorded) -> String {
    format!(
        "{{\"kernels\": {}, \"modules\": {}}}\n",
        list(recorded.kernels.iter().map(|(name, shapes)| kernel(name, shapes))),
        list(recorded.modules.iter().map(|text| quoted(text)))
    )
}

fn kernel(name: &str, shapes: &BTreeMap<Shape, Launches>) -> String {
    let instructions = || shapes.values().flat_map(|launches| &launches.instructions);
    let has_source = instructions().any(|(place, _)| place.source.is_some());
    let (mut all, mut lines) = (Totals::default(), BTreeMap::<_, Totals>::new());
    for (place, counts) in instructions() {
        let line = match &place.source {
            Some((file, line)) => (Some(file), *line),
            None => (None, if has_source { 0 } else { place.ptx_line }),
        };
        add(&mut all, counts);
        add(lines.entry(line).or_default(), counts);
    }
    let line = |((file, line), sums)| format!("{{{}, {}}}", source(file, line), totals(sums));
    format!(
        "{{\"name\": {}, \"launches\": {}, {}, \"lines\": {}, \"shapes\": {}}}",
        quoted(name),
        shapes.values().map(|launches| launches.count).sum::<u64>(),
        totals(all),
        list(lines.into_iter().map(line)),
        list(shapes.iter().map(shape))
    )
}

fn add(totals: &mut Totals, counts: &Counts) {
    let global = |access| counts.global.as_ref().filter(|it| it.access == access);
    let global = |access| global(access).map_or([0; 2], |it| [it.requests, it.sectors]);
    let shared = counts.shared.as_ref().filter(|it| it.access != Access::Atomic);
    let shared = shared.map_or([0; 2], |it| [it.requests, it.wavefronts]);
    let new = [[counts.warps, counts.threads], global(Access::Read), global(Access::Write), shared];
    totals
        .iter_mut()
        .zip(new.as_flattened())
        .for_each(|(sum, new)| *sum = sum.saturating_add(*new));
}

fn totals(totals: Totals) -> String {
    members(TOTALS.into_iter().zip(totals))
}

fn shape((shape, launches): (&Shape, &Launches)) -> String {
    let Shape { module, is_compact, block, dynamic_shared, .. } = shape;
    format!(
        "{{\"module\": {module}, \"is_compact\": {is_compact}, \"block\": {block:?}, \
         \"dynamic_shared\": {dynamic_shared}, \
         \"launches\": {}, \"blocks\": {}, \"counted_blocks\": {}, \"skew\": {}, \
         \"follows_void\": {}, \"instructions\": {}}}",
        launches.count,
        launches.blocks,
        launches.counted_blocks,
        launches.skew / launches.count as f64,
        launches.follows_void,
        list(launches.instructions.iter().map(instruction))
    )
}

fn instruction((place, counts): (&Place, &Counts)) -> String {
    let (file, line) = place.source.as_ref().map_or((None, 0), |(file, line)| (Some(file), *line));
    let mut text = format!(
        "{{\"number\": {}, \"ptx_line\": {}, {}, \"is_users\": {}, {}",
        place.site,
        place.ptx_line,
        source(file, line),
        place.is_users,
        members([
            ("warps", counts.warps),
            ("threads", counts.threads),
            ("longest", counts.longest)
        ])
    );
    let Counts { global, shared, constant, local, .. } = counts;
    for (space, found) in
        [("global", global), ("shared", shared), ("constant", constant), ("local", local)]
    {
        text.extend(found.as_ref().map(|found| format!(", \"{space}\": {{{}}}", traffic(found))));
    }
    text + "}"
}

fn traffic(traffic: &Traffic) -> String {
    let access = match traffic.access {
        Access::Read => "load",
        Access::Write => "store",
        Access::Atomic => "atomic",
    };
    let all = members([
        ("bytes", traffic.bytes),
        ("requests", traffic.requests),
        ("wavefronts", traffic.wavefronts),
        ("least_wavefronts", traffic.least_wavefronts),
        ("sectors", traffic.sectors),
    ]);
    let Some(allocation) = traffic.allocation else {
        return format!("\"access\": \"{access}\", {all}");
    };
    let global = members([
        ("least_sectors", traffic.least_sectors),
        ("collisions", traffic.collisions),
        ("allocation", allocation.address),
        ("allocation_bytes", allocation.size),
        ("first", traffic.first),
    ]);
    format!(
        "\"access\": \"{access}\", {all}, {global}, \"in_block\": {:?}, \"between_blocks\": {:?}",
        traffic.in_block, traffic.between_blocks
    )
}

fn source(file: Option<&Arc<str>>, line: u32) -> String {
    format!("\"file\": {}, \"line\": {line}", file.map_or("null".into(), |file| quoted(file)))
}

fn members<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>) -> String {
    let member = |(key, count)| format!("\"{key}\": {count}");
    Vec::from_iter(counts.into_iter().map(member)).join(", ")
}

/// An array, with a line for each item.
fn list(items: impl Iterator<Item = String>) -> String {
    format!("[\n{}\n]", Vec::from_iter(items).join(",\n"))
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted += "\\n",
            '\t' => quoted += "\\t",
            ..' ' => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
