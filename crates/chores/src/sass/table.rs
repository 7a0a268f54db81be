//! Prints the comparison.

use std::collections::BTreeSet;

use super::measure::{Figures, Kernels};
use super::target::Ratio;

pub fn kernels(arch: &str, ours: &Kernels, baselines: &Kernels) {
    fn list(sizes: &BTreeSet<usize>) -> String {
        let sizes: Vec<String> = sizes.iter().map(usize::to_string).collect();
        if sizes.is_empty() { "none".into() } else { sizes.join(",") }
    }
    let cells = |f: &Figures| {
        [
            ("instructions", f.instructions.to_string()),
            ("registers", f.registers.to_string()),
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

pub fn ratios(arch: &str, ratios: &[Ratio]) {
    let mut rows = vec![[arch, "for each item", "ratio", "target", ""].map(String::from).to_vec()];
    let shown = |cost: Option<f64>| cost.map_or("-".into(), |cost| format!("{cost:.2}"));
    rows.extend(ratios.iter().map(|ratio| {
        let outcome = if ratio.is_met() { "met" } else { "MISSED" };
        let (sides, limit) = (ratio.sides.map(shown).join(" / "), shown(Some(ratio.limit)));
        vec![ratio.what.clone(), sides, shown(ratio.value()), limit, outcome.into()]
    }));
    if !ratios.is_empty() {
        print(&rows);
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
