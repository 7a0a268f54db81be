//! Prints the comparison.

use std::collections::BTreeSet;

use super::measure::{Figures, Kernels};
use super::target::{Ratio, Summary};

pub fn kernels(arch: &str, ours: &Kernels, baselines: &Kernels) {
    fn list(sizes: &BTreeSet<usize>) -> String {
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        if sizes.is_empty() { "none".into() } else { sizes.join(",") }
    }
    let cells = |f: &Figures| {
        [
            ("instructions", f.instructions.to_string()),
            ("registers", f.registers.to_string()),
            ("warps", f.warps.to_string()),
            ("spills", f.spilled_bytes.to_string()),
            ("stack", f.stack_bytes.to_string()),
            ("FP64", f.fp64.to_string()),
            ("barriers", f.barriers.to_string()),
            ("loads", list(&f.loads)),
            ("stores", list(&f.stores)),
            ("read-only", f.read_only_loads.to_string()),
            ("generic", f.generic_accesses.to_string()),
            ("local", f.local_accesses.to_string()),
        ]
    };

    let mut rows = vec![vec![arch.to_owned(), "ratio".into()]];
    rows[0].extend(cells(&Figures::default()).map(|(title, _)| title.into()));
    for (name, figures) in ours {
        let baseline = baselines.get(name);
        let ratio =
            baseline.map(|baseline| figures.instructions as f64 / baseline.instructions as f64);
        let mut row = vec![name.clone(), ratio.map_or("no baseline".into(), |r| format!("{r:.2}"))];
        let theirs = baseline.map(cells);
        row.extend(cells(figures).iter().enumerate().map(|(column, (_, cell))| {
            format!("{cell} / {}", theirs.as_ref().map_or("-", |theirs| &theirs[column].1))
        }));
        rows.push(row);
    }
    print(&rows);
}

pub fn ratios(arch: &str, ratios: &[Ratio], summaries: &[Summary]) {
    let titles = [arch, "instructions an item", "ratio", "target", "", "round trips", "ratio"];
    let mut rows = vec![titles.map(String::from).to_vec()];
    let shown = |cost: Option<f64>| cost.map_or("-".into(), |cost| format!("{cost:.2}"));
    let outcome = |is_met| if is_met { "met" } else { "MISSED" };
    rows.extend(ratios.iter().map(|ratio| {
        vec![
            ratio.what.clone(),
            ratio.sides.map(|it| shown(it.map(|it| it.instructions))).join(" / "),
            shown(ratio.value()),
            shown(Some(ratio.limit)),
            outcome(ratio.is_met()).into(),
            ratio.sides.map(|it| shown(it.map(|it| it.round_trips))).join(" / "),
            shown(ratio.round_trips()),
        ]
    }));
    if !ratios.is_empty() {
        print(&rows);
    }
    for summary @ Summary { what, mean, worst: (kernel, worst), limit } in summaries {
        let target =
            limit.map(|it| format!(" (target {it}, {})", outcome(summary.miss().is_none())));
        let target = target.unwrap_or_default();
        println!("{arch} {what}: geometric mean {mean:.3}{target}, worst {worst:.2} in {kernel}");
    }
}

fn print(rows: &[Vec<String>]) {
    println!();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    for row in rows {
        print!("{:1$}", row[0], width(0));
        (1..row.len()).for_each(|column| print!("  {:>1$}", row[column], width(column)));
        println!();
    }
}
