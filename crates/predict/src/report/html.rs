//! One page that needs no other file: a bar for each limit, and the source shaded by its cost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{ERROR, time};
use crate::limit::Limit;
use crate::prediction::{Kernel, Prediction};
use crate::profile::{Line, Profile};

/// The lines that are shown on each side of one that costs something.
const CONTEXT: u32 = 4;

impl Prediction {
    /// The page for `profile`, whose source files are found from the folder `root`.
    pub fn to_html(&self, profile: &Profile, root: &Path) -> String {
        let kernels: String =
            self.kernels.iter().map(|it| kernel(it, &profile.modules[it.module], root)).collect();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>Predicted profile</title>\n\
             <style>\n{}</style>\n<h1>{}</h1>\n<p>{}</p>\n{kernels}</html>\n",
            include_str!("page.css"),
            self.heading(),
            escaped(ERROR)
        )
    }
}

fn kernel(kernel: &Kernel, ptx: &str, root: &Path) -> String {
    let (name, summary) = (escaped(&kernel.rust_name), kernel.summary());
    let mut page = format!("<section>\n<h2><code>{name}</code></h2>\n");
    page += &format!("<p><b>{summary}</b>, {}.<br>{}.</p>\n", kernel.binding(), kernel.resources());
    page.extend(
        kernel.notes().map(|it| format!("<p class=\"note\">Note: {}.</p>\n", escaped(&it))),
    );
    page += "<table class=\"limits\">\n";
    for limit in Limit::ALL {
        let (seconds, class) =
            (kernel.demand[limit], if limit == kernel.limit() { "bar binds" } else { "bar" });
        page += &format!(
            "<tr><th>{}<td><div class=\"{class}\" style=\"width:{:.1}%\"></div><td>{}\n",
            limit.names().1,
            100.0 * seconds / kernel.seconds,
            time(seconds)
        );
    }
    page += "</table>\n";
    for advice in &kernel.advice {
        let places: String = advice.lines.iter().map(|line| format!(" at {line}")).collect();
        let [detail, help] =
            [advice.detail.clone() + &places, kernel.help(advice)].map(|it| escaped(&it));
        page += &format!(
            "<p class=\"advice\"><b>{}</b>: {detail}<br>Help: {help}</p>\n",
            advice.problem
        );
    }
    let mut files = BTreeMap::<_, BTreeSet<u32>>::new();
    for (line, _) in kernel.lines.iter().filter(|(_, it)| it.0 >= kernel.seconds / 1000.0) {
        let around =
            line.number.saturating_sub(CONTEXT).max(1)..=line.number.saturating_add(CONTEXT);
        files.entry(&line.file).or_default().extend(around);
    }
    page.extend(files.into_iter().map(|(file, numbers)| source(kernel, file, &numbers, ptx, root)));
    page + "</section>\n"
}

/// Where the file cannot be read, as a library's cannot, its costly lines are shown by number alone.
fn source(
    kernel: &Kernel,
    file: &Option<String>,
    numbers: &BTreeSet<u32>,
    ptx: &str,
    root: &Path,
) -> String {
    let path = file.as_ref().map(|file| root.join(file));
    let bytes =
        path.map_or(Some(ptx.into()), |path| path.is_file().then(|| std::fs::read(path).ok())?);
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
    let mut table = format!(
        "<h3>{}</h3>\n<table class=\"source\">\n",
        escaped(file.as_deref().unwrap_or("PTX"))
    );
    for &number in numbers {
        let (text, cost) = (
            lines.get(number as usize - 1),
            kernel.lines.get(&Line { file: file.clone(), number }),
        );
        let share = cost.map_or(0.0, |it| it.0 / kernel.seconds);
        let shown = if share < 0.001 { String::new() } else { format!("{:.1}%", 100.0 * share) };
        let class = if numbers.contains(&(number - 1)) { "" } else { " class=\"gap\"" };
        if text.is_some() || !shown.is_empty() {
            let (shade, text) = (share.sqrt(), escaped(text.unwrap_or(&"")));
            table += &format!(
                "<tr{class} style=\"--cost:{shade:.2}\"><td>{shown}<td>{number}<td>{text}\n"
            );
        }
    }
    table + "</table>\n"
}

/// For the text of an element.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
